"""The posts that are related to one: by its thread, its author, or its group of near copies."""

from collections.abc import Collection, Sequence

from sqlalchemy import Select, bindparam, exists, func, or_, select, tuple_

from hateviz.core.complaints import UNANSWERED
from hateviz.core.context import author_key, thread_key
from hateviz.database.columns import listed
from hateviz.database.engine import Database
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.database.tables.posts import near_copies, posts
from hateviz.database.tables.queues import complaints
from hateviz.review.store.eligibility import Requester, alive, available, in_audit_sample
from hateviz.review.store.queues import Queue

MOST_COUNTED = 100
# So many of a group's posts on each side are looked at. A raid may have 100,000, most of them decided.
_REACH = 500
_DECIDED_AS_HATE = select(posts.c.id).where(
    posts.c.author == bindparam("author"),
    posts.c.label == 1,
    posts.c.reviews > 0,
    ~posts.c.disputed,
    posts.c.dataset_id + 0 == bindparam("dataset"),
    posts.c.added_in <= bindparam("head"),
    posts.c.removed_in > bindparam("head"),
)
_UNANSWERED = exists().where(complaints.c.position == posts.c.position, complaints.c.status.in_(UNANSWERED))
# Posts that no decision on many may take in, by whether they were on screen. A vote answers an appeal, so its
# reason must be read. Reports of a raid may be answered together, but only by someone who saw the posts.
_ALONE = {
    True: in_audit_sample() | _UNANSWERED.where(complaints.c.kind == "appeal"),
    False: in_audit_sample() | _UNANSWERED,
}
_BEFORE_IN_IMPORT = posts.c.position < bindparam("position")
_BEFORE_IN_TIME = or_(
    posts.c.time < bindparam("time"),
    or_(posts.c.time == bindparam("time"), posts.c.time.is_(None)) & _BEFORE_IN_IMPORT,
)
_COUNTS = {
    timed: select(func.count()).select_from(_DECIDED_AS_HATE.where(before).limit(MOST_COUNTED).subquery())
    for timed, before in ((True, _BEFORE_IN_TIME), (False, _BEFORE_IN_IMPORT))
}


def earlier_hate(source: Posts, of: Sequence[StoredPost]) -> dict[int, int]:
    """By revision, for posts that have an author: how many earlier ones of theirs were decided as hate.

    The count stops at `MOST_COUNTED`. A label that was imported with no vote is no decision.
    """
    if not (authored := [(stored, key) for stored in of if (key := author_key(stored.post.meta))]):
        return {}
    here = {"dataset": source.dataset.id, "head": source.dataset.head}
    with source.db.read() as connection:
        return {
            stored.revision_id: connection.execute(
                _COUNTS[stored.post.time is not None],
                here | {"author": key, "time": stored.post.time, "position": stored.position},
            ).scalar_one()
            for stored, key in authored
        }


def open_copies(
    db: Database, queue: Queue, requester: Requester, of: StoredPost, most: int
) -> dict[int, int]:
    """The post's near copies that this reviewer could decide, each revision with its row of `posts`."""
    member = near_copies.c.revision_id
    group = select(member).filter_by(group_id=of.post.near_group).limit(_REACH)
    sides: Sequence[Select[int]] = (
        group.where(member > of.revision_id).order_by(member),
        group.where(member < of.revision_id).order_by(member.desc()),
    )
    with db.read() as connection:
        near = [revision_id for side in sides for revision_id in connection.scalars(side)]
        query = select(posts.c.revision_id, posts.c.id).where(
            posts.c.revision_id.in_(listed(connection.dialect.name, near)),
            posts.c.position != of.position,
            alive(queue.dataset),
            ~_ALONE[True],
            available(queue, requester),
        )
        return {at: row for at, row in connection.execute(query.order_by(posts.c.revision_id).limit(most))}


def decided_alone(db: Database, revision_ids: Collection[int], *, shown: bool) -> set[int]:
    """Those of these that are in the audit sample, or under a complaint that needs a look of its own."""
    if not revision_ids:
        return set()
    with db.read() as connection:
        among = posts.c.revision_id.in_(listed(connection.dialect.name, list(revision_ids)))
        return set(connection.scalars(select(posts.c.revision_id).where(among, _ALONE[shown])))


def around(
    source: Posts, stored: StoredPost, before: int, after: int
) -> tuple[list[StoredPost], list[StoredPost]]:
    """Earlier and later posts, each oldest first. Posts with no time go by the order of their import."""
    if (thread := thread_key(stored.post.meta)) is None:
        return [], []
    query = select(posts.c.id).where(posts.c.thread == thread, alive(source.dataset))
    if stored.post.time:
        place, here = tuple_(posts.c.time, posts.c.position), (stored.post.time, stored.position)
        earlier, later = query.where(place < here), query.where(place > here)
    else:
        query = query.where(posts.c.time.is_(None))
        earlier = query.where(posts.c.position < stored.position)
        later = query.where(posts.c.position > stored.position)
    with source.db.read() as connection:
        backwards = earlier.order_by(posts.c.time.desc(), posts.c.position.desc()).limit(before)
        first = connection.scalars(backwards).all()[::-1]
        last = connection.scalars(later.order_by(posts.c.time, posts.c.position).limit(after)).all()
        found = source.load(connection, [*first, *last])
    return found[: len(first)], found[len(first) :]
