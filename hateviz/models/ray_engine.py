"""Score with Ray actors. The cluster's nodes need hateviz, but none of the workspace's files."""

import logging
import os
import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from hateviz.core.errors import BadInputError, HatevizError, describe
from hateviz.core.lazy import ray
from hateviz.core.posts import Post
from hateviz.core.settings import settings
from hateviz.ml.predictors.checkpoint import Checkpoint
from hateviz.ml.predictors.contract import Prediction, Predictor

Batch = list[tuple[int, Post]]
_Scored = list[tuple[int, Prediction]]

_POSTS_ON_A_CPU, _POSTS_ON_A_GPU = 64, 512
# A worker's next task reaches it while it scores the last.
_TASKS_A_WORKER = 2
_MOST_DEATHS_A_TASK = 3


@dataclass(frozen=True, slots=True)
class RayEngine:
    """An `Engine` for `score_dataset`.

    Its workers last for the whole job. A dead one is replaced, and a score is stored only once.
    """

    address: str | None
    device: str = "auto"
    workers: int | None = None

    def __call__(self, folder: Path, batches: Iterable[Batch]) -> Iterator[_Scored]:
        device = settings().device if self.device == "auto" else self.device
        if device not in ("auto", "cpu", "cuda"):
            raise BadInputError(
                f"Ray gives out its own GPUs, so the device is auto, cpu or cuda, not {device!r}."
            )
        # What is set here holds on the nodes too, whatever their own environment says.
        variables = {
            f"HATEVIZ_{name.upper()}": str(getattr(settings(), name)) for name in ("precision", "lettering")
        }
        self._connect()
        try:
            gpus = 0 if device == "cpu" else int(ray.cluster_resources().get("GPU", 0))
            if device == "cuda" and not gpus:
                raise BadInputError("The Ray cluster has no GPU. Use --device cpu.")
            nodes = [
                node["Resources"]["CPU"]
                for node in ray.nodes()
                if node["Alive"] and node["Resources"].get("CPU")
            ]
            if not nodes:
                raise BadInputError("The Ray cluster has no node with a CPU to spare.")
            workers = self.workers or gpus or len(nodes)
            cpus = 1 if gpus else max(1, int(min(nodes)) // -(-workers // len(nodes)))
            checkpoint = ray.put(
                {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}
            )
            # Workers that share a GPU feed it from several cores.
            actor = ray.remote(num_cpus=cpus, num_gpus=1 / -(-workers // gpus) if gpus else 0)(_Worker)
            hire = partial(actor.remote, checkpoint, "cuda" if gpus else "cpu", variables)
            size = _POSTS_ON_A_GPU if gpus else _POSTS_ON_A_CPU
            yield from _share_out((task for batch in batches for task in _tasks(batch, size)), hire, workers)
        except ray.exceptions.RayError as error:
            last = str(error).strip().rpartition("\n")[2]
            raise HatevizError(f"Ray stopped: {last} Run the command again to go on.") from None
        finally:
            ray.shutdown()

    def _connect(self) -> None:
        if not self.address:
            raise BadInputError("Name the Ray cluster with --address HOST:PORT, or RAY_ADDRESS.")
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        try:
            import_module("ray")
        except ImportError:
            raise HatevizError("Ray is not installed. Install hateviz with its `ray` extra.") from None
        try:
            ray.init(self.address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, ValueError) as error:
            raise HatevizError(f"No Ray cluster answers at {self.address}: {error}") from None


def _share_out(tasks: Iterator[bytes], hire: Callable[[], Any], workers: int) -> Iterator[_Scored]:
    """A worker gets tasks once it has answered, so one for which the cluster has no room holds up none."""
    asked: dict[Any, tuple[Any, bytes | None]] = {}
    again: list[bytes] = []
    deaths: Counter[int] = Counter()

    def add_worker() -> None:
        worker = hire()
        asked.update({worker.ready.remote(): (worker, None) for _ in range(_TASKS_A_WORKER)})

    for _ in range(workers):
        add_worker()
    idle: list[Any] = []
    following = next(tasks, None)
    while following or again or any(task for _, task in asked.values()):
        if idle and (task := again.pop() if again else following):
            if task is following:
                following = next(tasks, None)
            worker = idle.pop(0)
            asked[worker.score.remote(task)] = worker, task
            continue
        (answer,), _ = ray.wait(list(asked))
        worker, task = asked[answer]
        try:
            result = ray.get(answer)
        except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
            deaths[hash(task)] += 1
            if deaths[hash(task)] == _MOST_DEATHS_A_TASK:
                raise
            lost = [asked.pop(each)[1] for each, (own, _) in list(asked.items()) if own is worker]
            again += filter(None, lost)
            idle = [each for each in idle if each is not worker]
            add_worker()
            continue
        del asked[answer]
        idle.append(worker)
        if isinstance(result, str):
            raise HatevizError(f"A Ray worker failed: {result}")
        if task:
            yield result


def _tasks(batch: Batch, size: int) -> Iterator[bytes]:
    for start in range(0, len(batch), size):
        posts = [(revision, replace(post, meta={})) for revision, post in batch[start : start + size]]
        photos = {}
        for photo in (post.photo for _, post in posts if post.photo):
            # The worker misses it too, and gives that post an error if its model reads photos.
            with suppress(OSError):
                photos[photo.digest] = photo.path.read_bytes()
        yield pickle.dumps((posts, photos))


class _Worker:
    """Holds the model between tasks. Ray's own messages are pickles too, so these add no trust."""

    def __init__(self, checkpoint: dict[str, bytes], device: str, variables: dict[str, str]) -> None:
        os.environ.update(variables)
        with tempfile.TemporaryDirectory() as folder:
            for name, content in checkpoint.items():
                Path(folder, name).write_bytes(content)
            self._predictor = Checkpoint(Path(folder), device)

    def ready(self) -> None:
        """Ray answers this once the model is loaded."""

    def score(self, task: bytes) -> _Scored | str:
        try:
            return _predict(self._predictor, task)
        except HatevizError as error:
            return describe(error)


def _predict(predictor: Predictor, task: bytes) -> _Scored:
    batch, contents = pickle.loads(task)
    with tempfile.TemporaryDirectory() as folder:
        for digest, content in contents.items():
            Path(folder, digest).write_bytes(content)
        posts = [
            replace(post, photo=post.photo and replace(post.photo, path=Path(folder, post.photo.digest)))
            for _, post in batch
        ]
        # A node's cache would keep features that `hateviz purge` cannot reach.
        found = predictor.predict(posts, cache=False)
    return [(revision, each) for (revision, _), each in zip(batch, found, strict=True)]
