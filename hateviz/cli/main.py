"""The `hateviz` command. It imports only the module of the command that runs, so that it starts quickly."""

import atexit
import gc
import sys
from collections.abc import Container
from contextlib import suppress
from itertools import pairwise
from pkgutil import resolve_name
from typing import Annotated

import typer

import hateviz
from hateviz.cli.common import Home, say, use_home
from hateviz.core.errors import HatevizError, describe
from hateviz.core.settings import settings

# Each command's module and name in it, and its line in `hateviz --help`.
COMMANDS = {
    "serve": ("serve:serve", "Run the app."),
    "import": ("importing:import_posts", "Add posts to a data set, or update them by id."),
    "fetch": ("importing:fetch", "Download a public data set, and import it."),
    "train": ("retraining:train", "Train a new model on the current labels."),
    "score": ("scoring:score", "Score a data set's posts and store the scores."),
    "explain": ("scoring:explain", "Score one post, and show what made the score."),
    "evaluate": ("analysis:evaluate", "Measure models against the labels."),
    "threshold": ("analysis:threshold", "Set a model's threshold for one use."),
    "slices": ("analysis:slices", "Find where a model's errors concentrate."),
    "groups": ("analysis:groups", "Show error rates for each group of posts."),
    "tag": ("datasets:tag", "Tag posts with a cause of your own."),
    "tags": ("analysis:tags", "Count each model's errors by tag."),
    "photo-use": ("analysis:photo_use", "Measure whether a model uses the photo."),
    "counterfactuals": ("analysis:counterfactuals", "Swap identity terms or photos, and count flips."),
    "map": ("analysis:post_map", "Draw a map of the posts by their text or photo."),
    "suspects": ("analysis:suspects", "Rank the labels that are most likely wrong."),
    "health": ("analysis:health", "Report copies, conflicts and shortcut words."),
    "clusters": ("datasets:clusters", "List the groups of near copies."),
    "compare": ("audit:compare", "Say whether a new model is better than an old one."),
    "prevalence": ("audit:prevalence", "Estimate how much of a data set is hate."),
    "trends": ("trends:trends", "Show volume, flag rate and alerts over time."),
    "report": ("analysis:report", "Write the analysis of models as one HTML file."),
    "queue": ("review:queue", "List the next posts of a review queue."),
    "label": ("review:label", "Record one reviewer's votes from a table."),
    "agreement": ("review:agreement", "Measure each reviewer, and how far they agree."),
    "withdraw": ("review:withdraw", "Take back one reviewer's decisions over a period."),
    "export": ("exporting:export", "Write posts with their labels and votes."),
    "backup": ("upkeep:backup", "Write the workspace to one zip file."),
    "restore": ("upkeep:restore", "Unpack a backup as a new workspace."),
    "check": ("upkeep:check", "Verify the database, the photos and the models."),
    "purge": ("upkeep:purge", "Erase posts for good."),
    "copy-db": ("upkeep:copy_db", "Copy the tables to another database."),
    "dataset": ("datasets:app", "List, rename and delete data sets, or undo an import."),
    "scheme": ("review:scheme", "Set the questions that reviewers answer."),
    "checks": ("review:checks", "Choose the posts that check reviewers."),
    "terms": ("terms:terms", "Add, preview, list and remove watched terms."),
    "model": ("models:models", "List, add, save, promote, roll back, assign and delete models."),
    "cases": ("promotion:cases", "Keep and check the cases that a model must pass."),
    "user": ("accounts:users", "Manage accounts."),
    "token": ("accounts:tokens", "Manage API tokens for scripts."),
}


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


def build_app(wanted: Container[str]) -> typer.Typer:
    """Every command is listed, but only those that are `wanted` are imported and can run."""
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback(invoke_without_command=True)(options)
    for name, (place, summary) in COMMANDS.items():
        command = resolve_name(f"hateviz.cli.{place}") if name in wanted else lambda: None
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, short_help=summary)
        else:
            app.command(name, short_help=summary)(command)
    return app


def main() -> None:
    """Run the command that was typed. A failure is one message, unless HATEVIZ_DEBUG is set."""
    # Imports and batches make many objects and few cycles, so the default collects in vain.
    gc.set_threshold(100_000)
    # Nor is there any use in searching every loaded module for cycles on the way out.
    atexit.register(gc.freeze)
    typed = [word for before, word in pairwise(sys.argv) if word in COMMANDS and before != "--home"]
    debug = ""
    try:
        build_app(typed[:1])(prog_name="hateviz")
    except Exception as error:
        with suppress(HatevizError):  # The fault may lie in the settings themselves.
            debug = settings().debug
        if debug:
            raise
        say(f"Error: {describe(error)}", err=True)
        sys.exit(1)
