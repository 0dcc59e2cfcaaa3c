"""Read hateviz's own exports, in which `label` is the current label and `original_label` the imported one."""

import re
from collections import Counter
from typing import Any

from hateviz.formats.columns import DETAIL_PREFIX
from hateviz.formats.json_files import parse_json
from hateviz.formats.labels import label_word
from hateviz.formats.tables import Table, is_blank

LAYOUT = "hateviz export"
JSON_COLUMNS = ("votes", "details", "original_details", "meta", "decisions")
SCORE_COLUMNS = ("score", "model")
FILE_REVIEWER = "imported file"

# A spreadsheet runs a cell that starts like this. The apostrophe is here so that escaping can be undone.
_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r']")


def escape_cell(text: str) -> str:
    return f"'{text}" if _FORMULA_START.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA_START.match(text, 1) else text


def is_exported(table: Table) -> bool:
    return {"id", "label", "original_label", "votes"} <= set(table.columns)


def read_exported(table: Table) -> Table:
    is_csv = " text, " in table.read_as
    dropped = {"original_label", "original_details", *SCORE_COLUMNS}

    def convert(cells: dict[str, Any]) -> dict[str, Any]:
        row = {key: unescape_cell(cell) if is_csv else cell for key, cell in cells.items()}
        for key in JSON_COLUMNS:
            if isinstance(row.get(key), str):
                row[key] = None if is_blank(row[key]) else parse_json(row[key])
        if not isinstance(row.get("votes") or [], list):
            raise ValueError("Its votes are not a list.")
        row["overruled"] = _overruled(row)
        row["label"], row["details"] = row.get("original_label"), row.get("original_details")
        return {
            key: cell for key, cell in row.items() if key not in dropped and not key.startswith(DETAIL_PREFIX)
        }

    columns = [name for name in table.columns if name not in dropped and not name.startswith(DETAIL_PREFIX)]
    return table.converted(convert, columns=columns, layout=LAYOUT)


def _overruled(row: dict[str, Any]) -> Any:
    """The current label, if the rest of the row does not explain it: someone has edited the file."""
    if is_blank(row.get("label")):
        return None
    votes = Counter(str(vote.get("label")) for vote in row.get("votes") or [] if isinstance(vote, dict))
    expected = row.get("original_label") if votes["1"] == votes["0"] else int(votes["1"] > votes["0"])
    decisions = [decision for decision in row.get("decisions") or [] if isinstance(decision, dict)]
    undone = [decision.get("undoes") for decision in decisions]
    for decision in decisions:
        if decision.get("action") == "adjudicate" and decision.get("id") not in undone:
            expected = decision.get("label")
    return None if label_word(row["label"]) == label_word(expected) else row["label"]
