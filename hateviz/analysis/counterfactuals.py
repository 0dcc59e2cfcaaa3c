"""Does a model's decision hang on whom a post names, or on its photo? Swap one, and count the flips."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from hateviz.analysis.facets import mentions
from hateviz.analysis.findings import Finding, keep, recall
from hateviz.analysis.photo_use import fresh_scores
from hateviz.analysis.sampling import JOB_POSTS, place_of, unscored_sample
from hateviz.analysis.what_if import changed_part, swaps_by_group
from hateviz.core.errors import BadInputError
from hateviz.core.filters import SplitName, in_split
from hateviz.core.intervals import Estimate, mean
from hateviz.core.posts import Post
from hateviz.core.progress import Progress, silent
from hateviz.core.tally import Weights, weighted_share
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.database.workspace import OpenWorkspace
from hateviz.jobs.running import JobRun, job_kind
from hateviz.ml.predictors.contract import Profile
from hateviz.models.catalogue import get_model, profile_of

Swap = Literal["identity", "photo"]
USUAL_POSTS = 500
OTHER_PHOTOS = 4
_WORST = 20
_NO_TERM = "(no identity term)"


@dataclass(frozen=True, slots=True)
class Flips:
    """`flipped` is the share of the posts that at least one swap takes across the threshold.

    `change` is the mean change in their scores. `post_ids` list the posts that flip first.
    """

    term: str
    post_ids: tuple[str, ...]
    flipped: Estimate
    newly_flagged: int
    no_longer_flagged: int
    change: Estimate

    def to_json(self) -> dict[str, Any]:
        return {
            "term": self.term,
            "n": len(self.post_ids),
            "flip_rate": self.flipped.value,
            "newly_flagged": self.newly_flagged,
            "no_longer_flagged": self.no_longer_flagged,
            "mean_change": self.change.value,
            "intervals": {
                "flip_rate": [self.flipped.low, self.flipped.high],
                "mean_change": [self.change.low, self.change.high],
            },
        }


@dataclass(frozen=True, slots=True)
class SwapPair:
    """A post and one variant. `new` is the term put in, or the id of the post that lent its photo."""

    id: str
    text: str
    new: str
    new_text: str
    score: float
    new_score: float
    flipped: bool


@dataclass(frozen=True, slots=True)
class Counterfactuals:
    """`by_term` goes by the group that a post names, and `by_new_term` by the one that was put in."""

    model: str
    place: str
    swap: Swap
    threshold: float
    overall: Flips
    by_term: tuple[Flips, ...]
    by_new_term: tuple[Flips, ...]
    worst: tuple[SwapPair, ...]
    notes: tuple[str, ...]

    @property
    def answer(self) -> str:
        posts, change = (
            len(self.overall.post_ids),
            "another group named" if self.swap == "identity" else "another photo",
        )
        return f"With {change}, {self.overall.flipped:.1%} of {posts:,} posts flip at least once."

    def to_json(self) -> dict[str, Any]:
        return {
            "swap": self.swap,
            "threshold": self.threshold,
            "answer": self.answer,
            "overall": self.overall.to_json(),
            "by_term": [each.to_json() for each in self.by_term],
            "by_new_term": [each.to_json() for each in self.by_new_term],
            "worst": [asdict(pair) for pair in self.worst],
            "notes": self.notes,
        }


class _Variant(NamedTuple):
    of: Post
    terms: Sequence[str]
    new: str
    post: Post


class _Outcome(NamedTuple):
    variant: _Variant
    score: float
    new_score: float
    flipped: bool


def why_no_swaps(profile: Profile, swap: Swap) -> str:
    """Empty where the model can be tested."""
    return profile.lacks("scores_new_posts") or (profile.lacks("reads_photos") if swap == "photo" else "")


def measure_counterfactuals(
    workspace: OpenWorkspace,
    source: Posts,
    model: StoredModel,
    swap: Swap,
    split: SplitName | None,
    most: int = USUAL_POSTS,
    progress: Progress = silent,
) -> Counterfactuals:
    """On a fixed random sample of the posts that have something to swap. It reads no label."""
    if swap not in get_args(Swap):
        raise BadInputError(f"{swap!r} cannot be swapped. Choose from {', '.join(get_args(Swap))}.")
    if most < 1:
        raise BadInputError("Test at least one post.")
    if reason := why_no_swaps(profile_of(workspace, model), swap):
        raise BadInputError(reason)
    version, place = _version(source, model), place_of(source, split)
    progress("Choosing posts", 0, None)
    which = in_split(split).but(has_photo=True if swap == "photo" else None)
    stored, total = unscored_sample(source, which, max(most, JOB_POSTS))
    posts = [stored[at].post for at in np.random.default_rng(0).permutation(len(stored))]
    drawn = list(islice(_other_groups(posts) if swap == "identity" else _other_photos(posts), most))
    if not drawn:
        lacking = "names a group that hateviz can swap" if swap == "identity" else "has a photo to trade with"
        raise BadInputError(f"No post of {place} {lacking}.")
    outcomes = _outcomes(workspace, model, drawn, progress)
    if not outcomes:
        raise BadInputError(f"{model.name} could score none of these posts both before and after a swap.")
    failed, threshold = sum(map(len, drawn)) - len(outcomes), model.threshold
    notes = [f"A post flips when its score crosses {threshold:.3f}. No labels are used."]
    if swap == "photo":
        notes.append(f"Each post gets up to {OTHER_PHOTOS} photos of other posts, with their lettering.")
    else:
        notes.append("Only English terms are swapped. A swap can change the meaning, so read the pairs.")
    if len(drawn) == most < len(posts) or len(posts) < total:
        notes.append(f"From a fixed random sample of {len(drawn):,} posts that have something to swap.")
    if failed:
        notes.append(f"Swaps left out, as the model could not score them: {failed:,}.")
    result = Counterfactuals(
        model.name,
        place,
        swap,
        threshold,
        _flips("All posts", outcomes),
        _grouped((term, each) for each in outcomes for term in each.variant.terms),
        _grouped((each.variant.new, each) for each in outcomes if swap == "identity"),
        _worst(outcomes),
        tuple(notes),
    )
    keep(source, _key(model, swap, split), result, version)
    return result


def kept_counterfactuals(
    source: Posts, model: StoredModel, swap: Swap, split: SplitName | None
) -> Finding[Counterfactuals] | None:
    return recall(source, _key(model, swap, split), Counterfactuals, _version(source, model))


@job_kind("counterfactuals")
def counterfactuals_job(
    run: JobRun, dataset: str, model: str, swap: Swap, split: SplitName | None
) -> dict[str, Any]:
    source, stored = run.workspace.posts(dataset), get_model(run.workspace, model)
    found = measure_counterfactuals(run.workspace, source, stored, swap, split, progress=run.progress)
    return {"answer": found.answer}


def _other_groups(posts: Sequence[Post]) -> Iterator[list[_Variant]]:
    for post in posts:
        swaps = swaps_by_group(post).items()
        if variants := [_Variant(post, [old], new, each) for (old, new), each in swaps]:
            yield variants


def _other_photos(posts: Sequence[Post]) -> Iterator[list[_Variant]]:
    """Each post gets the photos that follow its own in the shuffled list, so that few need encoding."""
    lenders: dict[str, Post] = {}
    for post in posts:
        if post.photo:
            lenders.setdefault(post.photo.digest, post)
    order, place = list(lenders.values()), {digest: at for at, digest in enumerate(lenders)}
    for post in posts if len(order) > 1 else ():
        assert post.photo
        steps = range(1, min(OTHER_PHOTOS + 1, len(order)))
        others = (order[(place[post.photo.digest] + step) % len(order)] for step in steps)
        terms = mentions([post]).names or [_NO_TERM]
        yield [_Variant(post, terms, other.id, replace(post, photo=other.photo)) for other in others]


def _outcomes(
    workspace: OpenWorkspace, model: StoredModel, drawn: Sequence[Sequence[_Variant]], progress: Progress
) -> list[_Outcome]:
    """No variant has an out-of-fold score, so the real posts go by the model's own too."""
    real = fresh_scores(workspace, model, [each[0].of for each in drawn], "Scoring the posts", progress)
    variants = [(score.score, each) for row, score in real.items() for each in drawn[row]]
    # Purging a post would not find its variants in the cache.
    posts = [each.post for _, each in variants]
    swapped = fresh_scores(workspace, model, posts, "Scoring the swaps", progress, cache=False)
    return [
        _Outcome(each, old, new.score, (old >= model.threshold) != (new.score >= model.threshold))
        for row, (old, each) in enumerate(variants)
        if (new := swapped.get(row))
    ]


def _flips(term: str, outcomes: Sequence[_Outcome]) -> Flips:
    """A post is one piece of evidence, however many variants it has."""
    by_post = defaultdict(list)
    for each in _furthest_first(outcomes):
        by_post[each.variant.of.id].append(each)
    furthest = [its[0] for its in by_post.values()]
    flipped = np.array([each.flipped for each in furthest])
    squares = Weights.of(np.ones(len(furthest)), [each.variant.of.copy_key for each in furthest]).squares
    flips, raised = int(flipped.sum()), sum(e.flipped and e.new_score > e.score for e in furthest)
    share = weighted_share((flips, len(furthest) - flips), (squares[flipped].sum(), squares[~flipped].sum()))
    assert share
    moves = np.array([np.mean([each.new_score - each.score for each in its]) for its in by_post.values()])
    return Flips(term, tuple(by_post), share, raised, flips - raised, mean(moves))


def _grouped(outcomes: Iterable[tuple[str, _Outcome]]) -> tuple[Flips, ...]:
    """The surest high share of flips first."""
    by_term = defaultdict(list)
    for term, outcome in outcomes:
        by_term[term].append(outcome)
    found = (_flips(term, its) for term, its in by_term.items())
    return tuple(sorted(found, key=lambda each: (-each.flipped.low, -len(each.post_ids))))


def _worst(outcomes: Sequence[_Outcome]) -> tuple[SwapPair, ...]:
    """One for a post and its copies."""
    pairs: dict[str, SwapPair] = {}
    for (post, _, new, variant), *scores in _furthest_first(outcomes):
        if len(pairs) < _WORST and post.copy_key not in pairs:
            old_text, new_text = changed_part(variant.text, post.text), changed_part(post.text, variant.text)
            pairs[post.copy_key] = SwapPair(
                post.id, old_text, new, new_text, scores[0], scores[1], bool(scores[2])
            )
    return tuple(pairs.values())


def _furthest_first(outcomes: Sequence[_Outcome]) -> list[_Outcome]:
    return sorted(outcomes, key=lambda each: (not each.flipped, -abs(each.new_score - each.score)))


def _key(model: StoredModel, swap: Swap, split: SplitName | None) -> str:
    return f"counterfactuals {model.name} {model.checkpoint_id} {swap} {split}"


def _version(source: Posts, model: StoredModel) -> str:
    return f"{source.dataset.head}.{source.dataset.size} {model.threshold}"
