"""Have the active model score the posts that arrive, for as long as the app runs."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate, groupby

from filelock import Timeout

from hateviz.analysis.thresholds import Use
from hateviz.core.errors import HatevizError, describe
from hateviz.core.posts import Post
from hateviz.database.models import StoredModel
from hateviz.database.workspace import OpenWorkspace
from hateviz.live.store import Awaiting, oldest_awaiting, stop_awaiting
from hateviz.ml.predictors.contract import Prediction
from hateviz.models import inference
from hateviz.models.catalogue import active_model, profile_of
from hateviz.models.explaining import predict_posts
from hateviz.models.scoring import store_predictions, stored_predictions
from hateviz.models.store.catalogue import saved_thresholds

_LOOK_EVERY_SECONDS = 2
_RETRY_SECONDS = 30
_POLL_SECONDS = 0.005
_ARRIVALS = "arrivals"
_log = logging.getLogger(__name__)


def use_values(workspace: OpenWorkspace, model: StoredModel) -> dict[str, float | None]:
    """The threshold of each use, where one has been set."""
    saved = saved_thresholds(workspace.db, model)
    return {use.value: saved[use].value if use in saved else None for use in Use}


def arrival_weight(post: Post) -> float:
    """Its share of a slice of the active model's work."""
    return inference.weight(_ARRIVALS, post.text, bool(post.photo))


def score_some(workspace: OpenWorkspace) -> int:
    """Score the oldest few that wait, and count them. One that the model cannot read gets an error."""
    with _turn(workspace):
        waiting = oldest_awaiting(workspace.db, workspace.photos, inference.MOST_IN_SLICE)
        if not waiting:
            return 0
        model = active_model(workspace)
        if not profile_of(workspace, model).can.scores_new_posts:
            return 0
        weights = accumulate(arrival_weight(each.post) for each in waiting)
        waiting = waiting[: max(1, sum(total <= inference.SLICE for total in weights))]
        found = _score(workspace, model, waiting)
    if outage := next((got.error for got in found if got.outage), None):
        raise HatevizError(outage)
    return len(waiting)


def score_now(
    workspace: OpenWorkspace, model: StoredModel, dataset: str, sent: Sequence[Post]
) -> list[Prediction]:
    """The stored score of each post that was just sent. Those that have none yet go before all that wait."""
    stored = workspace.posts(dataset).by_id([post.id for post in sent])
    current = {each.revision_id: each.post for each in stored.values()}
    with _turn(workspace):
        found = stored_predictions(workspace, model, current)
        due = [Awaiting(dataset, at, post) for at, post in current.items() if not found[at].score]
        if due and profile_of(workspace, model).can.scores_new_posts:
            found.update(zip((each.revision_id for each in due), _score(workspace, model, due), strict=True))
        elif due:
            lack = Prediction(error=profile_of(workspace, model).lacks("scores_new_posts"))
            found.update((each.revision_id, lack) for each in due)
    by_content = {(post.id, post.content_key): found[at] for at, post in current.items()}
    replaced = Prediction(error="The post was changed or removed before it could be scored.")
    return [by_content.get((post.id, post.content_key), replaced) for post in sent]


def _score(workspace: OpenWorkspace, model: StoredModel, waiting: Sequence[Awaiting]) -> list[Prediction]:
    """Store what the model says. After an outage, a post goes on waiting."""
    with inference.bulk(_ARRIVALS):
        found = predict_posts(workspace, model.name, [each.post for each in waiting])
    answered = [(each, got) for each, got in zip(waiting, found, strict=True) if not got.outage]
    with_photo = {each.revision_id for each in waiting if each.post.photo}
    for dataset, pairs in groupby(answered, lambda pair: pair[0].dataset):
        by_revision = {each.revision_id: got for each, got in pairs}
        store_predictions(workspace, model, workspace.posts(dataset), by_revision, with_photo)
    stop_awaiting(workspace.db, [each.revision_id for each, _ in answered])
    return found


@contextmanager
def _turn(workspace: OpenWorkspace) -> Iterator[None]:
    """Held from choosing posts until their scores are stored, so that none is scored twice.

    Whoever waits holds a second lock, or the background scorer would take every turn of a long backlog.
    """
    with workspace.lock("next to score").acquire(poll_interval=_POLL_SECONDS):
        turn = workspace.lock("scoring").acquire(poll_interval=_POLL_SECONDS)
    with turn:
        yield


class ArrivalWorker:
    """A thread that calls `work`, and at once again while that returns a count.

    Where several app processes share a workspace, one of theirs works at a time.
    """

    def __init__(self, name: str, work: Callable[[OpenWorkspace], int | None], waiting_for: str) -> None:
        self._name, self._work, self._waiting_for = name, work, waiting_for
        self._arrived, self._stopped = threading.Event(), threading.Event()

    def start(self, workspace: OpenWorkspace) -> None:
        threading.Thread(target=self._run, args=[workspace], daemon=True).start()

    def wake(self) -> None:
        self._arrived.set()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self, workspace: OpenWorkspace) -> None:
        while not self._stopped.is_set():
            self._arrived.clear()
            try:
                with suppress(Timeout), workspace.lock(self._name).acquire(blocking=False):
                    while not self._stopped.is_set() and self._work(workspace):
                        pass
            except Exception as error:
                if not self._stopped.is_set():
                    _log.warning("New posts wait %s. %s", self._waiting_for, describe(error))
                self._stopped.wait(_RETRY_SECONDS)
            self._arrived.wait(_LOOK_EVERY_SECONDS)


arrival_scorer = ArrivalWorker("score arrivals", score_some, "for their scores")
