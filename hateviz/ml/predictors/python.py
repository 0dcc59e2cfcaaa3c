"""A user's Python callable, `NAME(texts, images)`, as a model.

Its folder holds only plain data, and travels in backups. The code runs only by a permit that lies beside the
folder. Nothing but adding the model at this machine writes one: no upload, restore or row of the database.
"""

from __future__ import annotations

import hashlib
import math
import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hateviz.core.errors import BadInputError, NotFoundError, WorkspaceError
from hateviz.core.lazy import Image
from hateviz.core.posts import Post
from hateviz.core.progress import Progress, silent
from hateviz.ml.predictors.contract import Capabilities, Prediction, PredictorKind, Profile
from hateviz.ml.predictors.python_answers import PythonAnswer, read_answers
from hateviz.ml.predictors.python_process import PythonProcess, UsersCodeError
from hateviz.ml.predictors.record import ModelRecord
from hateviz.ml.recipes import Strict

PREFIX = "py:"
HOW_TO_ADD = f"`hateviz model add {PREFIX}FILE:NAME`"
# Each photo of a batch is in memory at its full size.
_BATCH = 16
# Another device moves a logit by less than this, and other weights by more.
_SAME_LOGIT = 0.05
_SUREST = 1e-6
_CHANGED = "Scores from changed code are never mixed. Undo the change, or add it under a new name."


class PythonRecord(ModelRecord):
    """`code` has the SHA-256 of `file` and of the user's files that it imports, by their path from it.

    `unloaded` has those of the Python files near them, each of which is checked only if it is imported.
    `trials` has the score of each trial post that got one. They repeat if the model is `steady`.
    """

    FILE = "python.json"
    LATER_FIELDS = ("unloaded",)

    file: str
    function: str
    code: dict[str, str]
    trials: dict[int, float]
    steady: bool
    attention: bool
    gates: tuple[str, ...]
    notes: tuple[str, ...]
    unloaded: dict[str, str] | None = None

    def gives(self, trials: Mapping[int, float | None]) -> bool:
        """Whether these scores of the trial posts are the model's own."""
        return all(
            (score := trials.get(at)) is not None and (not self.steady or _is_same(score, known))
            for at, known in self.trials.items()
        )

    def is_same_model(self, other: PythonRecord) -> bool:
        return (self.function, self.code) == (other.function, other.code) and self.gives(other.trials)


class PythonPermit(Strict):
    """Leave to run `file` for the record with the id `model`, in `folder` and in no copy of it."""

    model: str
    folder: Path
    file: Path
    working_folder: Path


class _Runner:
    """Keeps the user's code running, and starts it again where a post has broken it."""

    def __init__(self, file: Path, function: str, working_folder: Path, record: PythonRecord | None) -> None:
        self._file, self._function, self._record = file, function, record
        self._working_folder = working_folder
        self._process: PythonProcess | None = None

    def start(self, progress: Progress) -> PythonProcess:
        """Weights may be named from the folder in which the model was added, or from the file's own."""
        record = self._record
        digests = _by_path(self._file, record.code | (record.unloaded or {})) if record else {}
        errors = []
        for folder in filter(Path.is_dir, dict.fromkeys([self._working_folder, self._file.parent])):
            process = PythonProcess(folder)
            try:
                process.ask(progress, "load", self._file, self._function, digests)
            except UsersCodeError as error:
                errors.append(error)
            else:
                return process
        raise WorkspaceError(f"{self._file} could not be loaded. {' '.join(dict.fromkeys(map(str, errors)))}")

    def answers(
        self, texts: Sequence[str], photos: Sequence[object], progress: Progress
    ) -> list[PythonAnswer]:
        """If the batch fails, each of its posts is tried alone."""
        if self._process is None or self._process.has_ended:
            if fault := self._fault(process := self.start(progress), progress):
                raise WorkspaceError(fault)
            self._process = process
        try:
            return _call(self._process, texts, photos, progress)
        except UsersCodeError as error:
            failed = PythonAnswer(error=str(error))
        # After an error on a GPU, every later call of the process fails too.
        process, self._process = self._process, None
        if not process.has_ended and not self._fault(process, progress):
            self._process = process
        else:
            process.stop()
        if len(texts) == 1:
            return [failed]
        return [self.answers([text], [photo], progress)[0] for text, photo in zip(texts, photos, strict=True)]

    def _fault(self, process: PythonProcess, progress: Progress) -> str:
        """Empty if the trial posts get the scores that they got when the model was added."""
        assert self._record
        found = {at: _try(process, at, progress) for at in self._record.trials}
        if self._record.gives({at: each.score for at, each in found.items()}):
            return ""
        if error := next(filter(None, (each.error for each in found.values())), None):
            return f"{self._file} now fails on a trial post. {error}"
        return (
            f"{self._file} now gives its trial posts other scores, as if its weights had changed. {_CHANGED}"
        )


class PythonModel:
    """The predictor. Its code is loaded when the first post needs it, and checked before every call."""

    def __init__(self, folder: Path, _device: str) -> None:
        self._folder, self._record = folder, PythonRecord.read(folder)
        self.profile = _profile(self._record)
        self._running: tuple[PythonPermit, _Runner] | None = None
        self._turn = threading.Lock()

    def predict(
        self, posts: Sequence[Post], progress: Progress = silent, *, cache: bool = True
    ) -> list[Prediction]:
        photos = [post.photo.path if post.photo else None for post in posts]
        return [each.prediction() for each in self.answers([post.text for post in posts], photos, progress)]

    def answers(
        self, texts: Sequence[str], photos: Sequence[Path | Image.Image | None], progress: Progress = silent
    ) -> list[PythonAnswer]:
        """Raises `WorkspaceError` if the code may not run here, has changed, or cannot be loaded."""
        found: list[PythonAnswer] = []
        with self._turn:
            for start in range(0, len(texts), _BATCH):
                progress("Running the model's code", start, len(texts))
                permit = checked_permit(self._folder, self._record)
                if not self._running or self._running[0] != permit:
                    runner = _Runner(permit.file, self._record.function, permit.working_folder, self._record)
                    self._running = permit, runner
                part = slice(start, start + _BATCH)
                found += self._running[1].answers(texts[part], photos[part], progress)
        return found


def find_callable(source: str) -> tuple[Path, str]:
    """The file and the name in py:FILE:NAME. FILE may hold colons, as it does on Windows."""
    written, _, name = source.removeprefix(PREFIX).rpartition(":")
    if not (written and all(part.isidentifier() for part in name.split("."))) or name.endswith(".py"):
        raise BadInputError(f"Name a Python file and a function in it, as in {PREFIX}wrapper.py:predict.")
    if not (file := Path(written).expanduser()).is_file():
        raise NotFoundError(f"There is no file {file}.")
    return file.resolve(), name


def try_out(file: Path, function: str, progress: Progress = silent) -> PythonRecord:
    """Run the code on posts of hateviz's own, to learn what it gives and which files it imports."""
    runner = _Runner(file, function, Path.cwd(), None)
    process, found = runner.start(progress), []
    for at in range(len(_TRIALS)):
        found.append(_try(process, at, progress))
        process = runner.start(progress) if process.has_ended else process
    trials = {at: each.score for at, each in enumerate(found) if each.score is not None}
    try:
        if fault := next((each for each in found if each.out_of_range or not trials), None):
            raise UsersCodeError(fault.error)
        text, photo = _trial(first := min(trials))
        again = [each.score for each in _call(process, [text] * 2, [photo and photo.copy(), photo], progress)]
    except UsersCodeError as error:
        raise BadInputError(f"{function} failed on a trial post, so nothing was added. {error}") from None
    # The very same call must repeat closely, or mild dropout would later pass for a change of weights.
    steady = all(
        math.isclose(_try(process, at, progress).score or 0, trials[at], rel_tol=1e-5) for at in trials
    )
    steady &= all(score is not None and _is_same(score, trials[first]) for score in again)
    notes = [
        f"It fails on a post with {_TRIALS[at][0]}. {each.error}"
        for at, each in enumerate(found)
        if each.error
    ]
    notes += dict.fromkeys(note for each in found for note in each.notes)
    if not steady:
        notes.append("It gave one post different scores. If it has dropout, call eval() and add it again.")
    code, unloaded = (_by_name(file, process.ask(progress, files)) for files in ("code", "unloaded"))
    process.stop()
    return PythonRecord(
        file=file.name,
        function=function,
        code=code,
        unloaded=unloaded,
        trials=trials,
        steady=steady,
        attention=any(each.attention for each in found),
        gates=tuple(dict.fromkeys(name for each in found for name in each.gates)),
        notes=tuple(notes),
    )


def permit_path(folder: Path) -> Path:
    """A backup holds only what is inside a model's folder."""
    return folder.with_name(f"{folder.name}.permit")


def write_permit(folder: Path, record: PythonRecord, file: Path) -> None:
    """Only for someone at this machine, who has named `file` themselves."""
    permit = PythonPermit(model=record.id, folder=folder.resolve(), file=file, working_folder=Path.cwd())
    permit_path(folder).write_text(permit.model_dump_json(indent=1), encoding="utf-8")


def checked_permit(folder: Path, record: PythonRecord) -> PythonPermit:
    """Raises `WorkspaceError` unless the code may run here and is as it was. It runs none of it."""
    permit = None
    with suppress(OSError, ValueError):
        permit = PythonPermit.model_validate_json(permit_path(folder).read_bytes())
    again = f"Someone at this machine must add it again under the same name, with {HOW_TO_ADD}."
    if not permit or (permit.model, permit.folder) != (record.id, folder.resolve()):
        raise WorkspaceError(f"This model's code was added elsewhere, so it does not run here. {again}")
    for path, digest in _by_path(permit.file, record.code).items():
        if not Path(path).is_file():
            raise WorkspaceError(f"This model's file {path} is gone. {again}")
        if hashlib.sha256(Path(path).read_bytes()).hexdigest() != digest:
            raise WorkspaceError(f"{path} has changed since the model was added. {_CHANGED}")
    return permit


def logit_of(score: float) -> float:
    """Finite, also for a score of 0 or 1."""
    score = min(max(score, _SUREST), 1 - _SUREST)
    return math.log(score / (1 - score))


# What each post has, its text, and its photo's colour. Stored models hold their scores, so never change one.
_TRIALS = (
    ("a text and a photo", "What a lovely day for a walk.", "skyblue"),
    ("no photo", "Those people are not welcome here, send them all back!", None),
    ("no text", "", "firebrick"),
)


def _trial(at: int) -> tuple[str, Image.Image | None]:
    _, text, colour = _TRIALS[at]
    return text, Image.new("RGB", (320, 240), colour) if colour else None


def _try(process: PythonProcess, at: int, progress: Progress) -> PythonAnswer:
    text, photo = _trial(at)
    try:
        return _call(process, [text], [photo], progress)[0]
    except UsersCodeError as error:
        return PythonAnswer(error=str(error))


def _call(
    process: PythonProcess, texts: Sequence[str], photos: Sequence[object], progress: Progress
) -> list[PythonAnswer]:
    # The process has a working folder of its own.
    photos = [each.absolute() if isinstance(each, Path) else each for each in photos]
    return read_answers(process.ask(progress, "call", list(texts), photos), texts)


def _is_same(score: float, other: float) -> bool:
    return abs(logit_of(score) - logit_of(other)) <= _SAME_LOGIT


def _path_from(folder: Path, path: Path) -> str:
    """On Windows, no relative path leads to another drive."""
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def _by_name(file: Path, by_path: Mapping[str, str]) -> dict[str, str]:
    return {_path_from(file.parent, Path(path)): digest for path, digest in sorted(by_path.items())}


def _by_path(file: Path, by_name: Mapping[str, str]) -> dict[str, str]:
    return {str((file.parent / name).resolve()): digest for name, digest in by_name.items()}


def _profile(record: PythonRecord) -> Profile:
    can = Capabilities(
        reads_photos=True, attention=record.attention, gates=bool(record.gates), deletion=True, heat_map=True
    )
    return Profile(
        KIND.name,
        record.id,
        Path(record.file).stem,
        f"{record.function} in {record.file}, whose SHA-256 starts {record.code.get(record.file, '')[:12]}.",
        can,
        "a Python function",
        gates=dict.fromkeys(record.gates, "As the model's own code reports it."),
        notes=(*record.notes, "hateviz cannot know which posts this model trained on."),
    )


KIND = PredictorKind(
    "python",
    "Python function",
    PythonRecord.FILE,
    lambda folder: _profile(PythonRecord.read(folder)),
    PythonModel,
    batch=128,
)
