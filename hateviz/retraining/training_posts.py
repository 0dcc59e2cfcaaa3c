"""Decide which of a workspace's posts train a model, and which choose its epoch and threshold."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hateviz.audit.sample import audit_labels, held_out_by_audit
from hateviz.core.errors import BadInputError, DownloadError, WorkspaceError
from hateviz.core.filters import LABELLED_TRAINING, PostFilter
from hateviz.core.lazy import scipy
from hateviz.core.posts import LABEL_NAMES, Post, Split, repeats, side_keys
from hateviz.core.progress import Progress
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.database.posts.samples import held_out_copies, move_to_dev, sample_posts
from hateviz.database.workspace import OpenWorkspace
from hateviz.ml.predictors.registry import load
from hateviz.ml.training.selection import ONE_SIDED, Selection
from hateviz.ml.training.stream import Stream
from hateviz.models.catalogue import active_model, folder_of, list_models, profile_of
from hateviz.promotion.store import case_keys
from hateviz.review import schemes

DEV_SHARE = 0.15
MOST_DEV_POSTS = 2000
# Below these, a dev split is too small to choose anything, and its labels are better spent on training.
FEWEST_TO_DRAW_DEV = 50
FEWEST_TO_DRAW_DEV_WHEN_CONTINUING = 500
# Reviewers label what a model's queue serves them, so a few of their labels are no sample of the data set.
FEWEST_REVIEWED_TO_DRAW_DEV = 2000
STREAM_POSTS = 2000
# Near copies weigh as one post together, so more of them would only make training slow.
MOST_NEAR_COPIES = 200
_POSTS_A_LABEL, _WRONG_TO_RIGHT, _BY_CHANCE = 20, 2, 0.01

_OUTSIDE_TEST = PostFilter(splits=("train", "dev", "none"))


@dataclass(slots=True)
class TrainingPosts:
    train: list[Post] = field(default_factory=list)
    dev: list[Post] = field(default_factory=list)
    detail_labels: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def training_posts(workspace: OpenWorkspace, sources: Sequence[Posts], *, continuing: bool) -> TrainingPosts:
    """With current labels. A data set that has no dev split gets one here, and keeps it."""
    fewest = FEWEST_TO_DRAW_DEV_WHEN_CONTINUING if continuing else FEWEST_TO_DRAW_DEV
    barred, found = _barred(workspace), TrainingPosts()
    for source in sources:
        name = source.dataset.name
        with workspace.lock(f"import {name}"):
            labelled = source.all(_OUTSIDE_TEST.but(labels=(0, 1)))
            why_not = [barred.get(stored.post.copy_key) for stored in labelled]
            kept = [stored for stored, reason in zip(labelled, why_not, strict=True) if not reason]
            counts = repeats([stored.post for stored in kept])
            kept = [stored for stored, count in zip(kept, counts, strict=True) if count < MOST_NEAR_COPIES]
            why_not += ["further near copies"] * (len(counts) - len(kept))
            many = len(kept) >= FEWEST_REVIEWED_TO_DRAW_DEV
            unchosen = [stored for stored in kept if many or stored.original_label is not None]
            if len(unchosen) >= fewest and not any(stored.post.split is Split.DEV for stored in labelled):
                found.notes.append(
                    f"{name} had no dev split, so {_draw_dev(source, unchosen):,} posts became one."
                )
        found.notes += [
            f"Left out of {name} as {reason}: {count:,}."
            for reason, count in Counter(why_not).items()
            if reason
        ]
        sides = list(zip(side_keys([stored.post for stored in kept]), kept, strict=True))
        drawn = {side for side, stored in sides if stored.post.split is not stored.given_split}
        prepared = schemes.for_training(source)
        for side, stored in sides:
            in_dev = stored.post.split is Split.DEV or side in drawn
            (found.dev if in_dev else found.train).append(prepared(stored.post))
        found.detail_labels = list(dict.fromkeys([*found.detail_labels, *schemes.outputs_of(source)]))
    return found


def labels_needed(workspace: OpenWorkspace, sources: Sequence[Posts], *, continuing: bool) -> str | None:
    """What must be labelled before these data sets can train a model, or None if they can now."""
    barred = case_keys(workspace.db) | {post.copy_key for post in held_out_by_audit(workspace)}

    def has(label: int) -> bool:
        batches = (
            batch
            for each in sources
            for batch in each.batches(LABELLED_TRAINING.but(labels=(label,)), size=50)
        )
        free = ({stored.post.copy_key for stored in batch} - barred for batch in batches)
        return any(keys - held_out_copies(workspace.db, keys) for keys in free)

    lacking, names = (
        [label for label in (1, 0) if not has(label)],
        ", ".join(each.dataset.name for each in sources),
    )
    if len(lacking) == 2:
        return (
            f"There are no labelled posts to train on in {names}. Label some on the Review page, or import "
            "labels. Test, dev and audit posts never train, so their labels do not count."
        )
    if lacking and not continuing:
        return (
            f"All the training posts of {names} have the same label. A new model needs some that are "
            f'"{LABEL_NAMES[lacking[0]]}" too. Label some, or continue from an existing model.'
        )
    return None


def mostly_unlabelled(sources: Sequence[Posts]) -> bool:
    """Then somebody chose the posts that have a label."""
    labelled = sum(source.count(_OUTSIDE_TEST.but(labels=(0, 1))) for source in sources)
    return 2 * labelled < sum(source.count(_OUTSIDE_TEST) for source in sources)


def check_fair(workspace: OpenWorkspace, sources: Sequence[Posts]) -> None:
    """Refuse to train afresh on labels that were picked against the active model, as its errors are."""
    if not (mostly_unlabelled(sources) and list_models(workspace)):
        return
    active = active_model(workspace)
    share = min(1.0, STREAM_POSTS / max(1, sum(source.count(LABELLED_TRAINING) for source in sources)))
    which = LABELLED_TRAINING.but(model=active.name)
    scored = [each.stored for source in sources for each in sample_posts(source, which, share)]
    scored = [
        each for each, count in zip(scored, repeats([s.post for s in scored]), strict=True) if not count
    ]
    scores, labels = [each.score or 0 for each in scored], [each.post.label or 0 for each in scored]
    if scored and Selection.of(scores, labels, active.threshold).bias > ONE_SIDED:
        raise BadInputError(
            "These labels are too one-sided to train a model afresh. Most posts have none, and the rest "
            f"lean to the errors of {active.name} or to one label. A new model would learn that leaning. "
            f"Continue from {active.name}, which is safe with any labels, or label posts drawn at random."
        )


def check_not_errors(
    workspace: OpenWorkspace, train: Sequence[Post], device: str, progress: Progress
) -> None:
    """Refuse to train afresh on a file of the active model's errors, in which every post has a label.

    A model that is of no use for a task is right by chance. Only picking its errors makes it far worse.
    """
    active = active_model(workspace)
    profile = profile_of(workspace, active)
    if profile.sends_posts_to or not profile.can.scores_new_posts:
        return
    table = []
    for label in (1, 0):
        posts = sorted((post for post in train if post.label == label), key=lambda post: post.content_key)
        try:
            found = load(folder_of(workspace, active), device).predict(posts[:_POSTS_A_LABEL], progress)
        except (DownloadError, WorkspaceError):  # Training afresh must not need a model that cannot run here.
            return
        flags = [each.score.score >= active.threshold for each in found if each.score]
        table.append((sum(flags), len(flags) - sum(flags)))
    (caught, missed), (false_flags, passed) = table
    mostly_wrong = missed > _WRONG_TO_RIGHT * caught and false_flags > _WRONG_TO_RIGHT * passed
    if mostly_wrong and scipy.stats.fisher_exact(table, "less").pvalue < _BY_CHANCE:
        raise BadInputError(
            f"These labels are too one-sided to train a model afresh. {active.name} disagrees with "
            f"{missed + false_flags} of {sum(map(sum, table))} that were tried, so they look like its errors "
            f"and a new model would learn its opposite. Continue from {active.name}, which is safe with any "
            "labels, or add posts drawn at random. Check also that 1 means hate."
        )


def stream_of(workspace: OpenWorkspace, sources: Sequence[Posts], seed: int) -> Stream:
    """What the data sets are like, whatever was chosen for labelling: random posts and audit labels."""
    tests = held_out_copies(workspace.db) | case_keys(workspace.db)
    # One share for all, and a large one, so that what is left without the copies is still enough.
    share = min(1.0, 2 * STREAM_POSTS / max(1, sum(source.count(_OUTSIDE_TEST) for source in sources)))
    sampled = (each.stored.post for source in sources for each in sample_posts(source, _OUTSIDE_TEST, share))
    pool = sorted((post for post in sampled if post.copy_key not in tests), key=lambda post: post.content_key)
    audited = [
        (stored.post, float(weight))
        for labels in map(audit_labels, sources)
        for stored, weight in zip(labels.posts, labels.weights, strict=True)
        if stored.post.copy_key not in tests
    ]
    posts = random.Random(seed).sample(pool, min(len(pool), STREAM_POSTS))
    return Stream(posts, [post for post, _ in audited], [weight for _, weight in audited], _barred(workspace))


def _barred(workspace: OpenWorkspace) -> dict[str, str]:
    """The copy keys that may neither train nor be in dev, each with the reason."""
    audit = dict.fromkeys(
        (post.copy_key for post in held_out_by_audit(workspace)), "audit posts or their copies"
    )
    cases = dict.fromkeys(case_keys(workspace.db), "must-pass cases or their copies")
    return cases | audit | dict.fromkeys(held_out_copies(workspace.db), "copies of test posts")


def _draw_dev(source: Posts, labelled: Sequence[StoredPost]) -> int:
    groups: dict[str, list[StoredPost]] = defaultdict(list)
    for side, stored in zip(side_keys([each.post for each in labelled]), labelled, strict=True):
        groups[side].append(stored)
    share = min(DEV_SHARE, MOST_DEV_POSTS / len(labelled))
    room = {
        label: math.floor(share * sum(stored.post.label == label for stored in labelled)) for label in (0, 1)
    }
    chosen = []
    # The keys are digests, so this order is a random one.
    for _, group in sorted(groups.items()):
        label = group[0].post.label or 0
        if len(group) <= room[label]:
            room[label] -= len(group)
            chosen += group
    move_to_dev(source.db, source.dataset, [stored.revision_id for stored in chosen])
    for stored in chosen:
        stored.post = replace(stored.post, split=Split.DEV)
    return len(chosen)
