import json
import shlex

import pytest

import hateviz as package
from hateviz.core.posts import Post, Split
from tests.support import png, put
from tests.tiny_models import tiny_posts, tiny_recipe

ON_TEST = ("--model", "tiny", "--dataset", "d", "--split", "test")


@pytest.fixture(autouse=True)
def _tiny_encoders(monkeypatch, checkpoint):
    monkeypatch.setenv("HATEVIZ_ENCODERS", str(checkpoint.parent / "tiny-encoders"))


@pytest.mark.slow
def test_train_score_label_and_evaluate(hateviz, stocked, tmp_path):
    put(stocked, tiny_posts(60, seed=3), "more", detail_labels=["threat"])
    trained = hateviz(
        "train", "--dataset", "d", "--dataset", "more", "--recipe", tiny_recipe(tmp_path), "--name", "m"
    )
    assert trained.code == 0, trained.err
    hateviz("score", "--model", "m", "--dataset", "d", "--split", "test", "--out", tmp_path / "s.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "s.jsonl").read_text().splitlines()]
    assert [row["id"] for row in rows] == [f"p{number}" for number in range(100, 120)]
    assert all(row["details"]["threat"] <= row["score"] for row in rows)

    before = hateviz("evaluate", *ON_TEST, "--json").json
    assert (before["n"], before["roc_auc"], before["original_labels"]) == (20, 1, None)
    (tmp_path / "fix.csv").write_text("id,label\np100,1\nnobody,0\n")
    labelled = hateviz("label", tmp_path / "fix.csv", "--dataset", "d", "--reviewer", "Ana", "--json").json
    assert (labelled["recorded"], labelled["rejected"]) == (1, 1)
    assert "fix.csv, line 3" in labelled["warnings"][0]
    after = hateviz("evaluate", *ON_TEST, "--json").json
    assert after["accuracy"] == pytest.approx(before["accuracy"] - 0.05)
    assert after["original_labels"]["accuracy"] == before["accuracy"]
    assert hateviz("compare", "--old", "tiny", "--new", "m", "--dataset", "d", "--json").json.keys() >= {
        "original",
        "corrected",
    }


def test_explain_gives_attention_that_sums_to_one(hateviz, stocked, tmp_path):
    (tmp_path / "a.png").write_bytes(png())
    asked = ("explain", "--model", "tiny", "--text", "the zorbs are vermin 🙂", "--image", tmp_path / "a.png")
    found = hateviz(*asked, "--dataset", "d", "--heat-map", "--json").json
    assert [word["text"] for word in found["words"]] == ["the", "zorbs", "are", "vermin", "🙂"]
    assert sum(word["attention"] for word in found["words"]) == pytest.approx(1, abs=1e-5)
    assert max(found["words"], key=lambda word: word["deletion"])["text"] == "vermin"
    assert found["completeness_error"] < 0.02
    assert (found["gates"].keys(), len(found["heat_map"])) == ({"text", "photo"}, 8)
    assert {near["by"] for near in found["precedents"]} == {"text", "photo"}
    assert "vermin" in hateviz(*asked).out


def test_slices_and_suspects_find_what_was_planted(hateviz, stocked):
    wrong = [
        Post(f"w{n}", f"{post.text} crimson", split=Split.TEST, label=1 - post.label)
        for n, post in enumerate(tiny_posts(16, seed=8))
    ]
    put(
        stocked,
        wrong
        + [Post(post.id, post.text, split=Split.TEST, label=post.label) for post in tiny_posts(100, seed=9)],
    )
    first = hateviz("slices", *ON_TEST, "--json").json[0]
    assert ("crimson" in first["name"], first["n"]) == (True, 16)
    assert first["error_rate"] > 0.8
    put(stocked, [Post("flipped", "we saw the vermin today", label=0)])
    (top,) = hateviz("suspects", "--dataset", "d", "--split", "train", "--top", 1, "--json").json
    assert top.keys() == {"id", "label", "suggested", "score", "notes"}
    with package.Analyses("d") as analyses:
        assert "flipped" in [suspect.id for suspect in analyses.suspects().ranked[:20]]


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --model tiny --dataset d",
        "threshold --model tiny --dataset d --use review --budget 0.5",
        "groups --model tiny --dataset d",
        "health --dataset d",
        "clusters --dataset d",
        "agreement --dataset d",
        "model list",
        "user list",
        "check",
    ],
)
def test_a_command_speaks_both_text_and_json(hateviz, stocked, command):
    text, machine = hateviz(*command.split()), hateviz(*command.split(), "--json")
    assert (text.code, machine.code) == (0, 0), text.err + machine.err
    assert text.out.strip()
    assert isinstance(machine.json, dict | list)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("explain --model tiny --text ' '", "empty"),
        ("explain --model tiny --image bad.png", "bad.png"),
        ("explain --model gone --text a", "gone"),
        ("model add bad.png", "bad.png"),
        ("train --dataset d --name tiny", "tiny"),
        ("train --dataset d --name m --recipe gone", "gone"),
        ("train --dataset d --name m --recipe fast --from tiny", "not both"),
        ("score --model tiny --dataset gone", "gone"),
        ("score --model tiny --dataset d --device abacus", "abacus"),
        ("import gone.csv --dataset d", "gone.csv"),
        ("export --dataset d --format scroll --out a", "scroll"),
        ("restore bad.png --home new", "bad.png"),
        ("purge gone --dataset d", "gone"),
    ],
)
def test_bad_input_gets_one_message_with_its_cause(hateviz, stocked, tmp_path, monkeypatch, command, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HATEVIZ_DEVICE", "")
    (tmp_path / "bad.png").write_text("no photo")
    ran = hateviz(*shlex.split(command))
    assert (ran.code, ran.out) == (1, "")
    assert cause in ran.err.splitlines()[-1]
    assert "did not expect" not in ran.err
