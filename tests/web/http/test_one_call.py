"""Sending a post with its score, and reading it back. The model is a mock, which counts what it is asked."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from hateviz.core.posts import Post
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.adding import add_endpoint
from hateviz.models.catalogue import promote
from tests.endpoints import AZURE_FILTER, MockEndpoint
from tests.serving import Server
from tests.support import decide, decision, put

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with OpenWorkspace(tmp_path_factory.mktemp("one") / "home") as workspace, MockEndpoint() as judge:
        put(workspace, [Post("imported", "text", label=0)])
        promote(workspace, add_endpoint(workspace, judge.url, "judge", "No hate.").model.name)
        with Server(workspace.folder) as server, server.client() as client:
            yield workspace, client, judge


def send(client, *posts, dataset="d"):
    answer = client.post(
        f"/api/v1/datasets/{quote(dataset, safe='')}/posts", json={"posts": posts, "score": True}
    )
    return answer.raise_for_status().json()["results"]


def read(client, post_id, dataset="d"):
    return client.get(f"/api/v1/datasets/{quote(dataset, safe='')}/posts/{quote(post_id, safe='')}")


def test_the_score_in_the_answer_is_the_stored_one_and_is_made_once(app):
    _, client, judge = app
    posts = [{"id": number, "text": f"vermin {number}"} for number in range(20)]
    # Those that were sent without asking for a score are with the background scorer by now.
    client.post("/api/v1/datasets/d/posts", json={"posts": posts[:10]})
    with ThreadPoolExecutor(8) as pool:
        results = [result for (result,) in pool.map(lambda post: send(client, post), posts * 2)]
    assert [(each["score"], each["flagged"]) for each in results] == [(pytest.approx(0.9), True)] * 40
    assert read(client, "19").json()["score"] == results[-1]["score"]
    assert sorted(text for text in judge.texts if "vermin" in text) == sorted(post["text"] for post in posts)


def test_a_failure_to_score_loses_no_post(app):
    _, client, judge = app
    judge.answer = lambda text, _: {"refused": AZURE_FILTER, "down": (404, {}, {})}.get(text)
    bad, unread = send(client, {"id": "bad"}, {"id": "unread", "text": "refused"})
    assert (bad["status"], bad["score"], bad["flagged"]) == ("refused", None, None)
    assert (unread["flagged"], "content filter" in unread["unread"]) == (True, True)
    (waiting,) = send(client, {"id": "waits", "text": "down"})
    assert (waiting["status"], waiting["score"], waiting["flagged"]) == ("new", None, None)
    assert "404" in waiting["score_error"]
    assert read(client, "waits").json()["text"] == "down"
    judge.answer = lambda *_: None
    (again,) = send(client, {"id": "waits", "text": "down"})
    assert (again["status"], again["score"], again["flagged"]) == ("unchanged", pytest.approx(0.2), False)


@pytest.mark.parametrize(
    "post_id", ["a b/c", "at://x/posts/1?y#z", "decisions", "a/decisions", "a/../b", "50%2F é", "a\nb"]
)
def test_a_post_is_read_back_whatever_its_id(app, post_id):
    workspace, client, _ = app
    dataset = "our/posts/é %"
    send(client, {"id": post_id, "text": f"kind {post_id}", "label": 0, "author": "Bo"}, dataset=dataset)
    decide(workspace, post_id, decision("Ana", 1), dataset=dataset)
    found = read(client, post_id, dataset).json()
    expected = {"id": post_id, "text": f"kind {post_id}", "meta": {"author": "Bo"}, "model": "judge"}
    expected |= {"score": pytest.approx(0.2), "flagged": False, "label": 0, "current_label": 1}
    assert {name: found[name] for name in expected} == expected


def test_an_unscored_post_has_no_score_and_an_unknown_one_is_not_found(app):
    found = read(app[1], "imported").json()
    assert (found["score"], found["flagged"], found["current_label"]) == (None, None, 0)
    assert [read(app[1], *names).status_code for names in (["gone"], ["imported", "gone"])] == [404, 404]


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
def test_an_unknown_path_under_api_answers_404_in_json(app, method):
    for path in ("/api", "/api/", "/api/v2/score", "/api/v1/score/", "/api/v1/a.js", "/api/%0A"):
        answer = app[1].request(method, path, headers={"accept": "text/html"})
        assert (answer.status_code, answer.json()) == (404, {"error": "Not Found"}), path
    assert app[1].request(method, "/api/v1/score").status_code == (400 if method == "POST" else 405)


def test_an_appeal_whose_reason_was_cut_inside_an_emoji_is_taken(app):
    _, client, _ = app
    url = "/api/v1/datasets/d/posts/imported/appeals"
    assert client.post(url, content=rb'{"reason": "a quote \ud83d"}').json()["status"] == "open"
    assert client.post(url, json={"reason": "x" * 5001}).status_code == 400
