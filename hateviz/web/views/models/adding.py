"""A form for each kind of model."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

import streamlit as st

from hateviz.core.errors import BadInputError
from hateviz.core.roles import Role
from hateviz.ml.predictors.chat import KEY_VARIABLE
from hateviz.ml.predictors.classifier import HUB_PREFIX
from hateviz.ml.predictors.python import PREFIX
from hateviz.ml.predictors.registry import KINDS
from hateviz.models import adding, catalogue
from hateviz.review.team import team_policy
from hateviz.web.context import workspace
from hateviz.web.widgets import jobs, messages, place, url, visitor


def add_model() -> None:
    with st.columns(2)[0]:
        kind = url.select("Kind", "kind", {name: kind.title for name, kind in KINDS.items()})
    with messages.attempt():
        FORMS[kind]()


def _checkpoint() -> None:
    with st.form("checkpoint", clear_on_submit=True, border=False):
        files = st.file_uploader("A checkpoint's zip, or its three files", accept_multiple_files=True)
        path = st.text_input("Or its path on the server").strip() if visitor.person().may(Role.ADMIN) else ""
        name = _name("The checkpoint's own")
        if st.form_submit_button("Load", type="primary"):
            if files or not path:
                added = catalogue.add_uploaded_checkpoint(
                    workspace(), {file.name: file for file in files}, name
                )
            else:
                added = catalogue.add_checkpoint(workspace(), Path(path).expanduser(), name)
            _show(added.name)


def _scores() -> None:
    dataset = place.source().dataset.name
    messages.note(
        f"A table with the columns id and score, for posts of {dataset}: CSV, JSON, XLSX or Parquet. "
        "A score is a chance of hate from 0 to 1. A post that the file lacks has no score."
    )
    with st.form("scores", border=False):
        file, name = st.file_uploader("The file of scores"), _name("The file's own")
        if st.form_submit_button("Add", type="primary"):
            if file is None:
                raise BadInputError("Choose a file first.")
            with messages.working("Reading the scores") as progress:
                added = adding.add_uploaded_scores(
                    workspace(), file.name, file.getvalue(), dataset, name, progress
                )
            _show(added.model.name, added.notes)


def _classifier() -> None:
    if finished := jobs.follow_to_its_end(adding.classifier_job.latest(workspace()), "classifier"):
        _show(finished.result["model"])
    person = visitor.person()
    messages.note(
        "A text classifier with safetensors weights. Its revision is pinned, none of its code runs, "
        "and posts stay on this machine."
    )
    with st.form("classifier", border=False):
        title = "Repository, or a folder on the server" if person.may(Role.ADMIN) else "Repository"
        source = st.text_input(title, placeholder="unitary/toxic-bert").strip()
        output = st.text_input("The output that means hate", placeholder="identity_hate").strip()
        name = _name("The repository's own")
        if st.form_submit_button("Add", type="primary"):
            if not source:
                raise BadInputError("Name a repository first.")
            if not (person.may(Role.ADMIN) and Path(source).expanduser().is_absolute()):
                source = HUB_PREFIX + source.removeprefix(HUB_PREFIX)
            jobs.watch(
                adding.start_adding_classifier(workspace(), source, output, name, person.name), "classifier"
            )


def _endpoint() -> None:
    if not visitor.person().may(Role.ADMIN):
        messages.info("Only an admin can add a language model, since posts are sent to it.")
        return
    messages.warning(
        "Posts will leave this machine: each post that this model scores is sent to the endpoint."
    )
    dataset = place.dataset_name()
    with st.form(f"endpoint_{dataset and place.source().dataset.id}", border=False):
        left, right = st.columns(2, gap="large")
        with left:
            address = st.text_input("The endpoint's URL", placeholder="http://127.0.0.1:8080/v1")
            model, name = st.text_input("Its name for the model"), _name("The endpoint's name for it")
            variable = st.text_input("The environment variable that holds the key", KEY_VARIABLE).strip()
            messages.note(
                "Set it where hateviz starts, if the endpoint needs a key. The key is never stored or shown. "
                f"{KEY_VARIABLE} serves one key at one host, so name a variable of its own for any other."
            )
        with right:
            guidelines = team_policy(place.source()) if dataset else ""
            policy = st.text_area(
                "Policy", guidelines, height=220, placeholder="What counts as hate, and what not."
            )
            at_once = st.number_input("Requests at a time", 1, 32, 4)
            photos = st.checkbox("Send photos too, if the endpoint takes them", True)
        if st.form_submit_button("Add", type="primary"):
            with messages.working("Asking the endpoint about a trial post"):
                added = adding.add_endpoint(
                    workspace(),
                    address,
                    model,
                    policy,
                    name,
                    photos=photos,
                    concurrency=at_once,
                    key_variable=variable,
                )
            _show(added.model.name)


def _python() -> None:
    messages.info("A Python model runs your code, so it can be added only at the machine that runs hateviz.")
    st.code(f"hateviz model add {PREFIX}wrapper.py:predict --name ours", language=None)
    messages.note(
        "The function takes a list of texts and a list of Pillow images, with None for a post with no photo. "
        "It returns one item a post: a score, or a mapping with score and any of words, attention and gates."
    )


def _name(otherwise: str) -> str | None:
    return st.text_input("Name", placeholder=otherwise).strip() or None


def _show(name: str, notes: Sequence[str] = ()) -> NoReturn:
    url.put(model=name, view="about", kind=None)
    messages.done(" ".join([f"Added {name}.", *notes]))


FORMS: dict[str, Callable[[], None]] = {
    "checkpoint": _checkpoint,
    "scores": _scores,
    "classifier": _classifier,
    "endpoint": _endpoint,
    "python": _python,
}
