"""Commands, pages, queues and hash search on up to a million generated posts.

Workspaces are kept for a rerun.
"""

import argparse
import json
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import numpy as np

from benchmarks import commands, generated, report
from benchmarks.generated import DATASET
from benchmarks.page_runs import Visit, tab
from hateviz.core.filters import ERRORS, PostFilter
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.catalogue import STARTER, add_checkpoint, folder_of, get_model
from hateviz.review import watching
from hateviz.review.complaints import lodge
from hateviz.review.store.queues import REPORTS, WATCHED
from tests.serving import Server

SIZES = (10_000, 100_000, 1_000_000)
QUEUES = ("all", "highest", "errors", "uncertain", "disagree", WATCHED, REPORTS, "disputes")
COMPLAINTS = 1000


def browse(**fields) -> tuple[str, dict]:
    return "browse", {"filter": PostFilter(model=STARTER, **fields).to_text()}


PAGES = {
    "Overview": ("overview", {}),
    "Browse": ("browse", {}),
    "Browse, highest score first": ("browse", {"order": "highest"}),
    "Browse, most uncertain first": ("browse", {"order": "uncertain"}),
    "Filter by split and label": browse(splits=("test",), labels=(1,)),
    "Filter by error type": browse(outcomes=ERRORS),
    "Filter by score range": browse(min_score=0.4, max_score=0.6),
    "Filter by reviewed": browse(reviewed=True),
    "Filter by changed label": browse(changed=True),
    "Search for the commonest word": browse(search=generated.WORDS[0]),
    "Search for a rare word": browse(search=generated.WORDS[9000]),
    "Review": ("review", {"queue": "errors"}),
    "Review, highest score first": ("review", {"queue": "highest"}),
    "Review, watched terms": ("review", {"queue": WATCHED}),
    "Review, reports and appeals": ("review", {"queue": REPORTS}),
    "Analyse, histogram": ("analyse", {"split": "all"}),
    "Analyse, curves": ("analyse", {"view": "curves"}),
    "Analyse, gates": ("analyse", {"view": "inside"}),
    "Slices, by metadata": ("slices", {"view": "columns"}),
    "Health": ("health", {}),
    "Compare": ("compare", {}),
    "Models": ("models", {}),
    "Data, export": ("data", {"view": "export"}),
    "Team": ("team", {}),
}


def fill_queues(workspace: OpenWorkspace) -> None:
    """Watch a word that about one post in sixty holds, and report some posts."""
    source = workspace.posts(DATASET)
    watching.add_term(source, generated.WORDS[100])
    watching.search_all(workspace, DATASET, sweeps=[watching.PAST_TEXTS])
    for number in range(0, source.dataset.size, source.dataset.size // COMPLAINTS):
        lodge(source, f"p{number}", "report")


def build(folder: Path, size: int, *, export: bool = True) -> dict[str, list[float]]:
    if not (folder / "built.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        home, table = folder / "home", commands.write_table(folder / "in", size, forum=True)
        found = {"Import from CSV": commands.timed(home, "import", table, "--dataset", DATASET)}
        if export:
            found["Export to JSONL"] = commands.timed(
                home, "export", "--dataset", DATASET, "--out", folder / "out" / "a.jsonl"
            )
            shutil.rmtree(folder / "out")
        found["Scoring, beyond the model"] = commands.timed(home, STARTER, module="benchmarks.random_scores")
        with OpenWorkspace(home) as workspace:
            add_checkpoint(workspace, folder_of(workspace, get_model(workspace, STARTER)), "other")
            fill_queues(workspace)
        commands.timed(home, "other", module="benchmarks.random_scores")
        (folder / "built.json").write_text(json.dumps(found))
    return json.loads((folder / "built.json").read_text())


def first_and_later(measure: Callable[[], float]) -> tuple[str, str]:
    """The milliseconds of the first time, and the median of the next three."""
    first = measure()
    return f"{1000 * first:,.0f}", f"{1000 * median(measure() for _ in range(3)):,.0f}"


def visits(visit: Callable[[], Visit]) -> Iterator[tuple[str, tuple[str, str]]]:
    """A page that goes on counting is visited every half second, and gets a second row for that wait."""
    started, first = time.perf_counter(), visit()
    while first.counting and visit().counting:
        time.sleep(0.5)
    waited = time.perf_counter() - started
    yield "", (f"{1000 * first.seconds:,.0f}", first_and_later(lambda: visit().seconds)[1])
    if first.counting:
        yield ", until its figures and trends are counted", (f"{1000 * waited:,.0f}", "–")


def seconds_of(call: Callable[[], object]) -> Callable[[], float]:
    def measure() -> float:
        started = time.perf_counter()
        call()
        return time.perf_counter() - started

    return measure


def answers(folder: Path, size: int) -> dict[str, tuple[str, str]]:
    # Not at the top: it brings torch, whose memory a child process would count as its own peak.
    from hateviz.ml.explain.neighbours import HASH_BITS, nearest

    found = {}
    with (
        Server(folder / "home") as server,
        tab(server.port) as run,
        server.client() as client,
    ):
        # A server that has just started is still importing its libraries.
        time.sleep(5)
        for title, (page, params) in PAGES.items():
            query = urlencode({"dataset": DATASET, "model": STARTER, "reviewer": "R", **params})
            found |= {title + part: cells for part, cells in visits(partial(run, page, query))}
        client.headers["x-hateviz-reviewer"] = "R"
        for queue in QUEUES:
            asked = {"dataset": DATASET, "queue": queue, "model": STARTER, "other": "other", "tab": "a"}
            call = seconds_of(
                lambda asked=asked: client.post("/api/review/next", json=asked).raise_for_status()
            )
            found[f"Next in the queue `{queue}`"] = first_and_later(call)
    hashes = np.random.default_rng(0).integers(256, size=(size, HASH_BITS // 8), dtype=np.uint8)
    return found | {"Photo-hash search": first_and_later(seconds_of(lambda: nearest(hashes, hashes[0], 5)))}


def on_postgres(url: str) -> None:
    os.environ["HATEVIZ_DATABASE_URL"] = url
    folder, size = report.WORK / "scale-postgres", SIZES[-1]
    build(folder, size, export=False)
    header = (f"Milliseconds on PostgreSQL, with {size:,} posts", "First time", "Later")
    rows = [(title, *cells) for title, cells in answers(folder, size).items()]
    report.record("scale-postgres", header, rows, "--postgres URL")


def on_sqlite() -> None:
    built, answered = defaultdict(list), defaultdict(list)
    for size in SIZES:
        for title, (_, seconds, megabytes) in build(report.WORK / f"scale-{size}", size).items():
            built[title].append(f"{seconds:.1f} s, {megabytes} MB")
    report.record(
        "scale-commands",
        ("CPU time and peak memory", *(f"{size:,} posts" for size in SIZES)),
        [(title, *cells) for title, cells in built.items()],
    )
    for size in SIZES[1:]:
        for title, cells in answers(report.WORK / f"scale-{size}", size).items():
            answered[title] += cells
    report.record(
        "scale-pages",
        (
            "Milliseconds for",
            *(each for size in SIZES[1:] for each in (f"{size:,} posts, first time", "Later")),
        ),
        [(title, *cells) for title, cells in answered.items()],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--postgres", metavar="URL", help="time only the pages, in a database that starts empty"
    )
    if url := parser.parse_args().postgres:
        on_postgres(url)
    else:
        on_sqlite()
