"""Import a file, folder or zip into a data set: all of it, or nothing."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hateviz.core.disk import disk_errors, working_folder
from hateviz.core.errors import BadInputError, WorkspaceError
from hateviz.core.lazy import LazyModule
from hateviz.core.progress import Progress, silent
from hateviz.database.posts.datasets import check_name
from hateviz.database.posts.imports import ImportWriter
from hateviz.database.workspace import OpenWorkspace
from hateviz.datasets.managing import report_path
from hateviz.datasets.tags import tag_posts
from hateviz.formats.layouts.contract import Source
from hateviz.formats.reading import Reading, open_tables
from hateviz.formats.tables import ImportOptions, Table
from hateviz.importing.run import ImportResult, ImportRun
from hateviz.importing.splitting import Draw, splitter
from hateviz.review import schemes
from hateviz.review.watching import NEW_TEXTS, search_all

if TYPE_CHECKING:
    from hateviz.audit import transfer
else:
    # It needs NumPy, and only an export of hateviz's own brings an audit sample.
    transfer = LazyModule("hateviz.audit.transfer")

__all__ = ["ImportResult", "import_posts", "opened"]
_TAGGED_AT_ONCE = 5000


def import_posts(
    workspace: OpenWorkspace,
    path: Path,
    dataset: str,
    options: ImportOptions | None = None,
    *,
    draw_splits: Draw | None = None,
    test_days: float | None = None,
    read_photos: bool | None = None,
    about: str | None = None,
    progress: Progress = silent,
) -> ImportResult:
    """Posts merge by id. Unless `read_photos` is off, a photo that comes with no text gets its lettering."""
    with opened(workspace, path, dataset, options or ImportOptions(), progress) as (source, found):
        reading = Reading.of(source, found)
        own = any(table.own for table, _ in reading.tables)
        draw = splitter(reading, draw_splits, test_days, progress)
        run = ImportRun(
            workspace, reading, progress, draw, use_ocr=not own if read_photos is None else read_photos
        )
        try:
            with workspace.importing(dataset, source.name) as writer:
                run.carry_out(writer, source.scratch / "report.csv")
                return _publish(workspace, run, writer, source, about)
        except BaseException:
            with suppress(WorkspaceError, OSError):
                run.remove_new_photos()
            raise


@contextmanager
def opened(
    workspace: OpenWorkspace, path: Path, dataset: str, options: ImportOptions, progress: Progress
) -> Iterator[tuple[Source, list[Table]]]:
    """The source and its tables, unpacked for as long as the block runs."""
    check_name(dataset, "data set")
    options = replace(options, merging=workspace.find_dataset(dataset) is not None)
    with (
        disk_errors("Nothing was imported."),
        working_folder(workspace.folder / "scratch") as scratch,
        open_tables(path, options, scratch, progress) as tables,
    ):
        yield tables


def _publish(
    workspace: OpenWorkspace, run: ImportRun, writer: ImportWriter, source: Source, about: str | None
) -> ImportResult:
    kept = report_path(workspace, writer.id) if run.report.problems else None
    result = run.result(writer, kept)
    if kept:
        kept.parent.mkdir(exist_ok=True)
        (source.scratch / "report.csv").replace(kept)
    # With nothing new, the data set keeps its version, and so whatever was computed from it.
    if result.imported or result.updated:
        summary = {name: getattr(result, name) for name in ("imported", "updated", "unchanged", "rejected")}
        writer.publish(about=about, summary=summary)
        search_all(workspace, writer.dataset.name, sweeps=[NEW_TEXTS])
    posts = workspace.posts(writer.dataset)
    try:
        if run.has_answers or source.manifest.get("scheme"):
            schemes.adopt(posts, source.manifest.get("scheme"))
        for tag, ids in run.tagged.items():
            for start in range(0, len(ids), _TAGGED_AT_ONCE):
                tag_posts(posts, tag, ids[start : start + _TAGGED_AT_ONCE])
    except BadInputError as error:
        result.warnings.append(f"The posts are in, but not all of their label scheme and tags: {error}")
    try:
        if run.audit_sample:
            transfer.adopt_sample(workspace, posts, run.audit_sample)
    except BadInputError as error:
        result.warnings.append(f"The posts are in, without their audit sample. {error}")
    return result
