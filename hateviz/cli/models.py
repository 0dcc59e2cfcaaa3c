"""hateviz model."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from hateviz.cli.common import (
    AsJson,
    Home,
    Yes,
    ask_first,
    print_json,
    print_rows,
    progress_bar,
    say,
)
from hateviz.core.disk import disk_errors
from hateviz.core.errors import BadInputError
from hateviz.database.workspace import OpenWorkspace
from hateviz.ml.predictors.classifier import is_classifier
from hateviz.ml.predictors.python import PREFIX
from hateviz.models import adding, attributes, catalogue
from hateviz.models.deleting import check_deletable, delete_model
from hateviz.promotion.checks import promote_checked
from hateviz.review.team import team_policy

models = typer.Typer(
    no_args_is_help=True, help="List, add, save, promote, roll back, assign and delete models."
)
Name = Annotated[str, typer.Argument(help="The model's name.", show_default=False)]
Attribute = Annotated[
    str,
    typer.Argument(help="Perspective's, such as THREAT, or OpenAI's, such as violence.", show_default=False),
]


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
