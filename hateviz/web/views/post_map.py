"""The map of posts, and what can be done with those in a lasso."""

from typing import Any, cast

import streamlit as st

from hateviz.analysis.charts.post_map import map_figure
from hateviz.analysis.post_map import Colour, MapBy, PostMap, coloured, kept_layout, map_job
from hateviz.core.filters import PostFilter
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.datasets.store.lists import save_selection
from hateviz.datasets.tags import tag_posts
from hateviz.reports.figures import Figure
from hateviz.review.queues import make_queue
from hateviz.web.context import workspace
from hateviz.web.widgets import figures, jobs, messages, place, post_list, url, visitor

_TOOLS = {
    "displaylogo": False,
    "displayModeBar": True,
    "modeBarButtons": [["lasso2d", "zoom2d", "autoScale2d"]],
}
_SHOWN = 5


def map_view(source: Posts, model: StoredModel) -> None:
    first, second, third = st.columns(3)
    with first:
        split = place.split_picker(source, "all")
    with second:
        by = cast(MapBy, url.select("Place by", "by", {"text": "Text", "photo": "Photo"}))
    with third:
        colour = cast(
            Colour, url.select("Colour by", "colour", {"label": "Label", "error": "Error", "tag": "Tag"})
        )
    if colour == "error":
        jobs.offer_scoring(source, model)
    kept = kept_layout(source, by, split)
    if layout := jobs.finding(kept, "Draw the map", map_job, dataset=source.dataset.name, by=by, split=split):
        found = coloured(source, layout, colour, model)
        key = f"map_{source.dataset.id}_{by}_{split}_{colour}"
        _lasso(source, model, found, map_figure(found, visitor.shown), key)


@st.fragment
def _lasso(source: Posts, model: StoredModel, found: PostMap, shown: Figure, key: str) -> None:
    """A fragment, so that a lasso does not read and mask every post again."""
    event: Any = st.plotly_chart(
        shown.panels[0].figure, key=key, config=_TOOLS, on_select="rerun", selection_mode=("points", "lasso")
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        messages.notes(["Drag around posts to choose them.", *shown.notes])
        figures.downloads(shown, "map", "content")
    chosen = {point["customdata"] for point in event.selection.points}
    if not (ids := [point.id for point in found.points if point.id in chosen]):
        return
    said = f"Posts in the lasso: {len(ids):,}."
    if found.sampled:
        others = round(len(ids) * (found.total / len(found.points) - 1))
        said += (
            f" They are only those of the sample. About {others:,} more would lie there, and are left out."
        )
    messages.info(said)
    with messages.attempt():
        _send(source, ids)
    stored = source.by_id(ids[:: max(1, len(ids) // _SHOWN)][:_SHOWN], model=model.name)
    post_list.draw_rows([(each, "") for each in stored.values()], "lasso", model.threshold)


def _send(source: Posts, ids: list[str]) -> None:
    with st.container(horizontal=True):
        if st.button("Open in Browse", icon=":material/list:"):
            place.go("browse", filter=PostFilter(selection=save_selection(source, ids)).to_text())
        if st.button("Review these", icon=":material/keyboard:"):
            place.go("review", queue=make_queue(workspace(), source.dataset, ids, "Chosen on the map"))
        with st.popover("Tag these", icon=":material/sell:"), st.form("lasso_tag", border=False):
            tag = st.text_input("Tag")
            if st.form_submit_button("Add the tag"):
                count = tag_posts(source, tag, ids, visitor.person().name)
                messages.done(f"Posts newly tagged: {count:,}.")
