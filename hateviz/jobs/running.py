"""Run long work in a process of its own, with its state in the database."""

import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec

from filelock import Timeout
from pydantic import validate_call
from pydantic_core import to_jsonable_python

from hateviz.core import processes
from hateviz.core.errors import BadInputError, CancelledError
from hateviz.database.columns import now
from hateviz.database.workspace import OpenWorkspace
from hateviz.jobs.store import (
    RESUMABLE,
    UNDER_WAY,
    Job,
    JobState,
    add_job,
    change_job,
    read_job,
    read_jobs,
    read_jobs_under_way,
)

P = ParamSpec("P")
Result = Mapping[str, Any]

_REPORT_EVERY_SECONDS = 0.5
_SECONDS_TO_FIND_THE_PACE = 5
_TIME_TO_START = timedelta(minutes=2)


class JobRun:
    """What a job's function is given. `folder` keeps its files from one attempt to the next."""

    def __init__(self, workspace: OpenWorkspace, job: Job) -> None:
        self.workspace = workspace
        self.folder = job_folder(workspace, job.id)
        self._id = job.id
        self.live = dict(job.live)
        self._last_stage, self._last_report = "", 0.0
        self._stage_began = 0.0, 0

    def progress(self, stage: str, done: int, total: int | None, /) -> None:
        """A `Progress` that raises `CancelledError` once someone has asked for that."""
        if stage != self._last_stage:
            self._stage_began = time.monotonic(), done
        elif time.monotonic() - self._last_report < _REPORT_EVERY_SECONDS:
            return
        self._last_stage, self._last_report = stage, time.monotonic()
        seconds, steps = self._last_report - self._stage_began[0], done - self._stage_began[1]
        paced = total and steps > 0 and seconds >= _SECONDS_TO_FIND_THE_PACE
        live = (
            self.live | {"seconds_left": seconds / steps * (total - done)} if total and paced else self.live
        )
        state = {"stage": stage, "done": done, "total": total, "live": live}
        job = change_job(self.workspace.db, self._id, UNDER_WAY, **state)
        if job is None or job.cancel_asked:
            raise CancelledError("Cancelled.")

    def show(self, **live: Any) -> None:
        """Add JSON values to `Job.live`."""
        self.live |= live
        change_job(self.workspace.db, self._id, UNDER_WAY, live=self.live)


@dataclass(frozen=True)
class JobKind(Generic[P]):
    """Work that is stored under `name`, so that it still resumes after its function has moved.

    Arguments go by keyword and are stored as JSON. The function's annotations turn them back into their
    types. Resuming calls it again, so it should pass over what is already done.
    """

    name: str
    function: Callable[Concatenate[JobRun, P], Result]

    def start(
        self, workspace: OpenWorkspace, title: str, owner: str, /, *_: P.args, **arguments: P.kwargs
    ) -> Job:
        job = add_job(workspace.db, self.name, title, owner, {"kwargs": to_jsonable_python(arguments)})
        _launch(workspace, job)
        return job

    def latest(self, workspace: OpenWorkspace, **arguments: Any) -> Job | None:
        """The newest job that was started with these arguments, among others."""
        for job in read_jobs(workspace.db, self.name, 200):
            if all(job.arguments["kwargs"].get(name) == value for name, value in arguments.items()):
                return _checked(workspace, job)
        return None

    def run(self, run: JobRun, job: Job) -> Result:
        typed: Callable[..., Result] = validate_call(config={"arbitrary_types_allowed": True})(self.function)
        return typed(run, **job.arguments["kwargs"])


def job_kind(name: str) -> Callable[[Callable[Concatenate[JobRun, P], Result]], JobKind[P]]:
    """Make a function a kind of job. The registry must list it too."""
    return lambda function: JobKind(name, function)


def get_job(workspace: OpenWorkspace, job_id: int) -> Job:
    return _checked(workspace, read_job(workspace.db, job_id))


def jobs_under_way(workspace: OpenWorkspace) -> list[Job]:
    found = (_checked(workspace, job) for job in read_jobs_under_way(workspace.db))
    return [job for job in found if job.under_way]


def cancel_job(workspace: OpenWorkspace, job_id: int) -> None:
    """The job stops when it next reports progress."""
    change_job(workspace.db, job_id, UNDER_WAY, cancel_asked=True)


def resume_job(workspace: OpenWorkspace, job_id: int) -> Job:
    state = get_job(workspace, job_id).state
    job = change_job(workspace.db, job_id, RESUMABLE, state=JobState.STARTING, cancel_asked=False, error="")
    if job is None:
        raise BadInputError(f"Job {job_id} is {state}, so it cannot be resumed.")
    _launch(workspace, job)
    return job


def about_how_long(seconds: float) -> str:
    """No more precise than an estimate deserves."""
    if seconds < 90:
        return "about a minute" if seconds >= 45 else "less than a minute"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:,.0f} hours"


def job_folder(workspace: OpenWorkspace, job_id: int) -> Path:
    return workspace.folder / "jobs" / str(job_id)


def _launch(workspace: OpenWorkspace, job: Job) -> None:
    folder = job_folder(workspace, job.id)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log.txt").open("ab") as log:
        process = subprocess.Popen(
            processes.command("hateviz.worker", workspace.folder, job.id),
            env=processes.environment(HATEVIZ_DATABASE_URL=workspace.url or ""),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            # Stopping the app with Ctrl-C leaves its jobs running.
            start_new_session=True,
        )
    threading.Thread(target=process.wait, daemon=True).start()


def _checked(workspace: OpenWorkspace, job: Job) -> Job:
    """Notice a job whose process has died: a live one holds the job's lock."""
    if not job.under_way or (job.state is JobState.STARTING and now() - job.updated_at < _TIME_TO_START):
        return job
    try:
        with workspace.lock(f"job {job.id}").acquire(blocking=False):
            error = "Its process ended early, as after a restart or when memory runs out."
            change_job(workspace.db, job.id, [job.state], state=JobState.INTERRUPTED, error=error)
    except Timeout:
        return job
    return read_job(workspace.db, job.id)
