"""Delete a model that nothing depends on."""

import shutil
from contextlib import suppress

from hateviz.core.errors import BadCheckpointError, BadInputError
from hateviz.database.models import StoredModel
from hateviz.database.workspace import OpenWorkspace
from hateviz.jobs.running import jobs_under_way
from hateviz.ml.predictors.python import permit_path
from hateviz.models import catalogue as models
from hateviz.models.attributes import attributes_of
from hateviz.models.store.catalogue import mentions_of, remove_model


def reasons_to_keep(workspace: OpenWorkspace, model: StoredModel) -> list[str]:
    reasons = []
    if models.shipped_as(model) == model.name:
        reasons.append("it ships with hateviz")
    if models.active_model(workspace).id == model.id:
        reasons.append("it is the active model")
    for other in models.list_models(workspace):
        with suppress(BadCheckpointError):  # A damaged model must not keep every other from being deleted.
            if models.parent_of(workspace, other) == model:
                reasons.append(f"{other.name} was continued from it")
    reasons += [f"{what} uses it" for what in mentions_of(workspace.db, model)]
    reasons += [f"it is assigned to {name}" for name in attributes_of(workspace, model)]
    for job in jobs_under_way(workspace):
        if model.name in (job.live.get("model"), *map(job.arguments["kwargs"].get, ("model", "rival"))):
            reasons.append(f"the job {job.title!r} uses it")
    return reasons


def check_deletable(workspace: OpenWorkspace, name: str) -> StoredModel:
    model = models.get_model(workspace, name)
    if reasons := reasons_to_keep(workspace, model):
        raise BadInputError(f"{name} cannot be deleted: {'; '.join(reasons)}.")
    return model


def delete_model(workspace: OpenWorkspace, name: str) -> None:
    """Its files, scores and thresholds go for good. Decisions keep the name and score that they saw."""
    model = check_deletable(workspace, name)
    with workspace.lock(f"model {model.checkpoint_id}"):
        remove_model(workspace.db, model)
        if all(other.folder != model.folder for other in models.list_models(workspace)):
            shutil.rmtree(folder := models.folder_of(workspace, model), ignore_errors=True)
            permit_path(folder).unlink(missing_ok=True)
