"""What the review desk calls. docs/http.md describes the one route that scripts may use too."""

import time
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field, StrictInt

from hateviz.core.errors import BadInputError
from hateviz.core.roles import Person, Role
from hateviz.review.copies import copies_of
from hateviz.review.deciding import IncomingDecision, submit
from hateviz.review.queues import open_queue
from hateviz.review.store import leases
from hateviz.review.store.eligibility import Requester
from hateviz.review.store.queues import Queue
from hateviz.review.supply import Bookmark, next_posts, progress_of
from hateviz.web.context import workspace
from hateviz.web.desk import Desk, explained
from hateviz.web.http import batching
from hateviz.web.http.identity import Reviewer
from hateviz.web.http.routing import new_router, validated

router = new_router()
Hex = Annotated[str, Field(pattern=r"^[0-9a-f]{0,64}$")]


class Decisions(BaseModel):
    """Each is validated alone, so that one bad decision cannot hold up the outbox behind it."""

    decisions: list[dict[str, Any]] = Field(max_length=1000)


class Tab(BaseModel):
    tab: Hex


class Place(BaseModel):
    """`again` brings back the posts skipped before now, or before that many milliseconds since 1970."""

    dataset: str
    queue: str
    model: str | None = None
    other: str | None = None
    tab: Hex = ""
    connection: Hex = ""
    again: Annotated[StrictInt, Field(ge=0, le=10**14)] | bool | None = None


class Wanted(Place):
    """`stamp` is that of the settings and cards that the tab has. Where it is out of date, both come anew.

    `head` is the import as of which it has its replies. A later one may have brought their parents.
    """

    stamp: str = ""
    head: int | None = None
    want: int = Field(default=12, ge=0, le=200)
    holding: list[str] = Field(default=[], max_length=4000)
    resume: list[str] = Field(default=[], max_length=4000)
    previous_tab: Hex | None = None
    bookmark: Bookmark | None = None
    take_over: bool = False


class Grouped(Place):
    """`take` makes the post's near copies this tab's."""

    post: str
    revision: int
    take: bool = False


class Asked(BaseModel):
    dataset: str
    post: str
    model: str


@router.post("/api/review/decisions")
def decide(body: Decisions, person: Reviewer) -> dict[str, Any]:
    sent, malformed = [], []
    for item in body.decisions:
        try:
            sent.append(validated(IncomingDecision, item))
        except BadInputError as error:
            malformed.append({"id": str(item.get("id")), "error": str(error)})
    receipt = submit(workspace(), person, sent)
    refused = [{"id": decision, "error": reason} for decision, reason in receipt.refused.items()]
    return {"stored": receipt.stored, "refused": malformed + refused}


@router.post("/api/review/next")
def supply(body: Wanted, person: Reviewer) -> dict[str, Any]:
    now = int(time.time() * 1000)
    queue, requester = _open(person, body, now)
    if body.take_over or body.previous_tab:
        leases.park(workspace().db, requester.reviewer, None if body.take_over else body.previous_tab)
    desk = Desk(workspace(), queue, person.name, body.model)
    found = next_posts(
        workspace(),
        queue,
        requester,
        **body.model_dump(include={"want", "holding", "resume", "model"}),
        bookmark=body.bookmark,
        audit_share=desk.chosen.audit_share,
        check_share=desk.chosen.check_share,
        renew_cards=body.stamp != desk.stamp or body.head not in (None, desk.head),
    )
    return {
        "now": now,
        "stamp": desk.stamp,
        "settings": desk.settings if body.stamp != desk.stamp else None,
        "bookmark": found.bookmark,
        "lost": found.lost,
        "ending": asdict(found.ending) if found.ending else None,
        "cards": [desk.card(card) for card in found.cards],
        "renewed": [desk.card(card) for card in found.renewed],
    }


@router.post("/api/review/copies")
def copies(body: Grouped, person: Reviewer) -> dict[str, Any]:
    queue, requester = _open(person, body, int(time.time() * 1000))
    source = workspace().posts(queue.dataset)
    stored = source.get(body.post)
    # The copies of an edited post are not those of the text on screen.
    if stored.revision != body.revision or stored.post.near_group is None:
        return {"count": 0, "rows": []}
    found = copies_of(source, queue, requester, stored, take=body.take)
    desk = Desk(workspace(), queue, person.name, None)
    return {"count": found.count, "rows": desk.copies(stored.post, found.shown)}


@router.post("/api/review/progress")
def progress(body: Place, person: Reviewer) -> dict[str, int | None]:
    return progress_of(workspace(), *_open(person, body, int(time.time() * 1000)))


@router.post("/api/review/park")
def park(body: Tab, person: Reviewer) -> dict[str, Any]:
    leases.park(workspace().db, person.name, body.tab)
    return {}


@router.post("/api/review/explain")
async def explain(body: Asked, person: Reviewer) -> dict[str, Any]:
    return await batching.in_turn(
        lambda: explained(workspace(), person.name, body.dataset, body.post, body.model)
    )


def _open(person: Person, place: Place, now: int) -> tuple[Queue, Requester]:
    queue = open_queue(
        workspace(), workspace().posts(place.dataset).dataset, place.queue, place.model, place.other
    )
    if queue.finish == "ruling":
        person.require(Role.LEAD)
    since = now if place.again is True else place.again
    skips_since = datetime.fromtimestamp(since / 1000, UTC) if since else None
    return queue, Requester(person.name, place.tab, place.connection, skips_since)
