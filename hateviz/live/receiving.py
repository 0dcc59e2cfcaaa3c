"""Store the posts that a pipeline sends, each once."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hateviz.core.disk import disk_errors
from hateviz.core.posts import Post
from hateviz.database.posts.contents import API_SOURCE
from hateviz.database.posts.merging import Incoming, Outcome
from hateviz.database.workspace import OpenWorkspace
from hateviz.live.store import await_scores, drop_import
from hateviz.review.watching import NEW_TEXTS, search_some

__all__ = ["Arrival", "Outcome", "receive"]


@dataclass(frozen=True, slots=True)
class Arrival:
    """`photo` is the file that `post.photo` names. It is written only if the post is stored."""

    post: Post
    photo: bytes | None = None


def receive(workspace: OpenWorkspace, dataset: str, arrivals: Sequence[Arrival]) -> list[Outcome]:
    """Merge by id, in order, as an import does. When this returns, the posts would survive a power cut."""
    outcomes = [Outcome.REPEATED_ID] * len(arrivals)
    # An import takes each id once, so another version of a post waits for the next.
    while left := [place for place, outcome in enumerate(outcomes) if outcome is Outcome.REPEATED_ID]:
        latest: dict[str, tuple[Post, Outcome]] = {}
        merged = _import(workspace, dataset, [arrivals[place] for place in left])
        for place, outcome in zip(left, merged, strict=True):
            post = arrivals[place].post
            if outcome is Outcome.REPEATED_ID and latest[post.id][0] == post:
                before = latest[post.id][1]
                outcome = before if before in (Outcome.PURGED, Outcome.REPEATED_ID) else Outcome.UNCHANGED
            outcomes[place], latest[post.id] = outcome, (post, outcome)
    return outcomes


def _import(workspace: OpenWorkspace, dataset: str, arrivals: list[Arrival]) -> list[Outcome]:
    with disk_errors("The posts were not stored."), workspace.importing(dataset, API_SOURCE) as writer:
        outcomes = writer.add([Incoming(arrival.post) for arrival in arrivals])
        for arrival, outcome in zip(arrivals, outcomes, strict=True):
            if arrival.photo and outcome not in (Outcome.PURGED, Outcome.REPEATED_ID):
                _flush(workspace.photos.add(arrival.photo).path)
        counts = {"imported": writer.counts[Outcome.NEW], "updated": writer.counts[Outcome.UPDATED]}
        if any(counts.values()):
            await_scores(workspace.db, writer.dataset, writer.id, [each.post.id for each in arrivals])
            search_some(workspace.posts(writer.publish(summary=counts)), NEW_TEXTS)
        else:
            drop_import(workspace.db, writer.id)
    return outcomes


def _flush(file: Path) -> None:
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())
    # A new file's name is part of its folder, which Windows cannot open.
    for folder in file.parents[:3] if os.name == "posix" else ():
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
