"""Data sets, and which rows of `posts` belong to one."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, FromClause, Row, and_, bindparam, select

from hateviz.core.errors import BadInputError, NotFoundError
from hateviz.database.engine import Database
from hateviz.database.tables.posts import datasets, posts

MAX_NAME_LENGTH = 100
_NAMED = select(datasets).where(datasets.c.name == bindparam("name"), datasets.c.head > 0)


@dataclass(frozen=True, slots=True)
class Dataset:
    """A data set as of one import. Queries made with it do not see later imports."""

    id: int
    name: str
    head: int
    size: int
    synthetic: bool = False
    about: str = ""


def visible(dataset: Dataset, rows: FromClause = posts) -> ColumnElement[bool]:
    """The condition that every query on `posts` needs."""
    return and_(
        rows.c.dataset_id == dataset.id, rows.c.added_in <= dataset.head, rows.c.removed_in > dataset.head
    )


def list_datasets(db: Database) -> list[Dataset]:
    """Oldest first."""
    with db.read() as connection:
        rows = connection.execute(select(datasets).where(datasets.c.head > 0).order_by(datasets.c.id))
        return [to_dataset(row) for row in rows]


def find_dataset(db: Database, name: str) -> Dataset | None:
    with db.read() as connection:
        row = connection.execute(_NAMED, {"name": name}).first()
    return to_dataset(row) if row else None


def get_dataset(db: Database, name: str) -> Dataset:
    if dataset := find_dataset(db, name):
        return dataset
    known = ", ".join(dataset.name for dataset in list_datasets(db))
    hint = f"This workspace has: {known}." if known else "Import one with `hateviz import`."
    raise NotFoundError(f"There is no data set named {name!r}. {hint}")


def check_name(name: str, what: str) -> None:
    """Any printable text may name a data set, a model or a person."""
    if not name.strip():
        raise BadInputError(f"The {what} needs a name.")
    if len(name) > MAX_NAME_LENGTH:
        raise BadInputError(f"The {what}'s name is longer than {MAX_NAME_LENGTH} characters.")
    if any(ord(char) < 32 or 0xD800 <= ord(char) <= 0xDFFF for char in name):
        raise BadInputError(f"The {what}'s name {name!r} holds a character that cannot be shown.")


def to_dataset(row: Row[Any]) -> Dataset:
    return Dataset(row.id, row.name, row.head, row.size, row.synthetic, row.about)
