import csv

import pytest
from playwright.sync_api import expect

from hateviz.database.workspace import OpenWorkspace
from hateviz.datasets.tags import tag_posts
from hateviz.models.catalogue import add_checkpoint
from hateviz.models.scoring import score_dataset
from tests.browser.driving import errors_on, press, settle, visit
from tests.serving import Server
from tests.tiny_models import stock

MODELS = ["tiny", "a-rather-long-model-name", "third"]
# What sticks out of its box, and axis titles that lie on their ticks.
FAULTS = """() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const box = node => node.getBoundingClientRect();
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return [
    ...all(".ui-sheet, [class*=st-key-outcome] button, [class*=st-key-outcome] button *")
      .filter(node => node.scrollWidth > node.clientWidth + 1),
    ...all(".js-plotly-plot").flatMap(plot => [
      ...all(".xtitle, .ytitle", plot).filter(title =>
        all(".xtick text, .ytick text, .legendtext", plot).some(text => meet(box(title), box(text)))),
      ...all(".legendtext", plot).filter(text =>
        box(text).right > box(plot).right + 1 || box(text).bottom > box(plot).bottom + 1),
    ]),
  ].map(node => node.textContent);
}"""


@pytest.fixture(scope="module")
def url(tmp_path_factory, checkpoint):
    folder = tmp_path_factory.mktemp("analyse")
    with OpenWorkspace(folder / "home") as workspace:
        stock(workspace, checkpoint, folder, flipped={104})
        for name in MODELS[1:]:
            add_checkpoint(workspace, checkpoint, name)
        for name in MODELS:
            score_dataset(workspace, name, "d")
        tag_posts(workspace.posts("d"), "label is wrong", ["p104"])
        with Server(workspace.folder) as server:
            yield server.url


def download(page, key):
    with page.expect_download() as started:
        page.locator(f".st-key-download_{key} button").click()
    return started.value


def test_swaps_run_as_a_job(page, url):
    visit(page, f"{url}/analyse?dataset=d&model=tiny&view=swaps&swap=photo")
    press(page, "Test the swaps")
    expect(page.get_by_text("The worst pairs")).to_be_visible()
    settle(page)
    assert errors_on(page) == []


def test_three_models_fit_a_narrow_window_and_downloads_are_what_it_shows(page, url):
    page.set_viewport_size({"width": 1024, "height": 2400})
    shown = f"dataset=d&model=tiny&beside={'%0A'.join(MODELS[1:])}&threshold=0.77"
    for view, charts in (("curves", 3), ("inside", 4), ("scores", 3)):
        visit(page, f"{url}/analyse?{shown}&view={view}")
        expect(page.locator(".js-plotly-plot .xtitle")).to_have_count(charts)
        assert (errors_on(page), page.evaluate(FAULTS)) == ([], []), view
        if view == "curves":
            legend = page.locator(".legendtext").filter(has_text="ROC-AUC")
            assert [entry.is_visible() for entry in legend.all()] == [True] * 3

    pdf = download(page, "pdf_scores")
    assert (pdf.suggested_filename, pdf.path().read_bytes()[:5]) == ("scores.pdf", b"%PDF-")
    rows = csv.DictReader(download(page, "csv_figures_table").path().read_text("utf-8-sig").splitlines())
    assert [(row["Model"], row["Threshold"]) for row in rows] == [(name, "0.77") for name in MODELS]
    page.get_by_role("button", name="Report").click()
    with page.expect_download() as report:
        press(page, "Download as HTML")
    html = report.value.path().read_text()
    assert (f"<h1>{', '.join(MODELS)} on d (test)</h1>" in html, html.count("<span>0.770</span>")) == (
        True,
        3,
    )

    visit(page, f"{url}/slices?{shown}&view=tags")
    assert "label is wrong & 1 & 1 & 1 & 1" in download(page, "tex_tags_table").path().read_text()

    visit(page, f"{url}/analyse?{shown}&view=photo")
    press(page, "Measure it")
    expect(page.locator(".ui-sheet")).to_contain_text("Photos shuffled")
    settle(page)
    assert (errors_on(page), page.evaluate(FAULTS)) == ([], [])
