"""InferSent (Conneau et al. 2017) from its makers' `infersent2.pkl` and fastText's `crawl-300d-2M.vec`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence

from hateviz.core.errors import BadInputError
from hateviz.ml.encoders.devices import ShrinkingBatches
from hateviz.ml.encoders.local import MAKERS_FILES
from hateviz.ml.encoders.record import Family
from hateviz.ml.encoders.text.makers_weights import lstm_shapes, read_weights
from hateviz.ml.encoders.text.transformer import Encoded
from hateviz.ml.encoders.text.word_list import WordList
from hateviz.ml.encoders.text.words import split_words

WORD_SIZE, SIZE = 300, 2048
SHAPES = lstm_shapes("enc_lstm", WORD_SIZE, SIZE)


class InferSent:
    """The maximum over time of a bidirectional LSTM on fastText vectors: 4096."""

    chunk_size = 64

    def __init__(self, folder: Path, device: str) -> None:
        weights, vectors = (folder / name for name in MAKERS_FILES[Family.INFERSENT])
        words = WordList(vectors)
        if words.width != WORD_SIZE:
            raise BadInputError(f"{vectors} has {words.width} numbers a word. InferSent needs {WORD_SIZE}.")
        self._vector = lru_cache(maxsize=100_000)(words.get)
        self._device = device
        self._lstm = nn.LSTM(WORD_SIZE, SIZE, bidirectional=True, device="meta")
        state = {
            name.removeprefix("enc_lstm."): value for name, value in read_weights(weights, SHAPES).items()
        }
        self._lstm.load_state_dict(state, assign=True)
        self._lstm.to(device).eval()
        self._batches = ShrinkingBatches()

    def tokens(self, text: str) -> list[str]:
        """Case is kept, clitics are split as its makers' tokenizer does, and unknown words are dropped."""
        words = [word.text.replace("’", "'") for word in split_words(text)]
        parts = [part for word in words for part in re.split(r"(?<=^[#@])|(?=')", word) if part]
        return [token for token in ("<p>", *parts, "</p>") if self._vector(token) is not None]

    def encode(self, chunks: Iterable[Sequence[str]], *, words: bool = False) -> Iterator[list[Encoded]]:
        return (self._batches.run(self._forward, texts) for texts in chunks)

    def _words(self, text: str) -> Tensor:
        vectors = [self._vector(token) for token in self.tokens(text)]
        return torch.from_numpy(np.array(vectors)) if vectors else torch.zeros(1, WORD_SIZE)

    @torch.inference_mode()
    def _forward(self, texts: Sequence[str]) -> list[Encoded]:
        packed = pack_sequence([self._words(text).to(self._device) for text in texts], enforce_sorted=False)
        states, _ = pad_packed_sequence(self._lstm(packed)[0], padding_value=-torch.inf)
        return [Encoded(vector) for vector in states.amax(dim=0).half().cpu().numpy()]
