"""Split text into the words that models attend to and that the screen shades."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import add
from typing import NamedTuple

import regex

MAX_WORDS = 1024
_SHORT = 600

# Scripts written without spaces give one word a character, or one a cluster of letter and marks.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}_]--[{UNSPACED}\p{{Extended_Pictographic}}]]"
_RUN = rf"(?:{_LETTER}(?![\ufe0f\u20e3])[\p{{M}}]*+(?:\p{{Cf}}++(?={_LETTER}))?)++"
_WORD = regex.compile(
    rf"""(
      (?:https?://|www\.)\S++
    | [@\#]?[A-Za-z0-9]++(?![^ ,.!?])       # the commonest case of the next line, found sooner
    | [@\#]?{_RUN}(?:[*'’@$]++{_RUN})*+     # don't, #tag, @name, and masked words such as f**k
    | ([!-/:-@\[-`{{-~])\2++                # ... and !!!
    | (?![\s\p{{Cc}}\p{{Cf}}\p{{Cs}}\p{{M}}])\X    # an emoji with its modifiers, or any other character
    )""",
    regex.VERBOSE | regex.V1,
)


@dataclass(frozen=True, slots=True)
class Word:
    """`text` is `post.text[start:end]`."""

    text: str
    start: int
    end: int


class SplitText(NamedTuple):
    """A text's words, and what stands before each. Scoring reads these, as they cost less than `Word`s."""

    words: tuple[str, ...]
    gaps: tuple[str, ...]

    def ends(self) -> list[int]:
        """Where each word ends in the text."""
        return list(accumulate(map(add, map(len, self.gaps), map(len, self.words))))


def split_words(text: str, most: int | None = MAX_WORDS) -> list[Word]:
    """The first `most` words, emoji and punctuation marks, in the order in which they are read."""
    found = split(text, most)
    return [Word(word, end - len(word), end) for word, end in zip(found.words, found.ends(), strict=True)]


def split(text: str, most: int | None = MAX_WORDS) -> SplitText:
    """The same words as `split_words`."""
    words, gaps = _short_text(text) if len(text) <= _SHORT else _split(text, most)
    return SplitText(words[:most], gaps[:most])


def _split(text: str, most: int | None = None) -> SplitText:
    parts = _WORD.split(text, most or 0)
    return SplitText(tuple(parts[1::3]), tuple(parts[:-1:3]))


# Scoring a post splits it several times, and retraining scores it several times.
_short_text = lru_cache(maxsize=8192)(_split)


def passages(text: str, size: int) -> list[tuple[int, int]]:
    """Character ranges of at most `size` words that cover the text. A text that fits is one range.

    A passage ends with a sentence where it can. Where it cannot, the next starts a third of it earlier,
    so that no short sentence is lost to the cut.
    """
    if len(split(text, size + 1).words) <= size:
        return [(0, len(text))]
    words = split_words(text, None)
    ends = {
        place
        for place, (word, following) in enumerate(pairwise(words), start=1)
        if word.text[-1] in ".!?…。！？؟।" or "\n" in text[word.end : following.start]
    } | {len(words)}
    found, first = [], 0
    while first < len(words):
        last = max(ends.intersection(range(first + 1, first + size + 1)), default=first + size)
        found.append((words[first].start, words[last - 1].end))
        first = last if last in ends else last - size // 3
    return found
