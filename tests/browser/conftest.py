import pytest
from playwright.sync_api import expect

from tests.browser.chromium import launched
from tests.browser.driving import PATIENCE_MS

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    with launched() as opened:
        yield opened


@pytest.fixture
def page(browser):
    """A tab in a browser profile of its own. A script error fails the test."""
    context = browser.new_context(viewport={"width": 1400, "height": 1000})
    context.set_default_timeout(PATIENCE_MS)
    errors = []
    context.on("weberror", lambda failure: errors.append(failure.error))
    yield context.new_page()
    context.close()
    assert not errors
