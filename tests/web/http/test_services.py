"""The real clients of Perspective and of OpenAI, against a real server on loopback."""

import base64
import json
from contextlib import contextmanager

import httplib2
import openai
import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from hateviz.accounts.access import add_account, add_token
from hateviz.core.posts import Post
from hateviz.core.roles import Role
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.adding import add_classifier, add_endpoint
from hateviz.models.attributes import assign
from hateviz.models.catalogue import promote
from hateviz.models.explaining import score_posts
from tests.endpoints import AZURE_FILTER, MockEndpoint
from tests.serving import Server
from tests.support import png, put
from tests.tiny_classifiers import tiny_classifier

pytestmark = pytest.mark.slow

HATE, KIND = "the zorbs are vermin", "kind garden music"
HIGH, LOW = pytest.approx(0.9), pytest.approx(0.2)
ANALYZE = "/v1alpha1/comments:analyze"
ASKED = {"comment": {"text": HATE}, "requestedAttributes": {"IDENTITY_ATTACK": {}}}
IMAGE = {
    "type": "image_url",
    "image_url": {"url": f"data:image/png;base64,{base64.b64encode(png()).decode()}"},
}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """The active model is the mock endpoint, which refuses "refused" and is down for "down"."""
    folder = tmp_path_factory.mktemp("services")
    with OpenWorkspace(folder / "home") as workspace, MockEndpoint() as judge:
        judge.answer = lambda text, _: {"refused": AZURE_FILTER, "down": (404, {}, {})}.get(text)
        put(workspace, [Post("a", "text")])
        promote(workspace, add_endpoint(workspace, judge.url, "judge", "No hate.").model.name)
        add_classifier(workspace, str(tiny_classifier(folder / "saved")), "rude", "rude")
        assign(workspace, "INSULT", "rude")
        assign(workspace, "harassment", "rude")
        add_account(workspace, "Ana", Role.REVIEWER, "a long password")
        with Server(workspace.folder) as server:
            yield workspace, server, add_token(workspace, "Ana", "forum"), judge


@contextmanager
def perspective(server, key):
    address = f"{server.url}/$discovery/rest?version=v1alpha1"
    options = {"developerKey": key, "discoveryServiceUrl": address, "http": httplib2.Http(proxy_info=None)}
    with discovery.build("commentanalyzer", "v1alpha1", static_discovery=False, **options) as client:
        yield lambda **body: client.comments().analyze(body=ASKED | body).execute()


@contextmanager
def moderations(server, key):
    direct = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, max_retries=0, http_client=direct) as client:
        yield lambda sent: client.moderations.create(model="omni-moderation-latest", input=sent)


def refusal(analyze, **body):
    with pytest.raises(HttpError) as raised:
        analyze(**body)
    error = json.loads(raised.value.content)["error"]
    assert error["code"] == raised.value.status_code
    return error


def test_googles_client_gets_each_attribute_from_its_model(app):
    workspace, server, token, _ = app
    with perspective(server, token) as analyze:
        both = {"IDENTITY_ATTACK": {}, "INSULT": {"scoreType": "PROBABILITY"}}
        found = analyze(requestedAttributes=both, doNotStore=True, clientToken="7", sessionId="s")
        above = analyze(requestedAttributes={"IDENTITY_ATTACK": {"scoreThreshold": 0.95}}, languages=["de"])
        spans = analyze(comment={"text": f"Hello 😀\ud83d. {HATE}"}, spanAnnotations=True)
        dropped = analyze(requestedAttributes=both | {"THREAT": {}}, dropUnsupportedAttributes=True)
    score, insult = {"value": HIGH, "type": "PROBABILITY"}, found["attributeScores"].pop("INSULT")
    whole = {"summaryScore": score, "spanScores": [{"begin": 0, "end": len(HATE), "score": score}]}
    assert found == {
        "attributeScores": {"IDENTITY_ATTACK": whole},
        "languages": ["en"],
        "detectedLanguages": ["en"],
        "clientToken": "7",
    }
    (own,) = score_posts(workspace, "rude", [Post("", HATE)])
    assert insult["summaryScore"]["value"] == pytest.approx(own.score, abs=1e-5)
    assert above == {"languages": ["de"], "detectedLanguages": ["en"]}
    assert [
        (each["begin"], each["end"], each["score"]["value"])
        for each in spans["attributeScores"]["IDENTITY_ATTACK"]["spanScores"]
    ] == [(0, 11, LOW), (11, 11 + len(HATE), HIGH)]
    assert dropped["attributeScores"].keys() == both.keys()


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (
            {"requestedAttributes": {"IDENTITY_ATTACK": {}, "THREAT": {}}},
            "INVALID_REQUEST",
            "attribute: THREAT",
        ),
        (
            {"requestedAttributes": {"hate": {}}, "dropUnsupportedAttributes": True},
            "INVALID_REQUEST",
            "Unknown",
        ),
        ({"requestedAttributes": {}}, "NO_REQUESTED_ATTRIBUTES", "Missing"),
        ({"requestedAttributes": {"INSULT": {"scoreType": "PERCENTILE"}}}, "INVALID_REQUEST", "score type"),
        ({"comment": {"text": " "}}, "COMMENT_EMPTY", "non-empty"),
        ({"comment": {"text": "x" * 100_001}}, "COMMENT_TOO_LONG", "too long"),
        ({"comment": {"text": "<b>x</b>", "type": "HTML"}}, "INVALID_REQUEST", "PLAIN_TEXT"),
        ({"comment": "text"}, "INVALID_REQUEST", "comment"),
        ({"comment": {"text": "refused"}, "dropUnsupportedAttributes": True}, "INVALID_REQUEST", "filter"),
    ],
)
def test_what_has_no_score_gets_perspectives_error(app, body, kind, words):
    with perspective(app[1], app[2]) as analyze:
        error = refusal(analyze, **body)
    assert (error["code"], error["status"], error["details"][0]["errorType"]) == (
        400,
        "INVALID_ARGUMENT",
        kind,
    )
    assert words in error["message"]


def test_openais_client_gets_scores_and_nulls(app):
    workspace, server, token, judge = app
    with moderations(server, token) as moderate:
        one, several = moderate(HATE), moderate([KIND, "", "refused"]).results
        (both,), (photo,) = (
            moderate([{"type": "text", "text": HATE}, IMAGE]).results,
            moderate([IMAGE]).results,
        )
    assert "image_url" in json.dumps(judge.seen[-1]["body"])
    (result,), (kind, empty, refused) = one.results, several
    assert (one.model, result.flagged, result.categories.hate) == ("judge", True, True)
    (own,) = score_posts(workspace, "rude", [Post("", HATE)])
    scores = result.category_scores.to_dict()
    assert (scores.pop("hate"), scores.pop("harassment")) == (HIGH, pytest.approx(own.score, abs=1e-5))
    assert list(scores.values()) == [None] * 11
    assert (result.categories.violence, result.category_applied_input_types.violence) == (None, [])
    assert (kind.categories.hate, kind.category_scores.hate) == (False, LOW)
    assert (empty.flagged, empty.category_scores.hate, "empty" in empty.error) == (False, None, True)
    assert (refused.flagged, refused.category_scores.hate, "filter" in refused.error) == (True, None, True)
    applied = [each.category_applied_input_types for each in (both, photo)]
    assert [(each.hate, each.harassment) for each in applied] == [
        (["text", "image"], ["text"]),
        (["image"], []),
    ]
    assert (both.category_scores.hate, photo.category_scores.harassment, photo.flagged) == (HIGH, None, False)


def test_an_image_is_never_fetched_and_a_broken_one_gets_no_score(app):
    _, server, token, judge = app
    for url, words in ((f"{judge.url}/a.png", "fetches no address"), ("data:image/png;base64,AAAA", "image")):
        with moderations(server, token) as moderate, pytest.raises(openai.BadRequestError) as raised:
            moderate([{"type": "text", "text": KIND}, {"type": "image_url", "image_url": {"url": url}}])
        assert (raised.value.type, raised.value.param) == ("invalid_request_error", "input")
        assert words in raised.value.body["message"]


def test_a_model_that_is_down_is_the_servers_fault(app):
    with perspective(app[1], app[2]) as analyze:
        assert refusal(analyze, comment={"text": "down"})["status"] == "UNAVAILABLE"
    with moderations(app[1], app[2]) as moderate, pytest.raises(openai.InternalServerError):
        moderate("down")


def test_a_token_is_taken_as_those_clients_send_it_and_nothing_is_kept(app):
    workspace, server, token, _ = app
    body = {
        "comment": {"text": "a singular vermin"},
        "requested_attributes": {"INSULT": {"score_threshold": 0}},
    }
    ways = [{"params": {"key": token}}, {"headers": {"x-goog-api-key": token}}]
    with server.client() as client:
        for way in (*ways, {"headers": {"authorization": f"Bearer {token}"}}):
            assert "INSULT" in client.post(ANALYZE, json=body, **way).json()["attributeScores"]
        assert [client.get("/api/me", **way).status_code for way in ways] == [401, 401]
        assert client.post(ANALYZE, json=body).json()["error"]["status"] == "PERMISSION_DENIED"
        # A redirect to the sign-in page would repeat the key.
        in_browser = client.get(ANALYZE, params={"key": f"{token}x"}, headers={"accept": "text/html"})
        assert in_browser.json()["error"]["details"][0]["reason"] == "API_KEY_INVALID"
        assert client.post("/v1alpha1/comments:suggestscore", **ways[0]).json()["error"]["code"] == 404
    with moderations(server, "sk-old") as moderate, pytest.raises(openai.AuthenticationError) as raised:
        moderate(HATE)
    assert raised.value.code == "invalid_api_key"
    kept = b"".join(
        file.read_bytes() for file in (server.log, *workspace.folder.rglob("*")) if file.is_file()
    )
    assert (token.encode() in kept, b"singular" in kept, png() in kept) == (False, False, False)


def test_the_discovery_document_names_the_address_that_the_caller_used(app):
    proxied = {"x-forwarded-proto": "https", "x-forwarded-host": "a.test:8443", "x-forwarded-prefix": "/mod/"}
    with app[1].client() as client:
        roots = [client.get("/$discovery/rest", headers=each).json()["rootUrl"] for each in ({}, proxied)]
    assert roots == [f"{app[1].url}/", "https://a.test:8443/mod/"]


def test_without_accounts_a_clients_old_key_does_no_harm(workspace, endpoint):
    put(workspace, [Post("a", "text")])
    promote(workspace, add_endpoint(workspace, endpoint.url, "judge", "No hate.").model.name)
    with (
        Server(workspace.folder) as server,
        perspective(server, "an-old-key") as analyze,
        moderations(server, "sk-old") as moderate,
    ):
        assert analyze()["attributeScores"]["IDENTITY_ATTACK"]["summaryScore"]["value"] == HIGH
        assert moderate(HATE).results[0].flagged
        endpoint.answer = lambda text, _: AZURE_FILTER
        with pytest.raises(openai.BadRequestError, match="content filter"):
            moderate("refused")
