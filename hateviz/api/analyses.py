"""The analyses of one data set."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self, get_args

from hateviz.analysis.comparison import ModelComparison, compare_models, score_for_comparing
from hateviz.analysis.counterfactuals import USUAL_POSTS, Counterfactuals, Swap, measure_counterfactuals
from hateviz.analysis.evaluation import (
    ModelFigures,
    Standings,
    evaluate_model,
    evaluate_models,
    model_or_group,
    named_models,
)
from hateviz.analysis.health import HealthReport, report_health
from hateviz.analysis.photo_use import PhotoUse, measure_photo_use
from hateviz.analysis.post_map import Colour, MapBy, PostMap, check_colour, coloured, kept_layout, lay_out
from hateviz.analysis.report import Report, View, make_report
from hateviz.analysis.sampling import JOB_POSTS, ScoredSample, shared_sample
from hateviz.analysis.signals import Inside, look_inside
from hateviz.analysis.slices import Breakdown, Slices, break_down, search_slices
from hateviz.analysis.suspects import Suspects, find_suspects, outside_scores
from hateviz.analysis.tags import TagCounts, count_tags
from hateviz.analysis.thresholds import OperatingPoint, posts_for_goal, set_threshold
from hateviz.audit.evaluation_set import evaluation_set
from hateviz.audit.prevalence import Prevalence, prevalence
from hateviz.audit.versions import LearningCurve, learning_curve
from hateviz.core.errors import BadInputError
from hateviz.core.filters import PostFilter, SplitName, in_split, labelled_in
from hateviz.core.progress import Progress, silent
from hateviz.database.models import StoredModel
from hateviz.database.posts.groups import all_groups
from hateviz.database.posts.reading import Posts
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.catalogue import get_model, profile_of
from hateviz.models.scoring import score_dataset, standing
from hateviz.promotion.cases import case_changes

Models = str | Sequence[str]


class Analyses:
    """Each method first scores the posts that it needs. A `split` of None means the whole data set.

    `warnings` says, by model, where a post got an error or was scored without its lettering.
    """

    def __init__(self, dataset: str, home: str | Path | None = None, progress: Progress = silent) -> None:
        self.workspace = OpenWorkspace(Path(home) if home else None)
        self._dataset, self._progress = self.workspace.posts(dataset).dataset.name, progress
        self.warnings: dict[str, list[str]] = {}

    @property
    def notes(self) -> list[str]:
        """The `warnings`, each with its model's name."""
        return [f"{model}: {line}" for model, lines in self.warnings.items() for line in lines]

    def evaluate(
        self, model: str, split: SplitName | None = None, threshold: float | None = None
    ) -> ModelFigures:
        """ROC-AUC, macro-F1 and more, with intervals. The result's `basis` says which labels they rest on."""
        return evaluate_model(self._source, self._scored_by(model, split), split, _checked(threshold))

    def evaluate_all(
        self, models: Models, split: SplitName | None = None, threshold: float | None = None
    ) -> Standings:
        """Any number of models. The name that was trained with several seeds gives their mean and spread."""
        scored = [self._scored_by(each.name, split) for each in self._named(models)]
        return evaluate_models(self.workspace, self._source, scored, split, _checked(threshold))

    def set_threshold(self, model: str, use: str, goal: str, target: float) -> OperatingPoint:
        """Choose from a `goal` of precision, recall, budget or per-day, and save it for the model."""
        stored = get_model(self.workspace, model)
        for which in posts_for_goal(self._source, goal):
            self._score(model, which)
        return set_threshold(self._source, stored, use, goal, target)

    def slices(self, model: str, split: SplitName | None = None) -> Slices:
        """Where errors concentrate, ranked by the errors that each slice explains beyond those above it."""
        return search_slices(self._source, self._scored_by(model, split), split, self._progress)

    def groups(self, model: str, column: str | None = None, split: SplitName | None = None) -> Breakdown:
        """Rates for each value of a metadata column or `answer:QUESTION`, or else each identity term.

        The name that was trained with several seeds gives their mean.
        """
        return break_down(self._sample(model, split), column)

    def tags(
        self, models: Models, split: SplitName | None = None, threshold: float | None = None
    ) -> TagCounts:
        """How many posts have each tag, and how many of those each model gets wrong."""
        scored = [self._scored_by(each.name, split) for each in self._named(models)]
        return count_tags(self._source, scored, split, _checked(threshold))

    def gates(self, model: str, split: SplitName | None = None) -> Inside:
        """Gates, attention's sparsity and rare words, by label and outcome."""
        profile = profile_of(self.workspace, get_model(self.workspace, model))
        return look_inside(self._sample(model, split), profile)

    def photo_use(self, model: str, split: SplitName | None = "test") -> PhotoUse:
        """The figures with text only, photo only and shuffled photos, beside the real ones."""
        stored = get_model(self.workspace, model)
        return measure_photo_use(self.workspace, self._source, stored, known_split(split), self._progress)

    def counterfactuals(
        self, model: str, swap: Swap = "identity", split: SplitName | None = None, posts: int = USUAL_POSTS
    ) -> Counterfactuals:
        """The share of `posts` that flip with another group named or another photo. Needs no labels."""
        stored = get_model(self.workspace, model)
        return measure_counterfactuals(
            self.workspace, self._source, stored, swap, known_split(split), posts, self._progress
        )

    def map(
        self,
        by: MapBy = "text",
        split: SplitName | None = None,
        colour: Colour = "label",
        model: str | None = None,
    ) -> PostMap:
        """Posts placed by their text or photo, and coloured by label, tag, or the errors of a `model`."""
        check_colour(colour, model)
        stored = get_model(self.workspace, model) if model else None
        kept = kept_layout(self._source, by, known_split(split))
        layout = kept.result if kept and not kept.stale else lay_out(self._source, by, split, self._progress)
        if model:
            ids = tuple(layout.points)
            self._score(model, *(PostFilter(ids=ids[at : at + 2000]) for at in range(0, len(ids), 2000)))
        return coloured(self._source, layout, colour, stored)

    def suspects(self, split: SplitName | None = None) -> Suspects:
        """Labels that are likely wrong, most suspect first. Needs no model of your own."""
        outside = outside_scores(self.workspace, self._source, self._progress)
        return find_suspects(self._source, known_split(split), self._progress, outside=outside)

    def clusters(self) -> list[list[str]]:
        """The ids of each group of near copies, the largest group first."""
        return all_groups(self._source)

    def health(self) -> HealthReport:
        """Copies across splits, conflicting labels, shortcut words and shifting words."""
        return report_health(self._source, self._progress)

    def compare(self, old: str, new: str, split: SplitName | None = "test") -> ModelComparison:
        """The verdict, broken cases, posts that change sides, and the change on each known slice.

        Either may be a name that was trained with several seeds. The intervals then cover seeds and posts.
        """
        before, after = (model_or_group(self.workspace, name) for name in (old, new))
        for run in (*before.runs, *after.runs):
            score_for_comparing(self.workspace, self._source, run, known_split(split), self._progress)
        found = compare_models(self._source, before, after, split, JOB_POSTS)
        if isinstance(before, StoredModel) and isinstance(after, StoredModel):
            return replace(found, cases=case_changes(self.workspace, before, after, self._progress))
        return found

    def prevalence(self) -> Prevalence:
        """How much of the data set is hate, from the audit sample."""
        return prevalence(self._source)

    def learning_curve(self) -> LearningCurve:
        """Each version's figure on the audit sample, against its number of labels. From stored scores."""
        return learning_curve(self.workspace, self._source)

    def report(
        self,
        models: Models,
        split: SplitName | None = "test",
        threshold: float | None = None,
        old: str | None = None,
    ) -> Report:
        """All the analyses, and a closer look at the first model. Its `html()` is one page, as bytes."""
        first, *beside = (each.name for each in self._named(models))
        view = View(self._dataset, first, known_split(split), beside, _checked(threshold), old=old)
        for name in view.models:
            self._score(name, in_split(split))
        if old:
            self.compare(old, first, split)
        if self._source.count(labelled_in(split)):
            self.slices(first, split)
        self.health()
        return make_report(self.workspace, view)

    def close(self) -> None:
        self.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _source(self) -> Posts:
        """Anew each time, so that posts which were imported meanwhile count."""
        return self.workspace.posts(self._dataset)

    def _named(self, models: Models) -> list[StoredModel]:
        if not models:
            raise BadInputError("Name at least one model.")
        return named_models(self.workspace, [models] if isinstance(models, str) else models)

    def _sample(self, model: str, split: SplitName | None) -> ScoredSample:
        found = model_or_group(self.workspace, model)
        for run in found.runs:
            self._scored_by(run.name, split)
        return shared_sample(self._source, [found], split, JOB_POSTS)

    def _scored_by(self, model: str, split: SplitName | None) -> StoredModel:
        stored, which = get_model(self.workspace, model), labelled_in(known_split(split))
        if not self._source.count(which):
            raise BadInputError(
                f"{self._dataset!r} has no labelled posts" + (f" in {split}." if split else ".")
            )
        among = evaluation_set(self._source, split)
        self._score(model, which, *(among.filters if among.drawn else ()))
        return stored

    def _score(self, model: str, *filters: PostFilter) -> None:
        for which in filters:
            score_dataset(self.workspace, model, self._dataset, which, progress=self._progress)
        self.warnings[model] = standing(self.workspace, model, self._dataset).warnings


def known_split(split: SplitName | None) -> SplitName | None:
    """The split as it was given. Raises `BadInputError` if there is no such split."""
    if split is not None and split not in get_args(SplitName):
        raise BadInputError(f"{split!r} is not a split. Choose from {', '.join(get_args(SplitName))}.")
    return split


def _checked(threshold: float | None) -> float | None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise BadInputError(f"A threshold lies between 0 and 1, and {threshold} does not.")
    return threshold
