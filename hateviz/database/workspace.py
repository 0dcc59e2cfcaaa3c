"""A workspace: one folder with the database, the photos and the trained models."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from hateviz.core.disk import sweep
from hateviz.core.errors import WorkspaceError
from hateviz.core.settings import settings
from hateviz.database.engine import Database
from hateviz.database.posts.datasets import Dataset, check_name, find_dataset, get_dataset, list_datasets
from hateviz.database.posts.grouping import group_older_posts
from hateviz.database.posts.imports import ImportWriter, roll_back_open_imports
from hateviz.database.posts.leftovers import erase_files
from hateviz.database.posts.photo_files import PhotoFiles
from hateviz.database.posts.reading import Posts
from hateviz.database.schema import migrate, schema_version
from hateviz.database.settings import settle_setting

DATABASE_FILE = "hateviz.sqlite"
_IMPORT_WAIT_SECONDS = 10


class OpenWorkspace:
    """Safe to share between threads. Any number of processes may have the same one open."""

    def __init__(self, folder: Path | None = None, url: str | None = None, *, create: bool = True) -> None:
        """Open the workspace, making or upgrading it if need be. The defaults come from the environment."""
        self.folder = (folder or settings().home).expanduser().resolve()
        self.url = url or settings().database_url
        self.db = Database(self.url or self.folder / DATABASE_FILE)
        if not (create or self._exists()):
            self.db.close()
            raise WorkspaceError(f"There is no workspace in {self.folder}. Name yours with --home.")
        try:
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise WorkspaceError(f"{self.folder} cannot be used as a workspace: {error.strerror}.") from error
        self.photos = PhotoFiles(self.folder / "photos")
        self.models_folder = self.folder / "models"
        self.backups_folder = self.folder / "backups"
        # Files on their way to or from a browser.
        self.exports_folder = self.folder / "exports"
        self.incoming_folder = self.folder / "incoming"
        # Two first starts at once would race to put the new file in WAL mode, which does not wait.
        with self.lock("open"):
            migrate(self.db, self.backups_folder)
            group_older_posts(self.db, self.photos)
        self.sweep()

    def sweep(self) -> None:
        """Remove the half-written files of processes that were killed."""
        for folder in (self.photos.folder, self.models_folder, self.backups_folder, self.folder / "scratch"):
            sweep(folder, older_too=True)

    @cached_property
    def uid(self) -> str:
        """Tells this workspace from another that is later served at the same address."""
        return str(settle_setting(self.db, "uid", secrets.token_hex(8)))

    def datasets(self) -> list[Dataset]:
        """Oldest first."""
        return list_datasets(self.db)

    def find_dataset(self, name: str) -> Dataset | None:
        return find_dataset(self.db, name)

    def posts(self, dataset: Dataset | str) -> Posts:
        return Posts(
            self.db, self.photos, get_dataset(self.db, dataset) if isinstance(dataset, str) else dataset
        )

    def lock(self, name: str) -> FileLock:
        """A lock between processes, which the system frees if its holder dies."""
        return FileLock(
            self.folder / "locks" / f"{hashlib.sha256(name.encode('utf-8', 'replace')).hexdigest()[:24]}.lock"
        )

    @contextmanager
    def importing(self, dataset: str, source: str) -> Iterator[ImportWriter]:
        """Add batches to the writer, then call its `publish`.

        Leaving the block without that stores nothing.
        """
        lock = self.lock(f"import {dataset}")
        try:
            lock.acquire(timeout=_IMPORT_WAIT_SECONDS)
        except Timeout:
            raise WorkspaceError(f"Another import into {dataset!r} is running. Try again after it.") from None
        try:
            check_name(dataset, "data set")
            erase_files(self.db, self.photos, dataset)
            writer = ImportWriter(self.db, self.photos, dataset, source)
            try:
                yield writer
            finally:
                if not writer.published:
                    # On a full disk this fails too. The rows stay unseen, and the next import removes them.
                    with suppress(WorkspaceError):
                        roll_back_open_imports(self.db, writer.dataset)
        finally:
            lock.release()

    def close(self) -> None:
        self.db.close()

    def _exists(self) -> bool:
        is_there = self.folder.is_dir() and (self.db.file is None or self.db.file.is_file())
        return is_there and schema_version(self.db) is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
