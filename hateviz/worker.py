"""The process that runs one job, and every kind of job by the name under which it is stored."""

import os
import shutil
import sys
import traceback
from pathlib import Path
from typing import Any

from hateviz.analysis.counterfactuals import counterfactuals_job
from hateviz.analysis.health import health_job
from hateviz.analysis.photo_use import photo_use_job
from hateviz.analysis.post_map import map_job
from hateviz.analysis.slices import slices_job
from hateviz.analysis.suspects import suspects_job
from hateviz.core.advice import APP, worded_for
from hateviz.core.errors import CancelledError, HatevizError, WorkspaceError, describe
from hateviz.database.workspace import OpenWorkspace
from hateviz.exporting.exporter import export_job
from hateviz.importing.fetching import fetching_job
from hateviz.importing.job import import_job
from hateviz.jobs.running import JobKind, JobRun
from hateviz.jobs.store import UNDER_WAY, Job, JobState, change_job
from hateviz.models.adding import classifier_job
from hateviz.models.scoring import scoring_job
from hateviz.promotion.checks import promotion_job
from hateviz.retraining.training import training_job
from hateviz.review.watching import watching_job

KINDS: list[JobKind[Any]] = [
    classifier_job,
    counterfactuals_job,
    export_job,
    fetching_job,
    health_job,
    import_job,
    map_job,
    photo_use_job,
    promotion_job,
    scoring_job,
    slices_job,
    suspects_job,
    training_job,
    watching_job,
]


def kind_named(name: str) -> JobKind[Any]:
    for kind in KINDS:
        if name == kind.name:
            return kind
    raise WorkspaceError(f"This hateviz has no job of the kind {name!r}. Upgrade hateviz.")


def run_job(workspace: OpenWorkspace, job_id: int) -> None:
    with workspace.lock(f"job {job_id}"):
        job = change_job(workspace.db, job_id, [JobState.STARTING], state=JobState.RUNNING)
        if job is not None:
            change_job(workspace.db, job_id, UNDER_WAY, **_attempt(JobRun(workspace, job), job))


def _attempt(run: JobRun, job: Job) -> dict[str, Any]:
    try:
        run.progress("Starting", 0, None)
        with worded_for(APP):
            result = kind_named(job.kind).run(run, job)
    except CancelledError:
        return {"state": JobState.CANCELLED}
    except (HatevizError, OSError) as error:
        return {"state": JobState.FAILED, "error": describe(error)}
    except Exception as error:
        traceback.print_exc()
        return {"state": JobState.FAILED, "error": f"{describe(error)} See {run.folder / 'log.txt'}."}
    shutil.rmtree(run.folder, ignore_errors=True)
    return {"state": JobState.DONE, "result": dict(result)}


if __name__ == "__main__":
    if hasattr(os, "nice"):
        # Reviewers come first when the cores are busy.
        os.nice(5)
    run_job(OpenWorkspace(Path(sys.argv[1])), int(sys.argv[2]))
