"""Read the words on a meme or a screenshot with OCR. They are cached and erased with the photo's features."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import regex

from hateviz.core.lazy import Image, np, npt, rapidocr
from hateviz.core.photos import open_photo
from hateviz.core.posts import Photo
from hateviz.core.progress import Progress, silent
from hateviz.core.settings import settings
from hateviz.ml.encoders import cache as store
from hateviz.ml.encoders.photo.blocks import Lettering, Line, arrange
from hateviz.ml.encoders.photo.onnx_session import session
from hateviz.ml.encoders.photo.spotter import may_have_text

_LONGEST_SIDE, _SHORTEST_SIDE = 1600, 16
# RapidOCR pads each line to 320 pixels, and a line's cost grows with its width.
_NARROW_LINES = (("Rec.rec_img_shape", (3, 48, 96)),)
# The detector takes some hundred megabytes for each large photo.
_MOST_THREADS = 8
_STAGE = "Reading the lettering in photos"
# Another script's recogniser is tried on lines that are read with less confidence than this.
_SURE = 0.97
_ARABIC, _LEFT_TO_RIGHT = regex.compile(r"\p{Arabic}"), regex.compile(r"[\p{Latin}\d]+")
_loading = threading.Lock()


def read_lettering(
    photos: Sequence[Photo], progress: Progress = silent, *, version: int = 2, cache: bool = True
) -> list[Lettering]:
    """For each photo. Version 1, which older checkpoints read, is all of its lines as one block."""
    if version == 1:
        texts = _cached("lettering|rapidocr|1", _plain_text, photos, progress, cache)
        return [Lettering((" ".join(text.split()),) if text.strip() else ()) for text in texts]
    found = _cached(_space(), _lines_as_json, photos, progress, cache)
    return [_arranged(lines) for lines in found]


def known_lettering(digests: Sequence[str]) -> dict[str, Lettering]:
    """By digest, for those of these photos that have been read. It runs no OCR."""
    keys = {store.photo_key(digest): digest for digest in digests}
    found = store.get(_space(), list(keys)) if keys else {}
    return {keys[key]: _arranged(lines.decode()) for key, lines in found.items()}


def _space() -> str:
    return "|".join(["lettering|rapidocr|2", *(file.name for file in _other_scripts())])


def _arranged(lines: str) -> Lettering:
    return arrange([Line(*line) for line in json.loads(lines or "[]")])


def _cached(
    space: str, read: Callable[[Image.Image], str], photos: Sequence[Photo], progress: Progress, keep: bool
) -> list[str]:
    keys = [store.photo_key(photo.digest) for photo in photos]
    found = store.get(space, keys)
    missing = {key: photo for key, photo in zip(keys, photos, strict=True) if key not in found}

    def read_file(photo: Photo) -> bytes:
        image = open_photo(photo.path, at_least=_LONGEST_SIDE // 2)
        image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        return read(image).encode() if min(image.size) >= _SHORTEST_SIDE else b""

    if missing:
        progress(_STAGE, 0, len(missing))
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            readings = zip(missing, pool.map(read_file, missing.values()), strict=True)
            for done, (key, reading) in enumerate(readings, start=1):
                found[key] = reading
                if keep:
                    store.put(space, {key: reading})
                progress(_STAGE, done, len(missing))
        finally:
            pool.shutdown(cancel_futures=True)
    return [found[key].decode() for key in keys]


def _lines_as_json(image: Image.Image) -> str:
    return json.dumps(read_lines(image) if may_have_text(image, has_letters) else [])


def has_letters(part: Image.Image) -> bool:
    """The detector takes many a shape for one character."""
    return any(len(line.text) > 1 or line.length > 2 for line in read_lines(part))


def _plain_text(image: Image.Image) -> str:
    return "\n".join(_engine()(image).txts or ())


def read_lines(image: Image.Image) -> list[Line]:
    """RapidOCR's steps are run one by one, since as a whole it drops the lines that it cannot read."""
    with _loading:
        engine = _fast_engine()
    pixels = engine.load_img(image)
    # The detector misses text that touches the edges of a narrow strip.
    margin = max(0, max(image.size) // 8 - min(image.size)) // 2
    pixels = np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)), "edge")
    boxes = engine._load_det_model()(pixels).boxes
    if boxes is None:
        return []
    crops = engine.cls_and_rotate(engine.crop_text_regions(pixels, boxes))[0]
    lines = []
    for box, crop in zip(boxes.tolist(), crops, strict=True):
        (left, top), (right, bottom) = np.min(box, 0).tolist(), np.max(box, 0).tolist()
        height, width = crop.shape[:2]
        line = Line(*_recognise(engine, crop), left, top, right, bottom, height, width, _ink(crop))
        lines.append(_in_its_script(line, crop) if line.confidence < _SURE or line.is_unread else line)
    return lines


def _recognise(engine: Any, crop: npt.NDArray[np.uint8]) -> tuple[str, float]:
    found = engine.recognize_txt([crop])
    return " ".join(found.txts[0].split()), float(found.scores[0])


def _in_its_script(line: Line, crop: npt.NDArray[np.uint8]) -> Line:
    """The best reading of the line among those of the recognisers at hand."""
    readings = [line]
    for file in _other_scripts():
        text, confidence = _recognise(_engine(("Rec.model_path", str(file))), crop)
        if _ARABIC.search(text):  # A recogniser gives characters from left to right.
            text = _LEFT_TO_RIGHT.sub(lambda run: run[0][::-1], text[::-1])
        readings.append(line._replace(text=text, confidence=confidence))
    return max(readings, key=lambda each: (not each.is_unread, each.confidence))


def _other_scripts() -> list[Path]:
    folder = settings().encoders
    return sorted((folder / "ocr").glob("*.onnx")) if folder else []


def _ink(crop: npt.NDArray[np.uint8]) -> list[int]:
    """The colour of the letters: that of the pixels which differ most from the background."""
    pixels = crop.reshape(-1, 3).astype(np.int16)
    apart = np.abs(pixels - np.median(pixels, 0)).sum(1)
    return [int(channel) for channel in np.median(pixels[apart >= np.quantile(apart, 0.97)], 0)]


@cache
def _fast_engine() -> Any:
    """RapidOCR has no setting that stops its sessions from spinning, so it gets ours."""
    engine = _engine(*_NARROW_LINES)
    for step in (engine._load_det_model(), engine._load_cls_model(), engine._load_rec_model()):
        file = Path(step.session.session._model_path)
        step.session.session = session(file, gpu=settings().device != "cpu")
    return engine


@cache
def _engine(*changes: tuple[str, object]) -> Any:
    return rapidocr.RapidOCR(
        params={
            "Global.log_level": "critical",
            # By default a small photo is enlarged first, and each line is padded to the longest of six.
            "Det.limit_type": "max",
            "Det.limit_side_len": 1280,
            "Rec.rec_batch_num": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            **dict(changes),
        }
    )
