"""The views of the Team page."""

from datetime import UTC, datetime, timedelta

import streamlit as st

from hateviz.core.filters import PostFilter
from hateviz.database.posts.reading import Posts
from hateviz.datasets.editing import unmasked
from hateviz.reports.figures import Pick
from hateviz.reports.html import render
from hateviz.review import team, wellbeing
from hateviz.review.agreement import FEWEST_POSTS, team_agreement
from hateviz.review.charts import reviewers_table
from hateviz.review.checks import mark_checks
from hateviz.review.quality import RECENT, reviewer_quality
from hateviz.review.store.checks import check_labels
from hateviz.review.store.team import add_guidelines, guideline_versions, reviewers_of
from hateviz.web.context import workspace
from hateviz.web.views import scheme_editor
from hateviz.web.widgets import confirm, figures, messages, place, visitor

_PERIODS = {"The last day": 1, "The last 7 days": 7, "The last 30 days": 30}


def work(source: Posts) -> None:
    """Each reviewer's row, the checks, and the team's agreement and throughput."""
    st.subheader("Reviewers", anchor=False)
    reviewers = reviewer_quality(source)
    for each in reviewers:
        if each.stands_out:
            messages.warning(f"{each.reviewer} stands out: {each.stands_out}.")
    figures.table(source, reviewers_table(reviewers), "reviewers", "Nobody has reviewed this data set yet.")
    if reviewers:
        messages.note(
            f"Click a row for the posts that they got wrong. A figure needs {FEWEST_POSTS} posts, and has "
            "its 95% interval. The final label is a lead's ruling, or the majority without their own vote."
        )
    _checks(source)
    st.subheader("Agreement", anchor=False)
    found = team_agreement(source)
    if found.posts >= FEWEST_POSTS:
        alpha, posts, unanimous = st.columns(3)
        alpha.metric(
            "Krippendorff's alpha",
            "undefined" if found.alpha is None else f"{found.alpha:.3f}",
            help="1 is full agreement, and 0 is chance.",
        )
        posts.metric("Posts with several votes", f"{found.posts:,}")
        unanimous.metric("Unanimous", f"{found.unanimous / found.posts:.1%}")
        scheme_editor.agreement(source)
    else:
        messages.info(
            f"This needs {FEWEST_POSTS} posts with votes from two reviewers, and has {found.posts}. "
            "Ask for overlap under Queue settings, on the Review page."
        )
    place.link("review", "Adjudicate disputes and escalations", icon="gavel", queue="disputes")
    st.subheader("Throughput", anchor=False)
    rows = [
        {
            "Reviewer": each.reviewer,
            "Decisions": f"{each.decisions:,}",
            "Hate": f"{each.hate:,}",
            "Unsure": f"{each.unsure:,}",
            "Skipped": f"{each.skipped:,}",
            "Escalated": f"{each.escalated:,}",
            "Hours": f"{each.hours:.1f}",
            "An hour": "" if each.per_hour is None else f"{each.per_hour:,.0f}",
        }
        for each in team.throughput(source, _PERIODS[st.selectbox("Period", list(_PERIODS), 1, width=220)])
    ]
    # A data frame could be sorted by speed with one click, so this is a fixed table.
    if rows:
        st.html(render("table.html", columns=rows[0], rows=[row.values() for row in rows]))
    messages.note(
        "In order of name, for planning. Speed says nothing about care."
        if rows
        else "Nobody has reviewed in this period."
    )


def _checks(source: Posts) -> None:
    st.subheader("Checks", anchor=False)
    labels = check_labels(source)
    hate = sum(labels.values())
    messages.note(
        f"Adjudicated posts that the desk mixes in unannounced: {hate:,} hate and {len(labels) - hate:,} not "
        f"hate. A reviewer gets each once, so mark at least {RECENT // 2} clear ones of each label. "
        "Their answers change no label."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        place.link(
            "browse",
            "Choose among the adjudicated posts",
            icon="list",
            filter=PostFilter(statuses=("adjudicated",)).to_text(),
        )
        if st.button("Show the checks", disabled=not labels):
            figures.open_posts(source, Pick("Checks", post_ids=list(labels)))
        with st.popover("How often"), st.form(f"check_share_{source.dataset.id}", border=False):
            most, now = (
                round(100 * each) for each in (team.MOST_CHECK_SHARE, team.desk_settings(source).check_share)
            )
            share = st.slider("Share of the work that is checks", 0, most, now, format="%d%%")
            if st.form_submit_button("Save the checks' share"):
                team.change_desk_settings(source, visitor.person(), check_share=share / 100)
                messages.done(f"About {share}% of the posts served are now checks.")


def check_buttons(source: Posts, which: PostFilter) -> None:
    """For a lead: make the adjudicated posts of a list checks, or stop using them."""
    with st.popover("Checks"):
        messages.note("The desk mixes checks in unannounced, and the Team page shows who got them right.")
        if st.button("Use the adjudicated posts here as checks"):
            messages.done(f"New checks: {mark_checks(source, visitor.person(), which):,}.")
        if st.button("Stop using these posts as checks"):
            messages.done(f"Checks removed: {mark_checks(source, visitor.person(), which, remove=True):,}.")


def guidelines(source: Posts) -> None:
    """The form for the guidelines, and their earlier versions."""
    versions = guideline_versions(source)
    if person := visitor.named():
        written = versions[0].text if versions else ""
        with st.form(f"guidelines_{source.dataset.id}", border=False):
            text = st.text_area(
                "Shown beside every post in Review",
                visitor.shown(written),
                height=280,
                max_chars=50_000,
            )
            if st.form_submit_button("Save as a new version", type="primary"):
                with messages.attempt():
                    text = unmasked(text, visitor.shown(written), written)
                    number = add_guidelines(source.db, source.dataset, text, person.name)
                    messages.done(f"Saved as version {number}.")
    for version in versions:
        with st.expander(f"Version {version.version}, {version.written_at:%Y-%m-%d}"):
            st.text(f"By {version.author}\n\n{visitor.shown(version.text)}")


def withdrawal(source: Posts) -> None:
    """The form that takes back one reviewer's decisions."""
    if not (reviewers := reviewers_of(source)):
        messages.info("Nobody has reviewed this data set yet.")
    elif person := visitor.named():
        now = datetime.now(UTC).replace(tzinfo=None, minute=0, second=0, microsecond=0)
        with st.form("withdraw", border=False, width=640):
            reviewer = st.selectbox("Reviewer", reviewers, None)
            left, right = st.columns(2)
            start, end = (
                left.datetime_input("From (UTC)", now - timedelta(days=1)),
                right.datetime_input("To (UTC)", now + timedelta(hours=1)),
            )
            reason = st.text_input("Reason", max_chars=2000)
            messages.note(
                "Their decisions stop counting and stay in each post's history. The posts return to review."
            )
            asked = st.form_submit_button("Withdraw", type="primary")
        if asked and reviewer and start and end:
            period = start.replace(tzinfo=UTC), end.replace(tzinfo=UTC)
            confirm.ask(
                f"Withdraw what {reviewer} decided in {source.dataset.name} from {start:%Y-%m-%d %H:%M} "
                f"to {end:%Y-%m-%d %H:%M} UTC? This cannot be undone.",
                "Withdraw them",
                lambda: (
                    f"Withdrew {team.withdraw(source, person, reviewer, *period, reason):,} "
                    f"decisions of {reviewer}."
                ),
            )
        elif asked:
            messages.warning("Choose a reviewer and a period.")


def masked_words() -> None:
    messages.note(
        "One word or phrase a line. A * at the end also masks longer words. "
        "Each person turns masking on under Account."
    )
    with st.form("masked", border=False):
        lines = st.text_area("Words to mask", "\n".join(wellbeing.masked_words(workspace())), height=280)
        if st.form_submit_button("Save", type="primary"):
            wellbeing.save_masked_words(workspace(), lines.splitlines())
            messages.done("The list is saved.")
