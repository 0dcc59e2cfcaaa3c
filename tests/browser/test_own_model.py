"""A Python model on the pages, and publishing a data set from the browser."""

import zipfile

import pytest
from playwright.sync_api import expect

from hateviz.database.workspace import OpenWorkspace
from hateviz.datasets.demo import add_demo_if_empty
from hateviz.models.adding import add_python
from hateviz.models.catalogue import PAPER_MODELS
from hateviz.models.scoring import score_dataset
from tests.browser.driving import choose, errors_on, settle, visit
from tests.models.test_python_models import FUSION, written
from tests.serving import Server


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    with OpenWorkspace(folder / "home") as workspace:
        add_demo_if_empty(workspace)
        add_python(workspace, written(folder / "own.py", FUSION.replace("vermin", "parasites")), "own")
        score_dataset(workspace, "own", "demo")
        with Server(workspace.folder) as server:
            yield server.url, folder / "own.py"


def test_its_attention_and_gates_are_shown_until_its_code_changes(app, page):
    url, file = app
    visit(page, f"{url}/score?dataset=demo&model=own")
    expect(page.get_by_test_id("photo-row")).to_have_count(3)
    expect(page.get_by_test_id("gate")).to_contain_text("Photo gate")
    expect(page.locator("[title='1.000']")).to_have_text("parasites")
    for view, shown in (
        ("score?why=depth", "Deleting each word"),
        ("score?why=photo", "Hiding a red patch"),
        ("analyse?view=inside", "Photo gate: As the model's own code reports it."),
        ("analyse?beside=paper-attention", "paper-attention"),
        ("compare?old=paper-attention", "paper-attention"),
        ("models?view=about", f"It runs {file}"),
        ("models?view=load&kind=python", "only at the machine"),
    ):
        visit(page, f"{url}/{view}&dataset=demo&model=own")
        expect(page.get_by_text(shown).locator("visible=true").first).to_be_visible()
        assert errors_on(page) == [], view
    visit(page, f"{url}/analyse?view=paper&dataset=demo&model=own")
    expect(page.locator(".ui-panel-title")).to_have_text([*PAPER_MODELS, "own"])
    file.write_text(f"{file.read_text()}# edited")
    visit(page, f"{url}/score?dataset=demo&model=own")
    expect(page.get_by_text("has changed since the model was added")).to_be_visible()


def test_a_set_is_published_with_what_the_user_typed(app, page):
    visit(page, f"{app[0]}/data?dataset=demo&view=export")
    choose(page, "Format", "Hugging Face data set, for publishing")
    for label, text in (("Source", "Made up"), ("Licence", "cc0-1.0")):
        page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Enter")
        settle(page)
    page.locator(".st-key-start_export button").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download hateviz-demo").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        card = archive.read("README.md").decode()
    assert ("license: cc0-1.0" in card, "Source: `Made up`" in card, "`score`" in card) == (True, True, False)
