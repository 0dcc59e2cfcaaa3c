"""Transformer text encoders: a vector for each word in its context, and one for the whole text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hateviz.ml.encoders import pretrained
from hateviz.ml.encoders.devices import ShrinkingBatches, send, tokens_a_batch
from hateviz.ml.encoders.record import Encoder, TextVersion
from hateviz.ml.encoders.text import joined
from hateviz.ml.encoders.text.pieces import Cut, Pieces, read_tokenizer
from hateviz.ml.encoders.text.spelling import spell

_WINDOW_PIECES = 254


class Encoded(NamedTuple):
    sentence: NDArray[np.float16]
    words: NDArray[np.float16] | None = None


class Reader:
    """Turns texts into the windows that a transformer reads, and its tokens back into words.

    A window's spans count from the end of its opening tokens.
    """

    def __init__(self, folder: Path, config: Any, version: TextVersion) -> None:
        self._pieces, self._version = Pieces(folder), version
        self._padding: int = config.pad_token_id or 0
        self._room = min(_WINDOW_PIECES, config.max_position_embeddings - 20) - len(self._pieces.opening)

    def windows(self, texts: Sequence[str]) -> list[list[Cut]]:
        """Runs of whole words. A long text takes several, so that its end counts as much as its start."""
        if self._version == TextVersion.WORD_BY_WORD:
            return [self._windows(*self._pieces.word_by_word(text)) for text in texts]
        return [self._windows(*cut) for cut in self._pieces.whole(texts, self._version)]

    def _windows(self, ids: list[int], spans: NDArray[np.int64]) -> list[Cut]:
        opening, closing = self._pieces.opening, self._pieces.closing
        if len(ids) <= self._room:
            return [Cut(opening + ids[: spans[-1, 1] if len(spans) else 0] + closing, spans)]
        runs: list[tuple[int, list[tuple[int, int]]]] = [(0, [])]
        for first, last in spans.tolist():
            if last - runs[-1][0] > self._room and runs[-1][1]:
                runs.append((first, []))
            start, own = runs[-1]
            own.append((first - start, min(last - start, self._room)))
        return [
            Cut(opening + ids[start : start + own[-1][1]] + closing, np.array(own)) for start, own in runs
        ]

    def batch(self, windows: Sequence[Cut], length: int, device: str, *, words: bool = True) -> list[Tensor]:
        """Ids, their mask, and a matrix whose row 0 sums the tokens and whose row i averages word i's."""
        lengths = np.array([len(window.ids) for window in windows])
        mask = np.arange(length) < lengths[:, None]
        ids = np.full(mask.shape, self._padding)
        ids[mask] = np.fromiter(chain.from_iterable(window.ids for window in windows), np.int64)
        counts = np.array([len(window.spans) for window in windows])
        spans = np.zeros((len(windows), 1 + max(1, counts.max()) if words else 1, 2), np.int64)
        spans[:, 0, 1] = lengths
        if words:
            is_word = np.arange(spans.shape[1] - 1) < counts[:, None]
            spans[:, 1:][is_word] = np.concatenate([own.spans for own in windows]) + len(self._pieces.opening)
        *sent, bounds = (send(torch.from_numpy(array), device) for array in (ids, mask.astype(int), spans))
        places = torch.arange(length, device=device)
        pooling = ((bounds[..., :1] <= places) & (places < bounds[..., 1:])).float()
        pooling[:, 1:] /= pooling[:, 1:].sum(2, keepdim=True).clamp(min=1)
        return [*sent, pooling]


class _Pooled(NamedTuple):
    """Of some windows: (windows, width) and (windows, words, width)."""

    sums: Tensor
    words: Tensor

    def cpu(self) -> "_Pooled":
        return _Pooled(self.sums.cpu(), self.words.cpu())


class TransformerEncoder:
    """A word is the mean of its pieces in the last layer, and a text the mean of all its tokens."""

    def __init__(self, record: Encoder, folder: Path, device: str, dtype: torch.dtype) -> None:
        self._device, self._dtype = device, dtype
        self._model = load_transformer(record, folder)
        self._reader = Reader(folder, self._model.config, record.text_version)
        pretrained.place(self._model, device, dtype)
        self._joins = joined.can_join(self._model)
        self._pads = device != "cpu" or not self._joins
        self._batch_tokens = tokens_a_batch(device, record.width, on_cpu=1024)
        self._batches = ShrinkingBatches()
        self.chunk_size = 512

    def encode(self, chunks: Iterable[Sequence[str]], *, words: bool = True) -> Iterator[list[Encoded]]:
        """A GPU works on one chunk while the next is tokenised and the caller stores the last.

        That takes no thread, since torch only queues a GPU's work until the result is fetched.
        """
        fetch: Callable[[], list[Encoded]] | None = None
        for texts in chunks:
            windows = self._reader.windows(texts)
            done = fetch and fetch()
            fetch = self._start(windows, words)
            if done:
                yield done
        if fetch:
            yield fetch()

    def _start(self, texts: Sequence[list[Cut]], words: bool) -> Callable[[], list[Encoded]]:
        windows = list(chain.from_iterable(texts))
        lengths = np.array([self._length(window) for window in windows], dtype=np.intp)
        waiting = order = np.argsort(lengths, kind="stable")
        pooled: list[_Pooled] = []
        while len(waiting):
            # Only the last batch's results wait on the device.
            pooled = [part.cpu() for part in pooled]
            count = np.searchsorted(lengths[waiting].cumsum(), self._batch_tokens, "right")
            batch, waiting = np.split(waiting, [max(1, int(count))])
            forward = partial(self._forward, words=words)
            pooled += self._batches.run(forward, [windows[at] for at in batch], int(lengths[batch[-1]]))
        return partial(_fetch, texts, pooled, np.argsort(order).tolist(), words)

    def _length(self, window: Cut) -> int:
        """Padding depends on the text alone, so its features are rounded alike in every batch."""
        length = len(window.ids)
        if not self._pads:
            return length
        step = 4 if self._device == "cpu" and length <= 64 else 16
        return max(step, -(-length // step) * step)

    def _forward(self, windows: Sequence[Cut], words: bool) -> list[_Pooled]:
        groups = [
            self._reader.batch([*own], length, self._device, words=words)
            for length, own in groupby(windows, self._length)
        ]
        ids, masks, poolings = zip(*groups, strict=True)
        with pretrained.running(self._device, self._dtype):
            states = (
                joined.last_states(self._model, ids, masks if self._pads else [None] * len(ids))
                if self._joins
                else [
                    self._model(input_ids=own, attention_mask=mask).last_hidden_state
                    for own, mask in zip(ids, masks, strict=True)
                ]
            )
        pooled = (pooling @ own.float() for pooling, own in zip(poolings, states, strict=True))
        return [_Pooled(rows[:, 0].clone(), rows[:, 1:].half()) for rows in pooled]


def _fetch(texts: Sequence[list[Cut]], pooled: list[_Pooled], rows: list[int], words: bool) -> list[Encoded]:
    """`rows` says where each of the texts' windows is among the pooled ones."""
    starts, pooled = list(accumulate(map(len, texts), initial=0)), [part.cpu() for part in pooled]
    sums = np.add.reduceat(torch.cat([part.sums for part in pooled]).numpy()[rows], starts[:-1])
    tokens = np.array([sum(len(window.ids) for window in own) for own in texts], np.float32)
    sentences = torch.from_numpy(sums / tokens[:, None]).half().numpy()
    if not words:
        return [Encoded(sentence) for sentence in sentences]
    padded = [each for part in pooled for each in part.words.numpy()]
    found = [padded[row][: len(window.spans)] for row, window in zip(rows, chain(*texts), strict=True)]
    return [
        Encoded(sentence, found[start] if end == start + 1 else np.concatenate(found[start:end]))
        for sentence, (start, end) in zip(sentences, pairwise(starts), strict=True)
    ]


def load_transformer(record: Encoder, folder: Path) -> Any:
    model = pretrained.load("AutoModel", folder)
    model.pooler = None
    if record.blocks:
        del model.encoder.layer[record.blocks :]
        model.config.num_hidden_layers = len(model.encoder.layer)
    if record.adapter:
        record.adapter.merge_into(model)
    return model


class SiglipTextEncoder:
    """Text in SigLIP's photo space. It was trained on lower case, padded to its full length and unmasked."""

    def __init__(self, folder: Path, device: str, dtype: torch.dtype) -> None:
        self._device, self._dtype = device, dtype
        self._model = pretrained.load("SiglipTextModel", folder)
        pretrained.place(self._model, device, dtype)
        length = self._model.config.max_position_embeddings
        self._tokenizer = read_tokenizer(folder)
        padding = self._tokenizer.token_to_id("<pad>")
        self._tokenizer.enable_truncation(length)
        self._tokenizer.enable_padding(length=length, pad_id=1 if padding is None else padding)
        self._batches = ShrinkingBatches()
        self.chunk_size = 16 if device == "cpu" else 512

    def encode(self, chunks: Iterable[Sequence[str]], *, words: bool = False) -> Iterator[list[Encoded]]:
        return (self._batches.run(self._forward, texts) for texts in chunks)

    def _forward(self, texts: Sequence[str]) -> list[Encoded]:
        plain = [" ".join(map(spell, text.split())).lower() for text in texts]
        ids = torch.tensor([encoding.ids for encoding in self._tokenizer.encode_batch(plain)])
        with pretrained.running(self._device, self._dtype):
            vectors = self._model(input_ids=send(ids, self._device)).pooler_output
        return [Encoded(vector) for vector in vectors.half().cpu().numpy()]
