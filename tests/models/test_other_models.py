"""Models from elsewhere, through the commands."""

import json

import pytest
from sklearn.metrics import roc_auc_score

from hateviz.core.filters import PostFilter
from hateviz.core.posts import Post, Split
from hateviz.ml.predictors.chat import own_variable
from hateviz.models import scoring
from hateviz.models.adding import add_endpoint
from hateviz.models.catalogue import get_model, list_models
from hateviz.models.explaining import explain_post, predict_posts
from hateviz.models.store.scores import tokens_spent
from hateviz.review.store.team import add_guidelines
from hateviz.upkeep.purging import purge
from tests.endpoints import AZURE_FILTER, OPENROUTER_FILTER, MockEndpoint
from tests.serving import Server
from tests.support import put
from tests.tiny_classifiers import tiny_classifier
from tests.tiny_models import HATE_WORD

POSTS = [
    Post(
        str(2**60 + at),
        f"post {at} {HATE_WORD * (at % 3 == 0)}",
        split=Split.TEST,
        label=int(at % 6 in (0, 1)),
    )
    for at in range(40)
]
SCORES = {post.id: at * 7 % 41 / 41 for at, post in enumerate(POSTS)}
OF_D = ("--dataset", "d")


def scores_file(path, scores, head="id,score", row="{},{}"):
    path.write_text("\n".join([head, *(row.format(*pair) for pair in scores.items())]))
    return path


def written(hateviz, model, path):
    ran = hateviz("score", "--model", model, *OF_D, "--out", path)
    assert ran.code == 0, ran.err
    return {row["id"]: row for row in map(json.loads, path.read_text().splitlines())}


def test_missing_and_unknown_ids_are_named_and_never_read_as_zero(any_workspace, hateviz, tmp_path):
    put(any_workspace, POSTS)
    given = {post.id: SCORES[post.id] for post in POSTS[3:]}
    file = scores_file(tmp_path / "s.csv", given | {POSTS[0].id: "", "stray": 0.5})
    added = hateviz("model", "add", file, *OF_D, "--name", "m", "--json").json
    assert (added["missing"], added["unknown"]) == ([post.id for post in POSTS[:3]], ["stray"])
    assert POSTS[2].id in added["notes"][1]
    assert {
        post_id: row["score"] for post_id, row in written(hateviz, "m", tmp_path / "out").items()
    } == given
    figures = hateviz("evaluate", "--model", "m", *OF_D, "--json").json
    expected = roc_auc_score([post.label for post in POSTS[3:]], list(given.values()))
    assert (figures["n"], figures["roc_auc"]) == (37, pytest.approx(expected))
    assert scoring.standing(any_workspace, "m", "d") == scoring.Standing(37, 0, 0, 0)

    assert explain_post(any_workspace, "m", POSTS[5]).score == SCORES[POSTS[5].id]
    assert "cannot score new" in hateviz("explain", "--model", "m", "--text", "new").err
    assert "cannot be trained on" in hateviz("train", *OF_D, "--from", "m", "--name", "child").err
    put(any_workspace, [Post(POSTS[5].id, "edited since")])
    assert POSTS[5].id not in written(hateviz, "m", tmp_path / "out")


def test_scores_as_a_spreadsheet_saves_them_are_the_same_scores(workspace, hateviz, tmp_path):
    put(workspace, POSTS)
    commas = {post_id: str(score).replace(".", ",") for post_id, score in SCORES.items()}
    file = scores_file(tmp_path / "s.csv", commas, "\ufeffID;Score ", "{};{}")
    assert hateviz("model", "add", file, *OF_D).code == 0
    assert {
        post_id: row["score"] for post_id, row in written(hateviz, "s", tmp_path / "out").items()
    } == SCORES


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (f"id,score\n{POSTS[0].id},2.5", "line 2: The score '2.5' is not from 0 to 1"),
        (f"id,score\n{POSTS[0].id},high", "is not a number"),
        (f"id,score\n{POSTS[0].id},0.1\n{POSTS[0].id},0.2", "line 3: The id"),
        ("id,score\n1.15292E+18,0.1", "has rounded the id"),
        ("id,score\nother,0.1", "no score for any post of d"),
        ("id,logit\na,0.1", "needs the columns id and score"),
    ],
)
def test_a_doubtful_file_of_scores_adds_nothing(workspace, hateviz, tmp_path, lines, words):
    put(workspace, POSTS)
    (tmp_path / "s.csv").write_text(lines)
    ran = hateviz("model", "add", tmp_path / "s.csv", *OF_D, "--name", "m")
    assert (ran.code, words in ran.err) == (1, True), ran.err
    assert "m" not in [model.name for model in list_models(workspace)]


def test_an_endpoint_run_resumes_keeps_its_errors_and_counts_tokens(
    any_workspace, hateviz, endpoint, tmp_path, monkeypatch
):
    monkeypatch.setenv("HATEVIZ_ENDPOINT_KEY", "sk-a-made-up-key")
    add_guidelines(any_workspace.db, put(any_workspace, POSTS), "Our own rules.", "Ana")
    added = hateviz(
        "model", "add", endpoint.url, "--model", "judge", *OF_D, "--concurrency", 1, "--no-photos"
    )
    assert f"is sent to {endpoint.url}" in added.out
    assert endpoint.seen.pop()["body"]["messages"][0]["content"].endswith("Our own rules.")

    faults = {POSTS[1].text: (200, {}, b"<html>"), POSTS[35].text: (503, {}, {})}
    endpoint.answer = lambda text, _: faults.get(text)
    assert "answered 503" in hateviz("score", "--model", "judge", *OF_D).err
    assert scoring.standing(any_workspace, "judge", "d") == scoring.Standing(34, 1, 0, 5)
    del faults[POSTS[35].text]
    endpoint.seen.clear()
    assert hateviz("evaluate", "--model", "judge", *OF_D, "--json").json["n"] == 39
    assert endpoint.texts == [post.text for post in POSTS[35:]]
    rows = written(hateviz, "judge", tmp_path / "out")
    assert rows[POSTS[1].id] == {
        "id": POSTS[1].id,
        "score": None,
        "error": "The endpoint's reply is not a chat completion.",
    }
    assert rows[POSTS[0].id] == {
        "id": POSTS[0].id,
        "score": pytest.approx(0.9),
        "reason": "It says post 0 vermin",
    }

    faults.clear()
    again = hateviz("score", "--model", "judge", *OF_D, "--json").json
    assert again == {"posts": 40, "scored": 1, "tokens": {"sent": 50, "received": 7}}
    assert scoring.standing(any_workspace, "judge", "d") == scoring.Standing(40, 0, 0, 0)
    assert tokens_spent(any_workspace.db, get_model(any_workspace, "judge")) == (40 * 50, 40 * 7)

    endpoint.seen.clear()
    assert explain_post(any_workspace, "judge", POSTS[0]).notes[0].endswith("It says post 0 vermin")
    assert not endpoint.seen
    assert [stored.post.label for stored in any_workspace.posts("d").all()] == [post.label for post in POSTS]
    purge(any_workspace, "d", [POSTS[0].id], "Ana")
    assert scoring.stored_prediction(any_workspace, get_model(any_workspace, "judge"), POSTS[0]).reason == ""
    assert not any(
        b"made-up-key" in file.read_bytes() for file in any_workspace.folder.rglob("*") if file.is_file()
    )


def test_a_refused_post_is_flagged_and_comes_first_in_a_queue(workspace, hateviz, endpoint):
    put(workspace, POSTS)
    add_endpoint(workspace, endpoint.url, "judge", "No hate.", photos=False)
    endpoint.answer = lambda text, _: {POSTS[7].text: AZURE_FILTER, POSTS[9].text: OPENROUTER_FILTER}.get(
        text
    )
    assert hateviz("evaluate", "--model", "judge", *OF_D, "--json").json["n"] == 40
    refused = {POSTS[7].id, POSTS[9].id}
    queue = hateviz("queue", "--model", "judge", *OF_D, "--kind", "uncertain", "--json").json
    assert {each["id"] for each in queue[:2]} == refused
    marked = workspace.posts("d").all(PostFilter(model="judge", unread=True))
    assert {each.post.id for each in marked} == refused
    assert "content filter refused" in explain_post(workspace, "judge", POSTS[7]).unread


def test_a_key_goes_only_to_the_host_that_it_was_given_for(workspace, endpoint, monkeypatch):
    with MockEndpoint() as earlier, MockEndpoint() as later, MockEndpoint() as named:
        add_endpoint(workspace, earlier.url, "earlier", "No hate.")
        monkeypatch.setenv("HATEVIZ_ENDPOINT_KEY", "sk-one")
        monkeypatch.setenv("OTHER_KEY", "sk-two")
        add_endpoint(workspace, endpoint.url, "first", "No hate.")
        add_endpoint(workspace, later.url, "later", "No hate.")
        add_endpoint(workspace, endpoint.url, "same-host", "No hate.")
        add_endpoint(workspace, named.url, "named", "No hate.", key_variable="OTHER_KEY")
        for name in ("earlier", "first", "later", "same-host", "named"):
            assert predict_posts(workspace, name, POSTS[:1])[0].score
    keys = [{each["key"] for each in server.seen} for server in (earlier, endpoint, later, named)]
    assert keys == [{None}, {"Bearer sk-one"}, {None}, {"Bearer sk-two"}]


def test_a_key_that_replaces_the_first_goes_nowhere_until_its_host_is_named(workspace, endpoint, monkeypatch):
    def key_sent():
        assert predict_posts(workspace, "first", POSTS[:1])[0].score
        return endpoint.seen[-1]["key"]

    monkeypatch.setenv("HATEVIZ_ENDPOINT_KEY", "sk-one")
    add_endpoint(workspace, endpoint.url, "first", "No hate.")
    assert key_sent() == "Bearer sk-one"
    monkeypatch.setenv("HATEVIZ_ENDPOINT_KEY", "sk-unknown")
    assert key_sent() is None
    with MockEndpoint() as other:
        add_endpoint(workspace, other.url, "other", "No hate.")
    add_endpoint(workspace, endpoint.url, "same-host", "No hate.")
    assert "Bearer sk-unknown" not in {each["key"] for each in endpoint.seen + other.seen}
    for key in ("sk-rotated", "sk-rotated-again"):
        monkeypatch.setenv(own_variable(endpoint.url), key)
        assert key_sent() == f"Bearer {key}"


@pytest.mark.parametrize(
    ("url", "more", "words"),
    [
        ("{}?key=sk-secret", (), "no password and no query"),
        ("{}", ("--key-variable", "sk-secret"), "not the key"),
        ("{}", ("--concurrency", 0), "concurrency"),
    ],
)
def test_a_key_in_the_wrong_place_is_neither_sent_nor_shown(
    workspace, hateviz, endpoint, tmp_path, url, more, words
):
    (tmp_path / "policy").write_text("No hate.")
    ran = hateviz(
        "model", "add", url.format(endpoint.url), "--model", "m", "--policy", tmp_path / "policy", *more
    )
    assert (ran.code, words in ran.err, "sk-secret" in ran.err, endpoint.seen) == (1, True, False, [])


@pytest.mark.slow
def test_every_kind_works_in_every_command_and_survives_a_backup(workspace, hateviz, endpoint, tmp_path):
    put(workspace, POSTS)
    (tmp_path / "policy").write_text("No hate.")
    sources = {
        "scores": (scores_file(tmp_path / "s.csv", SCORES), *OF_D),
        "classifier": (tiny_classifier(tmp_path / "saved"), "--output", "hate"),
        "endpoint": (endpoint.url, "--model", "judge", "--policy", tmp_path / "policy"),
    }
    for name, source in sources.items():
        assert hateviz("model", "add", *source, "--name", name).code == 0
    assert hateviz("model", "promote", "classifier", "--force").code == 0
    assert {row["name"]: row["kind"] for row in hateviz("model", "list", "--json").json}.items() >= {
        (name, name) for name in sources
    }
    for name, other in zip(sources, ["endpoint", "scores", "classifier"], strict=True):
        chosen, out = ("--model", name, *OF_D), tmp_path / name
        for command in (
            ("evaluate", *chosen),
            ("groups", *chosen),
            ("compare", "--old", other, "--new", name, *OF_D),
            ("report", *chosen, "--out", f"{out}.html"),
            ("queue", *chosen, "--kind", "uncertain"),
            ("explain", "--model", name, "--text", POSTS[3].text),
            ("export", *chosen, "--out", f"{out}.jsonl"),
        ):
            ran = hateviz(*command)
            assert ran.code == 0, (command, ran.err)
        exported = [json.loads(line)["score"] for line in out.with_suffix(".jsonl").read_text().splitlines()]
        assert exported == pytest.approx(
            [each.score.score for each in predict_posts(workspace, name, POSTS)], abs=1e-4
        )

    sent = [{"text": POSTS[3].text}, {"text": "never seen"}]
    with Server(workspace.folder) as server, server.client() as client:
        answers = {
            name: client.post("/api/v1/score", json={"model": name, "posts": sent}).json() for name in sources
        }
    scored = {
        name: [each["score"] is not None for each in answer["results"]] for name, answer in answers.items()
    }
    assert scored == {"scores": [True, False], "classifier": [True, True], "endpoint": [True, True]}
    assert answers["endpoint"]["results"][1]["reason"] == "It says never seen"

    assert hateviz("backup", "--out", tmp_path / "b.zip").code == 0
    assert hateviz("restore", tmp_path / "b.zip", "--home", tmp_path / "again").code == 0
    assert hateviz("check", "--home", tmp_path / "again").code == 0
    assert (
        hateviz("explain", "--model", "classifier", "--text", "kind", "--home", tmp_path / "again").code == 0
    )
