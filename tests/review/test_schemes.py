import json
import secrets
from datetime import UTC, datetime, timedelta

import pytest

from hateviz.core.errors import BadInputError, NotAllowedError
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Post
from hateviz.core.roles import Person, Role
from hateviz.core.scheme import Scheme
from hateviz.database.decisions import history
from hateviz.datasets.editing import edit_text
from hateviz.exporting.exporter import export_posts
from hateviz.importing.importer import import_posts
from hateviz.review import schemes
from hateviz.review.agreement import agreement_on_answers
from hateviz.review.cards import context_for
from hateviz.review.deciding import IncomingDecision, submit
from tests.support import put

LEE = Person("Lee", Role.LEAD)
POLICY = """
[[questions]]
name = "kind"
kind = "one"
choices = ["slur", {name = "threat", key = "T"}]
required = true
only_if_hate = true

[[questions]]
name = "groups"
kind = "any"
choices = ["women", 'a "b", c', "women (.*)"]

[[questions]]
name = "severity"
kind = "scale"
choices = [1, 2, 3]

[[questions]]
name = "why"
kind = "marks"
"""
YES_NO = """
[[questions]]
name = "TR"
kind = "yes-no"
only_if_hate = true
"""


def define(workspace, text=POLICY):
    return schemes.save_scheme(workspace.posts("d"), LEE, schemes.read_scheme(text.encode()))


def vote(workspace, post, label=1, who="Ana", **fields):
    """The reason why it was refused, if it was."""
    sent = IncomingDecision(
        id=secrets.token_hex(8), dataset="d", post=post, action="vote", label=label, **fields
    )
    return submit(workspace, Person(who, Role.REVIEWER), [sent, sent]).refused.get(sent.id)


def having(workspace, **answers):
    return [stored.post.id for stored in workspace.posts("d").all(PostFilter(answers=answers))]


def test_answers_are_stored_found_and_kept_when_the_scheme_changes(any_workspace):
    put(any_workspace, [Post(name, f"😀 post {name}") for name in "abc"])
    first = define(any_workspace)
    assert first.keys == ["2", "t", "3", "4", "5", "6", "7", "8", "9"]
    given = {"kind": "threat", "groups": ['a "b", c', "women"], "severity": "2", "why": [[2, 6]]}
    assert vote(any_workspace, "a", answers=given, scheme_version=1) is None
    vote(any_workspace, "b", answers={"kind": "slur", "groups": ["women (.*)"]})
    vote(any_workspace, "c", 0, answers={"kind": "slur"})
    assert define(any_workspace) == first

    second = define(any_workspace, POLICY.replace('"slur", ', '"joke", ').replace("only_if_hate = true", ""))
    assert (second.version, second.keys[1:]) == (2, first.keys[1:])
    define(any_workspace, "questions = []")
    source = any_workspace.posts("d")
    assert (source.get("a").post.answers, source.get("a").post.marks) == (given, ((2, 6),))
    assert schemes.answer_options(source)["kind"] == ["joke", "threat", "slur"]
    assert having(any_workspace, kind="slur") == ["b", "c"]
    assert having(any_workspace, groups="women") == having(any_workspace, groups='a "b", c') == ["a"]
    assert having(any_workspace, groups="women (.*)") == ["b"]
    assert having(any_workspace, why="marked", severity="2") == ["a"]
    assert having(any_workspace, kind="women") == having(any_workspace, groups="2") == []
    # It waited in a browser while the scheme changed.
    assert vote(any_workspace, "b", who="Ben", answers={"kind": "slur"}, scheme_version=1) is None


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"answers": {"colour": "red"}}, "no question named 'colour'"),
        ({"answers": {"kind": "joke"}}, "is no answer to 'kind'"),
        ({"answers": {"kind": ["slur"]}}, "is no answer to 'kind'"),
        ({"answers": {"why": [[0, 4]]}}, "ends after the text's 3 characters"),
        ({"answers": {"why": [[2, 1]]}}, "a list of [start, end]"),
        ({"scheme_version": 1}, "'kind' needs an answer"),
        ({"scheme_version": 2}, "no version 2"),
    ],
)
def test_a_wrong_answer_is_refused_with_its_reason(workspace, fields, reason):
    put(workspace, [Post("a", "😀😀😀")])
    define(workspace)
    assert reason in vote(workspace, "a", **fields)
    assert workspace.posts("d").get("a").post.label is None


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('key = "T"', 'key = "z"', "question 1 choice 2 key: the key 'z' is not free"),
        ('"slur"', '{name = "slur", key = "t"}', "the key 't' is used twice"),
        ('"groups"', '"kind"', "the question 'kind' is used twice"),
        ("choices = [1, 2, 3]", "", "question 3: it needs choices"),
        ('kind = "any"', 'kind = "one"', "has been asked as any of several"),
        ("required", "needed", "question 1 needed"),
        ("[[questions]]", "[[questions]", "TOML or JSON"),
    ],
)
def test_a_faulty_scheme_is_refused_with_its_place(workspace, old, new, reason):
    put(workspace, [Post("a", "text")])
    define(workspace)
    with pytest.raises(BadInputError, match=reason):
        define(workspace, POLICY.replace(old, new))


def test_only_a_lead_who_has_seen_the_last_version_makes_the_next(workspace):
    put(workspace, [Post("a", "text")])
    define(workspace)
    with pytest.raises(NotAllowedError):
        schemes.save_scheme(workspace.posts("d"), Person("Ana", Role.REVIEWER), Scheme())
    with pytest.raises(BadInputError, match="meanwhile"):
        schemes.save_scheme(workspace.posts("d"), LEE, Scheme(), based_on=0)


def test_detail_columns_become_questions_and_keep_their_fields(workspace, hateviz, tmp_path):
    (tmp_path / "a.csv").write_text("id,text,label,TR,AG\na,one,1,1,0\nb,two,0,1,\nc,three,1,,\n")
    columns = "--detail-column", "TR", "--detail-column", "AG"
    assert hateviz("import", tmp_path / "a.csv", "--dataset", "d", *columns).code == 0
    source = workspace.posts("d")
    asked = [
        (each.name, each.kind, each.key, each.only_if_hate) for each in schemes.scheme_of(source).questions
    ]
    assert asked == [("TR", "yes-no", "2", True), ("AG", "yes-no", "3", True)]
    assert schemes.outputs_of(source) == ["TR", "AG"]
    assert (having(workspace, TR="yes"), having(workspace, AG="no")) == (["a"], ["a", "b"])
    vote(workspace, "c", details={"AG": 1})
    vote(workspace, "c", who="Ben", answers={"AG": 1})
    assert "no question named 'XY'" in vote(workspace, "c", details={"XY": 1})
    assert [(each.question, each.unanimous) for each in agreement_on_answers(source)] == [
        ("TR", 0),
        ("AG", 1),
    ]
    assert hateviz("export", "--dataset", "d", "--out", tmp_path / "d.jsonl").code == 0
    rows = [json.loads(line) for line in (tmp_path / "d.jsonl").read_text().splitlines()]
    assert [(row["details"], row["original_details"], row["answers"]) for row in rows] == [
        ({"TR": 1, "AG": 0}, {"TR": 1, "AG": 0}, {}),
        ({"TR": 0, "AG": 0}, {"TR": 1}, {}),
        ({"AG": 1}, {}, {}),
    ]


def test_no_is_an_answer_to_a_required_question(workspace):
    put(workspace, [Post("a", "text")])
    define(workspace, YES_NO + "required = true")
    assert "needs an answer" in vote(workspace, "a", scheme_version=1)
    assert vote(workspace, "a", answers={"TR": 0}, scheme_version=1) is None


def test_a_second_vote_removes_the_answers_that_it_was_shown_and_left_open(workspace):
    put(workspace, [Post("a", "text")])
    define(workspace)
    source = workspace.posts("d")
    vote(workspace, "a", answers={"kind": "slur", "severity": "2"}, scheme_version=1)
    vote(workspace, "a")
    assert source.get("a").post.answers == {"kind": "slur", "severity": "2"}
    vote(workspace, "a", answers={"kind": "threat"}, scheme_version=1)
    assert source.get("a").post.answers == {"kind": "threat"}


@pytest.mark.parametrize("name", ["jsonl", "csv"])
def test_an_answer_that_a_lead_switches_off_is_gone_also_from_an_export(workspace, tmp_path, name):
    put(workspace, [Post("a", "text", answers={"groups": ["women"]})])
    define(workspace)
    vote(workspace, "a", answers={"kind": "slur", "severity": "2"})
    ruling = {"action": "adjudicate", "label": 1, "answers": {"kind": "slur"}, "scheme_version": 1}
    submit(workspace, LEE, [IncomingDecision(id="the-ruling", dataset="d", post="a", **ruling)])
    export_posts(workspace, "d", name, tmp_path / "out.zip")
    import_posts(workspace, tmp_path / "out.zip", "back")
    assert [workspace.posts(each).get("a").post.answers for each in ("d", "back")] == [{"kind": "slur"}] * 2


def test_an_escalation_keeps_its_answers_and_they_count_for_nothing(workspace):
    put(workspace, [Post("a", "text")])
    define(workspace)
    passed = {"action": "escalate", "answers": {"severity": "3"}, "scheme_version": 1}
    submit(workspace, LEE, [IncomingDecision(id="escalation", dataset="d", post="a", **passed)])
    vote(workspace, "a", who="Lee")
    source = workspace.posts("d")
    assert (history(source, "a")[0].decision.answers, source.get("a").post.answers) == ({"severity": "3"}, {})


def test_marks_stay_with_the_very_text_that_they_were_made_on(workspace):
    put(workspace, [Post("a", "go home"), Post("b", "GO   home"), Post("c", "so go", marks=((3, 5),))])
    define(workspace)
    vote(workspace, "a", answers={"kind": "slur", "why": [[3, 7]]}, copies=[{"post": "b"}])
    posts = [stored.post for stored in workspace.posts("d").all()]
    assert [(post.label, post.marks) for post in posts] == [(1, ((3, 7),)), (1, None), (None, ((3, 5),))]
    assert posts[1].answers == {"kind": "slur"}
    edit_text(workspace, "d", "c", "go")
    assert workspace.posts("d").get("c").post.marks is None


def test_choices_train_as_detail_labels_but_not_those_that_left_the_scheme(workspace):
    put(workspace, [Post("a", "go home")])
    define(workspace, POLICY + YES_NO)
    source = workspace.posts("d")
    assert schemes.outputs_of(source)[:3] == ["kind: slur", "kind: threat", "groups: women"]
    post = Post("a", "go home", answers={"TR": 1, "kind": "threat", "severity": "9", "why": [[0, 2]]})
    prepared = schemes.for_training(source)(post)
    assert (prepared.details, prepared.marks) == ({"TR": 1, "kind: slur": 0, "kind: threat": 1}, ((0, 2),))


def test_commands_set_a_scheme_take_a_column_and_measure_agreement(workspace, hateviz, tmp_path):
    cells = {"a": {"targets": "women; men", "level": 10}, "b": {"targets": ["men"], "level": 9}, "c": {}}
    put(workspace, [Post(name, f"post {name}", label=1, meta=meta) for name, meta in cells.items()])
    (tmp_path / "policy.toml").write_text(POLICY, encoding="utf-8-sig")
    assert "threat [t]" in hateviz("scheme", "set", tmp_path / "policy.toml", "--dataset", "d").out
    column = "scheme", "column", "--dataset", "d", "--json"
    assert hateviz(*column, "targets", "--question", "groups").json == {"question": "groups", "answered": 2}
    assert hateviz(*column, "level", "--kind", "scale").code == 0
    assert "No post" in hateviz(*column, "absent").err
    assert having(workspace, groups="men") == ["a", "b"]
    shown = hateviz("scheme", "show", "--dataset", "d", "--json").json
    assert [each["name"] for each in shown["questions"][-1]["choices"]] == ["9", "10"]
    (tmp_path / "again.json").write_text(json.dumps(shown), encoding="utf-16")
    assert hateviz("scheme", "set", tmp_path / "again.json", "--dataset", "d", "--json").json == shown

    for post, kind in (("a", "slur"), ("b", "threat")):
        for who in ("Ana", "Ben"):
            vote(workspace, post, who=who, answers={"kind": kind})
    kind, groups, *_ = hateviz("agreement", "--dataset", "d", "--json").json["questions"]
    assert (kind["posts"], kind["alpha"], groups["posts"]) == (2, None, 0)
    assert "nominal" in hateviz("agreement", "--dataset", "d").out


def test_context_is_the_parent_and_the_threads_nearest_posts_by_time(any_workspace):
    start = datetime(2026, 1, 1, tzinfo=UTC)
    thread = [
        Post(
            f"t{at}",
            "text",
            time=start + timedelta(minutes=at // 2),
            meta={"Thread ID": 7, "parent_id": f"t{at - 1}"},
        )
        for at in (8, 6, 7, 4, 5, 2, 3, 0, 1)
    ]
    undated = [Post(name, "text", meta={"thread": "other", "parent_text": "said"}) for name in "xyz"]
    put(any_workspace, thread + undated)
    put(any_workspace, [Post("elsewhere", "text", time=start, meta={"thread": 7})], "e")
    source = any_workspace.posts("d")
    found = context_for(source, [source.get(name) for name in ("t5", "t0", "y")])
    assert [
        (
            each.parent and each.parent.post.id,
            *([one.post.id for one in side] for side in (each.earlier, each.later)),
        )
        for each in found
    ] == [("t4", ["t2", "t3", "t4"], ["t6", "t7"]), (None, [], ["t1", "t2"]), (None, ["x"], ["z"])]
    assert (found[1].parent_id, found[2].parent_text) == ("t-1", "said")
