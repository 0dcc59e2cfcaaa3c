import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from hateviz.accounts.access import add_account
from hateviz.api import Analyses
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Post, Split
from hateviz.core.roles import Role
from hateviz.database.decisions import history
from hateviz.database.workspace import OpenWorkspace
from hateviz.datasets.store.lists import save_filter
from hateviz.datasets.tags import tag_posts
from hateviz.models.catalogue import add_checkpoint
from hateviz.models.scoring import score_dataset
from hateviz.review.store.team import add_guidelines
from hateviz.web.navigation import ACCOUNT, MENU, SCREENS
from tests.browser.driving import (
    PASSWORD,
    choose,
    errors_on,
    on_screen,
    open_screen,
    press,
    settle,
    sign_in,
    visit,
)
from tests.serving import Server
from tests.support import decide, decision, png, put
from tests.tiny_models import stock

MARKUP = "![x](/leak.png) [y](/leak) <img src=/leak.png> **bold** :red[z] $1$"
VIEWS = {
    "overview": [""],
    "score": ["", "view=file"],
    "browse": [
        "",
        "order=highest",
        *(f"post=markup&why={why}" for why in ("grid", "depth", "photo", "if", "near")),
    ],
    "review": ["queue=all", "queue=highest", "queue=watched", "queue=reports"],
    "analyse": [
        "beside=twin",
        "view=curves&beside=twin",
        "view=thresholds",
        "view=inside",
        "view=photo",
        "view=swaps",
    ],
    "slices": ["split=train", "view=identity", "view=columns", "view=tags", "view=saved", "view=map"],
    "health": ["", "view=suspects"],
    "compare": ["old=twin"],
    "models": ["", "view=about", "view=cases", "view=load", "view=attributes"],
    "data": ["", "view=public", "view=export", "view=sets"],
    "team": ["", "view=guidelines", "view=scheme", "view=withdraw", "view=words", "view=accounts"],
    "account": [""],
}


@pytest.fixture(scope="module")
def app(tmp_path_factory, checkpoint):
    folder = tmp_path_factory.mktemp("pages")
    with OpenWorkspace(folder / "home") as workspace, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HATEVIZ_ENCODERS", str(checkpoint.parent / "tiny-encoders"))
        stock(workspace, checkpoint, folder, flipped={3, 104})
        photo = workspace.photos.add(png())
        dataset = put(
            workspace, [Post("markup", f"women {MARKUP}", photo, Split.TEST, 0, meta={MARKUP: MARKUP})]
        )
        decide(
            workspace,
            "markup",
            decision(MARKUP, 1, reason=MARKUP, queue="all"),
            decision("Ben", 1, queue="all"),
        )
        add_guidelines(workspace.db, dataset, MARKUP, MARKUP)
        save_filter(workspace.posts(dataset), "with photos", PostFilter(has_photo=True))
        tag_posts(workspace.posts("d"), MARKUP, ["markup"])
        add_checkpoint(workspace, checkpoint, "twin")
        for model in ("tiny", "twin"):
            score_dataset(workspace, model, "d")
        with Analyses("d", workspace.folder) as analyses:
            analyses.slices("tiny", "train")
            analyses.suspects()
            analyses.health()
        with Server(workspace.folder) as server:
            yield workspace, server


def test_every_view_draws_and_text_stays_text(page, app):
    assert VIEWS.keys() == SCREENS.keys()
    url, asked = app[1].url, []
    page.on("request", lambda request: asked.append(request.url))
    for screen, views in VIEWS.items():
        for view in views:
            visit(page, f"{url}/{screen}?dataset=d&{urlencode({'reviewer': MARKUP})}&{view}")
            assert errors_on(page) == [], (screen, view)
            assert not page.locator("a[href='/leak'], img[src='/leak.png'], strong:text-is('bold')").count()
            # A browser reports no request for an icon, nor for what the content policy blocks.
            named = page.eval_on_selector_all(
                "link[href], script[src], img[src], iframe[src]", "all => all.map(e => e.href || e.src)"
            )
            assert [each for each in named if not each.startswith((url, "data:", "blob:"))] == [], screen
            if "post=markup" in view:
                expect(page.locator(".ui-large")).to_have_text(f"women {MARKUP}")
    visit(page, f"{url}/team?dataset=d&view=withdraw")
    choose(page, "Reviewer", MARKUP)
    assert [
        each for each in asked if not each.startswith((url, "blob:", "data:")) or each.endswith("/leak.png")
    ] == []
    assert "Traceback" not in app[1].log.read_text()


def test_screens_beside_a_title_keep_the_place_and_a_saved_address_opens(page, app):
    visit(page, f"{app[1].url}/prevalence?dataset=d")
    expect(page.get_by_role("heading", name="How much is hate?")).to_be_visible()
    visit(page, f"{app[1].url}/analyse?dataset=d&model=twin&split=dev")
    page.locator(".st-key-titles").get_by_role("link", name="Slices").click()
    page.wait_for_url("**/slices?*")
    settle(page)
    expect(page.get_by_role("heading", name="Slices", exact=True)).to_be_visible()
    assert {"dataset=d", "model=twin", "split=dev"} <= set(page.url.partition("?")[2].split("&"))
    expect(page.locator(".st-key-open_analyse")).to_be_visible()


def test_a_click_on_a_bar_lists_its_posts_and_they_become_a_queue(page, app):
    workspace, server = app
    visit(page, f"{server.url}/analyse?dataset=d&reviewer=Clicker")
    bars = page.locator(".bars .point path")
    boxes = [bar.bounding_box() for bar in bars.all()]
    tallest = max(boxes, key=lambda box: box["height"])
    page.mouse.click(tallest["x"] + tallest["width"] / 2, tallest["y"] + tallest["height"] / 2, delay=100)
    rows = page.get_by_role("dialog").locator(".ui-row")
    expect(rows.first).to_be_visible()
    page.reload()
    expect(rows.first).to_be_visible()
    settle(page)
    listed = [row.locator(".ui-tag").last.inner_text() for row in rows.all()]
    scores = [workspace.posts("d").get(post_id, model="tiny").score for post_id in listed]
    assert max(scores) - min(scores) <= 0.05
    page.get_by_role("button", name="Review these").click()
    assert on_screen(page) in listed


def test_browse_filters_live_in_the_url_and_a_label_is_fixed_on_the_spot(page, app):
    workspace, server = app
    visit(page, f"{server.url}/browse?dataset=d&reviewer=Fixer")
    press(page, "Next")
    expect(page.get_by_text("21 to 40 of 121 posts")).to_be_visible()
    page.reload()
    expect(page.get_by_text("21 to 40 of 121 posts")).to_be_visible()
    settle(page)
    page.get_by_label("Search").fill("women")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 to 1 of 1 posts")).to_be_visible()
    page.reload()
    expect(page.get_by_text("1 to 1 of 1 posts")).to_be_visible()
    expect(page.locator(".ui-thumb[src*='blur=1']")).to_be_visible()

    visit(page, f"{server.url}/browse?dataset=d&post=p3")
    page.get_by_role("button", name="Hate", exact=True).dblclick(delay=60)
    expect(page.get_by_text("Saved as hate.")).to_be_visible()
    assert workspace.posts("d").get("p3").post.label == 1
    settle(page)
    press(page, "Hate")
    settle(page)
    assert len(history(workspace.posts("d"), "p3")) == 1
    press(page, "Undo")
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert workspace.posts("d").get("p3").post.label == 0


def test_bad_input_gets_its_cause_and_no_traceback(page, app):
    server = app[1]
    visit(page, f"{server.url}/?dataset=d")
    page.locator("input[type=file]").set_input_files(
        {"name": "cat.png", "mimeType": "image/png", "buffer": b"no"}
    )
    expect(page.locator(".ui-error")).to_contain_text("cat.png")
    for query, cause in (
        ("dataset=gone", "gone"),
        ("dataset=d&post=nope", "nope"),
        ("dataset=d&filter=[", "filter"),
    ):
        visit(page, f"{server.url}/browse?{query}")
        assert cause in errors_on(page)[0]


def test_the_report_stands_alone_and_leaves_photos_out(page, app, tmp_path):
    visit(page, f"{app[1].url}/compare?dataset=d&old=twin")
    page.get_by_role("button", name="Report").click()
    with page.expect_download() as download:
        press(page, "Download as HTML")
    download.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".main-svg").first).to_be_visible()
    expect(page.get_by_text("Undecided between twin and tiny")).to_be_visible()
    assert not page.locator("img").count()


def test_each_role_sees_only_its_own_screens(page, app, tmp_path):
    home = shutil.copytree(app[0].folder, tmp_path / "home", ignore=shutil.ignore_patterns("*-shm"))
    with OpenWorkspace(home) as workspace:
        for role in Role:
            add_account(workspace, str(role), role, PASSWORD)
    with Server(home) as server:
        for role in Role:
            page.goto(f"{server.url}/account?dataset=d&reviewer=Impostor")
            sign_in(page, str(role))
            settle(page)
            expect(page.get_by_test_id("stSidebar")).to_contain_text(f"{role} · {role}")
            allowed = [
                screen.title
                for screen, *_ in (*MENU, (ACCOUNT,))
                if role != "reviewer" or screen.role == "reviewer"
            ]
            expect(page.get_by_test_id("stSidebar").get_by_role("link")).to_contain_text(allowed)
            expect(page.get_by_test_id("stSidebar").get_by_role("link")).to_have_count(len(allowed))
            for title in allowed:
                open_screen(page, title)
                assert errors_on(page) == [], (role, title)
                if title == "Data":
                    assert page.get_by_text("A path on the server").count() == (role == "admin")
            press(page, "Sign out")
            page.wait_for_url("**/sign-in")
