"""Read the groups of near copies."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from sqlalchemy import ColumnElement, FromClause, Text, cast, func, select

from hateviz.database.posts.datasets import visible
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.database.tables.posts import imports, near_copies, posts, revisions

_MEMBERS = near_copies.join(revisions).join(posts, posts.c.revision_id == near_copies.c.revision_id)


@dataclass(frozen=True, slots=True)
class NearGroup:
    """`PostFilter(near_group=id)` gives its posts."""

    id: int
    posts: int
    first: StoredPost


def evidence_key_of(revision: FromClause) -> ColumnElement[str]:
    """`Post.evidence_key`, for a row of `revisions`."""
    group = select(cast(near_copies.c.group_id, Text)).where(near_copies.c.revision_id == revision.c.id)
    return func.coalesce(group.correlate(revision).scalar_subquery(), revision.c.copy_key)


def all_groups(source: Posts) -> list[list[str]]:
    """The ids of each group's posts, the largest group first."""
    query = select(near_copies.c.group_id, revisions.c.post_id).select_from(_MEMBERS)
    query = query.where(visible(source.dataset)).order_by(near_copies.c.group_id, posts.c.position)
    with source.db.read() as connection:
        rows = groupby(connection.execute(query), lambda row: row.group_id)
        groups = [[row.post_id for row in members] for _, members in rows]
    return sorted((ids for ids in groups if len(ids) > 1), key=len, reverse=True)


def largest_new_groups(source: Posts, start: datetime, end: datetime, most: int = 5) -> list[NearGroup]:
    """Those that began from `start` up to `end`, by how many posts they had at `end`.

    A post with no time counts from its import.
    """
    moment, size = func.coalesce(posts.c.time, imports.c.started_at), func.count()
    query = (
        select(near_copies.c.group_id, size, func.min(posts.c.id))
        .select_from(_MEMBERS.join(imports, imports.c.id == revisions.c.import_id))
        .where(visible(source.dataset), moment < end)
        .group_by(near_copies.c.group_id)
        .having(size > 1, func.min(moment) >= start)
        .order_by(size.desc(), near_copies.c.group_id)
        .limit(most)
    )
    with source.db.read() as connection:
        rows = connection.execute(query).all()
        firsts = source.load(connection, [row_id for *_, row_id in rows])
    return [NearGroup(group, count, first) for (group, count, _), first in zip(rows, firsts, strict=True)]
