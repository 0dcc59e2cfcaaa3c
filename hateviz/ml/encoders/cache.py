"""The feature cache: one SQLite file that every workspace and process shares.

Nothing depends on it but speed. It may be deleted at any time, a damaged file is replaced, and where
it cannot be written, features are computed each time.
"""

import hashlib
import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from itertools import chain
from pathlib import Path

from hateviz.core.errors import WorkspaceError
from hateviz.core.settings import settings

_KEYS_PER_QUERY, _ROWS_PER_INSERT = 500, 1024
_SCHEMA = """
PRAGMA page_size = 8192;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (content BLOB NOT NULL, space BLOB NOT NULL, used INTEGER NOT NULL,
                                    value BLOB NOT NULL);
CREATE UNIQUE INDEX IF NOT EXISTS by_content ON entries (content, space);
CREATE INDEX IF NOT EXISTS by_use ON entries (used);
CREATE TABLE IF NOT EXISTS parts (whole BLOB, part BLOB, PRIMARY KEY (whole, part)) WITHOUT ROWID;
PRAGMA user_version = 2;
COMMIT;
"""
# Inside `writing_behind`: its thread, and the writes that it was given, each with its space.
_behind: ContextVar[tuple[ThreadPoolExecutor, list[tuple[str, Future[None]]]] | None] = ContextVar(
    "behind", default=None
)


def text_key(text: str) -> bytes:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()[:16]


def photo_key(digest: str) -> bytes:
    return text_key(f"\0photo {digest}")


def get(space: str, keys: Sequence[bytes]) -> dict[bytes, bytes]:
    """The entries that exist. A space names one encoder revision, preprocessing and kind of feature."""
    found: dict[bytes, bytes] = {}
    today, stale = _today(), []
    if behind := _behind.get():
        wait(write for own, write in behind[1] if own == space)
    with _best_effort(), _connect() as connection:
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            chunk = keys[start : start + _KEYS_PER_QUERY]
            marks = ",".join("?" * len(chunk))
            query = (
                f"SELECT rowid, content, used, value FROM entries WHERE space = ? AND content IN ({marks})"
            )
            for rowid, key, used, value in connection.execute(query, [_space_key(space), *chunk]):
                found[key] = value
                if used < today:
                    stale.append((today, rowid))
        if stale:
            with connection:
                connection.executemany("UPDATE entries SET used = ? WHERE rowid = ?", stale)
    return found


def put(space: str, entries: Mapping[bytes, bytes]) -> None:
    """Add entries, and drop the least recently used ones while the cache is over its cap."""
    space_key, today = _space_key(space), _today()
    _write(space, partial(_put, [(key, space_key, today, value) for key, value in entries.items()]))


def _put(rows: Sequence[tuple[object, ...]]) -> None:
    cap = settings().cache_gb * 1e9
    with _best_effort(), _connect() as connection, connection:
        _insert(connection, "entries", rows)
        while _bytes_in_use(connection) > cap:
            oldest = "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY used LIMIT 16)"
            if not connection.execute(oldest).rowcount:
                break


def note_parts(pairs: Sequence[tuple[bytes, bytes]]) -> None:
    """(whole, part): a text and a passage of it, or a photo and its lettering. They are erased together."""
    if pairs:
        _write("", partial(_note_parts, pairs))


def _note_parts(pairs: Sequence[tuple[bytes, bytes]]) -> None:
    with _best_effort(), _connect() as connection, connection:
        _insert(connection, "parts", pairs)


@contextmanager
def writing_behind() -> Iterator[None]:
    """Inside, a thread does the writing, in order. All is written when the block ends."""
    writes: list[tuple[str, Future[None]]] = []
    with ThreadPoolExecutor(1) as thread:
        token = _behind.set((thread, writes))
        try:
            yield
        finally:
            _behind.reset(token)
    for _, write in writes:
        write.result()


def _write(space: str, write: Callable[[], None]) -> None:
    if behind := _behind.get():
        behind[1].append((space, behind[0].submit(write)))
    else:
        write()


def _insert(connection: sqlite3.Connection, table: str, rows: Sequence[tuple[object, ...]]) -> None:
    """Many rows a statement: after each statement, a thread waits for its turn at the interpreter."""
    for start in range(0, len(rows), _ROWS_PER_INSERT):
        some = rows[start : start + _ROWS_PER_INSERT]
        marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        connection.execute(f"INSERT OR IGNORE INTO {table} VALUES {marks}", list(chain(*some)))


def forget(texts: Iterable[str] = (), photo_digests: Iterable[str] = ()) -> int:
    """Erase every feature of these texts and photos, from every encoder. Returns how many there were."""
    keys = [*map(text_key, texts), *map(photo_key, photo_digests)]
    if not cache_file().exists():
        return 0
    try:
        with _connect() as connection, connection:
            parts = "DELETE FROM parts WHERE whole = ? RETURNING part"
            keys += [part for key in keys for (part,) in connection.execute(parts, [key]).fetchall()]
            erased = connection.executemany("DELETE FROM entries WHERE content = ?", zip(keys)).rowcount
    except (sqlite3.Error, OSError) as error:
        raise WorkspaceError(
            f"Features could not be erased from {cache_file()}: {error}. Delete it; it is only a cache."
        ) from None
    return max(erased, 0)


def cache_file() -> Path:
    return settings().cache / "features-1.sqlite"


@contextmanager
def _connect() -> Iterator[sqlite3.Connection]:
    """A connection per operation, so that no process goes on using a file that was deleted."""
    path = cache_file()
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with closing(sqlite3.connect(path, timeout=60, isolation_level="IMMEDIATE")) as connection:
        _keep_private(path)
        if connection.execute("PRAGMA user_version").fetchone()[0] < 2:
            _create(connection)
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")
        yield connection


def _keep_private(path: Path) -> None:
    """It holds the words read from photos. SQLite gives new log files the mode of the main one."""
    for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
        with suppress(OSError):
            if file.stat().st_mode & 0o077:
                file.chmod(0o600)


def _create(connection: sqlite3.Connection) -> None:
    # SQLite does not wait for a lock when it switches to WAL, so processes that start together retry.
    for attempts_left in reversed(range(100)):
        try:
            connection.executescript(_SCHEMA)
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not attempts_left:
                raise
            time.sleep(0.05)


@contextmanager
def _best_effort() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            for suffix in ("", "-wal", "-shm"):
                with suppress(OSError):
                    Path(f"{cache_file()}{suffix}").unlink()
        _warn_once(f"The cache {cache_file()} could not be used ({error}). Features are computed again.")


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


def _bytes_in_use(connection: sqlite3.Connection) -> int:
    pages, free, size = (
        int(connection.execute(f"PRAGMA {name}").fetchone()[0])
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


def _space_key(space: str) -> bytes:
    return text_key(space)[:8]


def _today() -> int:
    """Use is recorded by the day, so that reading seldom writes."""
    return int(time.time() // 86_400)
