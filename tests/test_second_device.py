"""Everything that runs a model, on a device that is not the CPU: the simulated one, and any real GPU.

The simulated device has a process of its own, so a check is a function that returns plain numbers.
"""

import gc
import math
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from hateviz.core.errors import CancelledError, HatevizError
from hateviz.core.posts import Post
from hateviz.ml.checkpoints.model import Model
from hateviz.ml.encoders import features, memory
from hateviz.ml.encoders.registry import ENCODERS
from hateviz.ml.encoders.text import joined
from hateviz.ml.explain.classifier import explain_classifier
from hateviz.ml.explain.neighbours import Neighbours
from hateviz.ml.explain.photo_map import photo_map
from hateviz.ml.explain.post import explain
from hateviz.ml.nets.registry import FAMILIES
from hateviz.ml.predictors.classifier import write_classifier
from hateviz.ml.predictors.registry import load
from hateviz.ml.recipes import load_recipe
from hateviz.ml.training.trainer import continue_training, train
from tests import simulated_device
from tests.simulated_device import Memory
from tests.tiny_classifiers import tiny_classifier
from tests.tiny_encoders import write_tiny_encoders
from tests.tiny_models import HATE_WORD, tiny_checkpoint, tiny_posts, tiny_recipe

pytestmark = pytest.mark.slow

TUNING = {"epochs": 1, "rank": 2}
RECIPES = {
    "evidence": ("fast", {"net": {"cross_size": 8}}),
    "evidence-tuned": ("fast", {"net": {"cross_size": 8}, "tuning": TUNING}),
    "gated-attention": ("fast", {"net": {"family": "gated-attention", "cross_size": 8}}),
    "text-photo-fusion": ("attention-symmetric-sparsemax-deep", {}),
    "mkc-nlstm-mlp": ("mkc-nlstm-mlp", {"net": {"filters": 8, "lstm_size": 8, "mlp_sizes": [8]}}),
}
REAL_GPUS = [
    pytest.param(kind, marks=pytest.mark.skipif(not getattr(torch, kind).is_available(), reason=f"no {kind}"))
    for kind in ("cuda", "mps")
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("devices")
    write_tiny_encoders(folder / "tiny-encoders")
    return folder


@pytest.fixture(scope="module")
def simulator():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), simulated_device.install) as process:
        yield process


@pytest.fixture
def simulated(simulator, folder, tmp_path):
    """`simulated(check, ...)` gives `check("sim", folder, ...)`."""
    return lambda check, *more: simulator.submit(afresh, tmp_path, check, "sim", folder, *more).result()


@pytest.fixture(params=["sim", *REAL_GPUS])
def on_device(request, folder, tmp_path, monkeypatch):
    if request.param == "sim":
        return request.getfixturevalue("simulated")
    monkeypatch.setenv("HATEVIZ_CACHE", str(tmp_path))
    monkeypatch.setenv("HATEVIZ_PRECISION", "float32")
    return lambda check, *more: check(request.param, folder, *more)


def afresh(cache, check, *arguments):
    """With an empty feature cache, so that the encoders run on the device too."""
    os.environ.update(HATEVIZ_CACHE=str(cache), HATEVIZ_PRECISION="float32")
    Memory.limit, Memory.refusals = math.inf, 0
    return check(*arguments)


def scores(model, posts):
    return [score.score for score in model.score(posts, cache=False)]


def misuse(device, folder, how):
    there, here = torch.ones(2, device=device), torch.ones(2)
    return {"mix": lambda: there + here, "index": lambda: here[there.long()], "double": there.double}[how]()


@pytest.mark.parametrize(("how", "why"), [("mix", "same device"), ("index", "same device"), ("double", "64")])
def test_the_simulated_device_refuses_what_a_gpu_refuses(simulated, how, why):
    with pytest.raises((RuntimeError, TypeError), match=why):
        simulated(misuse, how)


def whole_loop(device, folder, name):
    extends, tables = RECIPES[name]
    recipe = load_recipe(tiny_recipe(folder, extends, epochs=2, **tables))
    posts = [replace(post, marks=((0, 2),)) for post in tiny_posts(8, photos=folder)]
    post = replace(posts[1], text=f"{HATE_WORD} are here. " + "kind music. " * 30)
    options = {"name": name, "device": device, "detail_labels": ["threat"]}

    def stop(epoch):
        raise CancelledError

    state = folder / f"{name}-{device}"
    with suppress(CancelledError):
        train(recipe, posts, posts, resume_folder=state, on_epoch=stop, **options)
    model = train(recipe, posts, posts, resume_folder=state, **options)
    for _ in range(2):  # No probe can meet both labels of a post. The second round takes corrections back.
        model = continue_training(model, [*posts[:2], replace(posts[1], label=0)], posts, **options)
    assert len(model.classifier.corrections.weights)
    assert {weight.device.type for weight in model.classifier.state_dict().values()} == {device}
    model.save(state)

    def findings(model):
        found = explain(model, posts[1], in_depth=True)
        return [
            *scores(model, [*posts, post, Post("")]),
            explain(model, post).score,
            *(figure for word in found.words for figure in (word.attribution, word.deletion)),
            *(each.distance for each in Neighbours(model, posts).by_text(post, 2)),
            *(np.ravel(photo_map(model, posts[1])) if name == "evidence" else ()),
        ]

    return findings(Model.load(state, device)), findings(Model.load(state, "cpu"))


@pytest.mark.parametrize("name", sorted({*FAMILIES, *RECIPES}))
def test_a_net_trains_resumes_continues_scores_and_explains_as_on_the_cpu(on_device, name):
    there, here = on_device(whole_loop, name)
    assert there == pytest.approx(here, abs=0.02)


def encoded(device, folder, name):
    path, posts = str(folder / "tiny-encoders" / name), tiny_posts(3, photos=folder)[1:]
    encode, items = features.sentence_features, [post.text for post in posts]
    if ENCODERS[name].takes_photos:
        encode, items = features.photo_features, [post.photo for post in posts]
    return [encode(path, items, device=each, cache=False) for each in (device, "cpu")]


@pytest.mark.parametrize("name", {encoder.family: name for name, encoder in ENCODERS.items()}.values())
def test_each_family_of_encoder_gives_the_cpus_features(on_device, name):
    there, here = on_device(encoded, name)
    assert there == pytest.approx(here, abs=0.02)


def many_lengths(device, folder, precision):
    """The words of texts of many lengths, and the passes that they took."""
    path, texts = (
        str(folder / "tiny-encoders" / "minilm-l6"),
        ["fox, " * (at % 70) + str(at) for at in range(140)],
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HATEVIZ_PRECISION", precision)
        patch.setattr(joined, "last_states", counted := Mock(wraps=joined.last_states))
        return np.concatenate(
            features.word_features(path, texts, device=device, cache=False)
        ), counted.call_count


@pytest.mark.parametrize("precision", ["float32", "float16"])
def test_texts_of_many_lengths_take_one_pass_and_their_padding_changes_nothing(on_device, folder, precision):
    there, passes = on_device(many_lengths, precision)
    np.testing.assert_allclose(there, many_lengths("cpu", folder, "float32")[0], atol=5e-3)
    assert passes == 1


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    added = tmp_path_factory.mktemp("added")
    write_classifier(added, str(tiny_classifier(tmp_path_factory.mktemp("classifier"))), "hate")
    return added


def classified(device, folder, classifier):
    found = explain_classifier(load(classifier, device), long_posts()[1], in_depth=True)
    read = [word for word in found.words if word.read]
    return [found.score, *(figure for word in read for figure in (word.attribution, word.deletion))]


def test_a_hub_classifier_scores_and_explains_as_on_the_cpu(on_device, folder, classifier):
    assert on_device(classified, classifier) == pytest.approx(classified("cpu", folder, classifier), abs=0.01)


def in_both_precisions(device, folder, classifier):
    found, posts = [], tiny_posts(8)
    with pytest.MonkeyPatch.context() as patch:
        for precision in ("float32", "float16"):
            patch.setenv("HATEVIZ_PRECISION", precision)
            found.append([each.score.score for each in load(classifier, device).predict(posts)])
    return found


@pytest.mark.parametrize("overflows", [False, True])
def test_a_hub_classifier_takes_float16_unless_that_overflows(on_device, tmp_path_factory, overflows):
    source, added = tiny_classifier(tmp_path_factory.mktemp("saved")), tmp_path_factory.mktemp("added")
    weights = load_file(source / "model.safetensors")
    weights["bert.encoder.layer.0.intermediate.dense.weight"] *= 1e6 if overflows else 1
    save_file(weights, source / "model.safetensors", {"format": "pt"})
    write_classifier(added, str(source), "hate")
    whole, half = on_device(in_both_precisions, added)
    assert half == pytest.approx(whole, abs=5e-3)
    assert (half == pytest.approx(whole, abs=1e-6)) == overflows


def long_posts():
    return [replace(post, text=f"{post.text}. " * 8) for post in tiny_posts(64)]


def steady_recipe(folder, **tables):
    """With no dropout, a batch in parts has the gradient of the whole."""
    net = {"cross_size": 0, "size": 4, "dropout": 0, "text_dropout": 0, "photo_dropout": 0}
    return load_recipe(tiny_recipe(folder, epochs=1, net=net, **tables))


def trained(device, folder, **tables):
    model = train(steady_recipe(folder, **tables), long_posts(), name="m", device=device, out_of_fold=False)
    return [epoch.train_loss for epoch in model.manifest.history]


def tuned(device, folder):
    return trained(device, folder, tuning=TUNING)


def scored(device, folder, checkpoint):
    return [score.score for score in load(checkpoint, device).model.score(long_posts())]


def explained(device, folder, checkpoint):
    found = explain(load(checkpoint, device).model, long_posts()[1], in_depth=True)
    return [word.attribution for word in found.words]


def with_less_memory(device, folder, work, *more):
    """The work's result with all the memory that it wants, and with two thirds of that."""
    work(device, folder, *more)
    gc.collect()
    Memory.peak = Memory.used
    free = work(device, folder, *more)
    gc.collect()
    Memory.limit = Memory.used + (Memory.peak - Memory.used) * 2 / 3
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "_unloaders", [])
        return free, work(device, folder, *more), Memory.refusals


@pytest.mark.parametrize(
    ("work", "models"),
    [
        (trained, []),
        (tuned, []),
        (scored, ["checkpoint"]),
        (explained, ["checkpoint"]),
        (classified, ["classifier"]),
    ],
)
def test_work_that_does_not_fit_is_done_in_parts_with_the_same_result(simulated, request, work, models):
    free, tight, refusals = simulated(with_less_memory, work, *map(request.getfixturevalue, models))
    assert refusals
    assert tight == pytest.approx(free, abs=1e-3)


def one_after_another(device, folder, first, second, room):
    """`room` is the device's memory, in models."""
    posts = tiny_posts(1)
    # With its features cached, no encoder counts towards a model's size.
    load(first, device).predict(posts)
    memory.unload_idle_models()
    before = Memory.used
    load(first, device).predict(posts)
    Memory.limit = before + room * (Memory.used - before)
    return [load(each, device).predict(posts)[0].score.score for each in (second, first)], Memory.refusals


def test_a_second_model_takes_the_memory_of_an_idle_one_or_is_refused_in_plain_words(simulated, folder):
    first = tiny_checkpoint(folder, name="first", out_of_fold=False)
    Model.load(first, "cpu").save(folder / "second")
    found, refusals = simulated(one_after_another, first, folder / "second", 1.5)
    assert refusals == 2
    assert found == pytest.approx(2 * scores(Model.load(first, "cpu"), tiny_posts(1)), abs=0.01)
    with pytest.raises(HatevizError, match=r"too little free memory.*--device cpu"):
        simulated(one_after_another, first, folder / "second", 0.5)
