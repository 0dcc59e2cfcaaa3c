"""Ask a model about single posts. In the app, what takes a `Predictor` runs in the inference process."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import cast

from hateviz.core.errors import BadInputError
from hateviz.core.filters import LABELLED_TRAINING
from hateviz.core.posts import Post, Score
from hateviz.core.progress import Progress, silent
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.database.posts.samples import labels_version
from hateviz.database.workspace import OpenWorkspace
from hateviz.formats.limits import MAX_TEXT_CHARACTERS
from hateviz.ml import lazy
from hateviz.ml.explain.explanation import Explanation, Precedent
from hateviz.ml.explain.outside import explain_from_outside, reason_in
from hateviz.ml.explain.python import explain_python, python_photo_map
from hateviz.ml.predictors.checkpoint import Checkpoint
from hateviz.ml.predictors.classifier import HubClassifier
from hateviz.ml.predictors.contract import Prediction, Predictor
from hateviz.ml.predictors.python import PythonModel
from hateviz.ml.predictors.registry import KINDS, load
from hateviz.models.catalogue import folder_of, get_model, profile_of
from hateviz.models.inference import infer_in
from hateviz.models.scoring import count_tokens, store_predictions, stored_prediction

MOST_PRECEDENTS_SEARCHED = 50_000
_last_index: dict[object, lazy.neighbours.Neighbours] = {}


@dataclass(frozen=True, slots=True)
class Precedents:
    """The nearest training posts, each with its distance."""

    by_photo: list[tuple[StoredPost, float]]
    by_text: list[tuple[StoredPost, float]]


def check_post(post: Post) -> None:
    if not post.text.strip() and not post.photo:
        raise BadInputError("The post is empty. Give a text, a photo or both.")
    if len(post.text) > MAX_TEXT_CHARACTERS:
        raise BadInputError(
            f"The text has {len(post.text):,} characters. The limit is {MAX_TEXT_CHARACTERS:,}."
        )


def explain_post(
    workspace: OpenWorkspace,
    model: str,
    post: Post,
    progress: Progress = silent,
    *,
    in_depth: bool = False,
    cache: bool = True,
) -> Explanation:
    """Whatever the model cannot give is left out, and the notes say why.

    Without `cache`, nothing about the post is kept.
    """
    check_post(post)
    stored = get_model(workspace, model)
    profile = profile_of(workspace, stored)
    if KINDS[profile.kind].needs_torch:
        return infer_in(folder_of(workspace, stored), progress, _explain, post, in_depth, cache)
    # Asking an endpoint again would cost money, and might give another score than the one on screen.
    found = stored_prediction(workspace, stored, post) or _predictions(workspace, stored, [post], progress)[0]
    return explain_from_outside(profile, post, found, profile.sends_posts_to or "an unknown device")


def predict_posts(
    workspace: OpenWorkspace, model: str, posts: Sequence[Post], progress: Progress = silent
) -> list[Prediction]:
    """For posts that are not stored, such as what-if variants. Each gets a score or an error."""
    return _predictions(workspace, get_model(workspace, model), posts, progress)


def score_posts(
    workspace: OpenWorkspace, model: str, posts: Sequence[Post], progress: Progress = silent
) -> list[Score]:
    """The same, but the first error is raised."""
    return [found.sure() for found in predict_posts(workspace, model, posts, progress)]


def keep_score(
    workspace: OpenWorkspace, model: StoredModel, source: Posts, stored: StoredPost, shown: Explanation
) -> None:
    """Store the score that was on screen when a post was saved. An endpoint is not asked again."""
    found = Prediction(Score(shown.score, unread=shown.unread), reason=reason_in(shown))
    if KINDS[profile_of(workspace, model).kind].needs_torch:
        (found,) = _predictions(workspace, model, [stored.post], silent)
    store_predictions(
        workspace,
        model,
        source,
        {stored.revision_id: found},
        [stored.revision_id] if stored.post.photo else [],
    )


def heat_map(
    workspace: OpenWorkspace, model: str, post: Post, progress: Progress = silent
) -> list[list[float]]:
    """How the score moves when each patch of the photo is hidden."""
    return infer_in(_folder_if(workspace, model, "heat_map"), progress, _heat_map, post)


def precedents(
    workspace: OpenWorkspace,
    model: str,
    dataset: str,
    post: Post,
    progress: Progress = silent,
    count: int = 4,
) -> Precedents:
    """The nearest labelled training posts of `dataset`, other than the post itself."""
    folder, source = _folder_if(workspace, model, "features"), workspace.posts(dataset)
    key = (workspace.uid, dataset, folder.name, labels_version(source))
    # The posts are read and sent only if the inference process has no index of them.
    among: list[Post] | None = None
    while (found := infer_in(folder, progress, _precedents, key, among, post, count + 1)) is None:
        every = (stored.post for batch in source.batches(LABELLED_TRAINING) for stored in batch)
        among = list(islice(every, MOST_PRECEDENTS_SEARCHED))
    stored = source.by_id([near.post_id for kind in found for near in kind if near.post_id != post.id])
    by_photo, by_text = (
        [(stored[near.post_id], near.distance) for near in kind if near.post_id in stored][:count]
        for kind in found
    )
    return Precedents(by_photo, by_text)


def _folder_if(workspace: OpenWorkspace, model: str, capability: str) -> Path:
    stored = get_model(workspace, model)
    if line := profile_of(workspace, stored).lacks(capability):
        raise BadInputError(line)
    return folder_of(workspace, stored)


def _predictions(
    workspace: OpenWorkspace, model: StoredModel, posts: Sequence[Post], progress: Progress
) -> list[Prediction]:
    folder = folder_of(workspace, model)
    if KINDS[profile_of(workspace, model).kind].needs_torch:
        return infer_in(folder, progress, _predict, posts)
    # A slow endpoint must not hold up the inference process.
    found = _predict(load(folder, "cpu"), progress, posts)
    count_tokens(workspace, model, found)
    return found


def _predict(predictor: Predictor, progress: Progress, posts: Sequence[Post]) -> list[Prediction]:
    return predictor.predict(posts, progress, cache=False)


def _explain(
    predictor: Predictor, progress: Progress, post: Post, in_depth: bool, cache: bool
) -> Explanation:
    if isinstance(predictor, PythonModel):
        return explain_python(predictor, post, progress, in_depth=in_depth)
    if isinstance(predictor, HubClassifier):
        return lazy.classifier.explain_classifier(predictor, post, progress, in_depth=in_depth)
    return lazy.post.explain(
        cast(Checkpoint, predictor).model, post, progress, in_depth=in_depth, cache=cache
    )


def _heat_map(predictor: Predictor, progress: Progress, post: Post) -> list[list[float]]:
    if isinstance(predictor, PythonModel):
        return python_photo_map(predictor, post, progress)
    return lazy.photo_map.photo_map(cast(Checkpoint, predictor).model, post, progress)


def _precedents(
    predictor: Predictor, progress: Progress, key: object, among: list[Post] | None, post: Post, count: int
) -> tuple[list[Precedent], list[Precedent]] | None:
    if among is not None:
        _last_index.clear()
        _last_index[key] = lazy.neighbours.Neighbours(cast(Checkpoint, predictor).model, among, progress)
    index = _last_index.get(key)
    return (index.by_photo(post, count), index.by_text(post, count)) if index else None
