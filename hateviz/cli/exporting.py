"""hateviz export."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hateviz.cli.common import AsJson, DatasetName, Home, SplitOption, print_json, progress_bar, say, warn
from hateviz.core.errors import NotFoundError
from hateviz.core.filters import EVERYTHING
from hateviz.database.workspace import OpenWorkspace
from hateviz.datasets.store.lists import all_filters
from hateviz.exporting.card import Publication
from hateviz.exporting.exporter import export_posts

_FORMATS = "jsonl, csv, xlsx, parquet, huggingface, imagefolder, hateful-memes, hateval or label-studio."


def export(
    dataset: DatasetName,
    out: Annotated[Path, typer.Option(help="The file or folder to write. A .zip takes every file.")],
    file_format: Annotated[str | None, typer.Option("--format", help=_FORMATS)] = None,
    split: SplitOption = None,
    search: Annotated[str, typer.Option(help="Only posts with these words.", show_default=False)] = "",
    saved: Annotated[str | None, typer.Option("--slice", help="Only the posts of this saved slice.")] = None,
    changed: Annotated[bool, typer.Option("--changed", help="Only posts whose label changed.")] = False,
    since: Annotated[
        str | None, typer.Option(help="Only posts that changed after this time or cursor.")
    ] = None,
    photos: Annotated[bool, typer.Option(help="Copy the photos too.")] = True,
    ids_only: Annotated[
        bool, typer.Option("--ids-only", help="Leave out text, photos and real names.")
    ] = False,
    pseudonyms: Annotated[bool, typer.Option("--pseudonyms", help="Replace reviewers' names.")] = False,
    model: Annotated[str | None, typer.Option(help="Add this model's stored scores.")] = None,
    source: Annotated[str | None, typer.Option(help="Publishing: where the posts come from.")] = None,
    licence: Annotated[
        str | None, typer.Option("--licence", "--license", help="Publishing: the licence, such as cc-by-4.0.")
    ] = None,
    columns: Annotated[
        list[str] | None, typer.Option("--column", help="Publishing: keep this metadata column. Repeat it.")
    ] = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Write posts with their original label, current label and votes.

    Example: hateviz export --dataset demo --format jsonl --out demo.jsonl

    Example: hateviz export --dataset demo --format huggingface --out demo --licence cc-by-4.0
    """
    with OpenWorkspace(home, create=False) as workspace, progress_bar() as progress:
        which = all_filters(workspace.posts(dataset)).get(saved) if saved else EVERYTHING
        if which is None:
            raise NotFoundError(f"{dataset!r} has no saved slice named {saved!r}.")
        asked = {"splits": split and (split.value,), "search": search, "changed": changed, "model": model}
        which = which.but(**{name: value for name, value in asked.items() if value})
        result = export_posts(
            workspace,
            dataset,
            file_format,
            out,
            which=which,
            photos=photos,
            ids_only=ids_only,
            pseudonyms=pseudonyms,
            predictions=model is not None,
            since=since,
            publication=Publication(source or "", licence or "", columns or ()),
            progress=progress,
        )
    if as_json:
        print_json(asdict(result))
    else:
        warn(result.warnings)
        say(f"Wrote {result.posts:,} posts and {result.photos:,} photos to {result.path}.")
        if result.purged:
            say(f"It also lists {result.purged:,} posts that have left the data set.")
        say(f"For what changes after this, pass --since {result.cursor}.")
