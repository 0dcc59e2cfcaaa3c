"""Which posts an analysis looks at, and the note that says so when that is not all of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hateviz.analysis.groups import Scored
from hateviz.analysis.store import judged_scores
from hateviz.audit.evaluation_set import Basis, EvaluationSet, evaluation_set, lacks_scores
from hateviz.core.filters import PostFilter, SplitName
from hateviz.core.posts import Score
from hateviz.core.tally import Ints
from hateviz.database.models import ModelOrGroup, StoredModel
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.database.posts.samples import sample_posts, sample_revisions, stored_scores
from hateviz.models.store.scores import scores_of

# The most posts behind a page's curves, behind its other views, and in a job or a command.
CHART_POSTS = 10_000
PAGE_POSTS = 4_000
JOB_POSTS = 50_000


@dataclass(frozen=True, slots=True)
class Coverage:
    """`used` of the `labelled` posts were analysed: a `share` was drawn, and unscored ones left out.

    `basis` and `about` are the evaluation set's basis and notes.
    """

    labelled: int
    used: int
    share: float
    memorised: int = 0
    out_of_fold: int = 0
    basis: Basis = "labels"
    about: Sequence[str] = ()
    seeds: int = 1

    @property
    def unscored(self) -> bool:
        return lacks_scores(self.labelled, self.used, self.share)

    @property
    def notes(self) -> list[str]:
        notes = list(self.about)
        if self.share < 1:
            notes.append(
                f"From a fixed random sample of {self.used:,} of the {self.labelled:,} labelled posts."
            )
        elif self.unscored:
            notes.append(f"From the {self.used:,} of {self.labelled:,} labelled posts that have been scored.")
        if self.unscored and self.basis != "counts":
            notes.append("The intervals allow for any scores on the posts that have none.")
        if self.memorised:
            notes.append(
                f"The model trained on {self.memorised:,} of these posts and has no out-of-fold "
                "score for them, "
                "so it looks better than it is."
            )
        if self.out_of_fold:
            notes.append(
                f"The model trained on {self.out_of_fold:,} of these posts. They are judged by out-of-fold "
                "scores, from a copy of the model that never saw them."
            )
        if self.seeds > 1:
            notes.append(
                "A group's figures are means over its seeds, and their intervals cover both seeds and posts. "
                "Counts and lists go by what most of its seeds say."
            )
        return notes


@dataclass(frozen=True)
class ScoredSample:
    """Labelled posts with one model's scores. The three sequences run in step."""

    source: Posts
    stored: Sequence[StoredPost]
    scored: Scored
    signals: Sequence[Mapping[str, float]]
    coverage: Coverage

    def rows(self, which: PostFilter) -> Ints:
        """The rows of the sample that also match another filter."""
        revisions = sample_revisions(self.source, which, self.coverage.share)
        return np.flatnonzero([stored.revision_id in revisions for stored in self.stored])

    def only(self, rows: Ints) -> "ScoredSample":
        stored, signals = [self.stored[row] for row in rows], [self.signals[row] for row in rows]
        return replace(self, stored=stored, scored=self.scored.subset(rows), signals=signals)

    def scored_by(self, model: ModelOrGroup) -> Scored:
        """The same posts by another model or group of seeds, which has scored them all."""
        ids = [stored.revision_id for stored in self.stored]
        found = ((judged_scores(self.source.db, run, ids), run.threshold) for run in model.runs)
        return Scored.pooled(
            [
                replace(
                    self.scored, scores=np.array([by[at] for at in ids], float), threshold=threshold, seeds=()
                )
                for by, threshold in found
            ]
        )


def place_of(source: Posts, split: SplitName | None) -> str:
    """For titles and captions."""
    return f"{source.dataset.name} ({split or 'all posts'})"


def share_within(limit: int | None, posts: int) -> float:
    """The share of `posts` to draw so that about `limit` remain."""
    return 1.0 if limit is None or posts <= limit else limit / posts


def scored_sample(
    source: Posts,
    model: StoredModel,
    split: SplitName | None,
    limit: int,
    *,
    threshold: float | None = None,
    among: EvaluationSet | None = None,
) -> ScoredSample:
    """About `limit` posts at most, `among` the split's evaluation set by default."""
    among = among or evaluation_set(source, split)
    share = share_within(limit, stored_scores(source, model, among.size))
    found = among.posts(share, model.name)
    stored = [each.stored for each in found]
    memorised, out_of_fold = sum(s.memorised for s in found), sum(s.own_score is not None for s in stored)
    return ScoredSample(
        source,
        stored,
        Scored(
            [each.post for each in stored],
            np.array([each.score for each in stored], float),
            model.threshold_for(threshold),
            among.weights(found),
            among.gaps(model, share, len(found)),
        ),
        [each.signals for each in found],
        Coverage(among.size, len(found), share, memorised, out_of_fold, among.basis, among.notes),
    )


def shared_sample(
    source: Posts,
    models: Sequence[ModelOrGroup],
    split: SplitName | None,
    limit: int,
    among: EvaluationSet | None = None,
) -> ScoredSample:
    """Only posts that every model and seed has scored, with the scores of the first model or group."""
    among, runs = among or evaluation_set(source, split), [run for model in models for run in model.runs]
    if len(runs) == 1:
        return scored_sample(source, runs[0], split, limit, among=among)
    fewest = min(runs, key=lambda run: stored_scores(source, run, among.size))
    sample = scored_sample(source, fewest, split, limit, among=among)
    ids, gaps = [stored.revision_id for stored in sample.stored], sample.scored.gaps
    shared = set(ids).intersection(*(judged_scores(source.db, run, ids) for run in runs if run != fewest))
    sample = sample.only(np.flatnonzero([at in shared for at in ids]))
    coverage = replace(sample.coverage, used=len(shared), seeds=max(len(model.runs) for model in models))
    sample = replace(sample, scored=replace(sample.scored, gaps=gaps), coverage=coverage)
    return replace(sample, scored=sample.scored_by(models[0]))


def unscored_sample(source: Posts, which: PostFilter, limit: int) -> tuple[list[StoredPost], int]:
    """About `limit` of the matching posts at most, and how many match."""
    total = source.count(which)
    return [each.stored for each in sample_posts(source, which, share_within(limit, total))], total


def with_scores(
    source: Posts, model: StoredModel, which: PostFilter
) -> Iterator[tuple[StoredPost, Score | None]]:
    """Every matching post, with the model's stored score where there is one."""
    for batch in source.batches(which):
        scores = scores_of(source.db, model, [stored.revision_id for stored in batch])
        yield from ((stored, scores.get(stored.revision_id)) for stored in batch)


def sample_note(used: int, total: int) -> list[str]:
    """Says that the figures come from a sample, if they do."""
    return [f"From a fixed random sample of {used:,} of the {total:,} posts."] if used < total else []
