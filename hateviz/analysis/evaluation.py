"""How well models do on a data set's labelled posts, and how their scores lie where there are no labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

import numpy as np

from hateviz.analysis.metrics import FIGURE_NAMES, Evaluation, calibration, calibration_error, evaluate_tally
from hateviz.analysis.sampling import CHART_POSTS, Coverage, place_of, share_within
from hateviz.audit.evaluation_set import Basis, EvaluationSet, evaluation_set
from hateviz.core.filters import PostFilter, SplitName
from hateviz.core.tally import Gaps, Tally, Weights
from hateviz.database.models import ModelOrGroup, SeedGroup, StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.database.posts.samples import ScoreCount, posts_by_score, stored_scores
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.catalogue import get_model, list_models, seed_groups
from hateviz.models.store.scores import count_flagged


@dataclass(frozen=True, slots=True)
class ModelFigures:
    """`current` goes by the current labels and the judged scores.

    Its posts match `which` and, where they are audit posts, are among the `post_ids`.
    `original` is the same on the imported labels, where a correction has changed or added one.
    `own` is the same by the model's own scores, where `out_of_fold` of the posts have another.
    """

    name: str
    place: str
    which: PostFilter
    tally: Tally
    current: Evaluation
    original: Evaluation | None
    own: Evaluation | None
    out_of_fold: int
    coverage: Coverage
    post_ids: Sequence[str] | None = None

    @property
    def basis(self) -> Basis:
        """The labels that the rates rest on. With `counts` there are no rates."""
        return self.coverage.basis

    def to_json(self) -> dict[str, Any]:
        return evaluation_json(self.current) | {
            "basis": self.basis,
            "notes": self.coverage.notes,
            "calibration_error": calibration_error(calibration(self.tally)),
            "memorised": self.coverage.memorised,
            "original_labels": evaluation_json(self.original) if self.original else None,
            "out_of_fold": self.out_of_fold,
            "own_scores": evaluation_json(self.own) if self.own else None,
        }


@dataclass(frozen=True, slots=True)
class Standings:
    """Models beside each other on one split. `seeds` has those that are the runs of one `train --seeds`."""

    models: Sequence[ModelFigures]
    seeds: Mapping[str, Sequence[ModelFigures]]

    @property
    def scored(self) -> list[ModelFigures]:
        return [model for model in self.models if model.current.n]

    @property
    def pooled(self) -> list[tuple[str, Sequence[ModelFigures]]]:
        """The scored models by name, with each group of seeds as one."""
        group_of = {run.name: name for name, runs in self.seeds.items() for run in runs}
        titles = {name: f"{name}, {len(runs)} seeds" for name, runs in self.seeds.items()}
        found: dict[str, list[ModelFigures]] = {}
        for model in self.scored:
            found.setdefault(
                titles[group_of[model.name]] if model.name in group_of else model.name, []
            ).append(model)
        return list(found.items())

    @property
    def notes(self) -> list[str]:
        names: dict[str, list[str]] = {}
        for model in self.models:
            for note in model.coverage.notes:
                names.setdefault(note, []).append(model.name)
        notes = [
            note if len(of) == len(self.models) else f"{', '.join(of)}: {note}" for note, of in names.items()
        ]
        if len(self.models) > 1 and any(model.coverage.unscored for model in self.models):
            notes.append("Each model is measured on the posts that it has scored, which may not be the same.")
        return notes

    def to_json(self) -> dict[str, Any]:
        def over(runs: Sequence[Evaluation]) -> dict[str, Any]:
            found = over_seeds(runs)
            return {
                key: {name: found[name][at] if name in found else None for name in FIGURE_NAMES}
                for at, key in enumerate(("mean", "std"))
            }

        seeds = [
            {"name": name, "models": [run.name for run in runs], **over([run.current for run in runs])}
            | {"original_labels": over(old) if (old := [r.original for r in runs if r.original]) else None}
            for name, runs in self.seeds.items()
        ]
        models = [{"name": model.name} | model.to_json() for model in self.models]
        return {"models": models, "seeds": seeds, "basis": self.models[0].basis, "notes": self.notes}


@dataclass(frozen=True, slots=True)
class ScoreSpread:
    """How many posts have each judged score, whatever their labels."""

    name: str
    which: PostFilter
    threshold: float
    posts: Mapping[float, int]
    sampled: bool


def model_or_group(workspace: OpenWorkspace, name: str) -> ModelOrGroup:
    """The model of that name or, if there is none, the models of the `train --seeds` that was given it."""
    runs = seed_groups(workspace).get(name)
    if not runs or any(model.name == name for model in list_models(workspace)):
        return get_model(workspace, name)
    return SeedGroup(name, tuple(runs)) if len(runs) > 1 else runs[0]


def named_models(workspace: OpenWorkspace, names: Sequence[str]) -> list[StoredModel]:
    """The name that `train --seeds` was given stands for all of its models."""
    return list(dict.fromkeys(run for name in names for run in model_or_group(workspace, name).runs))


def evaluate_model(
    source: Posts, model: StoredModel, split: SplitName | None, threshold: float | None = None
) -> ModelFigures:
    """On the posts of the split's evaluation set that have a stored score."""
    return _figures(evaluation_set(source, split), model, split, threshold, 1.0)


def evaluate_models(
    workspace: OpenWorkspace,
    source: Posts,
    models: Sequence[StoredModel],
    split: SplitName | None,
    threshold: float | None = None,
    limit: int | None = None,
) -> Standings:
    """With a `limit`, every model is judged on the same sample."""
    among = evaluation_set(source, split)
    labelled = among.size
    few = limit is None or labelled <= limit
    share = 1.0 if few else share_within(limit, max(stored_scores(source, m, labelled) for m in models))
    found = {model.name: _figures(among, model, split, threshold, share) for model in models}
    runs = {
        name: [found[model.name] for model in group if model.name in found and found[model.name].current.n]
        for name, group in seed_groups(workspace).items()
    }
    return Standings(list(found.values()), {name: each for name, each in runs.items() if len(each) > 1})


def over_seeds(runs: Sequence[Evaluation]) -> dict[str, tuple[float, float]]:
    """The mean and the sample standard deviation of each figure that all of two or more runs have."""
    values = {name: [each.value for run in runs if (each := run.figures[name])] for name in FIGURE_NAMES}
    return {name: (fmean(each), stdev(each)) for name, each in values.items() if len(each) == len(runs) > 1}


def score_spread(
    source: Posts, model: StoredModel, which: PostFilter, threshold: float | None = None
) -> ScoreSpread:
    """How the scores of the matching posts lie, from a sample where they are many."""
    posts = source.count(which)
    share = share_within(CHART_POSTS, posts if posts <= CHART_POSTS else stored_scores(source, model, posts))
    scored = which.but(model=model.name, threshold=threshold)
    counts = posts_by_score(source, scored, share) if posts else {}
    return ScoreSpread(model.name, scored, model.threshold_for(threshold), counts, share < 1)


def flagged_posts(source: Posts, model: StoredModel) -> tuple[int, int]:
    """How many posts the model flags, and how many it would by the out-of-fold scores that charts show."""
    judged = source.count(PostFilter(model=model.name, min_score=model.threshold))
    return count_flagged(source.db, model, source.dataset), judged


def to_tally(
    counts: Sequence[ScoreCount],
    weights: Sequence[float] | None = None,
    gaps: Gaps | None = None,
    *,
    original: bool = False,
    own: bool = False,
) -> Tally:
    """A row's weight defaults to its number of posts. By `original` labels, rows with none are left out."""
    posts = [row.posts for row in counts]
    labels = [row.original_label if original else row.label for row in counts]
    known = np.array([label is not None for label in labels], np.bool_)
    scores = np.array([row.own_score if own else row.score for row in counts])
    weighed = Weights.of(posts if weights is None else weights, [row.evidence_key for row in counts])
    is_hate = np.array([label == 1 for label in labels], np.bool_)
    return Tally.of(is_hate[known], scores[known], np.array(posts)[known], weighed[known], gaps)


def evaluation_json(evaluation: Evaluation) -> dict[str, Any]:
    figures = evaluation.figures
    return {
        "n": evaluation.n,
        "positives": evaluation.positives,
        **{name: each.value if each else None for name, each in figures.items()},
        "threshold": evaluation.threshold,
        "confusion": evaluation.confusion.counts,
        "intervals": {name: [each.low, each.high] if each else None for name, each in figures.items()},
    }


def _figures(
    among: EvaluationSet, model: StoredModel, split: SplitName | None, chosen: float | None, share: float
) -> ModelFigures:
    threshold, (counts, weights) = model.threshold_for(chosen), among.counts(model, share)
    gaps = among.gaps(model, share, sum(row.posts for row in counts))
    imported = any(row.original_label is not None for row in counts)
    corrected = imported and any(row.label != row.original_label for row in counts)
    out_of_fold = sum(row.posts for row in counts if row.out_of_fold)
    memorised = sum(row.posts for row in counts if row.memorised)
    tally = to_tally(counts, weights, gaps)
    return ModelFigures(
        model.name,
        place_of(among.source, split),
        among.which.but(model=model.name, threshold=chosen),
        tally,
        current=evaluate_tally(tally, threshold),
        original=evaluate_tally(to_tally(counts, weights, gaps, original=True), threshold)
        if corrected
        else None,
        own=evaluate_tally(to_tally(counts, weights, gaps, own=True), threshold) if out_of_fold else None,
        out_of_fold=out_of_fold,
        coverage=Coverage(among.size, tally.n, share, memorised, 0, among.basis, among.notes),
        post_ids=among.post_ids,
    )
