"""hateviz score and explain."""

import operator
from dataclasses import replace
from enum import StrEnum
from math import ceil
from pathlib import Path
from typing import Annotated, Any

import typer

from hateviz.cli.common import (
    AsJson,
    DatasetName,
    Device,
    Home,
    ModelName,
    NoLettering,
    SplitOption,
    print_json,
    print_rows,
    progress_bar,
    say,
    use_device,
    warn,
)
from hateviz.core.errors import BadInputError
from hateviz.core.filters import PostFilter
from hateviz.core.photos import photo_at
from hateviz.core.posts import LABEL_NAMES, Post
from hateviz.database.workspace import OpenWorkspace
from hateviz.formats.writers.scores import check_score_file
from hateviz.ml.explain.explanation import Explanation, WordReport
from hateviz.models import catalogue, explaining, scoring
from hateviz.models.ray_engine import RayEngine
from hateviz.models.store.scores import count_scored, tokens_spent
from hateviz.reports.explanation import steps

_COLUMNS = {
    "evidence": "evidence",
    "attention": "attention",
    "attribution": "gradients",
    "deletion": "deletion",
}
_BAR = 16


def explain(
    model: ModelName,
    text: Annotated[str | None, typer.Option(help="The post's text.")] = None,
    image: Annotated[Path | None, typer.Option(help="The post's photo.")] = None,
    dataset: Annotated[
        str | None, typer.Option(help="Also list the nearest training posts of this set.")
    ] = None,
    post_id: Annotated[str | None, typer.Option("--post", help="Start from this post of --dataset.")] = None,
    heat_map: Annotated[
        bool, typer.Option("--heat-map", help="Also occlude the photo, patch by patch.")
    ] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Leave out gradients and deletions.")] = False,
    no_lettering: NoLettering = False,
    device: Device = "auto",
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Score one post, and show which words, and how much of the photo, made the score.

    Example: hateviz explain --model starter --text "I love my neighbours"
    """
    if post_id and not dataset:
        raise BadInputError("--post needs --dataset.")
    use_device(device)
    more: dict[str, Any] = {}
    with OpenWorkspace(home) as workspace, progress_bar() as progress:
        post = workspace.posts(dataset).get(post_id).post if dataset and post_id else Post("")
        post = replace(
            post, text=post.text if text is None else text, photo=photo_at(image) if image else post.photo
        )
        found = explaining.explain_post(workspace, model, post, progress, in_depth=not quick)
        stored = catalogue.get_model(workspace, model)
        threshold = stored.threshold
        if heat_map:
            more["heat_map"] = explaining.heat_map(workspace, model, post, progress)
        if dataset and catalogue.profile_of(workspace, stored).can.features:
            near = explaining.precedents(workspace, model, dataset, post, progress)
            more["precedents"] = [
                {"by": kind, "id": each.post.id, "label": each.post.label, "distance": distance}
                for kind, pairs in (("photo", near.by_photo), ("text", near.by_text))
                for each, distance in pairs
            ]
    if as_json:
        print_json(found.to_json() | {"threshold": threshold} | more)
        return
    _print_explanation(post, found, threshold)
    for row in more.get("heat_map", ()):
        say(" ".join(f"{cell:+.2f}" for cell in row))
    for one in more.get("precedents", ()):
        say(f"Near by {one['by']}: {one['id']} ({LABEL_NAMES[one['label']]}), distance {one['distance']:.3g}")


class EngineName(StrEnum):
    LOCAL = "local"
    RAY = "ray"


def score(
    model: ModelName,
    dataset: DatasetName,
    split: SplitOption = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Also write them to this .jsonl, .json, .csv, .tsv, .parquet or .xlsx."),
    ] = None,
    device: Device = "auto",
    engine: Annotated[EngineName, typer.Option(help="Score here, or on a Ray cluster.")] = EngineName.LOCAL,
    address: Annotated[
        str | None, typer.Option(envvar="RAY_ADDRESS", help="The Ray cluster's HOST:PORT.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Ray actors. Default: one a GPU, or one a node.")
    ] = None,
    _no_lettering: NoLettering = False,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Score a data set's posts and store the scores. Posts that have one are passed over.

    Those that got an error before are tried again.

    Example: hateviz score --model starter --dataset demo --out scores.jsonl
    """
    if out and out.is_dir():
        raise BadInputError(f"{out} is a folder. Give --out a file's name.")
    if out:
        check_score_file(out)
    use_device(device)
    which = PostFilter(splits=(split.value,) if split else ())
    cluster = None
    if engine is EngineName.RAY:
        cluster = RayEngine(address, device, workers)
    with OpenWorkspace(home) as workspace, progress_bar() as progress:
        stored, source = catalogue.get_model(workspace, model), workspace.posts(dataset)
        before = tokens_spent(workspace.db, stored)
        new = scoring.score_dataset(
            workspace, model, dataset, which, progress=progress, engine=cluster, retry=True
        )
        sent, received = map(operator.sub, tokens_spent(workspace.db, stored), before)
        total, scored = source.count(which), count_scored(source.db, stored, source.dataset, which)
        state, errors = (
            scoring.standing(workspace, model, dataset),
            scoring.errors_of(workspace, model, dataset, 5),
        )
        if out:
            scoring.write_scores(workspace, model, dataset, which, out)
    warn([*state.warnings, *(f"{post_id}: {error}" for post_id, error in errors)])
    if as_json:
        more = {
            "unscored": total - scored,
            "without_lettering": state.without_lettering,
            "unread": state.unread,
            "tokens": {"sent": sent, "received": received} if sent or received else None,
        }
        print_json({"posts": total, "scored": new} | {field: value for field, value in more.items() if value})
        return
    left = f" {total - scored:,} have none." if scored < total else ""
    spent = f" Tokens: {sent:,} sent, {received:,} received." if sent or received else ""
    say(f"Scored {new:,} posts. {scored - new:,} already had a score.{left}{spent}")


def _print_explanation(post: Post, found: Explanation, threshold: float) -> None:
    side = "at or above" if found.score >= threshold else "below"
    say(f"Score {found.score:.3f}, {side} the threshold of {threshold:.3f}.")
    if found.out_of_fold is not None:
        say(f"The model trained on this post. Out of fold, the score is {found.out_of_fold:.3f}.")
    if climb := steps(found, text=post.text):
        largest = max((abs(step.push) for step in climb[1:]), default=1)
        bars = ["", *("-+"[step.push > 0] * ceil(_BAR * abs(step.push) / largest) for step in climb[1:])]
        rows = [
            (s.title, f"{s.push:+.2f}", bar, f"{s.score:.3f}") for s, bar in zip(climb, bars, strict=True)
        ]
        print_rows(("evidence", "logit", "towards hate (+)", "score so far"), rows)
        say("")
    for title, values in (("Details", found.details), ("Gates", found.gates), ("Score with", found.parts)):
        if values:
            say(f"{title}: " + ", ".join(f"{name} {value:.3f}" for name, value in values.items()))
    _print_words("word", [word for word in found.words if not word.lettering])
    if found.lettering:
        say(f"Lettering in the photo: {found.lettering}")
        _print_words("word in the photo", [word for word in found.words if word.lettering])
    if not found.evidence and any(word.attention is not None for word in found.words):
        say("This model's attention is only where it looked: not why, nor which way a word pushed.")
    if found.completeness:
        say(f"Completeness error {found.completeness.error:.1%} in {found.completeness.steps} steps.")
    for note in found.notes:
        say(note)


def _print_words(title: str, words: list[WordReport]) -> None:
    def cell(word: WordReport, name: str) -> str:
        value = getattr(word, name)
        return "" if value is None else format(value, ".3f" if name == "attention" else "+.3f")

    if names := [name for name in _COLUMNS if any(cell(word, name) for word in words)]:
        rows = [(word.text, *(cell(word, name) for name in names)) for word in words]
        print_rows((title, *(_COLUMNS[name] for name in names)), rows)
