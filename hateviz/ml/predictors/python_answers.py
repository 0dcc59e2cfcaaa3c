"""Check what a user's Python model returned, and find its words in the post."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import fmean
from typing import Any

from hateviz.core.posts import Score
from hateviz.ml.encoders.text.words import Word, split_words
from hateviz.ml.predictors.contract import Prediction
from hateviz.ml.predictors.python_process import UsersCodeError

# How WordPiece, byte-level BPE, SentencePiece and subword-nmt mark the pieces of a word.
_PIECE_MARKS = re.compile(r"^(?:##(?=.)|[Ġ▁Ċ]+)|(?<=.)(?:@@|</w>)$")
_SPECIAL_TOKEN = re.compile(r"\[[A-Z]+\]|<[\w/|]+>|[Ġ▁Ċ]*")
_LEAST_FOUND = 0.5


@dataclass(frozen=True, slots=True)
class PythonAnswer:
    """What the model said about one post. `gates` has each gate's units.

    `notes` say which attention or gates were of no use. The score stands without them.
    """

    score: float | None = None
    error: str = ""
    out_of_range: bool = False
    attention: Mapping[Word, float] = field(default_factory=dict)
    gates: Mapping[str, Sequence[float]] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def prediction(self) -> Prediction:
        """The score, with the signals that Analyse draws."""
        if self.score is None:
            return Prediction(error=self.error)
        signals = {f"gate_{name}": fmean(units) for name, units in self.gates.items()}
        if self.attention:
            signals["attention_sparsity"] = fmean(not share for share in self.attention.values())
        return Prediction(Score(self.score, signals=signals))


def read_answers(returned: Any, texts: Sequence[str]) -> list[PythonAnswer]:
    """Raises `UsersCodeError` unless there is one item a post."""
    if len(texts) == 1 and isinstance(returned, int | float):
        returned = [returned]  # `squeeze` takes away a batch of one.
    if not isinstance(returned, list):
        raise UsersCodeError(f"It must return a list with one item a post, and returned {_what(returned)}.")
    if len(returned) != len(texts):
        raise UsersCodeError(
            f"It must return one item a post, and returned {len(returned)} for {len(texts)}."
        )
    return [_read(item, text) for item, text in zip(returned, texts, strict=True)]


def _read(item: Any, text: str) -> PythonAnswer:
    fields = item if isinstance(item, dict) else {"score": item}
    given = fields.get("score")
    if len(numbers := _numbers(given)) != 1:
        return PythonAnswer(error=f"Its score must be one number, the chance of hate, and is {_what(given)}.")
    if not 0 <= (score := numbers[0]) <= 1:
        error = f"Its score must lie from 0 to 1, and is {score:.4g}. If that is a logit, apply a sigmoid."
        return PythonAnswer(error=error, out_of_range=True)
    notes, attention = [], {}
    if fields.get("attention") is not None and text.strip():
        try:
            attention = _attention(text, fields.get("words"), fields["attention"])
        except UsersCodeError as error:
            notes.append(f"The model's attention is not shown. {error}")
    if not isinstance(named := fields.get("gates") or {}, dict):
        notes.append("The model's gates are not shown. They must be a mapping by name.")
        named = {}
    gates = {name: _numbers(units) for name, units in named.items() if units is not None}
    notes += [
        f"The gate {name} is not shown. It is {_what(named[name])}." for name in gates if not gates[name]
    ]
    return PythonAnswer(score, "", False, attention, {name: at for name, at in gates.items() if at}, notes)


def _attention(text: str, words: Any, given: Any) -> dict[Word, float]:
    """In the order of the text. Without `words`, they are those between spaces, or else hateviz's own."""
    if not (shares := _numbers(given)) or min(shares) < 0:
        raise UsersCodeError("It must hold numbers, and none below 0.")
    if words is None:
        own = [word.text for word in split_words(text, None)]
        words = own if len(own) == len(shares) else text.split()
    if not (isinstance(words, list) and all(isinstance(word, str) for word in words)):
        raise UsersCodeError("Its words must be a list of strings.")
    # Zeros after the last word are a batch's padding.
    if len(shares) < len(words) or any(shares[len(words) :]):
        raise UsersCodeError(f"It has {len(shares):,} numbers for {len(words):,} words.")
    found: dict[Word, float] = {}
    for word, token, share in zip(_places(text, words), words, shares, strict=False):
        if word and found and token.startswith("##") and (last := next(reversed(found))).end == word.start:
            word, share = Word(text[last.start : word.end], last.start, word.end), share + found.pop(last)
        if word:
            found[word] = share
    return found


def _places(text: str, tokens: Sequence[str]) -> list[Word | None]:
    """Where each token stands, whatever its case and accents. None for one such as [CLS]."""
    letters = [(letter, at) for at, character in enumerate(text) for letter in _folded(character)]
    folded, start = "".join(letter for letter, _ in letters), 0
    places: list[Word | None] = []
    for token in tokens:
        piece = _folded(token if token in text else _PIECE_MARKS.sub("", token)).strip()
        if piece and (at := _find(piece, folded, start)) >= 0:
            first, start = letters[at][1], at + len(piece)
            end = letters[start][1] if start < len(letters) else len(text)
            places.append(Word(text[first:end], first, end) if first < end else None)
        else:
            places.append(None)
    real = [at for at, token in zip(places, tokens, strict=True) if at or not _SPECIAL_TOKEN.fullmatch(token)]
    if sum(map(bool, real)) < _LEAST_FOUND * len(real):
        raise UsersCodeError("Most of its words are not in the post.")
    return places


def _find(piece: str, text: str, start: int) -> int:
    """A token goes on from the last one or starts a word, so "a" is never found inside "cat"."""
    at = text.find(piece, start)
    while at > start and (pair := text[at - 1 : at + 1]).isascii() and pair.isalnum():
        at = text.find(piece, at + 1)
    return at


@lru_cache(4096)
def _folded(text: str) -> str:
    return "".join(
        each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each)
    ).casefold()


def _numbers(value: Any) -> list[float]:
    """Those of a number or of nested lists. Empty if anything else is among them, NaN included."""
    if isinstance(value, list):
        parts = list(map(_numbers, value))
        return [number for part in parts for number in part] if all(parts) else []
    return [float(value)] if isinstance(value, int | float) and math.isfinite(value) else []


def _what(value: Any) -> str:
    if isinstance(value, list):
        return f"a list of {len(value):,}" if len(value) != 1 else _what(value[0])
    return "a mapping" if isinstance(value, dict) else repr(value)[:60]
