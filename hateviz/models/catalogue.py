"""Find, add and promote a workspace's models. Nothing here needs torch."""

import json
import re
import shutil
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import IO

from hateviz.core.disk import working_folder
from hateviz.core.errors import BadCheckpointError, BadInputError, NotFoundError
from hateviz.core.settings import bundled
from hateviz.database.models import StoredModel, all_models, model_named
from hateviz.database.posts.datasets import check_name
from hateviz.database.posts.reading import Posts
from hateviz.database.posts.samples import stored_scores
from hateviz.database.workspace import OpenWorkspace
from hateviz.ml.checkpoints.manifest import CHECKPOINT_FILES, MANIFEST_FILE, Manifest, read_manifest
from hateviz.ml.languages import mismatch
from hateviz.ml.predictors import checkpoint
from hateviz.ml.predictors.contract import Profile
from hateviz.ml.predictors.python import HOW_TO_ADD
from hateviz.ml.predictors.registry import describe
from hateviz.models.store import catalogue as stored
from hateviz.models.store.catalogue import rename_model

STARTER = "starter"
# The three panels of Figure 2 in Yang et al. (2019). They are there to be looked at, not to moderate with.
PAPER_MODELS = ("paper-text", "paper-concat", "paper-attention")
SHIPPED = (STARTER, "starter-small", "starter-multilingual", *PAPER_MODELS)
MAX_CHECKPOINT_BYTES = 2 * 1024**3
_OTHER_WEIGHTS = (".pt", ".pth", ".bin", ".ckpt", ".pkl", ".joblib", ".safetensors", ".onnx", ".h5", ".py")
_manifest, _profile = lru_cache(256)(read_manifest), lru_cache(256)(describe)


def list_models(workspace: OpenWorkspace) -> list[StoredModel]:
    """The team's own, newest first, then the shipped ones, which join the first time that anyone looks."""
    models = all_models(workspace.db)
    if not _shipped().items() <= {model.name: model.checkpoint_id for model in models}.items():
        with workspace.lock("starter"):
            for name, shipped_id in reversed(_shipped().items()):
                _install_shipped(workspace, name, shipped_id)
        models = all_models(workspace.db)
    return sorted(models, key=lambda model: SHIPPED.index(model.name) if model.name in _shipped() else -1)


def offered_models(workspace: OpenWorkspace, source: Posts | None) -> list[StoredModel]:
    """What a picker lists. A paper's model is left out until it has scored this data set, or is active."""
    return [
        model
        for model in list_models(workspace)
        if not is_from_paper(model)
        or (source and stored_scores(source, model, 1))
        or model == active_model(workspace)
    ]


def paper_models(workspace: OpenWorkspace) -> list[StoredModel]:
    """Those of Figure 2, in the order of its panels."""
    return [model for model in list_models(workspace) if is_from_paper(model)]


def is_from_paper(model: StoredModel) -> bool:
    """Whether it is one of Figure 2's shipped models."""
    return model.name in PAPER_MODELS and shipped_as(model) == model.name


def get_model(workspace: OpenWorkspace, name: str) -> StoredModel:
    found = next((model for model in list_models(workspace) if model.name == name), None)
    return found or model_named(workspace.db, name)


def folder_of(workspace: OpenWorkspace, model: StoredModel) -> Path:
    # Whoever can write to a shared database must not point a model at other files, such as an upload.
    if not re.fullmatch(r"[\w-]+", model.folder):
        raise BadCheckpointError(
            f"The database names a folder for {model.name} outside the workspace's models."
        )
    return workspace.models_folder / model.folder


def manifest_of(workspace: OpenWorkspace, model: StoredModel) -> Manifest:
    return _manifest(folder_of(workspace, model))


def profile_of(workspace: OpenWorkspace, model: StoredModel) -> Profile:
    """Its kind and what it can do. Only a checkpoint also has a manifest."""
    return _profile(folder_of(workspace, model))


def parent_of(workspace: OpenWorkspace, model: StoredModel) -> StoredModel | None:
    """The model that it continued from, under its name of today, if that is in the workspace."""
    profile = profile_of(workspace, model)
    same = [each for each in list_models(workspace) if each.checkpoint_id == profile.parent_id]
    return next((each for each in same if each.name == profile.parent), same[-1] if same else None)


def seed_name(group: str, seed: int) -> str:
    return f"{group}-seed{seed}"


def seed_groups(workspace: OpenWorkspace) -> dict[str, list[StoredModel]]:
    """The models of each `train --seeds`, oldest first, by the name that it was given."""
    groups: dict[str, list[StoredModel]] = {}
    for model in reversed(list_models(workspace)):
        if named := re.fullmatch(r"(.+)-seed\d+", model.name):
            groups.setdefault(named[1], []).append(model)
    return groups


def active_model(workspace: OpenWorkspace) -> StoredModel:
    """The model promoted last, else the starter."""
    models = list_models(workspace)
    if not models:
        raise NotFoundError("This workspace has no model. Train one, or load a checkpoint.")
    by_id = {model.id: model for model in models}
    promoted = stored.promotions(workspace.db)
    return by_id[promoted[-1]] if promoted else next((m for m in models if m.name == STARTER), models[-1])


def promote(workspace: OpenWorkspace, name: str) -> None:
    """With no check. What users call is `promotion.promote_checked`."""
    model, active = get_model(workspace, name), active_model(workspace)
    if model != active:
        stored.set_promotions(workspace.db, [*(stored.promotions(workspace.db) or [active.id]), model.id])


def previous_model(workspace: OpenWorkspace) -> StoredModel | None:
    """The model that `roll_back` would make active."""
    promoted = stored.promotions(workspace.db)
    return next((model for model in list_models(workspace) if [model.id] == promoted[-2:-1]), None)


def roll_back(workspace: OpenWorkspace) -> StoredModel:
    """Make the model that was active before this one active again."""
    if (previous := previous_model(workspace)) is None:
        raise BadInputError("No other model has been active, so there is nothing to roll back to.")
    stored.set_promotions(workspace.db, stored.promotions(workspace.db)[:-1])
    return previous


def check_new_name(workspace: OpenWorkspace, name: str) -> None:
    check_name(name, "model")
    if any(model.name == name for model in list_models(workspace)):
        raise stored.name_taken(name)


def free_name(workspace: OpenWorkspace, stem: str) -> str:
    """`stem`, or `stem-2` and so on where that is taken."""
    taken = {model.name for model in list_models(workspace)}
    return next(
        name for name in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if name not in taken
    )


def add_checkpoint(workspace: OpenWorkspace, source: Path, name: str | None = None) -> StoredModel:
    """Copy a checkpoint, a folder or a zip of one, into the workspace. The name defaults to its own."""
    if not source.exists():
        raise NotFoundError(f"{source} does not exist.")
    if source.is_file() and source.name not in CHECKPOINT_FILES:
        with source.open("rb") as file:
            return add_uploaded_checkpoint(workspace, {source.name: file}, name)
    folder = source if source.is_dir() else source.parent
    profile = checkpoint.KIND.describe(folder)
    name = name or free_name(workspace, profile.name)
    check_new_name(workspace, name)
    return keep(workspace, folder, name, profile)


def add_uploaded_checkpoint(
    workspace: OpenWorkspace, files: Mapping[str, IO[bytes]], name: str | None
) -> StoredModel:
    """`files` are a checkpoint's own files, or a zip of them, by file name."""
    with scratch_folder(workspace) as folder:
        for file_name, file in files.items():
            if file_name in CHECKPOINT_FILES:
                with (folder / file_name).open("wb") as copy:
                    shutil.copyfileobj(file, copy)
            elif len(files) == 1:
                _unpack(file_name, file, folder)
        try:
            return add_checkpoint(workspace, folder, name)
        except BadCheckpointError as error:
            # The user knows the files by their own names, not by where they were unpacked.
            raise BadCheckpointError(str(error).replace(str(folder), ", ".join(files))) from None


def write_checkpoint_zip(workspace: OpenWorkspace, model: StoredModel, target: Path | IO[bytes]) -> None:
    if (profile := profile_of(workspace, model)).kind != checkpoint.KIND.name:
        raise BadInputError(f"{model.name} is {profile.nature}, so it has no checkpoint.")
    with zipfile.ZipFile(target, "w") as archive:
        for name in CHECKPOINT_FILES:
            archive.write(folder_of(workspace, model) / name, name)


def scratch_folder(workspace: OpenWorkspace) -> AbstractContextManager[Path]:
    """A temporary folder on the same disk as the models, so that moving it there is one step."""
    return working_folder(workspace.models_folder)


def keep(workspace: OpenWorkspace, source: Path, name: str, profile: Profile | None = None) -> StoredModel:
    """Copy a model's folder into the workspace. Pass its `profile` where that is at hand."""
    profile = profile or describe(source)
    # Folders are named by content, so that a model's name never becomes a path.
    target = workspace.models_folder / profile.id
    with workspace.lock(f"model {profile.id}"), scratch_folder(workspace) as scratch:
        if not target.exists():
            (scratch / "whole").mkdir()
            # A checkpoint may lie among other files of the user's.
            among_others = profile.kind == checkpoint.KIND.name
            for file in map(source.joinpath, CHECKPOINT_FILES) if among_others else source.iterdir():
                shutil.copyfile(file, scratch / "whole" / file.name)
            (scratch / "whole").rename(target)
        return stored.add_model(workspace.db, name, profile.id, profile.id, profile.threshold)


def shipped_as(model: StoredModel) -> str | None:
    """The name under which this release ships it, if it does."""
    return next((name for name, shipped_id in _shipped().items() if shipped_id == model.checkpoint_id), None)


def model_card(model: StoredModel) -> str | None:
    """Markdown, for the shipped models only: a card from elsewhere could hold links and images."""
    if not (name := shipped_as(model)):
        return None
    card = bundled("models") / (PAPER_MODELS[-1] if name in PAPER_MODELS else name) / "README.md"
    return re.sub(r"<!--.*?-->", "", card.read_text(encoding="utf-8"))


def language_warning(workspace: OpenWorkspace, model: StoredModel, texts: Iterable[str]) -> str | None:
    """Only a checkpoint says which languages it reads. One that has a model for the others needs none."""
    if profile_of(workspace, model).kind != "checkpoint":
        return None
    manifest = manifest_of(workspace, model)
    known = manifest.spec.languages
    return mismatch(known, texts) if known and not manifest.spec.inputs.other_languages else None


def _unpack(file_name: str, file: IO[bytes], folder: Path) -> None:
    if PurePosixPath(file_name).suffix.lower() in _OTHER_WEIGHTS:
        raise BadCheckpointError(
            f"{file_name} is not a hateviz checkpoint. To use a model of your own, write a Python function "
            f"that takes texts and images and returns scores. Then add it at this machine with {HOW_TO_ADD}."
        )
    try:
        with zipfile.ZipFile(file) as archive:
            members = {PurePosixPath(member.filename).name: member for member in archive.infolist()}
            for name in set(CHECKPOINT_FILES) & set(members):
                if members[name].file_size > MAX_CHECKPOINT_BYTES:
                    raise BadCheckpointError(f"{name} in {file_name} is larger than 2 GB.")
                with archive.open(members[name]) as packed, (folder / name).open("wb") as copy:
                    shutil.copyfileobj(packed, copy)
    except (BadCheckpointError, OSError):
        raise
    except Exception:
        # zipfile reports damage through half a dozen unrelated exceptions.
        raise BadCheckpointError(
            f"{file_name} is not a hateviz checkpoint, "
            f"which is a folder or zip with {', '.join(CHECKPOINT_FILES)}."
        ) from None


def _install_shipped(workspace: OpenWorkspace, name: str, shipped_id: str) -> None:
    """A model of that name, as from another release, keeps its scores and thresholds, under a longer name.

    If it was the active model it stays so, or an upgrade would change what the team's queues and API do.
    """
    models = all_models(workspace.db)
    if current := next((model for model in models if model.name == name), None):
        if current.checkpoint_id == shipped_id:
            return
        if name == STARTER and not stored.promotions(workspace.db):
            stored.set_promotions(workspace.db, [current.id])
        rename_model(workspace.db, current, f"{name}-{current.checkpoint_id[:8]}")
    if earlier := next((model for model in models if model.name == f"{name}-{shipped_id[:8]}"), None):
        rename_model(workspace.db, earlier, name)
    else:
        keep(workspace, bundled("models") / name, name)


@cache
def _shipped() -> dict[str, str]:
    """The ids of this release's shipped models, by name."""
    paths = {name: bundled("models") / name / MANIFEST_FILE for name in SHIPPED}
    return {name: json.loads(path.read_bytes())["id"] for name, path in paths.items() if path.exists()}
