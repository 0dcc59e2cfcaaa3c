"""Browse's search and filters. They live in the URL as one `PostFilter`."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

import streamlit as st

from hateviz.core.filters import OUTCOME_NAMES, STATUSES, PostFilter
from hateviz.core.posts import LABEL_NAMES
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.datasets.browsing import metadata_value, metadata_values
from hateviz.datasets.store.lists import tag_counts
from hateviz.review.schemes import answer_options
from hateviz.web.widgets import messages, url, visitor

_SPLITS = {"train": "train", "dev": "dev", "test": "test", "none": "no split"}
_SWITCHES = {"reviewed": "Reviewed", "changed": "Label changed", "has_photo": "Has a photo"}
_ANSWERS = {"Any": None, "Yes": True, "No": False}
_DAYS = date(1900, 1, 1), date(2200, 1, 1)
_FIRST = {"search", "labels", "outcomes", "splits", "tags", "model", "near_group", "author"}
_MORE = {*_SWITCHES, "statuses", "min_score", "max_score", "since", "until", "meta", "answers"}


def current() -> PostFilter:
    """The filter in the URL."""
    return PostFilter.from_text(st.query_params.get("filter", ""))


def filter_bar(source: Posts) -> None:
    """The search and the filters that are used most."""
    which = current()
    tags = {name: visitor.shown(name) for name in (*tag_counts(source), *which.tags)}
    choices: dict[str, tuple[str, Mapping[Any, str]]] = {
        "splits": ("Split", _capitals(_SPLITS)),
        "labels": ("Label", _capitals(LABEL_NAMES)),
        "outcomes": ("Error type", _capitals(OUTCOME_NAMES)),
    } | ({"tags": ("Tag", tags)} if tags else {})
    search, *columns = st.columns([1.5] + [1] * len(choices))
    hint = 'Words, or a "phrase"'
    search.text_input("Search", placeholder=hint, max_chars=1000, **_bound("search", which.search))
    for column, (name, (label, titles)) in zip(columns, choices.items(), strict=True):
        with column:
            _several(name, label, titles)


def more_wanted() -> bool:
    """A filter that is set is never out of sight."""
    in_use = bool(_set_fields() & _MORE)
    st.session_state["more_filters"] = in_use or st.session_state.get("more_filters", False)
    return st.toggle("More filters", key="more_filters", disabled=in_use)


def more_filters(source: Posts) -> None:
    which, questions = current(), answer_options(source)
    cells = iter([cell for _ in range(3 + -(-max(len(questions) - 3, 0) // 4)) for cell in st.columns(4)])
    with next(cells):
        _several("statuses", "Status", _capitals({name: name for name in STATUSES}))
    for name, label in _SWITCHES.items():
        with next(cells):
            _switch(name, label)
    for name, label in (("since", "From the day (UTC)"), ("until", "To the day (UTC)")):
        day = getattr(which, name) and min(max(getattr(which, name), _DAYS[0]), _DAYS[1])
        next(cells).date_input(label, None, *_DAYS, format="YYYY-MM-DD", **_bound(name, day))
    _metadata(source, next(cells), next(cells))
    ends = sorted(
        min(1.0, max(0.0, end))
        for end in (which.min_score or 0.0, 1.0 if which.max_score is None else which.max_score)
    )
    next(cells).slider("Score", 0.0, 1.0, step=0.01, **_bound("score", tuple(ends), _score_range))
    for question, options in questions.items():
        with next(cells):
            _answer(question, options)


def chosen(model: StoredModel) -> PostFilter:
    """The filter in force. One that came from a chart keeps that chart's model."""
    which = current().but(model=current().model or model.name)
    if _set_fields() - _FIRST - _MORE:
        messages.note("A chart, a table or a link narrows these posts further.")
    if which.near_group is not None:
        messages.note("These posts are near copies of each other.")
    if which.author:
        messages.note(f"These posts are by {visitor.shown(which.author)}.")
    if which.model != model.name:
        messages.note(f"These scores are by {which.model}.")
    if _set_fields():
        st.button("Show all posts", on_click=url.put, kwargs={"filter": None})
    return which


def _set_fields() -> set[str]:
    return set(current().model_dump(exclude_defaults=True))


def _capitals(titles: Mapping[Any, str]) -> dict[Any, str]:
    return {value: title.capitalize() for value, title in titles.items()}


def _bound(name: str, value: object, fields: Callable[[Any], Any] | None = None) -> dict[str, Any]:
    """A widget's arguments. `fields` turns its value into the filter's, where they differ."""
    key = f"filter_{name}"
    st.session_state[key] = value

    def write() -> None:
        changes = fields(st.session_state[key]) if fields else {name: st.session_state[key]}
        url.put(filter=current().but(**changes).to_text())

    return {"key": key, "on_change": write}


def _several(name: str, label: str, titles: Mapping[Any, str]) -> None:
    values = {title: value for value, title in titles.items()}
    picked = [title for title, value in values.items() if value in getattr(current(), name)]
    bound = _bound(name, picked, lambda now: {name: [values[title] for title in now]})
    st.multiselect(label, list(values), placeholder="Any", **bound)


def _switch(name: str, label: str) -> None:
    answer = next(title for title, value in _ANSWERS.items() if value is getattr(current(), name))
    st.selectbox(label, list(_ANSWERS), **_bound(name, answer, lambda now: {name: _ANSWERS[now]}))


def _score_range(ends: tuple[float, float]) -> dict[str, Any]:
    return {"min_score": ends[0] or None, "max_score": ends[1] if ends[1] < 1 else None}


def _metadata(source: Posts, left: Any, right: Any) -> None:
    known, set_to = metadata_values(source), current().meta
    free = {"placeholder": "Any", "accept_new_options": True, "format_func": visitor.shown}
    if set_to and not st.session_state.get("metadata_field"):
        st.session_state["metadata_field"] = next(iter(set_to))
    field = left.selectbox("Metadata field", list(known | set_to), None, key="metadata_field", **free)
    values = known.get(field, {})
    value = str(set_to[field]) if field in set_to else None
    bound = _bound("meta", value, lambda now: _entry("meta", field, now and metadata_value(now, values)))
    options = list(dict.fromkeys([*values, *([value] if value is not None else [])]))
    right.selectbox("Its value", options, None, disabled=field is None, **free, **bound)
    if others := [f"{name} is {value}" for name, value in set_to.items() if name != field]:
        with right:
            messages.note(visitor.shown(f"Also: {', '.join(others)}."))


def _answer(question: str, options: list[str]) -> None:
    answer = current().answers.get(question)
    bound = _bound(f"answer_{question}", answer, lambda now: _entry("answers", question, now))
    titles = {
        choice: visitor.shown(f"{question}: {choice}") for choice in (*options, *filter(None, [answer]))
    }
    # The question stands in the options, since a label is Markdown.
    hint = visitor.shown(f"{question}: any")
    st.selectbox("Answer", list(titles), None, titles.__getitem__, placeholder=hint, **bound)


def _entry(field: str, name: str, value: object) -> dict[str, Any]:
    entries = getattr(current(), field) | {name: value}
    return {field: {key: each for key, each in entries.items() if not (key == name and value is None)}}
