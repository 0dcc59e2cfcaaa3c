"""Hand out each decision and change once and in order, from wherever a reader left off."""

import re
from dataclasses import dataclass
from datetime import datetime

from hateviz.core.complaints import Complaint
from hateviz.core.errors import BadInputError
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.database.workspace import OpenWorkspace
from hateviz.live import store
from hateviz.review.store.complaints import changed_by

MOST_DECISIONS = 1000
# An entry's number, the last import that an export saw, and the data set's key.
_CURSOR = re.compile(r"([0-9]{1,18})(?:i([0-9]{1,9}))?(?:k([0-9a-f]{8}))?")


@dataclass(frozen=True, slots=True)
class FeedPage:
    """Each entry comes with its post as it stands now, or None if that has left the data set.

    `complaints` holds, by a decision's id, the reports and appeals that it gave their present status.
    """

    entries: list[tuple[store.Numbered | store.Changed, StoredPost | None]]
    key: str
    last: int
    more: bool
    complaints: dict[str, list[Complaint]]

    def cursor(self, number: int) -> str:
        return f"{number}k{self.key}"

    @property
    def next(self) -> str:
        return self.cursor(self.last)


def read_feed(
    workspace: OpenWorkspace, dataset: str, after: str = "", most: int = MOST_DECISIONS
) -> FeedPage:
    source = workspace.posts(dataset)
    state = store.number_new(source.db, source.dataset, MOST_DECISIONS + 1)
    number, _ = _place(source, state, after or "0")
    found = store.numbered_after(source.db, source.dataset, number, most + 1)
    page = found[:most]
    # Opened again, since an import may have brought a decision's post meanwhile.
    stored = workspace.posts(dataset).by_id(list({each.post_id for each in page}))
    entries = [(each, stored.get(each.post_id)) for each in page]
    decided = [each.decision.id for each in page if isinstance(each, store.Numbered)]
    complaints = changed_by(source.db, source.dataset, decided) if decided else {}
    return FeedPage(entries, state.key, page[-1].number if page else number, len(found) > most, complaints)


def is_cursor(text: str) -> bool:
    return _CURSOR.fullmatch(text) is not None


def latest_cursor(source: Posts) -> str:
    """Take it before opening the posts to be read, so that what changes meanwhile comes again next time."""
    last = 0
    while (
        state := store.number_new(source.db, source.dataset, MOST_DECISIONS)
    ).last >= last + MOST_DECISIONS:
        last = state.last
    return f"{state.last}i{source.dataset.head}k{state.key}"


def changed_since(source: Posts, since: str | datetime) -> tuple[list[str], list[str]]:
    """The ids of the posts that arrived or changed after a cursor or a time, and of those that left."""
    place: int | datetime
    if isinstance(since, datetime):
        place, head = since, None
    else:
        place, head = _place(source, store.number_new(source.db, source.dataset, 0), since)
    if head is None:
        head = store.head_at(source.db, source.dataset, place)
    return store.changed_after(source.db, source.dataset, place, head)


def _place(source: Posts, state: store.FeedState, cursor: str) -> tuple[int, int | None]:
    if (found := _CURSOR.fullmatch(cursor)) is None:
        raise BadInputError(f"{cursor[:40]!r} is not a cursor. Give the `next` of an earlier answer.")
    number, head, key = int(found[1]), int(found[2]) if found[2] else None, found[3]
    is_ours = (key == state.key and number <= state.last) if key else number <= state.keyless
    # Whoever has read nothing yet has nothing to forget.
    if not is_ours and (number or head):
        raise BadInputError(
            f"The cursor {cursor} is not one of {source.dataset.name!r}. It belongs to another data set, or "
            "the workspace was restored from a backup. Forget its labels, and start again with no cursor."
        )
    return number, head
