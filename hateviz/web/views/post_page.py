"""One stored post in full: its content and context, its label, its history and the model's reasons."""

import re
from dataclasses import replace
from typing import Any

import streamlit as st

from hateviz.core.answers import YES, choices_in, described, is_marks, joined, without_marks
from hateviz.core.label_rules import answers_under, in_force
from hateviz.core.posts import LABEL_NAMES, Action, Answers, Decision
from hateviz.core.roles import Role
from hateviz.core.scheme import Kind, Question, Scheme
from hateviz.database.decisions import history
from hateviz.database.models import StoredModel
from hateviz.database.posts.reading import Posts, StoredPost
from hateviz.datasets.browsing import lacks_its_photo
from hateviz.datasets.editing import edit_text, unmasked
from hateviz.reports import markup
from hateviz.reports.html import inline
from hateviz.review import labelling
from hateviz.review.cards import context_for, why_queued
from hateviz.review.checks import mark_checks
from hateviz.review.schemes import scheme_of
from hateviz.review.store.checks import check_labels
from hateviz.review.store.complaints import unanswered_on
from hateviz.upkeep.store import tombstone_of
from hateviz.web.context import workspace
from hateviz.web.widgets import components, messages, post_list, visitor
from hateviz.web.widgets.explanation.asking import explained
from hateviz.web.widgets.explanation.panels import panels
from hateviz.web.widgets.explanation.verdict import verdict

_LOOK: dict[str, Any] = {"placeholder": "No answer", "label_visibility": "collapsed"}


def post_page(source: Posts, model: StoredModel, post_id: str) -> None:
    if stone := tombstone_of(source, post_id):
        reason = visitor.shown(stone.reason)
        messages.warning(f"{stone.purged_by} purged this post on {stone.purged_at:%Y-%m-%d}. {reason}")
        _history(source, post_id)
        return
    stored = source.get(post_id, model=model.name)
    post = replace(stored.post, photo=None) if lacks_its_photo(stored.post) else stored.post
    left, right = st.columns(2, gap="large")
    with left:
        _content(stored, model)
        for line in why_queued(source, [stored.revision_id])[stored.revision_id]:
            messages.info(visitor.shown(line))
        if post.photo:
            components.photo(post.photo, "post_photo", 300)
        elif stored.post.photo:
            messages.warning(
                "This post's photo is gone from the workspace's photos folder, so only its text is scored "
                "here. Restore a backup, or import the post with its photo again."
            )
        _label(source, stored, model)
        if stored.adjudicated and visitor.person().may(Role.LEAD):
            _as_check(source, post_id)
        post_list.tag_bar(source, "post")
        _context(source, stored)
        _more(source, stored)
    found = None
    with right, messages.attempt():
        found = explained(model, post)
        st.session_state["seen_score"] = model.name, stored.revision_id, found.score
        verdict(model, post, found)
    if found:
        panels(model, post, found)


def answer_form(scheme: Scheme, text: str, given: Answers, key: str) -> dict[str, Any]:
    """The answers on screen, which start as `given`."""
    answers = {}
    for number, question in enumerate(scheme.questions, 1):
        rules = {"required": question.required, "if hate": question.only_if_hate}
        # The question stands above its widget, since a label is Markdown.
        wording = visitor.shown(question.prompt or question.name)
        messages.note(" · ".join([wording, *(rule for rule, holds in rules.items() if holds)]))
        start = given.get(question.name, [])
        name = f"answer_{key}_{scheme.version}_{number}_{start}"
        answer = _ask(question, text, start, f"Answer {number}", name)
        if answer not in (None, []):
            answers[question.name] = answer
    return answers


def _content(stored: StoredPost, model: StoredModel) -> None:
    post, masked = stored.post, visitor.shown(stored.post.text)
    st.html(
        inline(
            '<div data-row="{{ id }}">{{ tags }}<div class="ui-text ui-large">{{ text }}</div>'
            "{{ answers | join }}</div>",
            id=post.id,
            tags=markup.tags(stored, model.threshold, markup.Listing(shown=visitor.shown)),
            text=markup.veiled(post.text, masked),
            answers=[markup.tag(visitor.shown(line)) for line in described(post.answers, masked)],
        )
    )
    for note in stored.notes.values():
        messages.warning(visitor.shown(note))


def _label(source: Posts, stored: StoredPost, model: StoredModel) -> None:
    if not (person := visitor.named()):
        return
    post, dataset = stored.post, source.dataset
    key = f"{dataset.id}_{stored.revision_id}"
    scheme, form = scheme_of(source), st.container()
    contested = stored.escalated or bool(unanswered_on(source.db, dataset, [stored.revision_id]))
    ruling = (
        person.may(Role.LEAD)
        and (stored.reviews > 1 or stored.adjudicated or contested)
        and st.toggle("Adjudicate", key=f"ruling_{key}", help="Your label stands, whatever the votes say.")
    )
    with form:
        given = post.answers if ruling else labelling.own_answers(person, source, stored)
        answers = answer_form(scheme, post.text, given, key)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reason = st.text_input("Reason", key=f"reason_{key}", max_chars=2000, placeholder="Optional")
        titles = {label: LABEL_NAMES[label].capitalize() for label in (1, 0)}
        # A click on a button that stood under an earlier scheme's questions is no click on these.
        keys = {label: f"label_{label}_{key}_{scheme.version}" for label in titles}
        pressed = [label for label, title in titles.items() if st.button(title, key=keys[label])]
        last = labelling.undoable(person, source, stored)
        # Its key names the decision, so a second click cannot take back the one before.
        if st.button("Undo", key=f"undo_{last}", disabled=not last) and last:
            labelling.undo(workspace(), person, dataset.name, post.id, last)
            messages.done("Undone.")
    for label in pressed:
        if missing := scheme.unanswered(label, answers, post.text):
            messages.warning(visitor.shown(f"Not saved. Answer “{'” and “'.join(missing)}” first."))
            return
        if_hate = [each.name for each in scheme.questions if each.only_if_hate]
        asked = answers_under(label, answers, if_hate)
        *whose, score = st.session_state.get("seen_score", [None])
        seen_score = score if whose == [model.name, stored.revision_id] else stored.score
        seen = {"seen_model": model.name, "seen_score": seen_score, "seen_label": True}
        made: dict[str, Any] = {
            "action": Action.ADJUDICATE if ruling else Action.VOTE,
            "reason": reason,
            "scheme_version": scheme.version or None,
            **seen,
        }
        labelling.label_once(workspace(), person, source, stored, label, asked, **made)
        now = source.get(post.id).post.label
        others = f" With the other decisions, the label is {LABEL_NAMES[now]}." if now != label else ""
        messages.done(f"Saved as {LABEL_NAMES[label]}.{others}")


def _as_check(source: Posts, post_id: str) -> None:
    is_check = bool(check_labels(source, post_id))
    hint = "The desk mixes checks in unannounced, and the Team page shows who got them right."
    if st.button("Stop using it as a check" if is_check else "Use it as a check", help=hint):
        mark_checks(source, visitor.person(), [post_id], remove=is_check)
        messages.done("It is no longer a check." if is_check else "It is now a check.")


def _context(source: Posts, stored: StoredPost) -> None:
    (context,) = context_for(source, [stored])
    around = [(each, "earlier") for each in context.earlier] + [(each, "later") for each in context.later]
    around = [(context.parent, "replied to"), *around] if context.parent else around
    if not (around or context.parent_id or context.parent_text):
        return
    with st.expander("Context", expanded=True):
        if not context.parent and (text := context.parent_text):
            written = markup.veiled(text, visitor.shown(text))
            st.html(inline('<div class="ui-text">{{ text }}</div>', text=written) + markup.tag("replied to"))
        elif not context.parent and context.parent_id:
            messages.note(f"It replies to {context.parent_id}, which is not in this data set.")
        post_list.draw_rows(around, "context")


def _more(source: Posts, stored: StoredPost) -> None:
    post = stored.post
    with st.expander("History"):
        messages.note(
            f"Imported as {LABEL_NAMES[stored.original_label]}. This is revision {stored.revision}."
        )
        _history(source, post.id, stored)
    if post.meta or post.time:
        with st.expander("Metadata"):
            fields = {**({"time": post.time} if post.time else {}), **post.meta}
            values = [visitor.shown(str(value)) for value in fields.values()]
            st.dataframe({"Name": list(fields), "Value": values}, hide_index=True)
    if "text" in stored.notes or visitor.person().may(Role.LEAD):
        masked = visitor.shown(post.text)
        with st.expander("Correct the text"), st.form(f"edit_{stored.revision_id}", border=False):
            hint = "Other text makes a new revision, which returns to review. A masked word stays as written."
            typed = st.text_area("Text", masked, help=hint)
            if st.form_submit_button("Save the text"):
                with messages.attempt():
                    edit_text(workspace(), source.dataset.name, post.id, unmasked(typed, masked, post.text))
                    messages.done("The text is saved.")


def _history(source: Posts, post_id: str, stored: StoredPost | None = None) -> None:
    past = history(source, post_id)
    made = [each.decision for each in past]
    undone = {one.id for one in made if not one.undoes} - {one.id for one in in_force(made)}
    # Marks point into the text of their own revision.
    texts = {stored.revision: visitor.shown(stored.post.text)} if stored else {}
    rows = [
        {
            "When (UTC)": f"{each.decision.made_at:%Y-%m-%d %H:%M:%S}",
            "Who": each.decision.reviewer,
            "What": _what(each.decision, texts.get(each.revision))
            + (" (undone)" if each.decision.id in undone else ""),
            "Why": visitor.shown(each.decision.reason),
            "Queue": "imported" if each.imported else visitor.shown(each.decision.queue),
            "Saw": _seen(each.decision),
            "Guidelines": each.decision.guidelines_version,
            "Revision": each.revision,
        }
        for each in past
    ]
    if rows:
        st.dataframe(rows, hide_index=True)
    else:
        messages.note("Nobody has decided on it yet.")


def _what(decision: Decision, text: str | None) -> str:
    answers = described(without_marks(decision.answers) if text is None else decision.answers, text or "")
    did = decision.action if decision.label is None else LABEL_NAMES[decision.label]
    said = visitor.shown("; ".join([did, *answers]))
    return ("adjudicated " if decision.action is Action.ADJUDICATE else "") + said


def _seen(decision: Decision) -> str:
    score = "" if decision.seen_score is None else f" {decision.seen_score:.2f}"
    return ", ".join(
        ["the label"] * decision.seen_label
        + ([f"{decision.seen_model}{score}"] if decision.seen_model else [])
    )


def _ask(question: Question, text: str, start: Any, title: str, key: str) -> Any:
    if question.kind is Kind.MARKS:
        return _marks(title, text, start if is_marks(start) else [], key)
    options = question.options
    chosen = [name for name in choices_in(start) if name in options]
    if question.kind is Kind.ANY:
        return sorted(st.multiselect(title, options, chosen, visitor.shown, key=key, **_LOOK))
    # Only a box that starts empty can be emptied, so its start goes through the session's state.
    st.session_state.setdefault(key, next(iter(chosen), None))
    picked = st.selectbox(title, options, None, visitor.shown, key=key, **_LOOK)
    return int(picked == YES) if picked and question.kind is Kind.YES_NO else picked


def _marks(title: str, text: str, start: list[list[int]], key: str) -> list[list[int]]:
    masked = visitor.shown(text)
    words = sorted({*(word.span() for word in re.finditer(r"\S+", text)), *((a, b) for a, b in start)})
    names = {f"{at}. {masked[a:b]}": (a, b) for at, (a, b) in enumerate(words, 1)}
    chosen = [name for name, word in names.items() if list(word) in start]
    return joined(names[name] for name in st.multiselect(title, names, chosen, key=key, **_LOOK))
