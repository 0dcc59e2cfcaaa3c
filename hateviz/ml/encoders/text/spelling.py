"""Undo the spellings that hide a word from a model and not from a reader."""

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

import regex

from hateviz.core.lazy import confusables, emoji

_LATIN, _OTHER_LETTER = regex.compile(r"\p{Latin}"), regex.compile(r"[\p{Cyrillic}\p{Greek}\p{Armenian}]")
LEET = str.maketrans("4@3105$7", "aaeiosst")


@lru_cache(maxsize=50_000)
def spell(word: str) -> str:
    """A word as an encoder should read it: emoji by name, styled letters plain, nothing invisible."""
    if word.startswith(("http://", "https://", "www.")):
        return "http"
    if word.isascii():
        return word
    if emoji.is_emoji(word):
        return emoji.demojize(word, delimiters=("", "")).replace("_", " ")
    return unstyled(word)


def unstyled(text: str) -> str:
    """Styled and full-width letters plain, and nothing invisible."""
    plain = unicodedata.normalize("NFKC", text).replace("’", "'")
    return "".join(letter for letter in plain if unicodedata.category(letter) not in ("Cf", "Cs"))


def fold_leet(word: str) -> str:
    """Letters for the digits and signs that stand for them. Numbers and @names stay."""
    if word.isalpha() or word.startswith("@") or not any(map(str.isalpha, word)):
        return word
    lettered = word.translate(LEET)
    return word if any(map(str.isdigit, lettered)) else lettered


def fold_lookalikes(words: Sequence[str]) -> list[str]:
    """Latin letters for those that only look like them, in words that would then be wholly Latin.

    Where the text holds a real word of another alphabet, only words that mix the two are changed.
    """
    if (text := "".join(words)).isascii() or not _OTHER_LETTER.search(text):
        return list(words)
    folded = [_OTHER_LETTER.sub(lambda letter: _latin_twin(letter[0]), word) for word in words]
    foreign = [bool(_OTHER_LETTER.search(word)) for word in folded]
    latin = [bool(_LATIN.search(word)) for word in words]
    all_latin = any(latin) and not any(f and not has for f, has in zip(foreign, latin, strict=True))
    return [
        new if all_latin or (has and not other) else old
        for old, new, other, has in zip(words, folded, foreign, latin, strict=True)
    ]


@cache
def _latin_twin(letter: str) -> str:
    # Lower case first: Unicode lists the Cyrillic capital І with l, and not with I.
    for form in (letter.lower(), letter):
        for twin in confusables.confusables_data.get(form, ()):
            if twin["c"].isascii() and twin["c"].isalpha():
                return str(twin["c"].upper() if letter.isupper() else twin["c"])
    return letter
