"""What a model reads of a post: its text and its photo's lettering, in passages that are scored apart."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hateviz.core.posts import Post
from hateviz.core.progress import Progress
from hateviz.core.settings import settings
from hateviz.ml.encoders.cache import note_parts, photo_key, text_key
from hateviz.ml.encoders.photo.blocks import Lettering
from hateviz.ml.encoders.photo.ocr import read_lettering
from hateviz.ml.encoders.text.spelling import spell
from hateviz.ml.encoders.text.words import passages, split, split_words
from hateviz.ml.languages import ENGLISH, language_of
from hateviz.ml.nets.base import WordKind
from hateviz.ml.recipes import InputOptions

# Nobody would mark these as the reason. Negations are not among them.
_GRAMMAR = frozenset(
    """a an the and or but so if as than then that this these those of to in on at for from with by about into
    is are was were be been being am do does did have has had will would can could should shall may might
    i me my we us our you your he him his she her it its they them their who which what there all just
    i'm it's you're they're we're that's i've""".split()  # noqa: SIM905
)
_TRANSCRIBED_SHARE = 0.8
_BLOCK = re.compile(r"(?:.|\n(?!\n))+")
_SENTENCE = re.compile(r"[^\s.!?。！？؟।][^\n.!?。！？؟।]*[.!?。！？؟।]*")
_SHORTEST_SENTENCE = 20


class Passage(NamedTuple):
    """`text` stands at `start` in the post's text or, with `lettering`, in that of its photo."""

    text: str
    start: int = 0
    lettering: bool = False
    language: str | None = None

    @property
    def is_foreign(self) -> bool:
        return self.language not in (None, ENGLISH)


class CutPost(NamedTuple):
    """One post's passages, and its photo's lettering unless its text already holds that."""

    passages: list[Passage]
    lettering: Lettering

    def read_by(self, options: InputOptions) -> list[Passage]:
        """Those that fall to the net with these options. There may be none."""
        return [each for each in self.passages if each.is_foreign == options.skips_english]


def cut_posts(
    options: InputOptions, posts: Sequence[Post], progress: Progress, *, cache: bool = True
) -> list[CutPost]:
    """For each post, all that is read of it."""
    cuts = []
    for post, lettering in zip(posts, _lettering_of(options, posts, progress, cache), strict=True):
        own = passages_of(options, post.text, lettering.text)
        if options.lettering_version > 1:
            in_photo = not post.transcribed
            own += _blocks(options, lettering.text if in_photo else post.text, in_photo)
        if options.other_languages or options.skips_english:
            own = [part for passage in own for part in _with_languages(passage)]
        cuts.append(CutPost(list(dict.fromkeys(own)), lettering))
    return cuts


def passages_of(options: InputOptions, text: str, lettering: str = "") -> list[Passage]:
    """At least one. The most hateful gives the post's score, so harmless text cannot dilute it."""
    own = _passages(options, Passage(text)) if text.strip() or not lettering else []
    return own + _passages(options, Passage(lettering, lettering=True)) if lettering else own


def _passages(options: InputOptions, whole: Passage) -> list[Passage]:
    spans = passages(whole.text, options.passage_words) if options.passage_words else [(0, len(whole.text))]
    return [whole._replace(text=whole.text[start:end], start=whole.start + start) for start, end in spans]


def _blocks(options: InputOptions, text: str, in_photo: bool) -> Iterator[Passage]:
    """A chat's messages are read apart. They are read as a whole too, as a meme's two halves must be."""
    for block in _BLOCK.finditer(text):
        if words := block[0].strip():
            yield from _passages(options, Passage(words, block.start() + block[0].index(words), in_photo))


def _with_languages(passage: Passage) -> Iterator[Passage]:
    """The passage and, where that is English on the whole, each sentence of it that is not."""
    yield (whole := passage._replace(language=language_of(passage.text)))
    if not whole.is_foreign and len(sentences := list(_SENTENCE.finditer(passage.text))) > 1:
        for sentence in sentences:
            is_long = len(sentence[0].encode(errors="replace")) >= _SHORTEST_SENTENCE
            if is_long and (language := language_of(sentence[0])) != ENGLISH:
                yield Passage(sentence[0], passage.start + sentence.start(), passage.lettering, language)


def _lettering_of(
    options: InputOptions, posts: Sequence[Post], progress: Progress, cache: bool
) -> list[Lettering]:
    found = [Lettering()] * len(posts)
    if options.lettering and settings().lettering:
        photos = {row: post.photo for row, post in enumerate(posts) if post.photo and not post.transcribed}
        read = read_lettering(list(photos.values()), progress, version=options.lettering_version, cache=cache)
        for row, own in zip(photos, read, strict=True):
            # Where there are blocks, the one that the text leaves out may be the hateful one.
            repeated = all(_repeats(posts[row].text, block) for block in own.blocks)
            found[row] = own._replace(blocks=()) if repeated else own
    return found


def note_passages(posts: Sequence[Post], cut: Sequence[Sequence[Passage]]) -> None:
    """Tell the cache where each passage came from, so that a purge erases its features too."""
    note_parts(
        [
            (
                photo_key(post.photo.digest) if post.photo and each.lettering else text_key(post.text),
                text_key(each.text),
            )
            for post, own in zip(posts, cut, strict=True)
            for each in own
            if each.lettering or each.text != post.text
        ]
    )


def describe_words(passage: Passage, post: Post, most: int) -> NDArray[np.int8]:
    """(words, 2): for each of the first `most` words, its `WordKind` and whether people marked it."""
    kinds = np.frombuffer(bytes(map(_kind, split(passage.text, most).words)), np.int8)
    about = np.zeros((len(kinds), 2), np.int8)
    about[:, 0] = kinds
    if post.marks and not passage.lettering:
        marks = [(start - passage.start, end - passage.start) for start, end in post.marks]
        about[:, 1] = [
            any(start < word.end and word.start < end for start, end in marks)
            for word in split_words(passage.text, most)
        ]
    return about


@lru_cache(maxsize=50_000)
def _kind(word: str) -> WordKind:
    plain = spell(word).lower()
    if plain in _GRAMMAR:
        return WordKind.GRAMMAR
    return WordKind.WORD if any(map(str.isalnum, plain)) else WordKind.PUNCTUATION


def _repeats(text: str, lettering: str) -> bool:
    """Machine reading drops spaces and makes slips, so letters are compared, and most must agree."""
    typed, read = ("".join(filter(str.isalnum, each.casefold())) for each in (text[:5000], lettering))
    blocks = SequenceMatcher(None, typed, read, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks if block.size > 3) >= _TRANSCRIBED_SHARE * len(read)
