"""A model that hateviz trained."""

from collections.abc import Sequence
from pathlib import Path

from hateviz.core.errors import BadPhotoError
from hateviz.core.posts import Post
from hateviz.core.progress import Progress, silent
from hateviz.ml import lazy
from hateviz.ml.checkpoints.manifest import MANIFEST_FILE, Manifest, read_manifest
from hateviz.ml.predictors.contract import Capabilities, Prediction, PredictorKind, Profile


class Checkpoint:
    """The predictor for a model that hateviz trained."""

    def __init__(self, folder: Path, device: str) -> None:
        self.model = lazy.model.Model.load(folder, device)
        self.profile = _profile(self.model.manifest)

    def predict(
        self, posts: Sequence[Post], progress: Progress = silent, *, cache: bool = True
    ) -> list[Prediction]:
        try:
            return [Prediction(score) for score in self.model.score(posts, progress, cache=cache)]
        except BadPhotoError as error:
            if len(posts) == 1:
                return [Prediction(error=str(error))]
        halves = posts[: len(posts) // 2], posts[len(posts) // 2 :]
        return [found for half in halves for found in self.predict(half, progress, cache=cache)]


def _profile(manifest: Manifest) -> Profile:
    can = Capabilities(
        reads_photos=manifest.uses_photo,
        reads_lettering=manifest.reads_lettering,
        attention=manifest.has_attention,
        evidence=manifest.has_evidence,
        gates=bool(manifest.gates),
        gradients=bool(manifest.spec.inputs.words),
        deletion=True,
        features=True,
        heat_map=True,
        trainable=True,
    )
    return Profile(
        KIND.name,
        manifest.id,
        manifest.name,
        manifest.spec.description,
        can,
        nature=f"a net of the recipe {manifest.recipe}",
        threshold=manifest.threshold,
        parent=manifest.parent,
        parent_id=manifest.parent_id,
        gates=manifest.gates,
        notes=manifest.notes,
    )


KIND = PredictorKind(
    "checkpoint", "Checkpoint", MANIFEST_FILE, lambda at: _profile(read_manifest(at)), Checkpoint
)
