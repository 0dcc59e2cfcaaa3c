"""Label Studio's tasks. Annotations become votes; a prediction is never a label."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from hateviz.formats.tables import Table

_LOCAL_FILES = "/data/local-files/?d="
_DETAILS = "details"


def is_label_studio(table: Table) -> bool:
    tasks = table.values("data")
    return bool(tasks) and all(isinstance(task, dict) for task in tasks) and "text" not in table.columns


def read_tasks(table: Table) -> Table:
    columns = dict.fromkeys(key for row in table.rows() if row.values for key in _safely_flat(row.values))
    return table.converted(_flat, columns=list(columns), layout="Label Studio")


def _safely_flat(task: dict[str, Any]) -> dict[str, Any]:
    try:
        return _flat(task)
    except ValueError:
        return {}


def _flat(task: dict[str, Any]) -> dict[str, Any]:
    try:
        data = {
            key: unquote(value.removeprefix(_LOCAL_FILES)) if str(value).startswith(_LOCAL_FILES) else value
            for key, value in task["data"].items()
        }
        votes = list(_votes(task.get("annotations") or task.get("completions") or []))
    except (KeyError, TypeError, AttributeError):
        raise ValueError("It is not a Label Studio task with data and annotations.") from None
    if "original_label" in data:
        data["label"] = data.pop("original_label")
    # Label Studio renumbers tasks, so an id among the data is the post's own.
    if not any(key in data for key in ("id", "post_id", "tweet_id")) and "id" in task:
        data["id"] = task["id"]
    return {**data, "votes": votes}


def _votes(annotations: list[Any]) -> Iterator[dict[str, Any]]:
    for annotation in annotations:
        results = [
            result for result in annotation.get("result") or [] if "choices" in result.get("value", {})
        ]
        ticked = [result["value"]["choices"] for result in results if result.get("from_name") == _DETAILS]
        main = [result for result in results if result.get("from_name") != _DETAILS]
        main = [result for result in main if result.get("from_name") == "label"] or main
        if annotation.get("was_cancelled") or not main or not main[0]["value"]["choices"]:
            continue
        choices = main[0]["value"]["choices"]
        person = annotation.get("completed_by")
        if isinstance(person, dict):
            person = person.get("email") or person.get("id")
        if not isinstance(person, str):
            person = f"Label Studio user {person}" if person is not None else None
        yield {
            "reviewer": (main[0].get("meta") or {}).get("reviewer") or person,
            "label": " + ".join(map(str, choices)),
            "details": {str(name): 1 for names in ticked for name in names},
            "made_at": annotation.get("updated_at") or annotation.get("created_at"),
        }
