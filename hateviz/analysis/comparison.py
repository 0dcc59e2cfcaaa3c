"""An old model against a new one: the verdict, what was fixed and broken, and whether by chance."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from hateviz.analysis.groups import Scored
from hateviz.analysis.metrics import Difference, Metric, paired_differences
from hateviz.analysis.sampling import PAGE_POSTS, Coverage, ScoredSample, shared_sample, unscored_sample
from hateviz.analysis.slices import known_slices
from hateviz.analysis.store import trained_on
from hateviz.audit.evaluation_set import evaluation_set, every_label
from hateviz.audit.evidence import Outcome
from hateviz.audit.held_out import HeldOutScores, HeldOutSet, held_out_set
from hateviz.audit.sample import AuditLabels, audit_labels, filters_for
from hateviz.audit.verdict import Judgement, judge
from hateviz.core.errors import BadInputError
from hateviz.core.filters import PostFilter, SplitName, labelled_in
from hateviz.core.intervals import Z_95, Estimate, with_seeds
from hateviz.core.progress import Progress
from hateviz.core.tally import Floats, Ints, Weights
from hateviz.database.models import ModelOrGroup, StoredModel
from hateviz.database.posts.reading import Order, Posts, StoredPost
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.catalogue import profile_of
from hateviz.models.scoring import score_dataset
from hateviz.models.store.scores import count_scored
from hateviz.promotion.cases import CaseChanges

_AUDIT = (
    "Audit sample",
    "Drawn by chance. The figures are weighted to stand for the whole data set, and the counts are not. "
    "These labels may have set a threshold, which flatters macro-F1 and accuracy.",
)
_ORIGINAL = "Original labels", "As imported. No reviewer saw either model's errors to make them."
_CORRECTED = "With reviewers' labels. A model may have picked those posts."
_OUTSIDE_TEST = "As imported, but outside the test split, where they may have chosen an epoch or a threshold."
_CHOSEN = (
    "These are counts, and no test. A queue may have picked these posts because one model got them wrong, "
    "and then any other model looks better on them."
)
_UNLABELLED = PostFilter(labels=(None,))
_EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class Comparison:
    """`fixed` and `broken` list the post whose score moved furthest first.

    `missed` and `wrongly_flagged` count the old model's errors, then the new one's. There are no
    `differences` where the posts can only be counted.
    """

    n: int
    differences: Mapping[Metric, Difference]
    fixed: tuple[str, ...]
    broken: tuple[str, ...]
    missed: tuple[int, int]
    wrongly_flagged: tuple[int, int]


@dataclass(frozen=True, slots=True)
class SliceChange:
    """`change` is the new error rate minus the old one. `post_ids` list broken posts, then fixed ones.

    The rates are weighted, and None where the posts can only be counted.
    """

    name: str
    post_ids: tuple[str, ...]
    old_errors: int
    fixed: int
    broken: int
    old_rate: float | None
    new_rate: float | None
    change: Estimate | None

    @property
    def n(self) -> int:
        return len(self.post_ids)

    @property
    def new_errors(self) -> int:
        return self.old_errors - self.fixed + self.broken


def compare(old: Scored, new: Scored, weights: Floats | None = None, *, rates: bool = True) -> Comparison:
    """Each model is judged at its own threshold. `weights` are those of a stratified sample."""
    _require_same_posts(old, new)
    whole = Weights.of(
        np.ones(len(old)) if weights is None else weights, [post.evidence_key for post in old.posts]
    )
    by_move = np.argsort(-np.abs(new.scores - old.scores), kind="stable")
    return Comparison(
        n=len(old),
        differences=paired_differences(
            old.is_hate,
            [run.scores for run in old.runs],
            [run.scores for run in new.runs],
            thresholds=[run.threshold for run in (*old.runs, *new.runs)],
            weights=whole,
        )
        if rates
        else {},
        fixed=old.ids(by_move[(old.wrong & ~new.wrong)[by_move]]),
        broken=old.ids(by_move[(~old.wrong & new.wrong)[by_move]]),
        missed=(int((old.wrong & old.is_hate).sum()), int((new.wrong & new.is_hate).sum())),
        wrongly_flagged=(int((old.wrong & ~old.is_hate).sum()), int((new.wrong & ~new.is_hate).sum())),
    )


def compare_slices(old: Scored, new: Scored, slices: Mapping[str, Ints]) -> list[SliceChange]:
    """The change in error rate on each named set of rows, clearest change first."""
    _require_same_posts(old, new)
    changes = []
    for name, rows in slices.items():
        if len(rows) == 0:
            continue
        was_wrong, is_wrong = old.wrong[rows], new.wrong[rows]
        fixed, broken = was_wrong & ~is_wrong, ~was_wrong & is_wrong
        ids = old.ids(rows[np.lexsort((~fixed, ~broken))])
        counts = int(fixed.sum()), int(broken.sum())
        weights = new.weights[rows]
        rates: list[float | None] = [None, None]
        change = None
        if total := float(weights.values.sum()):
            before, after = (np.array([run.wrong[rows] for run in each.runs], float) for each in (old, new))
            by_seed = [(wrong @ weights.values / total).tolist() for wrong in (before, after)]
            rates, moved = [fmean(each) for each in by_seed], after.mean(axis=0) - before.mean(axis=0)
            scale = total / float(weights.squares.sum())
            down, up = (scale * float(weights.values @ way.clip(0)) for way in (-moved, moved))
            change = with_seeds(_paired_rates(down, up, scale * total), *by_seed, lowest=-1.0)
        changes.append(SliceChange(name, ids, int(was_wrong.sum()), *counts, rates[0], rates[1], change))
    return sorted(changes, key=lambda c: -abs(c.broken - c.fixed) / math.sqrt(c.broken + c.fixed + 1))


@dataclass(frozen=True, slots=True)
class Panel:
    """`key` is audit, original or corrected. A panel that is not `fair` is no evidence for either model."""

    key: str
    title: str
    about: str
    comparison: Comparison
    fair: bool


@dataclass(frozen=True, slots=True)
class Move:
    """Unlabelled posts that changed sides in one direction. The `examples` are the new model's surest."""

    key: str
    title: str
    which: PostFilter
    posts: int
    examples: Sequence[StoredPost]

    def to_json(self) -> dict[str, Any]:
        examples = [
            {"id": each.post.id, "text": each.post.text, "old": each.other_score, "new": each.score}
            for each in self.examples
        ]
        return {"n": self.posts, "examples": examples}


@dataclass(frozen=True, slots=True)
class SideChanges:
    """What promoting would do to the unlabelled `posts` that both models have scored. It needs no labels."""

    posts: int
    moves: Sequence[Move]

    @property
    def summary(self) -> str:
        if not self.posts:
            return "There is no unlabelled post that both models have scored."
        changed = sum(move.posts for move in self.moves)
        each = " and ".join(f"{move.posts:,} are {move.title.lower()}" for move in self.moves)
        share = changed / self.posts
        return f"Of {self.posts:,} unlabelled posts, {changed:,} ({share:.1%}) change sides: {each}."

    def to_json(self) -> dict[str, Any]:
        return {"n": self.posts} | {move.key: move.to_json() for move in self.moves}


@dataclass(frozen=True, slots=True)
class ModelComparison:
    """A panel is left out where it has no posts, and the corrected one where no label was corrected.

    The `learned` posts trained one of the models, and are in no panel or slice. `cases` is None if unchecked.
    A group of seeds cannot be promoted, so it has neither `sides` nor `cases`.
    """

    old: ModelOrGroup
    new: ModelOrGroup
    panels: Sequence[Panel]
    slices: Sequence[SliceChange]
    coverage: Coverage
    judgement: Judgement
    held_out: Sequence[HeldOutSet]
    learned: int
    sides: SideChanges | None
    cases: CaseChanges | None = None

    @property
    def notes(self) -> list[str]:
        left_out = f"{self.learned:,} labelled posts are left out, because one of the models trained on them."
        return [*self.coverage.notes, left_out] if self.learned else self.coverage.notes

    @property
    def verdict(self) -> Outcome:
        return self.judgement.verdict

    @property
    def reason(self) -> str:
        return self.judgement.reason

    def to_json(self) -> dict[str, Any]:
        change = self.judgement.change
        return {
            "verdict": self.verdict,
            "reason": self.reason,
            "more_labels": self.judgement.more_labels,
            "evidence": {each.name: each.posts for each in self.judgement.evidence}
            | {"change": asdict(change) if change else None},
            **{panel.key: asdict(panel.comparison) for panel in self.panels},
            "slices": [asdict(change) for change in self.slices],
            "unlabelled": self.sides.to_json() if self.sides else None,
            "models": {
                "old": [run.name for run in self.old.runs],
                "new": [run.name for run in self.new.runs],
            },
            "cases": self.cases.to_json() if self.cases else None,
            "notes": [*self.judgement.notes, *self.notes],
        }


def compare_models(
    source: Posts, old: ModelOrGroup, new: ModelOrGroup, split: SplitName | None, limit: int
) -> ModelComparison:
    """`split` bears on neither the verdict nor the audit panel. Slices rest on its evaluation set."""
    if len({*old.runs, *new.runs}) < len(old.runs) + len(new.runs) > 2:
        raise BadInputError(f"{old.name} and {new.name} share a model. Compare two that share none.")
    audit = audit_labels(source)
    held_out, among = held_out_set(source, audit), evaluation_set(source, split)
    judgement = judge(source, old, new, held_out)
    drawn = shared_sample(source, [new, old], split, limit, among)
    sample = fair = _unlearned(drawn, old, new)
    before = fair_before = fair.scored_by(old)
    if among.basis == "audit" or among.which != labelled_in(split):
        drawn = shared_sample(source, [new, old], split, limit, every_label(source, split))
        sample = _unlearned(drawn, old, new)
        before = sample.scored_by(old)
    after, panels = sample.scored, []
    if (audited := judgement.evidence[0]).posts:
        panels.append(Panel("audit", *_AUDIT, _on_audit_labels(audit, audited, old, new), fair=True))
    if imported := [row for row, each in enumerate(sample.stored) if each.original_label is not None]:
        title, about = _ORIGINAL
        # The verdict rests on the imported test labels, whatever share of the split they cover.
        rates = split == "test" or among.is_whole(sample.stored[row].post for row in imported)
        if split != "test":
            about = _OUTSIDE_TEST if rates else _CHOSEN
        found = _on_original_labels(sample, before, imported, rates=rates)
        panels.append(Panel("original", title, about, found, split == "test"))
    if any(each.post.label != each.original_label for each in sample.stored):
        title = "Corrected labels" if imported else "Reviewers' labels"
        rates = among.is_whole(each.post for each in sample.stored)
        found = compare(before, after, rates=rates)
        panels.append(Panel("corrected", title, _CORRECTED if rates else _CHOSEN, found, fair=False))
    slices = compare_slices(fair_before, fair.scored, known_slices(fair, [*old.runs, *new.runs], split))
    learned = len(drawn.stored) - len(sample.stored)
    sides = (
        side_changes(source, old, new)
        if isinstance(old, StoredModel) and isinstance(new, StoredModel)
        else None
    )
    coverage = replace(sample.coverage, basis="counts", about=())
    return ModelComparison(old, new, panels, slices, coverage, judgement, held_out, learned, sides)


def side_changes(source: Posts, old: StoredModel, new: StoredModel) -> SideChanges:
    """From stored scores, with each model at its own threshold."""
    both = _UNLABELLED.but(model=new.name, other_model=old.name, threshold=new.threshold)
    directions: list[tuple[str, str, PostFilter, Order]] = [
        ("newly_flagged", "Newly flagged", both.but(disagree=True, min_score=new.threshold), "highest"),
        (
            "no_longer_flagged",
            "No longer flagged",
            both.but(disagree=True, max_score=new.threshold),
            "lowest",
        ),
    ]
    moves, scored = [], count_scored(source.db, new, source.dataset, both)
    for key, title, which, order in directions:
        posts = source.count(which) if scored else 0
        examples = source.page(which, order=order, size=_EXAMPLES).posts if posts else []
        moves.append(Move(key, title, which, posts, examples))
    return SideChanges(scored, moves)


def score_for_comparing(
    workspace: OpenWorkspace, source: Posts, model: StoredModel, split: SplitName | None, progress: Progress
) -> None:
    """Score the labelled posts of the split, of test and of the audit sample, and a sample of the unlabelled.

    An endpoint is spared the last, since it may charge for each post.
    """
    audit = audit_labels(source)
    posts = [*audit.posts, *audit.declined]
    if not profile_of(workspace, model).sends_posts_to:
        posts += unscored_sample(source, _UNLABELLED, PAGE_POSTS)[0]
    for which in (labelled_in(split), labelled_in("test"), *filters_for(posts)):
        score_dataset(workspace, model.name, source.dataset.name, which, progress=progress)


def _paired_rates(fixed: float, broken: float, n: float) -> Estimate:
    """Bonett and Price's interval for a difference of paired proportions."""
    down, up = (fixed + 1) / (n + 2), (broken + 1) / (n + 2)
    half = Z_95 * math.sqrt((up + down - (up - down) ** 2) / (n + 2))
    return Estimate((broken - fixed) / n, max(-1.0, up - down - half), min(1.0, up - down + half))


def _require_same_posts(old: Scored, new: Scored) -> None:
    def keys(scored: Scored) -> Sequence[tuple[str, int | None]]:
        return [(post.id, post.label) for post in scored.posts]

    if old.posts is not new.posts and keys(old) != keys(new):
        raise BadInputError(
            "Two models can be compared only on the same posts and labels, in the same order."
        )


def _unlearned(sample: ScoredSample, *models: ModelOrGroup) -> ScoredSample:
    """Even out of fold, training posts are no test: people chose them as the old model's errors."""
    ids = [stored.revision_id for stored in sample.stored]
    learned = trained_on(sample.source.db, [run for each in models for run in each.runs], ids)
    rest = sample.only(np.flatnonzero([at not in learned for at in ids]))
    return replace(rest, coverage=replace(sample.coverage, memorised=0, out_of_fold=0))


def _on_audit_labels(
    audit: AuditLabels, fair: HeldOutScores, old: ModelOrGroup, new: ModelOrGroup
) -> Comparison:
    post_of = {stored.revision_id: stored.post for stored in audit.posts}
    posts = [post_of[revision_id] for revision_id in fair.revision_ids]
    runs = [
        Scored(posts, scores, run.threshold)
        for scores, run in zip(fair.scores, (*old.runs, *new.runs), strict=True)
    ]
    return compare(
        Scored.pooled(runs[: len(old.runs)]), Scored.pooled(runs[len(old.runs) :]), fair.sample.weights
    )


def _on_original_labels(sample: ScoredSample, before: Scored, rows: list[int], *, rates: bool) -> Comparison:
    posts = [replace(sample.stored[row].post, label=sample.stored[row].original_label) for row in rows]
    old, new = (
        Scored.pooled([Scored(posts, run.scores[rows], run.threshold) for run in each.runs])
        for each in (before, sample.scored)
    )
    return compare(old, new, rates=rates)
