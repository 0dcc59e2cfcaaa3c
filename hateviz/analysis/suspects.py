"""Rank a data set's labels by how likely they are to be wrong, with no trained model.

Probes predict each label from the other posts. Where a whole topic is often mislabelled the probes learn
the mistake, so a second model asks in which topics labels and predictions disagree more than usual.
A group that was labelled by another rule vouches for itself, so each split is also judged from the others.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from hateviz.analysis.clusters import Embedder, Vectors
from hateviz.analysis.findings import Finding, keep, recall
from hateviz.analysis.linear_probes import Predictions, distinct_in_rarer_class, predict_out_of_sample
from hateviz.analysis.sampling import sample_note, unscored_sample
from hateviz.analysis.shortcuts import Shift, find_shifts
from hateviz.analysis.store import replace_suspects
from hateviz.audit.store.labels import unlearned_scores
from hateviz.core.errors import BadInputError, DownloadError
from hateviz.core.filters import SplitName, labelled_in
from hateviz.core.lazy import scipy, sklearn
from hateviz.core.posts import Post, Split
from hateviz.core.progress import Progress, silent
from hateviz.core.tally import Flags, Floats, Ints
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.database.posts.samples import labels_version
from hateviz.database.workspace import OpenWorkspace
from hateviz.jobs.running import JobRun, job_kind
from hateviz.models.catalogue import STARTER, list_models
from hateviz.models.scoring import score_dataset

# A larger set is dealt into random blocks of about this size, so time is linear and memory is flat.
BLOCK = 20_000
MIN_PER_CLASS = 5
_TOPIC_PENALTY = 0.3
# In log-odds. A rule's errors are counted, while the probes overstate the odds of a slip.
_RULE_FIRST = 2.0
Embed = Callable[[Sequence[Post]], Sequence[Vectors]]
SUSPECT_POSTS = 200_000
_LISTED = 1000
_WORTH_SCORING = range(200, 50_001)
# The review queue holds the most suspect quarter. Further down, random order does about as well.
_QUEUED_SHARE = 0.25


@dataclass(frozen=True, slots=True)
class Suspect:
    """`score` runs from 0 to 1 and orders the posts. It is not a calibrated probability."""

    id: str
    label: int
    suggested: int
    score: float


def rank_suspects(
    posts: Sequence[Post],
    embed: Embed = lambda _: (),
    *,
    outside: Mapping[str, float] | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> list[Suspect]:
    """Every labelled post, most suspect first. `embed` gives a matrix for each encoder, a row a post.

    `outside` holds scores by post id, from a model that has seen none of these labels.
    """
    labelled = [post for post in posts if post.label is not None]
    is_hate = np.array([post.label == 1 for post in labelled], dtype=np.bool_)
    rarer = distinct_in_rarer_class(labelled)
    if rarer < MIN_PER_CLASS:
        raise BadInputError(
            f"Finding suspect labels needs at least {MIN_PER_CLASS} different posts of each label. "
            f"There are {is_hate.sum():,} hate and {(~is_hate).sum():,} not hate."
        )
    dealt = np.lexsort((np.random.default_rng(seed).random(len(labelled)), is_hate))
    blocks = min(math.ceil(len(labelled) / BLOCK), rarer // MIN_PER_CLASS)
    suspicion = np.zeros(len(labelled))
    for block in range(blocks):
        rows = np.sort(dealt[block::blocks])
        part = [labelled[row] for row in rows]
        predictions = predict_out_of_sample(part, is_hate[rows], embed(part), seed, progress)
        scores = np.array([(outside or {}).get(post.id) for post in part], np.float64)
        suspicion[rows] = _suspicion(part, predictions, scores, is_hate[rows])
    return [
        Suspect(
            labelled[row].id,
            int(is_hate[row]),
            int(not is_hate[row]),
            float(scipy.special.expit(suspicion[row])),
        )
        for row in np.argsort(-suspicion, kind="stable")
    ]


def log_odds_of_another_rule(posts: Sequence[Post], rows: Ints, log_odds: Floats) -> Floats:
    """For the split at `rows`, whose log-odds of hate come from the other splits.

    Such posts are often only even odds, so no probe doubts them singly. Together they give one label too
    often: the excess says how many are wrong, and the log-odds say which.
    """
    inside = [posts[row] for row in rows]
    others = [posts[row] for row in np.setdiff1d(np.arange(len(posts)), rows)]
    ids, labels = np.array([post.id for post in inside]), np.array([post.label for post in inside])
    found = np.full(len(rows), -np.inf)
    for shift in find_shifts(others, inside, ""):
        label, share = _excess(shift)
        members = np.isin(ids, shift.post_ids) & (labels == label)
        if members.any():
            doubt = log_odds[members] * (-1 if label else 1)
            found[members] = np.maximum(found[members], scipy.special.logit(share) + doubt - doubt.mean())
    return found


@dataclass(frozen=True, slots=True)
class Suspects:
    """The labels most likely to be wrong, of the number that were `checked`."""

    ranked: tuple[Suspect, ...]
    checked: int
    notes: tuple[str, ...]


def outside_scores(
    workspace: OpenWorkspace, source: Posts, progress: Progress = silent
) -> StoredModel | None:
    """The starter, once it has scored the labelled posts. Photos, or very many posts, take too long."""
    starter = next((model for model in list_models(workspace) if model.name == STARTER), None)
    labelled = labelled_in(None)
    if (
        starter
        and source.count(labelled) in _WORTH_SCORING
        and not source.count(labelled.but(has_photo=True), most=1)
    ):
        # The probes need no download, and the notes say when the starter was left out.
        with suppress(DownloadError):
            score_dataset(workspace, STARTER, source.dataset.name, labelled, progress=progress)
    return starter


def find_suspects(
    source: Posts,
    split: SplitName | None = None,
    progress: Progress = silent,
    outside: StoredModel | None = None,
) -> Suspects:
    """Rank the split's labels, and fill the review queue `suspects` with the top of the ranking.

    Test labels never bear on the rank of a post outside test, since correcting that post changes training.
    The stored scores of the model `outside` give one more opinion.
    """
    version = labels_version(source)
    stored, total = unscored_sample(source, labelled_in(None), SUSPECT_POSTS)
    wanted = {each.post.id: each for each in stored if split in (None, each.post.split or "none")}
    if not wanted:
        raise BadInputError(
            f"{source.dataset.name!r} has no labelled posts{f' in {split}' if split else ''}."
        )
    embedder = Embedder(progress)
    scores = unlearned_scores(source.db, outside, [each.revision_id for each in stored]) if outside else {}
    opinions = {each.post.id: score for each in stored if (score := scores.get(each.revision_id)) is not None}
    ranked: list[Suspect] = []
    for in_test in {each.post.split == Split.TEST for each in wanted.values()}:
        pool = [each.post for each in stored if in_test or each.post.split != Split.TEST]
        found = rank_suspects(
            pool, lambda posts: list(embedder.vectors(posts).values()), outside=opinions, progress=progress
        )
        ranked += [s for s in found if s.id in wanted and (wanted[s.id].post.split == Split.TEST) == in_test]
    ranked.sort(key=lambda suspect: -suspect.score)

    queued = ranked[: math.ceil(len(ranked) * _QUEUED_SHARE)]
    checked = [each.revision_id for each in wanted.values()]
    replace_suspects(
        source.db, source.dataset, checked, [(wanted[s.id].revision_id, s.label, s.score) for s in queued]
    )
    notes = (*sample_note(len(stored), total), *embedder.notes)
    if outside and len(opinions) < len(stored) / 2 and len(stored) >= _WORTH_SCORING.start:
        notes += (
            f"{outside.name} gave no opinion on most posts: it has not scored them, or trained on them.",
        )
    keep(source, _suspects_key(split), Suspects(tuple(queued[:_LISTED]), len(ranked), notes), version)
    return Suspects(tuple(ranked), len(ranked), notes)


def kept_suspects(source: Posts, split: SplitName | None) -> Finding[Suspects] | None:
    """The top of the last ranking."""
    return recall(source, _suspects_key(split), Suspects, labels_version(source))


@job_kind("suspects")
def suspects_job(run: JobRun, dataset: str, split: SplitName | None) -> dict[str, Any]:
    source = run.workspace.posts(dataset)
    starter = outside_scores(run.workspace, source, run.progress)
    return {"checked": find_suspects(source, split, run.progress, starter).checked}


def _suspicion(posts: Sequence[Post], predictions: Predictions, scores: Floats, is_hate: Flags) -> Floats:
    """A label is suspect if any view doubts it: all other posts, other splits, or a word's use in them."""
    nudge, topics = _nudge(predictions.log_odds, scores, is_hate), predictions.topics.astype(np.float64)
    inside = predictions.log_odds + nudge
    suspicion = _log_odds_of_a_wrong_label(inside, topics, is_hate)
    for rows, log_odds in predictions.from_outside:
        outside = log_odds + nudge[rows]
        views = (_log_odds_of_a_wrong_label(z, topics[rows], is_hate[rows]) for z in (inside[rows], outside))
        by_rule = log_odds_of_another_rule(posts, rows, outside) + _RULE_FIRST
        suspicion[rows] = np.logaddexp(np.logaddexp(*views) - math.log(2), by_rule)
    return suspicion


def _nudge(log_odds: Floats, scores: Floats, is_hate: Flags) -> Floats:
    """What an outside model adds to the probes: as much as it helps to predict these labels, so nothing
    where it follows another policy or cannot read the language.
    """
    known, centred = ~np.isnan(scores), np.zeros(len(scores))
    if not known.any():
        return centred
    centred[known] = scipy.special.logit(scores[known].clip(1e-4, 1 - 1e-4))
    centred[known] -= centred[known].mean()
    own, added = (
        sklearn.linear_model.LogisticRegression().fit(np.column_stack([log_odds, centred]), is_hate).coef_[0]
    )
    return np.asarray(centred * max(0.0, added) / max(1.0, own))


def _log_odds_of_a_wrong_label(z: Floats, topics: Floats, is_hate: Flags) -> Floats:
    """Fit P(label) = q (1 - r) + (1 - q) r, with q = sigmoid(±(w z + b)) and r = sigmoid(a + v · topic).

    q is the chance that the given label is the true one, from the probes' log-odds z, and r is the rate
    of wrong labels in the post's topic. A hard topic also looks like a noisy one, so the answer is the
    mean of this model's log-odds and those under one rate for all posts.
    """
    sign = np.where(is_hate, 1.0, -1.0)
    prior = np.concatenate([[2.0, 0.0, -2.2], np.zeros(topics.shape[1])])
    penalty = np.concatenate([np.ones(3), np.full(topics.shape[1], _TOPIC_PENALTY)])

    def log_odds(parameters: Floats) -> tuple[Floats, Floats]:
        w, b, a = parameters[:3]
        return sign * (w * z + b), a + topics @ parameters[3:]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        right, noisy = log_odds(parameters)
        log_likelihood = np.logaddexp(right, noisy) - np.logaddexp(0, right) - np.logaddexp(0, noisy)
        wrong = scipy.special.expit(noisy - right)
        by_right, by_noise = (
            sign * (1 - wrong - scipy.special.expit(right)),
            wrong - scipy.special.expit(noisy),
        )
        gradient = np.concatenate([[by_right @ z, by_right.sum(), by_noise.sum()], by_noise @ topics])
        away = parameters - prior
        return float(penalty @ away**2 / 2 - log_likelihood.sum()), penalty * away - gradient

    bounds = [(0.5, None), *[(None, None)] * (len(prior) - 1)]
    fitted = scipy.optimize.minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    right, noisy = log_odds(fitted)
    return np.asarray(((noisy - right) + (noisy.mean() - sign * fitted[0] * z)) / 2)


def _excess(shift: Shift) -> tuple[int, float]:
    """The label that the word has too often, and the share of those posts that the excess makes up."""
    before, after = shift.before, shift.after
    rates = np.clip([before.hate_rate, after.hate_rate_elsewhere, before.hate_rate_elsewhere], 0.01, 0.99)
    # Allows for a split that merely has more hate.
    expected = float(scipy.special.expit(scipy.special.logit(rates) @ [1, 1, -1]))
    if after.hate_rate > expected:
        return 1, 1 - expected / after.hate_rate
    return 0, 1 - (1 - expected) / (1 - after.hate_rate)


def _suspects_key(split: SplitName | None) -> str:
    return f"suspects {split or 'all'}"
