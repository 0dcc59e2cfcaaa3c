"""Preview, add and remove a data set's watched terms."""

import streamlit as st

from hateviz.core.roles import Person
from hateviz.database.posts.reading import Posts
from hateviz.review import watching
from hateviz.review.terms import LONGEST_TERM
from hateviz.web.context import workspace
from hateviz.web.widgets import confirm, jobs, messages, post_list, url, visitor

_PREVIEWED, _SHOWN = 10_000, 10
_HOW = (
    "A term matches whole words in a post's text or photo, also in look-alike letters, in leetspeak or "
    "spaced out. A match puts the post in this queue, and changes no score or label."
)


def term_editor(source: Posts, lead: Person) -> None:
    """The new term with its preview, beside those that are watched."""
    new, watched = st.columns([3, 2], gap="large")
    with new:
        _new_term(source, lead)
    with watched:
        _watched_terms(source, lead)


def _new_term(source: Posts, lead: Person) -> None:
    # A new key empties the field once its term is added.
    added = st.session_state.setdefault("terms_added", 0)
    with st.form(f"term_{added}", border=False):
        # The Overview's link to a rising word brings it along.
        offered = st.query_params.get("term", "")[:LONGEST_TERM]
        text = st.text_input("Word or phrase", offered, max_chars=LONGEST_TERM, key=f"term_text_{added}")
        with st.container(horizontal=True):
            previewed = st.form_submit_button("Preview")
            adding = st.form_submit_button("Watch this term", type="primary")
    messages.note(_HOW)
    with messages.attempt():
        if adding:
            is_new = watching.add_term(source, text)
            _search(source, lead)
            st.session_state["terms_added"] += 1
            url.put(terms=1, term=None)
            messages.done(visitor.shown(f"“{text.strip()}” is {'now' if is_new else 'already'} watched."))
        # Kept, because the page is drawn again when the search for an earlier term ends.
        asked = source.dataset.id, added, text
        if previewed:
            with messages.working("Searching the posts") as progress:
                found = watching.preview_term(source, text, _PREVIEWED, progress)
            st.session_state["term_preview"] = {asked: found}
        if kept := st.session_state.get("term_preview", {}).get(asked):
            _preview(source, kept)


def _preview(source: Posts, found: watching.TermPreview) -> None:
    stored = source.by_id(ids := list(found.matches)[:_SHOWN])
    messages.info(found.summary + (f" These are the newest {_SHOWN}." if len(found.matches) > _SHOWN else ""))
    post_list.rows([(stored[at], f"matches {found.matches[at]}") for at in ids if at in stored])


def _watched_terms(source: Posts, lead: Person) -> None:
    terms = watching.list_terms(source)
    messages.heading("Watched terms")
    if not terms:
        messages.note("There are none yet.")
    if not all(each.searched for each in terms):
        running = jobs.follow(watching.watching_job.latest(workspace(), dataset=source.dataset.name))
        if not running and st.button("Search the remaining posts"):
            _search(source, lead)
            st.rerun()
    for each in reversed(terms):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.text(visitor.shown(each.term), width="stretch")
            st.text(f"Posts: {each.counted}")
            if st.button("Remove", key=f"remove_term_{each.term}"):
                _remove(source, each.term)


def _search(source: Posts, lead: Person) -> None:
    """The latest posts' texts at once, and all else in a job."""
    name = source.dataset.name
    watching.search_some(source, watching.PAST_TEXTS)
    job = watching.watching_job.latest(workspace(), dataset=name)
    if not (job and job.under_way):
        watching.watching_job.start(workspace(), "Search past posts", lead.name, dataset=name)


def _remove(source: Posts, term: str) -> None:
    question = f"Stop watching “{visitor.shown(term)}”? Its posts leave the queue, and their decisions stay."
    confirm.ask(question, "Remove", lambda: watching.remove_term(source, term), done="The term is removed.")
