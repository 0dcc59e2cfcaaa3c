"""Take a user's report or appeal, and find those that nobody on the team may hear."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass

from hateviz.accounts.store import all_accounts
from hateviz.core.complaints import Complaint, ComplaintKind
from hateviz.core.roles import Role
from hateviz.database.columns import now
from hateviz.database.posts.reading import Posts
from hateviz.review.store import complaints as store
from hateviz.review.store.team import active_reviewers

NOBODY_LEFT = (
    "Everyone on the team has already decided this post. It waits for a new reviewer or a lead's ruling."
)


@dataclass(frozen=True, slots=True)
class Lodged:
    """`label` is the post's current one. With `nobody_left`, no known reviewer may hear the complaint."""

    complaint: Complaint
    is_new: bool
    label: int | None
    nobody_left: bool


def lodge(
    source: Posts, post_id: str, kind: ComplaintKind, reason: str = "", reference: str | None = None
) -> Lodged:
    """Put the post in the queue of reports and appeals. A retry gives the first complaint as it stands now.

    A retry has the same reference or, with none, the same reason on the same revision.
    """
    stored = source.get(post_id)
    same = f"reference {reference}" if reference else f"revision {stored.revision} {reason}"
    key = hashlib.sha256(same.encode()).hexdigest()[:32]
    given = Complaint(kind, reference, reason, now(), "open")
    complaint, is_new = store.add_complaint(source.db, source.dataset, stored.revision_id, key, given)
    nobody_left = complaint.status == "open" and bool(decided_by_everyone(source, [post_id]))
    return Lodged(complaint, is_new, stored.post.label, nobody_left)


def decided_by_everyone(source: Posts, post_ids: Collection[str], *present: str) -> list[str]:
    """Those of these posts that the whole team has decided, with any newcomers who are `present`."""
    deciders = store.deciders_of(source.db, source.dataset, post_ids)
    if not any(deciders.values()):
        return []
    team = _team(source).union(present)
    return [post_id for post_id, names in deciders.items() if team and team <= names]


def _team(source: Posts) -> set[str]:
    """A platform's token belongs to a lead's account, so a lead counts only after deciding a post here."""
    active, accounts = active_reviewers(source), all_accounts(source.db)
    if not accounts:
        return active
    return {each.name for each in accounts if each.role is Role.REVIEWER or each.name in active}
