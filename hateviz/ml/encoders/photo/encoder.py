"""Photo encoders: one vector a photo."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import nn

from hateviz.core.photos import open_photo
from hateviz.ml.encoders import pretrained
from hateviz.ml.encoders.devices import ShrinkingBatches, send, tokens_a_batch
from hateviz.ml.encoders.local import read_json
from hateviz.ml.encoders.photo.resnet import OnnxResNet, fold_batch_norms
from hateviz.ml.encoders.record import Encoder, Family

Pixels = NDArray[np.uint8]
# A square of this side takes about as much memory as a token of text.
_PATCH = 16


class PhotoEncoder:
    """The whole photo is squeezed into a square. A centre crop would cut off a meme's top and bottom."""

    def __init__(self, record: Encoder, folder: Path, device: str, dtype: torch.dtype) -> None:
        self._family, self._device, self._dtype = record.family, device, dtype
        self._side = record.pixels or 224
        patches = (self._side // _PATCH) ** 2
        self.batch_size = max(1, tokens_a_batch(device, record.width, on_cpu=4 * patches) // patches)
        settings = read_json(folder / "preprocessor_config.json")
        self._resample = Image.Resampling(settings.get("resample", Image.Resampling.BILINEAR))
        self._mean, self._deviation = (
            255 * torch.tensor(settings.get(name, 0.5), device=device).view(-1, 1, 1)
            for name in ("image_mean", "image_std")
        )
        siglip = record.family is Family.SIGLIP_PHOTO
        self._model = pretrained.load("SiglipVisionModel" if siglip else "AutoModel", folder)
        if record.family is Family.RESNET:
            fold_batch_norms(self._model)
            if (device, dtype) == ("cpu", torch.float32):
                self._model = OnnxResNet(self._model)
        if siglip:
            # The pooling head works on one row a photo, where bfloat16's rounding depends on the batch.
            tower = getattr(self._model, "vision_model", self._model)
            self._head, tower.head = tower.head.to(device), nn.Identity()
        self._model.to(memory_format=torch.channels_last)
        pretrained.place(self._model, device, dtype)
        self._batches = ShrinkingBatches()

    def read(self, path: Path) -> Pixels:
        return self.resize(open_photo(path, at_least=self._side))

    def resize(self, image: Image.Image) -> Pixels:
        return np.asarray(image.convert("RGB").resize((self._side, self._side), self._resample))

    def encode(self, photos: Sequence[Pixels]) -> list[NDArray[np.float16]]:
        return self._batches.run(self._forward, photos)

    def _forward(self, photos: Sequence[Pixels]) -> list[NDArray[np.float16]]:
        with pretrained.running(self._device, self._dtype):
            # Bytes travel to the device, and height x width x channel is already the channels-last layout.
            pixels = send(torch.from_numpy(np.stack(photos)), self._device).permute(0, 3, 1, 2)
            states = self._model((pixels - self._mean) / self._deviation)[0]
        return list(self._pool(states.float()).half().cpu().numpy())

    @torch.inference_mode()
    def _pool(self, states: torch.Tensor) -> torch.Tensor:
        if self._family is Family.SIGLIP_PHOTO:
            # Unless tokens come first in memory, torch's attention copies its weights once for each token.
            pooled: torch.Tensor = self._head(states.transpose(0, 1).contiguous().transpose(0, 1))
            return pooled
        if self._family is Family.RESNET:
            return states.mean((2, 3))
        return torch.cat([states[:, 0], states[:, 1:].mean(1)], dim=1)
