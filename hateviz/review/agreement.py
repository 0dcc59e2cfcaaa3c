"""How far reviewers agree beyond chance, on the main label and on the label scheme's questions."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import krippendorff
import numpy as np

from hateviz.core.answers import choices_in
from hateviz.core.label_rules import answers_under
from hateviz.core.lazy import scipy, sklearn
from hateviz.core.scheme import Kind, Question, ever_asked
from hateviz.database.posts.reading import Posts
from hateviz.review.store import team as store
from hateviz.review.store.schemes import scheme_versions

# A post with this many voters makes thousands of pairs.
MOST_PAIRED = 100
# No figure about the team or a reviewer is given from fewer.
FEWEST_POSTS = 20
MEASURES = {
    Kind.YES_NO: "nominal",
    Kind.ONE: "nominal",
    Kind.SCALE: "ordinal",
    Kind.ANY: "Jaccard distance between sets",
    Kind.MARKS: "nominal, word by word",
}


@dataclass(frozen=True, slots=True)
class Pair:
    """Two reviewers, on the posts that both voted on. Kappa is None if every vote was the same."""

    first: str
    second: str
    posts: int
    same: float | None
    kappa: float | None


@dataclass(frozen=True, slots=True)
class Agreement:
    """Figures over the posts with at least two votes. Alpha is None if every vote was the same.

    Where a post has more than `MOST_PAIRED` voters, only that many of the most active reviewers are paired.
    `unpaired` counts the others.
    """

    posts: int
    unanimous: int
    alpha: float | None
    pairs: tuple[Pair, ...]
    unpaired: int = 0


def agreement(votes: Iterable[tuple[Hashable, str, int]]) -> Agreement:
    """Krippendorff's alpha and each pair's Cohen's kappa, from (post, reviewer, label) triples."""
    by_post: defaultdict[Hashable, dict[str, int]] = defaultdict(dict)
    for post, reviewer, label in votes:
        by_post[post][reviewer] = label
    shared = [labels for labels in by_post.values() if len(labels) > 1]
    if not shared:
        return Agreement(0, 0, None, ())

    yes = np.array([sum(labels.values()) for labels in shared])
    counts = np.column_stack([np.array([len(labels) for labels in shared]) - yes, yes])
    alpha = None
    if counts.sum(axis=0).all():
        alpha = float(krippendorff.alpha(value_counts=counts, level_of_measurement="nominal"))
    active = Counter(reviewer for labels in shared for reviewer in labels)
    most = MOST_PAIRED if max(map(len, shared)) > MOST_PAIRED else None
    paired = sorted(sorted(active, key=lambda name: (-active[name], name))[:most])
    pairs = tuple(_pairs(shared, paired))
    return Agreement(
        len(shared), int((counts.min(axis=1) == 0).sum()), alpha, pairs, len(active) - len(paired)
    )


@dataclass(frozen=True, slots=True)
class AnswerAgreement:
    """Over the posts with at least two answers. Alpha is None if they were all the same."""

    question: str
    kind: Kind
    measure: str
    posts: int
    unanimous: int
    alpha: float | None


def answer_agreement(question: Question, answered: Sequence[tuple[str, Sequence[Any]]]) -> AnswerAgreement:
    """`answered` has each post's text, and the answer of each reviewer who gave one."""
    fitting = ((text, [each for each in given if question.allows(each)]) for text, given in answered)
    posts = [_units(question, text, given) for text, given in fitting if len(given) > 1]
    unanimous = sum(all(len(set(unit)) == 1 for unit in units) for units in posts)
    alpha = _alpha(question, [unit for units in posts for unit in units])
    return AnswerAgreement(
        question.name, question.kind, MEASURES[question.kind], len(posts), unanimous, alpha
    )


def team_agreement(source: Posts) -> Agreement:
    """Over each reviewer's standing vote on the main label. A figure from too few posts is None."""
    votes = store.shared_votes(source)
    found = agreement((revision, vote.reviewer, vote.label or 0) for revision, vote in votes)
    pairs = (
        each if each.posts >= FEWEST_POSTS else replace(each, same=None, kappa=None) for each in found.pairs
    )
    return replace(found, alpha=found.alpha if found.posts >= FEWEST_POSTS else None, pairs=tuple(pairs))


def agreement_on_answers(source: Posts) -> list[AnswerAgreement]:
    """For each question that the label scheme has ever had, over each reviewer's standing answer.

    Alpha is None where there are too few posts.
    """
    questions = ever_asked(scheme_versions(source))
    if_hate = {name for name, question in questions.items() if question.only_if_hate}
    given: dict[str, dict[int, list[Any]]] = {name: defaultdict(list) for name in questions}
    for revision, vote in store.shared_votes(source) if questions else ():
        for name, answer in answers_under(vote.label, vote.answers, if_hate).items():
            given.get(name, defaultdict(list))[revision].append(answer)
    texts = store.texts_of(source.db, list({revision for each in given.values() for revision in each}))
    found = (
        answer_agreement(question, [(texts[revision], each) for revision, each in given[name].items()])
        for name, question in questions.items()
    )
    return [each if each.posts >= FEWEST_POSTS else replace(each, alpha=None) for each in found]


def _pairs(shared: list[dict[str, int]], names: list[str]) -> Iterator[Pair]:
    """Every pair's two-by-two table comes from a product of sparse matrices of posts by reviewers."""
    number = {name: at for at, name in enumerate(names)}
    cells = [
        (post, number[name], label)
        for post, labels in enumerate(shared)
        for name, label in labels.items()
        if name in number
    ]
    post, reviewer, label = np.array(cells).T
    voted, yes = (
        scipy.sparse.csr_array((values, (post, reviewer)), shape=(len(shared), len(names)))
        for values in (np.ones_like(label), label)
    )
    both = scipy.sparse.triu(voted.T @ voted, k=1).tocsr().sorted_indices().tocoo()
    if not both.nnz:
        return
    counts = (
        (left.T @ right)[both.row, both.col] for left, right in ((yes, voted), (voted, yes), (yes, yes))
    )
    columns = (each.tolist() for each in (both.row, both.col, both.data, *counts))
    for first, second, posts, first_yes, second_yes, both_yes in zip(*columns, strict=True):
        differ = first_yes + second_yes - 2 * both_yes
        by_chance = (first_yes * (posts - second_yes) + second_yes * (posts - first_yes)) / posts
        kappa = 1 - differ / by_chance if by_chance else None
        yield Pair(names[first], names[second], posts, (posts - differ) / posts, kappa)


def _units(question: Question, text: str, given: Sequence[Any]) -> list[list[Hashable]]:
    """What each reviewer said of each thing that was judged: the post, or each of its words."""
    if question.kind is Kind.MARKS:
        words = (word.span() for word in re.finditer(r"\S+", text))
        return [[any(a < end and start < b for a, b in marks) for marks in given] for start, end in words]
    if question.kind is Kind.ANY:
        return [[tuple(name in answer for name in question.options) for answer in given]]
    return [[question.options.index(choices_in(answer)[0]) for answer in given]]


def _alpha(question: Question, units: list[list[Any]]) -> float | None:
    values = sorted({value for unit in units for value in unit})
    if len(values) < 2:
        return None
    if question.kind is Kind.ANY:
        return _set_alpha(units, values)
    counts = np.array([[unit.count(value) for value in values] for unit in units])
    if question.kind is Kind.SCALE:
        return float(krippendorff.alpha(value_counts=counts, level_of_measurement="ordinal"))
    return float(krippendorff.alpha(value_counts=counts, level_of_measurement="nominal"))


def _set_alpha(units: list[list[Any]], values: list[Any]) -> float:
    # krippendorff builds an array of units × values × values, and there can be hundreds of different sets.
    distances = sklearn.metrics.pairwise_distances(np.array(values), metric="jaccard")
    number = {value: at for at, value in enumerate(values)}
    coded = [[number[value] for value in unit] for unit in units]
    tallies = (np.unique(unit, return_counts=True) for unit in coded)
    observed = sum(each @ distances[np.ix_(at, at)] @ each / (each.sum() - 1) for at, each in tallies)
    seen = Counter(value for unit in coded for value in unit)
    totals = np.array([seen[at] for at in range(len(values))])
    return float(1 - observed * (totals.sum() - 1) / (totals @ distances @ totals))
