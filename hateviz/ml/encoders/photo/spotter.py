"""Find out cheaply whether a photo has any text, since most have none and OCR is slow.

OCR's own detector cannot do that on a smaller copy: it then misses small print and sees letters in textures.
This net has 50,000 weights, so it can afford to look at every pixel. benchmarks/text_spotter.py trains it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any

from hateviz.core.lazy import Image, ImageOps, np, npt
from hateviz.core.settings import bundled
from hateviz.ml.encoders.photo.onnx_session import session

FILE = bundled("models") / "encoders" / "text-spotter.onnx"
# The net gives a logit for each square of this side.
CELL = 16
# A missed line is lost, while a false alarm costs only time, so the bar is low.
_DOUBTFUL, _SURE = 0.0, 3.5
# The net knows letters of 9 to 36 pixels, and meets larger ones in smaller copies.
_STEP = 3
# In cells: how far a second look reaches from its spot. With more spots, the whole photo is read.
_ACROSS, _DOWN, _MOST_LOOKS = 4, 2, 4


def may_have_text(image: Image.Image, second_look: Callable[[Image.Image], bool]) -> bool:
    """`second_look` says whether a small part of the photo has text. It settles what the net doubts."""
    copies = [ImageOps.autocontrast(image, preserve_tone=True)]
    while min(copies[-1].size) >= _STEP * CELL:
        copies.append(copies[-1].reduce(_STEP))
    spots: list[Image.Image] = []
    for copy in reversed(copies):
        logits = _net().run(None, {"pixels": scaled(np.asarray(copy)[None])})[0][0, 0]
        if logits.max() > _SURE:
            return True
        spots += islice(_spots(copy, logits), _MOST_LOOKS + 1)
    return len(spots) > _MOST_LOOKS or any(map(second_look, spots))


def _spots(image: Image.Image, logits: npt.NDArray[np.float32]) -> Iterator[Image.Image]:
    """The surroundings of each doubtful cell, the highest first."""
    while logits.max() > _DOUBTFUL:
        row, column = divmod(int(logits.argmax()), logits.shape[1])
        top, left = max(0, row - _DOWN), max(0, column - _ACROSS)
        bottom, right = row + _DOWN + 1, column + _ACROSS + 1
        logits[max(0, row - 1) : row + 2, max(0, column - 2) : column + 3] = -np.inf
        yield image.crop(
            (left * CELL, top * CELL, min(right * CELL, image.width), min(bottom * CELL, image.height))
        )


def scaled(photos: npt.NDArray[np.uint8]) -> npt.NDArray[np.float32]:
    """From [photos, height, width, 3] bytes to [photos, 3, height, width] values around zero."""
    values = photos.transpose(0, 3, 1, 2).astype(np.float32)
    values /= 64
    values -= 2
    return values


@cache
def _net() -> Any:
    return session(FILE)
