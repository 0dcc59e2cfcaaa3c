"""Which parts of a photo move the score, by Captum's occlusion.

A hash has no gradient, so patches are greyed out and the photo is encoded again.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from captum.attr import Occlusion
from PIL import Image
from torch import Tensor

from hateviz.core.errors import BadInputError
from hateviz.core.photos import open_photo
from hateviz.core.posts import Post
from hateviz.core.progress import Progress, silent
from hateviz.ml.checkpoints.model import Model
from hateviz.ml.encoders.features import image_features
from hateviz.ml.encoders.memory import making_room
from hateviz.ml.nets.base import Inputs

CELLS = 8
_PATCH = 2
_SIDE = 448
_NO_MAP = "A heat map needs a post with a photo and a model that reads photos."


@making_room
def photo_map(model: Model, post: Post, progress: Progress = silent) -> list[list[float]]:
    """The `occlusion` of a checkpoint, which encodes the text only once."""
    seen = model.inspect(post, progress)
    model, inputs = seen.reader, seen.inputs
    encoder = model.manifest.spec.inputs.photo
    if not (encoder and model.manifest.uses_photo):
        raise BadInputError(_NO_MAP)

    def logits(variants: Sequence[Image.Image]) -> list[float]:
        photos = model.photo_input(image_features(encoder, variants, device=model.device))
        repeated = Inputs(*(part.expand(len(variants), *part.shape[1:]) for part in inputs))
        return model.logit(*repeated._replace(photo=photos)).tolist()

    return occlusion(post, logits, progress)


def occlusion(
    post: Post, logits: Callable[[Sequence[Image.Image]], list[float]], progress: Progress
) -> list[list[float]]:
    """For each of `CELLS` × `CELLS` cells, how far the logit falls when patches over it are hidden."""
    if not post.photo:
        raise BadInputError(_NO_MAP)
    image = open_photo(post.photo.path)
    image.thumbnail((_SIDE, _SIDE))
    grey = Image.new("RGB", image.size, (128, 128, 128))
    done, total = 0, (CELLS - _PATCH + 1) ** 2 + 1

    def logit(visible: Tensor) -> Tensor:
        nonlocal done
        progress("Hiding one patch at a time", done, total)
        masks = (Image.fromarray(np.uint8(255 * cells.numpy())) for cells in visible)
        variants = [
            Image.composite(image, grey, mask.resize(image.size, Image.Resampling.NEAREST)) for mask in masks
        ]
        done += len(variants)
        return torch.tensor(logits(variants))

    effects = Occlusion(logit).attribute(
        torch.ones(1, CELLS, CELLS), sliding_window_shapes=(_PATCH, _PATCH), perturbations_per_eval=7
    )
    cells: list[list[float]] = effects[0].tolist()
    return cells
