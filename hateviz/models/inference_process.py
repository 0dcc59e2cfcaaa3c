"""The process that holds the loaded models and the GPU for the app. `inference` is its other end."""

import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Listener

from hateviz.core.advice import APP, worded_for
from hateviz.core.errors import CancelledError, HatevizError, describe
from hateviz.core.settings import settings
from hateviz.ml.predictors.registry import load, runs_on_gpu
from hateviz.models.inference import CANCEL, KEY_VARIABLE

_REPORT_EVERY_SECONDS = 0.1


class _Server:
    def __init__(self, channel: Connection) -> None:
        self._channel = channel
        self._cancelled = False
        # A download reports its progress from threads of its own.
        self._reporting = threading.Lock()
        self._last_report = 0.0

    def serve(self) -> None:
        while True:
            # A cancellation may come after the answer that it was meant to stop.
            if (request := self._channel.recv()) == CANCEL:
                continue
            folder, variables, function, args, kwargs = request
            self._cancelled = False
            answer: tuple[str, object]
            try:
                self._progress("Loading the model", 0, None)
                predictor = load(folder, settings().device)
                with _environment(variables):
                    result = function(predictor, self._progress, *args, **kwargs)
                answer = "result", (result, runs_on_gpu(predictor.profile, settings().device))
            except HatevizError as error:
                answer = "error", error
            except Exception as error:
                traceback.print_exc()
                answer = "error", HatevizError(describe(error))
            with self._reporting:
                self._channel.send(answer)

    def _progress(self, stage: str, done: int, total: int | None, /) -> None:
        with self._reporting:
            # While a call runs, the app says nothing else, unless by hanging up.
            self._cancelled = self._cancelled or self._channel.poll()
            if self._cancelled:
                raise CancelledError("Cancelled.")
            if time.monotonic() - self._last_report >= _REPORT_EVERY_SECONDS:
                self._last_report = time.monotonic()
                self._channel.send(("progress", (stage, done, total)))


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


def _connect() -> Connection:
    """Over a named pipe on Windows, else a socket in a private folder. Standard output says where."""
    with tempfile.TemporaryDirectory() as folder:
        address = None if os.name == "nt" else f"{folder}/channel"
        with Listener(address, authkey=os.environ.pop(KEY_VARIABLE).encode()) as listener:
            os.write(sys.stdout.fileno(), pickle.dumps(listener.address))
            # Nobody reads standard output from here on.
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            return listener.accept()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        # Scoring a stream fills every core, and reviewers' decisions must not wait for one.
        os.nice(5)
    with suppress(EOFError, OSError), worded_for(APP):
        _Server(_connect()).serve()
    # The app is gone, and nothing here needs saving.
    os._exit(0)
