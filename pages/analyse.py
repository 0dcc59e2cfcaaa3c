"""How any number of models score one split."""

import streamlit as st

from hateviz.analysis.evaluation import evaluate_models
from hateviz.analysis.sampling import CHART_POSTS
from hateviz.datasets.demo import is_demo
from hateviz.models.catalogue import paper_models, shipped_as
from hateviz.web.context import workspace
from hateviz.web.views import model_views
from hateviz.web.views.goals import goal_form
from hateviz.web.widgets import figures, jobs, messages, place, url
from hateviz.web.widgets.downloads import report_button

VIEWS = {
    "paper": "Figure 2",
    "scores": "Scores",
    "curves": "Curves",
    "thresholds": "Thresholds",
    "inside": "Gates and words",
    "photo": "Does it use the photo?",
    "swaps": "Swaps",
}

place.title("analyse")
source, model = place.source(), place.model()
paper = paper_models(workspace())
# The demo is a lesson, and its test split alone would give a histogram too few posts.
on_demo = is_demo(source) and bool(shipped_as(model)) and "beside" not in st.query_params
columns, offers = st.columns([2, 4, 3], vertical_alignment="bottom"), st.container()
bar = st.container(horizontal=True, horizontal_alignment="distribute")
with bar:
    views = {name: title for name, title in VIEWS.items() if paper or name != "paper"}
    view = url.tabs("view", views, "paper" if paper and on_demo else "scores")
with columns[0]:
    split = place.split_picker(source, "all" if on_demo else None)
moved = None
if view == "paper":
    with columns[1]:
        model, chosen = paper[0], model_views.beside_the_paper(paper, model)
else:
    with columns[1]:
        chosen = model_views.beside(model)
    with columns[2]:
        hint = "Each model has its own until you move this. The Thresholds view saves one."
        moved = url.share("Threshold", "threshold", model.threshold, hint)
with offers:
    models = [each for each in chosen if jobs.offer_scoring(source, each)]
with bar:
    beside, log = [each.name for each in models], "log" in st.query_params
    report_button(source.dataset.name, model.name, split, threshold=moved, beside=beside, logarithmic=log)

if view == "paper":
    messages.note(model_views.FIGURE_2)
if view == "photo":
    model_views.photo_use(source, model, split)
elif view == "swaps":
    model_views.swaps(source, model, split)
elif view == "inside" and model in models:
    model_views.inside(source, model, split, moved)
elif model in models:
    standings = evaluate_models(workspace(), source, models, split, moved, CHART_POSTS)
    if standings.scored and standings.models[0].basis == "counts":
        model_views.offer_audit()
    if view in ("paper", "scores"):
        model_views.scores(source, standings, models, split, moved)
    elif not standings.models[0].current.n:
        messages.info(model_views.NO_LABELS)
        if view == "thresholds":
            goal_form(source, model)
    elif view == "curves":
        model_views.curves(source, standings)
    else:
        model_views.thresholds(source, model, standings.models[0])
figures.opened_posts(source, model)
