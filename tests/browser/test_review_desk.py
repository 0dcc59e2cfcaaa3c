import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from hateviz.core.posts import Action, Post
from hateviz.core.roles import Person, Role
from hateviz.database.decisions import history
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.catalogue import add_checkpoint, promote
from hateviz.review.queues import set_overlap
from hateviz.review.store.team import add_guidelines
from hateviz.review.team import change_desk_settings
from hateviz.review.wellbeing import Preferences, save_masked_words, save_preferences
from tests.browser.driving import all_saved, decide, on_screen
from tests.serving import Server
from tests.support import png, put, put_scores

LEAD = Person("Lee", Role.LEAD)


@pytest.fixture(scope="module")
def app(tmp_path_factory, checkpoint):
    with OpenWorkspace(tmp_path_factory.mktemp("desk") / "home") as workspace:
        put(workspace, [Post("first", "so that no demo is added")])
        promote(workspace, add_checkpoint(workspace, checkpoint).name)
        with Server(workspace.folder) as server:
            yield workspace, server


class Desk:
    """A data set of the test's own, in the shared app."""

    def __init__(self, app, name):
        self.workspace, self.server = app
        self.name = name

    def fill(self, posts, **published):
        self.dataset = put(self.workspace, posts, self.name, **published)

    def open(self, page, reviewer="Ana", queue="all", more=""):
        page.goto(f"{self.server.url}/review?dataset={self.name}&reviewer={reviewer}&queue={queue}{more}")

    def post(self, post_id):
        return self.workspace.posts(self.name).get(post_id)

    def decisions(self, post_id):
        return [past.decision for past in history(self.workspace.posts(self.dataset), post_id)]


@pytest.fixture
def desk(app, request):
    return Desk(app, request.node.name[-40:].strip("_"))


def numbered(count):
    return [Post(f"p{number}", f"vermin number {number}", label=0) for number in range(count)]


def test_each_key_records_its_decision_with_reason_details_and_guidelines(page, desk):
    desk.fill(numbered(6), detail_labels=["threat"])
    add_guidelines(desk.workspace.db, desk.dataset, "Judge the post, not the author.", "Lee")
    desk.open(page)
    expect(page.get_by_text("Judge the post, not the author.")).to_be_visible()
    on_screen(page)
    page.keyboard.press("2")
    page.keyboard.press("q")
    decide(page, "1")
    page.keyboard.press("n")
    page.keyboard.type("10 us")
    page.keyboard.press("Enter")
    assert [decide(page, key) for key in "0use"] == ["p1", "p2", "p3", "p4"]
    page.get_by_role("button", name="Not hate").click()
    expect(page.get_by_test_id("finished")).to_be_visible()
    all_saved(page)

    made = [decision for number in range(6) for decision in desk.decisions(f"p{number}")]
    assert [(each.action, each.label) for each in made] == [
        ("vote", 1), ("vote", 0), ("unsure", None), ("skip", None), ("escalate", None), ("vote", 0),
    ]  # fmt: skip
    assert (made[0].answers, made[0].reason, made[1].reason) == ({"threat": 1}, "quoted", "10 us")
    assert {(each.guidelines_version, each.queue, each.seen_model) for each in made} == {(1, "all", None)}
    page.get_by_role("button", name="Review 1 skipped post").click()
    assert on_screen(page) == "p3"


def test_undo_brings_the_post_back_and_appends(page, desk):
    desk.fill(numbered(3))
    desk.open(page)
    decide(page, "1")
    decide(page, "z")
    assert on_screen(page) == "p0"
    all_saved(page)
    assert [each.action for each in desk.decisions("p0")] == [Action.VOTE, Action.UNDO]
    assert desk.post("p0").post.label == 0


def test_the_score_is_hidden_until_asked_for_and_then_recorded_as_seen(page, desk):
    desk.fill(numbered(2))
    put_scores(desk.workspace, {"p0": 0.87, "p1": 0.2}, model="tiny", dataset=desk.name)
    desk.open(page)
    on_screen(page)
    assert "0.87" not in page.inner_text("body")
    page.keyboard.press("m")
    expect(page.get_by_test_id("model")).to_contain_text("0.87")
    expect(page.get_by_test_id("waterfall")).to_contain_text("“vermin”")
    expect(page.get_by_test_id("model").locator(".hv-gate")).to_contain_text("text")
    decide(page, "1")
    all_saved(page)
    (seen,) = desk.decisions("p0")
    assert (seen.seen_model, seen.seen_score, seen.seen_label) == ("tiny", 0.87, True)


def test_a_raid_is_decided_and_undone_together_but_for_those_left_out(page, desk):
    text, photo = "These vermin should all go back where they came from", desk.workspace.photos.add(png())
    ends = ["#1", "<_>2</_>", "😡", "@ana", *(f"x{number}k9" for number in range(36))]
    raid = [Post(f"r{at}", f"{text} {end}", photo, meta={"author": "bo"}) for at, end in enumerate(ends)]
    raid[3] = replace(raid[3], text=text.replace("vermin", "v3rmin"))
    desk.fill([*raid, Post("quote", f'He said "{text}"', photo, meta={"author": "bo"})])
    change_desk_settings(desk.workspace.posts(desk.name), LEAD, audit_share=0)
    save_masked_words(desk.workspace, ["vermin"])
    save_preferences(desk.workspace, "Rae", Preferences(mask=True))
    desk.open(page, "Rae")
    group = page.get_by_test_id("copies")
    expect(group).to_contain_text("Decide 39 near-identical posts too")
    page.keyboard.press("a")
    expect(group.locator("li")).to_have_count(39)
    expect(group.locator("ins")).to_contain_text(["<_>2</_>", "😡", "v•••••"])
    assert "rmin" not in group.inner_text()
    expect(group.locator("img").first).to_have_attribute("src", re.compile("blur=1"))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("-")
    expect(group).to_contain_text("Deciding 38 near-identical posts too, 1 left out")
    decide(page, "1")
    all_saved(page)
    assert on_screen(page) == "r2"
    expect(page.get_by_test_id("author")).to_have_text("bo has 2 earlier posts decided as hate.")
    source = desk.workspace.posts(desk.name)
    assert [each.post.id for each in source.all() if each.post.label != 1] == ["r2", "quote"]
    decide(page, "z")
    all_saved(page)
    assert {each.post.label for each in source.all()} == {None}


def test_an_authors_name_opens_their_posts_which_a_lead_labels_together(page, desk):
    desk.fill(
        [Post(f"p{at}", f"post {at}", meta={"author": name}) for at, name in enumerate(["a&b", "c", "a&b"])]
    )
    change_desk_settings(desk.workspace.posts(desk.name), LEAD, audit_share=0)
    desk.open(page)
    page.goto(desk.server.url + page.get_by_test_id("author").get_by_role("link").get_attribute("href"))
    page.get_by_role("button", name="Label these").click()
    page.get_by_role("menuitem", name="All are hate").click()
    expect(page.get_by_role("dialog")).to_contain_text("Label 2 posts as hate?")
    page.get_by_role("dialog").get_by_role("button", name="Label").click()
    expect(page.get_by_text("You labelled 2 posts.")).to_be_visible()
    assert [desk.post(f"p{at}").post.label for at in range(3)] == [1, None, 1]
    page.get_by_role("button", name="Undo labelling").click()
    expect(page.get_by_text("Labels taken back: 2.")).to_be_visible()
    assert [desk.post(f"p{at}").post.label for at in range(3)] == [None] * 3


def test_photos_and_listed_words_are_shielded_until_a_key_is_held(page, desk):
    desk.fill([Post("a", "they are vermin", desk.workspace.photos.add(png()))])
    save_masked_words(desk.workspace, ["vermin"])
    save_preferences(desk.workspace, "Careful", Preferences(mask=True))
    desk.open(page, "Careful")
    post = page.locator("[data-post-id]")
    expect(post.locator("img[src*='blur=1'][src*='grey=1']")).to_be_visible()
    expect(post).not_to_contain_text("vermin")
    page.keyboard.down("v")
    expect(post.locator("img:not([src*=blur])")).to_be_visible()
    expect(post).to_contain_text("vermin")
    page.keyboard.up("v")
    expect(post.locator("img[src*='blur=1']")).to_be_visible()
    expect(page.get_by_test_id("exposure")).to_contain_text("1 photo revealed")
    page.keyboard.press("h")
    expect(post).to_be_hidden()
    page.keyboard.press("1")
    page.keyboard.press("h")
    assert on_screen(page) == "a"
    assert not desk.decisions("a")


def test_the_break_reminder_swallows_no_key(page, desk):
    desk.fill(numbered(5))
    save_preferences(desk.workspace, "Tired", Preferences(break_minutes=1))
    page.clock.install()
    desk.open(page, "Tired")
    for _ in range(3):
        decide(page, "0")
        all_saved(page)
        page.clock.fast_forward(31_000)
    decide(page, "0")
    expect(page.get_by_text("break").first).to_be_visible()
    assert decide(page, "1") == "p4"


def test_posts_held_by_another_are_not_called_finished(page, browser, desk):
    desk.fill(numbered(1))
    desk.open(page, "Ana")
    on_screen(page)
    with browser.new_context() as context:
        other = context.new_page()
        desk.open(other, "Ben")
        expect(other.get_by_test_id("held")).to_contain_text("held by others")


def test_a_tie_goes_to_a_lead_who_sees_the_votes(page, desk):
    desk.fill(numbered(1))
    set_overlap(desk.workspace, desk.dataset, "all", 2, 1.0)
    for reviewer, key in (("Ana", "1"), ("Ben", "0")):
        desk.open(page, reviewer)
        decide(page, key)
        all_saved(page)
    assert desk.post("p0").disputed
    desk.open(page, "Lee", "disputes")
    expect(page.get_by_test_id("votes")).to_contain_text("Ana")
    expect(page.get_by_test_id("votes")).to_contain_text("Ben")
    decide(page, "1")
    all_saved(page)
    assert (desk.post("p0").adjudicated, desk.post("p0").post.label) == (True, 1)
