"""The posts that may judge a model: the audit sample and the test split, less what a model learned from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from hateviz.audit.evidence import Figure, WeightedLabels
from hateviz.audit.prevalence import audit_notes
from hateviz.audit.sample import AuditLabels, audit_labels
from hateviz.audit.store.labels import (
    AlikeInTest,
    LabelsOfTestPost,
    count_test_labels,
    labels_in_test,
    scores_of_learned_groups,
    scores_of_reviewed,
    unlearned_scores,
)
from hateviz.core.intervals import Estimate
from hateviz.core.posts import Split
from hateviz.core.tally import Flags, Floats, numbered
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts, StoredPost

MOST_TEST_POSTS = 20_000
# Where reviewers have been through this share of some test posts, no model can have picked among them.
_NEARLY_ALL = 0.98


@dataclass(frozen=True, slots=True)
class HeldOutSet:
    """`name` is audit or test. `labels` gives each revision's label, if it has one, and weight.

    The `reviewed_first` had a label before they were drawn. Leaving them all out would tilt a verdict, since
    the old model's queue picked them.
    """

    name: str
    labels: Mapping[int, tuple[int | None, float]]
    evidence_keys: Mapping[int, str]
    reviewed_first: Collection[int] = ()
    notes: Sequence[str] = ()
    uncopied: Collection[int] = ()
    sampled: bool = False


@dataclass(frozen=True, slots=True)
class Gapped:
    """A sample in which some posts are `unlabelled`, and a missing score is NaN."""

    sample: WeightedLabels
    unlabelled: Flags
    scores: Sequence[Floats]

    def filled(self, *, as_hate: bool, favoured: Collection[int]) -> tuple[WeightedLabels, list[Floats]]:
        """The models at `favoured` are right wherever they have no score, and the others are wrong."""
        is_hate = np.where(self.unlabelled, as_hate, self.sample.is_hate)
        scores = [
            np.where(np.isnan(each), np.where(is_hate == (at in favoured), np.inf, -np.inf), each)
            for at, each in enumerate(self.scores)
        ]
        return replace(self.sample, is_hate=is_hate), scores


@dataclass(frozen=True, slots=True)
class HeldOutScores:
    """Those of the posts that every model has scored and none has learned from, with each model's scores.

    `gapped` adds the posts that lack a label or one model's score, where there are any.
    """

    name: str
    revision_ids: Sequence[int]
    sample: WeightedLabels
    scores: Sequence[Floats]
    notes: Sequence[str]
    mostly_unscored: Sequence[str]
    gapped: Gapped | None = None

    @property
    def posts(self) -> int:
        return len(self.revision_ids)

    @property
    def hate(self) -> int:
        return int(self.sample.is_hate.sum())

    def measure(self, figure: Figure, model: int) -> Estimate:
        """The figure of the model in that place, with an interval that allows for the gaps."""
        found = self.sample.measure(figure, self.scores[model])
        if self.gapped:
            for as_hate, favoured in product((False, True), ([model], [])):
                sample, scores = self.gapped.filled(as_hate=as_hate, favoured=favoured)
                found = found.including(sample.measure(figure, scores[model]))
        return found


def held_out_set(
    source: Posts, audit: AuditLabels | None = None, most_test_posts: int = MOST_TEST_POSTS
) -> tuple[HeldOutSet, HeldOutSet]:
    """Audit, then test. A post in both counts as a test post, with its blind label if it has one."""
    audit = audit or audit_labels(source)
    every = [*audit.posts, *audit.declined]
    drawn = {
        stored.revision_id: (stored.post.label, float(weight))
        for stored, weight in zip(every, audit.all_weights, strict=True)
        if not _may_have_chosen_an_epoch(stored)
    }
    blind = {
        stored.revision_id for stored, is_blind in zip(audit.posts, audit.held_out, strict=True) if is_blind
    }
    test = _test_set(source, {at: drawn[at][0] for at in blind if at in drawn}, most_test_posts)
    drawn = {at: each for at, each in drawn.items() if at not in test.labels}
    first = {at for at, (label, _) in drawn.items() if label is not None} - blind
    audit_keys = {stored.revision_id: stored.post.evidence_key for stored in every}
    return HeldOutSet("audit", drawn, audit_keys, first, list(audit_notes(audit))), test


def held_out_scores(source: Posts, fair: HeldOutSet, models: Sequence[StoredModel]) -> HeldOutScores:
    """The models' scores for the held-out posts that none of them learned from."""
    found = [unlearned_scores(source.db, model, list(fair.labels), fair.uncopied) for model in models]
    notes = list(fair.notes)
    for model, scores in zip(models, found, strict=True):
        scores |= {at: None for at in fair.reviewed_first if at in scores}
        scores |= scores_of_reviewed(source.db, model, fair.reviewed_first)
        # A model that has memorised a raid is right on its other posts, and no better for that.
        unseen = [at for at, score in scores.items() if score is not None]
        scores |= scores_of_learned_groups(source.db, model, unseen)
        unscored, learned = len(fair.labels) - len(scores), sum(score is None for score in scores.values())
        notes += [
            f"{model.name} {why} {count:,} of the {fair.name} posts{so}."
            for why, count, so in (
                ("may have trained on", learned, ", which are left out"),
                ("has no score for", unscored, ", which widens the intervals"),
            )
            if count
        ]

    def sample_of(rows: Sequence[int]) -> tuple[WeightedLabels, list[Floats]]:
        sample = WeightedLabels(
            np.array([fair.labels[at][0] == 1 for at in rows], np.bool_),
            np.array([fair.labels[at][1] for at in rows], np.float64),
            grows=fair.name == "audit",
            copies=numbered([fair.evidence_keys[at] for at in rows]),
        )
        return sample, [np.array([each.get(at) for at in rows], np.float64) for each in found]

    # A post that no model has scored favours none of them.
    usable = [at for at in fair.labels if {each[at] is None for each in found if at in each} == {False}]
    kept = [at for at in usable if fair.labels[at][0] is not None and all(at in each for each in found)]
    gapped = None
    if len(kept) < len(usable):
        whole, columns = sample_of(usable)
        gapped = Gapped(whole, np.array([fair.labels[at][0] is None for at in usable]), columns)
    lacking = [
        model.name for model, each in zip(models, found, strict=True) if 2 * len(each) < len(fair.labels)
    ]
    return HeldOutScores(fair.name, kept, *sample_of(kept), notes, lacking, gapped)


def _may_have_chosen_an_epoch(stored: StoredPost) -> bool:
    """A dev post that had a label before it was drawn."""
    return stored.post.split is Split.DEV and stored.original_label is not None


def _test_set(source: Posts, blind: Mapping[int, int | None], most: int) -> HeldOutSet:
    """Imported labels. Reviewers' count only where they went through every post, whatever a model said."""
    counts = count_test_labels(source.db, source.dataset, blind)
    all_reviewed, bare_reviewed = (
        sum(row.posts for row in part if row.reviewed) >= _NEARLY_ALL * sum(row.posts for row in part)
        for part in (counts, [row for row in counts if row.original is None])
    )

    def label_of(row: AlikeInTest | LabelsOfTestPost) -> int | None:
        return row.current if all_reviewed or (bare_reviewed and row.original is None) else row.original

    labelled = sum(row.posts for row in counts if label_of(row) is not None)
    share = most / max(most, labelled)
    rows = labels_in_test(source.db, source.dataset, share) if labelled else []
    labels = {
        row.revision_id: (blind.get(row.revision_id, label), 1.0)
        for row in rows
        if (label := label_of(row)) is not None
    }
    notes = []
    if ignored := sum(row.posts for row in counts if row.current != label_of(row) and not row.audited):
        notes.append(
            f"Reviewers' labels on {ignored:,} test posts do not count, since a model may have picked those "
            "posts. They will once the whole test split has been reviewed."
        )
    if share < 1:
        notes.append(f"From a fixed random sample of {len(labels):,} of the {labelled:,} test posts.")
    keys = {row.revision_id: row.evidence_key for row in rows}
    uncopied = {row.revision_id for row in rows if not row.copied}
    return HeldOutSet("test", labels, keys, notes=notes, uncopied=uncopied, sampled=share < 1)
