"""The process in which a user's Python model runs. `python_process` is its other end.

Here the file has the interpreter to itself, as it had when its author ran it: it may print, exit, read
`sys.argv`, change torch's settings, and import a `utils.py` of its own.
"""

import hashlib
import json
import os
import pickle
import signal
import sys
import sysconfig
import time
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import reduce
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from itertools import takewhile
from pathlib import Path
from types import CodeType
from typing import Any

import hateviz
from hateviz.core.errors import HatevizError
from hateviz.core.photos import open_photo

_INSTALLED = {"site-packages", "dist-packages"}
_NOT_THEIRS = (Path(sysconfig.get_path("stdlib")).resolve(), Path(hateviz.__file__).resolve().parent)
_MOST_CHARACTERS = 500


class _Host:
    """Answers each request with a line of JSON that has a `result` or an `error`."""

    def __init__(self) -> None:
        self._started = time.time()
        self._digests: dict[str, str] = {}
        self._file = Path()
        self._function: Callable[..., object]

    def answer(self, request: str, *arguments: Any) -> str:
        try:
            return json.dumps({"result": getattr(self, request)(*arguments)}, default=_plain)
        except BaseException as error:  # sys.exit included.
            return json.dumps({"error": self._described(error)})

    def load(self, file: Path, name: str, digests: dict[str, str]) -> None:
        """Each file in `digests` runs only if it still has that SHA-256."""
        self._file, self._digests = file, digests
        self._check_imports()
        packages = list(takewhile(_is_package, file.parents))
        sys.argv = [str(file)]
        sys.path[:0] = map(str, [file.parent, file.parents[len(packages)], Path.cwd()])
        package = ".".join(folder.name for folder in reversed(packages))
        if package:
            import_module(package)
        dotted = f"{package}.{file.stem}".lstrip(".")
        if not (package and (module := sys.modules.get(dotted))):
            spec = spec_from_file_location(dotted, file, loader=SourceFileLoader(dotted, str(file)))
            assert spec and spec.loader
            # Dataclasses look their module up by name, and a net that a script pickled names `__main__`.
            module = sys.modules[dotted] = sys.modules["__main__"] = module_from_spec(spec)
            spec.loader.exec_module(module)
        try:
            function: Any = reduce(getattr, name.split("."), module)
        except AttributeError:
            raise HatevizError(f"{file.name} defines no {name}.") from None
        if isinstance(function, type) or not callable(function):
            raise HatevizError(f"{name} is not a function, nor an object that can be called.")
        self._function = function

    def call(self, texts: list[str], photos: list[Any]) -> object:
        return self._function(
            texts, [open_photo(each) if isinstance(each, Path) else each for each in photos]
        )

    def code(self) -> dict[str, str]:
        """The SHA-256 of each of the user's own files that has run, by path."""
        return self._digests

    def unloaded(self) -> dict[str, str]:
        """The same for their other Python files near those, which some later post may get imported."""
        folders = {Path(path).parent for path in self._digests} | {Path.cwd()}
        near = {path for folder in folders for level in ("*.py", "*/*.py") for path in folder.glob(level)}
        near |= {path for at in near if at.name == "__init__.py" for path in at.parent.rglob("*.py")}
        found = {}
        for path in near:
            with suppress(OSError):
                if str(path := path.resolve()) not in self._digests and self._is_theirs(path):
                    found[str(path)] = hashlib.sha256(path.read_bytes()).hexdigest()
        return found

    def _check_imports(self) -> None:
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            path = Path(loader.path).resolve()
            if str(path) not in self._digests and not self._is_theirs(path):
                return usual(loader, fullname)
            # Read once, and never from __pycache__, so that the bytes that were hashed are those that run.
            source = path.read_bytes()
            digest = hashlib.sha256(source).hexdigest()
            if self._digests.setdefault(str(path), digest) != digest:
                raise HatevizError(f"{path} has changed since the model was added.")
            return compile(source, path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def _is_theirs(self, path: Path) -> bool:
        """Installed libraries are not, nor is the code that they generate or keep in a hidden cache."""
        below = [at.name for at in path.parents if not self._file.is_relative_to(at)]
        return path == self._file or not (
            any(name in _INSTALLED or name.startswith(".") for name in below)
            or any(map(path.is_relative_to, _NOT_THEIRS))
            or self._started <= path.stat().st_mtime <= time.time()
        )

    def _described(self, error: BaseException) -> str:
        if isinstance(error, HatevizError):
            return str(error)
        said = " ".join(f"{type(error).__name__}: {error}".split())[:_MOST_CHARACTERS].rstrip(".:")
        own = [at for at in traceback.extract_tb(error.__traceback__) if at.filename in self._digests]
        return f"{said} ({Path(own[-1].filename).name}, line {own[-1].lineno})." if own else f"{said}."


def _is_package(folder: Path) -> bool:
    return "." not in folder.name and (folder / "__init__.py").is_file()


def _plain(value: Any) -> object:
    """Tensors, arrays, generators and the like, as JSON can hold them."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else f"a {type(value).__name__}"


def _serve() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="ascii")
    # From here on, whatever is printed goes to standard error, and `input` finds nothing to read.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # Pillow loads before the user's folder can hide a module that it needs.
    import_module("PIL.Image")
    host = _Host()
    while True:
        print(host.answer(*pickle.load(requests)), file=answers, flush=True)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        _serve()
    # hateviz is gone, and a thread of the user's must not keep this process alive.
    os._exit(0)
