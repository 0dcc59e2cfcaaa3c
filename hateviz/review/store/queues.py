"""What a queue is, and the ones that a data set has saved."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import exists, select

from hateviz.core.filters import PostFilter
from hateviz.database.columns import now
from hateviz.database.engine import Database, upsert
from hateviz.database.posts.datasets import Dataset
from hateviz.database.tables.models import findings, suspects
from hateviz.database.tables.review import queues

Order = Literal[
    "position",
    "highest",
    "lowest",
    "wrong",
    "uncertain",
    "suspect",
    "selection",
    "audit",
    "watched",
    "reported",
]
# Which earlier decisions finish a post: those from any queue, those from this one, those that no model
# swayed, a lead's ruling, or those that answer the post's reports and appeals.
Finish = Literal["any", "own", "blind", "ruling", "answer"]
BY_SCORE = ("highest", "lowest", "wrong", "uncertain")
AUDIT, WATCHED, REPORTS = "audit", "watched", "reports"


@dataclass(frozen=True, slots=True)
class Queue:
    """`share` of the posts get `reviews` votes each, and the rest get one."""

    dataset: Dataset
    name: str
    title: str
    which: PostFilter
    order: Order = "position"
    finish: Finish = "any"
    reviews: int = 1
    share: float = 0.0
    made_at: datetime | None = None

    @property
    def overlaps(self) -> bool:
        return self.reviews > 1 and self.share > 0


@dataclass(frozen=True, slots=True)
class SavedQueue:
    """`filter` is empty for a built-in queue that only has its overlap saved."""

    name: str
    title: str
    filter: str
    reviews: int
    share: float
    order: Order | None
    made_at: datetime


def saved_queues(db: Database, dataset: Dataset) -> dict[str, SavedQueue]:
    """By name, newest first."""
    query = select(*queues.c["name", "title", "filter", "reviews", "share", "ordering", "created_at"])
    query = query.where(queues.c.dataset_id == dataset.id).order_by(queues.c.created_at.desc())
    with db.read() as connection:
        return {row.name: SavedQueue(*row) for row in connection.execute(query)}


def save_queue(db: Database, dataset: Dataset, name: str, **values: str | float) -> None:
    """Set some of its columns, and leave the others as they are."""
    row = {"title": "", "filter": "", "reviews": 1, "share": 0.0, "created_at": now(), **values}
    with db.write() as connection:
        statement = upsert(connection, queues).values(dataset_id=dataset.id, name=name, **row)
        connection.execute(
            statement.on_conflict_do_update(index_elements=["dataset_id", "name"], set_=values)
        )


def remove_queue(db: Database, dataset: Dataset, name: str) -> None:
    with db.write() as connection:
        connection.execute(queues.delete().where(queues.c.dataset_id == dataset.id, queues.c.name == name))


def has_looked_for_suspects(db: Database, dataset: Dataset) -> bool:
    found = exists().where(suspects.c.dataset_id == dataset.id)
    looked = exists().where(findings.c.dataset_id == dataset.id, findings.c.key.startswith("suspects "))
    with db.read() as connection:
        return bool(connection.scalar(select(found | looked)))
