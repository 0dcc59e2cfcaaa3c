"""A model's row, as every query that brings scores along needs it."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, and_, bindparam, func, select

from hateviz.core.errors import NotFoundError
from hateviz.database.engine import Database
from hateviz.database.tables.models import models, thresholds

# The use whose threshold decides what counts as an error. It defaults to the checkpoint's own.
MAIN_USE = "main"


@dataclass(frozen=True, slots=True)
class StoredModel:
    """`threshold` is the one in force: that which users set for `MAIN_USE`, else the model's own."""

    id: int
    name: str
    checkpoint_id: str
    folder: str
    threshold: float
    default_threshold: float
    created_at: datetime

    def threshold_for(self, chosen: float | None) -> float:
        """The threshold that applies where a view, a filter or a flag may have chosen one."""
        return self.threshold if chosen is None else chosen

    @property
    def runs(self) -> tuple["StoredModel", ...]:
        return (self,)


@dataclass(frozen=True, slots=True)
class SeedGroup:
    """The models of one `train --seeds`, under the name that it was given."""

    name: str
    runs: tuple[StoredModel, ...]


ModelOrGroup = StoredModel | SeedGroup

_MODELS = select(
    models, func.coalesce(thresholds.c.value, models.c.default_threshold).label("threshold")
).outerjoin_from(models, thresholds, and_(thresholds.c.model_id == models.c.id, thresholds.c.use == MAIN_USE))
_NEWEST_FIRST, _NAMED = (
    _MODELS.order_by(models.c.id.desc()),
    _MODELS.where(models.c.name == bindparam("name")),
)


def all_models(db: Database) -> list[StoredModel]:
    """Newest first."""
    with db.read() as connection:
        return [StoredModel(**row) for row in connection.execute(_NEWEST_FIRST).mappings()]


def model_in(connection: Connection, name: str) -> StoredModel:
    """The model of this name, read in the caller's transaction."""
    if row := connection.execute(_NAMED, {"name": name}).mappings().first():
        return StoredModel(**row)
    known = ", ".join(connection.scalars(select(models.c.name).order_by(models.c.id)))
    raise NotFoundError(
        f"There is no model named {name!r}." + (f" This workspace has: {known}." if known else "")
    )


def model_named(db: Database, name: str) -> StoredModel:
    with db.read() as connection:
        return model_in(connection, name)
