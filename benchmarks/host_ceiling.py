"""The most posts a second that this host could feed to a GPU: scoring with networks that take no time.

All that a GPU would compute is left out: the encoders, their pooling and the net. All else is real.
"""

import math
import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import torch
from transformers import AutoConfig

from benchmarks import checkouts, report
from benchmarks.corpora import corpus
from hateviz.core.posts import Post
from hateviz.core.settings import bundled
from hateviz.ml.checkpoints.model import Model
from hateviz.ml.encoders import loading, pretrained
from hateviz.ml.encoders.photo.encoder import PhotoEncoder
from hateviz.ml.encoders.registry import find
from hateviz.ml.encoders.text.adapters import Adapter
from hateviz.ml.nets.base import Inputs, Output

ROUNDS, TWEETS, MEMES, LETTERED = 3, 2000, 500, 8
# The CPU under another name, which gets the batches and the padding of a GPU of this size.
DEVICE, MEMORY = "cpu:0", 16 * 2**30


_NOISE = torch.rand(2**26)


def noise(*shape: int) -> torch.Tensor:
    """Numbers that are at hand already."""
    return _NOISE[: math.prod(shape)].view(shape)


class Instant(torch.nn.Module):
    """Stands for a pretrained network, and gives states of its shape without computing them."""

    def __init__(self, _class_name: str, folder: Path) -> None:
        super().__init__()
        self.config, self.encoder = AutoConfig.from_pretrained(folder), SimpleNamespace(layer=[])

    def embeddings(self, ids: torch.Tensor, *_: torch.Tensor) -> torch.Tensor:
        return noise(*ids.shape, self.config.hidden_size)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> SimpleNamespace:
        return SimpleNamespace(last_hidden_state=self.embeddings(input_ids))


def instant_photos(_encoder: PhotoEncoder, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
    return list(noise(len(np.stack(photos)), find("resnet-50").width).half().numpy())


def instant_net(_model: Model, inputs: Inputs) -> Output:
    zeros = torch.zeros(len(inputs.mask), 1)
    return Output(zeros, inputs.mask.float(), {"text": zeros, "photo": zeros})


def instant_networks() -> ExitStack:
    stack = ExitStack()
    for owner, name, stand_in in (
        (pretrained, "load", Instant),
        (Adapter, "merge_into", lambda *_: None),
        # The product that pools tokens into words.
        (torch.Tensor, "__matmul__", lambda left, right: noise(*left.shape[:-1], right.shape[-1])),
        (PhotoEncoder, "encode", instant_photos),
        (Model, "_run", instant_net),
        (loading, "pick_device", lambda _: DEVICE),
        (torch.cpu, "get_device_properties", lambda _: SimpleNamespace(total_memory=MEMORY)),
    ):
        stack.enter_context(patch.object(owner, name, stand_in, create=True))
    return stack


def rates(model: Model, posts: Sequence[Post], count: int) -> list[float]:
    """Posts a second and a CPU-second: medians of rounds of new posts, after one that warms up."""
    rounds = []
    for start in range(0, (1 + ROUNDS) * count, count):
        before = np.array([time.perf_counter(), time.process_time()])
        model.score(posts[start : start + count])
        rounds.append(count / ([time.perf_counter(), time.process_time()] - before))
    return np.median(rounds[1:], axis=0).tolist()


def measure(data: Path) -> dict[str, list[float]]:
    tweets, memes = corpus(data, "hateval").train, corpus(data, "harmeme")
    # HarMeme's text is its lettering, which is therefore read only in these.
    lettered = [replace(post, transcribed=False) for post in memes.dev]
    with tempfile.TemporaryDirectory() as os.environ["HATEVIZ_CACHE"], instant_networks():
        model = Model.load(bundled("models") / "starter", "cpu")
        return {
            "Tweets": rates(model, tweets, TWEETS),
            "Memes, lettering off": rates(model, memes.train, MEMES),
            "Memes, lettering on": rates(model, lettered, LETTERED),
        }


def main() -> None:
    found, other = checkouts.side_by_side(__file__, __doc__, measure)
    header = ["New posts", "A second", "A CPU-second"]
    rows = [[title, *(f"{rate:,.1f}" for rate in own)] for title, own in found.items()]
    for commit, theirs in other.items():
        header += [f"A second at commit {commit}", "Gain", "Gain in CPU time"]
        for row in rows:
            gains = np.divide(found[row[0]], theirs[row[0]])
            row += [f"{theirs[row[0]][0]:,.1f}", *(f"{gain:.1f}×" for gain in gains)]
    print(report.table(header, rows))
    report.record("host_ceiling", header, rows)


if __name__ == "__main__":
    main()
