"""Intervals for a mean over seeds. Posts are resampled, and every seed is scored on the same resample."""

import numpy as np
from scipy.stats import rankdata

RESAMPLES = 2000


def roc_aucs(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """ROC-AUC along the last axis, by the rank-sum formula."""
    yes = labels.sum(-1)
    ranks = (rankdata(scores, axis=-1) * labels).sum(-1)
    return (ranks - yes * (yes + 1) / 2) / (yes * (labels.shape[-1] - yes))


def resampled(labels: np.ndarray, by_seed: np.ndarray) -> np.ndarray:
    rows = np.random.default_rng(0).integers(len(labels), size=(RESAMPLES, len(labels)))
    return np.mean([roc_aucs(labels[rows], scores[rows]) for scores in by_seed], axis=0)


def summary(labels: np.ndarray, by_seed: np.ndarray) -> dict:
    seeds = [round(float(roc_aucs(labels, scores)), 4) for scores in by_seed]
    low, high = np.percentile(resampled(labels, by_seed), (2.5, 97.5)).round(4).tolist()
    return {"mean": round(float(np.mean(seeds)), 4), "low": low, "high": high, "seeds": seeds}


def paired(labels: np.ndarray, old: np.ndarray, new: np.ndarray) -> dict:
    changes = resampled(labels, new) - resampled(labels, old)
    low, high = np.percentile(changes, (2.5, 97.5)).round(4).tolist()
    rarer = min((changes <= 0).sum(), (changes >= 0).sum())
    change = summary(labels, new)["mean"] - summary(labels, old)["mean"]
    return {
        "mean": round(change, 4),
        "low": low,
        "high": high,
        "p": min(1, 2 * (rarer + 1) / (RESAMPLES + 1)),
    }


def shown(figure: dict, sign: str = "") -> str:
    return f"{figure['mean']:{sign}.3f} ({figure['low']:{sign}.3f} to {figure['high']:{sign}.3f})"
