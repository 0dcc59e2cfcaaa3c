"""Names ignore case: whoever comes first fixes the spelling."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, bindparam, select

from hateviz.core.roles import name_key
from hateviz.database.engine import Database, upsert
from hateviz.database.tables.review import spellings

_SPELLINGS = (
    select(spellings)
    .where(spellings.c.name_key.in_(bindparam("keys", expanding=True)))
    .order_by(spellings.c.name_key, spellings.c.rank)
)


def settle(db: Database, name: str) -> str:
    """The stored spelling of a name. A new one is stored as it is given."""
    with db.read() as connection:
        if known := _known(connection, [name]):
            return known[name]
    with db.write() as connection:
        return settle_in(connection, [name])[name]


def settle_in(connection: Connection, names: Collection[str]) -> dict[str, str]:
    """The stored spelling of each name. A new one is stored as it is given."""
    known = _known(connection, names)
    if new := sorted((name_key(name), name) for name in names if name not in known):
        rows = [{"name_key": key, "rank": 0, "name": name} for key, name in new]
        connection.execute(upsert(connection, spellings).on_conflict_do_nothing(), rows)
        known = _known(connection, names)
    return known


def all_names(db: Database) -> list[str]:
    with db.read() as connection:
        return list(connection.scalars(select(spellings.c.name)))


def twins(db: Database) -> list[list[str]]:
    """Each group of names that differ only in case."""
    with db.read() as connection:
        keys = connection.scalars(select(spellings.c.name_key).where(spellings.c.rank > 0)).all()
        return list(spellings_of(connection, keys).values())


def spellings_of(connection: Connection, keys: Collection[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for row in connection.execute(_SPELLINGS, {"keys": list(keys)}):
        found[row.name_key].append(row.name)
    return dict(found)


def _known(connection: Connection, names: Collection[str]) -> dict[str, str]:
    stored = spellings_of(connection, {name_key(name) for name in names})
    return {
        name: name if name in spelt else spelt[0] for name in names if (spelt := stored.get(name_key(name)))
    }
