"""Features of texts and photos. Each distinct one is encoded once, and after that read from the cache.

Features are rounded to float16 before they are first returned, so they do not change once cached.
Whatever overflows in half precision is encoded again in float32.
transformers is not imported until something has to be encoded.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TYPE_CHECKING, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from hateviz.core.errors import BadInputError, BadPhotoError
from hateviz.core.posts import Photo
from hateviz.core.progress import Progress, silent
from hateviz.ml import lazy
from hateviz.ml.encoders import cache as store
from hateviz.ml.encoders.devices import pick_device, precision
from hateviz.ml.encoders.record import Encoder, Family
from hateviz.ml.encoders.registry import find

if TYPE_CHECKING:
    from hateviz.ml.encoders.photo.encoder import PhotoEncoder, Pixels
    from hateviz.ml.encoders.text.transformer import Encoded


_PHOTOS_PER_WRITE = 16
_Kind = Literal["photo", "sentence", "words"]


def photo_features(
    encoder: str,
    photos: Sequence[Photo],
    *,
    device: str = "cpu",
    progress: Progress = silent,
    cache: bool = True,
) -> NDArray[np.float32]:
    """[photos, width]. An unreadable photo raises `BadPhotoError`, once the others are in the cache."""
    record = _find_for_photos(encoder)
    space = _space(record, "photo", device)
    keys = [store.photo_key(photo.digest) for photo in photos]
    distinct = dict(zip(keys, photos, strict=True))
    found = store.get(space, list(distinct))
    if missing := {key: photo for key, photo in distinct.items() if key not in found}:
        model = lazy.loading.photo_encoder(record, device, _dtype(device), progress)
        stage, known = f"Encoding photos with {record.name}", len(found)
        unreadable: list[BadPhotoError] = []
        unsaved: dict[bytes, bytes] = {}
        progress(stage, 0, len(missing))
        decoded = _decode_ahead(model, missing, unreadable.append)
        try:
            while batch := dict(islice(decoded, model.batch_size)):
                vectors = _encode_photos(record, list(batch.values()), device, model)
                unsaved.update(zip(batch, (vector.tobytes() for vector in vectors), strict=True))
                found.update(unsaved)
                if cache and len(unsaved) >= _PHOTOS_PER_WRITE:
                    store.put(space, unsaved)
                    unsaved.clear()
                progress(stage, len(found) - known, len(missing))
        finally:
            if cache and unsaved:
                store.put(space, unsaved)
        if unreadable:
            raise unreadable[0]
    return _matrix([found[key] for key in keys], record.width)


def image_features(
    encoder: str, images: Sequence[Image.Image], *, device: str = "cpu", progress: Progress = silent
) -> NDArray[np.float32]:
    """[images, width] for pictures made in memory, such as a photo with a patch hidden. Never cached."""
    record = _find_for_photos(encoder)
    model = lazy.loading.photo_encoder(record, device, _dtype(device), progress)
    vectors: list[NDArray[np.float16]] = []
    for start in range(0, len(images), model.batch_size):
        pixels = [model.resize(image) for image in images[start : start + model.batch_size]]
        vectors += _encode_photos(record, pixels, device, model)
        progress(f"Encoding photos with {record.name}", len(vectors), len(images))
    return _matrix([vector.tobytes() for vector in vectors], record.width)


def sentence_features(
    encoder: str | Encoder,
    texts: Sequence[str],
    *,
    device: str = "cpu",
    progress: Progress = silent,
    cache: bool = True,
) -> NDArray[np.float32]:
    """[texts, width]. If word features are needed too, ask for them first: that pass caches both."""
    record = find(encoder)
    if record.takes_photos or record.family is Family.WORD_LIST:
        raise BadInputError(f"The encoder {record.name} does not encode sentences. Use minilm-l6.")
    return _matrix(_text_features(record, "sentence", texts, device, progress, cache), record.width)


def word_features(
    encoder: str | Encoder,
    texts: Sequence[str],
    *,
    device: str = "cpu",
    progress: Progress = silent,
    cache: bool = True,
) -> list[NDArray[np.float16]]:
    """For each text, [words, width] with a row for each of `split_words(text)`, in its context."""
    record = find(encoder)
    if record.family is not Family.TRANSFORMER:
        raise BadInputError(f"The encoder {record.name} does not encode words in context. Use minilm-l6.")
    values = _text_features(record, "words", texts, device, progress, cache)
    return [np.frombuffer(value, dtype=np.float16).reshape(-1, record.width) for value in values]


def _text_features(
    record: Encoder, kind: _Kind, texts: Sequence[str], device: str, progress: Progress, cache: bool
) -> list[bytes]:
    keys = [store.text_key(text) for text in texts]
    distinct = dict(zip(keys, texts, strict=True))
    found = store.get(_space(record, kind, device), list(distinct)) if cache else {}
    # Texts of like length share a chunk, and so fill its batches.
    if missing := sorted((key for key in distinct if key not in found), key=lambda key: len(distinct[key])):
        stage, known = f"Encoding text with {record.name}", len(found)
        progress(stage, 0, len(missing))
        waiting = iter(missing)
        for chunk in _encode_texts(record, [distinct[key] for key in missing], kind, device, progress):
            encoded = dict(zip(islice(waiting, len(chunk)), chunk, strict=True))
            new: dict[_Kind, dict[bytes, bytes]] = {
                "sentence": {key: one.sentence.tobytes() for key, one in encoded.items()}
            }
            if kind == "words":
                new[kind] = {
                    key: one.words.tobytes() for key, one in encoded.items() if one.words is not None
                }
            found.update(new[kind])
            if cache:
                for new_kind, entries in new.items():
                    store.put(_space(record, new_kind, device), entries)
            progress(stage, len(found) - known, len(missing))
    return [found[key] for key in keys]


def _encode_texts(
    record: Encoder, texts: Sequence[str], kind: _Kind, device: str, progress: Progress
) -> Iterator[list["Encoded"]]:
    model = lazy.loading.text_encoder(record, device, _dtype(device), progress)
    chunks = [texts[at : at + model.chunk_size] for at in range(0, len(texts), model.chunk_size)]
    for chunk, encoded in zip(chunks, model.encode(chunks, words=kind == "words"), strict=True):
        # One token that overflowed spoils the mean of all.
        if rows := _overflowed([one.sentence for one in encoded]):
            exact = lazy.loading.text_encoder(record, device, torch.float32, progress)
            (again,) = exact.encode([[chunk[row] for row in rows]], words=kind == "words")
            for row, one in zip(rows, again, strict=True):
                encoded[row] = one
        yield encoded


def _encode_photos(
    record: Encoder, photos: Sequence["Pixels"], device: str, model: "PhotoEncoder"
) -> list[NDArray[np.float16]]:
    vectors = model.encode(photos)
    if rows := _overflowed(vectors):
        exact = lazy.loading.photo_encoder(record, device, torch.float32, silent)
        for row, vector in zip(rows, exact.encode([photos[row] for row in rows]), strict=True):
            vectors[row] = vector
    return vectors


def _overflowed(vectors: Sequence[NDArray[np.float16]]) -> list[int]:
    return np.flatnonzero(~np.isfinite(vectors).all(1)).tolist()


def _decode_ahead(
    model: "PhotoEncoder", photos: dict[bytes, Photo], unreadable: Callable[[BadPhotoError], None]
) -> Iterator[tuple[bytes, "Pixels"]]:
    """Threads decode the next two batches while the model works on this one."""
    waiting = iter(photos.items())
    running: deque[tuple[bytes, Future[Pixels]]] = deque()
    with ThreadPoolExecutor(min(os.cpu_count() or 1, model.batch_size, 16)) as pool:
        while True:
            for key, photo in islice(waiting, 2 * model.batch_size - len(running)):
                running.append((key, pool.submit(model.read, photo.path)))
            if not running:
                return
            key, future = running.popleft()
            try:
                yield key, future.result()
            except BadPhotoError as error:
                unreadable(error)


def _find_for_photos(encoder: str) -> Encoder:
    record = find(encoder)
    if not record.takes_photos:
        raise BadInputError(f"The encoder {encoder} does not encode photos. Use one such as resnet-50.")
    return record


def _space(record: Encoder, kind: _Kind, device: str) -> str:
    return f"{record.weights_id}|{record.preprocessing}|{_dtype(device)}|{kind}"


def _dtype(device: str) -> torch.dtype:
    return precision(pick_device(device))


def _matrix(rows: Sequence[bytes], width: int) -> NDArray[np.float32]:
    halves = np.frombuffer(bytearray().join(rows), dtype=np.float16).reshape(len(rows), width)
    return torch.from_numpy(halves).float().numpy()
