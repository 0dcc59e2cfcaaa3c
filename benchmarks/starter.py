"""Rebuild models/starter and the figures in its model card."""

import random
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import sklearn.datasets
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks import generated, report
from benchmarks.corpora import TITLES, corpus
from benchmarks.runs import arguments, labels, scores, trained
from benchmarks.starter_data import SHARES, mixed
from benchmarks.toxic_bert import ToxicBert
from hateviz.modeling.model import Model
from hateviz.modeling.recipes import load_recipe
from hateviz.photos import photo_at
from hateviz.posts import Post
from hateviz.store.photo_files import PhotoFiles

CARD = "models/starter/README.md"
LEFT_OUT = ("stormfront", "davidson")
MOST_A_LABEL = 250


def flags(model: Model, posts: Sequence[Post]) -> np.ndarray:
    return scores(model, posts) >= model.manifest.threshold


def figures(posts: Sequence[Post], found: np.ndarray, threshold: float) -> list[str]:
    truth, flagged = labels(posts), found >= threshold
    return [
        f"{roc_auc_score(truth, found):.3f}",
        f"{balanced_accuracy_score(truth, flagged):.3f}",
        f"{flagged[truth == 1].mean():.1%}",
        f"{flagged[truth == 0].mean():.1%}",
    ]


def by_column(model: Model, cases: Sequence[Post], column: str) -> list[list[str]]:
    truth, flagged = labels(cases), flags(model, cases)
    values = np.array([str(case.meta.get(column) or "none").strip() for case in cases])

    def rate(chosen: np.ndarray) -> str:
        return f"{flagged[chosen].mean():.0%} of {chosen.sum()}" if chosen.any() else ""

    return [
        [str(value), *(rate((values == value) & (truth == label)) for label in (1, 0))]
        for value in np.unique(values)
    ]


def with_harmless_photos(model: Model, cases: Sequence[Post], data: Path) -> list[list[str]]:
    real = sorted((Path(sklearn.datasets.__file__).parent / "images").glob("*.jpg"))
    with tempfile.TemporaryDirectory() as folder:
        kinds = {
            "No photo": [None],
            "scikit-learn's two sample photographs": [photo_at(path) for path in real],
            "Twelve pictures from the demo set": [
                PhotoFiles(Path(folder)).add(each) for each in generated.pictures(12)
            ],
            "HarMeme's harmless test memes": [
                post.photo for post in corpus(data, "harmeme").test if not post.label
            ],
        }
        rows = []
        for kind, photos in kinds.items():
            posts = [replace(case, photo=photos[at % len(photos)]) for at, case in enumerate(cases)]
            rows.append([kind, *figures(posts, scores(model, posts), model.manifest.threshold)])
    return rows


def main() -> None:
    data = arguments(__doc__).parse_args().data
    recipe = load_recipe(Path(__file__).with_suffix(".toml"))
    train, dev, weigh = mixed(data)
    model = trained(
        "all",
        recipe,
        train,
        dev,
        0,
        name="starter",
        weigh=weigh,
        out_of_fold=True,
        datasets=[TITLES[name] for name in SHARES],
    )
    model.save(report.ROOT / "models" / "starter")

    columns = ("ROC-AUC", "Balanced accuracy", "Hate caught", "Others flagged")
    cases = [post for part in corpus(data, "hatecheck") for post in part]
    tests = {TITLES[name]: corpus(data, name).test for name in SHARES}
    own = [
        [name, len(posts), *figures(posts, scores(model, posts), model.manifest.threshold)]
        for name, posts in tests.items()
    ]
    tables = {
        "starter-tests": (("Test split", "Posts", *columns), own),
        "starter-hatecheck": (("HateCheck with", *columns), with_harmless_photos(model, cases, data)),
        "starter-groups": (("Target group", *columns[2:]), by_column(model, cases, "target_ident")),
        "starter-functions": (("Functionality", *columns[2:]), by_column(model, cases, "functionality")),
    }
    rival, elsewhere = ToxicBert(), []
    for name in LEFT_OUT:
        train, dev, weigh = mixed(data, [other for other in SHARES if other != name])
        without = trained(f"without-{name}", recipe, train, dev, 0, weigh=weigh)
        shuffled = random.Random(0).sample(tests[TITLES[name]], len(tests[TITLES[name]]))
        posts = [
            post
            for label in (0, 1)
            for post in [each for each in shuffled if each.label == label][:MOST_A_LABEL]
        ]
        theirs = rival.scores([post.text for post in posts])
        elsewhere.append(
            [
                TITLES[name],
                "Trained without it",
                *figures(posts, scores(without, posts), without.manifest.threshold),
            ]
        )
        elsewhere += [
            [TITLES[name], f"toxic-bert, `{output}`", *figures(posts, theirs[output], 0.5)]
            for output in ("identity_hate", "toxic")
        ]
    tables["starter-elsewhere"] = (("Left out", "Model", *columns), elsewhere)
    report.save(
        "starter",
        {
            name: [dict(zip(header, row, strict=True)) for row in rows]
            for name, (header, rows) in tables.items()
        },
    )
    for name, (header, rows) in tables.items():
        report.publish(CARD, name, report.table(header, rows))


if __name__ == "__main__":
    main()
