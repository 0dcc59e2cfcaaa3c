"""Train new models from a workspace's current labels, and set their thresholds from the old goals."""

import hashlib
import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from hateviz.analysis.thresholds import GOAL_TITLES, USE_TITLES, goal_in_words, posts_for_goal, set_threshold
from hateviz.core.errors import BadInputError, NotFoundError
from hateviz.core.filters import LABELLED_TRAINING
from hateviz.core.progress import Progress, silent
from hateviz.core.settings import settings
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.database.workspace import OpenWorkspace
from hateviz.jobs.running import JobRun, job_kind
from hateviz.jobs.store import Job
from hateviz.ml import lazy
from hateviz.ml.checkpoints.manifest import Epoch
from hateviz.ml.recipes import DEFAULT_RECIPE, Recipe, load_recipe, tuned, tuning_seconds
from hateviz.models import catalogue as models
from hateviz.models.catalogue import get_model
from hateviz.models.scoring import score_dataset
from hateviz.models.store.catalogue import saved_thresholds
from hateviz.retraining.training_posts import (
    check_fair,
    check_not_errors,
    labels_needed,
    mostly_unlabelled,
    stream_of,
    training_posts,
)

MOST_SEEDS = 20


@dataclass(frozen=True, slots=True)
class Plan:
    """Afresh from `recipe`, a name or a path, or continuing from the model `parent`.

    `tune` trains the recipe's text encoder too. Several `seeds` give one model each, from `seed` upwards.
    """

    name: str
    datasets: Sequence[str]
    recipe: str | None = None
    parent: str | None = None
    seed: int = 0
    device: str | None = None
    tune: bool = False
    seeds: int = 1

    def names(self) -> dict[int, str]:
        """The models to make, by seed."""
        seeds = range(self.seed, self.seed + self.seeds)
        return {seed: models.seed_name(self.name, seed) if self.seeds > 1 else self.name for seed in seeds}


@dataclass(frozen=True, slots=True)
class Trained:
    """A new model, and what training has to say about it."""

    model: StoredModel
    notes: list[str]


def check_plan(workspace: OpenWorkspace, plan: Plan) -> None:
    """Raise what can be known before any work is done."""
    _settle(workspace, plan)
    for name in plan.names().values():
        models.check_new_name(workspace, name)


def tuning_estimate(workspace: OpenWorkspace, plan: Plan) -> float | None:
    """Roughly how many seconds a CPU will spend on tuning the encoder. None if the plan tunes none."""
    sources, start = _settle(workspace, plan)
    if not isinstance(start, Recipe) or start.tuning is None:
        return None
    words = 0.0
    for source in sources:
        if some := source.page(LABELLED_TRAINING, size=300).posts:
            read = [min(len(each.post.text.split()), start.inputs.max_words) for each in some]
            words += source.count(LABELLED_TRAINING) * sum(read) / len(read)
    return plan.seeds * tuning_seconds(start, round(words))


def train_models(
    workspace: OpenWorkspace,
    plan: Plan,
    progress: Progress = silent,
    on_epoch: Callable[[Epoch], None] | None = None,
    resume_folder: Path | None = None,
) -> list[Trained]:
    """A run that stopped goes on when it is asked for again: from its seed, and from its last epoch."""
    sources, start = _settle(workspace, plan)
    state = resume_folder or workspace.folder / "jobs" / f"train-{_digest(plan.name)}"
    done_file = state / f"done-{_digest(replace(plan, datasets=tuple(plan.datasets), device=None))}.json"
    done: dict[str, tuple[str, list[str]]] = json.loads(done_file.read_bytes()) if done_file.exists() else {}
    present = {model.name for model in models.list_models(workspace)}
    waiting = {
        seed: name for seed, name in plan.names().items() if name not in done or done[name][0] not in present
    }
    for name in waiting.values():
        models.check_new_name(workspace, name)
    device = plan.device or settings().device
    goals_from = [models.active_model(workspace)] if present else []
    if isinstance(start, Recipe):
        _score_labelled(workspace, sources, device, progress)
        check_fair(workspace, sources)
        learn = partial(lazy.trainer.train, start, resume_folder=state)
    else:
        learn = partial(
            lazy.by_language.continue_by_language,
            lazy.model.Model.load(models.folder_of(workspace, start), device),
        )
        goals_from.append(start)
    posts = training_posts(workspace, sources, continuing=bool(plan.parent))
    if present and not plan.parent:
        check_not_errors(workspace, [*posts.train, *posts.dev], device, progress)
    for seed, name in waiting.items():
        model = learn(
            posts.train,
            posts.dev,
            name=name,
            seed=seed,
            device=device,
            detail_labels=posts.detail_labels,
            datasets=plan.datasets,
            stream=stream_of(workspace, sources, seed),
            progress=_titled(progress, f"Seed {seed}: ") if plan.seeds > 1 else progress,
            on_epoch=on_epoch,
        )
        with models.scratch_folder(workspace) as folder:
            model.save(folder)
            # Someone may have taken the name meanwhile, which must not cost the whole run.
            stored = models.keep(workspace, folder, models.free_name(workspace, name))
        done[name] = stored.name, [*posts.notes, *model.manifest.notes]
        state.mkdir(parents=True, exist_ok=True)
        done_file.with_suffix(".part").write_text(json.dumps(done))
        done_file.with_suffix(".part").replace(done_file)
    trained = []
    for name, notes in map(done.__getitem__, plan.names().values()):
        notes += meet_goals_again(workspace, goals_from, name, device, progress)
        trained.append(Trained(models.get_model(workspace, name), notes))
    if not resume_folder:
        shutil.rmtree(state, ignore_errors=True)
    return trained


def start_training(workspace: OpenWorkspace, plan: Plan, owner: str) -> Job:
    check_plan(workspace, plan)
    rival = plan.parent or models.active_model(workspace).name
    return training_job.start(workspace, f"Train {plan.name}", owner, plan=plan, rival=rival)


@job_kind("train")
def training_job(run: JobRun, plan: Plan, rival: str) -> dict[str, Any]:
    """Train, then score the data sets with the new models and their `rival`, so that they can be compared."""
    workspace = run.workspace
    epochs: dict[int, dict[str, Any]] = {}

    def on_epoch(epoch: Epoch) -> None:
        if epoch.number == 1:
            epochs.clear()
        epochs[epoch.number] = epoch.model_dump(mode="json")
        run.show(epochs=list(epochs.values()))

    if "model" not in run.live:
        trained = train_models(workspace, plan, run.progress, on_epoch, run.folder)
        run.show(
            model=trained[0].model.name,
            notes=trained[0].notes,
            others=[each.model.name for each in trained[1:]],
        )
    names = [run.live["model"], *run.live.get("others", ())]
    # Nobody asked to send posts to an endpoint.
    if not models.profile_of(workspace, models.get_model(workspace, rival)).sends_posts_to:
        names.append(rival)
    for dataset in plan.datasets:
        for name in names:
            score_dataset(workspace, name, dataset, device=plan.device, progress=run.progress)
    return {"model": names[0], "rival": rival, "dataset": plan.datasets[0], "notes": run.live["notes"]}


def meet_goals_again(
    workspace: OpenWorkspace, earlier: Sequence[StoredModel], name: str, device: str, progress: Progress
) -> list[str]:
    """Set the new model's thresholds from the goals of the `earlier` ones, the last of which wins.

    Returns a note for each.
    """
    bases = {use: each.basis for old in earlier for use, each in saved_thresholds(workspace.db, old).items()}
    if not bases:
        return []
    model, notes = get_model(workspace, name), []
    for use, basis in bases.items():
        if basis.get("goal") not in GOAL_TITLES:
            continue
        goal, target, dataset = basis["goal"], basis["target"], basis["dataset"]
        which = f'The threshold for "{USE_TITLES[use]}", {goal_in_words(goal, target)} on {dataset},'
        try:
            source = workspace.posts(dataset)
            for posts in posts_for_goal(source, goal):
                score_dataset(workspace, name, dataset, posts, device=device, progress=progress)
            point = set_threshold(source, model, use, goal, target)
            notes.append(f"{which} is now {point.threshold:.3f}.")
        except (BadInputError, NotFoundError) as error:
            notes.append(f"{which} is not set for this model. {error}")
    return notes


def _settle(workspace: OpenWorkspace, plan: Plan) -> tuple[list[Posts], Recipe | StoredModel]:
    """The data sets, and the recipe or the parent."""
    if plan.recipe and plan.parent:
        raise BadInputError("Give a recipe or a model to continue from, not both.")
    if plan.tune and plan.parent:
        raise BadInputError(
            "Tuning the encoder starts afresh from a recipe. It cannot continue from a model."
        )
    if not 1 <= plan.seeds <= MOST_SEEDS:
        raise BadInputError(f"Train with 1 to {MOST_SEEDS} seeds, not {plan.seeds}.")
    if not plan.datasets:
        raise BadInputError("Choose at least one data set to train on.")
    sources = [workspace.posts(name) for name in dict.fromkeys(plan.datasets)]
    start: Recipe | StoredModel
    if plan.parent:
        start = models.get_model(workspace, plan.parent)
        if line := models.profile_of(workspace, start).lacks("trainable"):
            raise BadInputError(f"{line} Continue from another model, or start afresh.")
    else:
        recipe = load_recipe(plan.recipe or DEFAULT_RECIPE)
        start = tuned(recipe) if plan.tune else recipe
    if needed := labels_needed(workspace, sources, continuing=bool(plan.parent)):
        raise BadInputError(needed)
    if not plan.parent:
        check_fair(workspace, sources)
    return sources, start


def _score_labelled(
    workspace: OpenWorkspace, sources: Sequence[Posts], device: str, progress: Progress
) -> None:
    """Labels that came in a file may have been picked by scores that this workspace does not hold yet."""
    if mostly_unlabelled(sources) and models.list_models(workspace):
        active = models.active_model(workspace)
        if not models.profile_of(workspace, active).lacks("trainable"):
            for source in sources:
                score_dataset(
                    workspace,
                    active.name,
                    source.dataset.name,
                    LABELLED_TRAINING,
                    device=device,
                    progress=progress,
                )


def _titled(progress: Progress, title: str) -> Progress:
    return lambda stage, done, total: progress(title + stage, done, total)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
