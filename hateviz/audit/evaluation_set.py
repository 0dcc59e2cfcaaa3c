"""The labels that a rate may rest on, and how many posts each of them stands for.

People label what a queue shows them, so a share of the labelled posts describes the queue. A rate needs a
split that is fully labelled, or the audit sample with its weights. Other labels can only be counted.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from hateviz.audit.prevalence import audit_notes
from hateviz.audit.sample import audit_labels
from hateviz.audit.store.labels import dev_drawn_from, labels_by_split
from hateviz.core.filters import PostFilter, SplitName
from hateviz.core.posts import Post, Score
from hateviz.core.tally import Floats, Gaps
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.database.posts.samples import (
    SampledPost,
    ScoreCount,
    held_out_copies,
    sample_posts,
    score_counts,
)
from hateviz.models.store.scores import count_scored, scores_of

Basis = Literal["labels", "audit", "counts"]

FEWEST_AUDIT_LABELS = 30
_FULLY_LABELLED = 0.98
# Published sets leave out the label where their annotators tied, and no queue had a part in that.
_FULLY_IMPORTED = 0.8
_IDS_AT_ONCE = 2000
NOT_RATES = (
    "These are counts, not rates: a queue may have picked the labelled posts, so they do not speak for the "
    "rest. For rates, label the audit sample, which is the audit queue in Review."
)


@dataclass(frozen=True, slots=True)
class EvaluationSet:
    """`size` posts that match `which`. With the basis audit, they are those of the `drawn` that have a label.

    `drawn` is by revision, and has each post with its audit label and its weight.
    """

    source: Posts
    basis: Basis
    which: PostFilter
    size: int
    notes: Sequence[str] = ()
    drawn: Mapping[int, tuple[StoredPost, float]] = field(default_factory=dict)

    @property
    def post_ids(self) -> tuple[str, ...] | None:
        """None where `which` says it all."""
        if self.basis != "audit":
            return None
        return tuple(stored.post.id for stored, _ in self.drawn.values() if stored.post.label is not None)

    @property
    def filters(self) -> Iterator[PostFilter]:
        """Together they match every post whose score a figure needs."""
        if self.basis != "audit":
            yield self.which
        ids = tuple(stored.post.id for stored, _ in self.drawn.values())
        for start in range(0, len(ids), _IDS_AT_ONCE):
            yield self.which.but(labels=(), ids=ids[start : start + _IDS_AT_ONCE])

    def is_whole(self, posts: Iterable[Post]) -> bool:
        """Whether these posts all lie in splits that are fully labelled, so that no queue picked them."""
        splits = self.which.splits
        return self.basis == "labels" and all(
            not splits or (post.split or "none") in splits for post in posts
        )

    def narrowed(self, **conditions: object) -> "EvaluationSet":
        """The posts that also meet these conditions of a `PostFilter`."""
        narrow = replace(self, which=self.which.but(**conditions))
        if self.basis != "audit":
            return replace(narrow, size=self.source.count(narrow.which))
        kept = {stored.revision_id for which in narrow.filters for stored in self.source.all(which)}
        narrow = replace(narrow, drawn={at: each for at, each in self.drawn.items() if at in kept})
        return replace(narrow, size=len(narrow.post_ids or ()))

    def posts(self, share: float = 1.0, model: str | None = None) -> list[SampledPost]:
        """With the labels that count. Where a model is named, only the posts that it has scored."""
        named = (which.but(model=model) for which in self.filters)
        found = [each for which in named for each in sample_posts(self.source, which, share)]
        if self.basis != "audit":
            return found
        found = [each for each in found if each.stored.revision_id in self.drawn]
        for each in found:
            each.stored.post = self.drawn[each.stored.revision_id][0].post
        return [each for each in found if each.stored.post.label is not None]

    def weights(self, posts: Sequence[SampledPost]) -> Floats:
        """How many posts each stands for, which is none where they can only be counted."""
        if self.basis == "audit":
            return np.array([self.drawn[each.stored.revision_id][1] for each in posts], np.float64)
        return np.full(len(posts), float(self.basis == "labels"))

    def counts(
        self, model: StoredModel, share: float = 1.0, *, for_threshold: bool = False
    ) -> tuple[list[ScoreCount], list[float]]:
        """The scores by label, and their weights. `for_threshold` drops memorised posts and test copies."""
        if self.basis != "audit":
            # The database counts a whole split, which may hold millions.
            which = self.which.but(model=model.name)
            rows = score_counts(self.source, which, share, for_threshold=for_threshold)
            return rows, [row.posts if self.basis == "labels" else 0 for row in rows]
        found, rows = self.posts(share, model.name), []
        if for_threshold and found:
            tests = held_out_copies(self.source.db)
            found = [each for each in found if not (each.memorised or each.stored.post.copy_key in tests)]
        for each in found:
            post, score, own = each.stored.post, each.stored.score, each.stored.own_score
            assert score is not None and post.label is not None
            scores = score, score if own is None else own, own is not None
            rows.append(ScoreCount(*scores, post.label, None, each.memorised, post.evidence_key, 1))
        return rows, self.weights(found).tolist()

    def gaps(self, model: StoredModel, share: float, used: int) -> Gaps:
        """The posts with no label or no score, where `used` of a `share` of the posts have both."""
        source = self.source
        if self.basis == "counts" or (self.basis == "labels" and not lacks_scores(self.size, used, share)):
            return Gaps()
        if self.basis == "labels":
            hate, not_hate = (
                share * (source.count(side) - count_scored(source.db, model, source.dataset, side))
                for side in (self.which.but(labels=(1,)), self.which.but(labels=(0,)))
            )
            return Gaps(hate=hate, not_hate=not_hate)
        ids = list(self.drawn)
        scores: dict[int, Score] = {}
        for start in range(0, len(ids), _IDS_AT_ONCE):
            scores |= scores_of(source.db, model, ids[start : start + _IDS_AT_ONCE])
        rows = [(at, stored.post.label, share * weight) for at, (stored, weight) in self.drawn.items()]
        unlabelled = {at: weight for at, label, weight in rows if label is None and at in scores}
        return Gaps(
            np.array([scores[at].judged for at in unlabelled], np.float64),
            np.array(list(unlabelled.values()), np.float64),
            hate=sum(weight for at, label, weight in rows if label != 0 and at not in scores),
            not_hate=sum(weight for at, label, weight in rows if label != 1 and at not in scores),
        )


def evaluation_set(source: Posts, split: SplitName | None) -> EvaluationSet:
    """The first that exists: every label of the split, its audit posts, its fully labelled parts, counts."""
    sizes = labels_by_split(source.db, source.dataset, split)
    everything = _labelled([split] if split else [])
    asked = [name for name in sizes if split in (None, name)]
    posts, labelled = (sum(sizes[name][at] for name in asked) for at in (0, 1))
    if not labelled:
        return EvaluationSet(source, "counts", everything, 0)

    def is_full(names: Sequence[str]) -> bool:
        size, known = (sum(sizes[name][at] for name in names if name in sizes) for at in (0, 1))
        if not _FULLY_IMPORTED * size <= known < _FULLY_LABELLED * size:
            return known >= _FULLY_LABELLED * size
        return source.count(_labelled(names).but(by_original_label=True)) >= _FULLY_IMPORTED * size

    def dev_is_chosen() -> bool:
        """A dev split that was drawn from a queue's labels is fully labelled, and no fairer for that."""
        pool = dev_drawn_from(source.db, source.dataset)
        if pool and split:
            sizes.update(labels_by_split(source.db, source.dataset))
        return bool(pool) and not is_full(["dev", *pool])

    counts = EvaluationSet(source, "counts", everything, labelled, [NOT_RATES])
    if split == "dev" and dev_is_chosen():
        return counts
    if is_full(asked):
        notes = [f"{posts - labelled:,} posts have no label, and are left out."] if labelled < posts else []
        return EvaluationSet(source, "labels", everything, labelled, notes)
    if (audited := audit_set(source, split)).size >= FEWEST_AUDIT_LABELS:
        return audited
    if full := sorted(name for name in asked if is_full([name]) and not (name == "dev" and dev_is_chosen())):
        names = ", ".join("no split" if name == "none" else name for name in full)
        note = f"Only the fully labelled splits count here ({names}). For all posts, label the audit sample."
        return EvaluationSet(source, "labels", _labelled(full), sum(sizes[name][1] for name in full), [note])
    return counts


def every_label(source: Posts, split: SplitName | None) -> EvaluationSet:
    """All the labelled posts of the split, whoever picked them."""
    which = _labelled([split] if split else [])
    return EvaluationSet(source, "counts", which, source.count(which))


def lacks_scores(posts: int, used: int, share: float) -> bool:
    """Whether fewer of a `share` of the posts were `used` than the luck of that draw explains."""
    return used < posts if share >= 1 else used < 0.95 * share * posts


def _labelled(splits: Sequence[str]) -> PostFilter:
    return PostFilter(labels=(0, 1)).but(splits=tuple(splits))


def audit_set(source: Posts, split: SplitName | None = None) -> EvaluationSet:
    """The split's posts in the audit sample, however few they are."""
    audit, which = audit_labels(source), _labelled([split] if split else [])
    drawn = {
        stored.revision_id: (stored, weight)
        for stored, weight in zip([*audit.posts, *audit.declined], audit.all_weights.tolist(), strict=True)
        if split in (None, stored.post.split.value if stored.post.split else "none")
    }
    size = sum(stored.post.label is not None for stored, _ in drawn.values())
    notes = [
        f"Rates are estimated from the {size:,} labelled posts of the audit sample, weighted to stand for "
        "all posts. Counts are of those posts alone. Labels from other queues are left out.",
        *audit_notes(audit),
    ]
    if audit.unreached:
        notes.append(f"{audit.unreached:,} posts arrived after the last draw, and are not covered.")
    return EvaluationSet(source, "audit", which, size, notes, drawn)
