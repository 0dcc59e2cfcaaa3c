"""Find a watched term in a text, as whole words and through its disguises."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

import regex

from hateviz.core.errors import BadInputError
from hateviz.ml.encoders.text.spelling import LEET, fold_lookalikes, unstyled
from hateviz.ml.encoders.text.words import UNSPACED

LONGEST_TERM = 100
# Korean has spaces, but joins its particles to the word before.
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}\p{{Hangul}}ー]]"
_SEPARATOR = r"[^\p{L}\p{N}@$]"
_PIECE = regex.compile(rf"({_LETTER}+)|\S", regex.V1)
_HYPHEN = regex.compile(rf"(?<={_LETTER})[-_](?={_LETTER})", regex.V1)
# Accents and strokes on Latin letters and digits, emoji's skin tones, and letters that draw nothing.
_ORNAMENT = regex.compile(
    r"(?<=[\p{Latin}\p{Common}])\p{M}+|[\p{Emoji_Modifier}\p{Default_Ignorable_Code_Point}]"
)
_BETWEEN_WORDS = regex.compile(r"(\P{L}+)")
# Each letter with what may stand for it.
_STAND_INS = {
    chr(letter): "".join(chr(sign) for sign in LEET if LEET[sign] == letter) for letter in LEET.values()
}
_STAND_INS |= {"i": "1!", "l": "1"}
_CHANGEABLE = regex.compile(r"[^\p{L}\p{N}]+|[il]")
# A phrase's words may be run together, as in a hashtag, but the end of a sentence parts them.
_GAP = rf"(?![.!?]\s)\s*+{_SEPARATOR}{{0,3}}?\s*+"
# One more letter that stands alone makes a spaced word longer, unless it is a word itself.
_LONE = rf"(?<!{_LETTER}|')(?![aiu]){_LETTER}(?!{_LETTER})"
_REPEATED = re.compile(r"(.)(?=\1)")
# A letter that is only doubled makes another word: "good" is not "god".
_SHORTEST_SPACED, _SHORTEST_STARRED, _SHORTEST_STRETCH = 3, 4, 3


class Term:
    """A word, phrase, number, emoji or run of signs. No character in it has a special meaning.

    `key` is the same for every spelling of it.
    """

    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        if len(self.text) > LONGEST_TERM:
            raise BadInputError(f"A term may have at most {LONGEST_TERM} characters.")
        if any(unicodedata.category(char) in ("Cc", "Cs") for char in self.text):
            raise BadInputError("The term holds a character that cannot be shown.")
        self.key = " ".join(_HYPHEN.sub(" ", _readings(self.text)[-1]).split())
        if not self.key:
            raise BadInputError("The term is empty.")
        self.outline = _outline(self.key)
        self._pattern = regex.compile(_pattern(self.key), regex.V1)
        self._has_letters = any(map(str.isalpha, self.key))

    def is_in(self, reading: str) -> bool:
        """A number is never leetspeak: 505 is not "sos"."""
        found = self._pattern.finditer(reading)
        return any(not self._has_letters or any(map(str.isalpha, each[0])) for each in found)


def terms_in(text: str, terms: Sequence[Term]) -> list[Term]:
    """Those that the text holds, in the order given."""
    readings = [(reading, _outline(reading)) for reading in _readings(text)]
    return [
        term
        for term in terms
        if any(
            (term.outline in outline or "*" in reading) and term.is_in(reading)
            for reading, outline in readings
        )
    ]


def _readings(text: str) -> list[str]:
    """The text in plain lower case and then, where that differs, with Latin letters for their look-alikes."""
    if text.isascii():
        return [text.lower()]
    plain = unstyled(text)
    both = dict.fromkeys((plain, "".join(fold_lookalikes(_BETWEEN_WORDS.split(plain)))))
    bare = (_ORNAMENT.sub("", unicodedata.normalize("NFD", each.casefold())) for each in both)
    return [unicodedata.normalize("NFC", each) for each in bare]


def _outline(reading: str) -> str:
    """What no disguise but a star changes. A text can hold a term only if its outline holds the term's."""
    return _REPEATED.sub("", _CHANGEABLE.sub("", reading.translate(LEET)))


def _pattern(key: str) -> str:
    pieces = list(_PIECE.finditer(key))
    may_be_spaced = sum(map(str.isalnum, key)) >= _SHORTEST_SPACED
    pattern = ""
    for at, piece in enumerate(pieces):
        if at:
            pattern += _GAP if piece[1] and pieces[at - 1][1] else r"[\s.·*_]?"
        if piece[1]:
            pattern += _word(piece[1], may_be_spaced, first=not at, last=at == len(pieces) - 1)
        else:
            pattern += regex.escape(piece[0])
    return pattern


def _word(word: str, may_be_spaced: bool, *, first: bool, last: bool) -> str:
    """Digits and signs may stand for its letters. Its own digits stand only for themselves."""
    letters = [f"[{char}{_STAND_INS.get(char, '')}]" for char in word]
    forms = [_unspaced(word)]
    if may_be_spaced and len(word) > 1:
        start = rf"(?<!{_LONE}{_SEPARATOR})" if first else ""
        end = rf"(?!{_SEPARATOR}{_LONE})" if last else ""
        forms.append(start + rf"{_SEPARATOR}{{1,3}}+".join(letters) + end)
    # Nor is a number whole beside a decimal point.
    before = rf"(?<!{_LETTER})(?!(?<=\d\.)\d)" if first else ""
    after = rf"(?!{_LETTER})(?!(?<=\d)\.\d)" if last else ""
    return f"{before}(?:{'|'.join(forms)}){after}"


def _unspaced(word: str) -> str:
    """Its letters may also be stretched, and those inside it starred."""
    inside = range(1, len(word) - 1) if len(word) >= _SHORTEST_STARRED else range(0)
    pattern = ""
    for char, run in groupby(range(len(word)), word.__getitem__):
        stars = ["*" if char.isalpha() and at in inside else "" for at in run]
        spelt = "".join(f"[{char}{_STAND_INS.get(char, '')}{star}]" for star in stars)
        least = max(len(stars), _SHORTEST_STRETCH)
        pattern += f"(?:{spelt}|{char}{{{least},}}+)" if char.isalpha() else spelt
    return pattern
