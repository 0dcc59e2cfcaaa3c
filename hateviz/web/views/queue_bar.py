"""Choose a review queue, and prepare the ones that need it."""

import streamlit as st

from hateviz.analysis.suspects import suspects_job
from hateviz.analysis.thresholds import Use
from hateviz.core.filters import PostFilter
from hateviz.core.roles import Person, Role
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts
from hateviz.models.catalogue import active_model, get_model, offered_models, profile_of
from hateviz.review import queues, team
from hateviz.review.complaints import decided_by_everyone
from hateviz.review.store.complaints import longest_waiting
from hateviz.review.store.queues import REPORTS, WATCHED, Queue
from hateviz.review.store.terms import terms_of
from hateviz.web.context import workspace
from hateviz.web.views.goals import goal_form
from hateviz.web.views.term_editor import term_editor
from hateviz.web.widgets import confirm, jobs, messages, place, url, visitor

_LOOKED_AT = 100


def queue_bar(source: Posts, model: StoredModel, person: Person) -> tuple[Queue, str]:
    """The queue, and the model whose scores go with it.

    Stops the page where the queue cannot be worked yet.
    """
    dataset, lead = source.dataset, person.may(Role.LEAD)
    titles = {name: visitor.shown(title) for name, title in queues.queue_titles(workspace(), dataset).items()}
    asked = st.query_params.get("queue")
    if asked == "disputes":
        person.require(Role.LEAD)
    elif not lead:
        del titles["disputes"]
    first, second, third = st.columns([2, 2, 1], vertical_alignment="bottom")
    with first:
        chosen = url.select("Queue", "queue", titles, _default(source, model))
    name, other = asked or chosen, None
    if name == "disagree":
        others = [each.name for each in offered_models(workspace(), source) if each != model]
        if not others:
            messages.info("This queue needs a second model. Train one on the Models page.")
            st.stop()
        with second:
            other = url.select("Other model", "other", others)
    queue = queues.open_queue(workspace(), dataset, name, model.name, other)
    used = queues.models_of(queue.which, queue.order)
    if not all([jobs.offer_scoring(source, get_model(workspace(), each)) for each in used]):  # noqa: C419
        messages.note("Until then, choose the queue “All posts”.")
        st.stop()
    if name == "audit":
        _score_before_drawing(source)
    if name == "suspects":
        with second:
            _find_suspects(dataset.name, person)
    elif name == "highest":
        with second:
            _backlog(queue)
    elif name == WATCHED and lead:
        with second:
            editing = not terms_of(source.db, dataset) or url.toggle("Edit the terms", "terms")
        if editing:
            term_editor(source, person)
            st.stop()
    elif name == REPORTS:
        with second:
            _complaints(queue, person)
    elif name != "disagree":
        with second:
            messages.note(queues.about(queue))
    if not queues.is_ready(workspace(), queue):
        messages.info("Nobody has looked for suspect labels in this data set yet.")
        st.stop()
    if lead:
        with third, st.popover("Queue settings", width="stretch"):
            if name == "highest":
                messages.note("The review threshold, at which this queue stops:")
                goal_form(source, model, Use.REVIEW.value)
            _settings(source, queue, person)
    return queue, used[0] if used else model.name


@st.fragment(run_every=60)
def _backlog(queue: Queue) -> None:
    # The data set is read again, for the posts that have arrived since the page was drawn.
    dataset = workspace().posts(queue.dataset.name).dataset
    current = queues.open_queue(workspace(), dataset, queue.name, queue.which.model)
    messages.notes([queues.about(current), queues.backlog(workspace(), current)])


@st.fragment(run_every=60)
def _complaints(queue: Queue, person: Person) -> None:
    source = workspace().posts(queue.dataset.name)
    waiting = f"Posts waiting: {queues.count_waiting(workspace(), source.dataset, REPORTS):,}."
    stuck = decided_by_everyone(source, longest_waiting(source.db, source.dataset, _LOOKED_AT), person.name)
    if not stuck:
        messages.notes([queues.about(queue), waiting])
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        messages.note(
            f"{waiting} Everyone on the team has already decided {len(stuck):,} of them, so a lead must rule."
        )
        if person.may(Role.LEAD):
            place.link("browse", "Rule", icon="gavel", filter=PostFilter(ids=tuple(stuck)).to_text())


def _score_before_drawing(source: Posts) -> None:
    """Posts that are drawn with no score get one chance each, for good, and measure rare hate less well."""
    key, model = f"unscored_audit_{source.dataset.id}", active_model(workspace())
    if st.session_state.get(key) or not profile_of(workspace(), model).can.scores_new_posts:
        return
    if not jobs.offer_scoring(source, model):
        messages.note("A sample that is drawn after scoring needs fewer labels for the same precision.")
        st.button("Draw without scores", on_click=st.session_state.update, args=({key: True},))
        st.stop()


def _default(source: Posts, model: StoredModel) -> str:
    """Kept for the visit, so that the queue does not change under the reviewer when a scoring job ends."""
    key = f"default_queue_{source.dataset.id}_{model.id}"
    if key not in st.session_state:
        judged = source.page(
            PostFilter(model=model.name, labels=(0, 1), min_score=0), order="highest", size=1
        ).posts
        st.session_state[key] = "errors" if judged else "all"
    return str(st.session_state[key])


def _find_suspects(dataset: str, person: Person) -> None:
    if not jobs.follow(suspects_job.latest(workspace(), dataset=dataset)) and st.button(
        "Look for suspect labels"
    ):
        suspects_job.start(workspace(), "Look for suspect labels", person.name, dataset=dataset, split=None)
        st.rerun()


def _settings(source: Posts, queue: Queue, lead: Person) -> None:
    if queue.finish in ("ruling", "answer"):
        messages.note("This queue has no settings.")
        return
    with st.form(f"overlap_{queue.name}", border=False):
        reviews = st.number_input("Reviews of each shared post", 1, queues.MOST_REVIEWS, queue.reviews)
        share = st.slider(
            "Share of posts that get them", 1, 100, round(100 * queue.share) or 100, format="%d%%"
        )
        if st.form_submit_button("Save overlap"):
            queues.set_overlap(workspace(), queue.dataset, queue.name, int(reviews), share / 100)
            messages.done("The overlap is saved.")
    with st.form(f"audit_share_{source.dataset.id}", border=False):
        most, now = (
            round(100 * each) for each in (team.MOST_AUDIT_SHARE, team.desk_settings(source).audit_share)
        )
        hint = "In every queue of this data set. Only these posts can judge a model, and they never train."
        share = st.slider(
            "Share of the work that is the audit sample", 0, most, now, format="%d%%", help=hint
        )
        if st.form_submit_button("Save the audit's share"):
            team.change_desk_settings(source, lead, audit_share=share / 100)
            messages.done(f"{share}% of the posts served now come from the audit sample.")
    if queue.name not in queues.BUILT_IN and st.button("Remove this queue"):
        question = f"Remove the queue “{visitor.shown(queue.title)}”? Its decisions stay."
        confirm.ask(question, "Remove", lambda: _remove(queue), done="The queue is removed.")


def _remove(queue: Queue) -> None:
    queues.remove_queue(workspace(), queue.dataset, queue.name)
    url.put(queue=None)
