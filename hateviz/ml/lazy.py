"""The only door to the modules that need torch, for code that the web process or a quick command imports.

Each loads when one of its names is first used, as in `lazy.model.Model.load(folder, device)`. In the app,
that happens only in a job's process and in the inference process.
"""

from typing import TYPE_CHECKING

from hateviz.core.lazy import LazyModule

__all__ = [
    "by_language",
    "classifier",
    "classifier_net",
    "devices",
    "features",
    "gradients",
    "loading",
    "model",
    "neighbours",
    "photo_map",
    "post",
    "trainer",
    "tuning",
]

if TYPE_CHECKING:
    from hateviz.ml.checkpoints import model
    from hateviz.ml.encoders import devices, features, loading
    from hateviz.ml.explain import classifier, gradients, neighbours, photo_map, post
    from hateviz.ml.predictors import classifier_net
    from hateviz.ml.training import by_language, trainer, tuning
else:
    by_language = LazyModule("hateviz.ml.training.by_language")
    classifier = LazyModule("hateviz.ml.explain.classifier")
    classifier_net = LazyModule("hateviz.ml.predictors.classifier_net")
    devices = LazyModule("hateviz.ml.encoders.devices")
    features = LazyModule("hateviz.ml.encoders.features")
    gradients = LazyModule("hateviz.ml.explain.gradients")
    loading = LazyModule("hateviz.ml.encoders.loading")
    model = LazyModule("hateviz.ml.checkpoints.model")
    neighbours = LazyModule("hateviz.ml.explain.neighbours")
    photo_map = LazyModule("hateviz.ml.explain.photo_map")
    post = LazyModule("hateviz.ml.explain.post")
    trainer = LazyModule("hateviz.ml.training.trainer")
    tuning = LazyModule("hateviz.ml.training.tuning")
