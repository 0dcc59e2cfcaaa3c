"""What is wrong with a data set before any model sees it."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from hateviz.analysis.duplicates import photo_families, text_families
from hateviz.analysis.findings import Finding, keep, recall
from hateviz.analysis.sampling import sample_note, unscored_sample
from hateviz.analysis.shortcuts import Shift, Shortcut, find_shifts, find_shortcuts
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Post, Split
from hateviz.core.progress import Progress, silent
from hateviz.database.posts.reading import Posts
from hateviz.database.posts.samples import labels_version
from hateviz.jobs.running import JobRun, job_kind

HEALTH_POSTS = 100_000


@dataclass(frozen=True, slots=True)
class Copies:
    """Posts that are the same or nearly so, with each one's split and label."""

    post_ids: tuple[str, ...]
    splits: tuple[Split, ...]
    labels: tuple[int | None, ...]


@dataclass(frozen=True, slots=True)
class SplitCounts:
    split: Split
    posts: int
    labelled: int
    hate: int


@dataclass(frozen=True, slots=True)
class Health:
    """`shared_texts` and `shared_photos` cross splits. `conflicts` agree in text and photo but not label."""

    splits: tuple[SplitCounts, ...]
    shared_texts: tuple[Copies, ...]
    shared_photos: tuple[Copies, ...]
    conflicts: tuple[Copies, ...]
    shortcuts: tuple[Shortcut, ...]
    shifts: tuple[Shift, ...]


def check_health(posts: Sequence[Post], progress: Progress = silent) -> Health:
    """A post with no split counts as a training post, since it trains."""
    texts = text_families([post.text for post in posts], progress)
    photos = photo_families([post.photo for post in posts], progress)
    progress("Testing words", 0, None)
    by_split = {split: [post for post in posts if _split(post) == split] for split in Split}
    labelled = {
        split: [post for post in found if post.label is not None] for split, found in by_split.items()
    }
    training = labelled[Split.TRAIN]
    both = [None if pair == (-1, -1) else pair for pair in zip(texts, photos, strict=True)]
    return Health(
        splits=tuple(
            SplitCounts(split, len(found), len(labelled[split]), sum(post.label == 1 for post in found))
            for split, found in by_split.items()
            if found
        ),
        shared_texts=_across_splits(posts, texts),
        shared_photos=_across_splits(posts, photos),
        conflicts=tuple(copies for copies in _copies(posts, both) if {0, 1} <= set(copies.labels)),
        shortcuts=tuple(find_shortcuts(training or [*labelled[Split.DEV], *labelled[Split.TEST]])),
        shifts=tuple(
            shift
            for split in (Split.TEST, Split.DEV)
            for shift in find_shifts(training, labelled[split], split)
        ),
    )


@job_kind("health")
def health_job(run: JobRun, dataset: str) -> dict[str, Any]:
    return {"notes": list(report_health(run.workspace.posts(dataset), run.progress).notes)}


@dataclass(frozen=True, slots=True)
class HealthReport:
    health: Health
    notes: tuple[str, ...]


def report_health(source: Posts, progress: Progress = silent) -> HealthReport:
    """Check a data set's health, and keep the report."""
    version = labels_version(source)
    stored, total = unscored_sample(source, PostFilter(), HEALTH_POSTS)
    notes = tuple(f"{note} Copies outside it are not seen." for note in sample_note(len(stored), total))
    report = HealthReport(check_health([each.post for each in stored], progress), notes)
    keep(source, "health", report, version)
    return report


def kept_health(source: Posts) -> Finding[HealthReport] | None:
    return recall(source, "health", HealthReport, labels_version(source))


def _split(post: Post) -> Split:
    return post.split or Split.TRAIN


def _across_splits(posts: Sequence[Post], families: Sequence[int]) -> tuple[Copies, ...]:
    found = _copies(posts, [None if family < 0 else family for family in families])
    return tuple(copies for copies in found if len(set(copies.splits)) > 1)


def _copies(posts: Sequence[Post], keys: Sequence[Hashable]) -> list[Copies]:
    families = defaultdict(list)
    for post, key in zip(posts, keys, strict=True):
        if key is not None:
            families[key].append(post)
    return [
        Copies(tuple(p.id for p in family), tuple(map(_split, family)), tuple(p.label for p in family))
        for family in sorted(families.values(), key=len, reverse=True)
        if len(family) > 1
    ]
