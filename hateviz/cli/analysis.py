"""The commands that analyse models and labels. Each scores the posts that it needs first."""

from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Annotated

import typer

from hateviz.analysis.charts import errors, performance, signals
from hateviz.analysis.charts.counterfactuals import flip_figures
from hateviz.analysis.charts.labels import health_figures, suspect_figures
from hateviz.analysis.charts.post_map import map_figures
from hateviz.analysis.counterfactuals import USUAL_POSTS, Swap
from hateviz.analysis.post_map import Colour, MapBy
from hateviz.analysis.slices import Slice
from hateviz.cli.common import (
    AsJson,
    DatasetName,
    Device,
    Home,
    ModelName,
    NoLettering,
    SplitOption,
    print_json,
    say,
    split_name,
    warn,
)
from hateviz.cli.figures import Out, analyses, show
from hateviz.core.disk import disk_errors
from hateviz.core.errors import BadInputError
from hateviz.core.posts import Split
from hateviz.reports.figures import rate
from hateviz.reports.output.files import save

Models = Annotated[
    list[str],
    typer.Option("--model", help="A model, or the name of a train --seeds. Repeatable.", show_default=False),
]
Threshold = Annotated[float | None, typer.Option(min=0, max=1, help="Default: the model's.")]


def evaluate(
    models: Models,
    dataset: DatasetName,
    split: SplitOption = None,
    threshold: Threshold = None,
    device: Device = "auto",
    out: Out = None,
    as_json: AsJson = False,
    home: Home = None,
    _no_lettering: NoLettering = False,
) -> None:
    """Measure models against the current labels, and the original ones where they differ.

    Rates rest on a fully labelled split or on the audit sample. With neither, it gives counts.
    The main figure is Figure 2 of Yang et al.: the scores by label.

    Example: hateviz evaluate --model starter --dataset demo --split test --out scores.pdf --out figures.tex
    """
    with analyses(dataset, home, device) as opened:
        found = opened.evaluate_all(models, split_name(split), threshold)
    result = found.models[0] if len(models) == len(found.models) == 1 else found
    show(performance.everything(found), out, result.to_json() if as_json else None, opened.notes)


def threshold(
    model: ModelName,
    dataset: DatasetName,
    use: Annotated[str, typer.Option(help="down-rank, review, tell-author, warn-reader or main.")],
    precision: Annotated[float | None, typer.Option(min=0, max=1, help="The least precision.")] = None,
    recall: Annotated[float | None, typer.Option(min=0, max=1, help="The least recall.")] = None,
    budget: Annotated[
        float | None, typer.Option(min=0, max=1, help="The largest share of posts flagged.")
    ] = None,
    per_day: Annotated[int | None, typer.Option(min=1, help="The most posts flagged in a day.")] = None,
    as_json: AsJson = False,
    home: Home = None,
    _no_lettering: NoLettering = False,
) -> None:
    """Set the threshold for one use, and save it for the model.

    A budget needs no labels. Precision and recall go by the audit sample, or by dev.

    Example: hateviz threshold --model starter --dataset demo --use review --budget 0.3
    """
    goals = {"precision": precision, "recall": recall, "budget": budget, "per-day": per_day}
    given = [(goal, target) for goal, target in goals.items() if target is not None]
    if len(given) != 1:
        raise BadInputError("Give one of --precision, --recall, --budget and --per-day.")
    with analyses(dataset, home) as opened:
        point = opened.set_threshold(model, use, *given[0])
    if as_json:
        print_json(asdict(point))
    else:
        flags = f" It flags {point.flagged.value:.1%} of posts." if point.flagged else ""
        rates = f" Precision {rate(point.precision)}, recall {rate(point.recall)}." if point.recall else ""
        say(f"Threshold {point.threshold:.3f}.{flags}{rates}")


def slices(
    model: ModelName,
    dataset: DatasetName,
    split: SplitOption = None,
    out: Out = None,
    as_json: AsJson = False,
    home: Home = None,
    _no_lettering: NoLettering = False,
) -> None:
    """Find the words, phrases, metadata values, answers and clusters where errors concentrate.

    Each is ranked by the errors that it explains beyond those above it.

    Example: hateviz slices --model starter --dataset demo --split test
    """
    with analyses(dataset, home) as opened:
        result = opened.slices(model, split_name(split))
    extra = [field.name for field in fields(Slice) if field.name != "group"]
    rows = [
        one.group.to_json() | {name: getattr(one, name) for name in extra} | {"basis": result.basis}
        for one in result.found
    ]
    show(errors.slices(result), out, rows if as_json else None, opened.notes)


def groups(
    model: Annotated[str, typer.Option(help="A model, or the name of a train --seeds.", show_default=False)],
    dataset: DatasetName,
    by: Annotated[
        str | None, typer.Option(help="A metadata column, or answer:QUESTION. Default: identity terms.")
    ] = None,
    split: SplitOption = None,
    out: Out = None,
    as_json: AsJson = False,
    home: Home = None,
    _no_lettering: NoLettering = False,
) -> None:
    """Error and false-positive rates for each identity term, value of a metadata column, or answer.

    It also gives the subgroup, BPSN and BNSP AUC of Borkan et al.

    Example: hateviz groups --model starter --dataset demo --by kind
    """
    with analyses(dataset, home) as opened:
        found = opened.groups(model, by, split_name(split))
    show(
        errors.groups(found),
        out,
        found.to_json() if as_json else None,
        opened.notes,
    )


def tags(
    models: Models,
    dataset: DatasetName,
    split: SplitOption = None,
    threshold: Threshold = None,
    out: Out = None,
    as_json: AsJson = False,
    home: Home = None,
    _no_lettering: NoLettering = False,
) -> None:
    """Count the posts with each tag, and each model's errors among them.

    Example: hateviz tags --model starter --dataset demo --out tags.tex
    """
    with analyses(dataset, home) as opened:
        found = opened.tags(models, split_name(split), threshold)
    show(errors.tags(found), out, found.to_json() if as_json else None, opened.notes)


def photo_use(
    model: ModelName,
    dataset: DatasetName,
    split: SplitOption = Split.TEST,
    device: Device = "auto",
    out: Out = None,
    as_json: AsJson = False,
    home: Home = None,
    _no_lettering: NoLettering = False,
) -> None:
    """Does it use the photo? The figures with text only, photo only and shuffled photos. Default: test.

    Example: hateviz photo-use --model starter --dataset demo
    """
    with analyses(dataset, home, device) as opened:
        found = opened.photo_use(model, split_name(split))
    show(signals.photo_use(found), out, found.to_json() if as_json else None, opened.notes)


def counterfactuals(
    model: ModelName,
    dataset: DatasetName,
    swap: Annotated[Swap, typer.Option(help="What to swap.")] = "identity",
    split: SplitOption = None,
    posts: Annotated[int, typer.Option(min=1, help="The most posts to test.")] = USUAL_POSTS,
    device: Device = "auto",
    out: Out = None,
    as_json: AsJson = False,
    home: Home = None,
    _no_lettering: NoLettering = False,
) -> None:
    """Swap identity terms or photos, and list the share of posts that flip, by term, with the worst pairs.

    It needs no labels. Each post is scored about 13 times for each group that it names, or 5 for photos.

    Example: hateviz counterfactuals --model starter --dataset demo --posts 20
    """
    with analyses(dataset, home, device) as opened:
        found = opened.counterfactuals(model, swap, split_name(split), posts)
    if not as_json:
        say(found.answer)
    show(flip_figures(found), out, found.to_json() if as_json else None)


def post_map(
    dataset: DatasetName,
    by: Annotated[MapBy, typer.Option(help="What places a post.")] = "text",
    colour: Annotated[Colour, typer.Option(help="What colours a post.")] = "label",
    model: Annotated[str | None, typer.Option(help="The model whose errors give the colours.")] = None,
    split: SplitOption = None,
    out: Out = None,
    as_json: AsJson = False,
    home: Home = None,
    _no_lettering: NoLettering = False,
) -> None:
    """Draw a map on which similar posts lie close, from a sample of about 5,000. The Slices page shows it.

    Example: hateviz map --dataset demo --out map.pdf --out points.csv
    """
    with analyses(dataset, home) as opened:
        found = opened.map(by, split_name(split), colour, model)
    written = [path for target in out or () for path in save(map_figures(found), target)]
    if as_json:
        print_json(found.to_json())
    else:
        say(" ".join([f"The map has {len(found.points):,} posts.", *found.notes]))
    warn(f"Wrote {path}." for path in written)


def report(
    models: Models,
    dataset: DatasetName,
    out: Annotated[Path, typer.Option(help="The HTML file to write.", show_default=False)],
    old: Annotated[str | None, typer.Option(help="Also compare with this model.")] = None,
    split: SplitOption = Split.TEST,
    threshold: Threshold = None,
    photos: Annotated[bool, typer.Option("--photos", help="Include the example posts' photos.")] = False,
    figures: Annotated[
        Path | None, typer.Option(help="Also write each figure and table into this folder, for print.")
    ] = None,
    home: Home = None,
    _no_lettering: NoLettering = False,
) -> None:
    """Write the analysis of models as one HTML file that needs no network. Default: the test split.

    Example: hateviz report --model starter --dataset demo --out report.html --figures figures
    """
    with analyses(dataset, home) as opened:
        made = opened.report(models, split_name(split), threshold, old)
    with disk_errors(f"{out} is not complete."):
        out.write_bytes(made.html(photos=photos))
    say(f"Wrote {out}.")
    if figures:
        say(f"Wrote {len(save(made.figures, figures)):,} files to {figures}.")


def suspects(
    dataset: DatasetName,
    split: SplitOption = None,
    top: Annotated[int, typer.Option(min=1, help="How many to list.")] = 100,
    _no_lettering: NoLettering = False,
    out: Out = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Rank the labels that are most likely wrong, and fill the review queue with them.

    Example: hateviz suspects --dataset demo --top 10
    """
    with analyses(dataset, home) as opened:
        found = opened.suspects(split_name(split))
    found = replace(found, ranked=found.ranked[:top])
    show(suspect_figures(found), out, [asdict(suspect) for suspect in found.ranked] if as_json else None)


def health(dataset: DatasetName, out: Out = None, as_json: AsJson = False, home: Home = None) -> None:
    """Report copies across splits, conflicting labels, shortcut words and words whose meaning shifts.

    Example: hateviz health --dataset demo
    """
    with analyses(dataset, home) as opened:
        report = opened.health()
    show(health_figures(report), out, asdict(report.health) if as_json else None)
