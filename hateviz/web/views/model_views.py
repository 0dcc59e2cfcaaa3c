"""The views of the Analyse page."""

from collections.abc import Sequence
from typing import cast

import streamlit as st

from hateviz.analysis import thresholds as saved
from hateviz.analysis.charts import performance, signals
from hateviz.analysis.charts.counterfactuals import flip_figures
from hateviz.analysis.counterfactuals import (
    USUAL_POSTS,
    Swap,
    counterfactuals_job,
    kept_counterfactuals,
    why_no_swaps,
)
from hateviz.analysis.evaluation import ModelFigures, Standings, named_models, score_spread
from hateviz.analysis.photo_use import kept_photo_use, photo_use_job, why_no_photo_use
from hateviz.analysis.sampling import PAGE_POSTS, scored_sample
from hateviz.analysis.signals import look_inside
from hateviz.audit.evaluation_set import FEWEST_AUDIT_LABELS
from hateviz.core.filters import SplitName, in_split
from hateviz.database.models import ModelOrGroup, SeedGroup, StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.models.catalogue import list_models, profile_of, seed_groups, shipped_as
from hateviz.web.context import workspace
from hateviz.web.views.goals import goal_form
from hateviz.web.widgets import figures, messages, place, url
from hateviz.web.widgets.jobs import finding

NO_LABELS = (
    "No post of this split has both a label and a score. Choose another split, or label some in Review."
)
FIGURE_2 = (
    "After Figure 2 of Yang et al. (2019). The first model reads only the text, the second joins the photo "
    "to it, and in the third the photo steers the attention. The less red and blue overlap, the better."
)
_CLICK = "Click a bar, point or row to list its posts."


def beside(model: StoredModel) -> list[StoredModel]:
    """The model and those chosen beside it. The name of a `train --seeds` brings all of its models."""
    return _with_others([model], "beside")


def beside_the_paper(paper: Sequence[StoredModel], model: StoredModel) -> list[StoredModel]:
    """The paper's models, then the sidebar's if it is the user's own, then those chosen beside them."""
    return _with_others([*paper, *([] if shipped_as(model) else [model])], "with")


def with_its_seeds(model: StoredModel) -> ModelOrGroup:
    """Where the model is one of several seeds, a switch takes them all."""
    for name, runs in seed_groups(workspace()).items():
        if len(runs) > 1 and model in runs and url.toggle(f"All {len(runs)} seeds", "seeds"):
            return SeedGroup(name, tuple(runs))
    return model


def offer_audit() -> None:
    """Stands where rates would, when the labels can only be counted."""
    with st.container(horizontal=True, vertical_alignment="center"):
        messages.info(
            f"Rates and curves need a fully labelled split, or {FEWEST_AUDIT_LABELS} audit labels in it."
        )
        if st.button("Label audit posts", type="primary", icon=":material/casino:"):
            place.go("review", queue="audit")


def scores(
    source: Posts,
    standings: Standings,
    models: Sequence[StoredModel],
    split: SplitName | None,
    threshold: float | None,
) -> None:
    """The histograms of scores by label, and the table of metrics."""
    with st.container(horizontal=True, vertical_alignment="center"):
        logarithmic = url.toggle("Logarithmic counts", "log")
        messages.note(_CLICK)
    if standings.scored:
        histograms = performance.scores(standings, logarithmic=logarithmic)
        figures.draw(source, histograms, under=lambda at: _outcomes(source, standings.pooled[at][1], at))
        figures.draw(source, performance.figures(standings))
    else:
        messages.info(NO_LABELS)
    spreads = [score_spread(source, each, in_split(split).but(labels=(None,)), threshold) for each in models]
    for figure in performance.unlabelled_scores(spreads, logarithmic=logarithmic):
        figures.draw(source, figure)


def curves(source: Posts, standings: Standings) -> None:
    """The ROC, precision-recall and calibration curves."""
    if standings.models[0].basis == "counts":
        return
    figures.draw_all(source, performance.curves(standings), "curves")
    words = "A dot marks the threshold. AP is average precision, and ECE is expected calibration error."
    messages.notes([*standings.notes, *performance.both_scores(standings), words, _CLICK])


def thresholds(source: Posts, model: StoredModel, measured: ModelFigures) -> None:
    """The model's saved thresholds, and the form that sets one."""
    figures.draw(
        source, performance.thresholds(model.name, saved.use_thresholds(source, model, measured.tally))
    )
    messages.notes([f"The rates are those on {measured.place}.", *measured.coverage.notes])
    goal_form(source, model)


def inside(source: Posts, model: StoredModel, split: SplitName | None, threshold: float | None) -> None:
    """The model's gates and attention, and its scores by the rarity of words."""
    sample = scored_sample(source, model, split, PAGE_POSTS, threshold=threshold)
    if not sample.stored:
        messages.info(NO_LABELS)
        return
    if sample.coverage.basis == "counts":
        offer_audit()
    messages.note(f"Inside {model.name}. {_CLICK}")
    for figure in signals.inside(look_inside(sample, profile_of(workspace(), model))):
        figures.draw(source, figure)


def photo_use(source: Posts, model: StoredModel, split: SplitName | None) -> None:
    profile = profile_of(workspace(), model)
    if reason := why_no_photo_use(profile, source, split):
        messages.info(reason)
        return
    sent = f" Each is sent four times to {profile.sends_posts_to}." if profile.sends_posts_to else ""
    messages.note(
        f"{model.name} scores the posts as they are, without the photo, without the text, "
        f"and with another post's photo, at its saved threshold.{sent}"
    )
    where = {"dataset": source.dataset.name, "model": model.name, "split": split}
    if result := finding(kept_photo_use(source, model, split), "Measure it", photo_use_job, **where):
        messages.info(result.answer)
        for figure in signals.photo_use(result, answered=False):
            figures.draw(source, figure)


def swaps(source: Posts, model: StoredModel, split: SplitName | None) -> None:
    """The counterfactual test."""
    profile = profile_of(workspace(), model)
    with st.container(width=220):
        swap = cast(Swap, url.select("Swap", "swap", {"identity": "Identity terms", "photo": "Photos"}))
    if reason := why_no_swaps(profile, swap):
        messages.info(reason)
        return
    change = (
        "each other group in place of one that they name" if swap == "identity" else "other posts' photos"
    )
    sent = f" That sends thousands of posts to {profile.sends_posts_to}." if profile.sends_posts_to else ""
    messages.note(f"{model.name} scores up to {USUAL_POSTS} posts as they are, and with {change}.{sent}")
    kept = kept_counterfactuals(source, model, swap, split)
    where = {"dataset": source.dataset.name, "model": model.name, "swap": swap, "split": split}
    if result := finding(kept, "Test the swaps", counterfactuals_job, **where):
        messages.info(result.answer)
        for figure in flip_figures(result):
            figures.draw(source, figure)


def _with_others(models: Sequence[StoredModel], parameter: str) -> list[StoredModel]:
    others = [other.name for other in list_models(workspace()) if other not in models]
    options = list(dict.fromkeys([*seed_groups(workspace()), *others]))
    chosen = url.several("Beside", parameter, options, len(options) or 1)
    return named_models(workspace(), [*(model.name for model in models), *chosen])


def _outcomes(source: Posts, runs: Sequence[ModelFigures], at: int) -> None:
    model = runs[0]
    if len(runs) > 1:
        name = st.selectbox(
            "Seed", [run.name for run in runs], key=f"seed_{at}", label_visibility="collapsed"
        )
        model = next(run for run in runs if run.name == name)
    with st.container(key=f"outcomes_{at}"):
        for name, count, pick in performance.outcomes(model):
            if st.button(
                f"{name}: **{count:,}**", key=f"outcome_{at}_{name}", width="stretch", disabled=not count
            ):
                figures.open_posts(source, pick)
    if own := model.own:
        messages.note(
            f"By out-of-fold scores on the {model.out_of_fold:,} posts that it trained on. By its own: "
            f"{own.confusion.false_negatives:,} missed, {own.confusion.false_positives:,} wrongly flagged."
        )
