"""Where a model's errors concentrate."""

from functools import partial

import streamlit as st

from hateviz.analysis import slices
from hateviz.analysis.charts import errors
from hateviz.analysis.sampling import PAGE_POSTS, shared_sample
from hateviz.analysis.slices import slices_job
from hateviz.analysis.tags import count_tags
from hateviz.audit.evaluation_set import evaluation_set
from hateviz.datasets.store.lists import all_filters, remove_filter
from hateviz.web.views.model_views import beside, offer_audit, with_its_seeds
from hateviz.web.views.post_map import map_view
from hateviz.web.widgets import confirm, figures, jobs, messages, place, url
from hateviz.web.widgets.jobs import finding

VIEWS = {
    "found": "Found for you",
    "identity": "Identity terms",
    "columns": "Metadata and answers",
    "tags": "Tags",
    "saved": "Saved",
    "map": "Map",
}
EMPTY = {
    "found": "No slice stands out. A larger split can show smaller ones.",
    "identity": "No labelled post of this split names an identity that hateviz knows.",
    "columns": "No metadata column and no question of the label scheme divides these posts into groups.",
    "tags": "No post of this split has a tag. Open a list of posts, such as a model's errors, and tag them.",
    "saved": "No saved slice has posts in this split. Filter posts in Browse, then press “Save as a slice”.",
}

place.title("slices")
source, model = place.source(), place.model()
view = url.tabs("view", VIEWS)
if view == "map":
    map_view(source, model)
    st.stop()
if not jobs.offer_scoring(source, model):
    st.stop()
left, right, last = st.columns([1, 2, 1], vertical_alignment="bottom")
with left:
    split = place.split_picker(source)

among = evaluation_set(source, split)
if among.size and among.basis == "counts":
    offer_audit()

shown = []
if view == "found":
    messages.note(
        "Words, phrases, metadata values, answers and clusters with more errors than chance explains, "
        "at a 5% false discovery rate. The one that explains most errors comes first."
    )
    kept = slices.kept_slices(source, model, split)
    if result := finding(
        kept, "Find slices", slices_job, dataset=source.dataset.name, model=model.name, split=split
    ):
        shown = errors.slices(result)
elif view == "tags":
    with right:
        models = beside(model)
    counts = count_tags(
        source, [each for each in models if each == model or jobs.offer_scoring(source, each)], split
    )
    shown = errors.tags(counts)
    if counts.posts:
        shown += errors.groups(slices.by_tag(source, model, split))[-1:]
else:
    with last:
        measured = with_its_seeds(model)
    for run in measured.runs:
        if run != model:
            jobs.offer_scoring(source, run)
    sample = shared_sample(source, [measured], split, PAGE_POSTS, among)
    if view == "identity":
        shown = errors.groups(slices.break_down(sample, None))
    elif view == "saved":
        shown = errors.groups(slices.by_saved_slice(sample))
        if names := list(all_filters(source)):
            with right.popover("Remove one"):
                name = st.selectbox("Slice", names)
                if st.button("Remove"):
                    remove = partial(remove_filter, source, name)
                    confirm.ask(f"Remove the slice {name}?", "Remove", remove, done="The slice is removed.")
    elif columns := slices.columns_of(sample):
        with right:
            shown = errors.groups(slices.break_down(sample, url.select("Column", "column", columns)))
    else:
        messages.note(EMPTY[view])
for figure in shown:
    figures.draw(source, figure, EMPTY[view])
figures.opened_posts(source, model)
