"""The queues that every data set has, those that people make, and a list of a queue's next posts."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from hateviz.analysis.thresholds import Use
from hateviz.audit.sample import score_for_audit, waiting_audit
from hateviz.core.errors import BadInputError, NotFoundError
from hateviz.core.filters import ERRORS, PostFilter
from hateviz.core.progress import Progress, silent
from hateviz.database.columns import now
from hateviz.database.posts.datasets import Dataset
from hateviz.database.posts.matching import without_idle_models
from hateviz.database.workspace import OpenWorkspace
from hateviz.datasets.store.lists import save_selection
from hateviz.models.catalogue import active_model, get_model, profile_of
from hateviz.models.scoring import score_dataset
from hateviz.models.store.catalogue import saved_thresholds
from hateviz.review.store import queues as store
from hateviz.review.store.eligibility import Requester
from hateviz.review.store.queue_search import count_left, find_next, waiting_since
from hateviz.review.store.queues import AUDIT, BY_SCORE, REPORTS, WATCHED, Order, Queue
from hateviz.review.store.team import post_ids_of
from hateviz.review.watching import search_all

BUILT_IN = {
    "highest": "Highest score first",
    "errors": "Model errors",
    "uncertain": "Most uncertain",
    "suspects": "Suspect labels",
    "disagree": "Two models disagree",
    AUDIT: "Random audit sample",
    WATCHED: "Watched terms",
    REPORTS: "Reports and appeals",
    "disputes": "Disputes and escalations",
    "all": "All posts",
}
NEED_A_MODEL = ("highest", "errors", "uncertain", "disagree")
MOST_REVIEWS = 20
_ABOUT = {
    "highest": "The posts that {model} scores highest come first.",
    "errors": "Posts on which {model} and the label disagree, surest first.",
    "uncertain": "The posts that {model} scores nearest its threshold come first.",
    "disagree": "Posts that one of {model} and {other} flags, and the other passes.",
    AUDIT: "Posts drawn by chance and shown without score or label. More are drawn as you go.",
    WATCHED: "Posts that hold a watched term, whatever their score.",
    REPORTS: "Posts that users reported or appealed. You get none that you have decided before.",
}


def open_queue(
    workspace: OpenWorkspace, dataset: Dataset, name: str, model: str | None = None, other: str | None = None
) -> Queue:
    """The built-in or saved queue of this name, with the lead's settings for it."""
    saved = store.saved_queues(workspace.db, dataset).get(name)
    if name in BUILT_IN:
        queue = _built_in(dataset, name, model, other)
        if name == "highest" and model:
            review = saved_thresholds(workspace.db, get_model(workspace, model)).get(Use.REVIEW)
            queue = replace(queue, which=queue.which.but(min_score=review.value if review else None))
    elif saved:
        which = PostFilter.from_text(saved.filter)
        order = saved.order or _natural_order(which)
        queue = Queue(dataset, name, saved.title, which, order, "own", made_at=saved.made_at)
    else:
        raise NotFoundError(f"There is no queue named {name!r}. Choose one of: {', '.join(BUILT_IN)}.")
    return replace(queue, reviews=saved.reviews, share=saved.share) if saved else queue


def about(queue: Queue) -> str:
    """One sentence on what a built-in queue holds."""
    return _ABOUT.get(queue.name, "").format(model=queue.which.model, other=queue.which.other_model)


def backlog(workspace: OpenWorkspace, queue: Queue) -> str:
    """For the queue of highest scores: where it stops, how many posts wait, and for how long."""
    if (threshold := queue.which.min_score) is None:
        stop = f"{queue.which.model} has no review threshold, so this queue runs through every post."
    else:
        stop = f"It stops at the review threshold, {threshold:.3f}."
    if not (since := waiting_since(workspace.db, queue)):
        return f"{stop} No post is waiting."
    left = count_left(workspace.db, queue, Requester(""))
    return f"{stop} Posts waiting: {left:,}, the oldest for {_in_words(now() - since)}."


def count_waiting(workspace: OpenWorkspace, dataset: Dataset, name: str) -> int:
    """The posts that wait in a queue that needs no model, such as `WATCHED` or `REPORTS`."""
    return count_left(workspace.db, open_queue(workspace, dataset, name), Requester(""))


def models_of(which: PostFilter, order: Order) -> list[str]:
    """The models whose scores choose or order these posts."""
    used = without_idle_models(which)
    first = which.model if order in BY_SCORE else used.model
    return [name for name in (first, used.other_model) if name]


def is_ready(workspace: OpenWorkspace, queue: Queue) -> bool:
    """Suspect labels are there only once someone has looked for them."""
    return queue.order != "suspect" or store.has_looked_for_suspects(workspace.db, queue.dataset)


def queue_titles(workspace: OpenWorkspace, dataset: Dataset) -> dict[str, str]:
    """By name: the built-in queues, then the saved ones, newest first."""
    saved = store.saved_queues(workspace.db, dataset).values()
    return BUILT_IN | {queue.name: queue.title for queue in saved if queue.name not in BUILT_IN}


def make_queue(
    workspace: OpenWorkspace,
    dataset: Dataset,
    posts: PostFilter | Sequence[str],
    title: str,
    order: Order | None = None,
) -> str:
    """The name of a queue of these posts, earlier reviews notwithstanding. An unfinished one is reused."""
    if not isinstance(posts, PostFilter):
        posts = PostFilter(selection=save_selection(workspace.posts(dataset), posts))
    workspace.posts(dataset).page(posts, size=1)
    text, order = posts.to_text(), order or _natural_order(posts)
    for saved in store.saved_queues(workspace.db, dataset).values():
        if saved.name not in BUILT_IN and (saved.filter, saved.order or _natural_order(posts)) == (
            text,
            order,
        ):
            if count_left(workspace.db, open_queue(workspace, dataset, saved.name), Requester("")):
                return saved.name
            break
    name, title = f"list-{secrets.token_hex(4)}", title.strip()[:200] or "Chosen posts"
    if unnamed := [model for model in models_of(posts, order) if model not in title.split()]:
        title += f" ({' and '.join(unnamed)})"
    store.save_queue(workspace.db, dataset, name, title=title, filter=text, ordering=order)
    return name


def remove_queue(workspace: OpenWorkspace, dataset: Dataset, name: str) -> None:
    """Its decisions stay."""
    if name in BUILT_IN:
        raise BadInputError("A built-in queue cannot be removed.")
    store.remove_queue(workspace.db, dataset, name)


def set_overlap(workspace: OpenWorkspace, dataset: Dataset, name: str, reviews: int, share: float) -> None:
    """Ask for `reviews` votes on `share` of a queue's posts."""
    if name in ("disputes", REPORTS) or name not in queue_titles(workspace, dataset):
        raise BadInputError(f"Overlap cannot be set for the queue {name!r}.")
    if not (1 <= reviews <= MOST_REVIEWS and 0 <= share <= 1):
        raise BadInputError(f"Overlap needs 1 to {MOST_REVIEWS} reviews, and a share between 0 and 1.")
    if reviews > 1 and not share:
        raise BadInputError(f"With a share of 0%, no post would get {reviews} reviews. Raise the share.")
    store.save_queue(workspace.db, dataset, name, reviews=reviews, share=share)


def next_in_queue(
    workspace: OpenWorkspace,
    dataset: str,
    name: str,
    most: int,
    model: str | None = None,
    other: str | None = None,
    progress: Progress = silent,
) -> list[str]:
    """The ids that the desk would serve to someone new. Nothing is leased, and nothing is mixed in."""
    source = workspace.posts(dataset)
    if name == AUDIT:
        score_for_audit(workspace, source, progress)
        return waiting_audit(workspace, source, most)[:most]
    if name == WATCHED:
        search_all(workspace, dataset, progress)
    if name in NEED_A_MODEL:
        model = model or active_model(workspace).name
    queue = open_queue(workspace, source.dataset, name, model, other)
    if not is_ready(workspace, queue):
        raise BadInputError(
            f"Nobody has looked for suspect labels in {dataset!r}. Run `hateviz suspects` first."
        )
    for needed in models_of(queue.which, queue.order):
        if profile_of(workspace, get_model(workspace, needed)).can.scores_new_posts:
            score_dataset(workspace, needed, dataset, progress=progress)
    found, _ = find_next(workspace.db, queue, Requester(""), size=most, after=None, besides=())
    return post_ids_of(workspace.db, found)


def _in_words(span: timedelta) -> str:
    for unit in ("days", "hours", "minutes"):
        if (count := span // timedelta(**{unit: 1})) > 1:
            return f"{count:,} {unit}"
    return "a minute"


def _natural_order(which: PostFilter) -> Order:
    return "position" if which.selection is None else "selection"


def _built_in(dataset: Dataset, name: str, model: str | None, other: str | None) -> Queue:
    if name in NEED_A_MODEL and not model:
        raise BadInputError(f"The queue {name!r} needs a model.")
    if name == "disagree" and not other:
        raise BadInputError("The queue 'disagree' needs a second model.")
    queue = Queue(dataset, name, BUILT_IN[name], PostFilter())
    match name:
        case "highest":
            return replace(queue, which=PostFilter(model=model), order="highest")
        case "audit":
            return replace(queue, order="audit", finish="blind")
        case "errors":
            return replace(queue, which=PostFilter(model=model, outcomes=ERRORS), order="wrong")
        case "uncertain":
            return replace(queue, which=PostFilter(model=model), order="uncertain")
        case "disagree":
            return replace(queue, which=PostFilter(model=model, other_model=other, disagree=True))
        case "suspects":
            return replace(queue, order="suspect")
        case "watched":
            return replace(queue, order="watched")
        case "reports":
            return replace(queue, order="reported", finish="answer")
        case "disputes":
            return replace(queue, finish="ruling")
    return queue
