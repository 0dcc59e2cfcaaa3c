"""Where a model came from, in words."""

from hateviz.core.errors import BadCheckpointError, WorkspaceError
from hateviz.database.models import StoredModel
from hateviz.database.workspace import OpenWorkspace
from hateviz.ml.predictors import checkpoint, python
from hateviz.ml.predictors.registry import KINDS
from hateviz.models import catalogue as models
from hateviz.models.store.scores import tokens_spent

DAMAGED = "Damaged"


def origin_of(workspace: OpenWorkspace, model: StoredModel) -> str:
    """A few words. Each release's starter is a model of its own, with its own scores."""
    try:
        profile = models.profile_of(workspace, model)
    except BadCheckpointError:
        return DAMAGED
    if profile.kind != checkpoint.KIND.name:
        return KINDS[profile.kind].title
    if profile.parent:
        parent = models.parent_of(workspace, model)
        return f"Continued from {parent.name if parent else f'a {profile.parent} that is not here'}"
    if profile.name in models.SHIPPED:
        return f"{'This' if models.shipped_as(model) else 'Another'} release's {profile.name}"
    manifest = models.manifest_of(workspace, model)
    return f"Recipe {manifest.recipe}{', tuned' if manifest.spec.tuning else ''}"


def facts_about(workspace: OpenWorkspace, model: StoredModel) -> list[str]:
    """Sentences on where a model came from and what it learned from."""
    profile = models.profile_of(workspace, model)
    added = f"Its id is {profile.id}. Added on {model.created_at:%Y-%m-%d at %H:%M} UTC."
    facts = [f"{origin_of(workspace, model)}. {profile.description}", added]
    if profile.kind == checkpoint.KIND.name:
        manifest = models.manifest_of(workspace, model)
        labels, sets = manifest.snapshot.counts["train"], ", ".join(manifest.snapshot.datasets)
        facts.append(
            f"Trained on {labels:,} labels{sets and f' of {sets}'} with the recipe {manifest.recipe}. "
            f"Seed {manifest.seed}, epoch {manifest.best_epoch}."
        )
    if profile.kind == python.KIND.name:
        folder = models.folder_of(workspace, model)
        try:
            facts.append(f"It runs {python.checked_permit(folder, python.PythonRecord.read(folder)).file}.")
        except WorkspaceError as error:
            facts.append(str(error))
    if profile.sends_posts_to:
        sent, received = tokens_spent(workspace.db, model)
        facts.append(
            f"Posts that it scores leave this machine. Tokens so far: {sent:,} sent, {received:,} received."
        )
    return [*facts, *profile.notes]
