"""Merge one batch of incoming posts into a data set, by id."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, RowMapping, insert, or_, select, update

from hateviz.core import answers
from hateviz.core.context import author_key, context_columns, thread_key, without_quotes
from hateviz.core.label_rules import Verdict, answers_under
from hateviz.core.posts import Decision, Post, content_key, copy_key
from hateviz.database.changes import ChangeAction, note_changes
from hateviz.database.columns import as_utc, to_json
from hateviz.database.decisions import append, lock_revisions, refresh_labels, verdict_columns
from hateviz.database.engine import Database, insert_many
from hateviz.database.posts.datasets import Dataset, visible
from hateviz.database.schemes import only_if_hate
from hateviz.database.tables.posts import ALIVE, posts, revisions, tombstones
from hateviz.database.tables.review import decisions

_CONTENT = ("text", "photo")
_IMPORTED = ("original_label", "original_answers")
_DESCRIPTION = (*_IMPORTED, "given_split", "time", "meta", "notes")
_UNDECIDED = verdict_columns(Verdict(None))


@dataclass(frozen=True, slots=True)
class Incoming:
    """A post from a file, with its imported label and any decisions that came with it.

    What the post leaves empty keeps its stored value, so a file of ids and labels erases no text.
    With `replace`, empty values count too, and with `unlabelled` an empty label does. A post that says or
    shows something else is another post, and keeps only the split.
    `notes` are the importer's own remarks, such as a warning.
    """

    post: Post
    decisions: Sequence[Decision] = ()
    notes: Mapping[str, str] = field(default_factory=dict)
    replace: bool = False
    unlabelled: bool = False


class Outcome(StrEnum):
    """What an import does with one post."""

    NEW = "new"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    REPEATED_ID = "repeated id"
    PURGED = "purged"


@dataclass(slots=True)
class Change:
    """What an import would write for one post, beside the row that is `stored` now."""

    post_id: str
    values: dict[str, Any]
    stored: RowMapping | None
    decisions: Sequence[Decision]

    @property
    def needs_revision(self) -> bool:
        return self.stored is None or any(self.values[name] != self.stored[name] for name in _CONTENT)


def merge_batch(db: Database, dataset: Dataset, import_id: int, batch: Sequence[Incoming]) -> list[Outcome]:
    """The ids in `batch` are distinct. Everything is compared before the write lock is taken."""
    outcomes, changes = compare_batch(db, dataset, batch)
    if changes:
        with db.write() as connection:
            _write(connection, dataset, import_id, changes)
    return outcomes


def is_another_post(post: Post, text: str, photo: str | None, transcribed: bool) -> bool:
    """More differs than spelling, a part that was missing, or a transcription of the same photo."""
    if post.photo and photo and (post.photo.digest != photo or transcribed):
        return post.photo.digest != photo
    return (
        bool(post.text.strip() and text.strip())
        and post.text != text
        and copy_key(post.text, None) != copy_key(text, None)
    )


def compare_batch(
    db: Database, dataset: Dataset, batch: Sequence[Incoming]
) -> tuple[list[Outcome], list[Change]]:
    """What merging a batch would do, with nothing written."""
    with db.read() as connection:
        stored = _stored(connection, dataset, [item.post.id for item in batch]) if dataset.head else {}
        purged = _purged(connection, dataset, batch)
        known = _known_decisions(connection, dataset, batch) if dataset.head else set()
        batch = _without_purged_quotes(connection, dataset, batch)

    outcomes, changes = [], []
    for item in batch:
        if item.post.id in purged:
            outcomes.append(Outcome.PURGED)
            continue
        before = stored.get(item.post.id)
        fresh = [decision for decision in item.decisions if decision.id not in known]
        change = Change(item.post.id, _merged(item, before), before, fresh)
        if before is None:
            outcomes.append(Outcome.NEW)
        elif fresh or change.needs_revision or _described_anew(change.values, before):
            outcomes.append(Outcome.UPDATED)
        else:
            outcomes.append(Outcome.UNCHANGED)
            continue
        changes.append(change)
    return outcomes, changes


def _merged(item: Incoming, stored: RowMapping | None) -> dict[str, Any]:
    post = item.post
    values: dict[str, Any] = {
        "text": post.text,
        "photo": post.photo.digest if post.photo else None,
        "given_split": post.split.value if post.split else None,
        "original_label": post.label,
        "original_answers": answers.imported(post, None, True),
        "transcribed": post.transcribed,
        "time": as_utc(post.time) if post.time else None,
        "meta": dict(post.meta),
        "notes": dict(item.notes),
    }
    if stored is None or item.replace:
        return values
    if is_another_post(post, stored["text"], stored["photo"], stored["transcribed"]):
        # A file of nothing but photos erases no caption.
        caption = "" if stored["transcribed"] else stored["text"]
        return values | {
            "given_split": values["given_split"] or stored["given_split"],
            "text": post.text or caption,
        }
    values["meta"] = stored["meta"] | values["meta"]
    for name in (*_CONTENT, "given_split", "original_label", "time"):
        if values[name] in (None, ""):
            values[name] = stored[name]
    if item.unlabelled:
        values["original_label"] = None
    if all(values[name] == stored[name] for name in _CONTENT):
        values["notes"] = stored["notes"] | values["notes"]
        values["transcribed"] |= stored["transcribed"]
    values["original_answers"] = answers.imported(
        post, stored["original_answers"], values["text"] == stored["text"]
    )
    return values


def _described_anew(values: Mapping[str, Any], stored: RowMapping) -> bool:
    # Compared as JSON too, since a date or a NaN in the metadata does not come back equal to itself.
    return any(
        values[name] != stored[name] and to_json(values[name]) != to_json(stored[name])
        for name in _DESCRIPTION
    )


def _write(connection: Connection, dataset: Dataset, import_id: int, changes: Sequence[Change]) -> None:
    replaced = [change.stored for change in changes if change.stored is not None]
    if replaced:
        lock_revisions(connection, dataset.id, [row["revision_id"] for row in replaced])
        old_rows = posts.c.id.in_([row["id"] for row in replaced])
        connection.execute(update(posts).where(old_rows).values(removed_in=import_id))
    new_revisions = _add_revisions(connection, dataset, import_id, [c for c in changes if c.needs_revision])

    answered = any(change.values["original_answers"] for change in changes)
    if_hate = only_if_hate(connection, dataset.id) if answered else ()
    rows, made, decided = [], [], set()
    for change in changes:
        values, stored = change.values, change.stored
        revision_id = new_revisions.get(change.post_id) or (stored["revision_id"] if stored else 0)
        same_split = stored is not None and stored["given_split"] == values["given_split"]
        rows.append(
            _UNDECIDED
            | {name: values[name] for name in _DESCRIPTION}
            | {
                "dataset_id": dataset.id,
                "revision_id": revision_id,
                "position": stored["position"] if stored else revision_id,
                "added_in": import_id,
                "removed_in": ALIVE,
                "transcribed": values["transcribed"],
                "thread": thread_key(values["meta"]),
                "author": author_key(values["meta"]),
                "has_photo": values["photo"] is not None,
                "split": stored["split"] if stored and same_split else values["given_split"],
                "label": values["original_label"],
                "answers": answers_under(values["original_label"], values["original_answers"], if_hate),
            }
        )
        made += [(revision_id, decision) for decision in change.decisions]
        if change.decisions or change.post_id not in new_revisions:
            decided.add(revision_id)
    insert_many(connection, posts, rows)
    append(connection, dataset.id, made, import_id)
    refresh_labels(connection, decided)
    _note_replaced(connection, import_id, changes)


def _note_replaced(connection: Connection, import_id: int, changes: Sequence[Change]) -> None:
    noted: dict[ChangeAction, list[int]] = defaultdict(list)
    for change in changes:
        # A post that comes with decisions is in the feed through those.
        if (stored := change.stored) is not None and not change.decisions:
            if any(change.values[name] != stored[name] for name in _IMPORTED):
                noted[ChangeAction.RELABEL].append(stored["revision_id"])
            elif change.needs_revision:
                noted[ChangeAction.EDIT].append(stored["revision_id"])
    for action, ids in noted.items():
        note_changes(connection, action, revisions.c.id.in_(ids), import_id)


def _add_revisions(
    connection: Connection, dataset: Dataset, import_id: int, changes: Sequence[Change]
) -> dict[str, int]:
    if not changes:
        return {}
    rows = [
        {
            "dataset_id": dataset.id,
            "import_id": import_id,
            "post_id": change.post_id,
            "number": change.stored["number"] + 1 if change.stored else 1,
            "content_key": content_key(change.values["text"], change.values["photo"]),
            "copy_key": copy_key(change.values["text"], change.values["photo"]),
            "photo": change.values["photo"],
            "text": change.values["text"],
        }
        for change in changes
    ]
    added = connection.execute(insert(revisions).returning(revisions.c.post_id, revisions.c.id), rows)
    return {post_id: revision_id for post_id, revision_id in added}


def _stored(connection: Connection, dataset: Dataset, ids: Sequence[str]) -> dict[str, RowMapping]:
    query = (
        select(posts, revisions.c.post_id, revisions.c.number, revisions.c.text, revisions.c.photo)
        .join_from(revisions, posts)
        .where(revisions.c.dataset_id == dataset.id, revisions.c.post_id.in_(ids), visible(dataset))
    )
    return {row["post_id"]: row for row in connection.execute(query).mappings()}


def _purged(connection: Connection, dataset: Dataset, batch: Sequence[Incoming]) -> set[str]:
    """The ids of posts that a tombstone blocks: by id in this data set, or by content or photo in any."""
    if connection.scalar(select(tombstones.c.id).limit(1)) is None:
        return set()
    incoming = [item.post for item in batch]
    query = select(tombstones).where(
        or_(
            (tombstones.c.dataset_id == dataset.id)
            & tombstones.c.post_id.in_([post.id for post in incoming]),
            tombstones.c.content_key.in_([post.content_key for post in incoming]),
            tombstones.c.photo.in_([post.photo.digest for post in incoming if post.photo]),
        )
    )
    rows = connection.execute(query).all()
    ids = {row.post_id for row in rows if row.dataset_id == dataset.id}
    content = {row.content_key for row in rows} | {row.photo for row in rows}
    return {
        post.id
        for post in incoming
        if post.id in ids or post.content_key in content or (post.photo and post.photo.digest in content)
    }


def _without_purged_quotes(
    connection: Connection, dataset: Dataset, batch: Sequence[Incoming]
) -> Sequence[Incoming]:
    """A purged post may not return inside a reply or a quote either."""
    if connection.scalar(select(tombstones.c.id).limit(1)) is None or not any(
        context_columns(item.post.meta).keys() & {"parent_text", "quoted"} for item in batch
    ):
        return batch
    stones = connection.execute(select(*tombstones.c["dataset_id", "post_id", "content_key"])).all()
    keys = {stone.content_key for stone in stones}
    ids = {stone.post_id for stone in stones if stone.dataset_id == dataset.id}
    return [
        replace(item, post=replace(item.post, meta=without_quotes(item.post.meta, keys, ids)))
        for item in batch
    ]


def _known_decisions(connection: Connection, dataset: Dataset, batch: Sequence[Incoming]) -> set[str]:
    ids = [decision.id for item in batch for decision in item.decisions]
    query = select(decisions.c.id).where(decisions.c.dataset_id == dataset.id)
    return {
        found
        for start in range(0, len(ids), 5000)
        for found in connection.scalars(query.where(decisions.c.id.in_(ids[start : start + 5000])))
    }
