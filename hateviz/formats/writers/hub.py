"""A data set as the Hugging Face hub keeps one: a Parquet file for each split, with the photos inside."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from hateviz.core.lazy import pa, pq
from hateviz.core.posts import LABEL_NAMES, Post, Split
from hateviz.formats.layouts.exported import JSON_COLUMNS, full_row
from hateviz.formats.writers.records import ExportFolder, ExportRecord, to_json

SPLIT_NAMES = {Split.TRAIN: "train", Split.DEV: "validation", Split.TEST: "test", None: "unsplit"}
_GROUP_ROWS, _GROUP_BYTES = 5000, 50_000_000
# They say when each reviewer worked, and where files lay on the team's machine.
_PRIVATE = ("decisions", "notes")


def file_of(split: Split | None) -> str:
    return f"data/{SPLIT_NAMES[split]}.parquet"


def write_hub(records: Iterable[ExportRecord], out: ExportFolder) -> None:
    """Metadata can identify authors, so of that only `out.meta_keys` are written."""
    schema = _schema(out)
    (out.folder / "data").mkdir()
    with ExitStack() as stack:
        files: dict[Split | None, _SplitFile] = {}
        for record in records:
            if (split := record.post.split) not in files:
                file = stack.enter_context((out.folder / file_of(split)).open("wb"))
                files[split] = _SplitFile(stack.enter_context(pq.ParquetWriter(file, schema)))
            files[split].add(_row(record, out))
        for each in files.values():
            each.flush()


class _SplitFile:
    """A reader holds a whole row group in memory, so each stays small."""

    def __init__(self, writer: pq.ParquetWriter) -> None:
        self._writer, self._bytes = writer, 0
        self._rows: list[dict[str, Any]] = []

    def add(self, row: dict[str, Any]) -> None:
        self._rows.append(row)
        self._bytes += len(row.get("text", "")) + (len(row["image"]["bytes"]) if row["image"] else 0)
        if len(self._rows) == _GROUP_ROWS or self._bytes > _GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            self._writer.write_table(pa.Table.from_pylist(self._rows, self._writer.schema))
        self._rows, self._bytes = [], 0


def _schema(out: ExportFolder) -> pa.Schema:
    """`datasets` takes the meaning of the labels and the photo from the schema's metadata."""
    words = pa.list_(pa.string())
    vote = {"reviewer": pa.string(), "label": pa.int64(), "details": pa.string(), "answers": pa.string()}
    types = {"label": pa.int64(), "original_label": pa.int64(), "score": pa.float64(), "tags": words}
    types |= {"votes": pa.list_(pa.struct(vote | {"left_open": words})), "transcribed": pa.bool_()}
    types |= {
        "time": pa.timestamp("us", "UTC"),
        "image": pa.struct({"bytes": pa.binary(), "path": pa.string()}),
    }
    left_out = {*_PRIVATE, *(() if out.photo_folder else ["image"]), *(() if out.meta_keys else ["meta"])}
    names = [name for name in full_row(ExportRecord(Post("")), out, None) if name not in left_out]
    label = {"_type": "ClassLabel", "names": [LABEL_NAMES[0], LABEL_NAMES[1]]}
    features = {"label": label, "original_label": label, "image": {"_type": "Image"}}
    about = {"info": {"features": {name: features[name] for name in features if name in names}}}
    return pa.schema({name: types.get(name, pa.string()) for name in names}, {"huggingface": to_json(about)})


def _row(record: ExportRecord, out: ExportFolder) -> dict[str, Any]:
    post, row = record.post, full_row(record, out, None)
    row["meta"] = {key: post.meta[key] for key in out.meta_keys if key in post.meta}
    for vote in row["votes"]:
        vote |= {key: to_json(vote[key]) for key in ("details", "answers") if key in vote}
    as_text = (key for key in JSON_COLUMNS if key in row and key not in ("votes", "tags", *_PRIVATE))
    row |= {key: to_json(row[key]) if row[key] else None for key in as_text}
    photo = out.embed_photo(post)
    return row | {"time": post.time, "image": photo and {"path": photo[0], "bytes": photo[1]}}
