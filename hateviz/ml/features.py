"""From posts to the batches that nets read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hateviz.core.posts import Post
from hateviz.core.progress import Progress, silent
from hateviz.ml.disk_vectors import DiskVectors, VectorFile, Vectors
from hateviz.ml.encoders.devices import ShrinkingBatches, send, tokens_a_batch
from hateviz.ml.encoders.features import photo_features, sentence_features, word_features
from hateviz.ml.encoders.photo.itq import Itq
from hateviz.ml.encoders.record import Encoder
from hateviz.ml.encoders.registry import find
from hateviz.ml.encoders.text.adapters import Adapter
from hateviz.ml.encoders.text.static import static_vectors
from hateviz.ml.encoders.text.words import split
from hateviz.ml.nets.base import Inputs
from hateviz.ml.passages import CutPost, Passage, cut_posts, describe_words, note_passages
from hateviz.ml.recipes import InputOptions

Rows = NDArray[np.intp]
Result = TypeVar("Result")

_WORDS_A_BATCH = 4096
# A net takes about as much memory for a word as an encoder of this width takes for a token.
_NET_WIDTH = 1024
_SAMPLE_POSTS, _SAMPLE_WORDS = 1000, 48
# Texts are encoded in parts of this many characters, and a sentence vector weighs as much as that many.
_CHARACTERS_A_PART, _CHARACTERS_A_SENTENCE = 1_500_000, 100


@dataclass(frozen=True, slots=True)
class EncodedPassage:
    """One passage. `about` is from `describe_words`, and has a row for each of `words`."""

    passage: Passage
    about: NDArray[np.int8]
    vectors: Vectors | DiskVectors

    @property
    def words(self) -> NDArray[np.float16]:
        return self.vectors.read().words

    @property
    def sentence(self) -> NDArray[np.float32]:
        return self.vectors.read().sentence

    def start(self, words: int) -> Self:
        return type(self)(self.passage, self.about[:words], Vectors(self.words[:words].copy(), self.sentence))


@dataclass(frozen=True, eq=False)
class Features:
    """The frozen features of some posts. `passages` and `photo_rows` have one entry a post.

    Every part of them shares `photos`, whose row 0 is zeros and stands for no photo.
    """

    passages: Sequence[Sequence[EncodedPassage]]
    photos: NDArray[np.float32]
    photo_rows: Rows

    def __len__(self) -> int:
        return len(self.passages)

    @property
    def has_photo(self) -> NDArray[np.bool_]:
        return self.photo_rows > 0

    def lengths(self) -> Rows:
        """Of each post's longest passage."""
        return np.array([max(len(each.about) for each in own) for own in self.passages], dtype=np.intp)

    def take(self, rows: Rows) -> Self:
        return type(self)([self.passages[row] for row in rows], self.photos, self.photo_rows[rows])

    def hashed(self, itq: Itq | None) -> Self:
        if itq is None:
            return self
        return replace(self, photos=_after_zeros(itq.hash(self.photos[1:])))

    def inputs(self, device: str = "cpu") -> Inputs:
        """Every passage as one batch, in order, each with its post's photo."""
        _, apart = self.by_passage()
        flat = [each for (each,) in apart.passages]
        vectors = [each.vectors.read() for each in flat]
        lengths = np.maximum([len(each.about) for each in flat], 1)
        words = np.zeros((len(flat), lengths.max(), vectors[0].words.shape[1]), dtype=np.float16)
        about = np.zeros((len(flat), lengths.max(), 2), dtype=np.int8)
        for row, (each, own) in enumerate(zip(flat, vectors, strict=True)):
            words[row, : len(own.words)], about[row, : len(each.about)] = own.words, each.about
        mask = np.arange(words.shape[1]) < lengths[:, None]
        sentences = np.stack([own.sentence for own in vectors])
        photos = self.photos[apart.photo_rows]
        rest = mask, sentences, photos, apart.has_photo, about[..., 0], about[..., 1] > 0
        halves, *sent = (
            send(torch.from_numpy(np.ascontiguousarray(part)), device) for part in (words, *rest)
        )
        return Inputs(halves.float(), *sent)

    def sample(self, random: np.random.Generator) -> Inputs:
        """The starts of some posts at random, and of some with a photo, however rare those are."""
        rows = random.permutation(len(self))
        some = self.take(np.union1d(rows[:_SAMPLE_POSTS], rows[self.has_photo[rows]][:_SAMPLE_POSTS]))
        return replace(some, passages=[[own[0].start(_SAMPLE_WORDS)] for own in some.passages]).inputs()

    def strongest(self, logits: Tensor) -> list[int]:
        """For each post, the row of `inputs()` whose main logit is highest. That passage speaks for it."""
        main, ends = logits[:, 0].detach().float().cpu().numpy(), np.cumsum([len(p) for p in self.passages])
        return [int(start + main[start:end].argmax()) for start, end in zip([0, *ends], ends, strict=False)]

    def by_passage(self) -> tuple[Rows, Self]:
        """Each passage as a post of its own, and the row of the post that it came from."""
        owners = np.repeat(np.arange(len(self)), [len(own) for own in self.passages])
        return owners, replace(self.take(owners), passages=[[each] for own in self.passages for each in own])

    def in_batches(self, work: Callable[[Rows, Self], Result], device: str = "cpu") -> list[Result]:
        """`work` on each of `batches()`, which shrink until they fit the device."""
        most = tokens_a_batch(device, _NET_WIDTH, on_cpu=_WORDS_A_BATCH)
        return ShrinkingBatches().fit(lambda words: list(starmap(work, self.batches(words))), most)

    def batches(self, words: int = _WORDS_A_BATCH) -> Iterator[tuple[Rows, Self]]:
        """Every post once, beside others of about its length, so that little of a batch is padding."""
        lengths, counts = np.maximum(self.lengths(), 8), np.array([len(own) for own in self.passages])
        order = np.argsort(-lengths, kind="stable")
        while len(order):
            room = words // lengths[order[0]]
            rows, order = np.split(
                order, [max(1, np.searchsorted(counts[order[:room]].cumsum(), room, "right"))]
            )
            yield rows, self.take(rows)


@dataclass(frozen=True)
class Encoding:
    """How one model turns posts into features, before any hashing. `adapter` tunes its word encoder."""

    options: InputOptions
    device: str
    reads_photos: bool = True
    adapter: Adapter | None = None

    def encoder(self, name: str) -> Encoder:
        return replace(find(name), text_version=self.options.text_version)

    def of(
        self,
        posts: Sequence[Post],
        progress: Progress = silent,
        *,
        cache: bool = True,
        cuts: Sequence[CutPost] = (),
    ) -> Features:
        """Pass the posts' `cuts` if they are at hand. One with no passage for this net is read whole."""
        options = self.options
        cuts = cuts or cut_posts(options, posts, progress, cache=cache)
        cut = [each.read_by(options) or each.passages for each in cuts]
        if cache:
            note_passages(posts, cut)
        vectors = self._vectors([passage.text for own in cut for passage in own], progress, cache)
        passages = [
            [self.passage(post, passage, next(vectors)) for passage in own]
            for post, own in zip(posts, cut, strict=True)
        ]
        has_photo = np.array([self.reads_photos and post.photo is not None for post in posts], dtype=bool)
        photos = np.zeros((has_photo.sum(), find(options.photo).width if options.photo else 0), np.float32)
        if options.photo and has_photo.any():
            present = [post.photo for post in posts if post.photo]
            photos = photo_features(
                options.photo, present, device=self.device, progress=progress, cache=cache
            )
        return Features(passages, _after_zeros(photos), has_photo.cumsum(dtype=np.intp) * has_photo)

    def passage(self, post: Post, passage: Passage, vectors: Vectors | DiskVectors) -> EncodedPassage:
        read = self.options.max_words if self.options.words else 0
        return EncodedPassage(passage, describe_words(passage, post, read), vectors)

    def _vectors(self, texts: list[str], progress: Progress, cache: bool) -> Iterator[Vectors | DiskVectors]:
        """Only the first part of the texts keeps its vectors in memory."""
        parts, on_disk = _in_parts(texts), None
        for number, part in enumerate(parts):
            report = progress if len(parts) == 1 else _within(progress, parts, number)
            words = self._word_vectors(part, report, cache)
            sentences = [
                sentence_features(self.encoder(name), part, device=self.device, progress=report, cache=cache)
                for name in self.options.sentences
            ]
            joined = np.hstack([np.zeros((len(part), 0), np.float32), *sentences])
            found = map(Vectors, (own[: self.options.max_words] for own in words), joined)
            if number:
                on_disk = on_disk or VectorFile(words[0].shape[1], joined.shape[1])
            yield from map(on_disk.put, found) if on_disk else found

    def _word_vectors(self, texts: list[str], progress: Progress, cache: bool) -> list[NDArray[np.float16]]:
        options = self.options
        if options.words is None:
            return [np.zeros((0, 0), dtype=np.float16)] * len(texts)
        if options.contextual:
            encoder = self.encoder(options.words)
            encoder = replace(encoder, adapter=self.adapter or encoder.adapter)
            encoders = [encoder, *map(self.encoder, filter(None, [options.plain_words]))]
            each = [
                word_features(one, texts, device=self.device, progress=progress, cache=cache)
                for one in encoders
            ]
            return each[0] if len(each) == 1 else [np.hstack(both) for both in zip(*each, strict=True)]
        vectors = static_vectors(options.words, progress=progress)
        found = []
        for done, text in enumerate(texts):
            if done % 1000 == 999:
                progress("Looking up words", done, len(texts))
            found.append(vectors.lookup(split(text, options.max_words).words).astype(np.float16))
        return found


def _after_zeros(photos: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.vstack([np.zeros(photos.shape[1], np.float32), photos])


def _in_parts(texts: list[str]) -> list[list[str]]:
    parts: dict[int, list[str]] = {}
    characters = 0
    for text in texts:
        parts.setdefault(characters // _CHARACTERS_A_PART, []).append(text)
        characters += len(text) + _CHARACTERS_A_SENTENCE
    return list(parts.values())


def _within(progress: Progress, parts: list[list[str]], number: int) -> Progress:
    """Report one part's work as its share of the whole. A part that is all in the cache reports too."""
    before, whole = sum(map(len, parts[:number])), sum(map(len, parts))

    def report(stage: str, done: int, total: int | None, /) -> None:
        progress(stage, before + (len(parts[number]) * done // total if total else 0), whole)

    report("Reading features", 0, None)
    return report
