"""A post's near copies as the desk offers them, and what differs in each."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.review.store.eligibility import Requester
from hateviz.review.store.leases import lease_too
from hateviz.review.store.queues import Queue
from hateviz.review.store.related import open_copies

MOST_COPIES = 200
_PREVIEWED = 3
# Words beside a difference. More that are the same are left out.
_AROUND = 3
_WORD = re.compile(r"(?:[\u0e00-\u0eff\u3000-\u9fff]|[^\s\u0e00-\u0eff\u3000-\u9fff]+)\s*")


@dataclass(frozen=True, slots=True)
class OpenCopies:
    """`shown` holds all `count` of them once they are the reviewer's, and until then the first few."""

    count: int
    shown: list[StoredPost]


class Piece(NamedTuple):
    """A range of the copy's text, or of the original's where it is `dropped`."""

    kind: Literal["same", "added", "dropped", "gap"]
    start: int = 0
    end: int = 0


def copies_of(source: Posts, queue: Queue, requester: Requester, of: StoredPost, *, take: bool) -> OpenCopies:
    """Never audited or appealed posts, or those that others hold. `take` leases them to the tab."""
    rows = open_copies(source.db, queue, requester, of, MOST_COPIES)
    if take and rows:
        held = lease_too(source.db, queue, requester, rows)
        rows = {revision_id: row for revision_id, row in rows.items() if revision_id in held}
    with source.db.read() as connection:
        return OpenCopies(
            len(rows), source.load(connection, list(rows.values())[: None if take else _PREVIEWED])
        )


def differences(original: str, copy: str) -> list[Piece]:
    """Every word that differs, among a few that do not."""
    old, new = list(_WORD.finditer(original)), list(_WORD.finditer(copy))
    matcher = SequenceMatcher(None, [word[0].strip() for word in old], [word[0].strip() for word in new])
    pieces = []
    for kind, old_start, old_end, start, end in matcher.get_opcodes():
        if kind != "equal":
            pieces += _piece("dropped", old[old_start:old_end]) + _piece("added", new[start:end])
            continue
        # Words stay only on a side that has a difference.
        head = start + _AROUND if start or old_start else start
        tail = end - _AROUND if end < len(new) or old_end < len(old) else end
        if tail - head > 1:
            pieces += [*_piece("same", new[start:head]), Piece("gap"), *_piece("same", new[tail:end])]
        else:
            pieces += _piece("same", new[start:end])
    return pieces


def _piece(kind: Literal["same", "added", "dropped"], words: list[re.Match[str]]) -> list[Piece]:
    return [Piece(kind, words[0].start(), words[-1].end())] if words else []
