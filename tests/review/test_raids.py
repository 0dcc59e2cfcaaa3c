"""A group of near copies, from its arrival to its decision."""

import secrets
from datetime import UTC, datetime, timedelta

import pytest

from hateviz.audit.sample import draw_audit
from hateviz.core.errors import NotAllowedError
from hateviz.core.filters import EVERYTHING, PostFilter
from hateviz.core.posts import Post, side_keys
from hateviz.core.roles import Person, Role
from hateviz.database.posts.groups import all_groups, largest_new_groups
from hateviz.database.posts.merging import Incoming
from hateviz.database.posts.samples import score_counts
from hateviz.importing.importer import import_posts
from hateviz.ml.training.examples import Examples
from hateviz.retraining.training_posts import stream_of, training_posts
from hateviz.review import bulk
from hateviz.review.copies import copies_of, differences
from hateviz.review.deciding import IncomingDecision, submit
from hateviz.review.queues import open_queue
from hateviz.review.store.eligibility import Requester
from hateviz.review.supply import next_posts
from hateviz.upkeep.store import erase
from tests.support import decide, decision, put, put_scores

RAID = "These people should all go back where they came from"
LEE, DAY = Person("Lee", Role.LEAD), datetime(2026, 3, 2, tzinfo=UTC)


def raid(numbers, **fields):
    return [Post(f"r{number}", f"{RAID} #{number}", **fields) for number in numbers]


def offered(workspace, post_id, who, take=True):
    source = workspace.posts("d")
    queue, requester = open_queue(workspace, source.dataset, "all"), Requester(who, who.encode().hex())
    return [
        each.post.id for each in copies_of(source, queue, requester, source.get(post_id), take=take).shown
    ]


def served(workspace, who, want=50):
    queue = open_queue(workspace, workspace.posts("d").dataset, "all")
    return next_posts(workspace, queue, Requester(who, who.encode().hex()), want=want).cards


def send(workspace, post, copies, **fields):
    fields = {"id": secrets.token_hex(8), "action": "vote", "label": 1} | fields
    sent = IncomingDecision(dataset="d", post=post, copies=[{"post": each} for each in copies], **fields)
    return submit(workspace, LEE, [sent])


def labelled(workspace):
    return [each.post.id for each in workspace.posts("d").all(PostFilter(labels=(0, 1)))]


def test_a_group_grows_across_imports_and_outlives_its_first_post(any_workspace):
    put(any_workspace, [*raid([0], time=DAY), Post("other", f"It is not true that {RAID}")])
    put(any_workspace, raid([9]), "another")
    dataset = put(any_workspace, [*raid([1], time=DAY), Post("typo", RAID.replace("back", "bakc"), time=DAY)])
    source = any_workspace.posts("d")
    (group,) = largest_new_groups(source, DAY, DAY + timedelta(1))
    assert (group.posts, group.first.post.id, source.count(PostFilter(near_group=group.id))) == (3, "r0", 3)
    assert largest_new_groups(source, DAY + timedelta(1), DAY + timedelta(2)) == []
    erase(any_workspace.db, dataset, "r0", "Lee", "")
    put(any_workspace, raid([2]))
    assert all_groups(any_workspace.posts("d")) == [["r1", "typo", "r2"]]


def test_an_import_that_fails_leaves_no_trace_in_the_groups(any_workspace):
    put(any_workspace, raid([0]))
    with any_workspace.importing("d", "never published") as writer:
        writer.add([Incoming(post) for post in (*raid([1]), Post("x", "we saw blue music in the garden"))])
        writer.group()
    put(any_workspace, [Post("a", "one"), Post("b", "two"), Post("c", "we saw blue music in the garden 2")])
    assert all_groups(any_workspace.posts("d")) == []


def test_the_command_lists_the_largest_group_first(workspace, hateviz):
    put(workspace, [Post("a", "same"), Post("b", "Same"), Post("c", "alone"), *raid(range(3))])
    found = hateviz("clusters", "--dataset", "d", "--json").json
    assert found == [{"ids": ["r0", "r1", "r2"]}, {"ids": ["a", "b"]}]


def test_copies_that_one_reviewer_holds_go_to_no_other(any_workspace):
    put(any_workspace, raid(range(8)))
    assert [card.stored.post.id for card in served(any_workspace, "Bo", 2)] == ["r0", "r1"]
    assert offered(any_workspace, "r2", "Ana", take=False) == ["r3", "r4", "r5"]
    assert offered(any_workspace, "r2", "Ana") == ["r3", "r4", "r5", "r6", "r7"]
    assert [card.stored.post.id for card in served(any_workspace, "Cy")] == ["r2"]


def test_a_group_is_decided_once_and_undone_whole_and_takes_no_stranger(any_workspace):
    put(any_workspace, [*raid(range(3)), Post("quote", f'"{RAID}"')])
    assert send(any_workspace, "r0", ["r1", "quote"]).refused
    for _ in range(2):
        assert send(any_workspace, "r0", ["r1", "r2"], id="the-decision").stored
    assert labelled(any_workspace) == ["r0", "r1", "r2"]
    assert send(any_workspace, "r0", ["r1", "r2"], action="undo", label=None, undoes="the-decision").stored
    assert labelled(any_workspace) == []


def test_posts_of_the_audit_sample_are_decided_alone_and_without_their_authors_record(workspace):
    put(workspace, raid(range(30), meta={"author": "bo"}))
    source = workspace.posts("d")
    draw_audit(workspace, source, 3, asked=True)
    cards = served(workspace, "Ana")
    drawn = {card.stored.post.id for card in cards if card.blind}
    assert drawn == {card.stored.post.id for card in cards if card.earlier_hate is None} != set()
    first, *rest = (each.post.id for each in source.all() if each.post.id not in drawn)
    assert offered(workspace, first, "Ana") == rest

    send(workspace, first, [*drawn, *rest], id="the-decision")
    assert labelled(workspace) == [first, *rest]
    send(workspace, first, [*drawn, *rest], action="undo", label=None, undoes="the-decision")
    assert labelled(workspace) == []

    batch = bulk.batch_of(source, EVERYTHING)
    assert (bulk.label_batch(source, LEE, batch, 1), batch.left_out) == (30 - len(drawn), len(drawn))
    assert labelled(workspace) == [first, *rest]


def test_labelling_together_takes_the_posts_that_were_counted_and_is_undone_alone(any_workspace):
    put(any_workspace, raid(range(3)))
    decide(any_workspace, "r0", decision("Lee", 0))
    batch = bulk.batch_of(any_workspace.posts("d"), EVERYTHING)
    put(any_workspace, raid([3]))
    source = any_workspace.posts("d")
    with pytest.raises(NotAllowedError):
        bulk.label_batch(source, Person("Ana", Role.REVIEWER), batch, 1)
    bulk.label_batch(source, LEE, batch, 1)
    assert [each.post.label for each in source.all()] == [1, 1, 1, None]
    assert bulk.undo_batch(source, LEE, bulk.last_batch(source, LEE)) == 3
    assert [each.post.label for each in source.all()] == [0, None, None, None]
    assert bulk.last_batch(source, LEE) is None


def test_an_authors_record_counts_earlier_decisions_of_hate(any_workspace):
    days = {"later": 5, "hate": 1, "fine": 1, "imported": 1, "now": 3}
    posts = [
        Post(
            name,
            name,
            label=1 if name == "imported" else None,
            time=DAY + timedelta(day),
            meta={"author": "bo"},
        )
        for name, day in days.items()
    ]
    put(
        any_workspace, [*posts, Post("other", "other", time=DAY, meta={"author": "cy"}), Post("none", "none")]
    )
    for name, label in {"later": 1, "hate": 1, "fine": 0, "other": 1}.items():
        decide(any_workspace, name, decision("Lee", label))
    counts = {card.stored.post.id: card.earlier_hate for card in served(any_workspace, "Ana")}
    assert (counts["now"], counts["none"]) == (1, None)
    assert any_workspace.posts("d").count(PostFilter(author="bo")) == 5


def test_differences_show_every_changed_word_and_little_else():
    old = " ".join("abcdefghijklmnop")
    new = old.replace("b", "B") + " 17"
    shown = [
        (kind, (old if kind == "dropped" else new)[start:end]) for kind, start, end in differences(old, new)
    ]
    assert shown == [
        ("same", "a "), ("dropped", "b "), ("added", "B "), ("same", "c d e "), ("gap", ""),
        ("same", "n o p "), ("added", "17"),
    ]  # fmt: skip


def test_a_group_is_one_post_in_training_and_as_evidence(any_workspace):
    put(any_workspace, [*raid(range(250), label=1), Post("a", "a", label=0), Post("b", "b", label=1)])
    source = any_workspace.posts("d")
    train = training_posts(any_workspace, [source], continuing=True).train
    weights = Examples.of(train, None, (), None).weights
    assert (len(train), len(set(side_keys(train)))) == (202, 3)
    assert [weights[:-2].sum(), *weights[-2:]] == pytest.approx([1, 1, 1], abs=1e-4)
    put_scores(any_workspace, {each.post.id: each.position / 1000 for each in source.all()})
    keys = {row.evidence_key for row in score_counts(source, PostFilter(model="m"))}
    assert keys == {each.post.evidence_key for each in source.all()}
    assert len(keys) == 3


def test_the_rest_of_a_raid_does_not_train_against_its_labelled_post(workspace):
    another = [Post(f"x{number}", f"we saw blue music in the garden {number}") for number in range(9)]
    put(workspace, [*raid([0], label=1), *raid(range(1, 9)), *another, Post("alone", "alone")])
    source = workspace.posts("d")
    train = training_posts(workspace, [source], continuing=True).train
    anchors = stream_of(workspace, [source], 0).unlabelled(train)
    assert sorted(post.id[0] for post in anchors) == ["a", "x"]


def test_a_group_stays_on_one_side_of_a_drawn_split(any_workspace, tmp_path):
    file = tmp_path / "posts.csv"
    for numbers in (range(60), range(60, 120)):
        file.write_text("id,text\n" + "".join(f"{number},{RAID} {number}\n" for number in numbers))
        result = import_posts(any_workspace, file, "d", draw_splits="random")
    (split,) = {each.post.split for each in any_workspace.posts("d").all()}
    assert result.splits == {split: 60}
