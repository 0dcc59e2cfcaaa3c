"""A trained model: load it, score posts with it, look inside it and save it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import logit
from torch import Tensor

from hateviz.core.errors import BadCheckpointError, HatevizError, WorkspaceError
from hateviz.core.posts import Post, Score
from hateviz.core.progress import Progress, silent
from hateviz.core.settings import bundled
from hateviz.ml.checkpoints.manifest import (
    MANIFEST_FILE,
    OTHER,
    POSTS_FILE,
    WEIGHTS_FILE,
    Manifest,
    read_manifest,
)
from hateviz.ml.checkpoints.seen import Seen, pack_seen, read_seen
from hateviz.ml.checkpoints.weights import pack_weights, read_weights, with_other
from hateviz.ml.encoders.cache import writing_behind
from hateviz.ml.encoders.devices import pick_device
from hateviz.ml.encoders.memory import making_room
from hateviz.ml.encoders.photo.itq import Itq
from hateviz.ml.encoders.registry import find
from hateviz.ml.encoders.text.adapters import Adapter
from hateviz.ml.encoders.text.static import StaticVectors, TableVectors, static_vectors
from hateviz.ml.encoders.text.words import split
from hateviz.ml.features import Encoding, Features, Rows
from hateviz.ml.nets.base import Inputs, Output
from hateviz.ml.nets.classifier import Classifier
from hateviz.ml.passages import CutPost, Passage, cut_posts
from hateviz.ml.routing import moved, post_score, threshold_shift

_POSTS_IN_MEMORY, _CHARACTERS_IN_MEMORY = 2048, 1_000_000


@dataclass(frozen=True, slots=True)
class Inspection:
    """The passage that gave a post its score, and what the net made of it. Tensors have that one row.

    The net is that of `reader`: the model itself, or its model for other languages.
    """

    reader: "Model"
    score: Score
    lettering: str
    passage: Passage
    inputs: Inputs
    output: Output


class Model:
    """It never changes once it is made, so threads can share it."""

    def __init__(
        self,
        manifest: Manifest,
        classifier: Classifier,
        itq: Itq | None,
        adapter: Adapter | None,
        seen: Mapping[str, Seen],
        device: str,
        taught_other: "Model | None" = None,
    ) -> None:
        self.manifest = manifest
        self.classifier = classifier.to(device).eval().requires_grad_(False)
        self.itq = itq
        self.seen = seen
        self.device = device
        self.taught_other = taught_other
        self.encoding = Encoding(manifest.spec.inputs, device, manifest.uses_photo, adapter)

    @classmethod
    @making_room
    def load(cls, folder: str | Path, device: str = "auto") -> Self:
        """Encoders are fetched when the first post needs them, not here."""
        return cls._read(Path(folder), read_manifest(folder), "", pick_device(device))

    @classmethod
    def _read(cls, folder: Path, manifest: Manifest, prefix: str, device: str) -> Self:
        weights = read_weights(folder, manifest, prefix)
        _check_encoders(folder / MANIFEST_FILE, manifest)
        other = cls._read(folder, manifest.other, OTHER, device) if manifest.other else None
        return cls(manifest, *weights, read_seen(folder, prefix), device, other)

    @cached_property
    def other(self) -> "Model":
        """The model for the passages that are not in English, set to cut a post as this one does."""
        if self.taught_other:
            return self.taught_other
        own = self.manifest.spec.inputs
        other = Model.load(bundled("models") / (own.other_languages or ""), self.device)
        shared = own.model_dump(include={"passage_words", "lettering", "lettering_version"})
        spec = other.manifest.spec
        inputs = spec.inputs.model_copy(update=shared | {"other_languages": None, "skips_english": True})
        manifest = other.manifest.model_copy(update={"spec": spec.model_copy(update={"inputs": inputs})})
        return other._with(manifest, None)

    def sealed(self, other: "Model | None" = None, /, **changes: object) -> Self:
        """The finished model, with these changes to its manifest, which gets its id here."""
        other = other or self.taught_other
        model = self._with(
            self.manifest.model_copy(update=changes | {"other": other and other.manifest}), other
        )
        return model._with(model.manifest.sealed(model._files()), other)

    def _with(self, manifest: Manifest, other: "Model | None") -> Self:
        adapter = self.encoding.adapter
        return type(self)(manifest, self.classifier, self.itq, adapter, self.seen, self.device, other)

    def _files(self) -> dict[str, bytes]:
        weights = pack_weights(self.classifier, self.itq, self.encoding.adapter)
        files = {WEIGHTS_FILE: weights, POSTS_FILE: pack_seen(self.seen)}
        if not self.taught_other:
            return files
        return {name: with_other(files[name], other) for name, other in self.taught_other._files().items()}

    def save(self, folder: str | Path) -> None:
        folder, files = Path(folder), self._files()
        manifest = self.manifest.sealed(files)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # The manifest goes last: a folder without one is not taken for a checkpoint.
            for name, content in (files | {MANIFEST_FILE: manifest.to_json().encode()}).items():
                (folder / name).write_bytes(content)
        except OSError as error:
            raise WorkspaceError(f"The model cannot be saved in {folder}: {error.strerror}.") from None

    def score(self, posts: Sequence[Post], progress: Progress = silent, *, cache: bool = True) -> list[Score]:
        """Without `cache`, nothing about these posts is kept."""
        scores: list[Score] = []
        for some in _within_memory(posts):
            with writing_behind():
                scores += self._score_some(some, progress, cache)
            progress("Scoring", len(scores), len(posts))
        return scores

    def _score_some(self, posts: Sequence[Post], progress: Progress, cache: bool) -> list[Score]:
        cuts = cut_posts(self.encoding.options, posts, progress, cache=cache)
        readings: list[list[Score]] = [[] for _ in posts]
        for reader, rows in self._readers(cuts).items():
            own = [posts[row] for row in rows]
            features = reader.features(own, progress, cache=cache, cuts=[cuts[row] for row in rows])
            shift = threshold_shift(reader.manifest, self.manifest)
            for at, score in chain(*features.in_batches(partial(reader._score_batch, own), self.device)):
                readings[rows[at]].append(moved(score, shift))
        return list(map(partial(post_score, self.manifest), readings, cuts))

    @making_room
    def inspect(self, post: Post, progress: Progress = silent, *, cache: bool = True) -> Inspection:
        """The base of its evidence holds whatever moved the net's logit afterwards, so that it adds up."""
        cuts = cut_posts(self.encoding.options, [post], progress, cache=cache)
        found = [reader._inspect(post, cuts[0], progress, cache) for reader in self._readers(cuts)]
        readings = [moved(each.score, threshold_shift(each.reader.manifest, self.manifest)) for each in found]
        reading, best = max(zip(readings, found, strict=True), key=lambda pair: pair[0].score)
        score, output = post_score(self.manifest, readings, cuts[0]), best.output
        shift = threshold_shift(best.reader.manifest, self.manifest)
        if score.score > reading.score:
            shift = float(logit(score.score)) - output.logits[0, 0].item()
        evidence = output.evidence and output.evidence._replace(base=output.evidence.base + shift)
        return replace(best, score=score, output=output._replace(evidence=evidence))

    def _readers(self, cuts: Sequence[CutPost]) -> dict["Model", list[int]]:
        """The rows of the posts that each net has to read."""
        options = self.encoding.options
        if not options.other_languages:
            return {self: list(range(len(cuts)))}
        own = [row for row, cut in enumerate(cuts) if cut.read_by(options)]
        foreign = [row for row, cut in enumerate(cuts) if any(each.is_foreign for each in cut.passages)]
        return ({self: own} if own else {}) | ({self.other: foreign} if foreign else {})

    def _inspect(self, post: Post, cut: CutPost, progress: Progress, cache: bool) -> Inspection:
        features = self.features([post], progress, cache=cache, cuts=[cut])
        if len(features.passages[0]) > 1:
            features = features.by_passage()[1].take(
                np.array(features.strongest(self._run(features.inputs()).logits))
            )
        inputs, passage = features.inputs(self.device), features.passages[0][0].passage
        output = self._run(inputs)
        (score,) = self._scores([post], [passage], inputs, output, [0])
        return Inspection(self, score, cut.lettering.text, passage, inputs, output)

    def features(
        self,
        posts: Sequence[Post],
        progress: Progress = silent,
        *,
        cache: bool = True,
        cuts: Sequence[CutPost] = (),
    ) -> Features:
        return self.encoding.of(posts, progress, cache=cache, cuts=cuts).hashed(self.itq)

    def photo_input(self, features: NDArray[np.float32]) -> Tensor:
        """`Inputs.photo`, from the photo encoder's features."""
        return torch.tensor(self.itq.hash(features) if self.itq else features, device=self.device)

    def logit(self, *inputs: Tensor) -> Tensor:
        """(B,), differentiable, from the parts of `Inputs`. Its sigmoid is the score."""
        output: Output = self.classifier(Inputs(*inputs))
        return output.logits[:, 0]

    def _score_batch(self, posts: Sequence[Post], rows: Rows, batch: Features) -> list[tuple[int, Score]]:
        inputs = batch.inputs(self.device)
        output = self._run(inputs)
        passages = [each.passage for own in batch.passages for each in own]
        strongest = batch.strongest(output.logits)
        scores = self._scores([posts[row] for row in rows], passages, inputs, output, strongest)
        return list(zip(rows.tolist(), scores, strict=True))

    def _run(self, inputs: Inputs) -> Output:
        with torch.no_grad():
            output: Output = self.classifier(inputs.to(self.device))
        return output

    def _scores(
        self,
        posts: Sequence[Post],
        passages: Sequence[Passage],
        inputs: Inputs,
        output: Output,
        rows: list[int],
    ) -> list[Score]:
        """`rows` names, for each post, the one of `passages` and `inputs` that speaks for it."""
        chances = output.logits[rows].sigmoid()
        chances[:, 1:] *= chances[:, :1]
        signals = {f"gate_{name}": gate.mean(1).tolist() for name, gate in output.gates.items()}
        if output.attention is not None:
            attended = (output.attention > 0).sum(1).cpu()
            signals["attention_sparsity"] = (1 - attended / inputs.mask.sum(1).cpu()).tolist()
        encoder = self.manifest.spec.inputs.words
        vectors = static_vectors(encoder) if encoder else None
        scores, has_photo = [], inputs.has_photo.tolist()
        for row, post, (main, *details) in zip(rows, posts, chances.tolist(), strict=True):
            seen = self.seen.get(post.content_key)
            inner = {name: values[row] for name, values in signals.items()}
            if not has_photo[row]:
                inner.pop("gate_photo", None)
            scores.append(
                Score(
                    score=main,
                    details=dict(zip(self.manifest.detail_labels, details, strict=True)),
                    trained_on=seen is not None,
                    out_of_fold=seen.out_of_fold if seen else None,
                    signals=inner | _word_counts(post.text, vectors),
                    language=passages[row].language,
                )
            )
        return scores


def _within_memory(posts: Sequence[Post]) -> Iterator[list[Post]]:
    some: list[Post] = []
    characters = 0
    for post in posts:
        some.append(post)
        characters += len(post.text)
        if len(some) == _POSTS_IN_MEMORY or characters >= _CHARACTERS_IN_MEMORY:
            yield some
            some, characters = [], 0
    if some:
        yield some


def _word_counts(text: str, vectors: StaticVectors | None) -> dict[str, float]:
    """Where every word has a vector, the number of pieces that it takes says how rare it is."""
    words = split(text).words
    counts = {"words": float(len(words))}
    if words and isinstance(vectors, TableVectors):
        counts["pieces_per_word"] = sum(map(len, map(vectors.pieces, words))) / len(words)
    return counts


def _check_encoders(path: Path, manifest: Manifest) -> None:
    """Other weights under the same name would give scores that look right and mean nothing."""
    for name, record in manifest.encoders.items():
        try:
            encoder = find(name)
        except HatevizError as error:
            raise BadCheckpointError(f"{path} needs an encoder that is not here. {error}") from None
        if (encoder.weights_id, encoder.width) != (record.revision, record.width):
            raise BadCheckpointError(
                f"{path} was trained on revision {record.revision} of the encoder {name}, "
                f"but the one here is {encoder.weights_id}."
            )
