"""Start and ask the process that runs a user's Python model. `python_host` is its other end."""

import json
import pickle
import subprocess
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

from hateviz.core import processes
from hateviz.core.errors import BadInputError
from hateviz.core.progress import Progress

_LOOK_EVERY_SECONDS = 0.5


class UsersCodeError(BadInputError):
    """A user's Python raised an exception, ended its process, or returned something of no use."""


class PythonProcess:
    """It ends with `stop`, or when nothing refers to it any more."""

    def __init__(self, working_folder: Path) -> None:
        self._child = subprocess.Popen(
            processes.command("hateviz.ml.predictors.python_host"),
            cwd=working_folder,
            env=processes.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._is_busy = False
        self.stop = weakref.finalize(self, _end, self._child)
        threading.Thread(target=_read, args=(self._child.stdout, self._lines), daemon=True).start()

    @property
    def has_ended(self) -> bool:
        return self._child.poll() is not None

    def ask(self, progress: Progress, *request: object) -> Any:
        """Call a method of the host. A caller can leave through `progress`, and the model stays loaded."""
        if self._is_busy:
            self._answer(progress)
        assert self._child.stdin
        with suppress(OSError):  # If the process has ended, the lack of an answer says so.
            self._child.stdin.write(pickle.dumps(request))
            self._child.stdin.flush()
        self._is_busy = True
        if "error" in (answer := self._answer(progress)):
            raise UsersCodeError(answer["error"])
        return answer["result"]

    def _answer(self, progress: Progress) -> dict[str, Any]:
        line = None
        while line is None:
            try:
                line = self._lines.get(timeout=_LOOK_EVERY_SECONDS)
            except Empty:
                # The workers of a data loader may keep the pipe open after their parent has died.
                line = b"" if self.has_ended else None
                progress("Running the model's code", 0, None)
        self._is_busy = False
        if not line.endswith(b"\n"):
            self.stop()
            return {"error": "The model's code ended its process, by a crash or for lack of memory."}
        return dict(json.loads(line))


def _read(output: IO[bytes], lines: SimpleQueue[bytes]) -> None:
    with output:
        for line in output:
            lines.put(line)
    lines.put(b"")


def _end(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.wait()
    assert child.stdin
    with suppress(OSError):
        child.stdin.close()
