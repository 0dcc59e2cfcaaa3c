"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from operator import itemgetter
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Insert, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError

from hateviz.core.errors import WorkspaceError

# How long a writer waits for SQLite's one write lock. Every writer here holds it for well under a second.
_BUSY_SECONDS = 60
# At getting erased rows off the disk. Each attempt holds up other writers for a second at most.
ATTEMPTS = 8
_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "cache_size=-32000",
    # Without this, a purged text would survive in the file's free pages.
    "secure_delete=ON",
    "mmap_size=0",
    "journal_size_limit=67108864",
)


class Database:
    """A pool of connections, safe to share between threads."""

    def __init__(self, location: Path | str) -> None:
        """`location` is a SQLite file or a database URL."""
        self.url = _parse(location)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(self.url) if self.is_sqlite else _postgres_engine(self.url)
        self._writer = threading.Lock()

    @property
    def file(self) -> Path | None:
        return Path(self.url.database) if self.is_sqlite and self.url.database else None

    @property
    def name(self) -> str:
        """Where the database is, without its password."""
        return str(self.file or self.url.render_as_string(hide_password=True))

    def read(self) -> AbstractContextManager[Connection]:
        """A transaction that waits for no writer."""
        return self._transaction(writing=False)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits when the block ends. Keep it short: SQLite has one writer at a time."""
        with self._turn_to_write(), self._transaction(writing=True) as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A `read` whose statements all see the same moment, as every one does in SQLite."""
        with self.read() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    def outside_transaction(self, statements: Sequence[str]) -> None:
        """For upkeep that a database refuses inside one."""
        try:
            with self.engine.connect() as connection:
                if not self.is_sqlite:
                    connection.execution_options(isolation_level="AUTOCOMMIT")
                for statement in statements:
                    connection.exec_driver_sql(statement).close()
        except DatabaseError as error:
            raise WorkspaceError(self._explain(error)) from error

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """This process's writers wait in line. SQLite has them poll, the longest waiting the least often."""
        if not self.is_sqlite:
            yield
            return
        if not self._writer.acquire(timeout=_BUSY_SECONDS):
            raise WorkspaceError(f"The database {self.name} cannot be used: database is locked.")
        try:
            yield
        finally:
            self._writer.release()

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Connection]:
        try:
            with self.engine.begin() as connection:
                if self.is_sqlite and writing:
                    # A transaction that began as a reader cannot wait for the write lock; it fails at once.
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                elif self.is_sqlite:
                    # This cannot fail, and through SQLAlchemy it would cost as much as a small query.
                    connection.connection.cursor().execute("BEGIN")
                yield connection
        except DatabaseError as error:
            if isinstance(error, OperationalError) or type(error) is DatabaseError:
                raise WorkspaceError(self._explain(error)) from error
            raise

    def _explain(self, error: DatabaseError) -> str:
        cause = str(error.orig).strip().partition("\n")[0]
        if "disk is full" in cause or "No space left" in cause:
            return f"The disk that holds {self.name} is full. Nothing was damaged: free some space and retry."
        return f"The database {self.name} cannot be used: {cause}."


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    return postgresql.insert(table)


def insert_many(
    connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], insert: Insert | None = None
) -> None:
    """Converts the values a column at a time. SQLAlchemy's way, by rows, costs more than SQLite's work."""
    dialect, insert = connection.dialect, table.insert() if insert is None else insert
    if dialect.name != "sqlite":
        connection.execute(insert, rows)
        return
    statement = insert.compile(dialect=dialect, column_keys=list(rows[0]))
    columns = []
    for key in statement.positiontup or ():
        cells = map(itemgetter(key), rows)
        convert = table.c[key].type.dialect_impl(dialect).bind_processor(dialect)
        columns.append(map(convert, cells) if convert else cells)
    connection.exec_driver_sql(str(statement), list(zip(*columns, strict=True)))


def empty_log(file: Path, attempts: int = ATTEMPTS) -> bool:
    """Move an SQLite file's write-ahead log into it, and cut the log to nothing. False if it is in use."""
    try:
        with closing(sqlite3.connect(file, timeout=1)) as connection:
            for _ in range(attempts):
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return True
                time.sleep(0.1)
    except sqlite3.Error as error:
        raise WorkspaceError(f"{file} cannot be used: {error}.") from error
    return False


def _parse(location: Path | str) -> URL:
    if isinstance(location, Path):
        return URL.create("sqlite", database=str(location))
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        raise WorkspaceError("The database URL should look like postgresql://user@host/name.") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database:
        return url
    raise WorkspaceError("The database URL must start with postgresql:// or name a SQLite file.")


def _sqlite_engine(url: URL) -> Engine:
    # RETURNING came with this version.
    if sqlite3.sqlite_version_info < (3, 35):
        raise WorkspaceError(
            f"hateviz needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}. "
            "Install a newer Python, such as one from python.org, uv or conda-forge."
        )
    # The connection that was used last comes first, since it has the statements prepared.
    options = {"timeout": _BUSY_SECONDS, "cached_statements": 512}
    engine = create_engine(url, connect_args=options, pool_size=16, max_overflow=-1, pool_use_lifo=True)

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _record: Any) -> None:
        # The driver's own BEGIN comes late and is always deferred, so `Database` sends its own.
        connection.isolation_level = None
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: URL) -> Engine:
    try:
        engine = create_engine(url, pool_pre_ping=True, max_overflow=20)
    except ImportError:
        raise WorkspaceError(
            "PostgreSQL needs a driver: install hateviz with its `postgres` extra."
        ) from None

    @event.listens_for(engine, "connect", insert=True)
    def prepare(connection: Any, _record: Any) -> None:
        # The search index calls `normalize`, which needs both.
        version = connection.info.server_version // 10_000
        encoding = connection.info.parameter_status("server_encoding")
        if version < 13 or encoding != "UTF8":
            connection.close()
            raise WorkspaceError(
                f"hateviz needs PostgreSQL 13 or later and a database in UTF8. This is version {version}, "
                f"in {encoding}. `createdb --encoding UTF8 --template template0 NAME` makes such a database."
            )
        # The defaults suit spinning disks: a million scores would be read to look up ten thousand.
        connection.execute("SET random_page_cost = 1.1; SET work_mem = '32MB'; SET jit = off")
        connection.commit()

    return engine
