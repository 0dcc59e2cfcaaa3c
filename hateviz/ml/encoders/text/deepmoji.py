"""DeepMoji (Felbo et al. 2017) from torchMoji's `pytorch_model.bin` and `vocabulary.json`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import emoji
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from hateviz.core.errors import BadInputError
from hateviz.ml.encoders.devices import ShrinkingBatches, send
from hateviz.ml.encoders.local import MAKERS_FILES, read_json
from hateviz.ml.encoders.record import Family
from hateviz.ml.encoders.text.makers_weights import lstm_shapes, read_weights
from hateviz.ml.encoders.text.transformer import Encoded
from hateviz.ml.encoders.text.words import split_words

PADDING, UNKNOWN, MENTION, URL, NUMBER, LINE_BREAK = range(6)
VOCABULARY_SIZE = 50_000
SHAPES = {
    "embed.weight": (VOCABULARY_SIZE, 256),
    **lstm_shapes("lstm_0", 256, 512),
    **lstm_shapes("lstm_1", 1024, 512),
    "attention_layer.attention_vector": (2304,),
}


class DeepMoji:
    """e = tanh(embedding);  a = BiLSTM(e);  b = BiLSTM(a);  then attention over concat(b, a, e): 2304."""

    chunk_size = 32

    def __init__(self, folder: Path, device: str) -> None:
        weights, vocabulary = (folder / name for name in MAKERS_FILES[Family.DEEPMOJI])
        self._device = device
        self._weights = {name: tensor.to(device) for name, tensor in read_weights(weights, SHAPES).items()}
        self._vocabulary: dict[str, int] = read_json(vocabulary)
        if not all(isinstance(row, int) and 0 <= row < VOCABULARY_SIZE for row in self._vocabulary.values()):
            raise BadInputError(f"{vocabulary} must map each token to a number below {VOCABULARY_SIZE:,}.")
        self._batches = ShrinkingBatches()

    def token_ids(self, text: str) -> list[int]:
        """Lower case, without emoji, which were the model's labels. An empty text is one unknown word."""
        plain = (
            emoji.replace_emoji(unicodedata.normalize("NFKC", text), " ").replace("’", "'").lower().strip()
        )
        ids, end = [], 0
        for word in split_words(plain):
            if "\n" in plain[end : word.start]:
                ids.append(LINE_BREAK)
            ids.append(self._token_id(word.text))
            end = word.end
        return ids or [UNKNOWN]

    def _token_id(self, word: str) -> int:
        if word.isdecimal():
            return NUMBER
        if word.startswith("@") and word.strip("@"):
            return MENTION
        if word.startswith(("http://", "https://", "www.")):
            return URL
        return self._vocabulary.get(re.sub(r"(.)\1{2,}", r"\1\1", word), UNKNOWN)

    def encode(self, chunks: Iterable[Sequence[str]], *, words: bool = False) -> Iterator[list[Encoded]]:
        return (self._batches.run(self._forward, texts) for texts in chunks)

    @torch.inference_mode()
    def _forward(self, texts: Sequence[str]) -> list[Encoded]:
        rows = [torch.tensor(self.token_ids(text)) for text in texts]
        ids = send(pad_sequence(rows, batch_first=True, padding_value=PADDING), self._device)
        mask = ids != PADDING
        e = self._weights["embed.weight"][ids].tanh()
        a = self._both_ways("lstm_0", e, mask)
        b = self._both_ways("lstm_1", a, mask)
        states = torch.cat([b, a, e], dim=2)
        scores = states @ self._weights["attention_layer.attention_vector"]
        attention = scores.masked_fill(~mask, -torch.inf).softmax(dim=1)
        vectors = (attention.unsqueeze(2) * states).sum(1)
        return [Encoded(vector) for vector in vectors.half().cpu().numpy()]

    def _both_ways(self, layer: str, x: Tensor, mask: Tensor) -> Tensor:
        backwards = self._one_way(layer, "_reverse", x.flip(1), mask.flip(1)).flip(1)
        return torch.cat([self._one_way(layer, "", x, mask), backwards], dim=2)

    def _one_way(self, layer: str, way: str, x: Tensor, mask: Tensor) -> Tensor:
        """`nn.LSTM` would load these weights too, but it has sigmoid gates and DeepMoji has hard ones."""
        w, u, w_bias, u_bias = (
            self._weights[f"{layer}.{name}_l0{way}"]
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        h = c = x.new_zeros(len(x), u.shape[1])
        states = []
        for wx, present in zip(functional.linear(x, w, w_bias).unbind(1), mask.unbind(1), strict=True):
            i, f, g, o = (wx + functional.linear(h, u, u_bias)).chunk(4, dim=1)
            c = (_hard_sigmoid(f) * c + _hard_sigmoid(i) * g.tanh()) * present.unsqueeze(1)
            h = _hard_sigmoid(o) * c.tanh()
            states.append(h)
        return torch.stack(states, dim=1)


def _hard_sigmoid(x: Tensor) -> Tensor:
    return (0.2 * x + 0.5).clamp(0, 1)
