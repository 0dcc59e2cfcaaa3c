import numpy as np
import pytest
from playwright.sync_api import expect

import hateviz as package
from hateviz.analysis.findings import keep
from hateviz.analysis.post_map import MapLayout
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Post, Split
from hateviz.database.workspace import OpenWorkspace
from tests.browser.driving import errors_on, on_screen, press, settle, visit
from tests.serving import Server
from tests.support import put

LEFT = {f"p{n}" for n in range(30)}
MARKUP = '<a href="/leak">women</a>'


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """Of 100 posts, 80 are on the map: 30 on its left, and 50 on its right."""
    random = np.random.default_rng(0)
    with OpenWorkspace(tmp_path_factory.mktemp("map") / "home") as workspace:
        put(workspace, [Post(f"p{n}", f"{MARKUP} {n}", None, Split.TEST, n % 2) for n in range(100)])
        points = {f"p{n}": (0.2 * random.random() + 0.8 * (n >= 30), random.random()) for n in range(80)}
        keep(workspace.posts("d"), "map text None", MapLayout("text", "d", points, 100), "")
        with package.Workspace(workspace.folder) as opened:
            for name in ("a-seed0", "a-seed1", "b-seed0", "b-seed1"):
                opened.add_scores({f"p{n}": random.random() for n in range(100)}, "d", name)
        with Server(workspace.folder) as server:
            yield workspace, server.url


def lasso_the_left(page, url):
    visit(page, f"{url}/slices?dataset=d&model=a-seed0&view=map&reviewer=Ana")
    expect(page.locator(".scatterlayer .point")).to_have_count(80)
    dot = page.locator(".scatterlayer .point").first.bounding_box()
    page.mouse.move(dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2, steps=5)
    expect(page.locator(".hoverlayer")).to_contain_text(MARKUP)
    box = page.locator(".nsewdrag").bounding_box()
    corners = [(0.5, 0.005), (0.005, 0.005), (0.005, 0.995), (0.5, 0.995)]
    for at, (x, y) in enumerate(corners):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        if at == 0:
            page.mouse.down()
    page.mouse.up()
    expect(page.get_by_text("Posts in the lasso: 30. They are only those of the sample.")).to_be_visible()
    settle(page)


def test_a_lasso_sends_its_posts_to_a_tag_to_browse_and_to_review(page, app):
    workspace, url = app
    page.set_viewport_size({"width": 1400, "height": 1400})
    lasso_the_left(page, url)
    page.get_by_role("button", name="Tag these").click()
    page.get_by_role("textbox", name="Tag").fill("left")
    press(page, "Add the tag")
    expect(page.get_by_text("Posts newly tagged: 30.")).to_be_visible()
    assert {each.post.id for each in workspace.posts("d").all(PostFilter(tags=("left",)))} == LEFT
    settle(page)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Open in Browse").click()
    expect(page.get_by_text("1 to 20 of 30 posts")).to_be_visible()

    lasso_the_left(page, url)
    page.get_by_role("button", name="Review these").click()
    assert on_screen(page) in LEFT


def test_pages_take_all_the_seeds_of_a_model(page, app):
    shown = "dataset=d&model=b-seed0&seeds=1"
    for view, text in (
        (f"compare?{shown}&old=a", "Undecided between a and b"),
        (f"slices?{shown}&view=identity", "means over its seeds"),
        (f"analyse?{shown}&beside=a%0Ab", "a, 2 seeds"),
    ):
        visit(page, f"{app[1]}/{view}")
        expect(page.get_by_text(text).first).to_be_visible()
        assert errors_on(page) == []
