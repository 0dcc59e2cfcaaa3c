"""The four sets that the starter learns from, and how much each of their posts counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.corpora import corpus
from hateviz.modeling.examples import Weigh
from hateviz.posts import Post

# Each set's share of the loss. Within a set, both labels count the same.
SHARES = {"harmeme": 0.15, "hatemoji": 0.45, "stormfront": 0.25, "davidson": 0.15}


def mixed(data: Path, names: Sequence[str] = tuple(SHARES)) -> tuple[list[Post], list[Post], Weigh]:
    """Train, dev and their weights. A copy of any of the four sets' test posts is left out."""
    held_out = {post.content_key for name in SHARES for post in corpus(data, name).test}
    train, dev = (
        [
            replace(post, meta={"set": name}, details={})
            for name in names
            for post in corpus(data, name)[part]
            if post.content_key not in held_out
        ]
        for part in (0, 1)
    )
    counts = Counter((post.split, post.meta["set"], post.label) for post in (*train, *dev))
    sizes = Counter(post.split for post in (*train, *dev))

    def weigh(post: Post) -> float:
        name = post.meta["set"]
        return SHARES[name] * sizes[post.split] / 2 / counts[post.split, name, post.label]

    return train, dev, weigh
