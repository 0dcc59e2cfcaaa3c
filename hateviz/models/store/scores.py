"""The scores that a model gave to revisions, and their notes: errors, reasons and tokens spent."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select

from hateviz.core.filters import PostFilter
from hateviz.core.posts import Note, Post, Score
from hateviz.database.engine import Database, upsert
from hateviz.database.models import StoredModel
from hateviz.database.posts.datasets import Dataset, visible
from hateviz.database.posts.matching import matching
from hateviz.database.tables.models import score_notes, scores, token_counts
from hateviz.database.tables.posts import imports, posts, revisions


def replace_notes(
    connection: Connection, model: StoredModel, scored: Sequence[int], notes: Sequence[tuple[int, Note, str]]
) -> None:
    """Make way for new scores of the revisions in `scored`, and add notes on those or on others."""
    own, theirs = score_notes.c.model_id == model.id, scores.c.model_id == model.id
    named, settled = list({*scored, *(revision_id for revision_id, _, _ in notes)}), set[int]()
    for part in (named[start : start + 2000] for start in range(0, len(named), 2000)):
        passing = score_notes.c.kind.in_((Note.ERROR, Note.NO_LETTERING)), score_notes.c.revision_id.in_(part)
        gone = delete(score_notes).where(own, *passing).returning(*score_notes.c["revision_id", "kind"])
        if partial := [row.revision_id for row in connection.execute(gone) if row.kind == Note.NO_LETTERING]:
            connection.execute(delete(scores).where(theirs, scores.c.revision_id.in_(partial)))
            connection.execute(delete(score_notes).where(own, score_notes.c.revision_id.in_(partial)))
        if notes:
            # Another process may have stored a score meanwhile. It stays, and these notes are not on it.
            known = select(scores.c.revision_id).where(theirs, scores.c.revision_id.in_(part))
            settled.update(connection.scalars(known))
    rows = [
        {"model_id": model.id, "revision_id": at, "kind": kind, "text": text}
        for at, kind, text in notes
        if at not in settled
    ]
    if rows:
        connection.execute(upsert(connection, score_notes).on_conflict_do_nothing(), rows)


def notes_of(db: Database, model: StoredModel, kind: Note, revision_ids: Collection[int]) -> dict[int, str]:
    """By revision id, where there is one. Pass a few thousand at most."""
    query = select(*score_notes.c["revision_id", "text"]).where(
        score_notes.c.model_id == model.id,
        score_notes.c.kind == kind,
        score_notes.c.revision_id.in_(revision_ids),
    )
    with db.read() as connection:
        return {revision_id: text for revision_id, text in connection.execute(query)}


def count_notes(db: Database, model: StoredModel, dataset: Dataset, kind: Note) -> int:
    with db.read() as connection:
        return int(connection.execute(select(func.count()).where(*_on(model, dataset, kind))).scalar_one())


def some_errors(db: Database, model: StoredModel, dataset: Dataset, most: int) -> list[tuple[str, str]]:
    """(post id, error)."""
    query = select(revisions.c.post_id, score_notes.c.text).join_from(score_notes, revisions)
    query = query.where(*_on(model, dataset, Note.ERROR)).order_by(score_notes.c.revision_id).limit(most)
    with db.read() as connection:
        return [(post_id, text) for post_id, text in connection.execute(query)]


def add_tokens(db: Database, model: StoredModel, sent: int, received: int) -> None:
    sums = {"sent": token_counts.c.sent + sent, "received": token_counts.c.received + received}
    with db.write() as connection:
        statement = upsert(connection, token_counts).values(model_id=model.id, sent=sent, received=received)
        connection.execute(statement.on_conflict_do_update(index_elements=["model_id"], set_=sums))


def tokens_spent(db: Database, model: StoredModel) -> tuple[int, int]:
    """Sent and received, over the model's life."""
    with db.read() as connection:
        row = connection.execute(select(token_counts).where(token_counts.c.model_id == model.id)).first()
    return (row.sent, row.received) if row else (0, 0)


def save_scores(
    db: Database,
    model: StoredModel,
    dataset: Dataset,
    scored: Sequence[tuple[int, Score]],
    notes: Sequence[tuple[int, Note, str]] = (),
) -> None:
    """(revision id, score) pairs, and (revision id, kind, text) notes.

    Neither a model nor a revision changes, so a stored score stays, unless it was made without lettering.
    """
    rows = [
        {
            "revision_id": revision_id,
            "model_id": model.id,
            "dataset_id": dataset.id,
            "score": score.score,
            "judged": score.judged,
            "trained_on": score.trained_on,
            "out_of_fold": score.out_of_fold is not None,
            "details": dict(score.details),
            "signals": {name: round(value, 5) for name, value in score.signals.items()},
        }
        for revision_id, score in scored
    ]
    with db.write() as connection:
        replace_notes(connection, model, [revision_id for revision_id, _ in scored], notes)
        if rows:
            connection.execute(upsert(connection, scores).on_conflict_do_nothing(), rows)


def scores_of(db: Database, model: StoredModel, revision_ids: Collection[int]) -> dict[int, Score]:
    """By revision id, where there is one. Pass a few thousand at most."""
    query = select(scores).where(scores.c.model_id == model.id, scores.c.revision_id.in_(revision_ids))
    with db.read() as connection:
        return {
            row.revision_id: Score(
                row.score, row.details, row.trained_on, row.judged if row.out_of_fold else None, row.signals
            )
            for row in connection.execute(query)
        }


def count_scored(db: Database, model: StoredModel, dataset: Dataset, which: PostFilter | None = None) -> int:
    its = scores.c.model_id == model.id, scores.c.dataset_id == dataset.id
    with db.read() as connection:
        if connection.scalar(select(func.min(scores.c.judged)).where(*its)) is None:
            return 0
        found = matching(connection, dataset, (which or PostFilter()).but(model=model.name), scored=True)
        return found.count(connection)


def count_unseen_after(db: Database, model: StoredModel, dataset: Dataset, import_id: int) -> int | None:
    """The posts of later imports that have neither a score nor an error. None if that import was undone."""
    scored = exists().where(scores.c.model_id == model.id, scores.c.revision_id == posts.c.revision_id)
    failed = select(score_notes.c.revision_id).filter_by(
        model_id=model.id, kind=Note.ERROR, revision_id=posts.c.revision_id
    )
    later = select(func.count()).where(visible(dataset), posts.c.added_in > import_id)
    with db.read() as connection:
        state = connection.scalar(select(imports.c.state).filter_by(id=import_id, dataset_id=dataset.id))
        if state != "published" or import_id > dataset.head:
            return None
        return int(connection.execute(later.where(~scored, ~failed.exists())).scalar_one())


def count_flagged(db: Database, model: StoredModel, dataset: Dataset) -> int:
    """By the model's own scores, which are the ones that it acts on, and not the out-of-fold ones."""
    with db.read() as connection:
        found = matching(connection, dataset, PostFilter(model=model.name), scored=True)
        query = found.select(func.count()).where(scores.c.score >= model.threshold)
        return int(connection.execute(query).scalar_one())


def revision_scored(db: Database, model: StoredModel, post: Post) -> int | None:
    """A revision with this post's id and content that the model has scored, in any data set."""
    query = select(revisions.c.id).join_from(revisions, scores).where(scores.c.model_id == model.id)
    same = revisions.c.content_key == post.content_key, revisions.c.post_id == post.id
    with db.read() as connection:
        found: int | None = connection.scalar(query.where(*same).order_by(revisions.c.id).limit(1))
    return found


def _on(model: StoredModel, dataset: Dataset, kind: Note) -> tuple[ColumnElement[bool], ...]:
    shown = exists().where(posts.c.revision_id == score_notes.c.revision_id, visible(dataset))
    return score_notes.c.model_id == model.id, score_notes.c.kind == kind, shown
