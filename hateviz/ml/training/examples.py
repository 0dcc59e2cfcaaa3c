"""Labelled posts as arrays to learn from."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from hateviz.core.posts import Post, Split, side_keys
from hateviz.ml.checkpoints.manifest import Snapshot
from hateviz.ml.features import Features, Rows

Weigh = Callable[[Post], float]

_DETAIL_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Examples:
    """`targets` is (posts, labels), with NaN for a detail label that is unknown or does not apply.

    Near copies with one label share the weight of one post.
    """

    features: Features
    targets: NDArray[np.float32]
    weights: NDArray[np.float32]

    @classmethod
    def of(
        cls, posts: Sequence[Post], features: Features, details: Sequence[str], weigh: Weigh | None
    ) -> Self:
        targets = np.array([_targets(post, details) for post in posts], dtype=np.float32)
        weights = np.array([weigh(post) if weigh else 1 for post in posts], dtype=np.float32)
        alike = Counter((post.near_group, post.label) for post in posts)
        sharing = np.array(
            [alike[post.near_group, post.label] if post.near_group else 1 for post in posts], np.float32
        )
        weights /= sharing * (weights.mean() if posts else 1)
        return cls(features, targets.reshape(-1, 1 + len(details)), weights)

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def labels(self) -> NDArray[np.float32]:
        return self.targets[:, 0]

    @property
    def has_both_classes(self) -> bool:
        return bool(0 < self.labels.sum() < len(self))

    def take(self, rows: Rows) -> Self:
        return type(self)(self.features.take(rows), self.targets[rows], self.weights[rows])

    def loss(self, logits: Tensor) -> Tensor:
        """The weighted mean of the cross-entropy. With two classes it equals that of the papers' softmax."""
        targets = torch.from_numpy(self.targets).to(logits.device)
        weights = torch.from_numpy(self.weights).to(logits.device).unsqueeze(1) * ~targets.isnan()
        weights[:, 1:] *= _DETAIL_WEIGHT
        losses = functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
        return (weights * losses).sum() / len(self)


def usable(train: Sequence[Post], dev: Sequence[Post]) -> tuple[list[Post], list[Post]]:
    """The labelled posts outside test, in an order that does not depend on the one they came in."""

    def tidy(posts: Sequence[Post]) -> list[Post]:
        kept = (post for post in posts if post.label is not None and post.split is not Split.TEST)
        return sorted(kept, key=lambda post: (post.content_key, post.label, sorted(post.details.items())))

    return tidy(train), tidy(dev)


def snapshot(
    train: Sequence[Post], dev: Sequence[Post], details: Sequence[str], datasets: Sequence[str]
) -> Snapshot:
    """The counts and the hash of the labels that a model learns from."""
    digest = hashlib.sha256()
    counts: dict[str, int] = {}
    for split, posts in (("train", train), ("dev", dev)):
        counts |= {split: len(posts), f"{split}_yes": sum(post.label == 1 for post in posts)}
        for post in posts:
            marks = [post.marks] if post.marks else []
            digest.update(json.dumps([split, post.content_key, _targets(post, details), *marks]).encode())
    return Snapshot(datasets=tuple(datasets), counts=counts, digest=digest.hexdigest()[:32])


def folds(posts: Sequence[Post], count: int, seed: int) -> list[tuple[Rows, Rows]]:
    """Rows to learn from and rows to score. Copies and near copies stay together, or they would leak."""
    keys = side_keys(posts)
    group = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    count = min(count, len(group))
    fold = np.random.default_rng(seed).permutation(len(group))[[group[key] for key in keys]] % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count) if count > 1]


def _targets(post: Post, details: Sequence[str]) -> list[float]:
    known = post.details if post.label else {}
    return [float(bool(post.label)), *(float(known.get(name, np.nan)) for name in details)]
