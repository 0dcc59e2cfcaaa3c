"""hateviz dataset and hateviz tag."""

import sys
from typing import Annotated

import typer

from hateviz.cli.common import AsJson, DatasetName, Home, Yes, print_json, print_rows, say, warn
from hateviz.core.errors import BadInputError
from hateviz.database.posts.groups import all_groups
from hateviz.database.workspace import OpenWorkspace
from hateviz.datasets.managing import Proposal, imports_of, propose_delete, propose_rename, propose_undo
from hateviz.datasets.tags import tag_posts, untag_posts

app = typer.Typer(help="List, rename and delete data sets, and undo an import.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="The data set's name.", show_default=False)]
_COUNTS = ("imported", "updated", "unchanged", "rejected")


@app.command("list")
def list_datasets(as_json: AsJson = False, home: Home = None) -> None:
    """List the data sets.

    Example: hateviz dataset list
    """
    with OpenWorkspace(home) as workspace:
        rows = [{"name": each.name, "posts": each.size} for each in workspace.datasets()]
    if as_json:
        print_json(rows)
    else:
        print_rows(["Name", "Posts"], (list(row.values()) for row in rows))


@app.command("imports")
def list_imports(name: Name, as_json: AsJson = False, home: Home = None) -> None:
    """List a data set's imports, newest first.

    Example: hateviz dataset imports forum
    """
    with OpenWorkspace(home) as workspace:
        rows = [
            {"id": past.id, "time": past.started_at.isoformat(timespec="seconds"), "source": past.source}
            | {count: past.summary.get(count) for count in _COUNTS}
            for past in imports_of(workspace, name)
        ]
    if as_json:
        print_json(rows)
    else:
        cells = (["-" if cell is None else cell for cell in row.values()] for row in rows)
        print_rows([key.capitalize() for key in rows[0]], cells)


@app.command()
def undo(name: Name, yes: Yes = False, as_json: AsJson = False, home: Home = None) -> None:
    """Take back a data set's latest import.

    Example: hateviz dataset undo forum
    """
    with OpenWorkspace(home) as workspace:
        _ask_and_do(propose_undo(workspace, name), yes, as_json)


@app.command()
def rename(
    name: Name,
    new_name: Annotated[str, typer.Argument(help="Its new name.", show_default=False)],
    yes: Yes = False,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Give a data set another name.

    Example: hateviz dataset rename upload forum
    """
    with OpenWorkspace(home) as workspace:
        _ask_and_do(propose_rename(workspace, name, new_name), yes, as_json)


@app.command()
def delete(name: Name, yes: Yes = False, as_json: AsJson = False, home: Home = None) -> None:
    """Delete a data set, with its posts, decisions and scores.

    Example: hateviz dataset delete forum
    """
    with OpenWorkspace(home) as workspace:
        _ask_and_do(propose_delete(workspace, name), yes, as_json)


def tag(
    name: Annotated[str, typer.Argument(help="The tag, such as sarcasm.", show_default=False)],
    ids: Annotated[list[str], typer.Argument(help="The posts' ids.", show_default=False)],
    dataset: DatasetName,
    remove: Annotated[bool, typer.Option("--remove", help="Take the tag off these posts.")] = False,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Tag posts with a cause of your own, or take the tag off.

    Example: hateviz tag "needs the photo" 17 42 --dataset memes
    """
    with OpenWorkspace(home) as workspace:
        changed = (untag_posts if remove else tag_posts)(workspace.posts(dataset), name, ids)
    if as_json:
        print_json({"tag": name, "changed": changed})
    else:
        say(f"{changed:,} of {len(set(ids)):,} posts {'lost' if remove else 'gained'} the tag {name!r}.")


def _ask_and_do(proposal: Proposal, yes: bool, as_json: bool) -> None:
    """A script must say --yes, since nobody is there to be asked."""
    warn(proposal.lines)
    if not yes and not sys.stdin.isatty():
        raise BadInputError("Nothing was done. To go ahead, pass --yes.")
    if not yes:
        typer.confirm("Go ahead?", abort=True, err=True)
    proposal.carry_out()
    if as_json:
        print_json({"done": proposal.done, "decisions_lost": proposal.decisions, "models": proposal.models})
    else:
        say(proposal.done)


def clusters(dataset: DatasetName, as_json: AsJson = False, home: Home = None) -> None:
    """List the groups of near copies, the largest first. Without --json, the first 20.

    Example: hateviz clusters --dataset demo --json
    """
    with OpenWorkspace(home) as workspace:
        source = workspace.posts(dataset)
        groups = all_groups(source)
        if as_json:
            print_json([{"ids": ids} for ids in groups])
            return
        say(f"Groups of near copies: {len(groups):,}, with {sum(map(len, groups)):,} posts.")
        for ids in groups[:20]:
            text = " ".join(source.get(ids[0]).post.text.split())[:80]
            say(f"{len(ids):,} posts like {ids[0]}: {text or '(a photo)'}")
