"""Turn a photo file into pixels, in one way, so that model and reviewer see the same picture.

A browser's previews are drawn on request, so no thumbnail outlives a purge.
"""

from __future__ import annotations

import hashlib
import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from hateviz.core.errors import BadPhotoError
from hateviz.core.lazy import PIL, Image, ImageFilter, ImageOps, pillow_heif
from hateviz.core.posts import Photo

MAX_PIXELS = 120_000_000
MAX_BYTES = 200_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "HEIF")
_SIGNATURES = ((b"\xff\xd8", ".jpg"), (b"\x89PNG", ".png"), (b"GIF8", ".gif"), (b"RIFF", ".webp"))
# Pillow warns of large photos and damaged EXIF. A filter around each call would not be safe in threads.
warnings.filterwarnings("ignore", module=r"PIL\.")
_METADATA = frozenset(["exif", "xmp", "photoshop"])  # The last is IPTC.
_FULL, _SMALL = 1280, 160
# At this size and radius, neither faces nor lettering can be made out.
_BLURRED, _RADIUS = 96, 4


def photo_at(path: Path, *, name: str | None = None) -> Photo:
    """The photo in a file, after checking that it can be read."""
    with _decoded(path, name, at_least=1) as image:
        image.load()
        image.getexif()
    return Photo(digest_of(path), path)


def digest_of(path: Path) -> str:
    """The SHA-256 of a file, under which a workspace keeps a photo."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def suffix_of(path: Path) -> str:
    """The file suffix that a photo's content calls for, whatever it is named."""
    with path.open("rb") as file:
        head = file.read(12)
    return next((suffix for start, suffix in _SIGNATURES if head.startswith(start)), ".heic")


def open_photo(source: Path | bytes, *, name: str | None = None, at_least: int | None = None) -> Image.Image:
    """Upright 8-bit RGB pixels, with transparency on white and the first frame of an animation.

    With `at_least`, a JPEG may be decoded at a reduced size whose sides are no shorter than that.
    """
    with _decoded(source, name, at_least) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return _to_rgb(image)


def for_publishing(path: Path) -> tuple[str, bytes]:
    """A suffix and a file that any reader opens, without the metadata that may say who took it and where."""
    suffix, content = suffix_of(path), path.read_bytes()
    with _decoded(content, None, None) as image:
        if suffix != ".heic" and not image.getexif() and _METADATA.isdisjoint(image.info):
            return suffix, content
    pixels, file = open_photo(content), io.BytesIO()
    pixels.info.clear()
    pixels.save(file, "JPEG" if suffix == ".jpg" else "PNG", quality=95)
    return ".jpg" if suffix == ".jpg" else ".png", file.getvalue()


def preview(photo: Photo, *, blur: bool = False, grey: bool = False, small: bool = False) -> bytes:
    """A JPEG of the pixels that the model sees."""
    side = _BLURRED if blur else _SMALL if small else _FULL
    image = open_photo(photo.path, name="The photo", at_least=side)
    image.thumbnail((side, side), Image.Resampling.BILINEAR if blur else Image.Resampling.BICUBIC)
    if grey:
        image = image.convert("L")
    if blur:
        image = image.filter(ImageFilter.GaussianBlur(_RADIUS))
    file = io.BytesIO()
    image.save(file, "JPEG", quality=88)
    return file.getvalue()


@contextmanager
def _decoded(source: Path | bytes, name: str | None, at_least: int | None) -> Iterator[Image.Image]:
    name = name or (source.name if isinstance(source, Path) else "The photo")
    _register_heif()
    try:
        if (len(source) if isinstance(source, bytes) else source.stat().st_size) > MAX_BYTES:
            raise BadPhotoError(f"{name} is larger than {MAX_BYTES // 10**6} MB.")
        stream = io.BytesIO(source) if isinstance(source, bytes) else source
        with Image.open(stream, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if at_least:
                image.draft("RGB", (at_least, at_least))
            yield image
    except FileNotFoundError:
        raise BadPhotoError(f"{name} does not exist.") from None
    except PIL.UnidentifiedImageError:
        raise BadPhotoError(f"{name} is not a JPEG, PNG, WebP, GIF or HEIC photo.") from None
    except Image.DecompressionBombError:
        raise BadPhotoError(f"{name} has more than {MAX_PIXELS:,} pixels.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
        raise BadPhotoError(f"{name} cannot be read as a photo: {error}.") from None


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # Pillow clips 16-bit grey to 255 instead of scaling it.
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        front = image if image.mode == "RGBA" else image.convert("RGBA")
        white = Image.new("RGB", image.size, "white")
        white.paste(front, mask=front)
        return white
    return image.convert("RGB")


@cache
def _register_heif() -> None:
    pillow_heif.register_heif_opener()
