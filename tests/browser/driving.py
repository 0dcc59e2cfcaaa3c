"""What a person does in the browser."""

import os

from playwright.sync_api import expect

# It only keeps a broken test from hanging.
PATIENCE_MS = int(os.environ.get("HATEVIZ_TEST_PATIENCE", "120")) * 1000
PASSWORD = "a long password"


def settle(page):
    """Wait until the page has been drawn, and stays so."""
    page.wait_for_selector(".ui-brand")
    page.wait_for_function(
        """() => {
          const busy = !document.querySelector("[data-test-script-state=notRunning]")
            || document.querySelector("[data-testid=stSkeleton]");
          window.calm = busy ? 0 : (window.calm ?? 0) + 1;
          return window.calm > 4 && !(window.calm = 0);
        }""",
        polling=100,
    )


def visit(page, url):
    page.goto(url)
    settle(page)


def errors_on(page):
    return page.locator(".ui-error, [data-testid=stException]").all_inner_texts()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_screen(page, title):
    page.get_by_test_id("stSidebar").get_by_role("link").filter(has_text=title).click()
    settle(page)


def choose(page, label, option):
    box = page.get_by_test_id("stSelectbox").filter(has=page.get_by_text(label, exact=True))
    box.get_by_role("combobox").click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def sign_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")


def on_screen(page):
    return page.locator("[data-post-id]").get_attribute("data-post-id")


def decide(page, key):
    """Press a key on the post on screen, and return that post's id."""
    post_id = on_screen(page)
    page.keyboard.press(key)
    page.wait_for_function(
        "id => document.querySelector('[data-post-id]')?.dataset.postId !== id", arg=post_id
    )
    return post_id


def all_saved(page):
    expect(page.get_by_test_id("saved")).to_contain_text("All saved")
