"""Fit a classifier's local corrections: kernel logistic regression on top of the logits that it gives."""

import numpy as np
import torch
from torch import Tensor

from hateviz.ml.checkpoints.manifest import Epoch
from hateviz.ml.features import Features
from hateviz.ml.nets.classifier import Classifier
from hateviz.ml.nets.corrections import resemblance
from hateviz.ml.training.examples import Examples
from hateviz.ml.training.fitting import Run, logits, measure
from hateviz.ml.training.linear_probe import minimise

MAX_CORRECTIONS = 2000
# The prior variance of a correction, in logits. It lets one label overturn any score.
_VARIANCE = 100.0
_MIN_ERROR = 0.35
_MAX_POSTS = 20_000
_ROUNDS = 4


def forget(classifier: Classifier, features: Features, device: str) -> None:
    """Drop the corrections that were made on these posts, whose labels may have changed since."""
    kept = classifier.corrections
    if len(kept.weights):
        places = _places(classifier, features.by_passage()[1], device)
        same = resemblance(*places, kept.texts.cpu(), kept.photos.cpu()).amax(0) > 0.99
        kept.keep(~same.to(device))


def correct(
    classifier: Classifier, train: Examples, dev: Examples, threshold: float, run: Run
) -> list[Epoch]:
    """Add corrections where the classifier is most wrong. The rest of `train` holds them back.

    Each round of the optimiser is reported as an epoch.
    """
    kept = classifier.corrections
    # Measured from the threshold, so that a label is met when the post lands on its side of that.
    offset = torch.zeros(classifier.sizes.labels)
    offset[0] = torch.tensor(threshold).logit(eps=0.01)
    owners, passages = train.features.by_passage()
    before = logits(classifier, passages, run.device) - offset
    # Every passage of a harmless post must pass. Of a hateful one, only the strongest must be flagged.
    rows = np.union1d(np.flatnonzero(train.labels[owners] == 0), train.features.strongest(before))
    # Each post is to be put right, also one that is a near copy of many.
    whole = np.ones(len(owners), np.float32)
    train, before = Examples(passages, train.targets[owners], whole).take(rows), before[rows]
    errors = (torch.from_numpy(train.targets) - before.sigmoid()).abs().nan_to_num()
    errors[:, 1:] *= _MIN_ERROR / 0.5  # A wrong main label comes before any wrong detail.
    errors = errors.amax(1)
    worst = errors.argsort(descending=True, stable=True)[:_MAX_POSTS]
    count = min(int((errors > _MIN_ERROR).sum()), MAX_CORRECTIONS)
    train, before = train.take(worst.numpy()), before[worst]
    texts, photos = _places(classifier, train.features, run.device)
    centres = texts[:count], photos[:count]

    # With K = LLᵀ among the centres and weights L⁻ᵀu, the prior on u is a plain sphere.
    kernel = resemblance(texts, photos, *centres)
    lower = torch.linalg.cholesky(kernel[:count].double() + 1e-3 * torch.eye(count))
    whiten = torch.linalg.solve_triangular(lower.T, torch.eye(count).double(), upper=True).float()
    basis = kernel @ whiten
    u = torch.zeros(count, classifier.sizes.labels, requires_grad=True)
    # Corrections hardly reach other posts, so dev is measured once.
    dev_logits = logits(classifier, dev.features, run.device) if dev else None

    def change() -> Tensor:
        return torch.mul(basis @ u, _VARIANCE**0.5)

    history = []
    for done in range(_ROUNDS if count else 1):
        run.progress("Correcting single posts", done, _ROUNDS)
        if count:
            minimise(lambda: len(train) * train.loss(before + change()), [u], steps=15)
        history.append(measure(done + 1, train.loss(before + offset + change()).item(), dev, dev_logits))
        if run.on_epoch:
            run.on_epoch(history[-1])

    kept.narrow = torch.cat([kept.narrow, kept.narrow.new_ones(count)])
    kept.texts = torch.cat([kept.texts, centres[0].to(run.device)])
    kept.photos = torch.cat([kept.photos, centres[1].to(run.device)])
    kept.weights = torch.cat([kept.weights, (whiten @ u.detach() * _VARIANCE**0.5).to(run.device)])
    return history


def _places(classifier: Classifier, features: Features, device: str) -> tuple[Tensor, Tensor]:
    corrections = classifier.corrections
    texts = torch.empty(len(features), corrections.texts.shape[1])
    photos = torch.empty(len(features), corrections.photos.shape[1])
    for rows, batch in features.batches():
        texts[rows], photos[rows] = (
            part.cpu() for part in corrections.place(classifier.own(batch.inputs()).to(device))
        )
    return texts, photos
