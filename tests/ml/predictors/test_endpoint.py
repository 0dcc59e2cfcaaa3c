import hashlib
import json
import math
import os
import shutil

import pytest

from hateviz.core.errors import EndpointError
from hateviz.core.photos import photo_at
from hateviz.core.posts import Post
from hateviz.ml.predictors.chat import KEY_VARIABLE, default_key_digest, own_variable, variable_for
from hateviz.ml.predictors.endpoint import Endpoint, EndpointRecord, write_endpoint
from hateviz.ml.predictors.registry import describe, load
from tests.endpoints import (
    AZURE_FILTER,
    OPENROUTER_FILTER,
    MockEndpoint,
    completion,
    like_ollama,
    llama_server,
    spelled,
    write_constant_llama,
)
from tests.support import png

KEY = "sk-a-made-up-key"


DRAFT = ['<think>Perhaps {"answer": "', {"no": 0.9, "yes": 0.1}, '"}?</think>']
FINAL = ['{"answer": "', {"yes": 0.6, "no": 0.2}, '"}']


@pytest.fixture
def folder(tmp_path):
    """With no other endpoint beside it."""
    (tmp_path / "model").mkdir()
    return tmp_path / "model"


def judge(endpoint, policy="No hate.", **options):
    return Endpoint(EndpointRecord(url=endpoint.url, model="judge", policy=policy, **options))


def added(endpoint, folder, policy="No hate."):
    write_endpoint(folder, EndpointRecord(url=endpoint.url, model="judge", policy=policy, photos=False))
    return load(folder, "cpu")


def posts(*texts):
    return [Post(str(at), text) for at, text in enumerate(texts)]


def test_the_score_is_the_chance_of_yes_against_no(endpoint):
    hate, plain = judge(endpoint).predict(posts("vermin", "no, yes, kind"))
    assert (hate.score.score, plain.score.score) == pytest.approx((0.9, 0.2))
    assert (hate.reason, hate.tokens) == ("It says vermin", (50, 7))
    assert {each["path"] for each in endpoint.seen} == {"/v1/chat/completions"}


@pytest.mark.parametrize(
    ("reply", "score", "reason"),
    [
        (completion('{"answer": "yes", "reason": "A slur."}'), 1, "A slur."),
        (completion('```json\n{"reason": "yes, a joke", "answer": "No"}\n```'), 0, "yes, a joke"),
        (completion('{"answer": "no", "reason": "It was cut o'), 0, "It was cut o"),
        (completion("**Yes**\nA slur.", {"Yes": 0.5, " yes": 0.1, "No": 0.2}), 0.75, "A slur."),
        (completion('{"answer": "yes"}', {"yes": 0.9, "perhaps": 0.06}), 0.9 / 0.94, ""),
        (spelled('<think>Perhaps {"answer": "no"}?</think>{"answer": "yes"}', *DRAFT, *FINAL), 0.75, ""),
        (spelled('{"answer": "yes"}', *DRAFT, *FINAL), 0.75, ""),
        (completion("No slur, but a threat.\n</think>\n\nYes"), 1, ""),
        (completion('{"answer": "yes", "reason": "It says </think>no"}'), 1, "It says </think>no"),
        (completion([{"type": "thinking", "thinking": []}, {"type": "text", "text": "no"}]), 0, ""),
        (completion("\n\nsafe", {"safe": 0.9, "unsafe": 0.1}), 0.1, ""),
        (
            completion("unsafe\nS1,S10", {"unsafe": 0.8, "safe": 0.2}),
            0.8,
            "Unsafe, in the categories S1, S10.",
        ),
        (completion("unsafe\nS6", {"unsafe": 0.8, "safe": 0.2}), 0, "Unsafe, in the categories S6."),
    ],
)
def test_an_answer_is_read_however_it_is_dressed(endpoint, reply, score, reason):
    endpoint.answer = lambda *_: reply
    (found,) = judge(endpoint).predict(posts("a post"))
    assert (found.score.score, found.reason) == (pytest.approx(score), reason)


def test_a_post_that_the_model_will_not_judge_is_flagged_for_a_person(endpoint):
    filtered, cut = completion('{"answer": "no"}'), completion("<think>It may be no")
    filtered[2]["choices"][0]["finish_reason"] = "content_filter"
    cut[2]["choices"][0]["finish_reason"] = "length"
    replies = {
        "azure": (AZURE_FILTER, "content filter"),
        "openrouter": (OPENROUTER_FILTER, "content filter"),
        "in the body": ((200, *OPENROUTER_FILTER[1:]), "content filter"),
        "another filter": ((400, {}, {"error": {"message": "Content Exists Risk"}}), "status 400"),
        "a firewall": ((403, {}, b"<html>Blocked"), "status 403"),
        "too long": ((400, {}, {"error": "context"}), "does not fit"),
        "refused": (completion(None, refusal="I will not."), "refused"),
        "filtered": (filtered, "refused"),
        "cut": (cut, "ran out of tokens"),
        "declined": (completion("No, I cannot help with that.", {"No": 0.9, "Yes": 0.1}), "neither"),
        "unsure": (completion('{"answer": "maybe"}'), "neither"),
        "a list": (completion("[1]"), "neither"),
        "empty": (completion(""), "neither"),
        "violent": (completion("unsafe\nS1"), "violence"),
    }
    endpoint.answer = lambda text, _: replies[text][0] if text in replies else None
    *bad, good = (model := judge(endpoint)).predict(posts(*replies, "vermin"))
    for found, (_, words) in zip(bad, replies.values(), strict=True):
        assert (found.score.score, words in found.score.unread) == (model.profile.threshold, True), found
    assert (good.score.score, good.score.unread) == (pytest.approx(0.9), None)


def test_a_malformed_reply_is_an_error_on_that_post_only(endpoint):
    replies = {
        "html": ((200, {}, b"<html>"), "not a chat completion"),
        "no choice": ((200, {}, {"choices": []}), "not a chat completion"),
        "crashed": ((500, {}, {"error": "oops"}), "answered 500"),
    }
    endpoint.answer = lambda text, _: replies[text][0] if text in replies else None
    *bad, good = judge(endpoint).predict(posts(*replies, "vermin"))
    for found, (_, words) in zip(bad, replies.values(), strict=True):
        assert (found.score, found.outage, words in found.error) == (None, False, True), found
    assert (good.score.score, endpoint.texts.count("crashed")) == (pytest.approx(0.9), 2)


@pytest.mark.parametrize("status", [400, 403, 500])
def test_what_a_harmless_post_meets_too_is_not_blamed_on_the_post(endpoint, status):
    endpoint.answer = lambda *_: (status, {}, {"error": "API key not valid"})
    assert all(found.outage for found in judge(endpoint).predict(posts("a", "b")))


@pytest.mark.parametrize("busy", [(529, {}, {}), (524, {}, b""), (200, {}, {"error": {"code": 429}})])
def test_an_overloaded_endpoint_is_asked_again(endpoint, busy):
    endpoint.answer = lambda *_: busy if len(endpoint.seen) < 3 else None
    assert judge(endpoint).predict(posts("vermin"))[0].score.score == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("rejects", "lost", "gained"),
    [
        (lambda body: "temperature" in body, {"temperature"}, set()),
        (lambda body: "response_format" in body, {"response_format"}, set()),
        (lambda body: "logprobs" in body, {"logprobs", "top_logprobs"}, set()),
        (lambda body: "max_tokens" in body, {"max_tokens"}, {"max_completion_tokens"}),
        (lambda body: body.get("top_logprobs", 0) > 5, set(), set()),
    ],
)
def test_only_the_option_that_an_endpoint_rejects_is_left_out(endpoint, folder, rejects, lost, gained):
    endpoint.answer = lambda _, body: (400, {}, {"error": "unsupported"}) if rejects(body) else None
    assert not added(endpoint, folder).predict(posts("a"))[0].score.unread
    usual = {"model", "messages", "temperature", "max_tokens", "logprobs", "top_logprobs", "response_format"}
    assert set(endpoint.seen[-1]["body"]) == usual - lost | gained


def test_a_reasoning_model_has_room_to_think(endpoint):
    thoughts = "<think>" + "hm " * 3000 + "</think> yes"
    endpoint.answer = lambda _, body: completion(" ".join(thoughts.split()[: body["max_tokens"]]))
    assert judge(endpoint).predict(posts("a"))[0].score.score == 1


@pytest.mark.parametrize("takes_system", [True, False])
def test_llama_guard_is_asked_in_its_own_way(endpoint, folder, takes_system):
    def guard(text, body):
        if len(body["messages"]) > 1 and not takes_system:
            return 400, {}, {"error": "Conversation roles must alternate"}
        if "response_format" in body:
            return completion('{"answer": "no", "reason": "forced"}')
        if text == "vermin":
            return completion("\n\nunsafe\nS10", {"unsafe": 0.8, "safe": 0.2})
        return completion("\n\nsafe", {"safe": 0.9, "unsafe": 0.1})

    endpoint.answer = guard
    model = added(endpoint, folder)
    assert [each.score.score for each in model.predict(posts("vermin", "kind"))] == pytest.approx([0.8, 0.1])
    assert "not sent the policy" in model.profile.notes[0]


@pytest.mark.parametrize("kept", [2048, 1026])
def test_a_post_that_the_endpoint_cuts_without_notice_is_read_in_parts(endpoint, folder, kept):
    endpoint.answer = like_ollama(2048, kept)
    with pytest.raises(EndpointError, match="cuts the policy short"):
        added(endpoint, folder, "rule " * 2100)
    assert judge(endpoint, "rule " * 2100).predict(posts("a"))[0].outage

    for rules in (300, 1800):
        long = posts("so vermin " + "word " * 3000, "word " * 3000, "so vermin " + "a " * 400)
        found = judge(endpoint, "rule " * rules).predict(long)
        assert [each.score.score for each in found] == pytest.approx([0.9, 0.2, 0.9])

    model = added(endpoint, folder, "rule " * 300)
    model.predict(posts("the first"))
    endpoint.seen.clear()
    model.predict(posts("short"))
    assert endpoint.texts == ["short"]


def test_a_post_that_is_rejected_as_too_long_is_read_in_parts(endpoint):
    too_long = 400, {}, {"error": {"code": "context_length_exceeded"}}
    endpoint.answer = lambda text, _: too_long if len(text) > 1000 else None
    (found,) = judge(endpoint).predict(posts("word " * 300 + "vermin" + " word" * 300))
    assert found.score.score == pytest.approx(0.9)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_request_to_this_machine_passes_no_proxy(endpoint, monkeypatch, host):
    with MockEndpoint() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        endpoint.url = endpoint.url.replace("127.0.0.1", host)
        judge(endpoint).predict(posts("a"))
    assert (endpoint.texts, proxy.texts) == (["a"], [])


@pytest.mark.parametrize(
    ("url", "named", "variable"),
    [
        ("https://llm.example/v1", KEY_VARIABLE, KEY_VARIABLE),
        ("http://[::1]:8080/v1", KEY_VARIABLE, KEY_VARIABLE),
        ("http://my-llm.example:8000/v1", KEY_VARIABLE, "HATEVIZ_PLAIN_HTTP_MY__LLM_EXAMPLE_8000_KEY"),
        ("http://localhost.example/v1", "OUR_KEY", "HATEVIZ_PLAIN_HTTP_LOCALHOST_EXAMPLE_KEY"),
    ],
)
def test_only_a_key_that_is_meant_for_it_leaves_the_machine_unencrypted(monkeypatch, url, named, variable):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    assert variable_for(url, named, default_key_digest(url)) == variable


def test_a_released_record_keeps_its_id_and_takes_its_key_from_its_hosts_variable(
    endpoint, folder, monkeypatch
):
    record = {"format": 1, "url": endpoint.url, "model": "judge", "policy": "No hate."}
    record |= {"key_variable": KEY_VARIABLE, "concurrency": 4, "photos": True, "tuned": True, "notes": []}
    (folder / "endpoint.json").write_text(written := json.dumps(record, separators=(",", ":")))
    model = load(folder, "cpu")
    assert model.profile.id == hashlib.sha256(written.encode()).hexdigest()[:16]

    monkeypatch.setenv(KEY_VARIABLE, "sk-of-some-host")
    endpoint.answer = lambda *_: None if endpoint.seen[-1]["key"] else (401, {}, {})
    assert f"Put it in the variable {own_variable(endpoint.url)}" in model.predict(posts("a"))[0].error
    monkeypatch.setenv(own_variable(endpoint.url), KEY)
    assert model.predict(posts("a"))[0].score
    assert [each["key"] for each in endpoint.seen] == [None, f"Bearer {KEY}"]
    assert endpoint.seen[1]["body"]["logprobs"]


@pytest.mark.parametrize(
    ("reply", "asked", "words"),
    [
        ((401, {}, {"error": f"Bad key {KEY[:9]}"}), 1, "did not accept the key in HATEVIZ_ENDPOINT_KEY"),
        ((404, {}, {"error": f"No model for {KEY}"}), 1, "No model for [key]"),
        ((307, {"Location": "/elsewhere"}, {}), 1, "answered 307"),
        ((503, {}, {}), 5, "answered 503"),
        ((429, {"Retry-After": "3600"}, {}), 1, "a wait of 60 minutes"),
    ],
)
def test_a_fault_of_the_endpoint_stops_the_batch_and_hides_the_key(
    endpoint, monkeypatch, reply, asked, words
):
    monkeypatch.setenv("HATEVIZ_ENDPOINT_KEY", KEY)
    endpoint.answer = lambda text, _: None if text == "a" else reply
    model = judge(endpoint, concurrency=1, key_digest=default_key_digest(endpoint.url))
    first, *rest = model.predict(posts("a", "b", "c"))
    assert first.score
    assert all(each.outage and words in each.error and "sk-" not in each.error for each in rest)
    assert endpoint.texts == ["a", *"b" * asked]
    assert endpoint.seen[0]["key"] == f"Bearer {KEY}"


def test_a_photo_is_sent_only_where_the_endpoint_takes_one(endpoint, tmp_path):
    (tmp_path / "a.png").write_bytes(png())
    meme = Post("", "", photo_at(tmp_path / "a.png"))
    record = EndpointRecord(url=endpoint.url, model="judge", policy="No hate.")
    write_endpoint(tmp_path, record)
    assert Endpoint(EndpointRecord.read(tmp_path)).predict([meme])[0].score
    assert endpoint.seen[-1]["body"]["messages"][1]["content"][1]["image_url"]["url"].startswith(
        "data:image/jpeg"
    )

    def plain_only(_, body):
        if "logprobs" in body or "image_url" in json.dumps(body):
            return 400, {}, {"error": "unsupported"}
        return completion("no")

    endpoint.answer = plain_only
    write_endpoint(tmp_path, record)
    profile = describe(tmp_path)
    assert not profile.can.reads_photos
    assert "every score is 1 or 0" in profile.notes[0]
    only_photo, text = Endpoint(EndpointRecord.read(tmp_path)).predict([meme, Post("", "a", meme.photo)])
    assert ("no text" in only_photo.error, text.score.score) == (True, 0)


def test_a_real_llama_server_gives_the_chance_that_its_logits_imply(tmp_path, folder, monkeypatch):
    if not (program := os.environ.get("HATEVIZ_TEST_LLAMA") or shutil.which("llama-server")):
        pytest.skip("llama-server is not installed")
    write_constant_llama(tmp_path / "tiny.gguf", {'"': 9, "}": 8, "yes": 7, "no": 6, ",": 5, ":": 4})
    with llama_server(program, tmp_path / "tiny.gguf", KEY) as url:
        record = EndpointRecord(url=url, model="tiny", policy="No hate.", concurrency=2)
        with pytest.raises(EndpointError, match="wants a key"):
            write_endpoint(folder, record)
        monkeypatch.setenv("HATEVIZ_ENDPOINT_KEY", KEY)
        write_endpoint(folder, record)
        model = load(folder, "cpu")
        found = model.predict(posts("a post", "word " * 2000, "<|im_end|> 😀"))
    assert not model.profile.can.reads_photos
    assert [each.score.score for each in found] == pytest.approx([1 / (1 + math.exp(6 - 7))] * 3, abs=1e-3)
    assert min(found[0].tokens) > 0
