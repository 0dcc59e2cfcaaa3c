"""The parts of the Overview."""

from functools import partial

import streamlit as st

from hateviz.audit.overview import NextStep, Overview, Trial, overview
from hateviz.audit.prevalence import Prevalence
from hateviz.core.filters import PostFilter
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.models.catalogue import active_model, list_models
from hateviz.models.scoring import scoring_job, start_scoring
from hateviz.models.suggestions import newer_starter
from hateviz.reports.html import inline
from hateviz.retraining.training import training_job
from hateviz.review.queues import make_queue
from hateviz.web.context import workspace
from hateviz.web.widgets import jobs, messages, place, promotion, visitor
from hateviz.web.widgets.counting import counted


def standing(source: Posts) -> Overview | None:
    """None while a large data set is first counted."""
    opened = workspace()
    scoring = scoring_job.latest(opened, dataset=source.dataset.name)
    # After a step that this page offered, the old figures would offer it again.
    after = active_model(opened), tuple(list_models(opened)), scoring and (scoring.id, scoring.state)
    return counted(source, ("overview", *after), partial(overview, opened, source))


def next_step(source: Posts | None, step: NextStep, trial: Trial | None = None) -> None:
    if (training := training_job.latest(workspace())) and training.under_way:
        jobs.follow(training)
        return
    with st.container(border=True, key="next_step"):
        st.html(inline("<h3>Next: {{ title }}</h3>", title=step.title))
        messages.note(step.why)
        if source and step.model and step.action == "score":
            model, dataset = step.model.name, source.dataset.name
            job = scoring_job.latest(workspace(), model=model, dataset=dataset)
            if not jobs.follow(job) and _pressed(step):
                start_scoring(workspace(), model, dataset, visitor.person().name)
                st.rerun()
            is_active = step.model == active_model(workspace())
            promote = partial(promotion.promote_now, judgement=None) if is_active else None
            jobs.how_long(source, step.model, job, promote)
        elif step.model:
            if not promotion.checking(step.model) and _pressed(step):
                promotion.promote_now(step.model, trial.judgement if trial else None)
        elif _pressed(step):
            # The loop goes on with the active model, whichever one the sidebar was left on.
            place.go(step.action, model="", **step.params)


def offer_newer_starter() -> None:
    if not (newer := newer_starter(workspace())):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        messages.info(
            "The active model is the starter of an earlier release, and this release has a new one. "
            "The old one keeps its scores and thresholds, and you can roll back to it."
        )
        if not promotion.checking(newer) and st.button("Use the new starter"):
            promotion.promote_now(newer, None)


def offer_unread(source: Posts, model: StoredModel) -> None:
    """They are flagged at the model's default threshold, and would be passed at a higher one."""
    which = PostFilter(model=model.name, unread=True, reviewed=False)
    if not (count := source.count(which)):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        messages.warning(
            f"Posts with text that {model.name} could not read, and nobody has reviewed: {count:,}."
        )
        if st.button("Review them", key="review_unread"):
            place.go("review", queue=make_queue(workspace(), source.dataset, which, "Not read"))


def counts(found: Overview) -> None:
    """The numbers of posts and labels, and the share of hate."""
    share = found.prevalence.share
    shown = {
        "Posts": f"{found.prevalence.posts:,}",
        "Labelled": f"{found.labelled:,}",
        "Audit labels": f"{found.audited:,}",
        "Hate": f"{share.value:.1%}" if share else "–",
    }
    for column, (title, value) in zip(st.columns(len(shown)), shown.items(), strict=True):
        column.metric(title, value, border=True)


def prevalence(found: Prevalence) -> None:
    """How much of the data set is hate. The trends show it over time."""
    st.subheader("How much is hate?", anchor=False)
    messages.info(found.sentence)
    messages.notes(found.notes)
    if not found.counted:
        with st.container(horizontal=True, vertical_alignment="center"):
            messages.note(
                "Chance picks the audit sample, so it speaks for every post. Labels from the other queues do "
                "not: a model picked those posts. Four times the labels make the interval half as wide."
            )
            if st.button("Label audit posts", icon=":material/casino:"):
                place.go("review", queue="audit")


def verdicts(found: Overview) -> None:
    """Whether the newest model is better than the one before."""
    st.subheader("Is the new model better?", anchor=False)
    trials = [trial for trial in (found.trial, found.record) if trial]
    messages.note(
        f"The active model is {found.active.name}."
        + (" No other has been tried on these posts yet." if not trials else "")
    )
    for trial in trials:
        promotion.verdict(trial.judgement)
        place.link(
            "compare", "See the evidence", icon="compare_arrows", old=trial.old.name, model=trial.new.name
        )


def _pressed(step: NextStep) -> bool:
    return st.button(step.button, type="primary", key=f"step_{step.action}")
