"""The trends on the Overview, and what needs a lead's attention."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import streamlit as st

from hateviz.analysis.trends import charts
from hateviz.analysis.trends.periods import STEPS
from hateviz.analysis.trends.summary import Trends, trends
from hateviz.core.filters import PostFilter
from hateviz.database.posts.groups import NearGroup
from hateviz.database.posts.reading import Posts
from hateviz.models.catalogue import active_model
from hateviz.reports.html import inline
from hateviz.review.quality import standing_out
from hateviz.review.queues import count_waiting
from hateviz.review.store.queues import REPORTS, WATCHED
from hateviz.review.watching import unwatched
from hateviz.web.context import workspace
from hateviz.web.widgets import figures, messages, place, url, visitor
from hateviz.web.widgets.counting import counted

_SMALLEST_RAID = 10


class _Line(NamedTuple):
    """`topic` and `text` may be a user's words. The link's `label` is Markdown."""

    topic: str
    text: str
    label: str
    screen: str
    params: Mapping[str, str]
    offers_watching: bool = False


def chosen_trends(source: Posts) -> Trends | None:
    """By the step in the URL. None while a large data set is first counted."""
    asked, model = st.query_params.get("by"), active_model(workspace())
    by = asked if asked in STEPS else None
    return counted(source, ("trends", by, model), partial(trends, source, model, by))


def attention(source: Posts, found: Trends | None) -> None:
    """Alerts, raids, posts that wait and reviewers who stand out, each with a link."""
    lines = [*_alerts(found), *_raids(source, found), *_new_words(source, found)] if found else []
    if lines := [*lines, *_waiting(source), *_reviewers(source)]:
        with st.container(border=True, key="attention", gap=None):
            st.html("<h3>Needs a look</h3>")
            for line in lines:
                _draw(line)


def over_time(source: Posts, found: Trends) -> None:
    """The charts, the words that are on the rise, and the largest new groups."""
    if len(found.charted) < 2 and "by" not in st.query_params:
        messages.note("Trends appear once there are posts from two days.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Trends", anchor=False, width="content")
        url.tabs("by", {by: f"By {by}" for by in STEPS}, found.by)
    figures.draw(source, charts.over_time(found), titled=False)
    left, right = st.columns(2, gap="large")
    with left.container(key="rising_words", gap=None):
        _list("Rising words", list(_words(source, found)), "No word is rising by more than chance.")
    with right.container(key="new_groups", gap=None):
        groups = [_posts(f"{g.posts:,} posts", _quoted(source, g), _members(g)) for g in found.groups]
        _list("Largest new groups", groups, "No group of near copies has begun lately.")
    with st.expander("As a table"):
        latest_first = replace(found, periods=found.charted[::-1])
        figures.draw(None, replace(charts.period_table(latest_first), notes=()), titled=False)


def _alerts(found: Trends) -> Iterator[_Line]:
    for first, *later in found.news:
        last = (later[-1] if later else first).period
        again = f" It was still unusual {last.when}." if later else ""
        yield _posts(
            "Change", first.sentence + again, found.posts(first.kind, first.period).but(until=last.end)
        )


def _raids(source: Posts, found: Trends) -> Iterator[_Line]:
    for group in found.groups:
        unlabelled = _members(group).but(labels=(None,))
        if group.posts >= _SMALLEST_RAID and (waiting := source.count(unlabelled)) >= _SMALLEST_RAID:
            yield _posts(
                "Raid", f"{waiting:,} near copies have no label: {_quoted(source, group)}", unlabelled
            )


def _waiting(source: Posts) -> Iterator[_Line]:
    for queue, topic, what in (
        (REPORTS, "Appeals", "Posts that users have appealed or reported"),
        (WATCHED, "Watched", "Posts with a watched term"),
    ):
        if count := count_waiting(workspace(), source.dataset, queue):
            yield _Line(
                topic, f"{what}, waiting for review: {count:,}.", "Review them", "review", {"queue": queue}
            )


def _reviewers(source: Posts) -> Iterator[_Line]:
    for reviewer, why in standing_out(source).items():
        yield _Line("Reviewer", f"{reviewer} was {why}.", "See the team", "team", {})


def _new_words(source: Posts, found: Trends) -> Iterator[_Line]:
    """One line is enough up here: the surest of the words that hardly occurred before."""
    new = [line for each, line in zip(found.words, _words(source, found), strict=True) if each.is_new]
    for line in [line for line in new if line.offers_watching][:1]:
        yield line._replace(
            topic="New word", text=f"“{line.topic}” is in {line.text}.", offers_watching=False
        )


def _words(source: Posts, found: Trends) -> Iterator[_Line]:
    offered = unwatched(source, [each.word for each in found.words])
    for each in found.words:
        text = f"{each.share:.1%} of posts since {each.since.name}, up from {each.before:.1%}"
        yield _posts(each.word, text, each.which)._replace(offers_watching=each.word in offered)


def _members(group: NearGroup) -> PostFilter:
    return PostFilter(near_group=group.id)


def _quoted(source: Posts, group: NearGroup) -> str:
    """Read anew, since a post may have been purged after the trends were counted."""
    text = " ".join(
        word for each in source.page(_members(group), size=1).posts for word in each.post.text.split()
    )
    return f"“{visitor.shown(text)[:200]}”" if text else "a photo"


def _posts(topic: str, text: str, which: PostFilter) -> _Line:
    return _Line(topic, text, "See the posts", "browse", {"filter": which.to_text()})


def _list(title: str, lines: list[_Line], if_empty: str) -> None:
    messages.heading(title)
    for line in lines:
        _draw(line)
    if not lines:
        messages.note(if_empty)


def _draw(line: _Line) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        row = '<div class="ui-line"><b>{{ topic }}</b> <span>{{ text }}</span></div>'
        st.html(inline(row, topic=visitor.shown(line.topic), text=visitor.shown(line.text)))
        place.link(line.screen, line.label, icon="arrow_forward", **line.params)
        if line.offers_watching:
            place.link("review", "Watch", icon="visibility", queue=WATCHED, terms="1", term=line.topic)
