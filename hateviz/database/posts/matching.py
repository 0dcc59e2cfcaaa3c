"""Turn a `PostFilter` into SQL."""

import re
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    FromClause,
    Select,
    Text,
    and_,
    false,
    func,
    or_,
    select,
    type_coerce,
)

from hateviz.core.answers import MARKED, NO, YES
from hateviz.core.context import author_key
from hateviz.core.errors import BadInputError
from hateviz.core.filters import OutcomeName, PostFilter
from hateviz.core.posts import Note
from hateviz.database.columns import to_json
from hateviz.database.models import model_in
from hateviz.database.posts.datasets import Dataset, visible
from hateviz.database.posts.search import MatchRange, holds, revisions_matching
from hateviz.database.schemes import no_unless_hate
from hateviz.database.tables.models import score_notes, scores
from hateviz.database.tables.posts import (
    imports,
    near_copies,
    post_tags,
    posts,
    revisions,
    selected_posts,
    tags,
)
from hateviz.database.tables.review import decisions

other_scores = scores.alias("other_scores")
_first = revisions.alias("first_revision")
_arrival = select(imports.c.started_at).where(
    imports.c.id == _first.c.import_id, _first.c.id == posts.c.position
)
# A post's own time, or else when it first arrived.
POSTED_AT = func.coalesce(posts.c.time, _arrival.correlate(posts).scalar_subquery())


@dataclass(frozen=True, slots=True)
class Matching:
    """`posts`, joined to `scores` and `other_scores` where the filter names models, and the conditions."""

    source: FromClause
    conditions: tuple[ColumnElement[bool], ...]
    label: ColumnElement[Any]
    threshold: float | None = None
    other_threshold: float | None = None

    def select(self, *columns: Any) -> Select[*tuple[Any, ...]]:
        return select(*columns).select_from(self.source).where(*self.conditions)

    def count(self, connection: Connection) -> int:
        query = self.select(func.count())
        if connection.dialect.name != "sqlite" and self.source is not posts:
            # The order has PostgreSQL merge two indexes. Hashing a million scores takes three times as long.
            in_order = self.select(posts.c.revision_id).order_by(posts.c.revision_id)
            query = select(func.count()).select_from(in_order.subquery())
        return int(connection.execute(query).scalar_one())


def matching(
    connection: Connection,
    dataset: Dataset,
    which: PostFilter,
    *,
    scored: bool = False,
    by_score: bool = False,
    within: MatchRange | None = None,
) -> Matching:
    """With `scored`, only posts that the filter's models have scored. Say `by_score` to sort by one."""
    label = posts.c.original_label if which.by_original_label else posts.c.label
    dialect = connection.dialect.name
    conditions = [
        visible(dataset),
        *_about_the_text(dialect, dataset, which.search.strip(), within),
        *_about_the_post(dialect, dataset, which, label),
        *(_has_answer(connection, dataset, *each) for each in which.answers.items()),
    ]
    source: FromClause = posts
    on_scores: list[ColumnElement[bool]] = []
    threshold = other_threshold = None

    needs_other = bool(which.other_outcomes or which.disagree)
    needs_score = which.disagree or _asks_about_scores(which)
    if (needs_score or scored) and not which.model:
        raise BadInputError("Choose a model to filter by its scores or errors.")
    if needs_other and not which.other_model:
        raise BadInputError("Choose a second model to compare with.")

    if which.model:
        model = model_in(connection, which.model)
        threshold = model.threshold_for(which.threshold)
        source = _with_scores(source, scores, model.id, inner=by_score)
        on_scores += [scores.c.judged.is_not(None)] if needs_score or scored else []
        on_scores += _about_the_score(which, label, threshold)
        if which.unread:
            noted = select(score_notes.c.revision_id).filter_by(model_id=model.id, kind=Note.UNREAD)
            conditions.append(posts.c.revision_id.in_(noted.correlate(None)))
    if which.other_model:
        other = model_in(connection, which.other_model)
        other_threshold = other.threshold
        source = _with_scores(source, other_scores, other.id, inner=False)
        on_scores += [other_scores.c.judged.is_not(None)] if needs_other or scored else []
        if which.other_outcomes:
            on_scores.append(
                _has_outcome(which.other_outcomes, label, other_scores.c.judged, other_threshold)
            )
        if which.disagree:
            on_scores.append((scores.c.judged >= threshold) != (other_scores.c.judged >= other_threshold))
    if on_scores and not by_score:
        # COALESCE keeps the join an outer one, so that the posts are walked in order. The planner would
        # otherwise walk the scores by value and jump about in the posts, which is many times slower.
        on_scores = [func.coalesce(and_(*on_scores), false(), type_=Boolean)]
    return Matching(source, (*conditions, *on_scores), label, threshold, other_threshold)


def without_idle_models(which: PostFilter) -> PostFilter:
    """The same posts, without the joins that only bring scores along."""
    return which.but(
        model=which.model if which.disagree or _asks_about_scores(which) else None,
        other_model=which.other_model if which.disagree or which.other_outcomes else None,
    )


def _has_answer(connection: Connection, dataset: Dataset, question: str, choice: str) -> ColumnElement[bool]:
    """The condition on `posts` that a current answer to the question holds the choice."""
    # The column holds compact JSON, and the two databases share regular expressions but no JSON functions.
    name, value = (re.escape(to_json(each)) for each in (question, choice))
    answer = rf'(\[("([^"\\]|\\.)*",)*)?{value}' + {MARKED: r"|\[\[", YES: "|1", NO: "|0"}.get(choice, "")
    text = type_coerce(posts.c.answers, Text)
    stated = and_(text != "{}", text.regexp_match(f"[{{,]{name}:({answer})"))
    implied = choice == NO and question in no_unless_hate(connection, dataset.id)
    return or_(posts.c.label == 0, stated) if implied else stated


def _asks_about_scores(which: PostFilter) -> bool:
    bounds = which.min_score, which.max_score, which.trained_on
    return bool(which.outcomes) or which.unread or bounds != (None, None, None)


def _with_scores(source: FromClause, table: FromClause, model_id: int, *, inner: bool) -> FromClause:
    same = and_(table.c.revision_id == posts.c.revision_id, table.c.model_id == model_id)
    return source.join(table, same, isouter=not inner)


def _revisions_in(dataset: Dataset) -> Select[Any]:
    return select(revisions.c.id).where(revisions.c.dataset_id == dataset.id).correlate(None)


def _about_the_text(
    dialect: str, dataset: Dataset, search: str, within: MatchRange | None
) -> list[ColumnElement[bool]]:
    if not search:
        return []
    by_id = _revisions_in(dataset).where(revisions.c.post_id == search)
    found = posts.c.revision_id.in_(revisions_matching(dialect, search, within).union_all(by_id))
    return [found, posts.c.position <= within.last] if within else [found]


def _about_the_post(
    dialect: str, dataset: Dataset, which: PostFilter, label: ColumnElement[Any]
) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    if which.ids:
        named = _revisions_in(dataset).where(revisions.c.post_id.in_(which.ids))
        conditions.append(posts.c.revision_id.in_(named))
    if which.selection is not None:
        chosen = select(selected_posts.c.position).where(selected_posts.c.selection_id == which.selection)
        conditions.append(posts.c.position.in_(chosen.correlate(None)))
    if which.near_group is not None:
        members = select(near_copies.c.revision_id).filter_by(group_id=which.near_group)
        conditions.append(posts.c.revision_id.in_(members.correlate(None)))
    if which.author:
        theirs = posts.alias("theirs")
        key = author_key({"author": which.author}) or ""
        written = select(theirs.c.revision_id).filter_by(author=key)
        # The list lets the database start from the author's few posts.
        conditions += [posts.c.revision_id.in_(written), posts.c.author == key]
    if which.splits:
        conditions.append(_one_of(posts.c.split, [None if name == "none" else name for name in which.splits]))
    if which.labels:
        conditions.append(_one_of(label, list(which.labels)))
    conditions += [_has_entry(dialect, posts.c.meta, name, value) for name, value in which.meta.items()]
    if which.since:
        conditions.append(datetime.combine(which.since, time.min) <= POSTED_AT)
    if which.until:
        conditions.append(datetime.combine(which.until, time.max) >= POSTED_AT)
    if which.tags:
        named_tags = select(tags.c.id).where(tags.c.dataset_id == dataset.id, tags.c.name.in_(which.tags))
        tagged = select(post_tags.c.position).where(post_tags.c.tag_id.in_(named_tags))
        conditions.append(posts.c.position.in_(tagged.correlate(None)))
    if which.has_photo is not None:
        conditions.append(posts.c.has_photo == which.has_photo)
    if which.reviewed or which.changed or which.statuses:
        # It changes no result. It lets the database start from the few posts that have a decision.
        decided = select(decisions.c.revision_id).where(decisions.c.dataset_id == dataset.id)
        conditions.append(posts.c.revision_id.in_(decided.correlate(None)))
    if which.reviewed is not None:
        conditions.append(posts.c.reviews > 0 if which.reviewed else posts.c.reviews == 0)
    if which.changed is not None:
        changed = and_(
            posts.c.reviews > 0, func.coalesce(posts.c.label, -1) != func.coalesce(posts.c.original_label, -1)
        )
        conditions.append(changed if which.changed else ~changed)
    if which.statuses:
        conditions.append(or_(*(posts.c[status] for status in which.statuses)))
    return conditions


def _about_the_score(
    which: PostFilter, label: ColumnElement[Any], threshold: float
) -> list[ColumnElement[bool]]:
    conditions = []
    if which.outcomes:
        conditions.append(_has_outcome(which.outcomes, label, scores.c.judged, threshold))
    if which.min_score is not None:
        conditions.append(scores.c.judged >= which.min_score)
    if which.max_score is not None and which.max_score < 1:
        conditions.append(scores.c.judged < which.max_score)
    if which.trained_on is not None:
        conditions.append(scores.c.trained_on == which.trained_on)
    return conditions


def _has_outcome(
    outcomes: tuple[OutcomeName, ...], label: ColumnElement[Any], score: ColumnElement[Any], threshold: float
) -> ColumnElement[bool]:
    says_hate, says_not = score >= threshold, score < threshold
    cases = {"tp": (1, says_hate), "fp": (0, says_hate), "tn": (0, says_not), "fn": (1, says_not)}
    return or_(*(and_(label == cases[name][0], cases[name][1]) for name in outcomes))


def _one_of(column: ColumnElement[Any], values: list[Any]) -> ColumnElement[bool]:
    return or_(*(column.is_(None) if value is None else column == value for value in values))


def _has_entry(dialect: str, column: ColumnElement[Any], name: str, value: Any) -> ColumnElement[bool]:
    # The column holds compact JSON, in which a quote inside a string is escaped, so an entry is a substring.
    entry = f"{to_json(name)}:{to_json(value)}"
    return or_(holds(dialect, column, entry + ","), holds(dialect, column, entry + "}"))
