"""Who hears a user's report or appeal, and how it ends."""

import pytest

from hateviz.accounts.access import add_account
from hateviz.core.errors import NotFoundError
from hateviz.core.filters import EVERYTHING
from hateviz.core.posts import Action, Post
from hateviz.core.roles import Person, Role
from hateviz.live.feed import read_feed
from hateviz.review import bulk
from hateviz.review.checks import mark_checks
from hateviz.review.complaints import decided_by_everyone, lodge
from hateviz.review.copies import copies_of
from hateviz.review.queues import count_waiting
from hateviz.review.store.checks import unseen_checks
from hateviz.review.store.complaints import longest_waiting
from hateviz.upkeep.purging import purge
from tests.review.test_raids import LEE, labelled, raid, send
from tests.review.test_supply import Tab
from tests.support import decide, decision, put, put_scores

VOTE, RULE, UNSURE, SKIP, ESCALATE = (
    Action.VOTE,
    Action.ADJUDICATE,
    Action.UNSURE,
    Action.SKIP,
    Action.ESCALATE,
)


@pytest.fixture
def stored(any_workspace):
    put(any_workspace, [Post("a", "first"), Post("b", "second")])
    put_scores(any_workspace, {})
    return any_workspace


def appeal(workspace, post="a", reference="r"):
    return lodge(workspace.posts("d"), post, "appeal", "It was a quote", reference)


def told(workspace):
    page = read_feed(workspace, "d")
    made = [each.decision for each, _ in page.entries if hasattr(each, "decision")]
    return [
        (one.reviewer, each.reference, each.status)
        for one in made
        for each in page.complaints.get(one.id, [])
    ]


def test_what_each_second_opinion_leads_to(stored):
    hate, ruled = [("Ana", 1, VOTE)], [("Lee", 1, RULE)]
    # The decisions before the appeal, those after it, and its status in the end.
    stories = [
        (hate, [("Bo", 1, VOTE)], "rejected"),
        (hate, [("Bo", 0, VOTE)], "escalated"),
        (hate, [("Bo", 0, VOTE), ("Lee", 0, RULE)], "accepted"),
        (hate, [("Bo", None, ESCALATE)], "escalated"),
        (hate, [("Bo", None, UNSURE), ("Cy", None, SKIP)], "open"),
        (hate, [("Ana", 1, VOTE)], "open"),
        (hate, [("Ana", 1, RULE)], "rejected"),
        (hate, [("Bo", 1, VOTE), ("Lee", 0, RULE)], "rejected"),
        ([*hate, ("Cy", 1, VOTE)], [("Bo", 0, VOTE)], "rejected"),
        ([*hate, ("Bo", None, SKIP)], [("Bo", 1, VOTE)], "rejected"),
        (ruled, [("Bo", 1, VOTE)], "rejected"),
        (ruled, [("Bo", 0, VOTE)], "escalated"),
        (ruled, [("Bo", 0, VOTE), ("Lee", 1, RULE)], "rejected"),
        ([], [("Bo", 0, VOTE)], "accepted"),
    ]
    put(stored, [Post(str(at), f"post {at}") for at in range(len(stories))])
    for at, (before, after, _) in enumerate(stories):
        decide(stored, str(at), *(decision(*each) for each in before))
        appeal(stored, str(at))
        for each in after:
            decide(stored, str(at), decision(*each))
    assert [appeal(stored, str(at)).complaint.status for at in range(len(stories))] == [s[2] for s in stories]
    assert count_waiting(stored, stored.posts("d").dataset, "reports") == 2
    assert Tab(stored, "disputes", "Max").take() == ["1", "3", "10", "11"]


def test_it_goes_to_one_reviewer_who_has_decided_no_version_of_the_post(stored):
    decide(stored, "a", decision("Ana", 1), decision("Lee", 1, RULE), decision("Bo", None, SKIP))
    assert [appeal(stored, post).is_new for post in "bab"] == [True, True, False]
    for reference in "xy":
        lodge(stored.posts("d"), "a", "report", "", reference)
    put(stored, [Post("a", "edited")])
    ana, bo = Tab(stored, "reports", "Ana"), Tab(stored, "reports", "Bo")
    assert (ana.progress["left"], bo.progress["left"]) == (1, 2)
    assert (bo.take(), Tab(stored, "reports", "Cy").take()) == (["b", "a"], [])
    assert bo.supply.cards[1].why == [
        "2 reports by users, with no reason given.",
        "A user's appeal: “It was a quote”",
    ]
    bo.answer()
    assert bo.take() == Tab(stored, "reports", "Cy").take() == []
    assert [each[1:] for each in told(stored)] == [
        ("r", "rejected"),
        ("r", "rejected"),
        ("x", "accepted"),
        ("y", "accepted"),
    ]


def test_an_undo_opens_it_again_and_the_feed_says_so(stored):
    decide(stored, "a", decision("Ana", 1))
    appeal(stored)
    decide(stored, "a", decision("Cy", 1, queue="audit"))
    assert told(stored) == []
    decide(stored, "a", second := decision("Bo", 1))
    assert told(stored) == [("Bo", "r", "rejected")]
    decide(stored, "a", decision("Bo", None, Action.UNDO, undoes=second.id))
    assert (told(stored), Tab(stored, "reports", "Bo").take()) == ([("Bo", "r", "open")], ["a"])


def test_one_that_waits_for_a_lead_is_not_lost_to_an_edit(stored):
    decide(stored, "a", decision("Ana", 1))
    appeal(stored)
    decide(stored, "a", decision("Bo", 0))
    assert longest_waiting(stored.db, stored.posts("d").dataset, 5) == []
    put(stored, [Post("a", "edited")])
    cy = Tab(stored, "reports", "Cy")
    assert (Tab(stored, "reports", "Bo").take(), cy.take()) == ([], ["a"])
    cy.answer(label=0)
    assert told(stored) == [("Cy", "r", "accepted")]


def test_it_is_said_when_nobody_may_hear_it(stored):
    assert not appeal(stored, "b").nobody_left
    decide(stored, "a", decision("Ana", 1))
    assert appeal(stored).nobody_left
    add_account(stored, "platform", Role.ADMIN, "a long password")
    add_account(stored, "Ana", Role.REVIEWER, "a long password")
    assert decided_by_everyone(stored.posts("d"), ["a", "b"]) == ["a"]
    add_account(stored, "Bo", Role.REVIEWER, "a long password")
    assert not appeal(stored).nobody_left


def test_a_contested_post_is_no_check(stored):
    for post in "ab":
        decide(stored, post, decision("Lee", 1, RULE))
    source = stored.posts("d")
    mark_checks(source, Person("Lee", Role.LEAD), ["a", "b"])
    appeal(stored)
    unseen = unseen_checks(stored.db, source.dataset, "Bo", 5)
    assert [each.revision_id for each in unseen] == [source.get("b").revision_id]


def test_an_appeal_is_not_decided_unread_with_a_group(stored):
    put(stored, [Post(name, "they should all go back to where they came from") for name in "xyz"])
    source, bo = stored.posts("d"), Tab(stored, "all", "Bo")
    appeal(stored, "y")
    lodge(source, "z", "report")
    copies = copies_of(source, bo.queue, bo.requester, source.get("x"), take=False)
    assert [each.post.id for each in copies.shown] == ["z"]


def test_an_appeal_that_comes_while_its_group_is_on_screen_stays_open(stored):
    put(stored, raid(range(3)))
    appeal(stored, "r1")
    assert send(stored, "r0", ["r1", "r2"]).stored
    assert (labelled(stored), told(stored)) == (["r0", "r2"], [])


def test_labelling_together_answers_no_complaint(stored):
    put(stored, [Post("c", "third"), Post("d", "fourth")])
    source = stored.posts("d")
    appeal(stored)
    lodge(source, "b", "report")
    batch = bulk.batch_of(source, EVERYTHING)
    appeal(stored, "c")
    assert (batch.left_out, bulk.label_batch(source, LEE, batch, 1)) == (2, 1)
    assert (labelled(stored), told(stored)) == (["d"], [])


def test_the_command_gives_each_posts_reasons_on_its_line(workspace, hateviz):
    put(workspace, [Post("a", "first"), Post("b", "second")])
    appeal(workspace, "b")
    lodge(workspace.posts("d"), "a", "report", "One\n\tline")
    listed = ("queue", "--kind", "reports", "--dataset", "d")
    assert hateviz(*listed).out == "b\tA user's appeal: “It was a quote”\na\tA user's report: “One line”\n"
    assert hateviz(*listed, "--json").json[1] == {"id": "a", "why": ["A user's report: “One\n\tline”"]}


def test_a_purge_erases_the_reason(workspace):
    put(workspace, [Post("a", "text")])
    assert [appeal(workspace, reference=None).is_new for _ in "12"] == [True, False]
    assert purge(workspace, "d", ["a"], "Lee").unfinished == []
    assert not any(b"was a quote" in file.read_bytes() for file in workspace.folder.glob("hateviz.sqlite*"))
    with pytest.raises(NotFoundError):
        appeal(workspace)
