"""hateviz queue, label, agreement, checks, withdraw and scheme."""

from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from hateviz.cli.common import (
    AsJson,
    DatasetName,
    Home,
    LabelMap,
    print_json,
    print_rows,
    print_table,
    progress_bar,
    say,
    warn,
)
from hateviz.core.errors import BadInputError, NotFoundError
from hateviz.core.filters import PostFilter
from hateviz.core.roles import Person, Role, checked_name
from hateviz.core.scheme import Kind, Scheme
from hateviz.database.workspace import OpenWorkspace
from hateviz.formats.mapping.labels import parse_label_map
from hateviz.formats.tables import ImportOptions
from hateviz.models.catalogue import active_model
from hateviz.reports.figures import ResultTable
from hateviz.review import schemes, team
from hateviz.review.agreement import FEWEST_POSTS, agreement_on_answers, team_agreement
from hateviz.review.cards import why_listed
from hateviz.review.charts import agreement_table, reviewers_table, scheme_table
from hateviz.review.checks import mark_checks
from hateviz.review.labelling import label_from_table
from hateviz.review.quality import reviewer_quality
from hateviz.review.queues import backlog, next_in_queue, open_queue
from hateviz.review.schemes import answers_from_column
from hateviz.review.store.checks import check_labels
from hateviz.review.store.queues import REPORTS, WATCHED
from hateviz.review.store.schemes import scheme_versions

Reviewer = Annotated[str, typer.Option(help="The reviewer's name.", show_default=False)]
PostIds = Annotated[list[str] | None, typer.Argument(help="The posts' ids.", show_default=False)]
Every = Annotated[bool, typer.Option("--all", help="Every adjudicated post.")]
_LEAD = Person("hateviz", Role.LEAD)
checks = typer.Typer(no_args_is_help=True, help="Adjudicated posts that measure each reviewer's accuracy.")
scheme = typer.Typer(no_args_is_help=True, help="The questions that reviewers answer beside the main label.")


def queue(
    dataset: DatasetName,
    kind: Annotated[
        str,
        typer.Option(
            help="highest, errors, uncertain, suspects, disagree, audit, watched, reports, disputes, all, "
            "or list-…."
        ),
    ] = "uncertain",
    top: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many posts to list.")] = 20,
    model: Annotated[str, typer.Option(help="Default: the active model.", show_default=False)] = "",
    other: Annotated[str, typer.Option(help="The second model, for disagree.", show_default=False)] = "",
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """List the next posts of a review queue, after scoring where it needs scores. It holds none of them.

    For watched and reports, a tab and the reason follow each id.

    Example: hateviz queue --dataset demo --kind highest --top 10
    """
    with OpenWorkspace(home) as workspace, progress_bar() as progress:
        ids = next_in_queue(workspace, dataset, kind, top, model or None, other or None, progress)
        if kind == "highest":
            name = model or active_model(workspace).name
            warn([backlog(workspace, open_queue(workspace, workspace.posts(dataset).dataset, kind, name))])
        why = why_listed(workspace.posts(dataset), ids) if kind in (WATCHED, REPORTS) else {}
    if as_json:
        print_json([{"id": post_id, "why": why[post_id]} if why else {"id": post_id} for post_id in ids])
    else:
        # A user's reason may hold tabs and line breaks.
        lines = [f"{post_id}\t{' '.join(' '.join(said).split())}" for post_id, said in why.items()]
        say("\n".join(lines or ids) or "The queue is empty.")


def label(
    file: Annotated[Path, typer.Argument(help="A table with `id` and `label`.", show_default=False)],
    dataset: DatasetName,
    reviewer: Reviewer,
    label_map: LabelMap = "",
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Record one reviewer's votes from a table.

    Example: hateviz label fixes.csv --dataset demo --reviewer Ana
    """
    person, options = (
        Person(checked_name(reviewer), Role.REVIEWER),
        ImportOptions(label_map=parse_label_map(label_map)),
    )
    with OpenWorkspace(home) as workspace:
        result = label_from_table(workspace, person, file, dataset, options)
    if result.problems and not result.recorded:
        raise BadInputError(f"None of the {len(result.problems):,} rows was recorded. {result.problems[0]}")
    if as_json:
        print_json(
            {"recorded": result.recorded, "rejected": len(result.problems), "warnings": result.problems}
        )
    else:
        warn(result.problems)
        say(f"Recorded {result.recorded:,} decisions, and rejected {len(result.problems):,} rows.")


def agreement(dataset: DatasetName, as_json: AsJson = False, home: Home = None) -> None:
    """Each reviewer's accuracy on checks and agreement with final labels, and Krippendorff's alpha.

    Example: hateviz agreement --dataset demo
    """
    with OpenWorkspace(home) as workspace:
        source = workspace.posts(dataset)
        found, questions = team_agreement(source), agreement_on_answers(source)
        reviewers = reviewer_quality(source)
    if as_json:
        parts = {"questions": list(map(asdict, questions)), "reviewers": list(map(asdict, reviewers))}
        print_json(asdict(found) | parts)
        return
    if found.posts < FEWEST_POSTS:
        say(f"Alpha needs {FEWEST_POSTS} posts with votes from two reviewers, and has {found.posts}.")
    else:
        alpha = "undefined" if found.alpha is None else f"{found.alpha:.3f}"
        say(f"Alpha {alpha} over {found.posts:,} posts, {found.unanimous:,} of them unanimous.")
    table = reviewers_table(reviewers)
    if reviewers:
        print_rows(table.columns, table.rows)
    if questions:
        print_table(agreement_table(questions), "The label scheme")


@checks.command("add")
def add_checks(dataset: DatasetName, ids: PostIds = None, every: Every = False, home: Home = None) -> None:
    """Make adjudicated posts checks, which the desk mixes in unannounced.

    Example: hateviz checks add --all --dataset demo
    """
    with OpenWorkspace(home) as workspace:
        say(f"New checks: {mark_checks(workspace.posts(dataset), _LEAD, _chosen(ids, every)):,}.")


@checks.command("remove")
def remove_checks(dataset: DatasetName, ids: PostIds = None, every: Every = False, home: Home = None) -> None:
    """Stop using posts as checks. The answers to them stop counting.

    Example: hateviz checks remove --all --dataset demo
    """
    with OpenWorkspace(home) as workspace:
        count = mark_checks(workspace.posts(dataset), _LEAD, _chosen(ids, every), remove=True)
    say(f"Checks removed: {count:,}.")


@checks.command("list")
def list_checks(dataset: DatasetName, as_json: AsJson = False, home: Home = None) -> None:
    """List the checks, each with the lead's label.

    Example: hateviz checks list --dataset demo
    """
    with OpenWorkspace(home) as workspace:
        labels = check_labels(workspace.posts(dataset))
    if as_json:
        print_json([{"id": post_id, "label": label} for post_id, label in labels.items()])
    else:
        print_table(ResultTable(("id", "label"), list(labels.items())))


def withdraw(
    dataset: DatasetName,
    reviewer: Reviewer,
    by: Annotated[str, typer.Option(help="Your name, for the history.", show_default=False)],
    since: Annotated[datetime, typer.Option(help="The period's start, in UTC.", show_default=False)],
    until: Annotated[datetime | None, typer.Option(help="The period's end, in UTC. Default: now.")] = None,
    reason: Annotated[str, typer.Option(help="Why, for the history.", show_default=False)] = "",
    home: Home = None,
) -> None:
    """Take back one reviewer's decisions over a period. They stay in the history.

    Example: hateviz withdraw --dataset demo --reviewer Ana --by Lee --since 2026-01-01
    """
    period = since.replace(tzinfo=UTC), until.replace(tzinfo=UTC) if until else datetime.now(UTC)
    with OpenWorkspace(home) as workspace:
        lead = Person(checked_name(by), Role.LEAD)
        count = team.withdraw(workspace.posts(dataset), lead, checked_name(reviewer), *period, reason)
    say(f"Withdrew {count:,} decisions.")


@scheme.command("set")
def set_scheme(
    file: Annotated[Path, typer.Argument(help="The questions, in TOML or JSON.", show_default=False)],
    dataset: DatasetName,
    by: Annotated[str, typer.Option(help="Your name, for the record.")] = "hateviz",
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Make a file's questions the next version of the label scheme. Every answer stays.

    Example: hateviz scheme set policy.toml --dataset demo
    """
    if not file.is_file():
        raise BadInputError(f"There is no file at {file}.")
    given, lead = schemes.read_scheme(file.read_bytes()), Person(checked_name(by), Role.LEAD)
    with OpenWorkspace(home) as workspace:
        _print_scheme(schemes.save_scheme(workspace.posts(dataset), lead, given), as_json)


@scheme.command("show")
def show_scheme(
    dataset: DatasetName,
    version: Annotated[int | None, typer.Option(help="Default: the newest.", show_default=False)] = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """List the questions and their keys. `scheme set` reads what --json prints.

    Example: hateviz scheme show --dataset demo
    """
    with OpenWorkspace(home) as workspace:
        source = workspace.posts(dataset)
        known = {None: schemes.scheme_of(source)} | {each.version: each for each in scheme_versions(source)}
    if version not in known:
        raise NotFoundError(f"The label scheme of {dataset!r} has no version {version}.")
    _print_scheme(known[version], as_json)


@scheme.command("column")
def from_column(
    column: Annotated[
        str, typer.Argument(help="A column that was imported as metadata.", show_default=False)
    ],
    dataset: DatasetName,
    question: Annotated[str, typer.Option(help="Default: the column's name.", show_default=False)] = "",
    kind: Annotated[Literal["one", "any", "scale", "marks"], typer.Option(help="If it is new.")] = "one",
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Take a column as the imported answers to a question, which is added if need be.

    Example: hateviz scheme column label_category --dataset edos --question category
    """
    with OpenWorkspace(home) as workspace:
        count = answers_from_column(workspace, dataset, column, question or column, Kind(kind))
    if as_json:
        print_json({"question": question or column, "answered": count})
    else:
        say(f"{count:,} posts now have an imported answer to {question or column!r}.")


def _chosen(ids: list[str] | None, every: bool) -> PostFilter | list[str]:
    if bool(ids) == every:
        raise BadInputError("Give either the posts' ids or --all.")
    return ids or PostFilter()


def _print_scheme(found: Scheme, as_json: bool) -> None:
    if as_json:
        print_json(found.model_dump(mode="json"))
    elif found.version:
        print_table(scheme_table(found), f"Version {found.version}")
    else:
        say("This data set has no label scheme. Give it one with `hateviz scheme set`.")
