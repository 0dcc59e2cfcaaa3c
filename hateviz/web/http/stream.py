"""Posts in, decisions out: the routes for a live pipeline."""

import json
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field, JsonValue, SkipValidation, StrictInt
from starlette.exceptions import HTTPException

from hateviz.core.answers import as_fields
from hateviz.core.errors import BadInputError, describe
from hateviz.core.posts import Action, Post, Split
from hateviz.database.changes import ChangeAction
from hateviz.database.models import StoredModel
from hateviz.database.posts.merging import Outcome
from hateviz.formats.limits import MAX_TEXT_CHARACTERS
from hateviz.formats.mapping.values import as_id, as_json
from hateviz.live.feed import MOST_DECISIONS, read_feed
from hateviz.live.receiving import Arrival, receive
from hateviz.live.scoring import arrival_scorer, arrival_weight, score_now
from hateviz.live.store import Changed
from hateviz.ml.predictors.contract import Prediction
from hateviz.models import inference
from hateviz.models.catalogue import active_model
from hateviz.models.explaining import check_post
from hateviz.models.scoring import stored_predictions
from hateviz.web.context import workspace
from hateviz.web.http.batching import Batcher
from hateviz.web.http.complaints import FedComplaint
from hateviz.web.http.identity import LEADS_ONLY
from hateviz.web.http.routing import MOST_BYTES, new_router, validated
from hateviz.web.http.scoring import IMAGE, read_image

MOST_POSTS = 1000
router = new_router(public=True)

Name = str | StrictInt | None


class NewPost(BaseModel):
    """Any other field is kept as metadata."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue]

    id: str | StrictInt = Field(description="The same id with another text or photo makes a new revision.")
    text: str | None = None
    image: str | None = Field(default=None, description=IMAGE)
    time: datetime | None = Field(default=None, description="UTC, unless it names a zone.")
    split: Split | None = None
    label: Literal[0, 1] | None = Field(default=None, description="The label that it already has.")
    parent: Name = Field(default=None, description="The id of the post that it replies to.")
    parent_text: str | None = Field(default=None, description="For a parent that is not sent as a post.")
    thread: Name = None
    author: Name = None
    source: Name = None
    url: str | None = Field(default=None, description="Shown, and never fetched.")
    meta: dict[str, JsonValue] | None = None


class NewPosts(BaseModel):
    model_config = ConfigDict(extra="forbid")

    # Each is validated alone, so that one bad post costs only itself.
    posts: list[SkipValidation[NewPost]] = Field(min_length=1, max_length=MOST_POSTS)
    score: bool = Field(
        default=False, description="Wait for the active model's scores, and answer with them."
    )


class ActiveScore(BaseModel):
    """What the active model says of a stored post."""

    model: str | None = None
    score: float | None = None
    flagged: bool | None = None
    unread: str | None = Field(
        default=None, description="What the model could not read. The post is flagged."
    )
    score_error: str | None = Field(
        default=None, description="Why it has no score. It is stored all the same."
    )


class Received(ActiveScore):
    """A refused post has an `error`. Sending it again will not help. The score's fields come if asked for."""

    id: str | None
    status: Literal["new", "updated", "unchanged", "refused"]
    error: str | None = None


class Receipt(BaseModel):
    results: list[Received]


class PostOut(ActiveScore):
    """A post as it stands now. Its `score` is null until the active model has scored it."""

    id: str
    revision: int
    text: str
    image_sha256: str | None
    time: datetime | None
    split: Split | None
    label: int | None = Field(description="The label that it came with.")
    meta: dict[str, Any]
    current_label: int | None
    current_details: dict[str, int] = {}
    current_answers: dict[str, Any] = {}
    adjudicated: bool
    disputed: bool


class FedDecision(BaseModel):
    """A decision, or a change that none made. The `current_` fields say how its post stands now."""

    cursor: str
    id: str
    post: str
    revision: int
    reviewer: str = ""
    action: Action | ChangeAction
    label: int | None = Field(default=None, description="What this decision says.")
    details: dict[str, int] = {}
    answers: dict[str, Any] = {}
    left_open: list[str] = []
    scheme_version: int | None = None
    reason: str = ""
    undoes: str | None = None
    queue: str = ""
    guidelines_version: int | None = None
    made_at: datetime
    imported: bool
    current_label: int | None = None
    current_details: dict[str, int] = {}
    current_answers: dict[str, Any] = {}
    adjudicated: bool = False
    disputed: bool = False
    purged: bool = Field(default=False, description="The post has left, by a purge or an undone import.")
    complaints: list[FedComplaint] = Field(default=[], description="Reports and appeals whose status it set.")


class Feed(BaseModel):
    decisions: list[FedDecision]
    next: str = Field(description="Send it as `after`, once these decisions are dealt with.")
    more: bool = Field(description="Whether further decisions are already waiting.")


@router.post(
    "/api/v1/datasets/{dataset:path}/posts",
    dependencies=[LEADS_ONLY],
    response_model_exclude_unset=True,
    openapi_extra={MOST_BYTES: 50_000_000},
)
async def add_posts(dataset: str, body: NewPosts) -> Receipt:
    """Store each post once, and have the active model score it. For leads.

    It answers when the posts are on disk, with one result a post, in order. A new name makes a data set.
    """
    (stored,) = await _arriving.run(dataset, [body.posts])
    results = [result for result, _ in stored]
    if body.score:
        scores = iter(await _scores(dataset, [post for _, post in stored if post]))
        results = [
            result.model_copy(update=(next(scores) if post else ActiveScore()).model_dump())
            for result, post in stored
        ]
    arrival_scorer.wake()
    return Receipt(results=results)


@router.get("/api/v1/datasets/{dataset:path}/posts/{post_id:path}", dependencies=[LEADS_ONLY])
def read_post(dataset: str, post_id: str) -> PostOut:
    """A stored post, with the active model's score and its current label. For leads."""
    stored, model = workspace().posts(dataset).get(post_id), active_model(workspace())
    post, (found,) = stored.post, stored_predictions(workspace(), model, [stored.revision_id]).values()
    fields: dict[str, Any] = _active_score(model, found).model_dump() | as_fields(post.answers, "current_")
    return PostOut(
        **fields,
        id=post.id,
        revision=stored.revision,
        text=post.text,
        image_sha256=post.photo.digest if post.photo else None,
        time=post.time,
        split=post.split,
        label=stored.original_label,
        meta=dict(post.meta),
        current_label=post.label,
        adjudicated=stored.adjudicated,
        disputed=stored.disputed,
    )


@router.get("/api/v1/datasets/{dataset:path}/decisions", dependencies=[LEADS_ONLY])
def decisions(
    dataset: str, after: str = "", limit: Annotated[int, Query(ge=1, le=MOST_DECISIONS)] = MOST_DECISIONS
) -> Feed:
    """Every decision exactly once, oldest first, with purges and other changes of a label. For leads."""
    page = read_feed(workspace(), dataset, after, limit)
    fed = []
    for each, stored in page.entries:
        cursor = page.cursor(each.number)
        fields: dict[str, Any] = {"post": each.post_id, "imported": each.imported, "purged": stored is None}
        if isinstance(each, Changed):
            fields |= {"id": cursor, "action": each.action, "made_at": each.made_at}
            fields["revision"] = stored.revision if stored else 0
        else:
            fields |= asdict(each.decision) | as_fields(each.decision.answers) | {"revision": each.revision}
            fields["complaints"] = page.complaints.get(each.decision.id, [])
        if stored:
            fields |= {"current_label": stored.post.label, **as_fields(stored.post.answers, "current_")}
            fields |= {"adjudicated": stored.adjudicated, "disputed": stored.disputed}
        fed.append(FedDecision(cursor=cursor, **fields))
    return Feed(decisions=fed, next=page.next, more=page.more)


async def _scores(dataset: str, posts: list[Post]) -> list[ActiveScore]:
    """The posts are on disk by now, so no failure here may fail the request."""
    try:
        return await _scoring.run(dataset, posts) if posts else []
    except HTTPException:
        return [ActiveScore(score_error="Too much is waiting, so it is scored later.")] * len(posts)


def _score(dataset: str, posts: list[Post]) -> list[ActiveScore]:
    try:
        model = active_model(workspace())
        return [_active_score(model, found) for found in score_now(workspace(), model, dataset, posts)]
    except Exception as error:
        return [ActiveScore(score_error=describe(error))] * len(posts)


def _active_score(model: StoredModel, found: Prediction) -> ActiveScore:
    if (given := found.score) is None:
        return ActiveScore(model=model.name, score_error=found.error or None)
    flagged = given.score >= model.threshold or bool(given.unread)
    return ActiveScore(model=model.name, score=given.score, flagged=flagged, unread=given.unread)


def _store(dataset: str, requests: list[list[Any]]) -> list[list[tuple[Received, Post | None]]]:
    """Each result, with its post unless that was refused."""
    answers, good = [], []
    for request in requests:
        firsts: dict[str, Post] = {}
        answers.append(
            results := [Received(id=_id_in(given), status="refused", error=None) for given in request]
        )
        for given, result in zip(request, results, strict=True):
            try:
                arrival = _arrival(given)
                if firsts.setdefault(arrival.post.id, arrival.post) != arrival.post:
                    raise BadInputError("An earlier post of this request has the same id.")
                good.append((arrival, result))
            except BadInputError as error:
                result.error = str(error)
    outcomes = receive(workspace(), dataset, [arrival for arrival, _ in good])
    kept: dict[int, Post] = {}
    for (arrival, result), outcome in zip(good, outcomes, strict=True):
        if outcome is Outcome.PURGED:
            result.error = "This post, or its content, was purged and may not return."
        else:
            result.status, kept[id(result)] = _STATUSES[outcome], arrival.post
    return [[(result, kept.get(id(result))) for result in results] for results in answers]


def _id_in(given: Any) -> str | None:
    found = given.get("id") if isinstance(given, dict) else None
    return str(as_json(found)) if type(found) in (str, int) else None


def _arrival(given: Any) -> Arrival:
    if not isinstance(given, dict):
        raise BadInputError("A post is an object, with an `id` and a `text` or an `image`.")
    try:
        new = validated(NewPost, as_json(given))
        post_id = as_id(new.id)
        time = new.time and new.time.replace(tzinfo=new.time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError, RecursionError) as error:
        raise BadInputError(f"The post cannot be read: {str(error).rstrip('.')}.") from None
    if not post_id:
        raise BadInputError("id: It is empty.")
    own = {"id", "text", "image", "time", "split", "label", "meta"}
    meta = (new.meta or {}) | new.model_dump(exclude=own, exclude_none=True)
    if len(json.dumps(meta, ensure_ascii=False)) > 2 * MAX_TEXT_CHARACTERS:
        raise BadInputError(f"Its metadata has more than {2 * MAX_TEXT_CHARACTERS:,} characters.")
    digest, content = read_image(new.image) if new.image else (None, None)
    photo = workspace().photos.photo(digest) if digest else None
    post = Post(post_id, new.text or "", photo, new.split, new.label, time=time, meta=meta)
    check_post(post)
    return Arrival(post, content)


_STATUSES: dict[Outcome, Literal["new", "updated", "unchanged"]] = {
    Outcome.NEW: "new",
    Outcome.UPDATED: "updated",
    Outcome.UNCHANGED: "unchanged",
}
# Requests that come while one is being written share the next commit.
_arriving = Batcher(_store, lambda _, posts: len(posts), size=MOST_POSTS, most_waiting=10 * MOST_POSTS)
_scoring = Batcher(
    _score,
    lambda _, post: arrival_weight(post),
    size=inference.SLICE,
    most_waiting=4 * MOST_POSTS,
)
