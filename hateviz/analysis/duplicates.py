"""Find texts and photos that are near copies, each on its own and whatever it is posted with."""

from collections.abc import Sequence
from functools import lru_cache

from hateviz.core.near.grouping import Candidate, groups_of
from hateviz.core.near.photos import look_of
from hateviz.core.posts import Photo
from hateviz.core.progress import Progress, silent

_LOOKS_KEPT = 5000


def text_families(texts: Sequence[str], progress: Progress = silent) -> list[int]:
    """Equal numbers for texts that say the same; -1 for a blank text."""
    return groups_of([Candidate(text, None) if text.strip() else None for text in texts], progress)


def photo_families(photos: Sequence[Photo | None], progress: Progress = silent) -> list[int]:
    """Equal numbers for photos that look the same after resizing or recompression; -1 for no photo."""
    look = lru_cache(_LOOKS_KEPT)(look_of)
    return groups_of([Candidate("", photo, look=look) if photo else None for photo in photos], progress)
