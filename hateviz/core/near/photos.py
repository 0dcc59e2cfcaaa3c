"""Whether two photos are one, saved again or at another size."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from hateviz.core.errors import BadPhotoError
from hateviz.core.lazy import Image, np, npt
from hateviz.core.photos import open_photo
from hateviz.core.posts import Photo

_SIDE, _FREQUENCIES, _BANDS = 64, 13, 6
# Of 255: how far the thumbnails' colours may differ on average, and their brightness at one pixel.
_MOST_MEAN, _MOST_LOCAL = 6, 26
_NOISE, _PEAK_TO_MEAN = 5, 9


@dataclass(frozen=True, slots=True)
class Look:
    """A thumbnail, and parts of its perceptual hash. Copies mostly share one of these `bands`."""

    pixels: npt.NDArray[np.uint8]
    bands: tuple[str, ...]


def look_of(photo: Photo) -> Look | None:
    """None if it cannot be read."""
    try:
        image = open_photo(photo.path, at_least=4 * _SIDE)
    except BadPhotoError:
        return None
    pixels = np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))
    frequencies = (_cosines() @ pixels.mean(axis=2) @ _cosines().T).ravel()[1:]
    # The margin keeps noise from deciding the bits of a plain picture.
    bits = (frequencies > 200).reshape(-1, _BANDS).T
    return Look(pixels, tuple(f"{at} {np.packbits(band).tobytes().hex()}" for at, band in enumerate(bits)))


def look_the_same(one: Look, other: Look) -> bool:
    """Saving again changes a photo a little everywhere. Other lettering changes it in one place."""
    change = one.pixels.astype(np.float32) - other.pixels
    brightness = np.abs(change @ np.array([0.3, 0.59, 0.11], np.float32))
    most = min(_MOST_LOCAL, _NOISE + _PEAK_TO_MEAN * float(brightness.mean()))
    return bool(brightness.max() <= most and np.abs(change).mean() <= _MOST_MEAN)


@cache
def _cosines() -> npt.NDArray[np.float64]:
    angles = np.outer(np.arange(_FREQUENCIES), np.arange(_SIDE) + 0.5) * np.pi / _SIDE
    return np.asarray(np.cos(angles), np.float64)
