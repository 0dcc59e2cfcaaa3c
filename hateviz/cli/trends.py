"""hateviz trends."""

from typing import Annotated

import typer

from hateviz.analysis.trends.charts import trend_figures
from hateviz.analysis.trends.periods import By
from hateviz.api import Workspace
from hateviz.cli.common import AsJson, DatasetName, Home
from hateviz.cli.figures import Out, show


def trends(
    dataset: DatasetName,
    by: Annotated[By, typer.Option(help="The length of a period. Weeks start on Monday.")] = "day",
    model: Annotated[str | None, typer.Option(help="Whose flags count. Default: the active model's.")] = None,
    out: Out = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Show the volume, flag rate, prevalence, overturned flags and backlog over time, with alerts.

    It reads stored scores, and scores nothing. A post counts at its own time, or else when it arrived.

    Example: hateviz trends --dataset demo --by week
    """
    with Workspace(home) as workspace:
        found = workspace.trends(dataset, by, model=model)
    show(trend_figures(found), out, found.to_json() if as_json else None)
