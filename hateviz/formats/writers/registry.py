"""One function for each export format. Each takes its records one at a time."""

import csv
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from hateviz.core.errors import BadInputError
from hateviz.core.lazy import pa, pq, xlsxwriter
from hateviz.core.posts import Post, Split
from hateviz.formats.layouts.exported import JSON_COLUMNS, UNLABELLED, Sheet, escape_cell, full_row
from hateviz.formats.writers.hub import write_hub
from hateviz.formats.writers.label_studio import write_tasks
from hateviz.formats.writers.records import ExportFolder, ExportRecord, to_json

FOR_PUBLISHING = "huggingface"
XLSX_ROWS = 1_048_575
_XLSX_CELL_CHARACTERS = 32_767
_PARQUET_GROUP_ROWS = 5000
_ORIGIN: tuple[str, ...] = ("id", "split", "label", "original_label", "votes", "ruling")
_ORIGIN += ("original_details", "answers", "original_answers", "tags")
_KNOWN_SUFFIXES = (".json", ".tsv", ".tab", ".xls", ".ods", ".xml", ".feather", ".pkl", ".gz", ".zst", ".zip")


def check_suffix(target: Path, written: Sequence[str]) -> None:
    """Refuse a name that promises a format which is not among those `written`."""
    if (suffix := target.suffix.lower()) in _KNOWN_SUFFIXES and suffix not in written:
        raise BadInputError(f"{target.name} would not hold {suffix}. End its name in {', '.join(written)}.")


def write_jsonl(records: Iterable[ExportRecord], out: ExportFolder) -> None:
    with out.text_files() as files:
        file = files[out.name]
        for record in records:
            file.write(to_json(full_row(record, out, out.add_photo(record.post))) + "\n")


def write_csv(records: Iterable[ExportRecord], out: ExportFolder) -> None:
    """With a byte-order mark, without which Excel reads UTF-8 as the system's code page."""
    sheet = Sheet(out)
    with out.text_files("utf-8-sig") as files:
        writer = csv.writer(files[out.name])
        # Where Excel splits at semicolons it would start a cell in mid-text, so such text is quoted too.
        quoting_writer = csv.writer(files[out.name], quoting=csv.QUOTE_ALL)
        writer.writerow(map(escape_cell, sheet.columns))
        for record in records:
            cells = [escape_cell(cell) if isinstance(cell, str) else cell for cell in sheet.cells(record)]
            risky = any(isinstance(cell, str) and (";" in cell or "\t" in cell) for cell in cells)
            (quoting_writer if risky else writer).writerow(cells)


def write_xlsx(records: Iterable[ExportRecord], out: ExportFolder) -> None:
    """Every text is a string cell, which no spreadsheet runs or rounds."""
    sheet = Sheet(out)
    scratch = out.folder.parent
    book = xlsxwriter.Workbook(
        out.folder / out.name, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
    )
    page = book.add_worksheet("posts")
    page.freeze_panes(1, 1)
    # The text format keeps a cell from turning into a formula when someone edits it.
    as_text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True, "num_format": "@"})
    try:
        for column, name in enumerate(sheet.columns):
            page.set_column(column, column, 70 if name == "text" else 16)
            _write_text(page, 0, column, name, bold)
        for row, record in enumerate(records, 1):
            if row > XLSX_ROWS:
                raise BadInputError(f"A sheet holds at most {XLSX_ROWS:,} posts. Export CSV or Parquet.")
            for column, cell in enumerate(sheet.cells(record)):
                if isinstance(cell, str) and cell:
                    if len(cell) > _XLSX_CELL_CHARACTERS:
                        out.losses[f"A cell was cut to Excel's {_XLSX_CELL_CHARACTERS:,} characters"] += 1
                    _write_text(page, row, column, cell, as_text)
                elif cell not in (None, ""):
                    page.write(row, column, cell)
        book.close()
    except BaseException as error:
        # Closing the book would write it out, and on a full disk would hide the cause.
        with suppress(OSError):
            page.row_data_fh.close()
        raise _disk_error(error) from None


def _disk_error(error: BaseException) -> BaseException:
    """XlsxWriter wraps the system's error in its own, at times twice."""
    while error.args and isinstance(error.args[0], Exception):
        error = error.args[0]
    return error


def _write_text(page: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own rich-text markup and write it unescaped.
        page.write_rich_string(row, column, text[:1], text[1:2], text[2:_XLSX_CELL_CHARACTERS], style)
    else:
        page.write_string(row, column, text, style)


def write_parquet(records: Iterable[ExportRecord], out: ExportFolder) -> None:
    """Votes are a list of structs. Objects whose keys vary are JSON text."""
    vote = pa.struct({"reviewer": pa.string(), "label": pa.int8()})
    types = {"label": pa.int8(), "original_label": pa.int8(), "score": pa.float64(), "votes": pa.list_(vote)}
    types |= {"time": pa.timestamp("us", "UTC"), "transcribed": pa.bool_(), "tags": pa.list_(pa.string())}
    types |= {"purged": pa.bool_()}
    schema = pa.schema(
        {name: types.get(name, pa.string()) for name in full_row(ExportRecord(Post("")), out, None)}
    )

    def convert(record: ExportRecord) -> dict[str, Any]:
        row = full_row(record, out, out.add_photo(record.post))
        return (
            row
            | {key: to_json(row[key]) for key in JSON_COLUMNS if key in row and key not in types}
            | {"time": record.post.time}
        )

    rows = map(convert, records)
    with (out.folder / out.name).open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _PARQUET_GROUP_ROWS)):
            writer.write_table(pa.Table.from_pylist(group, schema))


def write_imagefolder(records: Iterable[ExportRecord], out: ExportFolder) -> None:
    """Hugging Face's loader wants the same types in every split's file, so no value is null."""
    with out.text_files() as files:
        for record in records:
            post = record.post
            folder = {Split.DEV: "validation", Split.TEST: "test"}.get(post.split or Split.TRAIN, "train")
            if (image := out.add_photo(post, folder, common_type=True)) is None:
                out.losses["An imagefolder cannot hold a post with no photo, so it was left out"] += 1
                out.left_out += 1
                continue
            row = full_row(record, out, None)
            del row["image"]
            row |= {key: to_json(row[key]) for key in JSON_COLUMNS}
            row |= {key: UNLABELLED for key in ("label", "original_label") if row[key] is None}
            row |= {"score": float(UNLABELLED)} if out.model and record.score is None else {}
            # With microseconds, Arrow reads a time as text, as it does the empty ones.
            row |= {
                "split": row["split"] or "",
                "time": post.time.isoformat(timespec="microseconds") if post.time else "",
            }
            files[f"{folder}/metadata.jsonl"].write(
                to_json({"file_name": image.partition("/")[2], **row}) + "\n"
            )


def write_hateful_memes(records: Iterable[ExportRecord], out: ExportFolder) -> None:
    with out.text_files() as files:
        for record in records:
            post = record.post
            row = full_row(record, out, out.add_photo(post, "img", common_type=True))
            row = {"id": post.id, "img": row.pop("image"), **row}
            files[f"{post.split or 'other'}.jsonl"].write(to_json(row) + "\n")


def write_hateval(records: Iterable[ExportRecord], out: ExportFolder) -> None:
    """Five columns and no quoting. The origin of each label goes in a file of its own."""
    one_file = out.name.endswith(".tsv")
    with out.text_files() as files:

        def file_for(split: Split | None) -> Any:
            name = out.name if one_file else f"{split or 'other'}_en.tsv"
            if name not in files:
                files[name].write("id\ttext\tHS\tTR\tAG\n")
            return files[name]

        if one_file:
            file_for(None)
        origins = files[f"{out.name}.origins.jsonl" if one_file else "origins.jsonl"]
        for record in records:
            post = record.post
            labels = (post.label, post.details.get("TR"), post.details.get("AG"))
            cells = [re.sub(r"[\t\r\n]", " ", text) for text in (post.id, post.text)]
            if cells != [post.id, post.text]:
                out.losses["HatEval's layout cannot hold tabs and line breaks, so they became spaces"] += 1
            cells += ["" if label is None else str(label) for label in labels]
            file_for(post.split).write("\t".join(cells) + "\n")
            row = full_row(record, out, None)
            origins.write(to_json({key: row[key] for key in _ORIGIN}) + "\n")


class Format(NamedTuple):
    """A format with no `suffix` is a folder."""

    title: str
    write: Callable[[Iterable[ExportRecord], ExportFolder], None]
    suffix: str | None
    holds_photos: bool = True
    can_omit_text: bool = False
    needs_photos: bool = False


FORMATS: Mapping[str, Format] = {
    "jsonl": Format("JSON Lines (lossless)", write_jsonl, ".jsonl", can_omit_text=True),
    "csv": Format("CSV", write_csv, ".csv", can_omit_text=True),
    "xlsx": Format("Excel", write_xlsx, ".xlsx", can_omit_text=True),
    "parquet": Format("Parquet", write_parquet, ".parquet", can_omit_text=True),
    FOR_PUBLISHING: Format("Hugging Face data set, for publishing", write_hub, None, can_omit_text=True),
    "imagefolder": Format("Hugging Face imagefolder", write_imagefolder, None, needs_photos=True),
    "hateful-memes": Format("Hateful Memes", write_hateful_memes, None),
    "hateval": Format("HatEval TSV", write_hateval, None, holds_photos=False),
    "label-studio": Format("Label Studio", write_tasks, ".json"),
}
