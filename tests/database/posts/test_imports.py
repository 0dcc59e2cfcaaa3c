from dataclasses import replace
from datetime import UTC, datetime

import pytest
from sqlalchemy import func, select

from hateviz.core.errors import BadInputError, NotFoundError
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Post, Split
from hateviz.database.decisions import history
from hateviz.database.posts.datasets import list_datasets
from hateviz.database.posts.imports import ImportWriter
from hateviz.database.posts.merging import Incoming, Outcome
from hateviz.database.tables.posts import posts, revisions
from hateviz.database.tables.review import decisions
from tests.support import decide, decision, png, put


def row_counts(workspace):
    with workspace.db.read() as connection:
        counted = posts, revisions, decisions
        return [connection.scalar(select(func.count()).select_from(table)) for table in counted]


def outcomes(workspace, *posts):
    with workspace.importing("d", "a test") as writer:
        found = writer.add([post if isinstance(post, Incoming) else Incoming(post) for post in posts])
        writer.publish()
    return found


def test_a_post_comes_back_as_it_went_in(any_workspace):
    post = Post(
        id="1234567890123456789",
        text=" nul \0 and \uffff0,\r\n'quotes' 🐷 ",
        photo=any_workspace.photos.add(png()),
        split=Split.DEV,
        label=1,
        answers={"threat": 1},
        time=datetime(2020, 2, 29, 12, tzinfo=UTC),
        meta={"likes": 2**60, "tags": ["a", "\0"]},
    )
    put(any_workspace, [post])
    assert any_workspace.posts("d").get(post.id).post == post
    assert outcomes(any_workspace, post) == [Outcome.UNCHANGED]
    assert row_counts(any_workspace) == [1, 1, 0]


def test_nothing_shows_until_the_import_is_published(any_workspace):
    put(any_workspace, [Post("a", "old", label=0), Post("b", "same", label=0)])
    voted = Incoming(Post("b", "same"), [decision("ann", 1)])
    with any_workspace.importing("d", "a test") as writer:
        writer.add([Incoming(Post("a", "new")), voted, Incoming(Post("c", "more"))])
        assert [(s.post.text, s.post.label) for s in any_workspace.posts("d").all()] == [
            ("old", 0),
            ("same", 0),
        ]
        assert history(any_workspace.posts(writer.dataset), "b") == []
        assert writer.publish().size == 3
    assert [(s.post.text, s.post.label) for s in any_workspace.posts("d").all()] == [
        ("new", None),
        ("same", 1),
        ("more", None),
    ]


def test_a_failed_import_leaves_nothing_but_keeps_decisions_made_meanwhile(any_workspace):
    put(any_workspace, [Post("a", "old", label=0)])
    with pytest.raises(KeyboardInterrupt), any_workspace.importing("d", "a test") as writer:
        writer.add([Incoming(Post("a", "new"), [decision("bob", 0)]), Incoming(Post("b", "more"))])
        decide(any_workspace, "a", decision("ann", 1))
        raise KeyboardInterrupt
    assert [(s.post.text, s.post.label) for s in any_workspace.posts("d").all()] == [("old", 1)]
    assert any_workspace.posts("d").count(PostFilter(search="more")) == 0
    assert row_counts(any_workspace) == [1, 1, 1]


def test_what_a_dead_process_wrote_never_shows(any_workspace):
    ImportWriter(any_workspace.db, any_workspace.photos, "d", "never finished").add(
        [Incoming(Post("a", "ghost"))]
    )
    assert list_datasets(any_workspace.db) == []
    with pytest.raises(NotFoundError):
        any_workspace.posts("d")
    put(any_workspace, [Post("b", "real")])
    assert [stored.post.id for stored in any_workspace.posts("d").all()] == ["b"]


def test_a_decision_made_during_an_import_counts_after_it(any_workspace):
    put(any_workspace, [Post("a", "text", label=0)])
    with any_workspace.importing("d", "a test") as writer:
        writer.add([Incoming(Post("a", "text", meta={"likes": 3}))])
        decide(any_workspace, "a", decision("ann", 1))
        writer.publish()
    stored = any_workspace.posts("d").get("a")
    assert (stored.post.label, stored.original_label, stored.post.meta) == (1, 0, {"likes": 3})


def test_a_changed_post_returns_to_review_and_keeps_its_history_and_place(any_workspace):
    put(any_workspace, [Post("a", "old", label=0), Post("b", "other")])
    decide(any_workspace, "a", decision("ann", 1))
    dataset = put(any_workspace, [Post("a", "new")])
    first = any_workspace.posts("d").all()[0]
    assert (first.post.id, first.revision, first.reviews, first.post.label) == ("a", 2, 0, None)
    assert [past.revision for past in history(any_workspace.posts(dataset), "a")] == [1]


def test_what_a_file_leaves_out_is_kept_unless_it_replaces(any_workspace):
    put(any_workspace, [Post("a", "text", split=Split.TEST, label=0, meta={"x": 1})])
    put(any_workspace, [Post("a", label=1, meta={"y": 2})])
    assert any_workspace.posts("d").get("a").post == Post(
        "a", "text", None, Split.TEST, 1, meta={"x": 1, "y": 2}
    )
    put(any_workspace, [Incoming(Post("a", "text"), replace=True)])
    assert any_workspace.posts("d").get("a").post == Post("a", "text")


def test_another_post_inherits_no_photo_or_label_but_a_respelled_one_does(any_workspace):
    first = Post(
        "a", "Old words", any_workspace.photos.add(png()), Split.TEST, 1, {"threat": 1}, meta={"x": 1}
    )
    put(any_workspace, [first])
    put(any_workspace, [Post("a", "old  words")])
    assert any_workspace.posts("d").get("a").post == replace(first, text="old  words")
    put(any_workspace, [Post("a", "something else")])
    assert any_workspace.posts("d").get("a").post == Post("a", "something else", split=Split.TEST)


def test_the_first_row_with_an_id_wins(workspace):
    assert outcomes(workspace, Post("a", "first"), Post("a", "second")) == [Outcome.NEW, Outcome.REPEATED_ID]
    assert workspace.posts("d").get("a").post.text == "first"


@pytest.mark.parametrize("name", ["", "  ", "x" * 101, "line\nbreak", "\udc80"])
def test_a_data_set_needs_a_printable_name(workspace, name):
    with pytest.raises(BadInputError, match="name"):
        put(workspace, [], name)
