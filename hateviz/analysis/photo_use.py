"""Does a model use the photo? Its figures with the photo or the text taken away, and with photos shuffled."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from hateviz.analysis.evaluation import evaluation_json
from hateviz.analysis.findings import Finding, keep, recall
from hateviz.analysis.metrics import Difference, Evaluation, evaluate_tally, paired_differences
from hateviz.analysis.sampling import JOB_POSTS, place_of, share_within
from hateviz.audit.evaluation_set import evaluation_set
from hateviz.core.errors import BadInputError, EndpointError
from hateviz.core.filters import SplitName, labelled_in
from hateviz.core.posts import Post, Score
from hateviz.core.progress import Progress, silent
from hateviz.core.settings import settings
from hateviz.core.tally import Tally, Weights
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.database.posts.samples import labels_version
from hateviz.database.workspace import OpenWorkspace
from hateviz.jobs.running import JobRun, job_kind
from hateviz.ml.predictors.contract import Profile
from hateviz.ml.predictors.registry import KINDS, load
from hateviz.models.catalogue import folder_of, get_model, profile_of
from hateviz.models.scoring import count_tokens

CONDITIONS: Mapping[str, str] = {
    "real": "Text and photo",
    "text_only": "Text only",
    "photo_only": "Photo only",
    "shuffled": "Photos shuffled",
}


@dataclass(frozen=True, slots=True)
class PhotoUse:
    """By condition. `changes` holds the paired change in ROC-AUC from the real posts, where it is defined."""

    model: str
    place: str
    figures: dict[str, Evaluation]
    changes: dict[str, Difference]
    notes: tuple[str, ...]

    @property
    def answer(self) -> str:
        """By the shuffle, since a missing photo may upset a model only because training had none such."""
        if (shuffled := self.changes.get("shuffled")) is None:
            return "These posts all have one label, so ROC-AUC cannot tell whether the photo helps."
        change = f"with another post's photo, ROC-AUC changes by {shuffled.change:+.3f}"
        if not shuffled.significant:
            return f"No sign that the photo helps: {change}, which chance could explain."
        return f"The photo {'helps' if shuffled.change.value < 0 else 'misleads'} this model: {change}."

    def to_json(self) -> dict[str, Any]:
        changes = {key: asdict(each.change) | {"p_value": each.p_value} for key, each in self.changes.items()}
        figures = {
            key: evaluation_json(each) | {"roc_auc_change": changes.get(key)}
            for key, each in self.figures.items()
        }
        return {**figures, "answer": self.answer, "notes": self.notes}


def why_no_photo_use(profile: Profile, source: Posts, split: SplitName | None) -> str:
    """Empty where the question can be asked."""
    if lacking := profile.lacks("scores_new_posts") or profile.lacks("reads_photos"):
        return lacking
    if source.count(labelled_in(split).but(has_photo=True), most=2) < 2:
        return f"Fewer than two labelled posts of {place_of(source, split)} have a photo."
    among = evaluation_set(source, split)
    if among.basis == "counts" or among.narrowed(has_photo=True).size < 2:
        return (
            f"A queue may have picked the labelled posts of {place_of(source, split)} that have a photo, "
            "so they cannot say. Label the audit sample, which is the audit queue in Review."
        )
    return ""


def measure_photo_use(
    workspace: OpenWorkspace,
    source: Posts,
    model: StoredModel,
    split: SplitName | None,
    progress: Progress = silent,
) -> PhotoUse:
    """On the posts of the split's evaluation set that have a photo."""
    profile, version = profile_of(workspace, model), _version(source, model)
    if reason := why_no_photo_use(profile, source, split):
        raise BadInputError(reason)
    whole = evaluation_set(source, split)
    among = whole.narrowed(has_photo=True)
    sampled, total = among.posts(share_within(JOB_POSTS, among.size)), among.size
    posts = [each.stored.post for each in sampled]
    scores = {
        key: fresh_scores(workspace, model, altered, f"Scoring: {CONDITIONS[key].lower()}", progress)
        for key, altered in altered_posts(posts).items()
    }
    rows = sorted(set.intersection(*map(set, scores.values())))
    if not rows:
        raise BadInputError(f"{model.name} could score none of these posts in all four ways.")
    labels = np.array([posts[row].label for row in rows])
    weights = Weights.of(among.weights(sampled)[rows], [posts[row].evidence_key for row in rows])
    # No altered post has an out-of-fold score, so the real ones go by the model's own too.
    values = {key: [found[row].score for row in rows] for key, found in scores.items()}
    changes = {
        key: change
        for key in list(CONDITIONS)[1:]
        if (change := paired_differences(labels, values["real"], values[key], weights=weights).get("roc_auc"))
    }
    trained = sum(scores["real"][row].trained_on for row in rows)
    notes = {
        f"From the {total:,} labelled posts that have a photo.": len(posts) == total,
        f"From a fixed random sample of {len(posts):,} of {total:,} posts with a photo.": len(posts) < total,
        f"Left out, as the model could not score them in some way: {len(posts) - len(rows):,}.": (
            len(rows) < len(posts)
        ),
        f"The model trained on {trained:,} of them, so it looks better than it is.": trained,
        "A photo brings its lettering along, except where the text is its transcription.": (
            profile.can.reads_lettering and settings().lettering
        ),
    }
    figures = {
        key: evaluate_tally(Tally.of(labels, each, None, weights), model.threshold)
        for key, each in values.items()
    }
    said = (*whole.notes, *(note for note, applies in notes.items() if applies))
    result = PhotoUse(model.name, place_of(source, split), figures, changes, said)
    keep(source, _key(model, split), result, version)
    return result


def altered_posts(posts: Sequence[Post]) -> dict[str, Sequence[Post]]:
    """By condition. The shuffle is one fixed random cycle, so that no post keeps its own photo."""
    order = np.random.default_rng(0).permutation(len(posts))
    giver = dict(zip(order.tolist(), np.roll(order, 1).tolist(), strict=True))
    return {
        "real": posts,
        "text_only": [replace(post, photo=None) for post in posts],
        "photo_only": [replace(post, text="", marks=None) for post in posts],
        "shuffled": [replace(post, photo=posts[giver[row]].photo) for row, post in enumerate(posts)],
    }


def kept_photo_use(source: Posts, model: StoredModel, split: SplitName | None) -> Finding[PhotoUse] | None:
    return recall(source, _key(model, split), PhotoUse, _version(source, model))


@job_kind("photo use")
def photo_use_job(run: JobRun, dataset: str, model: str, split: SplitName | None) -> dict[str, Any]:
    source, stored = run.workspace.posts(dataset), get_model(run.workspace, model)
    return {"answer": measure_photo_use(run.workspace, source, stored, split, run.progress).answer}


def fresh_scores(
    workspace: OpenWorkspace,
    model: StoredModel,
    posts: Sequence[Post],
    stage: str,
    progress: Progress,
    *,
    cache: bool = True,
) -> dict[int, Score]:
    """By row, where the model gives one. They are not stored."""
    predictor = load(folder_of(workspace, model), settings().device)
    size = KINDS[predictor.profile.kind].batch
    scores: dict[int, Score] = {}
    for start in range(0, len(posts), size):
        progress(stage, start, len(posts))
        found = predictor.predict(posts[start : start + size], cache=cache)
        count_tokens(workspace, model, found)
        if outage := next((each.error for each in found if each.outage), None):
            raise EndpointError(outage)
        scores |= {row: each.score for row, each in enumerate(found, start) if each.score}
    return scores


def _key(model: StoredModel, split: SplitName | None) -> str:
    return f"weighted photo use {model.name} {model.checkpoint_id} {split}"


def _version(source: Posts, model: StoredModel) -> str:
    return f"{labels_version(source)} {model.threshold}"
