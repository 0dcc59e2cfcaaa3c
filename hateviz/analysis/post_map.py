"""A map on which posts with similar texts or photos lie close together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from hateviz.analysis.clusters import Embedder, Vectors, reduce
from hateviz.analysis.findings import Finding, keep, recall
from hateviz.analysis.sampling import place_of, sample_note, unscored_sample
from hateviz.core.errors import BadInputError
from hateviz.core.filters import OUTCOME_NAMES, SplitName, in_split
from hateviz.core.lazy import sklearn
from hateviz.core.posts import LABEL_NAMES, Post
from hateviz.core.progress import Progress, silent
from hateviz.core.tally import Floats
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.jobs.running import JobRun, job_kind

MapBy = Literal["text", "photo"]
Colour = Literal["label", "error", "tag"]
MAP_POSTS = 5000
_FEWEST = 5
_MOST_TAGS = 6
HATE_GROUP, NOT_HATE_GROUP = (LABEL_NAMES[label].capitalize() for label in (1, 0))
FLAGGED, MISSED = (OUTCOME_NAMES[outcome].capitalize() for outcome in ("fp", "fn"))
UNLABELLED, RIGHT, UNJUDGED, UNTAGGED = "No label", "Right", "No label or no score", "No tag"


@dataclass(frozen=True, slots=True)
class MapLayout:
    """Each post's place by its id. It holds no text and no label, so it outlasts a day of reviewing.

    The posts are a sample where they are fewer than the `total`.
    """

    by: MapBy
    place: str
    points: dict[str, tuple[float, float]]
    total: int


@dataclass(frozen=True, slots=True)
class MapPoint:
    """`group` gives its colour, and `score` is that of the map's model, if it has one."""

    id: str
    x: float
    y: float
    group: str
    text: str
    score: float | None


@dataclass(frozen=True, slots=True)
class PostMap:
    """A layout with today's labels, errors or tags."""

    by: MapBy
    place: str
    colour: Colour
    points: Sequence[MapPoint]
    total: int

    @property
    def sampled(self) -> bool:
        return len(self.points) < self.total

    @property
    def notes(self) -> list[str]:
        about = f"Posts that lie close have a similar {self.by}. Longer distances and the axes mean nothing."
        return [about, *sample_note(len(self.points), self.total)]

    def to_json(self) -> dict[str, Any]:
        points = [{"id": p.id, "x": p.x, "y": p.y, "group": p.group} for p in self.points]
        return {
            "by": self.by,
            "colour": self.colour,
            "total": self.total,
            "points": points,
            "notes": self.notes,
        }


def lay_out(source: Posts, by: MapBy, split: SplitName | None, progress: Progress = silent) -> MapLayout:
    """By t-SNE of the default encoders' vectors, on a fixed sample of about `MAP_POSTS` at most."""
    if by not in get_args(MapBy):
        raise BadInputError(f"A map cannot go by {by!r}. Choose from {', '.join(get_args(MapBy))}.")
    version, place = _version(source), place_of(source, split)
    which = in_split(split).but(has_photo=True if by == "photo" else None)
    stored, total = unscored_sample(source, which, MAP_POSTS)
    posts = [part for each in stored if (part := _part(each.post, by))]
    if len(posts) < _FEWEST:
        raise BadInputError(f"A map needs {_FEWEST} posts with a {by}, and {place} has {len(posts)}.")
    embedder = Embedder(progress)
    if (vectors := embedder.vectors(posts).get(by)) is None:
        raise BadInputError(" ".join(embedder.notes))
    progress("Placing the posts", 0, None)
    points = {post.id: (x, y) for post, (x, y) in zip(posts, flatten(vectors).round(4).tolist(), strict=True)}
    layout = MapLayout(by, place, points, total if len(stored) < total else len(posts))
    keep(source, _key(by, split), layout, version)
    return layout


def flatten(vectors: Vectors) -> Floats:
    """Two numbers from about 0 to 1 for each row. Copies are placed once, and then moved a little apart."""
    distinct, row_of = np.unique(vectors, axis=0, return_inverse=True)
    places = np.eye(len(distinct), 2)
    if len(distinct) > 3:
        perplexity = min(30, (len(distinct) - 1) / 3)
        places = sklearn.manifold.TSNE(perplexity=perplexity, max_iter=500, random_state=0).fit_transform(
            reduce(distinct)
        )
    places = (places - places.min(axis=0)) / (np.ptp(places, axis=0).max() or 1)
    copied = np.bincount(row_of)[row_of, None] > 1
    return np.asarray(
        places[row_of] + copied * np.random.default_rng(0).normal(0, 0.004, (len(row_of), 2)), np.float64
    )


def check_colour(colour: Colour, model: object) -> None:
    if colour not in get_args(Colour):
        raise BadInputError(f"A map has no colours by {colour!r}. Choose from {', '.join(get_args(Colour))}.")
    if colour == "error" and not model:
        raise BadInputError("Name the model whose errors should colour the map.")


def coloured(source: Posts, layout: MapLayout, colour: Colour, model: StoredModel | None) -> PostMap:
    """From stored scores. A post that has gone since the layout was made is left out."""
    found = source.by_id(list(layout.points), model=model.name if model else None).values()
    tags = [tag for tag, _ in Counter(tag for each in found for tag in each.tags).most_common(_MOST_TAGS)]

    def group(stored: StoredPost) -> str:
        label = stored.post.label
        if colour == "label":
            return {1: HATE_GROUP, 0: NOT_HATE_GROUP, None: UNLABELLED}[label]
        if colour == "tag":
            rarest = next((f"Tag: {tag}" for tag in reversed(tags) if tag in stored.tags), None)
            return rarest or ("Other tags" if stored.tags else UNTAGGED)
        if model is None or label is None or stored.score is None:
            return UNJUDGED
        return RIGHT if (stored.score >= model.threshold) == label else MISSED if label else FLAGGED

    points = [MapPoint(e.post.id, *layout.points[e.post.id], group(e), e.post.text, e.score) for e in found]
    return PostMap(layout.by, layout.place, colour, points, layout.total - len(layout.points) + len(points))


def kept_layout(source: Posts, by: MapBy, split: SplitName | None) -> Finding[MapLayout] | None:
    return recall(source, _key(by, split), MapLayout, _version(source))


@job_kind("map")
def map_job(run: JobRun, dataset: str, by: MapBy, split: SplitName | None) -> dict[str, Any]:
    return {"posts": len(lay_out(run.workspace.posts(dataset), by, split, run.progress).points)}


def _part(post: Post, by: MapBy) -> Post | None:
    """The post with only what the map goes by, so that nothing else is encoded."""
    if by == "text":
        return replace(post, photo=None) if post.text.strip() else None
    return replace(post, text="") if post.photo and post.photo.path.exists() else None


def _key(by: MapBy, split: SplitName | None) -> str:
    return f"map {by} {split}"


def _version(source: Posts) -> str:
    return f"{source.dataset.head}.{source.dataset.size}"
