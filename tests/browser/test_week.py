"""A week of a moderation team, in which the lead finds each incident from the Overview."""

import uuid
from datetime import timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.generated import WORDS
from hateviz.core.filters import PostFilter
from hateviz.core.roles import Person, Role
from hateviz.database.columns import now
from hateviz.models.adding import add_endpoint
from hateviz.models.catalogue import promote
from hateviz.models.scoring import count_unscored
from hateviz.review.checks import mark_checks
from hateviz.review.team import change_desk_settings
from tests.browser.driving import all_saved, decide, errors_on, on_screen, open_screen, press, settle, visit
from tests.serving import Server
from tests.support import eventually
from tests.tiny_models import HATE_WORD

POSTS = "/api/v1/datasets/forum/posts"
CODE_WORD, RAID = "6MWE", f"They are {HATE_WORD} and every one of them must be driven out of this town"
# Of 200 posts a day.
FLAGGED = (15, 18, 16, 14, 17, 15, 33)
RAID_DAY, CODE_WORD_DAY = 3, 4


def posts_of(day, random):
    midnight = now().replace(hour=0, minute=0, second=0) - timedelta(len(FLAGGED) - 1 - day)
    texts = [" ".join(random.choice(WORDS[:3000], 10)) for _ in range(200)]
    texts[: FLAGGED[day]] = [f"{text} {HATE_WORD}" for text in texts[: FLAGGED[day]]]
    if day >= CODE_WORD_DAY:
        texts[-8:] = [f"{CODE_WORD} {text}" for text in texts[-8:]]
    if day == RAID_DAY:
        texts += [f"{RAID} {number}" for number in range(40)]
    return [
        {"id": f"{day}-{at}", "text": text, "time": midnight.isoformat()} for at, text in enumerate(texts)
    ]


def send(api, reviewer, labels, **fields):
    common = {"dataset": "forum", "action": "vote"} | fields
    made = [common | {"id": uuid.uuid4().hex, "post": post, "label": label} for post, label in labels.items()]
    receipt = api.post("/api/review/decisions", json={"decisions": made}, headers=named(reviewer)).json()
    assert receipt["refused"] == []


def named(reviewer):
    return {"x-hateviz-reviewer": reviewer}


def work(api, reviewer, label_for, rounds=9):
    """At the desk, which mixes in the checks."""
    place = {"dataset": "forum", "queue": "all", "tab": uuid.uuid4().hex}
    for _ in range(rounds):
        cards = api.post("/api/review/next", json=place, headers=named(reviewer)).json()["cards"]
        send(api, reviewer, {card["id"]: label_for(card) for card in cards}, queue="all", tab=place["tab"])


def play_the_week(workspace, api):
    random, lead = np.random.default_rng(0), Person("Lea", Role.LEAD)
    for day, flagged in enumerate(FLAGGED):
        posts = posts_of(day, random)
        api.post(POSTS, json={"posts": posts}).raise_for_status()
        made_at = int((now() - timedelta(len(FLAGGED) - 1 - day)).timestamp() * 1000)
        if day < 2:
            rulings = {f"{day}-{at}": int(at < flagged) for at in range(2 * flagged)}
            send(api, "Lea", rulings, action="adjudicate", made_at=made_at)
        else:
            send(api, "Ana", {f"{day}-{at}": int(at > 1) for at in range(14)}, made_at=made_at)
    eventually(lambda: not count_unscored(workspace, "judge", "forum"), 400)
    mark_checks(workspace.posts("forum"), lead, PostFilter())
    change_desk_settings(workspace.posts("forum"), lead, check_share=0.5, audit_share=0)
    work(api, "Ben", lambda card: int(HATE_WORD in card["text"]))
    work(api, "Cal", lambda card: 0)
    api.post(f"{POSTS}/5-3/appeals", json={"reason": "It was about rats"}).raise_for_status()


@pytest.fixture
def forum(workspace, endpoint):
    add_endpoint(workspace, endpoint.url, "mock", "No hate.", "judge")
    promote(workspace, "judge")
    with Server(workspace.folder) as server, server.client() as api:
        play_the_week(workspace, api)
        yield server.url


def test_the_lead_finds_each_incident_from_the_overview(page, forum, workspace):
    def line(text, among="attention"):
        return page.locator(f".st-key-{among}").get_by_test_id("stHorizontalBlock").filter(has_text=text)

    def follow(text, link="See the posts", among="attention"):
        open_screen(page, "Overview")
        assert errors_on(page) == []
        line(text, among).get_by_role("link", name=link).click()
        page.wait_for_url(lambda url: "/overview" not in url)
        settle(page)

    page.set_viewport_size({"width": 1440, "height": 900})
    visit(page, f"{forum}/overview?dataset=forum&reviewer=Lea")
    for topic in ("Change", "Raid", "New word", "Appeals", "Reviewer"):
        expect(line(topic).first).to_be_visible()

    follow("The flag rate rose to 16.5%")
    expect(page.get_by_text("of 33 posts")).to_be_visible()

    follow("40 near copies")
    expect(page.get_by_text("of 40 posts")).to_be_visible()
    expect(page.locator(".ui-row").filter(has_text=RAID)).to_have_count(20)

    follow("New word")
    expect(page.get_by_text("of 24 posts")).to_be_visible()
    follow(CODE_WORD, "Watch", among="rising_words")
    press(page, "Watch this term")
    expect(page.get_by_text("Posts: 24")).to_be_visible()
    follow("watched term, waiting for review: 24", "Review them")
    assert CODE_WORD in workspace.posts("forum").get(on_screen(page)).post.text

    follow("Appeals", "Review them")
    expect(page.get_by_text("It was about rats")).to_be_visible()
    assert decide(page, "1") == "5-3"
    all_saved(page)

    follow("Cal was wrong on", "See the team")
    expect(page.get_by_text("Cal stands out")).to_be_visible()

    open_screen(page, "Overview")
    expect(line("Cal was wrong on")).to_be_visible()
    for dealt_with_or_sound in ("Appeals", "New word", "Ben"):
        expect(line(dealt_with_or_sound)).to_have_count(0)
