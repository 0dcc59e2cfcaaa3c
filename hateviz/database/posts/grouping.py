"""Put stored posts in their groups of near copies. Each data set has its own."""

from collections import Counter
from collections.abc import Collection, Container, Sequence
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, func, select, update

from hateviz.core.near.grouping import Candidate, Grouper
from hateviz.core.near.photos import look_of
from hateviz.database.columns import listed
from hateviz.database.engine import Database, insert_many, upsert
from hateviz.database.posts.datasets import Dataset
from hateviz.database.posts.photo_files import PhotoFiles
from hateviz.database.settings import get_setting, set_setting
from hateviz.database.tables.posts import ALIVE, near_copies, near_keys, posts, revisions

_BATCH = 2000
# The revisions that an earlier version stored: the last that has been grouped since, and the last of all.
_UNGROUPED = "ungrouped"
_CONTENT = select(*revisions.c["id", "dataset_id", "text", "photo"]).where(revisions.c.copy_key.is_not(None))


def first_revision(db: Database, dataset: Dataset, import_id: int, post_ids: Collection[str]) -> int | None:
    """The first that an import has written for these posts."""
    its = select(revisions.c.id).filter_by(dataset_id=dataset.id, import_id=import_id)
    with db.read() as connection:
        return min(connection.scalars(its.where(revisions.c.post_id.in_(post_ids))), default=None)


def group_import(db: Database, photos: PhotoFiles, import_id: int, start: int) -> int:
    """Group the import's revisions from `start` on, and return where to start next."""
    while last := _group_batch(db, photos, (revisions.c.id >= start) & (revisions.c.import_id == import_id)):
        start = last + 1
    return start


def group_older_posts(db: Database, photos: PhotoFiles) -> None:
    """Those from before posts were grouped. If this is interrupted, the next call goes on."""
    after, end = get_setting(db, _UNGROUPED, (0, 0))
    while after < end:
        after = _group_batch(db, photos, revisions.c.id.between(after + 1, end)) or end
        set_setting(db, _UNGROUPED, (after, end))


def follow_first_splits(db: Database, import_id: int, drawn: Container[str]) -> Counter[str]:
    """Move the import's posts with these ids to the split of their group's first post that has one.

    Returns how many posts each split gained, or lost.
    """
    earlier, its = near_copies.alias("earlier"), posts.alias("its")
    first_split = (
        select(its.c.split)
        .join_from(earlier, its, its.c.revision_id == earlier.c.revision_id)
        .where(earlier.c.group_id == bindparam("group"), its.c.removed_in == ALIVE, its.c.split.is_not(None))
        .order_by(earlier.c.revision_id)
        .limit(1)
    )
    members = (
        select(posts.c.id, revisions.c.post_id, posts.c.split, near_copies.c.group_id)
        .select_from(posts.join(revisions).join(near_copies))
        .where(posts.c.added_in == import_id)
    )
    gained: Counter[str] = Counter()
    moves = []
    with db.read() as connection:
        split_of = cache(lambda group: connection.scalar(first_split, {"group": group}))
        for row in connection.execute(members).all():
            if row.post_id in drawn and (split := split_of(row.group_id)) != row.split:
                moves.append({"row": row.id, "split": split, "given_split": split})
                gained.update({split: 1, row.split: -1})
    for start in range(0, len(moves), _BATCH):
        with db.write() as connection:
            connection.execute(
                update(posts).where(posts.c.id == bindparam("row")), moves[start : start + _BATCH]
            )
    return gained


def leave_groups(connection: Connection, revision_ids: Collection[int]) -> None:
    """For erased revisions. Another post takes over their hashes, so that the group can still be found."""
    leaving = delete(near_copies).where(near_copies.c.revision_id.in_(revision_ids)).returning(near_copies)
    for row in connection.execute(leaving).all():
        first = select(func.min(near_copies.c.revision_id)).filter_by(group_id=row.group_id)
        if heir := connection.scalar(first):
            connection.execute(
                update(near_keys).filter_by(revision_id=row.revision_id).values(revision_id=heir)
            )
    connection.execute(delete(near_keys).where(near_keys.c.revision_id.in_(revision_ids)))


def _group_batch(db: Database, photos: PhotoFiles, which: ColumnElement[bool]) -> int | None:
    """Returns the last revision that it took. All is compared before the write lock is taken."""
    look = cache(look_of)

    def content_of(row: Row[Any]) -> Candidate:
        return Candidate(row.text, photos.photo(row.photo) if row.photo else None, row.dataset_id, look)

    grouper = Grouper()
    with db.read() as connection:
        rows = connection.execute(_CONTENT.where(which).order_by(revisions.c.id).limit(_BATCH)).all()
    # A post with neither text nor photo is like no other.
    contents = {row.id: content_of(row) for row in rows if row.photo or row.text.strip()}
    if not contents:
        return rows[-1].id if rows else None
    hashes = sorted({each for content in contents.values() for part in content.hashes for each in part})
    with db.read() as connection:
        for each, slot, group in _slots(connection, hashes):
            grouper.groups.setdefault(each, {})[slot] = group
        firsts = _firsts(connection, {group for slots in grouper.groups.values() for group in slots.values()})
    grouper.firsts = {group: content_of(row) for group, row in firsts.items()}

    members: dict[int, int] = {}
    for number, content in contents.items():
        if (group := grouper.add(number, content)) != number:
            members |= {number: group, firsts[group].id if group in firsts else group: group}
    keys = [
        {"hash": each, "slot": slot, "revision_id": by} for (each, slot), by in sorted(grouper.added.items())
    ]
    with db.write() as connection:
        if members:
            joined = [{"revision_id": number, "group_id": group} for number, group in members.items()]
            insert_many(
                connection, near_copies, joined, upsert(connection, near_copies).on_conflict_do_nothing()
            )
        if keys:
            adding = upsert(connection, near_keys)
            taking = adding.on_conflict_do_update(
                index_elements=["hash", "slot"], set_={"revision_id": adding.excluded.revision_id}
            )
            insert_many(connection, near_keys, keys, taking)
    return int(rows[-1].id)


def _slots(connection: Connection, hashes: list[int]) -> Sequence[Row[int, int, int]]:
    query = (
        select(
            near_keys.c.hash, near_keys.c.slot, func.coalesce(near_copies.c.group_id, near_keys.c.revision_id)
        )
        .outerjoin_from(near_keys, near_copies, near_copies.c.revision_id == near_keys.c.revision_id)
        .where(near_keys.c.hash.in_(listed(connection.dialect.name, hashes)))
    )
    return connection.execute(query.order_by(near_keys.c.hash, near_keys.c.slot)).all()


def _firsts(connection: Connection, groups: Collection[int]) -> dict[int, Row[Any]]:
    """Where a group's first post was purged, the next stands for it."""
    wanted = revisions.c.id.in_(listed(connection.dialect.name, list(groups)))
    found = {row.id: row for row in connection.execute(_CONTENT.where(wanted))}
    for group in set(groups) - set(found):
        rest = _CONTENT.join_from(revisions, near_copies).where(near_copies.c.group_id == group)
        found[group] = connection.execute(rest.order_by(near_copies.c.revision_id).limit(1)).one()
    return found
