"""Score the generated posts through the real path, with random numbers in the model's place."""

import random
import sys

from benchmarks.generated import DATASET
from hateviz.core.posts import Score
from hateviz.database.workspace import OpenWorkspace
from hateviz.ml.predictors.contract import Prediction
from hateviz.models.scoring import score_dataset, standing


def engine(_folder, batches):
    chance = random.Random(sys.argv[1])
    for batch in batches:
        yield [
            (
                revision,
                Prediction(
                    Score(
                        chance.betavariate(*((4, 2) if post.label else (2, 4))),
                        signals={"gate_text": chance.random()},
                    )
                ),
            )
            for revision, post in batch
        ]


if __name__ == "__main__":
    # As `hateviz score` does.
    with OpenWorkspace() as workspace:
        score_dataset(workspace, sys.argv[1], DATASET, engine=engine)
        standing(workspace, sys.argv[1], DATASET)
