"""From a key to the next post painted, in Chromium, against Label Studio in the same run.

With --team, only the table for a team on a live stream, which needs no Label Studio.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import generated, report
from benchmarks.crowd import crowd
from benchmarks.label_studio import VERSION, label_studio
from hateviz.core.posts import Action
from hateviz.core.roles import Person, Role
from hateviz.database.workspace import OpenWorkspace
from hateviz.formats.writers.label_studio import labelling_config
from hateviz.models.scoring import count_unscored
from hateviz.review.checks import mark_checks
from hateviz.review.quality import reviewer_quality
from hateviz.review.team import throughput
from tests.browser.chromium import launched
from tests.serving import Server
from tests.support import decide, decision, eventually

POSTS, THEIR_POSTS = 100_000, 10_000
KEYS, THEIR_KEYS = 60, 20
PAUSE_MS = 600
BURST = 300
TEAM, TEAM_KEYS = 50, 200
CHECKS = 100
# Polls once a frame. A timeout set inside a frame's callback fires after that frame has been painted.
STOPWATCH = """([keys, selector]) => {
  window.times = [];
  const shown = () => document.querySelector(selector);
  addEventListener("keydown", (event) => {
    if (!keys.includes(event.key)) return;
    const frame = () => {
      const post = shown();
      const isNew = post && post.textContent !== before;
      const ready = isNew && [...post.querySelectorAll("img")].every((image) => image.complete);
      if (ready) setTimeout(() => times.push(performance.now() - event.timeStamp));
      else requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  }, true);
}"""


def arm(page, selector: str) -> None:
    page.evaluate("selector => { window.before = document.querySelector(selector).textContent; }", selector)


def ours(browser, url: str, reviewers: int, keys: int = KEYS) -> list[float]:
    selector, pages = "[data-post-id]", []
    for number in range(reviewers):
        page = browser.new_context().new_page()
        # Before the desk's own listener, which lets no later one hear the key.
        page.add_init_script(f"({STOPWATCH})({json.dumps(['01', selector])})")
        page.goto(f"{url}/review?dataset={generated.DATASET}&queue=all&reviewer=R{reviewers}-{number}")
        page.wait_for_selector(selector, timeout=120_000)
        pages.append(page)
    pages[0].wait_for_timeout(3000)
    for key in range(keys):
        for page in pages:
            page.wait_for_function("count => times.length === count", arg=key)
            arm(page, selector)
            page.keyboard.press(str(key % 2))
            page.wait_for_timeout(PAUSE_MS / reviewers)
    pages[0].wait_for_timeout(1000)
    times = [time for page in pages for time in page.evaluate("times")]
    for page in pages:
        page.context.close()
    return times


def team(browser, server: Server, workspace: OpenWorkspace) -> None:
    """One of the reviewers is the browser that measures."""

    def scored() -> int:
        name = generated.DATASET
        return workspace.posts(name).dataset.size - count_unscored(workspace, "starter", name)

    with server.client() as client:
        first = {"posts": [{"id": "warm", "text": "so that the model is loaded"}]}
        client.post(f"/api/v1/datasets/{generated.DATASET}/posts", json=first).raise_for_status()
    before = eventually(scored, seconds=600)
    with crowd(server, TEAM - 1) as tally:
        times = ours(browser, server.url, 1, TEAM_KEYS)
    answered = sum(row.checks.posts for row in reviewer_quality(workspace.posts(generated.DATASET)))
    rows = [
        (f"Key to next post, of {len(times)} keys", spread(times)),
        ("The others' decisions", f"{len(tally.decisions) / tally.seconds:.0f} a second"),
        ("Storing one of them", spread(1000 * np.array(tally.decisions))),
        ("Fetching their next cards, ahead of need", spread(1000 * np.array(tally.fetches))),
        ("Groups decided with one key", f"{len(tally.groups):,}, of {sum(tally.groups):,} posts"),
        ("Checks answered", f"{answered:,}"),
        ("Posts stored", f"{tally.posts / tally.seconds:.0f} a second"),
        ("Posts scored by the end", f"{scored() - before:,} of {tally.posts:,}"),
    ]
    header = f"{TEAM} reviewers, with posts arriving", "Measured"
    report.record("review_latency-team", header, rows, "--team")
    print(report.table(header, rows))


def spread(milliseconds) -> str:
    median, slow = np.percentile(milliseconds, (50, 95))
    return f"median {median:.0f} ms, 95th percentile {slow:.0f} ms"


def burst(browser, url: str, home: Path) -> str:
    page = browser.new_context().new_page()
    page.goto(f"{url}/review?dataset={generated.DATASET}&queue=all&reviewer=Burst")
    page.wait_for_selector("[data-post-id]")
    page.wait_for_timeout(3000)
    for _ in range(BURST):
        page.keyboard.press("1")
        page.wait_for_timeout(50)
    page.get_by_text("All saved").wait_for()
    with OpenWorkspace(home) as workspace:
        stored = sum(
            row.decisions
            for row in throughput(workspace.posts(generated.DATASET), 1)
            if row.reviewer == "Burst"
        )
    return f"Of {BURST} keys pressed 50 ms apart without looking, {stored} were stored."


def theirs(browser, folder: Path) -> list[float]:
    selector = ".lsf-richtext__container"
    (folder / "tasks.json").write_text(
        json.dumps([{"text": post.text} for post in generated.posts(THEIR_POSTS)])
    )
    with label_studio() as studio:
        project = studio.project(labelling_config((), photos=False))
        studio.load(project, folder / "tasks.json")
        page = browser.new_context().new_page()
        page.set_default_timeout(180_000)
        studio.sign_in(page)
        page.goto(f"{studio.url}/projects/{project}/data?labeling=1")
        page.wait_for_selector(selector)
        page.evaluate(STOPWATCH, [["Enter"], selector])
        for key in range(THEIR_KEYS):
            page.wait_for_timeout(PAUSE_MS)
            page.keyboard.press("1")
            page.wait_for_timeout(PAUSE_MS)
            arm(page, selector)
            page.keyboard.press("Control+Enter")
            page.wait_for_function("count => times.length > count", arg=key)
        times = page.evaluate("times")
        page.context.close()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--team", action="store_true")
    only_team = parser.parse_args().team
    with (
        tempfile.TemporaryDirectory() as scratch,
        launched() as browser,
        OpenWorkspace(Path(scratch, "home")) as workspace,
        Server(with_raids_and_checks(workspace)) as server,
    ):
        team(browser, server, workspace)
    if not only_team:
        against_label_studio()


def with_raids_and_checks(workspace: OpenWorkspace) -> Path:
    generated.fill(workspace, POSTS, raids=True)
    ruled = [f"p{POSTS - 1 - number}" for number in range(CHECKS)]
    for number, post_id in enumerate(ruled):
        decide(workspace, post_id, decision("Lead", number % 2, Action.ADJUDICATE), dataset=generated.DATASET)
    mark_checks(workspace.posts(generated.DATASET), Person("Lead", Role.LEAD), ruled)
    return workspace.folder


def against_label_studio() -> None:
    with tempfile.TemporaryDirectory() as scratch, launched() as browser:
        times = {}
        with OpenWorkspace(Path(scratch, "home")) as workspace:
            generated.fill(workspace, POSTS)
        with Server(workspace.folder) as server:
            times["hateviz, one reviewer"] = ours(browser, server.url, 1)
            times["hateviz, eight reviewers"] = ours(browser, server.url, 8)
            report.publish("docs/performance.md", "burst", burst(browser, server.url, workspace.folder))
        times[f"Label Studio {VERSION}, one reviewer"] = their_times = theirs(browser, Path(scratch))
    baseline = np.median(their_times)
    rows = [
        (
            name,
            len(each),
            *np.percentile(each, (50, 95)).round().astype(int).tolist(),
            f"{baseline / np.median(each):.0f}×",
        )
        for name, each in times.items()
    ]
    report.record(
        "review_latency",
        ("Desk", "Keys", "Median, ms", "95th percentile, ms", "Median, against Label Studio"),
        rows,
    )


if __name__ == "__main__":
    main()
