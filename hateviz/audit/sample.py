"""Draw a data set's audit sample, and read its labels with their weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from filelock import FileLock

from hateviz.audit import design
from hateviz.audit.store import sample as store
from hateviz.audit.store.sample import Drawn, count_after, drawn_posts, unanswered
from hateviz.core.filters import PostFilter
from hateviz.core.label_rules import decide, in_force
from hateviz.core.posts import Post
from hateviz.core.progress import Progress
from hateviz.core.tally import Flags, Floats, Ints
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.catalogue import active_model, list_models, profile_of
from hateviz.models.scoring import count_unscored, score_dataset

# Enough to tell a rate of one in ten within three points.
USUAL_SIZE = 400
# Of the posts that arrive together, this many can ever be drawn.
MOST_IN_LINE = 10_000
# Drawn posts never train, so a sample that nobody asked for stops at this share of its data set.
MOST_UNASKED = 0.2
_MOST_TO_SCORE_FIRST = 50_000
_REFERENCE_SCORES = 2000
_IDS_AT_ONCE = 5000


@dataclass(frozen=True, slots=True)
class Missing:
    """About this many `posts` are like drawn posts that were purged, of which the share `hate` were hate.

    Where people purge what the audit showed them, the posts left in the sample do not speak for these.
    """

    posts: float = 0.0
    error: float = 0.0
    hate: float = 0.0


@dataclass(frozen=True, slots=True)
class AuditLabels:
    """The drawn posts whose labels count, in step with their weights, bands and `held_out`.

    `declined` posts had their turn but were passed over, or left blank, unsure or tied. `weights` take them
    to be like the rest of their band. `all_weights` and `all_bands` assume nothing: they cover `posts` and
    then `declined`. `unreached` posts arrived after the last draw, which went up to `last_position`. `early`
    labels lie beyond posts that still wait.
    """

    posts: list[StoredPost]
    weights: Floats
    bands: Ints
    held_out: Flags
    declined: list[StoredPost]
    all_weights: Floats
    all_bands: Ints
    last_position: int
    unreached: int
    early: int
    missing: Missing

    @property
    def is_hate(self) -> Flags:
        return np.array([stored.post.label == 1 for stored in self.posts], np.bool_)


def waiting_audit(
    workspace: OpenWorkspace, source: Posts, at_least: int = 0, *, asked: bool = True
) -> list[str]:
    """The ids of the posts that wait for a blind label, after drawing more where too few do."""
    waiting = unanswered(source.db, source.dataset)
    if len(waiting) >= at_least:
        return waiting
    with audit_lock(workspace, source):
        _draw(workspace, source, at_least - len(unanswered(source.db, source.dataset)), asked)
    return unanswered(source.db, source.dataset)


def draw_audit(workspace: OpenWorkspace, source: Posts, more: int, *, asked: bool = True) -> int:
    """Returns how many posts it drew. Unless `asked`, it leaves posts until they have been scored."""
    with audit_lock(workspace, source):
        return _draw(workspace, source, more, asked)


def score_for_audit(workspace: OpenWorkspace, source: Posts, progress: Progress) -> None:
    """A draw among scored posts measures rare hate better, but is not worth hours of waiting."""
    if not list_models(workspace):
        return
    model, name = active_model(workspace), source.dataset.name
    unscored = count_unscored(workspace, model.name, name)
    if 0 < unscored <= _MOST_TO_SCORE_FIRST and profile_of(workspace, model).can.scores_new_posts:
        score_dataset(workspace, model.name, name, progress=progress)


def held_out_by_audit(workspace: OpenWorkspace) -> list[Post]:
    """Of every data set. Neither these nor their copies may train."""
    drawn = (each for dataset in workspace.datasets() for each in drawn_posts(workspace.posts(dataset)))
    return [each.stored.post for each in drawn if each.held_out]


def audit_labels(source: Posts) -> AuditLabels:
    """The audit sample's labels so far, each with the number of posts that it stands for."""
    drawn, strata = drawn_posts(source), store.strata_of(source.db, source.dataset)
    labels = [_label(each) for each in drawn]
    labelled = np.array([label is not None for label in labels], np.bool_)
    positions = np.array([each.stored.position for each in drawn], np.int64)
    purged = store.purged_from_line(source.db, source.dataset) if drawn else []
    old, new = (
        _weigh([each for each in strata if each.inherited == inherited], drawn, labelled, purged)
        for inherited in (True, False)
    )
    # Both samples speak for the posts that were there before an upgrade, each as far as it is precise.
    earlier = positions <= old.last_position
    sizes = design.effective_size(old.weights[0]), design.effective_size(new.weights[0] * earlier)
    trust = sizes[0] / (sum(sizes) or 1)
    weights, all_weights = trust * old.weights + np.where(earlier, 1 - trust, 1) * new.weights

    rows, declined = np.flatnonzero(weights), np.flatnonzero(all_weights * ~labelled)
    every = np.concatenate([rows, declined])
    band_of = {each.id: each.band for each in strata}
    bands = np.array([band_of[drawn[row].stratum_id] for row in every], np.int64)
    posts = [
        replace(drawn[row].stored, post=replace(drawn[row].stored.post, label=labels[row])) for row in every
    ]
    last_position = max(old.last_position, new.last_position)
    return AuditLabels(
        posts[: len(rows)],
        weights[rows],
        bands[: len(rows)],
        np.array([drawn[row].held_out for row in rows], np.bool_),
        declined=posts[len(rows) :],
        all_weights=all_weights[every],
        all_bands=bands,
        last_position=last_position,
        unreached=count_after(source.db, source.dataset, last_position),
        early=sum(drawn[row].held_out for row in np.flatnonzero(labelled & ~(old.in_turn | new.in_turn))),
        missing=new.missing,
    )


@dataclass(frozen=True, slots=True)
class _Weighed:
    """`weights` has a row in which only labelled posts count, and one in which the declined do too."""

    weights: Floats
    in_turn: Flags
    last_position: int = 0
    missing: Missing = Missing()


def filters_for(posts: Sequence[StoredPost]) -> list[PostFilter]:
    """Filters that together match these posts."""
    ids = tuple(each.post.id for each in posts)
    return [PostFilter(ids=ids[at : at + _IDS_AT_ONCE]) for at in range(0, len(ids), _IDS_AT_ONCE)]


def _weigh(
    strata: list[store.Stratum], drawn: list[Drawn], labelled: Flags, purged: list[store.PurgedDraw]
) -> _Weighed:
    """The posts of other strata get no weight."""
    number = {each.id: at for at, each in enumerate(strata)}
    theirs = [(row, each) for row, each in enumerate(drawn) if each.stratum_id in number]
    answered = np.array([_answered(each) for _, each in theirs], np.bool_)
    theirs = theirs[: design.in_turn(answered, np.array([each.held_out for _, each in theirs], np.bool_))]
    rows = [row for row, _ in theirs]
    weights, in_turn = np.zeros((2, len(drawn))), np.isin(np.arange(len(drawn)), rows)
    if not labelled[rows].any():
        return _Weighed(weights, in_turn)
    _, _, last_positions, band, posts, rate, since, last_key = map(np.array, zip(*strata, strict=True))
    purged = [each for each in purged if each.stratum_id in number]
    # Of a large arrival only a known share is in line, so a purged post there stands for several.
    gone = np.bincount([number[each.stratum_id] for each in purged], minlength=len(strata))
    gone = gone / np.minimum(1, rate * last_key)
    left = design.Strata(band, np.maximum(1e-6, posts - gone), rate, since, last_key)
    facts = [(number[each.stratum_id], each.rank, each.reach) for _, each in theirs]
    stratum, rank, reach = map(np.array, zip(*facts, strict=True))
    draws = design.Draws(stratum, rank, reach, labelled[rows])
    weights[0, rows], reached = design.weigh(left, draws)
    weights[1, rows] = design.weigh(left, replace(draws, labelled=np.ones(len(rows), np.bool_)))[0]
    chances = design.chances_of(left, draws)
    seen = [
        (1 / chance, each.label)
        for each in purged
        if each.rank is not None and each.rank <= rank[-1] and (chance := chances[number[each.stratum_id]])
    ]
    missing = _missing(seen, float(gone[reached].sum()))
    return _Weighed(weights, in_turn, int(last_positions[reached].max(initial=0)), missing)


def _missing(seen: list[tuple[float, int | None]], purged: float) -> Missing:
    """From the weight and label of each purged draw, if they stand for more purged posts than there are."""
    total, error = sum(w for w, _ in seen), math.sqrt(sum(w * (w - 1) for w, _ in seen))
    if total - purged <= 2 * error + 1e-6:
        return Missing()
    # A purged post with no label was most likely removed for being hate.
    return Missing(total - purged, error, sum(w for w, label in seen if label != 0) / total)


def _label(drawn: Drawn) -> int | None:
    return decide(None, {}, drawn.decisions).label if drawn.held_out else drawn.stored.post.label


def _answered(drawn: Drawn) -> bool:
    return bool(in_force(drawn.decisions))


def audit_lock(workspace: OpenWorkspace, source: Posts) -> FileLock:
    return workspace.lock(f"audit {source.dataset.id}")


def _draw(workspace: OpenWorkspace, source: Posts, more: int, asked: bool) -> int:
    if not asked:
        room = int(MOST_UNASKED * source.dataset.size) - store.count_held_out(source.db, source.dataset)
        more = min(more, room)
    if more <= 0:
        return 0
    _line_up(workspace, source, asked)
    return store.draw(source.db, source.dataset, more)


def _line_up(workspace: OpenWorkspace, source: Posts, with_unscored: bool) -> None:
    """Give the posts that have arrived their bands, from the active model's scores, and their keys."""
    db, dataset = source.db, source.dataset
    model = active_model(workspace) if list_models(workspace) else None
    if not (model or with_unscored):
        return
    arrived = store.newcomers(db, dataset, model, with_unscored=with_unscored)
    # An edited post has a late revision, so its score says nothing of the posts before that.
    while arrived and arrived[-1][1] is None and not with_unscored:
        arrived.pop()
    if not arrived:
        return
    reference = store.latest_scores(db, dataset, model, _REFERENCE_SCORES) if model else []
    positions = np.array([position for position, _ in arrived])
    scores = np.array([score for _, score in arrived], np.float64)
    own = scores[~np.isnan(scores)]
    bands = design.bands_of(scores, own if len(own) >= len(reference) else np.array(reference))
    keys = design.random_keys(bands, np.random.default_rng([int(workspace.uid, 16), positions[0]]))
    last_key = float(np.sort(keys)[MOST_IN_LINE]) if len(keys) > MOST_IN_LINE else 1.0
    strata = []
    for band in np.unique(bands).tolist():
        kept = (bands == band) & (keys < last_key)
        fields = {"band": band, "posts": int((bands == band).sum()), "rate": float(design.RATES[band])}
        fields |= {"last_position": int(positions[-1]), "last_key": last_key}
        strata.append((fields, dict(zip(positions[kept].tolist(), keys[kept].tolist(), strict=True))))
    store.line_up(db, dataset, strata)
