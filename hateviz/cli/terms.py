"""hateviz terms."""

from dataclasses import asdict
from typing import Annotated

import typer

from hateviz.cli.common import (
    AsJson,
    DatasetName,
    Home,
    NoLettering,
    print_json,
    print_rows,
    progress_bar,
    say,
)
from hateviz.database.workspace import OpenWorkspace
from hateviz.review import watching

TermText = Annotated[str, typer.Argument(help="A word, phrase, number or emoji.", show_default=False)]
terms = typer.Typer(no_args_is_help=True, help="Watch words and phrases, whatever a model makes of them.")


@terms.command("add")
def add(
    term: TermText,
    dataset: DatasetName,
    as_json: AsJson = False,
    home: Home = None,
    _no_lettering: NoLettering = False,
) -> None:
    """Put the posts that hold a term, past and future, in the queue `watched`. No score or label changes.

    Example: hateviz terms add 1488 --dataset demo
    """
    with OpenWorkspace(home) as workspace, progress_bar() as progress:
        is_new, found = watching.watch(workspace, dataset, term, progress)
    if as_json:
        print_json(asdict(found) | {"new": is_new})
    else:
        when = "now" if is_new else "already"
        say(f"“{found.term}” is {when} watched. Posts that hold it: {found.posts:,}.")


@terms.command("preview")
def preview(
    term: TermText,
    dataset: DatasetName,
    top: Annotated[int, typer.Option(min=1, max=1000, help="How many posts to list.")] = 20,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """List the newest posts that hold a term, without adding it.

    Example: hateviz terms preview "go home" --dataset demo
    """
    with OpenWorkspace(home) as workspace, progress_bar() as progress:
        source = workspace.posts(dataset)
        found = watching.preview_term(source, term, progress=progress)
        stored = source.by_id(ids := list(found.matches)[:top])
    rows = [
        {"id": at, "where": found.matches[at], "text": stored[at].post.text} for at in ids if at in stored
    ]
    if as_json:
        counts = {"matches": len(found.matches), "searched": found.searched, "unread_photos": found.unread}
        print_json(counts | {"posts": rows})
        return
    say(found.summary)
    if rows:
        print_rows(("id", "where", "text"), [(row["id"], row["where"], row["text"][:80]) for row in rows])


@terms.command("list")
def list_terms(dataset: DatasetName, as_json: AsJson = False, home: Home = None) -> None:
    """List the watched terms, and how many posts hold each.

    Example: hateviz terms list --dataset demo
    """
    with OpenWorkspace(home) as workspace:
        found = watching.list_terms(workspace.posts(dataset))
    if as_json:
        print_json([asdict(each) for each in found])
    elif found:
        print_rows(("term", "posts"), [(each.term, each.counted) for each in found])
    else:
        say("No term is watched. Add one with `hateviz terms add`.")


@terms.command("remove")
def remove(term: TermText, dataset: DatasetName, as_json: AsJson = False, home: Home = None) -> None:
    """Stop watching a term. Its posts leave the queue, and their decisions stay.

    Example: hateviz terms remove 1488 --dataset demo
    """
    with OpenWorkspace(home) as workspace:
        watching.remove_term(workspace.posts(dataset), term)
    if as_json:
        print_json({"removed": term})
    else:
        say(f"“{term}” is no longer watched.")
