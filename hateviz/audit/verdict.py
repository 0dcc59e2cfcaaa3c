"""The verdict on a new model, in one sentence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from hateviz.audit.evidence import (
    MIN_PER_CLASS,
    NEGLIGIBLE,
    Outcome,
    WeighedEvidence,
    WeightedLabels,
    weigh_evidence,
)
from hateviz.audit.held_out import HeldOutScores, HeldOutSet, held_out_scores, held_out_set
from hateviz.audit.sample import USUAL_SIZE
from hateviz.audit.store.labels import count_learned
from hateviz.core.filters import PostFilter
from hateviz.core.intervals import Estimate
from hateviz.core.tally import Floats
from hateviz.database.models import ModelOrGroup
from hateviz.database.posts.reading import Posts

# Information per audit label where one post in ten is hate, for when the sample cannot tell its own.
_USUAL_INFORMATION = 0.09
_ROUNDING = 50


@dataclass(frozen=True, slots=True)
class Judgement:
    """`change` is in average precision. `evidence` has the old scores, then the new, one for each seed.

    About `more_labels` audit labels would decide. It is 0 where none are needed, and may exceed the
    `posts_left` that could still be drawn and judge.
    """

    verdict: Outcome
    reason: str
    change: Estimate | None
    evidence: Sequence[HeldOutScores]
    more_labels: int = 0
    posts_left: int = 0

    @property
    def notes(self) -> list[str]:
        return [note for each in self.evidence for note in each.notes]


def judge(source: Posts, old: ModelOrGroup, new: ModelOrGroup, fair: Sequence[HeldOutSet] = ()) -> Judgement:
    """From stored scores. Pass the data set's `fair` posts where they are at hand."""
    fair = fair or held_out_set(source)
    models = [*old.runs, *new.runs]
    evidence = [held_out_scores(source, each, models) for each in fair]
    found = _weigh(evidence, len(old.runs))
    change = found.change if found else None
    if found and found.outcome != "undecided":
        reason = f"{new.name} is {found.outcome} than {old.name}: {_measured(found, evidence)}."
        return Judgement(found.outcome, reason, change, evidence)

    opening = f"Undecided between {old.name} and {new.name}"
    lacking = [name for each in evidence for name in each.mostly_unscored]
    if lacking and (not found or found.held_back):
        reason = f"{opening}: {lacking[0]} has no score for most of the posts that could judge."
        return Judgement("undecided", reason, change, evidence)
    if found and found.held_back:
        reason = (
            f"{opening}: {_measured(found, evidence)}, and those with no score or no label could undo that."
        )
        return Judgement("undecided", reason, change, evidence)
    if found and found.contradicted:
        reason = f"{opening}: {_measured(found, evidence)}, but ROC-AUC by {found.roc_auc_change:+.3f}."
        return Judgement("undecided", reason, change, evidence)
    if found and found.negligible:
        reason = f"{opening}: {_measured(found, evidence)}, so they are within {NEGLIGIBLE} of each other."
        return Judgement("undecided", reason, change, evidence)
    if found and found.needs_seeds:
        reason = f"{opening}: {_measured(found, evidence)}, which the luck of the seeds could explain."
        return Judgement("undecided", f"{reason} More labels alone would not decide.", change, evidence)

    reviewed = source.count(PostFilter(reviewed=True))
    used = max(reviewed, *(count_learned(source.db, source.dataset, model) for model in models))
    fresh = max(0, source.dataset.size - used - len(fair[1].labels))
    more = _more_labels(found, evidence[0], fresh / max(1, source.dataset.size - reviewed))
    basis = _measured(found, evidence) if found else _too_few(evidence)
    advice = f"About {more:,} more audit labels would decide"
    if more > fresh:
        advice += f", but only {fresh:,} posts here could still be drawn and judge"
    return Judgement("undecided", f"{opening}: {basis}. {advice}.", change, evidence, more, fresh)


def _weigh(evidence: Sequence[HeldOutScores], olds: int) -> WeighedEvidence | None:
    """Widened to hold whether unanswered posts are hate or not, and whatever scores are missing."""

    def weighed(samples: Sequence[tuple[WeightedLabels, Sequence[Floats]]]) -> WeighedEvidence | None:
        return weigh_evidence([(s, np.array(by[:olds]), np.array(by[olds:])) for s, by in samples])

    found = weighed([(each.sample, each.scores) for each in evidence])
    if not found or not any(each.gapped for each in evidence):
        return found
    others = []
    for as_hate, favoured in product((False, True), (range(olds), range(olds, len(evidence[0].scores)))):
        filled = [
            each.gapped.filled(as_hate=as_hate, favoured=favoured)
            if each.gapped
            else (each.sample, each.scores)
            for each in evidence
        ]
        others.append(weighed(filled))
    return found.allowing_for([each for each in others if each])


def _more_labels(found: WeighedEvidence | None, audit: HeldOutScores, fresh_share: float) -> int:
    if found is None:
        useful = float(max(USUAL_SIZE - audit.posts, audit.posts))
    else:
        information = audit.sample.information
        useful = found.shortfall / (information / audit.posts if information else _USUAL_INFORMATION)
    # Some of the posts that are drawn will be ones that cannot judge.
    return _ROUNDING * max(1, math.ceil(round(useful / max(0.5, fresh_share) / _ROUNDING - 0.5, 6)))


def _measured(found: WeighedEvidence, evidence: Sequence[HeldOutScores]) -> str:
    counted = " and ".join(f"{each.posts:,} {each.name}" for each in evidence if each.sample.information)
    return f"average precision changes by {found.change:+.3f} on {counted} posts"


def _too_few(evidence: Sequence[HeldOutScores]) -> str:
    if not any(each.posts for each in evidence):
        return "there is no labelled audit or test post that both have scored and neither has trained on"
    counted = " and ".join(
        f"{each.posts:,} {each.name} posts ({each.hate:,} hate)" for each in evidence if each.posts
    )
    return f"{counted} are too few, since a verdict needs {MIN_PER_CLASS} different posts of each label"
