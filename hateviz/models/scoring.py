"""Score a data set's posts and store the scores."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hateviz.core.disk import disk_errors, working_folder
from hateviz.core.errors import BadInputError, EndpointError
from hateviz.core.filters import EVERYTHING, PostFilter
from hateviz.core.posts import Note, Post, Score
from hateviz.core.progress import Progress, silent
from hateviz.core.settings import settings
from hateviz.database.models import StoredModel
from hateviz.database.posts.contents import removal_check
from hateviz.database.posts.reading import Posts
from hateviz.database.settings import get_setting, set_setting
from hateviz.database.workspace import OpenWorkspace
from hateviz.formats.writers.scores import write_score_rows
from hateviz.jobs.running import JobRun, job_kind
from hateviz.jobs.store import Job
from hateviz.ml.languages import ENGLISH
from hateviz.ml.predictors import checkpoint
from hateviz.ml.predictors.contract import Prediction
from hateviz.ml.predictors.registry import KINDS, load, runs_on_gpu
from hateviz.models.catalogue import folder_of, get_model, profile_of
from hateviz.models.store.scores import (
    add_tokens,
    count_notes,
    count_scored,
    count_unseen_after,
    notes_of,
    revision_scored,
    save_scores,
    scores_of,
    some_errors,
)

Batch = list[tuple[int, Post]]
# From a checkpoint's folder and batches of (revision id, post) to (revision id, prediction) in any order.
Engine = Callable[[Path, Iterable[Batch]], Iterable[list[tuple[int, Prediction]]]]

_READ_AT_ONCE = 2000


@dataclass(frozen=True, slots=True)
class Standing:
    """How far a model has got with a data set. The scores `without_lettering` are among the `scored`.

    `waiting` counts the posts that `score_dataset` would score now.
    """

    scored: int
    failed: int
    without_lettering: int
    waiting: int
    unread: int = 0

    @property
    def warnings(self) -> list[str]:
        lines = {
            f"Posts that got an error and no score: {self.failed:,}.": self.failed,
            f"Scores made without reading the photo's lettering: {self.without_lettering:,}.": (
                self.without_lettering
            ),
            f"Posts with text that the model could not read, and flags for a person: {self.unread:,}.": (
                self.unread
            ),
        }
        return [line for line, count in lines.items() if count]


def score_dataset(
    workspace: OpenWorkspace,
    model: str,
    dataset: str,
    which: PostFilter = EVERYTHING,
    *,
    device: str | None = None,
    progress: Progress = silent,
    engine: Engine | None = None,
    retry: bool = False,
) -> int:
    """Score the posts that have no score yet, and count the new scores.

    Each batch is kept, so a stopped run resumes. A post that got an error is tried again only with `retry`.
    A score that was made without lettering is replaced, unless lettering is off now too.
    """
    db, stored_model, source = workspace.db, get_model(workspace, model), workspace.posts(dataset)
    profile, folder = profile_of(workspace, stored_model), folder_of(workspace, stored_model)
    if engine and profile.kind != checkpoint.KIND.name:
        raise BadInputError(f"Only a checkpoint runs on a cluster, and {model} is {profile.nature}.")
    partial = count_notes(db, stored_model, source.dataset, Note.NO_LETTERING) if settings().lettering else 0
    posts = source.count(which)
    total = min(posts, posts - count_scored(db, stored_model, source.dataset, which) + partial)
    done = new = 0
    if not total:
        return new
    with_photo: set[int] = set()

    def waiting() -> Iterator[Batch]:
        on_gpu = not engine and runs_on_gpu(profile, device or settings().device)
        size = _READ_AT_ONCE if on_gpu else KINDS[profile.kind].batch
        for batch in source.batches(which, size=_READ_AT_ONCE):
            ids = [stored.revision_id for stored in batch]
            settled = set(scores_of(db, stored_model, ids))
            settled -= set(notes_of(db, stored_model, Note.NO_LETTERING, ids) if partial else ())
            settled |= set(() if retry else notes_of(db, stored_model, Note.ERROR, ids))
            due = [(stored.revision_id, stored.post) for stored in batch if stored.revision_id not in settled]
            with_photo.update(revision for revision, post in due if post.photo and not post.transcribed)
            yield from (due[start : start + size] for start in range(0, len(due), size))

    def within_batch(stage: str, part: int, whole: int | None, /) -> None:
        if stage.startswith("Downloading"):
            progress(stage, part, whole)
        else:
            progress(f"Scoring with {model}", done, total)

    def predictions() -> Iterator[dict[int, Prediction]]:
        if engine:
            yield from (dict(part) for part in engine(folder, waiting()))
            return
        for batch in waiting():
            found = load(folder, device or settings().device).predict(
                [post for _, post in batch], within_batch
            )
            yield {revision: each for (revision, _), each in zip(batch, found, strict=True)}

    for found in predictions():
        store_predictions(workspace, stored_model, source, found, with_photo)
        count_tokens(workspace, stored_model, list(found.values()))
        done, new = done + len(found), new + sum(each.score is not None for each in found.values())
        if outage := next((each.error for each in found.values() if each.outage), None):
            raise EndpointError(f"{outage} The scores so far are kept, and scoring again goes on from them.")
        progress(f"Scoring with {model}", done, total)
    return new


def store_predictions(
    workspace: OpenWorkspace,
    model: StoredModel,
    source: Posts,
    found: Mapping[int, Prediction],
    with_photo: Container[int],
) -> None:
    """By revision id."""
    can = profile_of(workspace, model).can
    scored = [(at, each.score) for at, each in found.items() if each.score]
    notes = [(at, Note.REASON, each.reason) for at, each in found.items() if each.reason]
    notes += [(at, Note.UNREAD, each.unread) for at, each in scored if each.unread]
    notes += [(at, Note.LANGUAGE, code) for at, each in scored if (code := each.language) and code != ENGLISH]
    if can.reads_lettering and not settings().lettering:
        notes += [(at, Note.NO_LETTERING, "") for at, _ in scored if at in with_photo]
    # A file of scores may have nothing to say about most posts, and that is no error.
    if can.scores_new_posts:
        notes += [
            (at, Note.ERROR, each.error) for at, each in found.items() if each.error and not each.outage
        ]
    save_scores(workspace.db, model, source.dataset, scored, notes)


def standing(workspace: OpenWorkspace, model: str, dataset: str) -> Standing:
    """Pages ask on every run, so it remembers the last import that was complete, and counts from there."""
    db, found, stored_model = workspace.db, workspace.posts(dataset).dataset, get_model(workspace, model)
    failed, partial = (count_notes(db, stored_model, found, kind) for kind in (Note.ERROR, Note.NO_LETTERING))
    key = f"fully scored {stored_model.id} {found.id}"
    if (complete := get_setting(db, key)) == found.head:
        scored = found.size - failed
    else:
        unseen = count_unseen_after(db, stored_model, found, complete) if complete else None
        scored = count_scored(db, stored_model, found) if unseen is None else found.size - failed - unseen
        if scored + failed == found.size:
            set_setting(db, key, found.head)
    waiting = found.size - scored - failed + partial * settings().lettering
    if waiting and not profile_of(workspace, stored_model).can.scores_new_posts:
        waiting = 0
    return Standing(scored, failed, partial, waiting, count_notes(db, stored_model, found, Note.UNREAD))


def count_unscored(workspace: OpenWorkspace, model: str, dataset: str) -> int:
    return standing(workspace, model, dataset).waiting


def errors_of(workspace: OpenWorkspace, model: str, dataset: str, most: int = 200) -> list[tuple[str, str]]:
    """(post id, error) for the first posts that the model could not score."""
    return some_errors(workspace.db, get_model(workspace, model), workspace.posts(dataset).dataset, most)


def stored_prediction(workspace: OpenWorkspace, model: StoredModel, post: Post) -> Prediction | None:
    """The score that the model already gave to this text and photo, if any."""
    if (revision := revision_scored(workspace.db, model, post)) is None:
        return None
    return stored_predictions(workspace, model, [revision])[revision]


def stored_predictions(
    workspace: OpenWorkspace, model: StoredModel, revision_ids: Collection[int]
) -> dict[int, Prediction]:
    """One for each revision. It is empty where the model has yet to see the post."""
    scores = scores_of(workspace.db, model, revision_ids)
    errors, reasons, unread = (
        notes_of(workspace.db, model, kind, revision_ids) for kind in (Note.ERROR, Note.REASON, Note.UNREAD)
    )
    return {
        at: Prediction(replace(scores[at], unread=unread.get(at)), reason=reasons.get(at, ""))
        if at in scores
        else Prediction(error=errors.get(at, ""))
        for at in revision_ids
    }


def count_tokens(workspace: OpenWorkspace, model: StoredModel, found: Sequence[Prediction]) -> None:
    sent, received = (sum(each.tokens[side] for each in found) for side in (0, 1))
    if sent or received:
        add_tokens(workspace.db, model, sent, received)


def write_scores(workspace: OpenWorkspace, model: str, dataset: str, which: PostFilter, target: Path) -> None:
    """One row a post. The file appears under its name only when it is complete."""
    source = workspace.posts(dataset)
    check_whole = removal_check(source)
    with disk_errors(f"{target} was not written."), working_folder(target.parent) as folder:
        write_score_rows(_lines(source, get_model(workspace, model), which), folder / target.name)
        check_whole()
        (folder / target.name).replace(target)


def _lines(source: Posts, model: StoredModel, which: PostFilter) -> Iterator[dict[str, Any]]:
    for batch in source.batches(which):
        ids = [stored.revision_id for stored in batch]
        scores = scores_of(source.db, model, ids)
        notes = {kind: notes_of(source.db, model, kind, ids) for kind in Note}
        for stored in batch:
            own = {
                kind: texts[stored.revision_id]
                for kind, texts in notes.items()
                if stored.revision_id in texts
            }
            if (score := scores.get(stored.revision_id)) or own:
                yield _line(stored.post, score, own)


def _line(post: Post, score: Score | None, notes: dict[Note, str]) -> dict[str, Any]:
    line: dict[str, Any] = {"id": post.id, "score": score and score.score}
    if score and score.details:
        line["details"] = dict(score.details)
    if notes.pop(Note.NO_LETTERING, None) is not None:
        line["lettering"] = False
    return line | {kind.value: text for kind, text in notes.items()}


def start_scoring(
    workspace: OpenWorkspace, model: str, dataset: str, owner: str, *, retry: bool = False
) -> Job:
    """Or return the job that is already doing this."""
    job = scoring_job.latest(workspace, model=model, dataset=dataset)
    if job and job.under_way:
        return job
    title = f"Score {dataset} with {model}"
    return scoring_job.start(workspace, title, owner, model=model, dataset=dataset, retry=retry)


@job_kind("score")
def scoring_job(run: JobRun, model: str, dataset: str, retry: bool = False) -> dict[str, Any]:
    scored = score_dataset(run.workspace, model, dataset, progress=run.progress, retry=retry)
    # The next page would otherwise wait for this count.
    standing(run.workspace, model, dataset)
    return {"scored": scored}
