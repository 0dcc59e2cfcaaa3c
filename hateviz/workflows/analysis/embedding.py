"""Sentence and photo vectors for analyses that can do without them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hateviz.errors import BadPhotoError, DownloadError
from hateviz.posts import Post
from hateviz.progress import Progress, silent

# The default recipe's encoders, so that a data set that has been scored is not encoded again.
TEXT_ENCODER = "minilm-l6"
PHOTO_ENCODER = "resnet-50"


@dataclass
class Embedder:
    """An encoder that cannot be fetched or run is left out, and `notes` says so."""

    progress: Progress = silent
    photo_encoder: str | None = PHOTO_ENCODER
    notes: list[str] = field(default_factory=list)

    def vectors(self, posts: Sequence[Post]) -> dict[str, NDArray[np.float32]]:
        """A matrix for "text" and one for "photo", with zeros for a post that lacks it."""
        found = {}
        for kind in ("text", "photo") if self.photo_encoder else ("text",):
            present = [
                row
                for row, post in enumerate(posts)
                if (post.photo if kind == "photo" else post.text.strip())
            ]
            if not present:
                continue
            try:
                encoded = self._encode(kind, [posts[row] for row in present])
            except (DownloadError, BadPhotoError) as error:
                if (note := f"The {kind} encoder was left out. {error}") not in self.notes:
                    self.notes.append(note)
                continue
            found[kind] = np.zeros((len(posts), encoded.shape[1]), np.float32)
            found[kind][present] = encoded
        return found

    def _encode(self, kind: str, posts: Sequence[Post]) -> NDArray[np.float32]:
        from hateviz.encoders.features import photo_features, sentence_features

        if kind == "photo" and self.photo_encoder:
            photos = [post.photo for post in posts if post.photo]
            return photo_features(self.photo_encoder, photos, progress=self.progress)
        return sentence_features(TEXT_ENCODER, [post.text for post in posts], progress=self.progress)
