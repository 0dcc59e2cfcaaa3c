"""Where a model's errors concentrate: slices that a search finds, and those that a team names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any

import numpy as np

from hateviz.analysis import facets
from hateviz.analysis.bias import bias_aucs
from hateviz.analysis.causes import MIN_POSTS, find_causes
from hateviz.analysis.clusters import Embedder, named_clusters
from hateviz.analysis.facets import ANSWER, metadata_facets, shape_facets
from hateviz.analysis.findings import Finding, keep, recall
from hateviz.analysis.groups import Group, Scored
from hateviz.analysis.sampling import JOB_POSTS, ScoredSample, scored_sample, unscored_sample
from hateviz.analysis.terms import Incidence, words_and_pairs
from hateviz.audit.evaluation_set import Basis, evaluation_set
from hateviz.core.filters import OUTCOME_NAMES, PostFilter, SplitName
from hateviz.core.lazy import scipy, sklearn
from hateviz.core.posts import Post
from hateviz.core.progress import Progress, silent
from hateviz.core.tally import Floats, Ints
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.database.posts.samples import labels_version
from hateviz.datasets.store.lists import all_filters, tag_counts
from hateviz.jobs.running import JobRun, job_kind
from hateviz.models.catalogue import get_model

# A phrase names a slice only where it says clearly more than a word does.
_PHRASE = 0.9
_TRAINING = PostFilter(splits=("train", "none"), labels=(0, 1))


@dataclass(frozen=True, slots=True)
class Slice:
    """It has `explained` more errors than the slices above it account for.

    Most of those are of one kind, the `mistake`, whose `rate` here stands against the `usual_rate` of posts
    in no slice. `merged` names the weaker slices that lie mostly inside this one.

    `training_posts` and `training_hate` count the same slice among the posts that the model learned from.
    A slice that was mostly hate there and is not here is a shortcut that the model was taught.
    """

    kind: str
    group: Group
    q_value: float
    explained: float
    mistake: str
    rate: float
    usual_rate: float
    error_rate_elsewhere: float | None
    merged: tuple[str, ...] = ()
    training_posts: int = 0
    training_hate: int = 0


def find_slices(
    scored: Scored,
    *,
    clusters: Mapping[str, Incidence] | None = None,
    training: Sequence[Post] = (),
    false_discovery_rate: float = 0.05,
    most: int = 20,
) -> list[Slice]:
    """Slices with more errors than chance would give, ranked by the errors that each adds to those above.

    `clusters` maps a kind, such as "text cluster", to sets of rows that were formed without the labels.
    """
    families = {**_named_sets(scored.posts, MIN_POSTS), **(clusters or {})}
    kinds = [kind for kind, sets in families.items() for _ in sets.names]
    if not kinds or scored.wrong.all() or not scored.wrong.any():
        return []
    names = [name for sets in families.values() for name in sets.names]
    sets = Incidence(names, scipy.sparse.hstack([each.holds for each in families.values()], format="csc"))
    # Posts that stand for no others can still show where the labelled errors lie.
    tested = scored if scored.weights.values.any() else replace(scored, stands_for=None)
    causes = find_causes(tested, sets, _rounds(kinds, names), false_discovery_rate)
    in_training = _training_counts(training)
    found = []
    for cause in causes[:most]:
        kind, name, rows = kinds[cause.index], names[cause.index], sets.members(cause.index)
        elsewhere = scored.group("", np.setdiff1d(np.arange(len(scored)), rows)).error_rate
        found.append(
            Slice(
                _finer_kind(kind, name),
                scored.group(name, rows),
                cause.q_value,
                cause.explained,
                OUTCOME_NAMES["fn" if cause.label else "fp"],
                cause.rate,
                cause.usual_rate,
                elsewhere.value if elsewhere else None,
                tuple(names[at] for at in cause.related[:8]),
                *in_training.get((kind, name), (0, 0)),
            )
        )
    return found


@dataclass(frozen=True, slots=True)
class Slices:
    """The slices that a search found, and the `whole` that they are part of."""

    found: tuple[Slice, ...]
    whole: Group
    notes: tuple[str, ...]
    basis: Basis = "labels"


class Breakdown(list[Group]):
    """Groups of one kind, and the `measure` that is charted against that of the `whole`.

    `aucs` runs in step with the groups, where the sample holds the other posts too.
    """

    def __init__(
        self,
        groups: Iterable[Group],
        sample: ScoredSample,
        by: str,
        measure: str = "error_rate",
        *,
        aucs: bool = True,
    ) -> None:
        super().__init__(groups)
        self.by, self.measure, self.whole = by, measure, sample.scored.whole()
        self.basis, self.notes = sample.coverage.basis, sample.coverage.notes
        row_of = {post.id: row for row, post in enumerate(sample.scored.posts)}
        members = (np.array([row_of[post_id] for post_id in group.post_ids], np.int64) for group in self)
        self.aucs = [bias_aucs(sample.scored, rows) if aucs else {} for rows in members]

    def to_json(self) -> list[dict[str, object]]:
        rows = (group.to_json(**aucs) for group, aucs in zip(self, self.aucs, strict=True))
        return [row | {"basis": self.basis} for row in rows]


def search_slices(
    source: Posts,
    model: StoredModel,
    split: SplitName | None,
    progress: Progress = silent,
    *,
    clusters: bool = True,
) -> Slices:
    """Over the model's stored scores. Clusters need the default encoders."""
    version = _version(source, model)
    sample = scored_sample(source, model, split, JOB_POSTS)
    posts, embedder = sample.scored.posts, Embedder(progress)
    texts = [post.text for post in posts]
    groups = {
        f"{kind} cluster": named_clusters(vectors, texts, f"{kind} cluster")
        for kind, vectors in (embedder.vectors(posts) if clusters else {}).items()
    }
    progress("Testing slices", 0, None)
    training = [stored.post for stored in unscored_sample(source, _TRAINING, JOB_POSTS)[0]]
    found = find_slices(sample.scored, clusters=groups, training=training) if posts else []
    result = Slices(
        tuple(found), sample.scored.whole(), (*sample.coverage.notes, *embedder.notes), sample.coverage.basis
    )
    keep(source, _key(model, split), result, version)
    return result


def kept_slices(source: Posts, model: StoredModel, split: SplitName | None) -> Finding[Slices] | None:
    return recall(source, _key(model, split), Slices, _version(source, model))


def columns_of(sample: ScoredSample) -> list[str]:
    return facets.columns(sample.scored.posts)


def break_down(sample: ScoredSample, column: str | None) -> Breakdown:
    """By a metadata column or a question or, without one, by identity term."""
    if column:
        return Breakdown(facets.break_down(sample.scored, column), sample, column)
    return Breakdown(facets.by_identity(sample.scored), sample, "identity", "false_positive_rate")


def by_saved_slice(sample: ScoredSample) -> Breakdown:
    return Breakdown(starmap(sample.scored.group, saved_slices(sample).items()), sample, "slice")


def by_tag(source: Posts, model: StoredModel, split: SplitName | None) -> Breakdown:
    """A model's rates among the posts with each tag."""
    tagged = evaluation_set(source, split).narrowed(tags=tuple(tag_counts(source)))
    sample = scored_sample(source, model, split, JOB_POSTS, among=tagged)
    groups = sample.scored.groups(Incidence.of(each.tags for each in sample.stored))
    return Breakdown(groups, sample, "tag", aucs=False)


def saved_slices(sample: ScoredSample) -> dict[str, Ints]:
    """The rows of the sample that each saved filter matches, where there are any."""
    rows = {name: sample.rows(which) for name, which in all_filters(sample.source).items()}
    return {name: found for name, found in rows.items() if found.size}


def known_slices(
    sample: ScoredSample, models: Sequence[StoredModel], split: SplitName | None
) -> dict[str, Ints]:
    """The saved slices, each tag and answer, and the slices last found for any of these models."""
    named = Incidence.of(
        [*(f"tag = {t}" for t in s.tags), *facets.answer_facets(s.post)] for s in sample.stored
    )
    known = {name: named.members(at) for at, name in enumerate(named.names)} | saved_slices(sample)
    row_of = {stored.post.id: row for row, stored in enumerate(sample.stored)}
    for model in models:
        kept = kept_slices(sample.source, model, split)
        for found in kept.result.found if kept else ():
            if rows := [row_of[post_id] for post_id in found.group.post_ids if post_id in row_of]:
                known.setdefault(found.group.name, np.array(rows))
    return known


@job_kind("slices")
def slices_job(run: JobRun, dataset: str, model: str, split: SplitName | None) -> dict[str, Any]:
    source, stored = run.workspace.posts(dataset), get_model(run.workspace, model)
    return {"slices": len(search_slices(source, stored, split, run.progress).found)}


def _rounds(kinds: Sequence[str], names: Sequence[str]) -> list[Floats]:
    """Telling terms and metadata get the first turn. Function words, shapes and clusters explain the rest."""
    plain = sklearn.feature_extraction.text.ENGLISH_STOP_WORDS
    telling, preference = np.zeros(len(names)), np.ones(len(names))
    for at, (kind, name) in enumerate(zip(kinds, names, strict=True)):
        stems = {word.partition("'")[0] for word in name.split() if not word.endswith("n't")}
        telling[at] = kind == "metadata" or (kind == "word" and not stems <= plain)
        preference[at] = _PHRASE if kind == "word" and " " in name else 1
    return [preference * telling, preference]


def _finer_kind(kind: str, name: str) -> str:
    if kind == "word" and " " in name:
        return "phrase"
    return "answer" if kind == "metadata" and name.startswith(ANSWER) else kind


def _named_sets(posts: Sequence[Post], min_posts: int) -> dict[str, Incidence]:
    return {
        "word": Incidence.of((words_and_pairs(post.text) for post in posts), min_posts=min_posts),
        "metadata": Incidence.of(metadata_facets(posts), min_posts=min_posts),
        "shape": Incidence.of(map(shape_facets, posts), min_posts=min_posts),
    }


def _training_counts(training: Sequence[Post]) -> dict[tuple[str, str], tuple[int, int]]:
    is_hate = np.array([post.label == 1 for post in training], dtype=np.bool_)
    return {
        (kind, name): (int(size), int(hate))
        for kind, sets in _named_sets(training, 3).items()
        for name, size, hate in zip(sets.names, sets.sizes, sets.count(is_hate), strict=True)
    }


def _key(model: StoredModel, split: SplitName | None) -> str:
    return f"weighted slices {model.id} {split}"


def _version(source: Posts, model: StoredModel) -> str:
    return f"{labels_version(source)} {model.threshold}"
