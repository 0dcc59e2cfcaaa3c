import csv
import hashlib
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from hateviz.core.posts import Action, Post, Split
from hateviz.database.decisions import history
from hateviz.database.workspace import OpenWorkspace
from hateviz.datasets.tags import tag_posts
from hateviz.exporting.exporter import export_posts
from hateviz.formats.writers.registry import FORMATS
from hateviz.importing.importer import import_posts
from hateviz.review.schemes import adopt, scheme_of
from tests.support import decide, decision, png, put

AWKWARD = [
    "=1+1",
    "@user",
    "-2",
    "+1",
    "'quoted",
    "'=x",
    "NA",
    "null",
    "007",
    " padded ",
    "a\r\nb\rc",
    '"',
    "_x000D_",
    "\ufeffx",
    "a\0b",
    "\tx",
]
TEXTS = st.lists(
    st.one_of(st.text(min_size=1), st.sampled_from(AWKWARD)).filter(str.strip), min_size=1, max_size=8
)


def target_for(folder, name):
    return folder / f"out{FORMATS[name].suffix or ''}"


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMATS)
@settings(
    max_examples=12, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(texts=TEXTS)
@example(texts=AWKWARD)
def test_any_text_comes_back_from_each_format(name, texts):
    with tempfile.TemporaryDirectory() as folder, OpenWorkspace(Path(folder, "home")) as workspace:
        photo = workspace.photos.add(png()) if FORMATS[name].holds_photos else None
        put(workspace, [Post(f"{at}", text, photo, Split.TRAIN, at % 2) for at, text in enumerate(texts)])
        target = target_for(Path(folder), name)
        export_posts(workspace, "d", name, target)
        import_posts(workspace, target, "back", read_photos=False)
        sent, back = ([stored.post for stored in workspace.posts(dataset).all()] for dataset in ("d", "back"))
    assert [(post.id, post.label, post.photo) for post in back] == [
        (post.id, post.label, post.photo) for post in sent
    ]
    # HatEval's layout has no quoting, so it cannot hold a tab or a line break.
    held = (lambda text: text.split()) if name == "hateval" else (lambda text: text)
    assert [held(post.text) for post in back] == [held(text) for text in texts]


LABEL = st.sampled_from([0, 1])
ANSWERS = st.sampled_from(
    [{}, {"kind": "threat", "TR": 1}, {"kind": "slur", "TR": 0, "groups": ["a", "b"], "why": [[2, 4]]}]
)
SAID = st.tuples(LABEL, ANSWERS)
HISTORIES = st.fixed_dictionaries(
    {
        "imported": st.tuples(st.none() | LABEL, ANSWERS),
        "votes": st.dictionaries(st.sampled_from(["Ana", "Ben", "Cy"]), SAID),
        "ruling": st.none() | SAID,
        "tags": st.sets(st.sampled_from(["sarcasm", "=quote"])),
    }
)
OVERRULED = {"imported": (1, {}), "votes": {"Ana": (1, {}), "Ben": (1, {})}, "ruling": (0, {}), "tags": {"x"}}

# Reviewers can give only the answers that the scheme offers.
ASKED = {
    "questions": [
        {"name": "TR", "kind": "yes-no", "only_if_hate": True},
        {"name": "groups", "kind": "any", "choices": ["a", "b"]},
        {"name": "kind", "kind": "one", "choices": ["slur", "threat"]},
        {"name": "why", "kind": "marks"},
    ]
}


def standing(workspace, dataset):
    source = workspace.posts(dataset)
    found = {}
    for stored in source.all():
        made = [past.decision for past in history(source, stored.post.id)]
        said = sorted((each.reviewer, each.action, each.label) for each in made)
        labels = stored.post.label, stored.original_label, stored.adjudicated, stored.disputed
        found[stored.post.id] = labels, said, stored.post.answers, stored.post.marks, set(stored.tags)
    return found


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMATS)
@settings(
    max_examples=3,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],
)
@given(histories=st.lists(HISTORIES, min_size=12, max_size=12))
def test_labels_votes_rulings_answers_and_tags_come_back_from_each_format(name, histories):
    histories = [OVERRULED, *histories]
    with tempfile.TemporaryDirectory() as folder, OpenWorkspace(Path(folder, "home")) as workspace:
        photo = workspace.photos.add(png()) if FORMATS[name].holds_photos else None
        imported = enumerate(each["imported"] for each in histories)
        put(
            workspace,
            [Post(f"{at}", "🙂 go away", photo, label=said[0], answers=said[1]) for at, said in imported],
        )
        for at, each in enumerate(histories):
            made = [decision(who, label, answers=answers) for who, (label, answers) in each["votes"].items()]
            if ruling := each["ruling"]:
                made.append(decision("Lea", ruling[0], Action.ADJUDICATE, answers=ruling[1]))
            decide(workspace, f"{at}", *made)
            for tag in each["tags"]:
                tag_posts(workspace.posts("d"), tag, [f"{at}"])
        adopt(workspace.posts("d"), ASKED)
        export_posts(workspace, "d", name, Path(folder, "out.zip"))
        import_posts(workspace, Path(folder, "out.zip"), "back")
        assert standing(workspace, "back") == standing(workspace, "d")
        assert scheme_of(workspace.posts("back")).questions == scheme_of(workspace.posts("d")).questions
        assert import_posts(workspace, Path(folder, "out.zip"), "back").updated == 0


@pytest.fixture
def reviewed(workspace):
    posts = [
        Post(
            "9007199254740993",
            "=cmd()",
            workspace.photos.add(png()),
            Split.TEST,
            0,
            meta={"forum": "a", "likes": 3},
        ),
        Post("007", "@user secret words", None, None, 1, {"threat": 1}),
    ]
    put(workspace, posts, detail_labels=["threat"])
    decide(workspace, posts[0].id, decision("Ana", 1, reason="quoted"), decision("Ben", 1), decision("Cy", 0))
    return workspace


def test_jsonl_into_an_empty_workspace_gives_the_same_export(reviewed, tmp_path):
    export_posts(reviewed, "d", "jsonl", tmp_path / "one" / "d.jsonl")
    with OpenWorkspace(tmp_path / "empty") as empty:
        import_posts(empty, tmp_path / "one" / "d.jsonl", "d")
        export_posts(empty, "d", "jsonl", tmp_path / "two" / "d.jsonl")
        assert empty.posts("d").all()[0].post.photo.path.read_bytes() == png()
    first, second = ((tmp_path / name / "d.jsonl").read_text() for name in ("one", "two"))
    assert first == second
    row = json.loads(first.splitlines()[0])
    assert (row["original_label"], row["label"], [vote["label"] for vote in row["votes"]]) == (
        0,
        1,
        [1, 1, 0],
    )


def test_no_csv_cell_is_a_formula_and_the_manifest_has_its_checksum(reviewed, tmp_path):
    result = export_posts(reviewed, "d", "csv", tmp_path / "d.csv")
    with (tmp_path / "d.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "@", "+", "-"))]
    assert hashlib.sha256((tmp_path / "d.csv").read_bytes()).hexdigest() in Path(result.manifest).read_text()


@pytest.mark.parametrize(
    "name", [name for name, kind in FORMATS.items() if kind.can_omit_text and kind.suffix]
)
def test_pandas_reads_an_export_of_ids_that_holds_no_text(reviewed, tmp_path, name):
    target = target_for(tmp_path, name)
    export_posts(reviewed, "d", name, target, ids_only=True)
    read = {
        "jsonl": lambda: pd.read_json(target, lines=True, dtype=False),
        "csv": lambda: pd.read_csv(target, dtype={"id": str}),
        "xlsx": lambda: pd.read_excel(target, engine="calamine", dtype={"id": str}),
        "parquet": lambda: pd.read_parquet(target),
    }
    table = read[name]()
    assert (list(table["id"]), list(table["label"])) == (["9007199254740993", "007"], [1, 1])
    assert "secret" not in table.to_json()


def test_an_export_that_stops_leaves_nothing_under_its_name(reviewed, tmp_path):
    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export_posts(reviewed, "d", "jsonl", tmp_path / "out" / "d.jsonl", progress=stop)
    assert not list((tmp_path / "out").glob("d*"))


def test_since_gives_what_changed_after_a_cursor_or_a_time(reviewed, hateviz, tmp_path):
    def since(place):
        ran = hateviz("export", "--dataset", "d", "--out", tmp_path / "d.jsonl", "--since", place, "--json")
        return [json.loads(line)["id"] for line in (tmp_path / "d.jsonl").read_text().splitlines()], ran.json[
            "cursor"
        ]

    ids, cursor = since("2020-01-01")
    assert (len(ids), since(cursor), since("2999-01-01T00:00+02:00")[0]) == (2, ([], cursor), [])
    decide(reviewed, "007", decision("Ana", 0))
    put(reviewed, [Post("new", "words")])
    assert since(cursor)[0] == ["007", "new"]
    assert (
        "neither" in hateviz("export", "--dataset", "d", "--out", tmp_path / "x.csv", "--since", "soon").err
    )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the cap on a file's size stands in for a full disk")
@pytest.mark.parametrize("short_by", [100, 100_000])
def test_a_workbook_that_fills_the_disk_says_so(workspace, tmp_path, short_by):
    """It runs out while the book is put together, or earlier, while its rows are written."""
    put(workspace, [Post(f"{at}", "word " * 400) for at in range(200)])
    export_posts(workspace, "d", "xlsx", tmp_path / "whole.xlsx")
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as book:
        cap = book.getinfo("xl/worksheets/sheet1.xml").file_size - short_by
    script = (
        f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({cap}, {cap})); import hateviz.__main__"
    )
    command = [sys.executable, "-c", script, "export", "--dataset", "d", "--out", tmp_path / "out" / "d.xlsx"]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert ran.stderr.splitlines()[-1].startswith("Error: The disk is full. Nothing was exported.")
    assert ("Traceback" in ran.stderr, list((tmp_path / "out").iterdir())) == (False, [])
