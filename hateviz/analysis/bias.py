"""Subgroup, BPSN and BNSP AUC (Borkan et al., 2019): bias against a group, at no particular threshold."""

from collections.abc import Mapping

import numpy as np

from hateviz.analysis.groups import Scored
from hateviz.analysis.metrics import measure
from hateviz.audit.evidence import roc_auc
from hateviz.core.intervals import Estimate, mean_of_seeds, proportion
from hateviz.core.tally import Flags, Gaps, Ints, Tally

AUC_NAMES: Mapping[str, str] = {
    "subgroup_auc": "Subgroup AUC",
    "bpsn_auc": "BPSN AUC",
    "bnsp_auc": "BNSP AUC",
}


def bias_aucs(scored: Scored, rows: Ints) -> dict[str, Estimate | None]:
    """Of the group in `rows`, against all other posts. Each is None where it lacks posts of one label."""
    inside = np.zeros(len(scored), np.bool_)
    inside[rows] = True
    # BPSN: the background's hate with the subgroup's harmless posts. BNSP is the reverse.
    chosen = inside, inside != scored.is_hate, inside == scored.is_hate
    return {
        name: mean_of_seeds([_area(run, posts) for run in scored.runs])
        for name, posts in zip(AUC_NAMES, chosen, strict=True)
    }


def _area(scored: Scored, chosen: Flags) -> Estimate | None:
    """Wilson's interval at DeLong's variance, which alone would call a few well-ranked posts certain."""
    chosen = chosen & (scored.weights.values > 0)
    is_hate, scores, weights = scored.is_hate[chosen], scored.scores[chosen], scored.weights[chosen]
    if is_hate.all() or not is_hate.any():
        return None
    value, influence = roc_auc(is_hate, scores, weights.values)
    variance = float((influence**2 * weights.squares / weights.values**2).sum())
    # No surer than the same posts would be of a model that guesses.
    size = 3 / sum(
        weights.squares[side].sum() / weights.values[side].sum() ** 2 for side in (is_hate, ~is_hate)
    )
    if variance > 1e-12:
        size = min(size, value * (1 - value) / variance)
    areas: list[float | None] = [value]
    if gaps := scored.gaps:
        hate, not_hate = (
            float(weights.values[is_hate == side].sum() / scored.weights.values[scored.is_hate == side].sum())
            for side in (True, False)
        )
        share = Gaps(
            gaps.scores, gaps.weights * min(hate, not_hate), gaps.hate * hate, gaps.not_hate * not_hate
        )
        tally = Tally.of(is_hate, scores, None, weights, share)
        areas += [measure(tally.filled(scored.threshold, right=right), "roc_auc") for right in (True, False)]
    found, *others = filter(
        None, (proportion(min(1.0, each) * size, size) for each in areas if each is not None)
    )
    return found.including(*others)
