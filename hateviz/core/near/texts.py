"""Whether two texts say the same.

Disguised spellings, punctuation, mentions and links are read away, and so are the numbers, emoji and hashtags
around a text. What still differs must be typos or a few added words, and none that could turn the meaning.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

import regex

from hateviz.core.near import lexicon

_PLAIN = str.maketrans("аеорсухіјѕкмтнвοαεικνρτυχıł", "aeopcyxijskmthboaeikvptuxil")
_LEET = str.maketrans("4@3105$7!", "aaeiossti", "*_'’.#-")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_UNSEEN = regex.compile(r"[\p{Cf}\p{Cs}\u0300-\u036f\u064b-\u0652\u0640\ufe0f\U0001f3fb-\U0001f3ff]")
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
_PIECE = regex.compile(
    r"(?P<skip>(?:https?://|www\.|pic\.twitter\.com/)\S*|@[\w.@-]+)"
    rf"|(?P<letter>{_UNSPACED}\p{{M}}*)"
    r"|(?P<word>#\w+|(?:\p{L}\.){2,}\p{L}\b"
    rf"|\$?{_LETTER}+(?:(?:[*@$_'’-]+|!(?=\p{{Ll}})){_LETTER}+)*)"
    r"""|(?P<sign>\p{So})|(?P<quote>["“”„«»「『]|^['‘>]|^&gt;|&quot;)|(?P<stop>[^,،、])""",
    regex.V1,
)
_NUMBERED = re.compile(r"(?<=[^\W\d]{4})[_-]?\d{2,}$")
_SPACED_OUT = re.compile(r" [^\W\d_](?: [^\W\d_]){2,}\b(?!['’])")
_REPEATED = re.compile(r"(.)(?=\1)")
_RANDOM = re.compile(r"\d|^[b-df-hj-np-tv-xz]{3,}$|[bdfgj-npqtv-xz]{4}|q[a-tv-z]|[jvx][bdfgjkmnqvwxz]")
_LONGEST = 5000


# A text is read into one line of words and these marks, because string methods are quicker than a loop.
# Before a word: a number or letters among digits; a random string or an odd spelling; an emoji or a hashtag.
_CODE, _ODD, _SIGN = _KINDS = ("\1", "\2", "\3")
# Between words: a punctuation mark; a quotation mark.
_STOP, _QUOTE = "\4", "\5"


def _fold(text: str) -> str:
    plain = _UNSEEN.sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_PLAIN)
    return unicodedata.normalize("NFC", plain)


def _skeleton(word: str) -> str:
    """What the spellings of a word share."""
    letters = word.replace("11", "l").translate(_LEET)
    return _REPEATED.sub("", letters)


class _Words:
    """A list of the lexicon, to be asked for skeletons."""

    def __init__(self, *lists: str) -> None:
        entries = " ".join(lists).split()
        self._whole = {_skeleton(_fold(entry)) for entry in entries}
        self._starts = tuple(_skeleton(_fold(entry)) for entry in entries if entry.endswith("*"))

    def __contains__(self, word: str) -> bool:
        return word in self._whole or word.startswith(self._starts)


_STANCE, _TARGETS, _FILLERS = _Words(lexicon.STANCE), _Words(lexicon.TARGETS), _Words(lexicon.FILLERS)
_UNFINISHED, _VERBS = _Words(lexicon.UNFINISHED), _Words(lexicon.VERBS)
_COMMON = _Words(lexicon.COMMON, lexicon.FILLERS)
_POINTED = _Words(lexicon.TARGETS, lexicon.ABUSIVE)
_LOADED = _Words(lexicon.STANCE, lexicon.TARGETS, lexicon.CHARGED, lexicon.ABUSIVE)


@dataclass(frozen=True, slots=True)
class Gist:
    """`stops` counts the words before each mark but a comma. Anyone might write a `generic` text."""

    words: tuple[str, ...]
    stops: frozenset[int]
    quotes: bool
    generic: bool


def gist_of(text: str) -> Gist:
    text = _SPACED_OUT.sub(lambda letters: " " + letters[0].replace(" ", ""), text)
    line = "".join(map(_read, text.split()))
    clauses = line.replace(_QUOTE, _STOP).split(_STOP)
    stops = set(accumulate([clause.count(" ") for clause in clauses[:-1]]))
    said = "".join(clauses)
    marked, words = said.split(), said.replace(_CODE, "").replace(_ODD, "").replace(_SIGN, "").split()
    start, end = _sentence(marked, stops)
    if generic := _is_generic(words[start:end]):
        # With so few words, the emoji and hashtags are what it says.
        kept = [at for at, word in enumerate(marked) if word[0] not in (_CODE, _ODD)]
        start, end = (kept[0], kept[-1] + 1) if kept else (0, len(words))
        generic = _is_generic([word for word in words[start:end] if word.isalpha()])
    return Gist(tuple(words[start:end]), frozenset([at - start for at in stops]), _QUOTE in line, generic)


@lru_cache(maxsize=200_000)
def _read(chunk: str) -> str:
    """A run of characters without a space, as marks and words. A space follows each word."""
    chunk = chunk.lower() if chunk.isascii() else _fold(chunk)
    # Most are plain words, and need no search.
    if chunk.isascii() and (plain := chunk.rstrip(".,!?")).isalpha():
        return _marked(plain, _REPEATED.sub("", plain)) + (_STOP if chunk[len(plain) :].strip(",") else "")
    if chunk == "/s":
        return "sarcasm "
    return "".join(_READERS[match.lastgroup](match[0]) for match in _PIECE.finditer(chunk))


def _word(piece: str) -> str:
    if not any(map(str.isalpha, piece)):
        return f"{_CODE}{piece.removeprefix('#')} "
    stem = _NUMBERED.sub("", piece)
    word = _skeleton(stem)
    if piece.startswith("#"):
        return f"{word} " if word in _STANCE else f"{_SIGN}{word} "
    return _marked(stem, word)


def _marked(spelt: str, word: str) -> str:
    if not _RANDOM.search(spelt) or word in _LOADED or word in _COMMON:
        return f"{word} "
    return f"{_CODE if sum(map(str.isdigit, spelt)) > 1 else _ODD}{word} "


_READERS: dict[str | None, Callable[[str], str]] = {
    "skip": lambda _: "",
    "word": _word,
    "letter": lambda letter: f"{letter} ",
    "sign": lambda sign: f"{_SIGN}{sign} ",
    "quote": lambda _: _QUOTE,
    "stop": lambda _: _STOP,
}


def _sentence(marked: Sequence[str], stops: set[int]) -> tuple[int, int]:
    """Where the words start and end, without what only decorates them."""
    start, end = 0, len(marked)
    while start < end and marked[start][0] in _KINDS:
        if marked[start][0] == _ODD and start + 1 not in stops:
            break
        start += 1
    while start < end and marked[end - 1][0] in _KINDS:
        if marked[end - 1][0] == _ODD and end in stops and end - 1 not in stops:
            break
        end -= 1
    if (
        start < end < len(marked)
        and marked[end][0] == _SIGN
        and end not in stops
        and _is_open(marked[start:end])
    ):
        end += 1
    if 0 < start < end and marked[start - 1][0] == _SIGN and start not in stops and marked[start] in _VERBS:
        start -= 1
    return start, end


def _is_open(words: Sequence[str]) -> bool:
    """They need one more, as "they are all" does."""
    said = (word for word in reversed(words) if word in _UNFINISHED or word not in _FILLERS)
    return next(said, "") in _UNFINISHED


def _is_generic(words: Sequence[str]) -> bool:
    if len(words) >= 10:
        return False
    own = [word for word in words if word not in _COMMON]
    if len(words) >= 3 and any(word in _POINTED for word in own):
        return False
    # A character of a script without spaces is about half a word.
    return len(words) < 4 or sum(1 if len(word) > 1 else 0.4 for word in own) < (3 if len(words) < 6 else 2)


def say_the_same(first: Gist, other: Gist) -> bool:
    """Where it cannot tell a harmless edit from another target or a denial, the answer is no."""
    if first.quotes != other.quotes:
        return False
    if first.words == other.words:
        return True
    size = min(len(first.words), len(other.words))
    if first.generic or other.generic or size > _LONGEST:
        return False
    room = min(max(2, size // 4), 12)
    gone, new = set(first.words) - set(other.words), set(other.words) - set(first.words)
    if max(len(gone), len(new)) > room + _longest_ending(size):
        return False
    typos = {word: meant for word in sorted(new) for meant in sorted(gone) if _is_typo(word, meant)}
    # A space that has moved looks like two typos, and mending one of them would hide it.
    return _edits_are_harmless(first, other, typos, room) or bool(
        typos and _edits_are_harmless(first, other, {}, room)
    )


def _edits_are_harmless(first: Gist, other: Gist, typos: dict[str, str], room: int) -> bool:
    mended, size = [typos.get(word, word) for word in other.words], min(len(first.words), len(other.words))
    edits = [
        each[1:] for each in SequenceMatcher(None, first.words, mended).get_opcodes() if each[0] != "equal"
    ]
    if len(typos) + len(edits) > room or 2 * sum(end - start for start, end, *_ in edits) > len(first.words):
        return False
    return all(
        _is_harmless(_Stretch(first, start, end), _Stretch(other, other_start, other_end), size)
        for start, end, other_start, other_end in edits
    )


@dataclass(frozen=True, slots=True)
class _Stretch:
    """Where one text differs from another. It may hold no word."""

    gist: Gist
    start: int
    end: int

    @property
    def words(self) -> tuple[str, ...]:
        return self.gist.words[self.start : self.end]

    @property
    def said(self) -> list[str]:
        return [word for word in self.words if word not in _FILLERS]


def _is_harmless(one: _Stretch, other: _Stretch, size: int) -> bool:
    parts, said = (one, other), [*one.said, *other.said]
    if not said or _REPEATED.sub("", "".join(one.words)) == _REPEATED.sub("", "".join(other.words)):
        return True
    if any(word in _LOADED for word in said):
        return False
    if all(part.end == len(part.gist.words) for part in parts):
        return _are_endings([part for part in parts if part.said], size)
    if one.start == other.start == 0:
        # Words that run on into a text may frame it.
        return all(len(part.said) <= 2 and part.end in part.gist.stops for part in parts if part.said)
    if one.words and other.words:
        return False
    if not any(word[0].isalpha() for word in said):
        return True
    # A word beside a target says who is meant, or insults them.
    words = one.gist.words
    aimed = any(word in _TARGETS for word in words[max(one.start - 1, 0) : one.end + 1])
    return len(said) == 1 and size >= 7 and not aimed and _is_english(words)


def _are_endings(parts: Sequence[_Stretch], size: int) -> bool:
    if any(len(part.words) > _longest_ending(size) or part.words[0] in _VERBS for part in parts):
        return False
    if not (run_on := [part for part in parts if part.start not in part.gist.stops]):
        return True
    before = run_on[0].gist.words[: run_on[0].start]
    if len(before) < 5 or _is_open(before) or any(len(part.said) > 2 for part in run_on):
        return False
    # The last word of a sentence, and a plural above all, may be its target.
    return len(run_on) == 1 or (
        _is_english(before)
        and not any(part.end in part.gist.stops for part in run_on)
        and not all(part.words[-1].endswith("s") for part in run_on)
    )


def _longest_ending(size: int) -> int:
    return min(max(3, size // 3), 8)


def _is_english(words: Iterable[str]) -> bool:
    """The lexicon knows too little of other languages to say that a word in them is harmless."""
    return sum(len(word) > 2 and word in _COMMON for word in words) >= 2


def _is_typo(one: str, other: str) -> bool:
    """One letter is added, changed or swapped with the next. Two known words are no typo."""
    short, long = sorted((one, other), key=len)
    if len(long) - len(short) > 1:
        return False
    at = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    # Another first letter mostly makes another word.
    if len(short) < len(long):
        close = at > 0 and len(long) >= 4 and short[at:] == long[at + 1 :]
    else:
        swapped = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
        close = swapped or (at > 0 and len(long) >= 5 and short[at + 1 :] == long[at + 1 :])
    if not (close and long.isalpha() and short.isalpha()) or (one in _STANCE) != (other in _STANCE):
        return False
    return not ((one in _COMMON and other in _LOADED) or (other in _COMMON and one in _LOADED))
