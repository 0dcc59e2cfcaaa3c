"""Which posts hold which words and phrases."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from hateviz.analysis.tally import Flags, Ints

_SINGLE = "\u2600-\u27bf\u3040-\u30ff\u3400-\u9fff\U0001f300-\U0001faff"  # emoji, and scripts with no spaces
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0980-\u0eff"  # vowel signs are not \w
_LETTERS = rf"(?:[^\W{_SINGLE}]|[{_MARKS}])+"
_TOKEN = re.compile(rf"[{_SINGLE}]|[#@]?{_LETTERS}(?:'(?!s\b){_LETTERS})?")
_POSSESSIVE = re.compile(r"'s\b")


def tokens(text: str) -> list[str]:
    """Lower-case words, hashtags, mentions and emoji. A possessive counts as its noun."""
    plain = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return _TOKEN.findall(_POSSESSIVE.sub("", plain))


def words_and_pairs(text: str) -> list[str]:
    words = tokens(text)
    return [*words, *(f"{first} {second}" for first, second in pairwise(words))]


@dataclass(frozen=True, slots=True)
class Incidence:
    """Named sets of posts. Set `i` is `rows[starts[i]:starts[i + 1]]`, ascending and never empty."""

    names: Sequence[str]
    rows: Ints
    starts: Ints

    @classmethod
    def of(cls, names_by_post: Iterable[Iterable[str]], *, min_posts: int = 1) -> Self:
        held = [set(names) for names in names_by_post]
        counts = Counter(name for names in held for name in names)
        kept = sorted(name for name, count in counts.items() if count >= min_posts)
        number = {name: index for index, name in enumerate(kept)}
        per_post = [[number[name] for name in names if name in number] for names in held]
        sets = np.fromiter((index for indices in per_post for index in indices), np.int64)
        rows = np.repeat(np.arange(len(held)), [len(indices) for indices in per_post])
        starts = np.concatenate([[0], np.cumsum(np.bincount(sets, minlength=len(kept)))])
        return cls(kept, rows[np.argsort(sets, kind="stable")], starts)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    def members(self, index: int) -> Ints:
        return self.rows[self.starts[index] : self.starts[index + 1]]

    def count(self, flags: Flags) -> Ints:
        """How many posts of each set are flagged."""
        running = np.concatenate([[0], np.cumsum(flags[self.rows], dtype=np.int64)])
        return np.diff(running[self.starts])
