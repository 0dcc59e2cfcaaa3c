"""Every kind of predictor. The Models page and the contract test go by this list."""

from pathlib import Path

from hateviz.ml import lazy
from hateviz.ml.encoders.memory import kept
from hateviz.ml.predictors import checkpoint, classifier, endpoint, python, scores_file
from hateviz.ml.predictors.contract import Predictor, PredictorKind, Profile

_ALL = (checkpoint.KIND, scores_file.KIND, classifier.KIND, endpoint.KIND, python.KIND)
KINDS = {kind.name: kind for kind in _ALL}


def describe(folder: Path) -> Profile:
    """Raises `BadCheckpointError` if the folder is damaged."""
    return _kind_in(folder).describe(folder)


@kept(4)
def load(folder: Path, device: str) -> Predictor:
    """The predictor for a model's folder. The last few stay loaded."""
    return _kind_in(folder).load(folder, device)


def runs_on_gpu(profile: Profile, device: str) -> bool:
    """Whether hateviz puts this model on a GPU. Finding out may load torch."""
    return (
        profile.kind in (checkpoint.KIND.name, classifier.KIND.name)
        and lazy.devices.pick_device(device) != "cpu"
    )


def _kind_in(folder: Path) -> PredictorKind:
    return next((kind for kind in KINDS.values() if (folder / kind.file).is_file()), checkpoint.KIND)
