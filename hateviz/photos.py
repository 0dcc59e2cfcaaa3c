"""Turn a photo file into pixels, in one way, so that model and reviewer see the same picture."""

import hashlib
import io
import warnings
from functools import cache
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

from hateviz.errors import BadPhotoError
from hateviz.posts import Photo

MAX_PIXELS = 120_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "HEIF")


def photo_at(path: Path) -> Photo:
    """The photo in a file, after checking that it can be read."""
    open_photo(path)
    with path.open("rb") as file:
        return Photo(hashlib.file_digest(file, "sha256").hexdigest(), path)


def open_photo(source: Path | bytes, *, name: str | None = None, at_least: int | None = None) -> Image.Image:
    """Upright 8-bit RGB pixels, with transparency on white and the first frame of an animation.

    With `at_least`, a JPEG may be decoded at a reduced size whose sides are no shorter than that.
    """
    name = name or (source.name if isinstance(source, Path) else "The photo")
    _register_heif()
    try:
        with warnings.catch_warnings(action="ignore"):
            stream = io.BytesIO(source) if isinstance(source, bytes) else source
            with Image.open(stream, formats=_FORMATS) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                if at_least:
                    image.draft("RGB", (at_least, at_least))
                return _to_rgb(ImageOps.exif_transpose(image))
    except FileNotFoundError:
        raise BadPhotoError(f"{name} does not exist.") from None
    except UnidentifiedImageError:
        raise BadPhotoError(f"{name} is not a JPEG, PNG, WebP, GIF or HEIC photo.") from None
    except Image.DecompressionBombError:
        raise BadPhotoError(f"{name} has more than {MAX_PIXELS:,} pixels.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise BadPhotoError(f"{name} cannot be read as a photo: {error}.") from None


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # Pillow clips 16-bit grey to 255 instead of scaling it.
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


@cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()
