"""Which model answers the clients of Perspective and of OpenAI for each attribute."""

import streamlit as st

from hateviz.models import attributes, catalogue
from hateviz.reports.figures import Cell, ResultTable, number
from hateviz.web.context import workspace
from hateviz.web.widgets import figures, messages


def attribute_models() -> None:
    """The table of assignments, and the controls that change one."""
    assigned = attributes.assignments(workspace())
    messages.note(
        "Clients of Perspective and of OpenAI's moderation route can call this app in their place. "
        "IDENTITY_ATTACK and hate come from the active model. Any other attribute has a score only once you "
        "assign it a model."
    )
    rows: list[list[Cell]] = [
        [name, _service(name), each.model.name, each.output or "", number(each.threshold)]
        for name, each in assigned.items()
    ]
    table = ResultTable(["Attribute", "Service", "Model", "Output", "Threshold"], rows)
    figures.table(None, table, "attributes", title="Attributes that have a model")

    models = {
        model.name: model
        for model in catalogue.offered_models(workspace(), None)
        if catalogue.profile_of(workspace(), model).can.scores_new_posts
    }
    left, middle, right = st.columns(3)
    name = left.selectbox("Attribute", attributes.ASSIGNABLE, format_func=lambda at: f"{at} ({_service(at)})")
    model = middle.selectbox("Model that answers", list(models), index=None, placeholder="Choose a model")
    outputs = list(attributes.outputs_of(workspace(), models[model])) if model else []
    output = right.selectbox("Output", outputs, index=None, placeholder="Choose one") if outputs else None
    with st.container(horizontal=True):
        if st.button("Assign", type="primary", disabled=not model or bool(outputs and not output)) and model:
            attributes.assign(workspace(), name, model, output)
            messages.done(f"{name} now comes from {model}.")
        if st.button("Remove its model", disabled=name not in assigned):
            attributes.unassign(workspace(), name)
            messages.done(f"{name} has no model now.")


def _service(attribute: str) -> str:
    return "OpenAI" if attribute in attributes.OPENAI else "Perspective"
