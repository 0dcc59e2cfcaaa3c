"""Check and store the decisions that a browser or a script sends, each exactly once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from hateviz.core.answers import read_answers, with_details, without_marks
from hateviz.core.errors import BadInputError, NotAllowedError, NotFoundError
from hateviz.core.label_rules import checked
from hateviz.core.posts import Action, Answers, Decision
from hateviz.core.roles import Person, Role
from hateviz.core.scheme import Kind, Scheme, ever_asked
from hateviz.database.columns import now
from hateviz.database.posts.datasets import Dataset, get_dataset
from hateviz.database.workspace import OpenWorkspace
from hateviz.review.copies import MOST_COPIES
from hateviz.review.store.eligibility import Requester
from hateviz.review.store.leases import record_and_release
from hateviz.review.store.related import decided_alone
from hateviz.review.store.schemes import scheme_versions
from hateviz.review.store.team import Revision, authors_of, revisions_of, texts_of

_REFUSALS = (BadInputError, NotAllowedError, NotFoundError)
_PER_COMMIT = 400


class Target(BaseModel):
    """Without a revision, the post as it is now."""

    model_config = ConfigDict(allow_inf_nan=False)

    post: str = Field(min_length=1)
    revision: int | None = None


class IncomingDecision(Target):
    """One key press. Browsers keep these across upgrades, so format 1 must stay readable.

    `made_at` is in milliseconds since 1970. Each of `copies` gets the same decision, under an id
    made from this one's. They must be its near copies, and audited or appealed ones are passed over.
    There is no field for the reviewer: that comes from the sign-in.
    With a `scheme_version`, that version's required questions must be among the `answers`, and its other
    questions count as left open. `details` holds answers to yes/no questions.
    """

    format: Literal[1] = 1
    id: str = Field(pattern=r"^[A-Za-z0-9_-]{8,64}$")
    dataset: str = Field(min_length=1)
    action: Action
    label: Literal[0, 1] | None = None
    details: dict[str, Literal[0, 1]] = {}
    reason: str = Field(default="", max_length=2000)
    undoes: str | None = Field(default=None, max_length=64)
    made_at: int | None = Field(default=None, ge=0, le=10**14)
    queue: str = Field(default="api", max_length=100)
    tab: str = Field(default="", pattern=r"^[0-9a-f]{0,64}$")
    guidelines_version: int | None = Field(default=None, ge=1, lt=2**31)
    seen_model: str | None = Field(default=None, max_length=200)
    seen_score: float | None = Field(default=None, ge=0, le=1)
    seen_label: bool = False
    answers: dict[str, Any] = {}
    scheme_version: int | None = Field(default=None, ge=1, lt=2**31)
    copies: list[Target] = Field(default=[], max_length=MOST_COPIES)


@dataclass(slots=True)
class DecisionReceipt:
    """`stored` holds the ids that are committed, now or earlier.

    `refused` says why each other one never will be.
    """

    stored: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)


def submit(workspace: OpenWorkspace, person: Person, sent: Sequence[IncomingDecision]) -> DecisionReceipt:
    """Store the valid decisions, each once. The receipt says which were refused, and why."""
    receipt = DecisionReceipt()
    for (name, tab), group in groupby(sent, lambda item: (item.dataset, item.tab)):
        items = list(group)
        try:
            dataset = get_dataset(workspace.db, name)
        except NotFoundError as error:
            receipt.refused |= {item.id: str(error) for item in items}
        else:
            _submit_to(workspace, dataset, person, Requester(person.name, tab), items, receipt)
    return receipt


def _submit_to(
    workspace: OpenWorkspace,
    dataset: Dataset,
    person: Person,
    requester: Requester,
    items: list[IncomingDecision],
    receipt: DecisionReceipt,
) -> None:
    revisions: dict[tuple[str, int | None], Revision] = {}
    post_ids = {target.post for item in items for target in (item, *item.copies)}
    for revision in revisions_of(workspace.db, dataset, post_ids):
        revisions[revision.post_id, revision.number] = revisions[revision.post_id, None] = revision
    named = [
        _copy_id(decision_id, place)
        for item in items
        for decision_id in filter(None, (item.id, item.undoes))
        for place in range(1 + len(item.copies))
    ]
    authors = authors_of(workspace.db, dataset, named)
    copies = (revisions.get((copy.post, copy.revision)) for item in items for copy in item.copies)
    alone = decided_alone(workspace.db, [each.id for each in copies if each], shown=True)

    answering = [item for item in items if item.answers or item.details or item.scheme_version]
    schemes = scheme_versions(workspace.posts(dataset)) if answering else []
    asked_of = (revisions.get((item.post, item.revision)) for item in answering)
    texts = texts_of(workspace.db, [each.id for each in asked_of if each]) if answering else {}

    waiting: list[tuple[int, Decision]] = []
    for item in items:
        try:
            own, *others = _decisions(item, dataset, person, revisions, schemes, texts)
            # A copy may have been drawn for the audit or appealed since. It then has nothing to undo either.
            made = [
                own,
                *(
                    (at, one)
                    for at, one in others
                    if (one.undoes in authors if one.undoes else at not in alone)
                ),
            ]
            _check_ids(made, authors)
        except _REFUSALS as error:
            receipt.refused[item.id] = str(error)
            continue
        authors |= {decision.id: (person.name, revision_id) for revision_id, decision in made}
        waiting += made
        receipt.stored.append(item.id)
        # A post and its copies always commit together.
        if len(waiting) >= _PER_COMMIT:
            record_and_release(workspace.db, dataset, requester, waiting)
            waiting = []
    if waiting:
        record_and_release(workspace.db, dataset, requester, waiting)


def _decisions(
    item: IncomingDecision,
    dataset: Dataset,
    person: Person,
    revisions: dict[tuple[str, int | None], Revision],
    schemes: list[Scheme],
    texts: dict[int, str],
) -> list[tuple[int, Decision]]:
    if item.action is Action.ADJUDICATE:
        person.require(Role.LEAD)
    if (first := revisions.get((item.post, item.revision))) is None:
        raise NotFoundError(f"{dataset.name!r} has no post {item.post!r}, or not that revision of it.")
    # A clock that runs ahead must not put this vote after the ones that its reviewer makes next.
    made_at = now() if item.made_at is None else min(now(), datetime.fromtimestamp(item.made_at / 1000, UTC))
    same = item.model_dump(include={"label", "reason", "queue", "guidelines_version"})
    same |= item.model_dump(include={"seen_model", "seen_score", "seen_label", "scheme_version"})
    same["answers"], same["left_open"] = _answers(item, schemes, texts.get(first.id, ""))

    made = []
    for place, target in enumerate((item, *item.copies)):
        # A copy may have been purged since it was shown, and a purged post is in no group.
        if (revision := revisions.get((target.post, target.revision))) is None or (place and revision.erased):
            continue
        if (
            place
            and not item.undoes
            and (first.near_group is None or revision.near_group != first.near_group)
        ):
            raise BadInputError(f"Post {target.post!r} is no near copy of {item.post!r}.")
        undoes = item.undoes and _copy_id(item.undoes, place)
        decision = Decision(
            _copy_id(item.id, place), person.name, item.action, made_at, undoes=undoes, **same
        )
        if revision.content_key != first.content_key:
            decision = replace(decision, answers=without_marks(decision.answers))
        made.append((revision.id, checked(decision)))
    return made


def _answers(item: IncomingDecision, schemes: list[Scheme], text: str) -> tuple[Answers, tuple[str, ...]]:
    """Its answers, and the questions left open. The scheme may have changed while it waited in a browser."""
    asked = ever_asked(schemes)
    taken = (name for name, question in asked.items() if question.kind is not Kind.YES_NO)
    answers = with_details(read_answers(item.answers, text), item.details, taken)
    for name, answer in answers.items():
        if name not in asked:
            raise BadInputError(f"The label scheme has no question named {name!r}.")
        if not asked[name].allows(answer):
            raise BadInputError(
                f"{answer!r} is no answer to {name!r}, which is of the kind {asked[name].kind}."
            )
    if not item.scheme_version:
        return answers, ()
    scheme = next((each for each in schemes if each.version == item.scheme_version), None)
    if scheme is None:
        raise BadInputError(f"The label scheme has no version {item.scheme_version}.")
    if item.label is None:
        return answers, ()
    if missing := scheme.unanswered(item.label, answers, text):
        raise BadInputError(f"The question {missing[0]!r} needs an answer.")
    return answers, tuple(each.name for each in scheme.questions if each.name not in answers)


def _check_ids(made: list[tuple[int, Decision]], authors: dict[str, tuple[str, int]]) -> None:
    for revision_id, decision in made:
        here = (decision.reviewer, revision_id)
        if authors.get(decision.id, here) != here:
            raise BadInputError(f"The id {decision.id!r} already belongs to another decision.")
        if decision.undoes is not None and authors.get(decision.undoes) != here:
            raise NotAllowedError("You can undo only a decision of your own on the same post.")


def _copy_id(decision_id: str, place: int) -> str:
    return f"{decision_id}.{place}" if place else decision_id
