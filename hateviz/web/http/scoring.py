"""The scoring API for moderation pipelines."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from hateviz.core.disk import disk_errors, working_folder
from hateviz.core.errors import BadCheckpointError, BadInputError, HatevizError, WorkspaceError
from hateviz.core.photos import open_photo
from hateviz.core.posts import Photo, Post
from hateviz.database.models import StoredModel
from hateviz.formats.limits import MAX_ID_CHARACTERS, MAX_TEXT_CHARACTERS
from hateviz.live.scoring import use_values
from hateviz.ml.predictors.contract import Prediction
from hateviz.models import inference
from hateviz.models.attributes import Assignment, predict_attributes
from hateviz.models.catalogue import active_model, get_model
from hateviz.models.explaining import check_post, explain_post, predict_posts
from hateviz.web.context import workspace
from hateviz.web.http.batching import MOST_REQUESTS, Batcher
from hateviz.web.http.routing import MOST_BYTES, new_router

MOST_POSTS = 256
MOST_EXPLAINED = 16
IMAGE = "The photo's file, in base64. Never a URL."
router = new_router(public=True)


class PostIn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str | None = Field(default=None, max_length=MAX_ID_CHARACTERS)
    text: str = Field(default="", max_length=MAX_TEXT_CHARACTERS)
    image: str | None = Field(default=None, description=IMAGE)


class ScoreRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    posts: list[PostIn] = Field(min_length=1, max_length=MOST_POSTS)
    model: str | None = Field(default=None, description="Default: the active model.")
    explain: bool = Field(
        default=False, description=f"Add evidence, attention and gates. At most {MOST_EXPLAINED} posts."
    )
    lettering: bool = Field(default=True, description="False skips reading the words on photos, for speed.")


class Result(BaseModel):
    """A post that cannot be scored has an `error` and no score."""

    id: str | None
    score: float | None = None
    flagged: bool | None = None
    passes: list[str] | None = Field(default=None, description="The uses whose threshold the score reaches.")
    details: dict[str, float] = {}
    language: str | None = Field(default=None, description="That of the passage that gave the score.")
    unread: str | None = Field(
        default=None, description="What the model could not read. The post is flagged."
    )
    explanation: dict[str, Any] | None = None
    reason: str | None = Field(default=None, description="A language model's own, as plain text.")
    error: str | None = None


class ScoreResponse(BaseModel):
    model: str
    threshold: float
    thresholds: dict[str, float | None] = Field(description="By use. Null where none has been set.")
    results: list[Result]


class _Asked(NamedTuple):
    """Requests that agree in these share a batch."""

    model: str
    explain: bool
    lettering: bool


@router.post("/api/v1/score", openapi_extra={MOST_BYTES: 50_000_000})
async def score(body: ScoreRequest) -> ScoreResponse:
    """Score a batch of posts, which are not stored. There is one result a post, in order."""
    if body.explain and len(body.posts) > MOST_EXPLAINED:
        raise BadInputError(f"With `explain`, send at most {MOST_EXPLAINED} posts.")
    ((model, uses),) = await _finding.run(body.model, [body])
    results = await _scoring.run(_Asked(model.name, body.explain, body.lettering), body.posts)
    for result in results:
        if result.score is not None:
            result.flagged = result.score >= model.threshold or bool(result.unread)
            result.passes = [
                use for use, least in uses.items() if least is not None and result.score >= least
            ]
    return ScoreResponse(model=model.name, threshold=model.threshold, thresholds=uses, results=results)


async def score_attributes(
    wanted: Sequence[Assignment], posts: Sequence[PostIn]
) -> list[dict[str, Prediction]]:
    """For each post, by attribute. A failure that is no fault of the post's answers 503."""
    try:
        found = await _attributes.run(tuple(wanted), posts)
    except HatevizError as error:
        raise WorkspaceError(str(error)) from error
    if outage := next((each.error for of_post in found for each in of_post.values() if each.outage), None):
        raise WorkspaceError(outage)
    return found


def read_image(encoded: str) -> tuple[str, bytes]:
    """A photo's digest and its file."""
    try:
        content = base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError:
        raise BadInputError("`image` is not base64.") from None
    open_photo(content, name="`image`", at_least=1)
    return hashlib.sha256(content).hexdigest(), content


def _find(
    name: str | None, requests: list[ScoreRequest]
) -> list[tuple[StoredModel, dict[str, float | None]]]:
    model = get_model(workspace(), name) if name else active_model(workspace())
    return [(model, use_values(workspace(), model))] * len(requests)


def _score(asked: _Asked, batch: list[PostIn]) -> list[Result]:
    results, plain = [Result(id=given.id) for given in batch], []
    with (
        disk_errors("Nothing was scored."),
        working_folder(workspace().folder / "scratch") as folder,
        inference.bulk(asked, lettering=asked.lettering),
    ):
        for given, result in zip(batch, results, strict=True):
            try:
                post = _post(given, folder)
                if asked.explain:
                    shown = explain_post(workspace(), asked.model, post, cache=False)
                    result.score, result.details, result.explanation = (
                        shown.score,
                        shown.details,
                        shown.to_json(),
                    )
                    result.language, result.unread = shown.language, shown.unread
                else:
                    plain.append((post, result))
            except BadCheckpointError:
                raise
            except BadInputError as error:
                result.error = str(error)
        if plain:
            predictions = predict_posts(workspace(), asked.model, [post for post, _ in plain])
            for (_, result), found in zip(plain, predictions, strict=True):
                result.error, result.reason = found.error or None, found.reason or None
                if found.score:
                    result.score, result.details = found.score.score, dict(found.score.details)
                    result.language, result.unread = found.score.language, found.score.unread
    return results


def _predict(wanted: tuple[Assignment, ...], batch: list[PostIn]) -> list[dict[str, Prediction]]:
    found, posts = {}, {}
    with (
        disk_errors("Nothing was scored."),
        working_folder(workspace().folder / "scratch") as folder,
        inference.bulk(wanted),
    ):
        for place, given in enumerate(batch):
            try:
                posts[place] = _post(given, folder)
            except BadInputError as error:
                found[place] = {each.attribute: Prediction(error=str(error)) for each in wanted}
        if posts:
            found.update(
                zip(posts, predict_attributes(workspace(), wanted, list(posts.values())), strict=True)
            )
    return [found[place] for place in range(len(batch))]


def _post(given: PostIn, folder: Path) -> Post:
    photo = None
    if given.image:
        digest, content = read_image(given.image)
        photo = Photo(digest, folder / digest)
        photo.path.write_bytes(content)
    post = Post(given.id or "", given.text, photo)
    check_post(post)
    return post


def _weight(asked: _Asked, given: PostIn) -> float:
    # An explanation takes a call of its own, so larger slices would gain nothing.
    key = None if asked.explain else asked
    return inference.weight(key, given.text, bool(given.image), lettering=asked.lettering)


# Requests that come together share the queries for their model and its thresholds.
_finding = Batcher(_find, lambda *_: 1, size=MOST_REQUESTS, most_waiting=MOST_REQUESTS)
_scoring = Batcher(_score, _weight, size=inference.SLICE, most_waiting=16 * MOST_POSTS)
_attributes = Batcher(
    _predict,
    lambda wanted, given: inference.weight(wanted, given.text, bool(given.image)),
    size=inference.SLICE,
    most_waiting=16 * MOST_POSTS,
)
