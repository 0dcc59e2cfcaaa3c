"""Split text into the words that models attend to and that the screen shades."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise

import regex

MAX_WORDS = 1024
_SHORT = 600

# Scripts written without spaces give one word a character, or one a cluster of letter and marks.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}_]--[{UNSPACED}\p{{Extended_Pictographic}}]]"
_RUN = rf"(?:{_LETTER}(?![\ufe0f\u20e3])[\p{{M}}]*+(?:\p{{Cf}}++(?={_LETTER}))?)++"
_WORD = regex.compile(
    rf"""
      (?:https?://|www\.)\S++
    | [@\#]?{_RUN}(?:[*'’@$]++{_RUN})*+     # don't, #tag, @name, and masked words such as f**k
    | ([!-/:-@\[-`{{-~])\1++                # ... and !!!
    | (?![\s\p{{Cc}}\p{{Cf}}\p{{Cs}}\p{{M}}])\X    # an emoji with its modifiers, or any other character
    """,
    regex.VERBOSE | regex.V1,
)


@dataclass(frozen=True, slots=True)
class Word:
    """`text` is `post.text[start:end]`."""

    text: str
    start: int
    end: int


def split_words(text: str, most: int | None = MAX_WORDS) -> list[Word]:
    """The first `most` words, emoji and punctuation marks, in the order in which they are read."""
    return list(_short_text(text)[:most] if len(text) <= _SHORT else islice(_words(text), most))


def _words(text: str) -> Iterator[Word]:
    return (Word(match[0], *match.span()) for match in _WORD.finditer(text))


@lru_cache(maxsize=8192)
def _short_text(text: str) -> tuple[Word, ...]:
    """Scoring a post splits it three times, and retraining scores it several times."""
    return tuple(_words(text))


def passages(text: str, size: int) -> list[tuple[int, int]]:
    """Character ranges of at most `size` words that cover the text. A text that fits is one range.

    A passage ends with a sentence where it can. Where it cannot, the next starts a third of it earlier,
    so that no short sentence is lost to the cut.
    """
    words = split_words(text, None)
    if len(words) <= size:
        return [(0, len(text))]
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
