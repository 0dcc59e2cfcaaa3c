"""hateviz model, score and explain."""

import operator
from dataclasses import replace
from enum import StrEnum
from math import ceil
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from hateviz.cli.common import (
    AsJson,
    DatasetName,
    Device,
    Home,
    ModelName,
    NoLettering,
    SplitOption,
    Yes,
    ask_first,
    print_json,
    print_rows,
    progress_bar,
    say,
    use_device,
    warn,
)
from hateviz.core.disk import disk_errors
from hateviz.core.errors import BadInputError
from hateviz.core.filters import PostFilter
from hateviz.core.photos import photo_at
from hateviz.core.posts import LABEL_NAMES, Post
from hateviz.database.workspace import OpenWorkspace
from hateviz.formats.writers.scores import check_score_file
from hateviz.ml.explain.explanation import Explanation, WordReport
from hateviz.ml.predictors.classifier import is_classifier
from hateviz.ml.predictors.python import PREFIX
from hateviz.models import adding, attributes, catalogue, explaining, scoring
from hateviz.models.deleting import check_deletable, delete_model
from hateviz.models.ray_engine import RayEngine
from hateviz.models.store.scores import count_scored, tokens_spent
from hateviz.promotion.checks import promote_checked
from hateviz.reports.explanation import steps
from hateviz.review.team import team_policy

models = typer.Typer(
    no_args_is_help=True, help="List, add, save, promote, roll back, assign and delete models."
)
Name = Annotated[str, typer.Argument(help="The model's name.", show_default=False)]
Attribute = Annotated[
    str,
    typer.Argument(help="Perspective's, such as THREAT, or OpenAI's, such as violence.", show_default=False),
]
_COLUMNS = {
    "evidence": "evidence",
    "attention": "attention",
    "attribution": "gradients",
    "deletion": "deletion",
}
_BAR = 16


@models.command("list")
def list_models(as_json: AsJson = False, home: Home = None) -> None:
    """List the workspace's models, newest first.

    Example: hateviz model list
    """
    with OpenWorkspace(home) as workspace:
        active = catalogue.active_model(workspace)
        rows = [
            (
                model.name,
                profile.kind,
                recipe,
                parent.name if parent else profile.parent,
                model.threshold,
                model == active,
            )
            for model in catalogue.list_models(workspace)
            for profile, parent in [
                (catalogue.profile_of(workspace, model), catalogue.parent_of(workspace, model))
            ]
            for recipe in [
                catalogue.manifest_of(workspace, model).recipe if profile.kind == "checkpoint" else None
            ]
        ]
    columns = ("name", "kind", "recipe", "parent", "threshold", "active")
    if as_json:
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    else:
        cells = [
            [*(word or "" for word in words), f"{at:.3f}", "yes" if on else ""] for *words, at, on in rows
        ]
        print_rows(columns, cells)


@models.command("add")
def add(
    path: Annotated[
        str,
        typer.Argument(
            help="A checkpoint, a file of scores, py:FILE:NAME, hf:REPO, a classifier's folder or a URL.",
            show_default=False,
        ),
    ],
    name: Annotated[str | None, typer.Option(help="Default: the name that it came with.")] = None,
    dataset: Annotated[
        str | None, typer.Option(help="Whose posts a file scores, or whose guidelines an endpoint follows.")
    ] = None,
    id_column: Annotated[str | None, typer.Option(help="File: the column of ids. Default: id.")] = None,
    score_column: Annotated[
        str | None, typer.Option(help="File: the column of scores. Default: score.")
    ] = None,
    output: Annotated[str | None, typer.Option(help="Classifier: the label that means hate.")] = None,
    head: Annotated[
        Literal["sigmoid", "softmax"] | None, typer.Option(help="Classifier: default, as its config says.")
    ] = None,
    model: Annotated[str, typer.Option(help="Endpoint: its name for the model.", show_default=False)] = "",
    policy: Annotated[Path | None, typer.Option(help="Endpoint: a text file with the policy.")] = None,
    key_variable: Annotated[
        str | None, typer.Option(help="Endpoint: the variable with the key. Default: HATEVIZ_ENDPOINT_KEY.")
    ] = None,
    concurrency: Annotated[int, typer.Option(help="Endpoint: requests at a time.")] = 4,
    photos: Annotated[bool, typer.Option(help="Endpoint: send photos, if it takes them.")] = True,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Add a checkpoint, a file of scores, a Python function, a Hugging Face classifier or a language model.

    Example: hateviz model add scores.csv --dataset demo --name ours

    Example: hateviz model add py:wrapper.py:predict --name fusion

    Example: hateviz model add hf:unitary/toxic-bert --output identity_hate --name toxic-bert

    Example: hateviz model add http://127.0.0.1:8080/v1 --model llama --policy policy.txt --name judge
    """
    with OpenWorkspace(home) as workspace, progress_bar() as progress:
        if path.startswith(PREFIX):
            added = adding.add_python(workspace, path, name, progress)
        elif path.lower().startswith(("http://", "https://")):
            if not (model and (policy or dataset)):
                raise BadInputError(
                    "An endpoint needs --model, and --policy or the --dataset with the guidelines."
                )
            text = adding.read_policy(policy) if policy else team_policy(workspace.posts(dataset or ""))
            added = adding.add_endpoint(
                workspace,
                path,
                model,
                text,
                name,
                photos=photos,
                concurrency=concurrency,
                key_variable=key_variable,
            )
        elif output or is_classifier(path):
            added = adding.add_classifier(workspace, path, output, name, head=head, progress=progress)
        elif dataset:
            columns = {"id_column": id_column, "score_column": score_column}
            added = adding.add_scores(workspace, Path(path), dataset, name, **columns, progress=progress)
        elif Path(path).suffix.lower() in (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"):
            raise BadInputError("A file of scores needs --dataset, the data set whose posts it scores.")
        else:
            added = adding.Added(catalogue.add_checkpoint(workspace, Path(path), name), [])
    if as_json:
        ids = {"missing": added.missing, "unknown": added.unknown}
        print_json({"name": added.model.name, "id": added.model.checkpoint_id, "notes": added.notes, **ids})
    else:
        say("\n".join([*added.notes, f"Added {added.model.name}."]))


@models.command("save")
def save(
    name: Name, out: Annotated[Path, typer.Option(help="The zip file to write.")], home: Home = None
) -> None:
    """Write a model's checkpoint as a zip.

    Example: hateviz model save ours --out ours.zip
    """
    with OpenWorkspace(home) as workspace, disk_errors(f"{out} is not complete."):
        catalogue.write_checkpoint_zip(workspace, catalogue.get_model(workspace, name), out)
    say(f"Wrote {out}.")


@models.command("promote")
def promote(
    name: Name,
    force: Annotated[bool, typer.Option("--force", help="Promote it without any check.")] = False,
    home: Home = None,
) -> None:
    """Make a model the active one, which the app and the HTTP API use by default.

    Without --force, a model that is worse, breaks a must-pass case or cannot score new posts is refused.

    Example: hateviz model promote ours
    """
    with OpenWorkspace(home) as workspace, progress_bar() as progress:
        promote_checked(workspace, name, progress, force=force)
    say(f"{name} is active.")


@models.command("rollback")
def rollback(home: Home = None) -> None:
    """Make the model that was active before this one active again.

    Example: hateviz model rollback
    """
    with OpenWorkspace(home) as workspace:
        say(f"{catalogue.roll_back(workspace).name} is active.")


@models.command("attributes")
def list_attributes(as_json: AsJson = False, home: Home = None) -> None:
    """List the attributes of Perspective and the categories of OpenAI that have a model.

    Example: hateviz model attributes
    """
    with OpenWorkspace(home) as workspace:
        found = attributes.assignments(workspace).values()
    columns = ("attribute", "model", "output", "threshold")
    rows = [(each.attribute, each.model.name, each.output, each.threshold) for each in found]
    if as_json:
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    else:
        print_rows(columns, [[name, model, output or "", f"{at:.3f}"] for name, model, output, at in rows])


@models.command("assign")
def assign(
    name: Name,
    attribute: Attribute,
    output: Annotated[
        str | None, typer.Option(help="Classifier: which output. Default: the one that it was added with.")
    ] = None,
    home: Home = None,
) -> None:
    """Have a model answer the clients of Perspective or of OpenAI for one attribute.

    Example: hateviz model assign toxic-bert THREAT --output threat
    """
    with OpenWorkspace(home) as workspace:
        attributes.assign(workspace, attribute, name, output)
        used = attributes.assignments(workspace)[attribute].output
    say(f"{attribute} comes from {f'the output {used} of ' if used else ''}{name}.")


@models.command("unassign")
def unassign(attribute: Attribute, home: Home = None) -> None:
    """Leave an attribute with no model, so that it has no score.

    Example: hateviz model unassign THREAT
    """
    with OpenWorkspace(home) as workspace:
        attributes.unassign(workspace, attribute)
    say(f"{attribute} has no model.")


@models.command("delete")
def delete(name: Name, yes: Yes = False, home: Home = None) -> None:
    """Delete a model that nothing depends on, with its scores and thresholds.

    Example: hateviz model delete first-try --yes
    """
    with OpenWorkspace(home) as workspace:
        check_deletable(workspace, name)
        ask_first(f"Delete the model {name!a} and its scores?", yes)
        delete_model(workspace, name)
    say(f"Deleted {name}.")


def explain(
    model: ModelName,
    text: Annotated[str | None, typer.Option(help="The post's text.")] = None,
    image: Annotated[Path | None, typer.Option(help="The post's photo.")] = None,
    dataset: Annotated[
        str | None, typer.Option(help="Also list the nearest training posts of this set.")
    ] = None,
    post_id: Annotated[str | None, typer.Option("--post", help="Start from this post of --dataset.")] = None,
    heat_map: Annotated[
        bool, typer.Option("--heat-map", help="Also occlude the photo, patch by patch.")
    ] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Leave out gradients and deletions.")] = False,
    no_lettering: NoLettering = False,
    device: Device = "auto",
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Score one post, and show which words, and how much of the photo, made the score.

    Example: hateviz explain --model starter --text "I love my neighbours"
    """
    if post_id and not dataset:
        raise BadInputError("--post needs --dataset.")
    use_device(device)
    more: dict[str, Any] = {}
    with OpenWorkspace(home) as workspace, progress_bar() as progress:
        post = workspace.posts(dataset).get(post_id).post if dataset and post_id else Post("")
        post = replace(
            post, text=post.text if text is None else text, photo=photo_at(image) if image else post.photo
        )
        found = explaining.explain_post(workspace, model, post, progress, in_depth=not quick)
        stored = catalogue.get_model(workspace, model)
        threshold = stored.threshold
        if heat_map:
            more["heat_map"] = explaining.heat_map(workspace, model, post, progress)
        if dataset and catalogue.profile_of(workspace, stored).can.features:
            near = explaining.precedents(workspace, model, dataset, post, progress)
            more["precedents"] = [
                {"by": kind, "id": each.post.id, "label": each.post.label, "distance": distance}
                for kind, pairs in (("photo", near.by_photo), ("text", near.by_text))
                for each, distance in pairs
            ]
    if as_json:
        print_json(found.to_json() | {"threshold": threshold} | more)
        return
    _print_explanation(post, found, threshold)
    for row in more.get("heat_map", ()):
        say(" ".join(f"{cell:+.2f}" for cell in row))
    for one in more.get("precedents", ()):
        say(f"Near by {one['by']}: {one['id']} ({LABEL_NAMES[one['label']]}), distance {one['distance']:.3g}")


class EngineName(StrEnum):
    LOCAL = "local"
    RAY = "ray"


def score(
    model: ModelName,
    dataset: DatasetName,
    split: SplitOption = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Also write them to this .jsonl, .json, .csv, .tsv, .parquet or .xlsx."),
    ] = None,
    device: Device = "auto",
    engine: Annotated[EngineName, typer.Option(help="Score here, or on a Ray cluster.")] = EngineName.LOCAL,
    address: Annotated[
        str | None, typer.Option(envvar="RAY_ADDRESS", help="The Ray cluster's HOST:PORT.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Ray actors. Default: one a GPU, or one a node.")
    ] = None,
    _no_lettering: NoLettering = False,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Score a data set's posts and store the scores. Posts that have one are passed over.

    Those that got an error before are tried again.

    Example: hateviz score --model starter --dataset demo --out scores.jsonl
    """
    if out and out.is_dir():
        raise BadInputError(f"{out} is a folder. Give --out a file's name.")
    if out:
        check_score_file(out)
    use_device(device)
    which = PostFilter(splits=(split.value,) if split else ())
    cluster = None
    if engine is EngineName.RAY:
        cluster = RayEngine(address, device, workers)
    with OpenWorkspace(home) as workspace, progress_bar() as progress:
        stored, source = catalogue.get_model(workspace, model), workspace.posts(dataset)
        before = tokens_spent(workspace.db, stored)
        new = scoring.score_dataset(
            workspace, model, dataset, which, progress=progress, engine=cluster, retry=True
        )
        sent, received = map(operator.sub, tokens_spent(workspace.db, stored), before)
        total, scored = source.count(which), count_scored(source.db, stored, source.dataset, which)
        state, errors = (
            scoring.standing(workspace, model, dataset),
            scoring.errors_of(workspace, model, dataset, 5),
        )
        if out:
            scoring.write_scores(workspace, model, dataset, which, out)
    warn([*state.warnings, *(f"{post_id}: {error}" for post_id, error in errors)])
    if as_json:
        more = {
            "unscored": total - scored,
            "without_lettering": state.without_lettering,
            "unread": state.unread,
            "tokens": {"sent": sent, "received": received} if sent or received else None,
        }
        print_json({"posts": total, "scored": new} | {field: value for field, value in more.items() if value})
        return
    left = f" {total - scored:,} have none." if scored < total else ""
    spent = f" Tokens: {sent:,} sent, {received:,} received." if sent or received else ""
    say(f"Scored {new:,} posts. {scored - new:,} already had a score.{left}{spent}")


def _print_explanation(post: Post, found: Explanation, threshold: float) -> None:
    side = "at or above" if found.score >= threshold else "below"
    say(f"Score {found.score:.3f}, {side} the threshold of {threshold:.3f}.")
    if found.out_of_fold is not None:
        say(f"The model trained on this post. Out of fold, the score is {found.out_of_fold:.3f}.")
    if climb := steps(found, text=post.text):
        largest = max((abs(step.push) for step in climb[1:]), default=1)
        bars = ["", *("-+"[step.push > 0] * ceil(_BAR * abs(step.push) / largest) for step in climb[1:])]
        rows = [
            (s.title, f"{s.push:+.2f}", bar, f"{s.score:.3f}") for s, bar in zip(climb, bars, strict=True)
        ]
        print_rows(("evidence", "logit", "towards hate (+)", "score so far"), rows)
        say("")
    for title, values in (("Details", found.details), ("Gates", found.gates), ("Score with", found.parts)):
        if values:
            say(f"{title}: " + ", ".join(f"{name} {value:.3f}" for name, value in values.items()))
    _print_words("word", [word for word in found.words if not word.lettering])
    if found.lettering:
        say(f"Lettering in the photo: {found.lettering}")
        _print_words("word in the photo", [word for word in found.words if word.lettering])
    if not found.evidence and any(word.attention is not None for word in found.words):
        say("This model's attention is only where it looked: not why, nor which way a word pushed.")
    if found.completeness:
        say(f"Completeness error {found.completeness.error:.1%} in {found.completeness.steps} steps.")
    for note in found.notes:
        say(note)


def _print_words(title: str, words: list[WordReport]) -> None:
    def cell(word: WordReport, name: str) -> str:
        value = getattr(word, name)
        return "" if value is None else format(value, ".3f" if name == "attention" else "+.3f")

    if names := [name for name in _COLUMNS if any(cell(word, name) for word in words)]:
        rows = [(word.text, *(cell(word, name) for name in names)) for word in words]
        print_rows((title, *(_COLUMNS[name] for name in names)), rows)
