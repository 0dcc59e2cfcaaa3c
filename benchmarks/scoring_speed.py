"""New text against toxic-bert in the same run. With --device cuda it is the GPU benchmark."""

import os
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from benchmarks import report
from benchmarks.corpora import corpus
from benchmarks.runs import arguments
from benchmarks.toxic_bert import ToxicBert
from hateviz.core.posts import Post
from hateviz.core.settings import bundled
from hateviz.ml.checkpoints.model import Model
from hateviz.ml.encoders.devices import describe_device

MODELS = ("starter", "starter-small")
ROUNDS, POSTS_ON_A_CPU, POSTS_ON_A_GPU = 3, 128, 2000
Run = Callable[[Sequence[Post]], object]


def seconds(run: Run, posts: Sequence[Post]) -> float:
    started = time.perf_counter()
    run(posts)
    return time.perf_counter() - started


def fastest_rival(device: str, posts: Sequence[Post]) -> tuple[str, Run]:
    """toxic-bert in the precision, and with the size of batch, in which it reads these posts soonest."""
    found = {}
    for dtype in (torch.float32, torch.bfloat16, torch.float16):
        rival = ToxicBert(device, dtype)
        runs = {
            f"{str(dtype).removeprefix('torch.')}, batches of {size}": partial(_rival_scores, rival, size)
            for size in ((8, 32) if device == "cpu" else (32, 128, 512))
        }
        for name, run in runs.items():
            run(posts[:1])
            # A precision that the hardware lacks would take minutes.
            if found and seconds(run, posts[:2]) > min(time for time, _ in found.values()) / 2:
                break
            found[name] = seconds(run, posts), run
    best = min(found, key=lambda name: found[name][0])
    return best, found[best][1]


def _rival_scores(rival: ToxicBert, size: int, posts: Sequence[Post]) -> None:
    rival.scores([post.text for post in posts], size)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    device, count = options.device, POSTS_ON_A_CPU if options.device == "cpu" else POSTS_ON_A_GPU
    tweets = random.Random(0).sample(corpus(options.data, "hateval").train, (1 + ROUNDS) * count)
    setting, rival = fastest_rival(device, tweets[: count // 2])
    runs = [rival, *(Model.load(bundled("models") / name, device).score for name in MODELS)]
    with tempfile.TemporaryDirectory() as os.environ["HATEVIZ_CACHE"]:
        for run in runs[1:]:
            run([*tweets[: count // 4], Post("", "Esta frase carga el modelo para otros idiomas.")])
        rounds = np.array(
            [
                [seconds(run, tweets[at : at + count]) for run in runs]
                for at in range(count, len(tweets), count)
            ]
        )
    titles = [f"toxic-bert ({setting})", *(f"`{name}`" for name in MODELS)]
    rates, ratios = np.median(count / rounds, axis=0), np.median(rounds[:, :1] / rounds, axis=0)
    header = (f"On {describe_device(device)}", "Posts a second", "Against toxic-bert")
    rows = [
        (title, f"{rate:,.1f}", f"{ratio:.2f}×")
        for title, rate, ratio in zip(titles, rates, ratios, strict=True)
    ]
    print(report.table(header, rows))
    report.record(f"scoring_speed-{device}", header, rows)


if __name__ == "__main__":
    main()
