"""hateviz compare and hateviz prevalence."""

from dataclasses import replace
from typing import Annotated

import typer

from hateviz.analysis.charts import comparison
from hateviz.audit import prevalence as measuring
from hateviz.audit.charts import prevalence_figures
from hateviz.cli.common import AsJson, DatasetName, Home, NoLettering, SplitOption, say, split_name
from hateviz.cli.figures import Out, analyses, show
from hateviz.core.posts import Split
from hateviz.database.workspace import OpenWorkspace


def compare(
    old: Annotated[str, typer.Option(help="The model to compare with.", show_default=False)],
    new: Annotated[str, typer.Option(help="The model that may be better.", show_default=False)],
    dataset: DatasetName,
    split: SplitOption = Split.TEST,
    _no_lettering: NoLettering = False,
    out: Out = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Say whether the new model is better, worse or undecided, and show where the two differ.

    The verdict rests on audit and test posts alone. --split (default: test) bears only on the other tables.
    Either side may be the name of a train --seeds. The intervals then cover both seeds and posts.

    Example: hateviz compare --old starter --new ours --dataset demo
    """
    with analyses(dataset, home) as opened:
        result = opened.compare(old, new, split_name(split))
    if not as_json:
        say(result.reason)
    first, *rest = comparison.comparison_figures(result)
    notes = [*first.notes[1:], *result.notes]
    show([replace(first, notes=notes), *rest], out, result.to_json() if as_json else None)


def prevalence(dataset: DatasetName, out: Out = None, as_json: AsJson = False, home: Home = None) -> None:
    """How much of a data set is hate, with a 95% interval, overall and over time.

    It rests on the audit sample: label the posts that `hateviz queue --kind audit` lists.

    Example: hateviz prevalence --dataset demo
    """
    with OpenWorkspace(home) as workspace:
        found = measuring.prevalence(workspace.posts(dataset))
    show(prevalence_figures(found), out, found.to_json() if as_json else None)
