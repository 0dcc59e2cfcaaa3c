"""Tune a word encoder together with a net. The result is a low-rank adapter."""

import math
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import cast

import numpy as np
import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import Linear as LoraLinear
from torch import nn

from hateviz.core.errors import BadInputError
from hateviz.core.posts import Photo, Post
from hateviz.ml.building import build
from hateviz.ml.checkpoints.manifest import Epoch
from hateviz.ml.disk_vectors import Vectors
from hateviz.ml.encoders.devices import precision
from hateviz.ml.encoders.download import fetch
from hateviz.ml.encoders.text.adapters import Adapter
from hateviz.ml.encoders.text.transformer import Reader, load_transformer
from hateviz.ml.features import Encoding, Features
from hateviz.ml.nets.base import Output, Sizes
from hateviz.ml.nets.evidence import SummedEvidence, WordEvidence
from hateviz.ml.passages import passages_of
from hateviz.ml.recipes import Recipe, TuningOptions, tuned
from hateviz.ml.training import resuming
from hateviz.ml.training.augmenting import augmented
from hateviz.ml.training.examples import Examples, Weigh
from hateviz.ml.training.fitting import Run, backward, measure, seeded, shuffled, strongest_logits

_STEPS_BETWEEN_SAVES = 100
_WARM_UP = 0.04
_MOST_DEV_POSTS, _SAMPLE_POSTS = 2000, 1000
_HEAD_LEARNING_RATE = 0.0005


class Tuner(nn.Module):
    """The word encoder with its adapters, under a net. An encoder that is tuned already goes on from there.

    Given the number of each photo's subject, the whole net learns. Else photos are left out.
    """

    def __init__(
        self,
        net: SummedEvidence,
        encoding: Encoding,
        options: TuningOptions,
        run: Run,
        subjects: Mapping[Photo, int] | None = None,
    ) -> None:
        super().__init__()
        record = encoding.encoder(encoding.options.words or "")
        if not encoding.options.contextual:
            raise BadInputError(f"Only a contextual encoder can be tuned, and {record.name} is not.")
        folder = fetch(record, run.progress)
        self.encoder, self.net = load_transformer(replace(record, adapter=None), folder), net
        self._encoding, self._options, self._run, self._subjects = encoding, options, run, subjects
        # On a CPU, fused attention's backward pass takes longer than all the rest.
        self.encoder.set_attn_implementation("eager")
        self._reader = Reader(folder, self.encoder.config, record.text_version)
        depth = self.encoder.config.num_hidden_layers
        layers = [
            name
            for name, module in self.encoder.named_modules()
            if isinstance(module, nn.Linear)
            and (number := re.search(r"layer\.(\d+)", name))
            and int(number[1]) >= depth - (options.layers or depth)
        ]
        rank, known = options.rank, record.adapter.factors if record.adapter else {}
        if known:
            layers = sorted({key.rpartition(".")[0] for key in known})
            rank = len(known[f"{layers[0]}.down"])
        inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=layers), self.encoder)
        self._factors: dict[str, nn.Linear] = {}
        for name in layers:
            layer = cast(LoraLinear, self.encoder.get_submodule(name))
            layer.cast_input_dtype_enabled = False
            # Frozen weights are cast once here, and not again at each step.
            if precision(run.device) is torch.bfloat16:
                layer.get_base_layer().bfloat16()
            for side, factor in (("up", layer.lora_B), ("down", layer.lora_A)):
                self._factors[f"{name}.{side}"] = cast(nn.Linear, factor["default"])
        for key, weight in known.items():
            self._factors[key].weight.data = torch.tensor(weight, dtype=torch.float32)

    def encoding(self) -> Encoding:
        """With the adapter as it stands."""
        factors = {key: each.weight.detach().half().cpu().numpy() for key, each in self._factors.items()}
        return replace(self._encoding, adapter=Adapter.of(factors))

    def fit(
        self, train: Sequence[Post], dev: Sequence[Post], details: Sequence[str], weigh: Weigh | None
    ) -> list[Epoch]:
        """Posts with one text share a batch, in which the encoder reads that text once."""
        options, run = self._options, self._run
        head = self.net.words if self._subjects is None else self.net
        learning = nn.ModuleDict({"factors": nn.ModuleList(self._factors.values()), "head": head})
        rates = (options.learning_rate, _HEAD_LEARNING_RATE)
        optimiser = torch.optim.AdamW(
            [{"params": part.parameters()} for part in learning.values()], fused=True
        )
        history, saved = resuming.restore(run.state, learning, optimiser)
        epochs = [self._batches(train, number) for number in range(options.epochs)]
        starts, dev = [0, *accumulate(map(len, epochs))], _some(dev, run.seed, _MOST_DEV_POSTS)
        for number, batches in enumerate(epochs):
            if number == len(history):
                head.train()
                for step, posts in islice(
                    enumerate(batches, starts[number]), saved.steps - starts[number], None
                ):
                    run.progress("Tuning the text encoder", step, starts[-1])
                    for group, rate in zip(optimiser.param_groups, rates, strict=True):
                        group["lr"] = rate * min((step + 1) / (_WARM_UP * starts[-1]), 1 - step / starts[-1])
                    with seeded(run.seed, step):
                        loss = self._step(
                            optimiser, Examples.of(posts, self._features(posts), details, weigh)
                        )
                    saved = resuming.Position(step + 1, saved.loss + loss / len(batches))
                    if saved.steps % _STEPS_BETWEEN_SAVES == 0:
                        resuming.keep(run.state, learning, optimiser, history, saved)
                head.eval()
                judged = Examples.of(dev, self._features(dev), details, weigh)
                found = strongest_logits(self, judged.features) if dev else None
                history.append(measure(number + 1, saved.loss, judged, found))
                saved = resuming.Position(saved.steps)
                resuming.keep(run.state, learning, optimiser, history, saved)
            if run.on_epoch:
                run.on_epoch(history[number])
        head.eval().zero_grad()
        return history

    def forward(self, features: Features) -> Output:
        device = self._encoding.device
        texts = [each.passage.text for own in features.passages for each in own]
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        windows = [own[0] for own in self._reader.windows(list(rows))]
        ids, mask, pooling = self._reader.batch(windows, max(len(window.ids) for window in windows), device)
        with torch.autocast(torch.device(device).type, torch.bfloat16, precision(device) is torch.bfloat16):
            states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        inputs = features.inputs().to(device)
        words = (pooling[:, 1:] @ states.float())[[rows[text] for text in texts]]
        inputs = inputs._replace(
            words=nn.functional.pad(words, (0, 0, 0, inputs.mask.shape[1] - words.shape[1]))
        )
        output: Output = (
            self.net.words(inputs)[0] if self._subjects is None else self.net.fuse(inputs, inputs.photo)
        )
        return output

    def _features(self, posts: Sequence[Post]) -> Features:
        """All but the words' vectors, which `forward` computes. A photo is its subject, one-hot."""
        blank = Vectors(np.zeros((0, 0), np.float16), self.net.words.sentence_scale.mean.cpu().numpy())
        passages = [
            [
                self._encoding.passage(post, passage, blank)
                for passage in passages_of(self._encoding.options, post.text)
            ]
            for post in posts
        ]
        subjects = self._subjects or {}
        count = max(subjects.values(), default=-1) + 1
        rows = [subjects[post.photo] + 1 if post.photo else 0 for post in posts]
        return Features(passages, np.eye(count + 1, count, -1, np.float32), np.array(rows, np.intp))

    def _batches(self, posts: Sequence[Post], epoch: int) -> list[list[Post]]:
        seed = self._run.seed
        groups = augmented(posts, self._options, random.Random(f"{seed} {epoch}"))
        # In pieces, which is what a batch is padded to.
        lengths = np.array([len(self._reader.windows([group[0].text])[0][0].ids) for group in groups])
        batches = shuffled(lengths, self._options.batch_size, np.random.default_rng([seed, epoch]), 100)
        return [[post for row in rows for post in groups[row]] for rows in batches]

    def _step(self, optimiser: torch.optim.Optimizer, batch: Examples) -> float:
        loss = backward(self, batch, optimiser, self._run)
        if not math.isfinite(loss):
            raise BadInputError("Tuning diverged. Lower the learning_rate in the recipe's [tuning] table.")
        nn.utils.clip_grad_norm_(
            [weight for group in optimiser.param_groups for weight in group["params"]], 1
        )
        optimiser.step()
        return loss


def tune(
    recipe: Recipe,
    sizes: Sizes,
    encoding: Encoding,
    train: Sequence[Post],
    dev: Sequence[Post],
    details: Sequence[str],
    weigh: Weigh | None,
    run: Run,
) -> tuple[WordEvidence, Encoding, list[Epoch]]:
    """The words' part of the recipe's net, and `encoding` with the adapter that goes with it."""
    options = tuned(recipe).tuning or TuningOptions()
    train, dev = (
        [replace(post, photo=None) for post in posts if post.text and (options.with_photos or not post.photo)]
        for posts in (train, dev)
    )
    if len({post.label for post in train}) < 2:
        raise BadInputError("Tuning the text encoder needs posts with text, of both labels.")
    run = replace(run, state=run.state and run.state.with_stem(f"{run.state.stem}-tuning"))
    with seeded(run.seed) as chance:
        net = cast(SummedEvidence, build(recipe, sizes).net)
        net.words.prepare(encoding.of(_some(train, run.seed), run.progress).sample(chance))
        tuner = Tuner(net, encoding, options, run).to(run.device)
    history = tuner.fit(train, dev, details, weigh)
    return net.words, tuner.encoding(), history


def photo_posts(posts: Sequence[Post], seed: int) -> list[Post]:
    """What the photo's part learns from after tuning: posts with a photo, and some that can borrow one."""
    pictured, others = ([post for post in posts if bool(post.photo) is has] for has in (True, False))
    return pictured + _some(others, seed, max(len(pictured), _SAMPLE_POSTS))


def _some(posts: Sequence[Post], seed: int, most: int = _SAMPLE_POSTS) -> list[Post]:
    return random.Random(seed).sample(posts, min(most, len(posts)))
