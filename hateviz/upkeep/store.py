"""The SQL of upkeep: check the database, copy it, erase posts, and get erased rows off the disk."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Table, Text, delete, func, insert, or_, select, text, type_coerce, update

from hateviz.core.context import COLUMNS, without_quotes
from hateviz.core.errors import NotFoundError, WorkspaceError
from hateviz.core.posts import content_key
from hateviz.core.progress import Progress, silent
from hateviz.database.changes import ChangeAction, note_changes
from hateviz.database.columns import now
from hateviz.database.deleting import keys_in_batches
from hateviz.database.engine import ATTEMPTS, Database, empty_log
from hateviz.database.posts.datasets import Dataset, list_datasets, visible
from hateviz.database.posts.grouping import leave_groups
from hateviz.database.posts.leftovers import BEING_REMOVED
from hateviz.database.posts.reading import Posts
from hateviz.database.schema import all_tables, refresh_statistics
from hateviz.database.tables.models import awaiting_scores, cases, findings, score_notes, suspects
from hateviz.database.tables.posts import (
    datasets,
    imports,
    new_feed_key,
    posts,
    revisions,
    tombstones,
)
from hateviz.database.tables.queues import complaints, term_matches
from hateviz.database.tables.review import accounts
from hateviz.promotion.store import forget_cases

_BATCH = 2000
TABLES_WITH_CONTENT = [table.name for table in (revisions, posts, findings, score_notes, cases)]
TABLES_WITH_CONTENT += [complaints.name, term_matches.name]
_LOCK_NOT_AVAILABLE = "55P03"
_OLDER_TRANSACTIONS = text(
    "SELECT count(*) FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND ("
    "age(backend_xid) > age(CAST(:since AS xid)) OR "
    "datname = current_database() AND age(backend_xmin) >= age(CAST(:since AS xid)))"
)


def database_faults(db: Database) -> list[str]:
    faults: list[str] = []
    with db.read() as connection:
        if db.is_sqlite:
            faults += [
                line for (line,) in connection.exec_driver_sql("PRAGMA integrity_check") if line != "ok"
            ]
            orphans = connection.exec_driver_sql("PRAGMA foreign_key_check")
            faults += [f"Row {row[1]} of {row[0]} names a missing row of {row[2]}." for row in orphans]
        for dataset in list_datasets(db):
            found = connection.scalar(select(func.count()).select_from(posts).where(visible(dataset)))
            if found != dataset.size:
                faults.append(f"{dataset.name} should hold {dataset.size:,} posts, but holds {found:,}.")
    if db.is_sqlite:
        try:
            db.outside_transaction(
                ["INSERT INTO revisions_search(revisions_search, rank) VALUES ('integrity-check', 1)"]
            )
        except WorkspaceError:
            faults.append("The search index does not match the posts.")
    return faults


def copy_tables(source: Database, target: Database, progress: Progress = silent) -> dict[str, int]:
    """One snapshot, written in one transaction. Both are at the current schema. Returns rows by table."""
    counts, tables = {}, all_tables()
    with source.snapshot() as reading, target.write() as writing:
        if any(writing.scalar(select(func.count()).select_from(table)) for table in (datasets, accounts)):
            raise WorkspaceError(f"{target.name} already holds data. Copy into an empty database.")
        for table in reversed(tables):
            writing.execute(delete(table))
        for table in tables:
            counts[table.name] = 0
            for rows in reading.execute(select(table).execution_options(yield_per=_BATCH)).partitions():
                writing.execute(insert(table), [dict(zip(table.c.keys(), row, strict=True)) for row in rows])
                counts[table.name] += len(rows)
                progress(f"Copying {table.name}", counts[table.name], None)
            if not target.is_sqlite:
                _advance_sequence(writing, table)
    refresh_statistics(target)
    return counts


def void_cursors(db: Database) -> None:
    """A restored workspace gives its feeds' later numbers again, to other decisions."""
    with db.write() as connection:
        for dataset_id in connection.scalars(select(datasets.c.id)).all():
            anew = update(datasets).filter_by(id=dataset_id).values(feed_key=new_feed_key(), feed_keyless=0)
            connection.execute(anew)


@dataclass(frozen=True, slots=True)
class Content:
    """`holders` gives the data set and id of each other post with the same text or photo."""

    texts: set[str]
    photos: set[str]
    since: datetime
    holders: list[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Tombstone:
    """Who purged a post, why and when."""

    purged_by: str
    reason: str
    purged_at: datetime


def content_of(db: Database, dataset: Dataset, post_ids: Collection[str]) -> Content:
    """Also of an import that is unfinished or half undone. Tombstones still tell all but the text."""
    its = (revisions.c.dataset_id == dataset.id) & revisions.c.post_id.in_(post_ids)
    stones = select(tombstones).where(
        tombstones.c.dataset_id == dataset.id, tombstones.c.post_id.in_(post_ids)
    )
    with db.read() as connection:
        rows, erased = (
            connection.execute(select(revisions).where(its)).all(),
            connection.execute(stones).all(),
        )
        if unknown := set(post_ids) - {row.post_id for row in (*rows, *erased)}:
            raise NotFoundError(f"{dataset.name!r} has no post with the id {min(unknown)!r}.")
        texts = {row.text for row in rows if row.text}
        photos = {row.photo for row in (*rows, *erased) if row.photo}
        same = or_(
            revisions.c.text.in_(texts),
            revisions.c.photo.in_(photos),
            revisions.c.content_key.in_({row.content_key for row in rows}) & (revisions.c.text != ""),
        )
        others = select(datasets.c.name, revisions.c.post_id).join_from(revisions, datasets)
        others = others.where(
            same, ~its, revisions.c.import_id.not_in(select(imports.c.id).where(BEING_REMOVED))
        )
        holders = sorted({(name, post_id) for name, post_id in connection.execute(others)})
        first = select(func.min(imports.c.started_at)).filter_by(dataset_id=dataset.id)
        first = first.where(imports.c.id >= min((row.import_id for row in rows), default=0))
        return Content(texts, photos, connection.execute(first).scalar_one(), holders)


def erase(db: Database, dataset: Dataset, post_id: str, by: str, reason: str) -> None:
    """Every revision loses its content and the post leaves the data set, once. Its decisions stay.

    A must-pass case that holds its text or its photo goes too.
    """
    its = (revisions.c.dataset_id == dataset.id) & (revisions.c.post_id == post_id)
    with db.write() as connection:
        rows = connection.execute(select(revisions).where(its).order_by(revisions.c.number)).all()
        ids = [row.id for row in rows]
        # A model's reason may quote the post, and one may have come in since an earlier purge.
        connection.execute(delete(score_notes).where(score_notes.c.revision_id.in_(ids)))
        if not (rows := [row for row in rows if row.copy_key is not None]):
            return
        shown = select(func.count()).select_from(posts).where(visible(dataset), posts.c.revision_id.in_(ids))
        if connection.scalar(shown):
            connection.execute(update(datasets).filter_by(id=dataset.id).values(size=datasets.c.size - 1))
            note_changes(connection, ChangeAction.PURGE, its)
        stone = {
            "dataset_id": dataset.id,
            "post_id": post_id,
            "purged_by": by,
            "reason": reason,
            "purged_at": now(),
        }
        connection.execute(
            insert(tombstones), [stone | {"content_key": row.content_key, "photo": row.photo} for row in rows]
        )
        holding = or_(
            cases.c.copy_key.in_({row.copy_key for row in rows if row.copy_key}),
            cases.c.text.in_({row.text for row in rows if row.text}),
            cases.c.photo.in_({row.photo for row in rows if row.photo}),
        )
        forget_cases(connection, connection.scalars(select(cases.c.copy_key).where(holding)).all())
        connection.execute(update(revisions).where(its).values(text="", photo=None, copy_key=None))
        gone = {"removed_in": 0, "meta": {}, "notes": {}, "has_photo": False, "author": None}
        connection.execute(update(posts).where(posts.c.revision_id.in_(ids)).values(gone))
        for table in (suspects, term_matches):
            connection.execute(delete(table).where(table.c.revision_id.in_(ids)))
        leave_groups(connection, ids)
        connection.execute(delete(complaints).where(complaints.c.position.in_(ids)))
        # Findings quote words from posts.
        connection.execute(delete(findings).where(findings.c.dataset_id == dataset.id))
        connection.execute(delete(awaiting_scores).where(awaiting_scores.c.revision_id.in_(ids)))


def erase_quotes(db: Database, dataset: Dataset, post_ids: Collection[str], texts: Collection[str]) -> None:
    """From the metadata of other posts, which may hold the text of their parent or of a post they quote."""
    keys, ids = {content_key(each, None) for each in texts}, set(post_ids)
    names = (*COLUMNS["parent_text"], *COLUMNS["quoted"])
    # LIKE's underscore also matches the space that a column's name may have in its place.
    quoting = or_(*(type_coerce(posts.c.meta, Text).ilike(f"%{name}%") for name in names))
    for row_ids in keys_in_batches(db, posts, quoting):
        with db.write() as connection:
            query = select(*posts.c["id", "dataset_id", "meta"]).where(posts.c.id.in_(row_ids))
            for row in connection.execute(query).all():
                meta = without_quotes(row.meta, keys, ids if row.dataset_id == dataset.id else ())
                if len(meta) < len(row.meta):
                    connection.execute(update(posts).filter_by(id=row.id).values(meta=meta))


def tombstone_of(source: Posts, post_id: str) -> Tombstone | None:
    query = select(*tombstones.c["purged_by", "reason", "purged_at"]).where(
        tombstones.c.dataset_id == source.dataset.id, tombstones.c.post_id == post_id
    )
    with source.db.read() as connection:
        row = connection.execute(query).first()
    return Tombstone(*row) if row else None


def scrub(db: Database, tables: list[str]) -> str | None:
    """Get erased rows out of the database's files. Returns what stood in the way, if anything did."""
    in_use = f"Another program is using {db.name}, so its files still hold the text."
    if db.file:
        # The search index keeps a deleted word in its older segments.
        db.outside_transaction(["INSERT INTO revisions_search(revisions_search) VALUES ('optimize')"])
        return None if empty_log(db.file, ATTEMPTS) else in_use
    with db.write() as connection:
        since = connection.scalar(text("SELECT CAST(txid_current() % 4294967296 AS text)"))
    before = _files_of(db, tables)
    for _ in range(ATTEMPTS):
        with db.read() as connection:
            older = connection.scalar(_OLDER_TRANSACTIONS, {"since": since})
        if not older and _rewrite(db, tables):
            # VACUUM passes over another user's table with no more than a warning.
            skipped = ", ".join(sorted(name for name, _ in before & _files_of(db, tables)))
            not_ours = (
                f"Only their owner may rewrite the tables {skipped}, so their files still hold the text."
            )
            return f"{not_ours} Connect to {db.name} as that user." if skipped else None
        time.sleep(1)
    return in_use


def _files_of(db: Database, tables: list[str]) -> set[tuple[str, int]]:
    query = text("SELECT pg_relation_filenode(CAST(:name AS regclass))")
    with db.read() as connection:
        return {(name, connection.execute(query, {"name": name}).scalar_one()) for name in tables}


def _advance_sequence(connection: Connection, table: Table) -> None:
    """PostgreSQL would otherwise hand out the copied ids again."""
    if (column := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        connection.execute(select(func.setval(sequence, func.coalesce(func.max(column), 0) + 1, False)))


def _rewrite(db: Database, tables: list[str]) -> bool:
    try:
        db.outside_transaction(["SET lock_timeout = '1s'", f"VACUUM (FULL, ANALYZE) {', '.join(tables)}"])
    except WorkspaceError as error:
        if getattr(getattr(error.__cause__, "orig", None), "sqlstate", None) != _LOCK_NOT_AVAILABLE:
            raise
        return False
    finally:
        # That setting must not reach the pool's next user.
        db.close()
    return True
