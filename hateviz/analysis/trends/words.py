"""Words that the latest periods hold far more often than those before."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from hateviz.analysis.terms import tokens
from hateviz.analysis.trends.periods import TrendPeriod
from hateviz.analysis.trends.store import sampled_texts
from hateviz.core.filters import PostFilter
from hateviz.core.lazy import scipy
from hateviz.database.posts.reading import Posts

MOST_WORDS = 8
# A rise may begin in any of the latest periods, and is measured against the rest of those that are read.
_LATEST, _READ = 7, 14
# The last two periods have a sample of their own, since a rise there has had the least time to show.
_SAMPLE = 6000
_FEWEST_POSTS, _LEAST_RATIO, _RATIO_OF_A_NEW_WORD = 4, 3, 10
# The chance that a steady stream lists a word.
_CHANCE = 0.1


@dataclass(frozen=True, slots=True)
class RisingWord:
    """The `share` of posts that hold it from the period `since` on, and the share `before`."""

    word: str
    since: TrendPeriod
    share: float
    before: float

    @property
    def is_new(self) -> bool:
        return self.share >= _RATIO_OF_A_NEW_WORD * self.before

    @property
    def which(self) -> PostFilter:
        return PostFilter(search=f'"{self.word}"', since=self.since.start)


def rising_words(source: Posts, periods: Sequence[TrendPeriod]) -> list[RisingWord]:
    """The surest first. A group of near copies counts as one post, so a raid does not fill the list."""
    periods = periods[-_READ:]
    if sum(each.counts.posts > 0 for each in periods) < 2:
        return []
    starts = [each.start for each in periods]
    texts: list[list[str]] = [[] for _ in periods]
    for part in (periods[:-2], periods[-2:]):
        if size := sum(each.counts.posts for each in part):
            which = PostFilter(since=part[0].start, until=part[-1].end)
            for day, text in sampled_texts(source, which, _SAMPLE / size):
                texts[bisect_right(starts, day) - 1].append(text)
    return rising_in(periods, texts)


def rising_in(periods: Sequence[TrendPeriod], texts: Sequence[Sequence[str]]) -> list[RisingWord]:
    """From some texts of each period. Each word is tested at every start, with Bonferroni's correction."""
    held = [Counter(chain.from_iterable(set(tokens(text)) for text in each)) for each in texts]
    words = sorted(word for word, count in sum(held, Counter[str]()).items() if count >= _FEWEST_POSTS)
    firsts = [at for at in range(1, len(texts))[-_LATEST:] if texts[at] and any(texts[:at])]
    if not (words and firsts):
        return []
    # Each has a row for every start, and counts the posts from there on.
    hits = np.array([[counts[word] for word in words] for counts in held])[::-1].cumsum(0)[::-1]
    sizes = np.array([[len(each)] for each in texts])[::-1].cumsum(0)[::-1]
    share, before = hits[firsts] / sizes[firsts], (hits[0] - hits[firsts]) / (sizes[0] - sizes[firsts])
    chance = scipy.special.bdtrc(hits[firsts] - 1, hits[0], sizes[firsts] / sizes[0])
    chance[(share < _LEAST_RATIO * before) | (hits[firsts] < _FEWEST_POSTS)] = 1
    rows, least = chance.argmin(0), chance.min(0)
    return [
        RisingWord(
            words[at], periods[firsts[rows[at]]], float(share[rows[at], at]), float(before[rows[at], at])
        )
        for at in np.argsort(least, kind="stable")[:MOST_WORDS]
        if least[at] * chance.size < _CHANCE
    ]
