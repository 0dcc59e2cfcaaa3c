"""Which posts hold which words and phrases, and tests that stay honest when thousands are tried at once."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from hateviz.core.lazy import scipy, sklearn
from hateviz.core.tally import Flags, Floats, Ints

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
    """Named sets of posts, none of them empty. `holds` has a row a post and a column a name."""

    names: Sequence[str]
    holds: scipy.sparse.csc_array

    @classmethod
    def of(cls, names_by_post: Iterable[Iterable[str]], *, min_posts: int = 1) -> Self:
        binarizer = sklearn.preprocessing.MultiLabelBinarizer(sparse_output=True)
        holds = scipy.sparse.csc_array(binarizer.fit_transform(names_by_post))
        kept = np.flatnonzero(holds.sum(axis=0) >= min_posts)
        return cls(binarizer.classes_[kept].tolist(), holds[:, kept])

    @property
    def sizes(self) -> Ints:
        return np.asarray(np.diff(self.holds.indptr), np.int64)

    def members(self, index: int) -> Ints:
        return np.asarray(self.holds.indices[slice(*self.holds.indptr[index : index + 2])], np.int64)

    def count(self, flags: Flags) -> Ints:
        """How many posts of each set are flagged."""
        return np.asarray(flags @ self.holds, np.int64)

    def total(self, values: Floats) -> Floats:
        """The sum over each set of one value a post."""
        return np.asarray(values @ self.holds, np.float64)


def excess_p_values(hits: Ints, sizes: Ints, all_hits: int | Ints, n: int | Ints) -> Floats:
    """Fisher's exact test, one-sided: the chance that a random set of that size holds as many hits."""
    tests, index = np.unique(
        np.stack(np.broadcast_arrays(hits - 1, n, all_hits, sizes)), axis=1, return_inverse=True
    )
    return np.asarray(scipy.stats.hypergeom.sf(*tests)[index.ravel()])


def q_values(p_values: Floats) -> Floats:
    """Benjamini-Hochberg: keeping the tests with q below 0.05 lets 5% of them be chance, on average."""
    if len(p_values) == 0:
        return p_values
    return np.asarray(scipy.stats.false_discovery_control(np.nan_to_num(p_values, nan=1.0).clip(0, 1)))


def evidence(hits: Ints, sizes: Ints, all_hits: int | Ints, n: int | Ints) -> Floats:
    """The log-likelihood gained by giving a set its own rate. It grows with both size and contrast."""
    observed = np.array([[hits, sizes - hits], [all_hits - hits, n - sizes - all_hits + hits]])
    expected = observed.sum(axis=0) * observed.sum(axis=1, keepdims=True) / n
    return np.asarray(scipy.special.rel_entr(observed, expected).sum(axis=(0, 1)))
