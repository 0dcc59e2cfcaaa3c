"""Cut text into the pieces of an encoder's vocabulary, so that no word is unknown."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence, Sized
from functools import lru_cache
from itertools import chain, compress, pairwise, repeat
from operator import add, sub
from pathlib import Path
from typing import NamedTuple

import emoji
import numpy as np
import regex
from numpy.typing import NDArray
from tokenizers import Tokenizer

from hateviz.core.errors import BadInputError
from hateviz.ml.encoders.record import TextVersion
from hateviz.ml.encoders.text.spelling import fold_leet, fold_lookalikes, spell
from hateviz.ml.encoders.text.words import split, split_words

MAX_PIECES_PER_WORD = 24
_MAX_LETTERS = 64
_SPACED_LETTERS = regex.compile(r"(?<![\w'’])\p{L&}(?: \p{L&}){2,}(?![\w'’])")
_UNKNOWN_TOKENS = ("[UNK]", "<unk>")


class Cut(NamedTuple):
    """A text's pieces, and for each word the range of those that overlap it. Words may share a piece."""

    ids: list[int]
    spans: NDArray[np.int64]  # (words, 2)


def read_tokenizer(folder: Path) -> Tokenizer:
    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # The library raises nothing narrower.
        raise BadInputError(f"{folder / 'tokenizer.json'} cannot be read: {error}.") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # A post that says "[SEP]" or "</s>" means those characters.
    tokenizer.encode_special_tokens = True
    return tokenizer


class Pieces:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = read_tokenizer(folder)
        self._unknown = {self._tokenizer.token_to_id(token) for token in _UNKNOWN_TOKENS} - {None}
        marked = self._tokenizer.encode("a")
        own = [place for place, special in enumerate(marked.special_tokens_mask) if not special]
        self.opening: list[int] = marked.ids[: own[0]]
        self.closing: list[int] = marked.ids[own[-1] + 1 :]
        self.of = lru_cache(maxsize=200_000)(self._cut)
        self._plain = lru_cache(maxsize=200_000)(self._plain_word)

    def whole(self, texts: Sequence[str], version: TextVersion = TextVersion.WHOLE_TEXT) -> list[Cut]:
        """The tokenizer's own pieces for each text, once its words are plainly spelled."""
        spelled = [self._spelled(text, version) for text in texts]
        written = ["".join(map(add, gaps, words)) for gaps, words in spelled]
        # A batch is shared among the cores.
        found = self._tokenizer.encode_batch(written, add_special_tokens=False)
        # Words and pieces are placed on one line, on which a character stands between a text and the next.
        words, pieces = _lengths(own for own, _ in spelled), _lengths(found)
        gaps, letters = (_lengths(chain.from_iterable(own[side] for own in spelled)) for side in (0, 1))
        ends = (gaps + letters).cumsum() + np.arange(len(texts)).repeat(words)
        offsets = np.fromiter(
            chain.from_iterable(chain.from_iterable(own.offsets for own in found)), np.int64
        )
        firsts, lasts = offsets.reshape(-1, 2).T + _starts(_lengths(written) + 1).repeat(pieces)
        spans = np.stack([lasts.searchsorted(ends - letters, "right"), firsts.searchsorted(ends)], 1)
        spans -= _starts(pieces).repeat(words)[:, None]
        ranges = pairwise([0, *words.cumsum().tolist()])
        return [Cut(own.ids, spans[start:end]) for own, (start, end) in zip(found, ranges, strict=True)]

    def _spelled(self, text: str, version: TextVersion) -> tuple[list[str], list[str]]:
        """What stands before each word, and the word, as the tokenizer is given them."""
        words, gaps = split(text).words, _gaps(text)
        spelled = list(map(spell, words))
        if not text.isascii():
            spelled = fold_lookalikes([plain or word for plain, word in zip(spelled, words, strict=True)])
        plain = list(map(self._plain, spelled, repeat(version)))
        if version >= TextVersion.PLAIN_CASE and words:
            gaps[0] = " "
        if version >= TextVersion.PLAIN_SPELLING and len(plain) > 1 and not spelled[-1].strip("."):
            plain[-1] = ""
        return gaps, plain

    def _plain_word(self, spelled: str, version: TextVersion) -> str:
        word = self._known(spelled)
        if version >= TextVersion.PLAIN_CASE and len(word) > 1 and word.isupper():
            word = word.lower()
        return (self._without_leet(word) if version >= TextVersion.PLAIN_SPELLING else word)[:_MAX_LETTERS]

    def word_by_word(self, text: str) -> Cut:
        """Only WordPiece vocabularies agree with `whole`."""
        words = [
            self.of(word.text, word.start == 0 or text[word.start - 1].isspace())
            for word in split_words(text)
        ]
        lengths = _lengths(words)
        return Cut(list(chain(*words)), np.stack([_starts(lengths), lengths.cumsum()], 1))

    def _known(self, word: str) -> str:
        """The word, with a name for each letter that the vocabulary lacks."""
        if word.isascii() or self._has(word):
            return word
        return "".join(letter if self._has(letter) else f" {_name(letter)} " for letter in word)

    def _without_leet(self, word: str) -> str:
        """Letters for digits, where that takes fewer pieces: "h4t3" is a word, and "mp3" already was."""
        lettered = fold_leet(word)
        return lettered if lettered != word and len(self.of(lettered)) < len(self.of(word)) else word

    def _has(self, text: str) -> bool:
        return bool(ids := self._ids(text)) and not self._unknown.intersection(ids)

    def _cut(self, word: str, after_space: bool = True) -> tuple[int, ...]:
        """At least one piece. Byte-level vocabularies cut a word differently after a space."""
        plain = spell(word)[:_MAX_LETTERS]
        spaced = after_space or (plain != word and emoji.is_emoji(word))
        if (ids := self._ids((" " if spaced else "") + plain)) and self._unknown.isdisjoint(ids):
            return tuple(ids[:MAX_PIECES_PER_WORD])
        letters = (each if self._has(each) else f" {_name(each)}" for each in plain or word[:_MAX_LETTERS])
        return tuple(piece for letter in letters for piece in self._ids(letter))[:MAX_PIECES_PER_WORD]

    def _ids(self, text: str) -> list[int]:
        safe = text.encode("utf-8", "ignore").decode()
        return list(self._tokenizer.encode(safe, add_special_tokens=False).ids)


def _lengths(items: Iterable[Sized]) -> NDArray[np.int64]:
    return np.fromiter(map(len, items), np.int64)


def _starts(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    starts: NDArray[np.int64] = lengths.cumsum() - lengths
    return starts


def _name(letter: str) -> str:
    """A symbol's name, or a code point."""
    name = unicodedata.name(letter, "") if unicodedata.category(letter).startswith("S") else ""
    return name.lower() or format(ord(letter), "x")


def _gaps(text: str) -> list[str]:
    """What stands before each word: a space or nothing. S p a c e d letters are joined."""
    found = split(text)
    gaps = [" " if gap else "" for gap in found.gaps] + [""]
    if not text.isascii():
        for place in compress(range(len(gaps)), map(emoji.is_emoji, found.words)):
            gaps[place] = gaps[place + 1] = " "
    if runs := list(_SPACED_LETTERS.finditer(text)):
        starts = list(map(sub, found.ends(), map(len, found.words)))
        for run in runs:
            for place in range(bisect_right(starts, run.start()), bisect_left(starts, run.end())):
                gaps[place] = ""
    gaps[0] = ""
    return gaps[:-1]
