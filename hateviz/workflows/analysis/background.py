"""The slow analyses, as jobs. Each keeps its result as a finding."""

from typing import Any

from hateviz.store.filters import SplitName
from hateviz.workflows.jobs import JobRun
from hateviz.workflows.models import get_model


def slices_job(run: JobRun, dataset: str, model: str, split: SplitName | None) -> dict[str, Any]:
    from hateviz.workflows.analysis.slices import search_slices

    source, stored = run.workspace.posts(dataset), get_model(run.workspace, model)
    return {"slices": len(search_slices(source, stored, split, run.progress).found)}


def suspects_job(run: JobRun, dataset: str, split: SplitName | None) -> dict[str, Any]:
    from hateviz.workflows.analysis.labels import find_suspects

    return {"checked": find_suspects(run.workspace.posts(dataset), split, run.progress).checked}


def health_job(run: JobRun, dataset: str) -> dict[str, Any]:
    from hateviz.workflows.analysis.labels import report_health

    return {"notes": list(report_health(run.workspace.posts(dataset), run.progress).notes)}
