"""The SQL of checks: which posts they are, who has been served them, and the answers."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Text, and_, bindparam, delete, exists, func, literal, select, update

from hateviz.core.complaints import UNANSWERED
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Action, Decision
from hateviz.database.columns import UserText, now
from hateviz.database.engine import Database, upsert
from hateviz.database.posts.datasets import Dataset
from hateviz.database.posts.matching import matching, without_idle_models
from hateviz.database.posts.reading import Posts
from hateviz.database.tables.posts import near_copies, posts, revisions
from hateviz.database.tables.queues import complaints
from hateviz.database.tables.review import check_answers, checks, decisions, leases, served_checks
from hateviz.review.store.eligibility import alive
from hateviz.review.store.queues import AUDIT, Queue

_answers, _twin, _near = check_answers.c, revisions.alias("twin"), near_copies.alias("near")
# A check counts while the revision that was marked is the post's current one, and a ruling stands on it.
_CURRENT = (
    select()
    .select_from(checks.join(revisions).join(posts, posts.c.revision_id == checks.c.revision_id))
    .where(checks.c.dataset_id == bindparam("dataset"), posts.c.adjudicated)
    .where(posts.c.added_in <= bindparam("head"), posts.c.removed_in > bindparam("head"))
)
_UNSEEN = _CURRENT.where(
    # A post whose label a user contests needs a real vote.
    ~exists().where(complaints.c.position == posts.c.position, complaints.c.status.in_(UNANSWERED)),
    *(
        ~exists().where(same, met.c.revision_id == _twin.c.id, met.c.reviewer == bindparam("who"))
        for met in (check_answers, leases, decisions)
        for same in (
            _twin.c.copy_key == revisions.c.copy_key,
            and_(_twin.c.dataset_id == revisions.c.dataset_id, _twin.c.post_id == revisions.c.post_id),
        )
    ),
)
# Near copies count as one check.
_UNSEEN = _UNSEEN.outerjoin(near_copies, near_copies.c.revision_id == checks.c.revision_id).where(
    *(
        func.coalesce(near_copies.c.group_id, 0).not_in(
            select(_near.c.group_id).where(
                _near.c.revision_id.in_(
                    select(met.c.revision_id).where(met.c.reviewer == bindparam("who"), *ours)
                )
            )
        )
        for met, ours in ((check_answers, [_answers.dataset_id == bindparam("dataset")]), (leases, []))
    )
)
_NEXT = (
    _UNSEEN.add_columns(*posts.c["revision_id", "id", "label", "original_label"], near_copies.c.group_id)
    .where(posts.c.label == bindparam("label"))
    .limit(bindparam("most"))
)
_COUNT_UNSEEN = select(func.count()).select_from(
    _UNSEEN.add_columns(posts.c.id).limit(bindparam("most")).subquery()
)
_THEIRS = served_checks.c.reviewer == bindparam("who")
_AMONG = served_checks.c.revision_id.in_(bindparam("revisions", expanding=True))
_OPEN = select(*served_checks.c["revision_id", "queue"]).where(
    _THEIRS,
    ~exists().where(
        _answers.revision_id == served_checks.c.revision_id,
        _answers.reviewer == served_checks.c.reviewer,
        ~_answers.undone,
    ),
)
_OPEN_AMONG = _OPEN.where(_AMONG)
_OPEN_AND_LEASED = _OPEN.join(leases, leases.c.revision_id == served_checks.c.revision_id).where(
    leases.c.reviewer == served_checks.c.reviewer,
    leases.c.expires_at > bindparam("now"),
    exists().where(revisions.c.id == leases.c.revision_id, revisions.c.dataset_id == bindparam("dataset")),
)
_FORGET = delete(served_checks).where(_THEIRS, _AMONG)
_SERVED_OR_ANSWERED = (
    select(served_checks.c.revision_id, literal("queue", Text), served_checks.c.queue)
    .where(_THEIRS, _AMONG)
    .union_all(
        select(_answers.revision_id, literal("id", Text), _answers.id).where(
            _answers.reviewer == bindparam("who", type_=UserText),
            _answers.revision_id.in_(bindparam("revisions", expanding=True)),
        )
    )
)


class Check(NamedTuple):
    """`row_id` is its row of `posts`, and `label` the lead's."""

    revision_id: int
    row_id: int
    label: int
    original_label: int | None
    group_id: int | None


class Answer(NamedTuple):
    """What a reviewer said of a post, beside the label that they are held to."""

    reviewer: str
    post_id: str
    said: int
    label: int


def add_checks(source: Posts, which: PostFilter) -> int:
    """Of the posts that match, only adjudicated ones. Counts the new checks."""
    with source.db.read() as connection:
        found = matching(connection, source.dataset, without_idle_models(which).but(reviewed=True))
        query = found.select(posts.c.revision_id).where(posts.c.adjudicated)
        ruled = [] if which.reviewed is False else connection.scalars(query).all()
    if not ruled:
        return 0
    rows = [{"revision_id": each, "dataset_id": source.dataset.id} for each in ruled]
    with source.db.write() as connection:
        statement = upsert(connection, checks).on_conflict_do_nothing().returning(checks.c.revision_id)
        return len(connection.execute(statement, rows).all())


def remove_checks(source: Posts, which: PostFilter) -> int:
    """Counts them. Their answers stay, and count again if the posts are marked again."""
    marked = select(checks.c.revision_id).filter_by(dataset_id=source.dataset.id).correlate(None)
    with source.db.write() as connection:
        found = matching(connection, source.dataset, without_idle_models(which))
        chosen = found.select(posts.c.revision_id).where(posts.c.revision_id.in_(marked))
        return connection.execute(delete(checks).where(checks.c.revision_id.in_(chosen))).rowcount


def check_labels(source: Posts, post_id: str | None = None) -> dict[str, int]:
    """The lead's label of each check, or of just this post if it is one, by post id."""
    query = _CURRENT.add_columns(revisions.c.post_id, posts.c.label).order_by(posts.c.position)
    query = query if post_id is None else query.where(revisions.c.post_id == post_id)
    with source.db.read() as connection:
        return {post: label for post, label in connection.execute(query, _of(source.dataset))}


def unseen_checks(db: Database, dataset: Dataset, reviewer: str, most: int) -> list[Check]:
    """Up to `most` of each label, which the reviewer has met in no revision and in no copy."""
    asked = _of(dataset) | {"who": reviewer, "most": most}
    with db.read() as connection:
        return [
            Check(*row) for label in (0, 1) for row in connection.execute(_NEXT, asked | {"label": label})
        ]


def labels_of(db: Database, dataset: Dataset, revision_ids: Collection[int]) -> set[int | None]:
    """The current labels that occur among these posts."""
    query = select(posts.c.label).where(alive(dataset), posts.c.revision_id.in_(revision_ids))
    with db.read() as connection:
        return set(connection.scalars(query))


def open_checks(db: Database, queue: Queue, reviewer: str, revision_ids: Collection[int]) -> dict[int, str]:
    """The queue of each of these posts that the reviewer was served as a check and has yet to answer."""
    if not revision_ids:
        return {}
    with db.read() as connection:
        rows = connection.execute(_OPEN_AMONG, {"who": reviewer, "revisions": list(revision_ids)})
        return {revision_id: name for revision_id, name in rows if name in (queue.name, AUDIT)}


def count_to_come(db: Database, queue: Queue, reviewer: str, most: int) -> int:
    """The checks that the reviewer holds as posts of this queue, and up to `most` more that they may get."""
    asked = _of(queue.dataset) | {"who": reviewer, "most": most, "now": now()}
    with db.read() as connection:
        held = sum(name == queue.name for _, name in connection.execute(_OPEN_AND_LEASED, asked))
        return held + int(connection.execute(_COUNT_UNSEEN, asked).scalar_one())


def count_answered(db: Database, dataset: Dataset, reviewer: str) -> dict[str, int]:
    """By queue."""
    query = select(_answers.queue, func.count(_answers.revision_id.distinct())).group_by(_answers.queue)
    query = query.where(_answers.dataset_id == dataset.id, _answers.reviewer == reviewer, ~_answers.undone)
    with db.read() as connection:
        return {name: count for name, count in connection.execute(query)}


def note_served(
    connection: Connection, reviewer: str, revision_ids: Collection[int], as_checks: Mapping[int, str]
) -> None:
    """The reviewer now holds these posts. Any that was once their check, and is not now, gets a real vote."""
    connection.execute(_FORGET, {"who": reviewer, "revisions": list(revision_ids)})
    if served := [each for each in revision_ids if each in as_checks]:
        rows = [{"revision_id": each, "reviewer": reviewer, "queue": as_checks[each]} for each in served]
        connection.execute(served_checks.insert(), rows)


def record_answers(
    connection: Connection, dataset: Dataset, reviewer: str, made: Sequence[tuple[int, Decision]]
) -> list[tuple[int, Decision]]:
    """Store those decisions that answer a check or undo such an answer, and return the others."""
    asked = {"who": reviewer, "revisions": list({revision_id for revision_id, _ in made})}
    known = {tuple(row) for row in connection.execute(_SERVED_OR_ANSWERED, asked)}
    others = []
    for revision_id, one in made:
        if (revision_id, "id", one.undoes) in known:
            taken_back = update(check_answers).filter_by(dataset_id=dataset.id, id=one.undoes)
            connection.execute(taken_back.values(undone=True))
        elif (revision_id, "id", one.id) in known:
            continue
        elif (revision_id, "queue", one.queue) in known and one.action not in (
            Action.UNDO,
            Action.ADJUDICATE,
        ):
            whose = {"dataset_id": dataset.id, "revision_id": revision_id, "reviewer": reviewer}
            said = {
                "action": one.action.value,
                "label": one.label,
                "queue": one.queue,
                "made_at": one.made_at,
            }
            connection.execute(check_answers.insert(), {"id": one.id, "undone": False, **whose, **said})
            known.add((revision_id, "id", one.id))
        else:
            others.append((revision_id, one))
    return others


def standing_answers(source: Posts) -> list[Answer]:
    """Each reviewer's last word on each check, where that is a label, in the order given."""
    query = (
        _CURRENT.add_columns(_answers.reviewer, revisions.c.post_id, _answers.label, posts.c.label)
        .where(_answers.revision_id == checks.c.revision_id, ~_answers.undone)
        .order_by(_answers.made_at)
    )
    with source.db.read() as connection:
        last = {(row[0], row[1]): row for row in connection.execute(query, _of(source.dataset))}
    return [Answer(*row) for row in last.values() if row[2] is not None]


def _of(dataset: Dataset) -> dict[str, object]:
    return {"dataset": dataset.id, "head": dataset.head}
