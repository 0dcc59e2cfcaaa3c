"""Add a model from elsewhere: a file of scores, a hub classifier, an endpoint or a Python function."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hateviz.core.errors import BadCheckpointError, BadInputError
from hateviz.core.posts import Post
from hateviz.core.progress import Progress, silent
from hateviz.database.models import StoredModel
from hateviz.database.workspace import OpenWorkspace
from hateviz.formats.files.encoding import TextFile
from hateviz.formats.mapping.id_tables import read_score_table
from hateviz.formats.tables import listed
from hateviz.jobs.running import JobRun, job_kind
from hateviz.jobs.store import Job
from hateviz.ml.predictors.chat import KEY_VARIABLE
from hateviz.ml.predictors.classifier import Head, HubClassifier, write_classifier
from hateviz.ml.predictors.endpoint import EndpointRecord, write_endpoint
from hateviz.ml.predictors.python import PythonRecord, find_callable, try_out, write_permit
from hateviz.ml.predictors.registry import describe
from hateviz.ml.predictors.scores_file import write_scores_file
from hateviz.ml.recipes import problems
from hateviz.models import catalogue as models
from hateviz.models.scoring import score_dataset


@dataclass(frozen=True, slots=True)
class Added:
    """For a file of scores, `missing` has the ids that it lacks, and `unknown` its ids of no post."""

    model: StoredModel
    notes: list[str]
    missing: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)


def add_scores(
    workspace: OpenWorkspace,
    path: Path,
    dataset: str,
    name: str | None = None,
    *,
    id_column: str | None = None,
    score_column: str | None = None,
    progress: Progress = silent,
) -> Added:
    """From a table of `id` and `score`, in any format that an import reads."""
    _check(workspace, name)
    source, scores = workspace.posts(dataset), read_score_table(path, id_column, score_column)
    scored, missing = [], []
    for batch in source.batches():
        for post in (stored.post for stored in batch):
            if post.id in scores:
                scored.append((Post(post.id, post.text, post.photo), scores.pop(post.id)))
            else:
                missing.append(post.id)
        progress("Matching ids", len(scored) + len(missing), source.dataset.size)
    unknown = list(scores)
    if not scored:
        raise BadInputError(
            f"{path.name} has no score for any post of {dataset}. Its ids with a score are: "
            f"{listed(unknown, 3) or 'none'}. Those of {dataset} are: {listed(missing, 3)}."
        )
    notes = [f"It has scores for {len(scored):,} of the {source.dataset.size:,} posts of {dataset}."]
    for ids, what in (
        (missing, "Posts with no score, left out of every figure"),
        (unknown, "Ids of no post"),
    ):
        notes += [f"{what}: {len(ids):,} ({listed(ids)})."] if ids else []
    with models.scratch_folder(workspace) as folder:
        write_scores_file(folder, scored, path.name, dataset, notes)
        model = _keep(workspace, folder, name).model
    score_dataset(workspace, model.name, dataset, progress=progress)
    return Added(model, notes, missing, unknown)


def add_uploaded_scores(
    workspace: OpenWorkspace,
    file_name: str,
    content: bytes,
    dataset: str,
    name: str | None,
    progress: Progress,
) -> Added:
    with models.scratch_folder(workspace) as folder:
        (path := folder / (Path(file_name).name.lstrip(".") or "scores")).write_bytes(content)
        return add_scores(workspace, path, dataset, name, progress=progress)


def add_classifier(
    workspace: OpenWorkspace,
    source: str,
    output: str | None,
    name: str | None = None,
    *,
    head: Head | None = None,
    progress: Progress = silent,
) -> Added:
    """`source` is hf:REPO, hf:REPO@REVISION or a folder. It is added only once it has scored a post."""
    _check(workspace, name)
    with models.scratch_folder(workspace) as folder:
        write_classifier(folder, source, output, head, progress)
        HubClassifier(folder, "cpu").predict([Post("", "A trial post.")], progress)
        return _keep(workspace, folder, name)


def start_adding_classifier(
    workspace: OpenWorkspace, source: str, output: str, name: str | None, owner: str
) -> Job:
    _check(workspace, name)
    return classifier_job.start(workspace, f"Add {source}", owner, source=source, output=output, name=name)


@job_kind("add classifier")
def classifier_job(run: JobRun, source: str, output: str, name: str | None) -> dict[str, Any]:
    return {
        "model": add_classifier(run.workspace, source, output or None, name, progress=run.progress).model.name
    }


def add_endpoint(
    workspace: OpenWorkspace,
    url: str,
    model: str,
    policy: str,
    name: str | None = None,
    *,
    photos: bool = True,
    concurrency: int = 4,
    key_variable: str | None = None,
) -> Added:
    """`model` is the endpoint's name for it. Only a trial post of hateviz's own is sent here."""
    _check(workspace, name)
    if not policy.strip():
        raise BadInputError("The model needs a policy. Give one, or write the team's guidelines first.")
    try:
        record = EndpointRecord(
            url=url,
            model=model.strip(),
            policy=policy.strip(),
            photos=photos,
            concurrency=concurrency,
            key_variable=key_variable or KEY_VARIABLE,
        )
    except ValidationError as error:
        raise BadInputError(
            f"The endpoint cannot be added ({problems(error).replace('Value error, ', '')})."
        ) from None
    with models.scratch_folder(workspace) as folder:
        write_endpoint(folder, record)
        added = _keep(workspace, folder, name)
    return Added(added.model, [*added.notes, f"Each post that it scores is sent to {record.url}."])


def add_python(
    workspace: OpenWorkspace, source: str, name: str | None = None, progress: Progress = silent
) -> Added:
    """`source` is py:FILE:NAME. This runs the file, so no page, route or job may ever call it.

    Adding the same code again under its name lets it run here, as after a restore or a move of its files.
    """
    file, function = find_callable(source)
    known = {}
    for model in models.list_models(workspace):
        with suppress(BadCheckpointError, OSError):
            if name in (None, model.name):
                known[model] = PythonRecord.read(models.folder_of(workspace, model))
    if not known:
        _check(workspace, name)
    record = try_out(file, function, progress)
    for model, earlier in known.items():
        if earlier.is_same_model(record):
            write_permit(models.folder_of(workspace, model), earlier, file)
            return Added(model, [f"{model.name} has this very code. It keeps its scores, and runs here."])
    _check(workspace, name)
    with models.scratch_folder(workspace) as folder:
        record.write(folder)
        added = _keep(workspace, folder, name)
    write_permit(models.folder_of(workspace, added.model), record, file)
    return added


def read_policy(path: Path) -> str:
    return "".join(TextFile(path).lines()).replace("\r\n", "\n")


def policy_of(workspace: OpenWorkspace, model: StoredModel) -> str:
    return EndpointRecord.read(models.folder_of(workspace, model)).policy


def _check(workspace: OpenWorkspace, name: str | None) -> None:
    if name is not None:
        models.check_new_name(workspace, name)


def _keep(workspace: OpenWorkspace, folder: Path, name: str | None) -> Added:
    profile = describe(folder)
    model = models.keep(workspace, folder, name or models.free_name(workspace, profile.name[:60]), profile)
    return Added(model, [profile.description, *profile.notes])
