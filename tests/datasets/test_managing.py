"""Undoing an import, and renaming and deleting a data set."""

import pytest
from sqlalchemy import func, select

from hateviz.analysis.findings import keep, recall
from hateviz.audit.sample import draw_audit, waiting_audit
from hateviz.core.errors import BadInputError
from hateviz.core.posts import Post
from hateviz.core.roles import Person, Role
from hateviz.core.scheme import Scheme
from hateviz.database.posts.merging import Incoming
from hateviz.database.posts.samples import labels_version
from hateviz.database.schema import all_tables
from hateviz.database.tables.posts import near_keys
from hateviz.datasets.managing import imports_of, propose_delete, propose_rename, propose_undo
from hateviz.datasets.tags import tag_posts
from hateviz.live.feed import read_feed
from hateviz.review.schemes import adopt, save_scheme, scheme_of
from hateviz.upkeep.store import database_faults
from tests.support import decide, decision, png, put


def held(workspace, name="d"):
    return [(stored.post.id, stored.post.text, stored.post.label) for stored in workspace.posts(name).all()]


@pytest.fixture
def twice(any_workspace):
    put(any_workspace, [Post("a", "old", label=0), Post("b", "same", label=0)])
    decide(any_workspace, "a", decision("Ana", 1))
    photo = any_workspace.photos.add(png())
    second = [
        Post("a", "new", label=0),
        Incoming(Post("b", "same"), [decision("File", 1)]),
        Post("c", "more", photo),
    ]
    put(any_workspace, second, detail_labels=["threat"])
    decide(any_workspace, "c", decision("Ben", 1))
    tag_posts(any_workspace.posts("d"), "odd", ["a", "c"])
    draw_audit(any_workspace, any_workspace.posts("d"), 3)
    return any_workspace


def test_undo_restores_the_posts_and_lets_the_mended_file_in(twice):
    cursor = read_feed(twice, "d").next
    proposal = propose_undo(twice, "d")
    assert proposal.decisions == {"Ben": 1}
    assert "Posts that leave: 1. Posts that go back to what they were: 2." in proposal.lines
    proposal.carry_out()
    assert held(twice) == [("a", "old", 1), ("b", "same", 0)]
    assert (len(imports_of(twice, "d")), database_faults(twice.db)) == (1, [])
    assert not [path for path in twice.photos.folder.rglob("*") if path.is_file()]
    put(twice, [Post("c", "mended")])
    assert (twice.posts("d").get("c").tags, "c" in waiting_audit(twice, twice.posts("d"), 3)) == ((), True)
    decide(twice, "c", decision("Cy", 0))
    *undone, vote = (each for each, _ in read_feed(twice, "d", cursor).entries)
    assert (sorted(each.post_id for each in undone), vote.decision.reviewer) == (["a", "b", "c"], "Cy")


@pytest.mark.parametrize("propose", [propose_undo, propose_delete])
def test_nothing_is_lost_that_the_user_was_not_told_of(twice, propose):
    proposal = propose(twice, "d")
    decide(twice, "c", decision("Cy", 0))
    with pytest.raises(BadInputError, match="Nothing was changed"):
        proposal.carry_out()
    proposal = propose(twice, "d")
    put(twice, [Post("e", "later")])
    with pytest.raises(BadInputError, match="changed since"):
        proposal.carry_out()
    assert len(held(twice)) == 4


def test_deleting_leaves_nothing_of_it_and_touches_no_other(twice):
    def rows():
        with twice.db.read() as connection:
            return {
                table.name: connection.scalar(select(func.count()).select_from(table))
                for table in all_tables()
            }

    put(twice, [Post("x", "kept", twice.photos.add(png()))], "other")
    propose_delete(twice, "d").carry_out()
    left = {name: count for name, count in rows().items() if count}
    assert left.keys() <= {
        "datasets",
        "imports",
        "posts",
        "revisions",
        "settings",
        "models",
        "spellings",
        "near_keys",
    }
    with twice.db.read() as connection:
        hashed = set(connection.scalars(select(near_keys.c.revision_id)))
    assert hashed == {twice.posts("other").get("x").revision_id}
    assert (left["posts"], left["revisions"], database_faults(twice.db)) == (1, 1, [])
    assert twice.posts("other").get("x").post.photo.path.exists()
    put(twice, [Post("a", "afresh")])
    assert held(twice) == [("a", "afresh", None)]


def test_renaming_keeps_everything_and_takes_no_other_sets_name(twice):
    before = held(twice)
    put(twice, [Post("x", "kept")], "other")
    with pytest.raises(BadInputError, match="already"):
        propose_rename(twice, "d", "other")
    propose_undo(twice, "other").carry_out()
    propose_rename(twice, "d", "other").carry_out()
    assert (held(twice, "other"), twice.find_dataset("d")) == (before, None)


def test_a_script_must_say_yes_and_is_told_which_models_it_touches(workspace, hateviz):
    put(workspace, [Post("a", "some words")])
    decide(workspace, "a", decision("Ana", 1))
    (workspace.folder / "s.csv").write_text("id,score\na,0.5\n")
    hateviz("model", "add", workspace.folder / "s.csv", "--dataset", "d", "--name", "theirs")
    assert len(hateviz("dataset", "imports", "d", "--json").json) == 1
    ran = hateviz("dataset", "undo", "d")
    assert (ran.code, "Ana 1" in ran.err, "theirs" in ran.err, len(held(workspace))) == (1, True, True, 1)
    assert hateviz("dataset", "undo", "d", "--yes", "--json").json["decisions_lost"] == {"Ana": 1}
    assert hateviz("dataset", "list", "--json").json == []


def test_the_commands_list_rename_and_delete(workspace, hateviz, tmp_path):
    for name, rows in {"a.csv": "1,some words\n", "b.csv": "1,some words\n2,more words\n"}.items():
        (tmp_path / name).write_text(f"id,text\n{rows}")
        hateviz("import", tmp_path / name, "--dataset", "d")
    listed = [line.split()[2:] for line in hateviz("dataset", "imports", "d").out.splitlines()[1:]]
    assert listed == [["b.csv", "1", "0", "1", "0"], ["a.csv", "1", "0", "0", "0"]]
    assert [hateviz("dataset", *asked).code for asked in (("rename", "d", "e"), ("delete", "d"))] == [1, 1]
    assert hateviz("dataset", "rename", "d", "e", "--yes").out == "Renamed d to e.\n"
    assert hateviz("dataset", "list").out.split() == ["Name", "Posts", "e", "2"]
    assert "'d'" in hateviz("dataset", "imports", "d").err
    assert hateviz("dataset", "delete", "e", "--yes").out == "Deleted e.\n"
    assert hateviz("dataset", "list").out.split() == ["Name", "Posts"]


def test_undo_takes_back_the_imports_questions_and_choices_and_not_the_leads(any_workspace):
    def bring(name, **answers):
        put(any_workspace, [Post(name, name, label=1, answers=answers)])
        adopt(any_workspace.posts("d"))

    def asked():
        return {each.name: each.options for each in scheme_of(any_workspace.posts("d")).questions}

    bring("a", target="women")
    bring("b", target="cats", tone="rude")
    source = any_workspace.posts("d")
    own = Scheme.read({"questions": [{"name": "irony", "kind": "one", "choices": ["some"]}]}).questions
    save_scheme(source, Person("Lea", Role.LEAD), Scheme(questions=scheme_of(source).questions + own))
    decide(any_workspace, "a", decision("Ana", 1, answers={"tone": "rude"}))
    propose_undo(any_workspace, "d").carry_out()
    assert asked() == {"target": ["women"], "irony": ["some"]}
    bring("c", target="women")
    assert asked() == {"target": ["women"], "irony": ["some"]}
    bring("b", target="cats", tone="calm")
    assert asked() == {"target": ["women", "cats"], "irony": ["some"], "tone": ["calm"]}


def test_undo_keeps_saved_analyses_and_marks_those_that_saw_the_import(workspace):
    for name in "ab":
        put(workspace, [Post(name, name)])
        keep(workspace.posts("d"), name, name, labels_version(workspace.posts("d")))
    propose_undo(workspace, "d").carry_out()
    source = workspace.posts("d")
    assert [recall(source, name, str, labels_version(source)).stale for name in "ab"] == [False, True]
