"""Write an import in short batches that nobody sees, then publish it in one step or take it back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import insert, select, update

from hateviz.core.errors import WorkspaceError
from hateviz.database.changes import drop_idle_edits
from hateviz.database.columns import now
from hateviz.database.deleting import delete_in_batches, keys_in_batches
from hateviz.database.engine import Database, upsert
from hateviz.database.posts.datasets import Dataset, check_name, get_dataset, to_dataset
from hateviz.database.posts.grouping import first_revision, group_import
from hateviz.database.posts.merging import Incoming, Outcome, merge_batch
from hateviz.database.posts.photo_files import PhotoFiles
from hateviz.database.schema import refresh_statistics
from hateviz.database.tables.posts import ALIVE, datasets, imports, post_changes, posts, revisions
from hateviz.database.tables.review import decisions

BATCH_SIZE = 1000
_ENOUGH_TO_CHANGE_PLANS = 2000


class ImportWriter:
    """The one open import of a data set. Whoever makes it holds that data set's import lock."""

    def __init__(self, db: Database, photos: PhotoFiles, dataset_name: str, source: str) -> None:
        check_name(dataset_name, "data set")
        self._db, self._photos = db, photos
        self._seen: set[str] = set()
        self.counts: Counter[Outcome] = Counter()
        self.published = False
        self.dataset = _find_or_create(db, dataset_name)
        # With the lock in hand, any import that is still open belongs to a process that died.
        roll_back_open_imports(db, self.dataset)
        self._ungrouped: int | None = None
        row = {"dataset_id": self.dataset.id, "source": source, "state": "open", "summary": {}}
        with db.write() as connection:
            started = insert(imports).values(**row, started_at=now()).returning(imports.c.id)
            self.id: int = connection.execute(started).scalar_one()

    def add(self, incoming: Sequence[Incoming]) -> list[Outcome]:
        """Merge posts by id, and say what became of each."""
        outcomes: list[Outcome] = []
        for start in range(0, len(incoming), BATCH_SIZE):
            batch = incoming[start : start + BATCH_SIZE]
            firsts = {}
            for place, item in enumerate(batch):
                if item.post.id not in self._seen:
                    self._seen.add(item.post.id)
                    firsts[place] = item
            merged = merge_batch(self._db, self.dataset, self.id, list(firsts.values()))
            ids = [item.post.id for item in firsts.values()]
            self._ungrouped = self._ungrouped or first_revision(self._db, self.dataset, self.id, ids)
            by_place = dict(zip(firsts, merged, strict=True))
            outcomes += [by_place.get(place, Outcome.REPEATED_ID) for place in range(len(batch))]
        self.counts.update(outcomes)
        return outcomes

    def group(self) -> None:
        """Find the near copies of the posts added so far. Their photos must be in the workspace by now."""
        if self._ungrouped:
            self._ungrouped = group_import(self._db, self._photos, self.id, self._ungrouped)

    def publish(
        self,
        *,
        about: str | None = None,
        synthetic: bool | None = None,
        summary: Mapping[str, Any] | None = None,
    ) -> Dataset:
        """Make everything visible at once."""
        self.group()
        changes = {
            "head": self.id,
            "size": datasets.c.size + self.counts[Outcome.NEW],
            "about": self.dataset.about if about is None else about,
            "synthetic": self.dataset.synthetic if synthetic is None else synthetic,
        }
        finish = update(imports).where(imports.c.id == self.id, imports.c.state == "open")
        with self._db.write() as connection:
            finish = finish.values(state="published", summary=dict(summary or {}), published_at=now())
            if not connection.execute(finish).rowcount:
                raise WorkspaceError(f"Another import into {self.dataset.name!r} replaced this one.")
            connection.execute(update(datasets).where(datasets.c.id == self.dataset.id).values(changes))
            if self.counts[Outcome.UPDATED]:
                drop_idle_edits(connection, self.dataset.id, self.id)
        self.published = True
        before, self.dataset = self.dataset.size, get_dataset(self._db, self.dataset.name)
        # A stream grows a data set by small steps, so each doubling counts as one change.
        doubled = self.dataset.size.bit_length() > before.bit_length()
        if max(self.counts.total(), self.dataset.size * doubled) >= _ENOUGH_TO_CHANGE_PLANS:
            refresh_statistics(self._db)
        return self.dataset


def roll_back_open_imports(db: Database, dataset: Dataset) -> None:
    """Remove what unfinished imports wrote. If this is interrupted, the next import finishes it."""
    unfinished = (imports.c.dataset_id == dataset.id) & imports.c.state.in_(["open", "rolling back"])
    with db.write() as connection:
        marked = update(imports).where(unfinished).values(state="rolling back").returning(imports.c.id)
        ids = connection.scalars(marked).all()
    if not ids:
        return
    delete_in_batches(db, decisions, decisions.c.import_id.in_(ids))
    delete_in_batches(db, post_changes, post_changes.c.import_id.in_(ids))
    delete_in_batches(db, posts, posts.c.added_in.in_(ids))
    for keys in keys_in_batches(db, posts, posts.c.removed_in.in_(ids)):
        with db.write() as connection:
            connection.execute(update(posts).where(posts.c.id.in_(keys)).values(removed_in=ALIVE))
    delete_in_batches(db, revisions, revisions.c.import_id.in_(ids))
    with db.write() as connection:
        connection.execute(update(imports).where(imports.c.id.in_(ids)).values(state="rolled back"))


def _find_or_create(db: Database, name: str) -> Dataset:
    empty = {"name": name, "head": 0, "size": 0, "synthetic": False, "about": ""}
    with db.write() as connection:
        connection.execute(
            upsert(connection, datasets).values(**empty, created_at=now()).on_conflict_do_nothing()
        )
        return to_dataset(connection.execute(select(datasets).where(datasets.c.name == name)).one())
