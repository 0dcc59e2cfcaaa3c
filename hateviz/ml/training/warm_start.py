"""Teach a trained classifier new labels without its old training posts.

Gradient steps on a few labels would turn the whole net against itself, so the net stays as it is. A probe
learns what carries over to other posts, and local corrections put the remaining training posts right.

Labels that were picked for contradicting the parent would teach the probe the parent's opposite. So the more
one-sided they are, the less they say about the parent's own scores, and the more the probe learns from how
they differ from unlabelled posts of the same score.
"""

from collections.abc import Sequence
from copy import deepcopy
from typing import cast

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from hateviz.core.posts import Post, repeats
from hateviz.ml.building import build, encoder_records, input_sizes
from hateviz.ml.checkpoints.manifest import Manifest
from hateviz.ml.checkpoints.model import Model
from hateviz.ml.checkpoints.seen import Seen
from hateviz.ml.features import Features, Rows
from hateviz.ml.nets.probe import Probe
from hateviz.ml.training import thresholds
from hateviz.ml.training.correcting import correct, forget
from hateviz.ml.training.examples import Examples, folds
from hateviz.ml.training.fitting import Run, logits, seeded
from hateviz.ml.training.linear_probe import VARIANCES, Picking, ProbeTable, fit_change, fit_focus
from hateviz.ml.training.selection import Selection
from hateviz.ml.training.stream import Stream

# With this share of the posts that taught a probe at hand, it is learned anew, so that none counts twice.
_SHARE_TO_RELEARN = 0.8
_FOLDS = 5
_ONE_SIDED_VARIANCE = 4.0
_USUAL_POSTS = 1000


def child_of(
    parent: Model,
    train: Sequence[Post],
    dev: Sequence[Post],
    details: Sequence[str],
    stream: Stream,
    run: Run,
    /,
    **manifest: object,
) -> Model:
    """A copy of the parent with a probe, a threshold and corrections for these posts."""
    new = [post for post in train if not _taught(parent, post)]
    whole = _bias(parent, [*train, *dev], run)
    latest = _bias(parent, new, run) if len(new) < len(train) else whole
    # Errors were picked against the parent as it is, so they can only be learned on top of it.
    relearn = _has_earlier_labels(parent, train) and latest < 1
    model = _starting_point(parent, details, run.device, relearn=relearn)
    examples, dev_examples = (
        Examples.of(posts, model.features(posts, run.progress), details, None) for posts in (train, dev)
    )
    forget(model.classifier, examples.features, run.device)
    probe = cast(Probe, model.classifier.probe)
    if not probe.text_centre.any():
        usual = model.features([*stream.posts[:_USUAL_POSTS], *train[:_USUAL_POSTS]], run.progress)
        probe.prepare(usual.sample(np.random.default_rng(run.seed)).to(run.device))
    if lessons := train if relearn else new:
        _teach(model, lessons, stream, run)
    threshold = thresholds.for_child(
        model, parent, stream, [*train, *dev], dev_examples, max(whole, latest), run.progress
    )
    history = correct(model.classifier, examples, dev_examples, threshold, run)
    return model.sealed(threshold=threshold, history=history, best_epoch=len(history), **manifest)


def _plain_words(model: Model) -> str | None:
    """Where the model's word encoder is tuned, the untuned one that its probe reads."""
    inputs = model.manifest.spec.inputs
    if not (inputs.words and inputs.contextual):
        return None
    base = model.encoding.encoder(inputs.words).base
    return inputs.probe_words or base or (inputs.words if model.encoding.adapter else None)


def _taught(model: Model, post: Post) -> bool:
    """Whether the model's probe has learned this post with this label."""
    seen = model.seen.get(post.content_key)
    return seen is not None and seen.probe_only and seen.label == post.label


def _has_earlier_labels(parent: Model, posts: Sequence[Post]) -> bool:
    taught = {key for key, each in parent.seen.items() if each.probe_only}
    return len(taught & {post.content_key for post in posts}) >= _SHARE_TO_RELEARN * len(taught)


def _bias(parent: Model, posts: Sequence[Post], run: Run) -> float:
    if not posts:
        return 0
    scores = thresholds.judged_scores(parent, posts, run.progress)
    return _selection(parent, posts, scores).bias


def _selection(model: Model, posts: Sequence[Post], scores: ArrayLike) -> Selection:
    """Whoever labels a group of near copies has picked one post."""
    first, labels = np.array(repeats(posts)) == 0, np.array([post.label or 0 for post in posts])
    return Selection.of(np.asarray(scores)[first], labels[first], model.manifest.threshold)


def _starting_point(parent: Model, details: Sequence[str], device: str, *, relearn: bool) -> Model:
    """A copy of the parent that has a probe, and gives these detail labels. It is not yet sealed."""
    manifest = _with_probe(parent, details)
    sizes = input_sizes(manifest.spec.inputs, manifest.encoders, len(details))
    known, seen = parent.classifier.state_dict(), dict(parent.seen)
    taught = {key for key, each in seen.items() if each.probe_only}
    if relearn:
        known = {key: tensor for key, tensor in known.items() if not key.startswith("probe.")}
        seen = {key: each for key, each in seen.items() if key not in taught}
    with seeded(0):
        classifier = build(manifest.spec, sizes, len(parent.classifier.corrections.weights))
    for key, tensor in classifier.state_dict().items():
        # Whatever a new label adds to the weights starts at zero.
        tensor.fill_(key in ("scale", "probe.gain"))
        if key in known:
            tensor[tuple(map(slice, known[key].shape))] = known[key].cpu()
    if relearn and taught:
        classifier.corrections.keep(~classifier.corrections.narrow)
    return Model(manifest, classifier, parent.itq, parent.encoding.adapter, seen, device)


def _teach(model: Model, posts: Sequence[Post], stream: Stream, run: Run) -> None:
    """Fit the model's probe in place, and note each post's out-of-fold score."""
    probe, features = cast(Probe, model.classifier.probe), model.features(posts, run.progress)
    examples = Examples.of(posts, features, model.manifest.detail_labels, None)
    before, scores = _fair_logits(model, posts, features)
    selection = _selection(model, posts, scores)
    if selection.bias and (unlabelled := stream.unlabelled(posts)):
        guesses = thresholds.judged_scores(model, unlabelled, run.progress)
        weights = selection.anchor_weights(guesses).astype(np.float32)
        rows = np.flatnonzero(weights)
        targets = np.full((len(rows), examples.targets.shape[1]), np.nan, np.float32)
        targets[:, 0] = guesses[rows]
        anchored = [*posts, *(unlabelled[row] for row in rows)]
        features = model.features(anchored, run.progress)
        examples = Examples(
            features, np.vstack([examples.targets, targets]), np.hstack([examples.weights, weights[rows]])
        )
        before, scores = _fair_logits(model, anchored, features)
    else:
        anchored = list(posts)
    parts = folds(anchored, _FOLDS, run.seed)
    unseen = _fit(probe, examples, before, Picking.of(selection, scores), parts, run)
    held_out = unseen.sigmoid().tolist() if parts else [None] * len(posts)
    # No copy of the parent can unsee its own posts, so those keep the parent's out-of-fold scores.
    model.seen = dict(model.seen) | {
        post.content_key: model.seen.get(post.content_key, Seen(0, score, True))._replace(
            label=post.label or 0
        )
        for post, score in zip(posts, held_out, strict=False)
    }


def _fit(
    probe: Probe,
    train: Examples,
    before: Tensor,
    picking: Picking,
    parts: Sequence[tuple[Rows, Rows]],
    run: Run,
) -> Tensor:
    """Fit the probe in place, as boldly as cross-validation allows. Returns the out-of-fold main logits."""
    marked = any(each.about[:, 1].any() for own in train.features.passages for each in own)

    def table_of(learner: Probe, rows: Rows) -> ProbeTable:
        fit_focus(learner, train.features.take(rows))
        return ProbeTable.of(learner, train.features, before, picking)

    # Held-out labels that are wholly one-sided cannot say how bold to be.
    variances = VARIANCES if picking.bias < 1 else (_ONE_SIDED_VARIANCE,)
    untaught = deepcopy(probe)
    whole = table_of(probe, np.arange(len(train)))
    unseen, as_picked = ({each: torch.zeros(train.targets.shape) for each in variances} for _ in range(2))
    for number, (rest, held_out) in enumerate(parts):
        table = table_of(deepcopy(untaught), rest) if marked else whole
        learned, judged = table.take(rest), table.take(held_out)
        for variance in variances:
            run.progress("Learning from the labels", number, len(parts))
            change = fit_change(learned, train.take(rest), variance)
            unseen[variance][held_out] = judged.logits(change)
            as_picked[variance][held_out] = judged.logits_as_picked(change)
    variance = min(variances, key=lambda each: train.loss(as_picked[each]).item())
    fit_change(whole, train, variance).apply(probe)
    return unseen[variance][:, 0]


def _with_probe(parent: Model, details: Sequence[str]) -> Manifest:
    """Tuning narrows an encoder to its own task, so the probe reads the untuned one too."""
    old = parent.manifest
    inputs = old.spec.inputs.model_copy(update={"probe": True, "plain_words": _plain_words(parent)})
    changes = {"spec": old.spec.model_copy(update={"inputs": inputs}), "encoders": encoder_records(inputs)}
    return old.model_copy(update=changes | {"detail_labels": tuple(details)})


def _fair_logits(
    model: Model, posts: Sequence[Post], features: Features
) -> tuple[Tensor, NDArray[np.float32]]:
    """Each passage's logits and each post's score, out of fold where the net memorised the post."""
    owners, passages = features.by_passage()
    before = logits(model.classifier, passages, model.device)
    seen = [model.seen.get(post.content_key) for post in posts]
    scores = torch.tensor(
        [np.nan if not each or each.out_of_fold is None else each.out_of_fold for each in seen]
    )
    rows = torch.from_numpy(owners)
    own = torch.zeros(len(posts)).scatter_reduce(0, rows, before[:, 0], "amax", include_self=False)
    before[:, 0] += (scores.logit(1e-6) - own).nan_to_num()[rows]
    return before, before[features.strongest(before), 0].sigmoid().numpy()
