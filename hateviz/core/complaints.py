"""A user's report or appeal, and which decisions answer it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from hateviz.core.label_rules import Verdict, in_force
from hateviz.core.posts import Action, Decision

ComplaintKind = Literal["report", "appeal"]
# It waits for a reviewer, waits for a lead, or is answered for or against the user.
ComplaintStatus = Literal["open", "escalated", "accepted", "rejected"]
UNANSWERED: tuple[ComplaintStatus, ...] = ("open", "escalated")


@dataclass(frozen=True, slots=True)
class Complaint:
    """A report says that a post is hate, and an appeal that it is not. `reference` is the platform's own."""

    kind: ComplaintKind
    reference: str | None
    reason: str
    received_at: datetime
    status: ComplaintStatus


def status_of(
    kind: ComplaintKind, before: Sequence[Decision], since: Sequence[Decision], verdict: Verdict
) -> ComplaintStatus:
    """From the decisions that came before the complaint and since, and the post's verdict after them all."""
    standing = {made.id for made in in_force([*before, *since]) if made.action is not Action.SKIP}
    had_decided = {made.reviewer for made in before if made.id in standing}
    # The audit sample is blind, so whoever decided the post there has not seen the complaint.
    heard = [made for made in since if made.id in standing and made.queue != "audit"]
    if not any(made.action is Action.ADJUDICATE for made in heard):
        fresh = [made for made in heard if made.reviewer not in had_decided]
        labels = {made.label for made in fresh if made.action is Action.VOTE}
        if not labels and not any(made.action is Action.ESCALATE for made in fresh):
            return "open"
        if verdict.disputed or verdict.escalated or (verdict.adjudicated and labels != {verdict.label}):
            return "escalated"
    if verdict.label is None:
        return "open"
    return "accepted" if verdict.label == int(kind == "report") else "rejected"
