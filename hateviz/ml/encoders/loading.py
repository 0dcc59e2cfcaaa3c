"""Each encoder is loaded once a process, and only when something is missing from the cache."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import torch

from hateviz.core.progress import Progress
from hateviz.ml.encoders.devices import pick_device
from hateviz.ml.encoders.download import fetch
from hateviz.ml.encoders.memory import kept
from hateviz.ml.encoders.photo.encoder import PhotoEncoder
from hateviz.ml.encoders.record import Encoder, Family
from hateviz.ml.encoders.text.deepmoji import DeepMoji
from hateviz.ml.encoders.text.infersent import InferSent
from hateviz.ml.encoders.text.transformer import Encoded, SiglipTextEncoder, TransformerEncoder

_lock = threading.Lock()


class TextEncoder(Protocol):
    chunk_size: int

    def encode(self, chunks: Iterable[Sequence[str]], *, words: bool = ...) -> Iterator[list[Encoded]]:
        """A list for each chunk of texts. With `words`, an encoder that has their vectors gives them too."""


def photo_encoder(record: Encoder, device: str, dtype: torch.dtype, progress: Progress) -> PhotoEncoder:
    folder, device = fetch(record, progress), pick_device(device)
    with _lock:
        return _photo_encoder(record, folder, device, dtype)


def text_encoder(record: Encoder, device: str, dtype: torch.dtype, progress: Progress) -> TextEncoder:
    folder, device = fetch(record, progress), pick_device(device)
    with _lock:
        return _text_encoder(record, folder, device, dtype)


_photo_encoder = kept(3)(PhotoEncoder)


@kept(5)
def _text_encoder(record: Encoder, folder: Path, device: str, dtype: torch.dtype) -> TextEncoder:
    if record.family is Family.SIGLIP_TEXT:
        return SiglipTextEncoder(folder, device, dtype)
    if record.family is Family.DEEPMOJI:
        return DeepMoji(folder, device)
    if record.family is Family.INFERSENT:
        return InferSent(folder, device)
    return TransformerEncoder(record, folder, device, dtype)
