"""The `hateviz` command. Each command is a function in a module of this package."""

import os
import sys
from typing import Annotated

import typer

import hateviz
from hateviz.cli import serve
from hateviz.cli.common import Home, say, use_home
from hateviz.errors import describe

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)

app.command("serve")(serve.serve)


@app.callback(invoke_without_command=True)
def options(
    home: Home = None, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Score posts with hate-speech fusion models, see why, relabel the errors and retrain.

    Start with: hateviz serve
    """
    use_home(home)
    if version:
        print(f"hateviz {hateviz.__version__}")
        raise typer.Exit


def main() -> None:
    try:
        app(prog_name="hateviz")
    except Exception as error:
        if os.environ.get("HATEVIZ_DEBUG"):
            raise
        say(f"Error: {describe(error)}", err=True)
        sys.exit(1)
