"""The whole loop from Python: import, train, score, label, tag and export."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from hateviz.analysis.photo_grid import PhotoGrid
from hateviz.analysis.sampling import with_scores
from hateviz.analysis.trends.periods import By
from hateviz.analysis.trends.summary import Trends, trends
from hateviz.api.analyses import Analyses, known_split
from hateviz.api.frames import ById, Rows, as_file, posts_frame, scores_frame
from hateviz.api.scorer import DrawnExplanation, Image, grid_of, post_of
from hateviz.core.errors import BadInputError
from hateviz.core.filters import SplitName, in_split
from hateviz.core.lazy import pd
from hateviz.core.posts import Split
from hateviz.core.progress import Progress, silent
from hateviz.core.roles import Person, Role, checked_name
from hateviz.database import workspace
from hateviz.datasets import tags
from hateviz.datasets.demo import add_demo_if_empty
from hateviz.exporting.card import Publication
from hateviz.exporting.exporter import ExportResult, export_posts
from hateviz.formats.tables import ImportOptions
from hateviz.importing.importer import import_posts
from hateviz.importing.run import ImportResult
from hateviz.models import catalogue
from hateviz.models.adding import Added, add_classifier, add_python, add_scores
from hateviz.models.attributes import assign, unassign
from hateviz.models.explaining import explain_post
from hateviz.models.scoring import score_dataset
from hateviz.promotion import cases
from hateviz.promotion.checks import promote_checked
from hateviz.retraining.training import Plan, Trained, train_models
from hateviz.review import watching
from hateviz.review.checks import mark_checks
from hateviz.review.labelling import Labelled, label_from_table
from hateviz.review.quality import ReviewerQuality, reviewer_quality


class Workspace:
    """The same folder that the app and the commands use. `home` defaults to HATEVIZ_HOME."""

    def __init__(self, home: str | Path | None = None, progress: Progress = silent) -> None:
        self._opened = workspace.OpenWorkspace(Path(home) if home else None)
        self._progress, self._scratch = progress, self._opened.folder / "scratch"
        self._analyses: dict[str, Analyses] = {}

    def datasets(self) -> list[str]:
        return [dataset.name for dataset in self._opened.datasets()]

    def models(self) -> list[str]:
        return [model.name for model in catalogue.list_models(self._opened)]

    def add_demo(self) -> bool:
        """Add the made-up data set `demo`, if the workspace has no data set yet."""
        return add_demo_if_empty(self._opened)

    def import_posts(
        self,
        posts: Rows,
        dataset: str,
        *,
        split: str | None = None,
        images: str | Path | None = None,
        draw_splits: Literal["random", "time"] | None = None,
        **options: Any,
    ) -> ImportResult:
        """From a DataFrame, file, folder or zip. `options` are the command's, such as `text_column`."""
        if split not in (None, *Split):
            raise BadInputError(f"{split!r} is not a split. Choose from {', '.join(Split)}.")
        folder = Path(images).expanduser() if images else None
        given = ImportOptions(split=Split(split) if split else None, images=folder, **options)
        with as_file(posts, self._scratch) as path:
            return import_posts(
                self._opened, path, dataset, given, draw_splits=draw_splits, progress=self._progress
            )

    def posts(self, dataset: str, split: SplitName | None = None) -> pd.DataFrame:
        """A row a post, with its current and its original label."""
        return posts_frame(self._opened.posts(dataset).all(in_split(known_split(split))))

    def train(
        self,
        name: str,
        datasets: str | Sequence[str],
        *,
        recipe: str | Path | None = None,
        parent: str | None = None,
        seed: int = 0,
        seeds: int = 1,
        tune: bool = False,
    ) -> list[Trained]:
        """Afresh from a `recipe`, or continuing from a `parent`. Gives one result a seed."""
        names = [datasets] if isinstance(datasets, str) else list(datasets)
        plan = Plan(name, names, str(recipe) if recipe else None, parent, seed, tune=tune, seeds=seeds)
        return train_models(self._opened, plan, self._progress)

    def add_scores(self, scores: Rows | ById, dataset: str, name: str) -> Added:
        """A model from a table of `id` and `score`, or from scores by id."""
        with as_file(scores, self._scratch, "score") as path:
            return add_scores(self._opened, path, dataset, name, progress=self._progress)

    def add_classifier(self, source: str | Path, output: str, name: str) -> Added:
        """A Hugging Face text classifier, from `hf:REPO` or a folder. `output` is its label for hate."""
        return add_classifier(self._opened, str(source), output, name, progress=self._progress)

    def add_python(self, source: str, name: str) -> Added:
        """A function `NAME(texts, images)` in a Python file, as `py:FILE:NAME`. It runs that file."""
        return add_python(self._opened, source, name, self._progress)

    def promote(self, model: str, *, force: bool = False) -> None:
        """Make it the model that the app and the HTTP API use by default.

        Without `force`, a model that is worse, breaks a case or cannot score new posts is refused.
        """
        promote_checked(self._opened, model, self._progress, force=force)

    def assign(self, model: str, attribute: str, *, output: str | None = None) -> None:
        """Have it answer for an attribute of Perspective or a category of OpenAI."""
        assign(self._opened, attribute, model, output)

    def unassign(self, attribute: str) -> None:
        """Leave the attribute with no model, so that it has no score."""
        unassign(self._opened, attribute)

    def add_cases(self, table: Rows, *, images: str | Path | None = None) -> cases.AddedCases:
        """Must-pass cases, from a table of `text`, `label` and optionally `image`."""
        options = ImportOptions(images=Path(images).expanduser() if images else None)
        with as_file(table, self._scratch) as path:
            return cases.add_cases(self._opened, path, options)

    def check_cases(self, model: str) -> cases.CaseCheck:
        """How many must-pass cases the model passes, and those that it fails."""
        return cases.check_cases(self._opened, catalogue.get_model(self._opened, model), self._progress)

    def score(self, model: str, dataset: str, split: SplitName | None = None) -> pd.DataFrame:
        """A row a post. `score` is the model's own, and is missing where the model could give none."""
        which, stored = in_split(known_split(split)), catalogue.get_model(self._opened, model)
        score_dataset(self._opened, model, dataset, which, progress=self._progress)
        return scores_frame(with_scores(self._opened.posts(dataset), stored, which), stored.threshold)

    def explain(self, model: str, text: str = "", image: Image = None) -> DrawnExplanation:
        """As `Scorer.explain`, for any model of the workspace."""
        found = explain_post(self._opened, model, post_of(text, image), self._progress, in_depth=True)
        return DrawnExplanation.of(found, text, catalogue.get_model(self._opened, model).threshold)

    def across_photos(self, model: str, text: str, images: Sequence[str | Path]) -> PhotoGrid:
        """As `Scorer.across_photos`, for any model of the workspace."""
        explain = partial(explain_post, self._opened, model, progress=self._progress)
        return grid_of(explain, catalogue.get_model(self._opened, model).threshold, text, images)

    def label(self, labels: Rows | ById, dataset: str, reviewer: str) -> Labelled:
        """Record a reviewer's votes from a table of `id` and `label`, or from labels by id."""
        with as_file(labels, self._scratch, "label") as path:
            return label_from_table(
                self._opened, Person(checked_name(reviewer), Role.REVIEWER), path, dataset
            )

    def tag(self, ids: Iterable[str], dataset: str, tag: str, *, remove: bool = False) -> int:
        """Put a cause of your own on posts, or take it off. Counts the posts that changed."""
        post_ids = [ids] if isinstance(ids, str) else [str(post_id) for post_id in ids]
        change = tags.untag_posts if remove else tags.tag_posts
        return change(self._opened.posts(dataset), tag, post_ids)

    def mark_checks(self, ids: Iterable[str], dataset: str, *, remove: bool = False) -> int:
        """Make adjudicated posts checks of the reviewers, or stop using them. Counts those that changed."""
        post_ids = [ids] if isinstance(ids, str) else [str(post_id) for post_id in ids]
        return mark_checks(self._opened.posts(dataset), Person("hateviz", Role.LEAD), post_ids, remove=remove)

    def reviewers(self, dataset: str) -> list[ReviewerQuality]:
        """Each reviewer's accuracy on checks and agreement with final labels."""
        return reviewer_quality(self._opened.posts(dataset))

    def watch(self, term: str, dataset: str) -> int:
        """Put the posts that hold a term, past and future, in the queue `watched`. Counts the past ones."""
        return watching.watch(self._opened, dataset, term, self._progress)[1].posts

    def unwatch(self, term: str, dataset: str) -> None:
        watching.remove_term(self._opened.posts(dataset), term)

    def terms(self, dataset: str) -> dict[str, int]:
        """How many posts hold each watched term."""
        return {each.term: each.posts for each in watching.list_terms(self._opened.posts(dataset))}

    def export(
        self,
        dataset: str,
        out: str | Path,
        format: str | None = None,
        *,
        split: SplitName | None = None,
        model: str | None = None,
        photos: bool = True,
        pseudonyms: bool = False,
        ids_only: bool = False,
        source: str = "",
        licence: str = "",
        columns: str | Sequence[str] = (),
    ) -> ExportResult:
        """The format defaults to that of the file's suffix. A `model` adds its stored scores.

        The format "huggingface" is for publishing. Its card names the `source` and `licence`, and of the
        metadata it keeps only `columns`.
        """
        which = in_split(known_split(split)).but(model=model)
        return export_posts(
            self._opened,
            dataset,
            format,
            Path(out),
            which=which,
            photos=photos,
            pseudonyms=pseudonyms,
            ids_only=ids_only,
            publication=Publication(source, licence, [columns] if isinstance(columns, str) else columns),
            progress=self._progress,
        )

    def trends(self, dataset: str, by: By = "day", *, model: str | None = None) -> Trends:
        """Volume, rates, backlog and alerts by day, week or month, from the active model's stored scores."""
        source = self._opened.posts(dataset)
        chosen = catalogue.get_model(self._opened, model) if model else catalogue.active_model(self._opened)
        return trends(source, chosen, by)

    def analyses(self, dataset: str) -> Analyses:
        if dataset not in self._analyses:
            self._analyses[dataset] = Analyses(dataset, self._opened.folder, self._progress)
        return self._analyses[dataset]

    def close(self) -> None:
        for analyses in self._analyses.values():
            analyses.close()
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
