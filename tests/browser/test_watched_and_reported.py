"""A lead watches a code word, and a platform passes on an appeal."""

import base64

import pytest
from playwright.sync_api import expect

from hateviz.core.posts import Post
from hateviz.core.roles import Person, Role
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.catalogue import add_checkpoint, promote
from hateviz.review.queues import count_waiting
from hateviz.review.team import change_desk_settings
from tests import support
from tests.browser.driving import all_saved, decide, errors_on, on_screen, press, visit
from tests.review.test_watching import meme
from tests.serving import Server
from tests.support import decision, eventually, put

MARKUP = "**I quoted** <b>him</b>"


@pytest.fixture(scope="module")
def app(tmp_path_factory, checkpoint):
    with OpenWorkspace(tmp_path_factory.mktemp("queues") / "home") as workspace:
        texts = {
            "a": "stay strong #１４８８",
            "b": "order 14880 has shipped",
            "x/posts/1": "he called us vermin",
        }
        put(workspace, [Post(name, text) for name, text in texts.items()])
        change_desk_settings(workspace.posts("d"), Person("Lee", Role.LEAD), audit_share=0)
        promote(workspace, add_checkpoint(workspace, checkpoint).name)
        with Server(workspace.folder) as server, server.client() as client:
            yield workspace, f"{server.url}/review?dataset=d", client


def test_a_term_is_previewed_added_met_at_the_desk_and_removed(page, app):
    workspace, review, client = app
    visit(page, f"{review}&reviewer=Lee&queue=watched")
    page.get_by_label("Word or phrase").fill("1488")
    press(page, "Preview")
    expect(page.get_by_text("It matches 1 of the latest 3 posts.")).to_be_visible()
    expect(page.get_by_text("stay strong")).to_be_visible()
    press(page, "Watch this term")
    expect(page.get_by_text("Posts: 1", exact=True)).to_be_visible()

    photo = {"id": "c", "image": base64.b64encode(meme("remember 1488")).decode()}
    client.post("/api/v1/datasets/d/posts", json={"posts": [photo]}).raise_for_status()
    eventually(lambda: count_waiting(workspace, workspace.posts("d").dataset, "watched") == 2)
    page.get_by_text("Edit the terms").click()
    expect(page.get_by_text("Watched term “1488” in the text.")).to_be_visible()
    assert decide(page, "1") == "a"
    expect(page.get_by_text("Watched term “1488” in the photo.")).to_be_visible()
    all_saved(page)

    page.get_by_text("Edit the terms").click()
    press(page, "Remove")
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.get_by_text("There are none yet.")).to_be_visible()
    assert (errors_on(page), count_waiting(workspace, workspace.posts("d").dataset, "watched")) == ([], 0)


def test_an_appeal_reaches_another_reviewer_and_its_outcome_the_feed(page, app):
    workspace, review, client = app
    for name in ("Ana", "Lee"):
        support.decide(workspace, "x/posts/1", decision(name, 1))
    url, body = "/api/v1/datasets/d/posts/x%2Fposts%2F1/appeals", {"reason": MARKUP, "reference": 881}
    first, again = (client.post(url, json=body).json() for _ in range(2))
    assert (first["status"], first["new"], again) == ("open", True, first | {"new": False})
    assert first["warning"].startswith("Everyone on the team")
    assert client.post("/api/v1/datasets/d/posts/none/reports").status_code == 404
    assert client.post(url, json={"reason": "x" * 5001}).status_code == 400

    visit(page, f"{review}&reviewer=Ana&queue=reports")
    expect(page.get_by_text("Everyone on the team has already decided 1 of them")).to_be_visible()
    expect(page.locator("[data-post-id]")).to_have_count(0)
    page.get_by_role("link").filter(has_text="Rule").click()
    expect(page.get_by_text("1 to 1 of 1 posts")).to_be_visible()
    page.goto(f"{review}&reviewer=Bo&queue=reports")
    assert on_screen(page) == "x/posts/1"
    expect(page.get_by_text(f"A user's appeal: “{MARKUP}”")).to_be_visible()
    expect(page.get_by_text("Everyone on the team")).to_have_count(0)
    decide(page, "1")
    all_saved(page)
    last = client.get("/api/v1/datasets/d/decisions").json()["decisions"][-1]
    outcome = {
        "kind": "appeal",
        "reference": "881",
        "received_at": first["received_at"],
        "status": "rejected",
    }
    assert (last["action"], last["current_label"], last["complaints"]) == ("vote", 1, [outcome])
