"""Run a function on a loaded model: here, or in the app's one inference process."""

import itertools
import pickle
import secrets
import subprocess
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from multiprocessing.connection import Client, Connection
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

from hateviz.core import processes
from hateviz.core.errors import WorkspaceError
from hateviz.core.progress import Progress
from hateviz.core.settings import settings
from hateviz.ml.predictors.contract import Predictor
from hateviz.ml.predictors.registry import load

P = ParamSpec("P")
R = TypeVar("R")

CANCEL = "cancel"
KEY_VARIABLE = "HATEVIZ_INFERENCE_KEY"
# Bulk work asks for about this `weight` at a time, since a person may have to wait for the call under way.
SLICE = 32
_PHOTO, _FASTER_ON_GPU = 16, 16
# No slice holds more posts.
MOST_IN_SLICE = SLICE * _FASTER_ON_GPU


class _Bulk(NamedTuple):
    """The environment variables that its calls run under, and for each call whether a GPU did it."""

    variables: dict[str, str]
    on_gpu: list[bool]


_bulk: ContextVar[_Bulk | None] = ContextVar("bulk", default=None)
# By the key of some bulk work: whether a GPU did all of its last slice.
_on_gpu: dict[Hashable, bool] = {}


def infer_in(
    folder: Path,
    progress: Progress,
    function: Callable[Concatenate[Predictor, Progress, P], R],
    /,
    *args: P.args,
    **kwargs: P.kwargs,
) -> R:
    """Call `function(loaded model, progress, *args, **kwargs)`.

    In the app it runs in the inference process, one call at a time. So `function` stands at the top
    level of a module that can be imported without torch, and its arguments and result need no torch.
    """
    if not _process.wanted:
        return function(load(folder, settings().device), progress, *args, **kwargs)
    own = _bulk.get()
    with _turns.take(progress, last=own is not None):
        result, on_gpu = _process.call(
            (folder, own.variables if own else {}, function, args, kwargs), progress
        )
    if own:
        own.on_gpu.append(on_gpu)
    return cast(R, result)


@contextmanager
def bulk(key: Hashable = None, *, lettering: bool = True) -> Iterator[None]:
    """Calls made inside go after all that people are waiting for. `weight` knows the work by its `key`."""
    token = _bulk.set(own := _Bulk({} if lettering else {"HATEVIZ_LETTERING": "false"}, []))
    try:
        yield
    finally:
        _bulk.reset(token)
        if key is not None:
            _on_gpu[key] = bool(own.on_gpu) and all(own.on_gpu)


def weight(key: Hashable, text: str, has_photo: bool, *, lettering: bool = True) -> float:
    """Roughly what a post costs the work with this key, in short texts on a CPU."""
    faster = _FASTER_ON_GPU if _on_gpu.get(key) else 1
    words = (1 + len(text) // 200) / faster
    if not has_photo:
        return words
    # Lettering is read on the CPU in any case.
    return words + (_PHOTO if lettering and settings().lettering else _PHOTO / faster)


def use_inference_process() -> None:
    """From now on, keep torch out of this process."""
    _process.wanted = True


def stop_inference_process() -> None:
    _process.stop()


class _Turns:
    """A lock that goes to its callers in order, but to those who are `last` only when no other waits."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: set[tuple[bool, int]] = set()
        self._numbers = itertools.count()
        self._holder: tuple[bool, int] | None = None

    @contextmanager
    def take(self, progress: Progress, *, last: bool) -> Iterator[None]:
        with self._changed:
            self._waiting.add(ticket := (last, next(self._numbers)))
        try:
            while not self._granted(ticket):
                progress("Waiting for the model", 0, None)
            yield
        finally:
            with self._changed:
                self._waiting.remove(ticket)
                self._holder = None if self._holder == ticket else self._holder
                self._changed.notify_all()

    def _granted(self, ticket: tuple[bool, int]) -> bool:
        with self._changed:
            if self._changed.wait_for(lambda: not self._holder and min(self._waiting) == ticket, timeout=1):
                self._holder = ticket
            return self._holder == ticket


class _Process:
    """The inference process, started at the first call and again if it has died.

    It is sent requests, and `CANCEL`. It answers ("progress", arguments), then ("error", exception) or
    ("result", (value, whether a GPU ran the model)).
    Each end has shown the other a secret key, so pickle is safe here.
    """

    def __init__(self) -> None:
        self.wanted = False
        self._child: subprocess.Popen[bytes] | None = None
        self._channel: Connection

    def call(self, request: tuple[Any, ...], progress: Progress) -> Any:
        try:
            if self._child is None or self._child.poll() is not None:
                self._start()
            self._channel.send(request)
            kind, value = self._outcome(progress)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            raise WorkspaceError(
                "The model's process stopped, perhaps for lack of memory. Try again."
            ) from None
        if kind == "error":
            raise value
        return value

    def stop(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            child.wait()

    def _start(self) -> None:
        key = secrets.token_hex(32)
        # Not over standard input: on Windows, a read that blocks there can hang the import of a library.
        self._child = subprocess.Popen(
            processes.command("hateviz.models.inference_process"),
            env=processes.environment(**{KEY_VARIABLE: key}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
        assert self._child.stdout is not None
        with self._child.stdout as output:
            self._channel = Client(pickle.load(output), authkey=key.encode())

    def _outcome(self, progress: Progress) -> tuple[str, Any]:
        while (message := self._channel.recv())[0] == "progress":
            try:
                progress(*message[1])
            except BaseException:
                # The caller has left, as on a page change. Its answer must not reach the next caller.
                self._channel.send(CANCEL)
                while self._channel.recv()[0] == "progress":
                    pass
                raise
        return message[0], message[1]


_process, _turns = _Process(), _Turns()
