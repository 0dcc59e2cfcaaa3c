"""What reading the lettering costs: for photos that have none, and for memes."""

import os
import random
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks import checkouts, report
from benchmarks.corpora import corpus
from hateviz.core.photos import photo_at
from hateviz.core.posts import Post
from hateviz.core.settings import bundled
from hateviz.ml.checkpoints.model import Model
from hateviz.ml.encoders.photo.ocr import read_lettering

PHOTOS = 16
TITLES = (
    "Posts with a photo that has no text: time with lettering on, against off",
    "Such photos a second, OCR alone",
    "Posts with a meme, a second",
    "Memes a second, OCR alone",
)


def seconds(run: Callable[[], object], *, lettering: bool = True) -> float:
    """With nothing in the cache."""
    os.environ["HATEVIZ_LETTERING"] = str(lettering)
    with tempfile.TemporaryDirectory() as os.environ["HATEVIZ_CACHE"]:
        started = time.perf_counter()
        run()
        return time.perf_counter() - started


def measure(data: Path) -> list[float]:
    model, chance = Model.load(bundled("models") / "starter", "cpu"), random.Random(0)
    captions = chance.sample(corpus(data, "hateval").train, PHOTOS)
    memes = [post.photo for post in chance.sample(corpus(data, "harmeme").test, PHOTOS)]
    with tempfile.TemporaryDirectory() as os.environ["HATEVIZ_CACHE"]:
        large = [photo_at(file) for file in sorted((data / "photos-unseen").glob("*.jpg"))]
        plain = [photo for photo in large if not read_lettering([photo])[0].text]
        plain_posts, meme_posts = (
            [replace(post, photo=photo) for post, photo in zip(captions, photos, strict=False)]
            for photos in (plain, memes)
        )
        model.score([*meme_posts[:4], Post("", "Esta frase carga el modelo para otros idiomas.")])
    on, off = (seconds(lambda: model.score(plain_posts), lettering=each) for each in (True, False))
    return [
        on / off,
        len(plain) / seconds(lambda: read_lettering(plain)),
        PHOTOS / seconds(lambda: model.score(meme_posts)),
        PHOTOS / seconds(lambda: read_lettering(memes)),
    ]


def main() -> None:
    found, other = checkouts.side_by_side(__file__, __doc__, measure)
    columns = {"Now": found} | {f"At commit {commit}": theirs for commit, theirs in other.items()}
    rows = [(title, *(f"{each[at]:.2f}" for each in columns.values())) for at, title in enumerate(TITLES)]
    print(report.table(("", *columns), rows))
    report.record("ocr_speed", ("With `starter`", *columns), rows)


if __name__ == "__main__":
    main()
