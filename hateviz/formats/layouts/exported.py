"""hateviz's own row, in which `label` is the current label and `original_label` the imported one.

JSONL, Parquet, CSV, XLSX and imagefolder exports all hold this row, so one reader takes them back.
"""

import re
from typing import Any

from hateviz.core.answers import as_fields
from hateviz.formats.files.json_files import parse_json
from hateviz.formats.layouts.contract import Layout, Source
from hateviz.formats.mapping.columns import DETAIL_PREFIX, Columns
from hateviz.formats.mapping.votes import decision_to_json
from hateviz.formats.tables import Table, is_blank
from hateviz.formats.writers.records import ExportFolder, ExportRecord, ruling_of, to_json, votes_of

_SCHEME_COLUMNS = ("answers", "original_answers")
JSON_COLUMNS = (
    "votes",
    "ruling",
    "details",
    "original_details",
    *_SCHEME_COLUMNS,
    "tags",
    "meta",
    "notes",
    "decisions",
)
# What Hugging Face's data sets write for a post with no label.
UNLABELLED = -1

_PHOTO_COLUMNS = ("image", "file_name", "img")
_OWN_COLUMNS = frozenset(
    ("id", "split", "text", "label", "original_label", "time", "score", "model", "overruled", "transcribed")
).union(_PHOTO_COLUMNS, JSON_COLUMNS, ("purged", "audit_sample"))
_MOST_META_COLUMNS = 200
# A spreadsheet runs a cell that starts like this. The apostrophe is here so that escaping can be undone.
_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r']")


def escape_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA_START.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA_START.match(text, 1) else text


def full_row(record: ExportRecord, out: ExportFolder, image: str | None) -> dict[str, Any]:
    """One post as a row of hateviz's own export."""
    post = record.post
    row: dict[str, Any] = {
        "id": post.id,
        "split": post.split and post.split.value,
        "text": post.text,
        "image": image,
        "label": post.label,
        "original_label": record.original_label,
        "votes": votes_of(record),
        "ruling": ruling_of(record),
        **as_fields(post.answers),
        **as_fields(record.original_answers, "original_"),
        "tags": list(record.tags),
        "transcribed": post.transcribed,
        "time": post.time and post.time.isoformat(),
        "meta": dict(post.meta),
        "notes": dict(record.notes),
        "decisions": [decision_to_json(decision) for decision in record.decisions],
    }
    if out.model:
        row |= {"score": record.score, "model": out.model}
    if record.audit_sample:
        row["audit_sample"] = record.audit_sample
    if out.with_purged:
        row["purged"] = record.purged or None
    if out.ids_only:  # A reason or another column may quote the text.
        for key in ("text", "image", "transcribed", "time", "meta", "notes", "decisions"):
            del row[key]
    return row


class Sheet:
    """The row as a spreadsheet wants it: detail labels and metadata each get a column."""

    def __init__(self, out: ExportFolder) -> None:
        self._out = out
        fit = [
            key for key in out.meta_keys if key == key.strip(" \t\r\n\ufeff").strip() and key.isprintable()
        ]
        fit = [key for key in fit if key and key not in _OWN_COLUMNS and not key.startswith(DETAIL_PREFIX)]
        self._meta = dict.fromkeys([] if out.ids_only else fit[:_MOST_META_COLUMNS])
        self.columns = ["id", "split", "text", "image", "label", "original_label", "votes", "ruling"]
        self.columns += ["purged"] if out.with_purged else []
        self.columns += ["score", "model"] if out.model else []
        self.columns += [DETAIL_PREFIX + name for name in out.detail_labels]
        self.columns += ["original_details"] if out.detail_labels else []
        self.columns += _SCHEME_COLUMNS if out.scheme else ()
        self.columns += ["tags", *(["transcribed"] if out.photo_folder else [])]
        self.columns += [
            "time",
            *self._meta,
            *(["meta"] if len(self._meta) < len(out.meta_keys) else []),
            "notes",
        ]
        if out.ids_only:
            self.columns = [
                name for name in self.columns if name not in ("text", "image", "time", "meta", "notes")
            ]

    def cells(self, record: ExportRecord) -> list[str | int | float | None]:
        post = record.post
        row = full_row(record, self._out, self._out.add_photo(post))
        row |= {DETAIL_PREFIX + name: label for name, label in post.details.items()}
        row |= {key: value for key, value in post.meta.items() if key in self._meta}
        row["meta"] = {key: value for key, value in post.meta.items() if key not in self._meta}
        row["transcribed"] = 1 if post.transcribed else None
        row["purged"] = 1 if record.purged else None
        cells = (row.get(name) for name in self.columns)
        return [
            (to_json(cell) if cell else None) if isinstance(cell, dict | list) else cell for cell in cells
        ]


def is_escaped(table: Table) -> bool:
    return LAYOUT.recognises(table) and table.delimited


def own_columns(table: Table) -> Columns:
    """Fixed, since a column of metadata may have any name."""

    def present(*names: str) -> str | None:
        return next((name for name in names if name in table.columns), None)

    image, split, time = present(*_PHOTO_COLUMNS), present("split"), present("time")
    return Columns("id", present("text"), "label", image, split, time, None, votes=["votes"])


def own_fields(cells: dict[str, Any]) -> dict[str, Any]:
    """The row as an import takes it: `label` is the imported label, and `overruled` the current one."""
    row = dict(cells)
    if str(row.get("purged")) in ("1", "True") and all(is_blank(row.get(key)) for key in ("text", "image")):
        raise ValueError("This post has left the data set that it was exported from. An import removes none.")
    for key in JSON_COLUMNS:
        if isinstance(row.get(key), str):
            row[key] = None if is_blank(row[key]) else parse_json(row[key])
    if not all(isinstance(row.get(key) or [], list) for key in ("votes", "decisions")):
        raise ValueError("Its votes are not a list.")
    # Parquet has no type for an object whose keys vary.
    for vote in (vote for vote in row.get("votes") or () if isinstance(vote, dict)):
        vote |= {
            key: parse_json(vote[key]) for key in ("details", "answers") if isinstance(vote.get(key), str)
        }
    row["overruled"], row["label"] = (
        None if label == UNLABELLED else label
        for label in (row.get("label"), row.pop("original_label", None))
    )
    row["details"] = row.pop("original_details", None)
    row["transcribed"] = str(row.get("transcribed")).lower() in ("1", "true")
    return {
        key: cell
        for key, cell in row.items()
        if key not in ("score", "model", "answers") and not key.startswith(DETAIL_PREFIX)
    }


def _read(table: Table, _: Source) -> Table:
    if is_escaped(table):
        table = table.converted(lambda row: {unescape_cell(key): unescape_cell(row[key]) for key in row})
    return table.converted(own_fields, own=True)


LAYOUT = Layout("hateviz", "hateviz export", "id label original_label votes", _read)
