"""The results of analyses that take too long to run when a page opens, and the scores of seeds."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Row, delete, insert, select

from hateviz.database.columns import listed, now
from hateviz.database.engine import Database, upsert
from hateviz.database.models import StoredModel
from hateviz.database.posts.datasets import Dataset
from hateviz.database.tables.models import findings, scores, suspects

_ROWS_PER_WRITE = 5000


def save_finding(db: Database, dataset: Dataset, key: str, result: Any, version: str) -> None:
    values = {"result": result, "version": version, "made_at": now()}
    with db.write() as connection:
        statement = upsert(connection, findings).values(dataset_id=dataset.id, key=key, **values)
        connection.execute(statement.on_conflict_do_update(index_elements=["dataset_id", "key"], set_=values))


def read_finding(db: Database, dataset: Dataset, key: str) -> Row[Any, str, datetime] | None:
    """The result, the version of the labels and threshold that it came from, and when it was made."""
    query = select(findings.c.result, findings.c.version, findings.c.made_at)
    with db.read() as connection:
        return connection.execute(query.filter_by(dataset_id=dataset.id, key=key)).first()


def judged_scores(db: Database, model: StoredModel, revision_ids: list[int]) -> dict[int, float]:
    """By revision id, where there is one."""
    query = select(scores.c.revision_id, scores.c.judged).where(scores.c.model_id == model.id)
    with db.read() as connection:
        among = scores.c.revision_id.in_(listed(connection.dialect.name, revision_ids))
        return {revision_id: score for revision_id, score in connection.execute(query.where(among))}


def trained_on(db: Database, models: Sequence[StoredModel], revision_ids: list[int]) -> set[int]:
    """Those of the revisions that any of the models trained on."""
    query = select(scores.c.revision_id).where(scores.c.model_id.in_([each.id for each in models]))
    with db.read() as connection:
        among = scores.c.revision_id.in_(listed(connection.dialect.name, revision_ids))
        return set(connection.scalars(query.where(among, scores.c.trained_on)))


def replace_suspects(
    db: Database, dataset: Dataset, checked: Sequence[int], found: Sequence[tuple[int, int, float]]
) -> None:
    """Forget what was known of the `checked` revisions, and keep (revision, label, suspicion) for some."""
    doubts = {
        revision: {"revision_id": revision, "label": label, "suggested": 1 - label, "score": score}
        for revision, label, score in found
    }
    for start in range(0, len(checked), _ROWS_PER_WRITE):
        part = checked[start : start + _ROWS_PER_WRITE]
        with db.write() as connection:
            connection.execute(delete(suspects).where(suspects.c.revision_id.in_(part)))
            if rows := [doubts[revision] for revision in part if revision in doubts]:
                connection.execute(insert(suspects).values(dataset_id=dataset.id), rows)
