"""Checks pass for ordinary posts, change nothing, and show who is careless."""

import random
import secrets
from dataclasses import asdict, replace

import pytest
from sqlalchemy import func, select

from hateviz.audit.sample import audit_labels
from hateviz.core.errors import NotAllowedError
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Action, Post
from hateviz.core.roles import Person, Role
from hateviz.database.tables.review import decisions
from hateviz.models.catalogue import promote
from hateviz.review import checks
from hateviz.review.agreement import team_agreement
from hateviz.review.checks import mark_checks
from hateviz.review.deciding import IncomingDecision, submit
from hateviz.review.quality import concern, reviewer_quality, standing_out
from hateviz.review.queues import make_queue, open_queue
from hateviz.review.store.checks import Answer
from hateviz.review.store.eligibility import Requester
from hateviz.review.supply import next_posts, progress_of
from hateviz.review.team import change_desk_settings, throughput
from hateviz.upkeep.store import erase
from hateviz.web.desk import Desk
from tests.support import decide, decision, put, put_scores

LEE = Person("Lee", Role.LEAD)


@pytest.fixture(autouse=True)
def seeded():
    checks.chance.seed(0)


def stock(workspace, labels, others=60):
    """Checks c0, c1... with these rulings, and then posts that nobody has reviewed."""
    names = [*(f"c{n}" for n in range(len(labels))), *(f"p{n}" for n in range(others))]
    put(workspace, [Post(name, secrets.token_hex(12)) for name in names])
    put_scores(workspace, {name: 0.9 if name[0] == "p" else 0.2 for name in names})
    for number, label in enumerate(labels):
        decide(workspace, f"c{number}", decision("Lee", label, Action.ADJUDICATE))
    assert mark_checks(workspace.posts("d"), LEE, PostFilter()) == len(labels)
    change_desk_settings(workspace.posts("d"), LEE, check_share=0.5)


class Tab:
    def __init__(self, workspace, who="Ana", queue="all", tab="", **options):
        self.workspace, self.name, self.options = workspace, queue, {"check_share": 0.5} | options
        self.requester = Requester(who, tab or who.encode().hex())

    @property
    def queue(self):
        return open_queue(self.workspace, self.workspace.posts("d").dataset, self.name, "m")

    @property
    def progress(self):
        return progress_of(self.workspace, self.queue, self.requester)

    def take(self, want=10, **options):
        """The cards as the browser gets them."""
        self.supply = next_posts(
            self.workspace, self.queue, self.requester, want=want, model="m", **self.options | options
        )
        desk = Desk(self.workspace, self.queue, self.requester.reviewer, "m")
        return [desk.card(card) for card in self.supply.cards]

    def send(self, card, label=None, action="vote", **fields):
        fields = {"id": secrets.token_hex(8), "queue": "audit" if card["blind"] else self.name} | fields
        sent = IncomingDecision(
            dataset="d", post=card["id"], action=action, label=label, tab=self.requester.tab, **fields
        )
        assert submit(self.workspace, Person(self.requester.reviewer, Role.REVIEWER), [sent]).stored
        return sent.id

    def finish(self, label=0):
        served = []
        while cards := self.take():
            served += cards
            for card in cards:
                self.send(card, label)
        return served


def among(cards):
    return [card for card in cards if card["id"][0] == "c"]


def row(workspace, name="Ana"):
    return next(each for each in reviewer_quality(workspace.posts("d")) if each.reviewer == name)


def count_decisions(workspace):
    with workspace.db.read() as connection:
        return connection.scalar(select(func.count()).select_from(decisions))


def test_a_check_passes_for_an_ordinary_post_and_its_answer_changes_nothing(any_workspace):
    stock(any_workspace, [1, 0, 1, 0], others=20)
    tab, before = Tab(any_workspace), count_decisions(any_workspace)
    cards = tab.take()
    assert len(cards) == 10
    assert len({repr(card | dict.fromkeys(("id", "text", "score"))) for card in cards}) == 1
    check = among(cards)[0]
    stored, counts = any_workspace.posts("d").get(check["id"]), tab.progress

    answer = tab.send(check, 1 - stored.post.label)
    tab.send(check, 1 - stored.post.label, id=answer)
    assert tab.progress == counts | {"done": 1, "left": counts["left"] - 1}
    assert (row(any_workspace).checks.posts, row(any_workspace).wrong) == (1, [check["id"]])
    assert throughput(any_workspace.posts("d"), 1)[0].decisions == 1

    tab.send(check, action="undo", undoes=answer)
    assert tab.progress == counts
    tab.take(0, holding=[card["id"] for card in cards])
    assert tab.supply.lost == []
    tab.send(check, stored.post.label)
    assert (row(any_workspace).checks.posts, row(any_workspace).wrong) == (1, [])
    assert any_workspace.posts("d").get(check["id"]) == stored
    assert count_decisions(any_workspace) == before


def test_nobody_gets_a_check_twice_or_one_that_they_decided(any_workspace):
    stock(any_workspace, [1, 0] * 4, others=40)
    source = any_workspace.posts("d")
    put(any_workspace, [Post("copy", source.get("c1").post.text)])
    decide(any_workspace, "c0", decision("Ana", action=Action.SKIP))
    decide(any_workspace, "copy", decision("Ana", 0))
    ana = Tab(any_workspace)
    assert sorted(card["id"] for card in among(ana.finish())) == [f"c{n}" for n in range(2, 8)]
    assert ana.progress == {"done": 46, "audited": 0, "left": 0}
    put(any_workspace, [Post(f"p-new{n}", secrets.token_hex(12)) for n in range(30)])
    assert among(ana.take()) == among(Tab(any_workspace, "Lee").take()) == []
    assert among(Tab(any_workspace, "Ben").take())


def test_a_raid_is_one_check_and_one_shared_post(any_workspace):
    raid = [
        Post(f"c{n}", f"they should all be driven out of our town tonight {n}", label=1) for n in range(6)
    ]
    others = [Post(f"p{n}", secrets.token_hex(12), label=1) for n in range(30)]
    put(any_workspace, [replace(post, meta={"author": post.id}) for post in (*raid, *others)])
    put_scores(any_workspace, {"p0": 0.5})
    for post in raid:
        decide(any_workspace, post.id, decision("Ben", 1), decision("Lee", 1, Action.ADJUDICATE))
    assert mark_checks(any_workspace.posts("d"), LEE, PostFilter()) == 6
    cards = Tab(any_workspace).finish()
    assert len(among(cards)) == row(any_workspace, "Ben").final_labels.posts == 1
    assert {(card["group"], card["by"]["is_hate"]) for card in cards} == {(None, False)}


def test_a_reload_brings_the_same_cards_back(workspace):
    stock(workspace, [1, 0, 1, 0])
    tab = Tab(workspace)
    cards = tab.take()
    assert among(cards)
    assert tab.take(resume=[card["id"] for card in cards]) == cards


@pytest.mark.parametrize("queue", ["highest", "list"])
def test_a_check_that_does_not_fit_the_queue_takes_a_turn_of_the_audit(workspace, queue):
    stock(workspace, [1, 0] * 3, others=120)
    promote(workspace, "m")
    if queue == "list":
        queue = make_queue(workspace, workspace.posts("d").dataset, [f"p{n}" for n in range(120)], "Some")
    ben = Tab(workspace, "Ben", queue)
    assert among(ben.take()) == ben.take(0) == []
    cards = Tab(workspace, queue=queue, audit_share=0.3).finish()
    blind = [card for card in cards if card["blind"]]
    assert len(among(cards)) == len(among(blind)) == row(workspace).checks.posts == 6
    assert len({repr(card | {"id": 0, "text": 0}) for card in blind}) == 1
    assert audit_labels(workspace.posts("d")).held_out.sum() == len(blind) - 6


def test_a_post_that_stops_being_a_check_gets_a_real_vote(workspace):
    put(workspace, [Post("c0", "once a check"), *(Post(f"p{n}", secrets.token_hex(12)) for n in range(20))])
    put_scores(workspace, {"c0": 0.5})
    ruling = decision("Lee", 1, Action.ADJUDICATE)
    decide(workspace, "c0", ruling)
    mark_checks(workspace.posts("d"), LEE, ["c0"])
    assert among(Tab(workspace).finish())
    decide(workspace, "c0", decision("Lee", action=Action.UNDO, undoes=ruling.id))
    assert [card["id"] for card in Tab(workspace).finish()] == ["c0"]
    assert (workspace.posts("d").get("c0").post.label, row(workspace).checks.posts) == (0, 0)


def test_the_figures_follow_rulings_edits_and_purges(any_workspace):
    stock(any_workspace, [1] * 5, others=30)
    Tab(any_workspace).finish(0)
    assert len(row(any_workspace).wrong) == 5
    decide(any_workspace, "c0", decision("Lee", 0, Action.ADJUDICATE))
    put(any_workspace, [Post("c1", "other words")])
    source = any_workspace.posts("d")
    erase(any_workspace.db, source.dataset, "c2", "Lee", "")
    assert mark_checks(source, LEE, ["c3"], remove=True) == 1
    assert asdict(row(any_workspace).checks) == {"posts": 2, "accuracy": None, "wrong": ("c4",)}


def test_never_saying_hate_stands_out_though_few_checks_are_hate(workspace):
    stock(workspace, [0] * 60 + [1] * 5, others=30)
    Tab(workspace).finish(0)
    assert 20 <= row(workspace).checks.posts < 50
    assert standing_out(workspace.posts("d")) == {"Ana": "wrong on 5 of the last 5 checks that are hate"}


def test_no_vote_counts_as_agreeing_with_a_label_that_it_made(workspace):
    chance = random.Random(1)
    put(workspace, [Post(f"p{n}", f"post {n}") for n in range(90)])
    for n in range(90):
        others = [decision(name, n % 2) for name in ("Ana", "Ben")[: n // 30]]
        decide(workspace, f"p{n}", decision("Coin", chance.randrange(2)), *others)
    decide(workspace, "p0", decision("Coin", 1, Action.ADJUDICATE), decision("Cy", 1, seen_label=True))
    coin = row(workspace, "Coin").final_labels
    assert coin.posts == 60
    assert coin.accuracy.low < 0.5 < coin.accuracy.high
    assert row(workspace, "Cy").final_labels.posts == 0
    pairs = {(each.first, each.second): each for each in team_agreement(workspace.posts("d")).pairs}
    assert (pairs["Ana", "Ben"].kappa, pairs["Coin", "Cy"].same) == (1, None)


def test_after_30_checks_a_coin_stands_out_and_a_careful_reviewer_does_not():
    chance = random.Random(0)

    def rate(say, hate=15, before=0):
        labels = [1] * hate + [0] * (30 - hate)
        past = [Answer("", "", n % 2, n % 2) for n in range(before)]
        runs = (past + [Answer("", "", say(label), label) for label in labels] for _ in range(2000))
        return sum(bool(concern(answers)) for answers in runs) / 2000

    for hate in (15, 5):
        assert rate(lambda _: chance.randrange(2), hate) > 0.98
        assert rate(lambda label: label ^ (chance.random() < 0.1), hate) < 0.01
        assert rate(lambda _: 0, hate) == 1
    assert rate(lambda _: chance.randrange(2), before=100) > 0.98
    assert concern([Answer("", "", 0, 1)] * 19) is None


def test_the_commands_mark_only_adjudicated_posts(workspace, hateviz):
    put(workspace, [Post(name, f"post {name}") for name in "abc"])
    for name in "ab":
        decide(workspace, name, decision("Ana", 0), decision("Lee", 1, Action.ADJUDICATE))
    assert "not adjudicated" in hateviz("checks", "add", "a", "c", "--dataset", "d").err
    assert "no post" in hateviz("checks", "add", "z", "--dataset", "d").err
    assert "--all" in hateviz("checks", "add", "--dataset", "d").err
    assert "2" in hateviz("checks", "add", "--all", "--dataset", "d").out
    assert "1" in hateviz("checks", "remove", "a", "--dataset", "d").out
    assert hateviz("checks", "list", "--dataset", "d", "--json").json == [{"id": "b", "label": 1}]
    ana, _ = hateviz("agreement", "--dataset", "d", "--json").json["reviewers"]
    assert ana["final_labels"] == {"posts": 2, "accuracy": None, "wrong": ["b", "a"]}
    with pytest.raises(NotAllowedError):
        mark_checks(workspace.posts("d"), Person("Ana", Role.REVIEWER), ["a"])
