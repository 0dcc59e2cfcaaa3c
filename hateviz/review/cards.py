"""A post with all that the desk may show beside it, such as what was said around it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hateviz.audit.store.sample import unanswered
from hateviz.core.complaints import Complaint
from hateviz.core.context import context_of
from hateviz.core.label_rules import answers_of, in_force, standing_votes
from hateviz.core.posts import Action, Answers, Decision, Note
from hateviz.database.decisions import decisions_on
from hateviz.database.models import model_named
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.models.store.scores import notes_of, scores_of
from hateviz.review.store.complaints import unanswered_on
from hateviz.review.store.eligibility import Requester
from hateviz.review.store.queues import Queue
from hateviz.review.store.related import around, earlier_hate
from hateviz.review.store.terms import matches_on
from hateviz.review.watching import where

EARLIER, LATER = 3, 2
_MOST_REASONS = 5
_BATCH = 2000


@dataclass(frozen=True, slots=True)
class Context:
    """`parent` is None where the data set lacks that post. The thread's posts are oldest first."""

    parent: StoredPost | None
    parent_id: str
    parent_text: str
    earlier: list[StoredPost]
    later: list[StoredPost]


def context_for(source: Posts, posts: Sequence[StoredPost]) -> list[Context]:
    """Each post's parent, and its neighbours in the thread."""
    parts = [context_of(stored.post.meta) for stored in posts]
    parents = source.by_id([each["parent"] for each in parts if "parent" in each])
    return [
        Context(
            parents.get(each.get("parent", "")),
            each.get("parent", ""),
            each.get("parent_text", ""),
            *around(source, stored, EARLIER, LATER),
        )
        for stored, each in zip(posts, parts, strict=True)
    ]


@dataclass(frozen=True, slots=True)
class Card:
    """`votes` is filled only for adjudication. A `blind` post's score and label must stay off the screen.

    `answers` are filled in at the start: the agreed ones for a lead who adjudicates, or the reviewer's own.
    `why` names its watched terms, and its reports and appeals that have no answer yet.
    `earlier_hate` counts its author's posts that were decided so, unless it is blind or has no author.
    """

    stored: StoredPost
    earlier_hate: int | None
    votes: Sequence[Decision]
    context: Context
    blind: bool
    unread: str | None
    answers: Answers
    why: Sequence[str]


def cards_for(
    source: Posts,
    queue: Queue,
    requester: Requester,
    row_ids: Sequence[int],
    blind: Collection[int],
    model: str | None,
) -> list[Card]:
    if not row_ids:
        return []
    db = source.db
    with db.read() as connection:
        posts = source.load(connection, row_ids)
    revision_ids = [stored.revision_id for stored in posts]

    def judged(name: str | None) -> dict[int, float]:
        scores = scores_of(db, model_named(db, name), revision_ids) if name else {}
        return {revision_id: score.judged for revision_id, score in scores.items()}

    scores, other_scores = judged(model), judged(queue.which.other_model)
    unread = notes_of(db, model_named(db, model), Note.UNREAD, revision_ids) if model else {}
    ruling = queue.finish == "ruling"
    decided = [stored.revision_id for stored in posts if ruling or stored.reviews]
    history = decisions_on(db, queue.dataset, decided) if decided else {}
    reasons = why_queued(source, revision_ids)
    hate = earlier_hate(
        source, [stored for row, stored in zip(row_ids, posts, strict=True) if row not in blind]
    )
    cards = []
    for row_id, stored, context in zip(row_ids, posts, context_for(source, posts), strict=True):
        if row_id not in blind:
            stored.score = scores.get(stored.revision_id)
            stored.other_score = other_scores.get(stored.revision_id)
        made, note = history.get(stored.revision_id, []), unread.get(stored.revision_id)
        votes = _positions(made) if ruling else []
        answers = stored.post.answers if ruling else answers_of(requester.reviewer, made)
        why = [] if row_id in blind else reasons[stored.revision_id]
        cards.append(
            Card(stored, hate.get(stored.revision_id), votes, context, row_id in blind, note, answers, why)
        )
    return cards


def why_queued(source: Posts, revision_ids: Collection[int]) -> dict[int, list[str]]:
    """By revision id: a line for each watched term, and for the reports and appeals with no answer yet."""
    matches = matches_on(source.db, revision_ids)
    complaints = unanswered_on(source.db, source.dataset, revision_ids)
    return {at: _why(matches.get(at, {}), complaints.get(at, [])) for at in revision_ids}


def why_listed(source: Posts, post_ids: Sequence[str]) -> dict[str, list[str]]:
    """The same lines by post id. A post that waits for a blind label has none, as at the desk."""
    blind = set(unanswered(source.db, source.dataset))
    found: dict[str, list[str]] = {post_id: [] for post_id in post_ids}
    for start in range(0, len(post_ids), _BATCH):
        shown = source.by_id([each for each in post_ids[start : start + _BATCH] if each not in blind])
        reasons = why_queued(source, [stored.revision_id for stored in shown.values()])
        found |= {post_id: reasons[stored.revision_id] for post_id, stored in shown.items()}
    return found


def _why(matches: dict[str, set[bool]], complaints: list[Complaint]) -> list[str]:
    lines = [f"Watched term “{term}” {where(places)}." for term, places in matches.items()]
    said = Counter((each.kind, each.reason) for each in complaints)
    for (kind, reason), count in said.most_common(_MOST_REASONS):
        what = f"A user's {kind}" if count == 1 else f"{count:,} {kind}s by users"
        lines.append(f"{what}: “{reason}”" if reason else f"{what}, with no reason given.")
    if len(said) > _MOST_REASONS:
        lines.append(f"Further reasons that are not shown: {len(said) - _MOST_REASONS:,}.")
    return lines


def _positions(history: list[Decision]) -> list[Decision]:
    """The standing votes, and every "unsure", escalation and ruling."""
    said = (Action.UNSURE, Action.ESCALATE, Action.ADJUDICATE)
    return [*standing_votes(history), *(made for made in in_force(history) if made.action in said)]
