"""The trends on the Overview, and what in them needs a lead's attention."""

from dataclasses import replace
from functools import partial
from typing import cast

import streamlit as st

from hateviz.analysis.trends import charts
from hateviz.analysis.trends.periods import STEPS, By
from hateviz.analysis.trends.summary import Trends, trends
from hateviz.database.posts.reading import Posts
from hateviz.models.catalogue import active_model
from hateviz.reports.html import inline
from hateviz.web.context import workspace
from hateviz.web.widgets import figures, messages, place, url, visitor
from hateviz.web.widgets.counting import counted


def chosen_trends(source: Posts) -> Trends | None:
    """By the step in the URL. None while a large data set is first counted."""
    asked, model = st.query_params.get("by"), active_model(workspace())
    by = cast(By, asked) if asked in STEPS else None
    return counted(source, ("trends", by, model), partial(trends, source, model, by))


def alerts(found: Trends) -> None:
    """Each with a link to its posts."""
    if not found.news:
        return
    with st.container(border=True, key="attention", gap="xsmall"):
        st.html("<h3>Needs a look</h3>")
        for *later, first in found.news:
            last = later[0].period if later else first.period
            again = f" It was unusual {last.when} too." if later else ""
            which = found.posts(first.kind, first.period).but(until=last.end)
            _line(first.sentence + again, "browse", "See the posts", filter=which.to_text())


def over_time(source: Posts, found: Trends) -> None:
    """The charts, and the words that are on the rise."""
    if len(found.charted) < 2 and "by" not in st.query_params:
        messages.note("Trends appear once there are posts from two days.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Trends", anchor=False, width="content")
        url.tabs("by", {by: f"By {by}" for by in STEPS}, found.by)
    figures.draw(source, charts.over_time(found), titled=False)
    _words(found)
    with st.expander("As a table"):
        latest_first = replace(found, periods=found.charted[::-1])
        figures.draw(None, replace(charts.period_table(latest_first), notes=()), titled=False)


def _words(found: Trends) -> None:
    with st.container(key="rising_words", gap="xsmall"):
        messages.heading("Rising words")
        for each in found.words:
            about = f"in {each.share:.1%} of posts since {each.since.name}, {each.before:.1%} before"
            _line(about, "browse", "See the posts", each.word, filter=each.which.to_text())
        if not found.words:
            messages.note("No word is rising by more than chance.")


def _line(text: str, screen: str, label: str, lead: str = "", **params: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        line = '<div class="ui-line"><b>{{ lead }}</b> {{ text }}</div>'
        st.html(inline(line, lead=visitor.shown(lead), text=visitor.shown(text)))
        place.link(screen, label, icon="arrow_forward", **params)
