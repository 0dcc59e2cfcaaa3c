"""Browse's buttons that label all of a filter's posts, and undo that."""

import streamlit as st

from hateviz.core.filters import PostFilter
from hateviz.core.posts import LABEL_NAMES
from hateviz.core.roles import Person
from hateviz.database.posts.reading import Posts
from hateviz.review import bulk
from hateviz.web.widgets import confirm, messages


def label_together(source: Posts, which: PostFilter, lead: Person) -> None:
    labels = {f"All are {LABEL_NAMES[label]}": label for label in (1, 0)}
    if chosen := st.menu_button("Label these", list(labels)):
        with messages.attempt():
            _ask(source, lead, bulk.batch_of(source, which), labels[chosen])
    made_at = bulk.last_batch(source, lead)
    if made_at and st.button("Undo labelling", icon=":material/undo:", help=f"Of {made_at:%H:%M} UTC"):
        with messages.attempt():
            messages.done(f"Labels taken back: {bulk.undo_batch(source, lead, made_at):,}.")


def _ask(source: Posts, lead: Person, batch: bulk.Batch, label: int) -> None:
    count = len(batch.revision_ids)
    posts = "1 post" if count == 1 else f"{count:,} posts"
    question = f"Label {posts} as {LABEL_NAMES[label]}? Each gets your vote, which you can undo here."
    if batch.left_out:
        question += f" {bulk.ALONE} That leaves out {batch.left_out:,}."
    confirm.ask(
        question, "Label", lambda: bulk.label_batch(source, lead, batch, label), done=f"You labelled {posts}."
    )
