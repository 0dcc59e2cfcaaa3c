"""Add, rename and remove models, and keep their thresholds and which one is active."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row, Table, delete, func, select, update

from hateviz.core.errors import BadInputError
from hateviz.core.filters import PostFilter
from hateviz.database.columns import now
from hateviz.database.engine import Database, upsert
from hateviz.database.models import StoredModel, model_in
from hateviz.database.posts.datasets import check_name
from hateviz.database.settings import get_setting, set_setting
from hateviz.database.tables.models import findings, models, score_notes, scores, thresholds, token_counts
from hateviz.database.tables.posts import saved_filters
from hateviz.database.tables.review import queues

_ACTIVE = "active_models"
_HIGHEST_DELETED = "highest_deleted_model"


@dataclass(frozen=True, slots=True)
class SavedThreshold:
    """`basis` records how the value was chosen."""

    value: float
    basis: Mapping[str, Any]
    set_at: datetime


def add_model(db: Database, name: str, checkpoint_id: str, folder: str, threshold: float) -> StoredModel:
    check_name(name, "model")
    row = {"name": name, "checkpoint_id": checkpoint_id, "folder": folder, "default_threshold": threshold}
    deleted = get_setting(db, _HIGHEST_DELETED, 0)
    with db.write() as connection:
        if db.is_sqlite:
            # SQLite would hand out a deleted model's id again, and with it what is cached under that id.
            row["id"] = max(deleted, connection.scalar(select(func.max(models.c.id))) or 0) + 1
        statement = upsert(connection, models).values(**row, created_at=now()).on_conflict_do_nothing()
        if connection.scalar(statement.returning(models.c.id)) is None:
            raise name_taken(name)
        return model_in(connection, name)


def name_taken(name: str) -> BadInputError:
    return BadInputError(
        f"There is already a model named {name!r}. Models never change: choose another name."
    )


def remove_model(db: Database, model: StoredModel) -> None:
    """With its scores, thresholds and findings. Rolling back passes over it from now on."""
    set_setting(db, _HIGHEST_DELETED, max(model.id, get_setting(db, _HIGHEST_DELETED, 0)))
    set_promotions(db, [each for each, _ in groupby(each for each in promotions(db) if each != model.id)])
    with db.write() as connection:
        for table in (scores, score_notes, token_counts, thresholds):
            connection.execute(delete(table).where(table.c.model_id == model.id))
        for part in (f"slices {model.id} ", f" {model.name} {model.checkpoint_id} "):
            connection.execute(delete(findings).where(findings.c.key.contains(part, autoescape=True)))
        connection.execute(delete(models).where(models.c.id == model.id))


def saved_thresholds(db: Database, model: StoredModel) -> dict[str, SavedThreshold]:
    """By use."""
    with db.read() as connection:
        rows = connection.execute(select(thresholds).where(thresholds.c.model_id == model.id))
        return {row.use: SavedThreshold(row.value, row.basis, row.set_at) for row in rows}


def save_threshold(
    db: Database, model: StoredModel, use: str, value: float, basis: Mapping[str, Any]
) -> None:
    if not 0 <= value <= 1:
        raise BadInputError(f"A threshold lies between 0 and 1, and {value} does not.")
    values = {"value": value, "basis": dict(basis), "set_at": now()}
    with db.write() as connection:
        statement = upsert(connection, thresholds).values(model_id=model.id, use=use, **values)
        connection.execute(statement.on_conflict_do_update(index_elements=["model_id", "use"], set_=values))


def clear_threshold(db: Database, model: StoredModel, use: str) -> None:
    with db.write() as connection:
        connection.execute(
            delete(thresholds).where(thresholds.c.model_id == model.id, thresholds.c.use == use)
        )


def promotions(db: Database) -> list[int]:
    """The ids of the models that were made active, the current one last. Rolling back drops the last."""
    return list(get_setting(db, _ACTIVE, []))


def set_promotions(db: Database, model_ids: list[int]) -> None:
    set_setting(db, _ACTIVE, model_ids)


def mentions_of(db: Database, model: StoredModel) -> list[str]:
    """The saved queues and slices that name this model, in words."""
    with db.read() as connection:
        return [
            f"the queue {row.title or row.name!r}" if table is queues else f"the slice {row.name!r}"
            for table, row, _ in _naming(connection, model)
        ]


def rename_model(db: Database, model: StoredModel, name: str) -> None:
    """Its slices and queues follow it, so that they hold the same posts as before."""
    with db.write() as connection:
        connection.execute(update(models).where(models.c.id == model.id).values(name=name))
        for table, row, which in list(_naming(connection, model)):
            renamed = which.but(
                **{at: name for at in ("model", "other_model") if getattr(which, at) == model.name}
            )
            value = (
                renamed.to_text()
                if table is queues
                else renamed.model_dump(mode="json", exclude_defaults=True)
            )
            its = table.c.dataset_id == row.dataset_id, table.c.name == row.name
            connection.execute(update(table).where(*its).values(filter=value))


def _naming(connection: Connection, model: StoredModel) -> Iterator[tuple[Table, Row[Any], PostFilter]]:
    for table, read in ((saved_filters, PostFilter.model_validate), (queues, PostFilter.from_text)):
        for row in connection.execute(select(table)).all():
            if row.filter and model.name in ((which := read(row.filter)).model, which.other_model):
                yield table, row, which
