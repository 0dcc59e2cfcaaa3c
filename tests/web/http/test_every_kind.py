"""The scoring and posts routes, with each kind of model."""

import base64

import pytest
from scipy.special import logit

from hateviz.core.filters import PostFilter
from hateviz.core.posts import Post
from hateviz.ml.encoders.cache import cache_file
from hateviz.ml.encoders.photo.ocr import read_lettering
from hateviz.ml.predictors.registry import KINDS
from hateviz.models import adding
from hateviz.models.catalogue import add_checkpoint, list_models, profile_of, promote
from hateviz.upkeep.purging import purge
from tests.ml.explain.test_evidence import screenshot
from tests.serving import Server
from tests.support import eventually, put
from tests.tiny_classifiers import tiny_classifier
from tests.tiny_models import HATE_WORD, tiny_checkpoint

pytestmark = pytest.mark.slow


def test_every_kind_answers_with_what_it_has(workspace, endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("HATEVIZ_CACHE", str(tmp_path / "cache"))
    with monkeypatch.context() as patch:
        patch.setenv("HATEVIZ_LETTERING", "false")
        add_checkpoint(workspace, tiny_checkpoint(tmp_path, tables={"inputs": {"lettering": True}}))
    put(workspace, [Post("a", "stored")])
    (tmp_path / "scores.csv").write_text("id,score\na,0.7\n")
    adding.add_scores(workspace, tmp_path / "scores.csv", "d", "file")
    adding.add_classifier(workspace, str(tiny_classifier(tmp_path / "hub")), "hate", "hub")
    adding.add_endpoint(workspace, endpoint.url, "mock", "No dehumanising words.", "policy")
    (code := tmp_path / "own.py").write_text("def predict(texts, images): return [0.25] * len(texts)")
    adding.add_python(workspace, f"py:{code}:predict", "own")
    assert {profile_of(workspace, model).kind for model in list_models(workspace)} == set(KINDS)
    hate = {"id": "a", "text": f"the zebracorns are {HATE_WORD}"}
    image = base64.b64encode(screenshot(tmp_path, f"quills are {HATE_WORD}").path.read_bytes()).decode()
    meme = {"id": "meme", "text": "kind garden music", "image": image}

    with Server(workspace.folder) as server, server.client() as client:

        def score(model, post=hate, **options):
            answer = client.post("/api/v1/score", json={"posts": [post], "model": model, **options})
            return answer.raise_for_status().json()["results"][0]

        for model in ("tiny", "hub", "own", "policy"):
            plain, explained = score(model), score(model, explain=True)
            assert explained["score"] == pytest.approx(plain["score"], abs=1e-4)
            assert (explained["explanation"]["evidence"] is not None) == (model == "tiny")
        assert plain["reason"] == f"It says {hate['text']}"
        for explain in (False, True):
            refused = score("file", explain=explain)
            assert (refused["score"], bool(refused["error"])) == (None, True)

        # The inference process holds the old code, and still refuses.
        code.write_text(code.read_text().replace("0.25", "0.75"))
        changed = client.post("/api/v1/score", json={"posts": [hate], "model": "own"})
        assert (changed.status_code, "has changed since" in changed.text) == (503, True)

        read, skipped = (score("tiny", meme, explain=True, lettering=on) for on in (True, False))
        assert skipped["score"] < read["score"] == pytest.approx(score("tiny", meme)["score"], abs=1e-4)
        shown = read["explanation"]
        parts = [
            shown["evidence"]["base"],
            shown["evidence"]["photo"],
            *(w["evidence"] for w in shown["words"]),
        ]
        assert sum(parts) == pytest.approx(logit(read["score"]), abs=0.01)

        # An arriving post waits while the active model cannot score it.
        promote(workspace, "file")
        client.post("/api/v1/datasets/live/posts", json={"posts": [hate, meme]}).raise_for_status()
        promote(workspace, "policy")
        eventually(
            lambda: all(each.score for each in workspace.posts("live").all(PostFilter(model="policy")))
        )

    def holding(word):
        files = [*workspace.folder.rglob("*"), *cache_file().parent.glob("*")]
        return [file.name for file in files if file.is_file() and word in file.read_bytes()]

    assert holding(b"quills are vermin") == []
    read_lettering([workspace.posts("live").get("meme").post.photo], version=1)
    assert holding(b"It says the zebracorns") and holding(b"quills are vermin")
    assert purge(workspace, "live", ["a", "meme"], "Lee").unfinished == []
    assert holding(b"zebracorns") == holding(b"quills are vermin") == []
