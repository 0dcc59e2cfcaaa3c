"""Figures that read every post. A page shows the last ones at once, while a thread counts again."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypeVar

import streamlit as st

from hateviz.database.columns import now
from hateviz.database.posts.reading import Posts
from hateviz.web.widgets import messages

Result = TypeVar("Result")

MOST_COUNTED_AT_ONCE = 30_000
_FRESH_FOR = timedelta(seconds=20)
_counters = ThreadPoolExecutor(2, "counting")


@dataclass(slots=True)
class _LastCount:
    result: Any = None
    made_at: datetime | None = None
    under_way: Future[tuple[Any, datetime]] | None = None


def counted(source: Posts, key: Hashable, count: Callable[[], Result]) -> Result | None:
    """`count()`, or for a large data set the last result under `key`, which is None at first.

    Call `say_if_counting` afterwards.
    """
    if source.dataset.size <= MOST_COUNTED_AT_ONCE:
        return count()
    last = _last_count(repr((source.dataset.id, source.dataset.name, key)))
    if (ended := last.under_way) and ended.done():
        last.under_way = None
        last.result, last.made_at = ended.result()
    # Two slow counts would otherwise keep starting each other for as long as the tab is open.
    outdated = last.made_at and now() - last.made_at > _FRESH_FOR and "count_ended" not in st.session_state
    if not last.under_way and (last.made_at is None or outdated):
        last.under_way = _counters.submit(lambda: (count(), now()))
    if last.under_way:
        st.session_state.setdefault("counts_under_way", []).append((last.under_way, last.made_at))
    result: Result | None = last.result
    return result


def say_if_counting() -> None:
    """The page is drawn again as each count ends."""
    st.session_state.pop("count_ended", None)
    if waiting := st.session_state.pop("counts_under_way", None):
        times = [made_at for _, made_at in waiting if made_at]
        old = f"These figures are from {min(times):%Y-%m-%d %H:%M} UTC. " if times else ""
        messages.note(f"{old}Counting the posts…")
        _redraw_after([count for count, _ in waiting])


@st.cache_resource(max_entries=32, show_spinner=False)
def _last_count(key: str) -> _LastCount:
    return _LastCount()


@st.fragment(run_every=1)
def _redraw_after(counts: list[Future[Any]]) -> None:
    if any(count.done() for count in counts):
        st.session_state["count_ended"] = True
        st.rerun()
