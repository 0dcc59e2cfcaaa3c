"""All that Analyse shows of some models, as one HTML file that needs no network."""

import base64
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup
from plotly.offline import get_plotlyjs
from plotly.utils import PlotlyJSONEncoder

from hateviz.analysis import slices
from hateviz.analysis.charts import comparison, errors, labels, performance, signals
from hateviz.analysis.comparison import compare_models
from hateviz.analysis.evaluation import evaluate_models, named_models, score_spread
from hateviz.analysis.findings import Finding
from hateviz.analysis.health import kept_health
from hateviz.analysis.photo_use import kept_photo_use
from hateviz.analysis.sampling import JOB_POSTS, PAGE_POSTS, place_of, scored_sample
from hateviz.analysis.signals import look_inside
from hateviz.analysis.suspects import kept_suspects
from hateviz.analysis.tags import count_tags
from hateviz.analysis.thresholds import use_thresholds
from hateviz.analysis.trends.charts import trend_figures
from hateviz.analysis.trends.summary import trends
from hateviz.core.errors import BadPhotoError, HatevizError
from hateviz.core.filters import SplitName, in_split
from hateviz.core.photos import preview
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.catalogue import get_model, profile_of
from hateviz.models.scoring import standing
from hateviz.promotion.cases import CaseChanges, case_changes, would_send_cases
from hateviz.reports import markup
from hateviz.reports.figures import Figure
from hateviz.reports.html import inline, render
from hateviz.reports.output import tables

_EXAMPLES = 10
_ROWS = 40


@dataclass(frozen=True, slots=True)
class View:
    """What is on screen. `old` adds a comparison. With a page's `limit`, large sets are sampled as there."""

    dataset: str
    model: str
    split: SplitName | None
    beside: Sequence[str] = ()
    threshold: float | None = None
    logarithmic: bool = False
    old: str | None = None
    limit: int | None = None

    @property
    def models(self) -> list[str]:
        return [self.model, *self.beside, *filter(None, [self.old])]

    @property
    def posts_read(self) -> int:
        return PAGE_POSTS if self.limit else JOB_POSTS


@dataclass(frozen=True, slots=True)
class ExamplePosts:
    title: str
    posts: Sequence[StoredPost]
    threshold: float


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    notes: Sequence[str]
    parts: Sequence[Figure | ExamplePosts]

    @property
    def figures(self) -> list[Figure]:
        return [part for part in self.parts if isinstance(part, Figure)]

    def html(self, *, photos: bool = False) -> bytes:
        page = render(
            "report.html",
            title=self.title,
            notes=self.notes,
            styles=[markup.STYLE, tables.STYLE],
            parts=[_figure(p) if isinstance(p, Figure) else _examples(p, photos) for p in self.parts],
            plotly=get_plotlyjs(),
        )
        return page.encode("utf-8", "replace")


def make_report(workspace: OpenWorkspace, view: View) -> Report:
    """From stored scores. The slow analyses appear where they have been computed."""
    source, models = workspace.posts(view.dataset), named_models(workspace, view.models)
    made = f"Made by hateviz on {datetime.now(UTC):%Y-%m-%d}. It quotes posts that may be hateful."
    notes = [made, source.dataset.about]
    if view.threshold is not None:
        notes.append(f"Errors are counted at a threshold of {view.threshold:g}, in place of the saved ones.")
    for model in models:
        notes += [f"{model.name}: {line}" for line in standing(workspace, model.name, view.dataset).warnings]
    parts = list(_models(workspace, source, models, view))
    if view.old:
        parts += _comparison(workspace, source, get_model(workspace, view.old), models[0], view)
    parts += _trends(source, models[0], view)
    parts += _findings(source, models[0], view)
    return Report(
        f"{', '.join(each.name for each in models)} on {place_of(source, view.split)}", notes, parts
    )


def _models(
    workspace: OpenWorkspace, source: Posts, models: Sequence[StoredModel], view: View
) -> Iterator[Figure | ExamplePosts]:
    model, split, threshold = models[0], view.split, view.threshold
    standings = evaluate_models(workspace, source, models, split, threshold, view.limit)
    if standings.scored:
        yield from performance.everything(standings, logarithmic=view.logarithmic)
    spreads = [score_spread(source, each, in_split(split).but(labels=(None,)), threshold) for each in models]
    yield from performance.unlabelled_scores(spreads, logarithmic=view.logarithmic)
    sample = scored_sample(source, model, split, view.posts_read, threshold=threshold)
    if not sample.stored:
        yield Figure("errors", "Errors", (), [f"{model.name} has scored no labelled post here."])
        return
    yield performance.thresholds(model.name, use_thresholds(source, model, standings.models[0].tally))
    if len(models) > 1:
        yield Figure("closer", f"{model.name}, more closely")
    yield from signals.inside(look_inside(sample, profile_of(workspace, model)))
    for column in (None, *slices.columns_of(sample)[:4]):
        yield from errors.groups(slices.break_down(sample, column))
    yield from errors.tags(count_tags(source, models, split, threshold))
    at = sample.scored.threshold
    wrong = [stored for stored, is_wrong in zip(sample.stored, sample.scored.wrong, strict=True) if is_wrong]
    yield ExamplePosts(
        "The surest errors", sorted(wrong, key=lambda stored: -abs((stored.score or 0) - at)), at
    )


def _comparison(
    workspace: OpenWorkspace, source: Posts, old: StoredModel, new: StoredModel, view: View
) -> Iterator[Figure | ExamplePosts]:
    old, new = (replace(each, threshold=each.threshold_for(view.threshold)) for each in (old, new))
    result = compare_models(source, old, new, view.split, view.posts_read)
    cases, unchecked = _case_changes(workspace, old, new)
    yield from comparison.comparison_figures(replace(result, cases=cases))
    if not cases:
        yield Figure("broken-cases", "Must-pass cases", (), [f"They were not checked. {unchecked}"])
    for panel in result.panels:
        for pick in comparison.changed_posts(result, panel).values():
            ids = pick.post_ids or ()
            posts = source.all(pick.which.but(ids=tuple(ids[:_EXAMPLES]))) if ids else []
            if pick.which.by_original_label:
                posts = [replace(each, post=replace(each.post, label=each.original_label)) for each in posts]
            yield ExamplePosts(f"{pick.title}: {len(ids):,}", posts, new.threshold)


def _case_changes(
    workspace: OpenWorkspace, old: StoredModel, new: StoredModel
) -> tuple[CaseChanges | None, str]:
    """Or else why there are none. Making a report sends nothing to an endpoint."""
    if host := would_send_cases(workspace, old) or would_send_cases(workspace, new):
        return None, f"That would send them to {host}."
    try:
        return case_changes(workspace, old, new), f"{new.name} cannot score new posts."
    except HatevizError as error:
        return None, str(error)


def _trends(source: Posts, model: StoredModel, view: View) -> list[Figure]:
    """Of the whole data set, whichever split the rest is about."""
    found = trends(source, replace(model, threshold=model.threshold_for(view.threshold)), None)
    if len(found.charted) < 2:
        return []
    _, charts, *lists = trend_figures(found)
    return [replace(charts, title=f"Trends in all of {view.dataset}"), *lists]


def _findings(source: Posts, model: StoredModel, view: View) -> Iterator[Figure]:
    saved = [f"At the saved threshold, {model.threshold:.3f}."] if view.threshold is not None else []
    found: list[tuple[Finding[Any] | None, Any, list[str]]] = [
        (kept_photo_use(source, model, view.split), signals.photo_use, saved),
        (slices.kept_slices(source, model, view.split), errors.slices, saved),
        (kept_suspects(source, view.split) or kept_suspects(source, None), labels.suspect_figures, []),
        (kept_health(source), labels.health_figures, []),
    ]
    for kept, figures, notes in found:
        if kept:
            for each in figures(kept.result):
                title = each.title + (" (since outdated)" if kept.stale else "")
                yield replace(each, title=title, notes=[*each.notes, *notes])


def _figure(figure: Figure) -> Markup:
    notes, sheet = list(figure.notes), Markup()
    if table := figure.table:
        if not table.rows:
            return Markup()
        sheet = tables.as_html(replace(table, rows=table.rows[:_ROWS]))
        if len(table.rows) > _ROWS:
            notes.append(f"The first {_ROWS} of {len(table.rows):,} rows.")
    charts = [(chart.title, json.dumps(chart.figure, cls=PlotlyJSONEncoder)) for chart in figure.panels]
    return render("report_figure.html", title=figure.title, table=sheet, charts=charts, notes=notes)


def _examples(examples: ExamplePosts, photos: bool) -> Markup:
    rows = (
        markup.post_row(stored, stored.post.text, _photo_data(stored) if photos else None, examples.threshold)
        for stored in examples.posts[:_EXAMPLES]
    )
    return inline("<h3>{{ title }}</h3>{{ rows | join }}", title=examples.title, rows=list(rows))


def _photo_data(stored: StoredPost) -> str | None:
    try:
        content = preview(stored.post.photo, small=True) if stored.post.photo else None
    except BadPhotoError:
        return None
    return f"data:image/jpeg;base64,{base64.b64encode(content).decode()}" if content else None
