"""A language model that judges posts by a written policy, behind an OpenAI-compatible endpoint."""

from __future__ import annotations

import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from hateviz.core.errors import BadCheckpointError, BadPhotoError, CancelledError, EndpointError
from hateviz.core.lazy import Image
from hateviz.core.photos import open_photo
from hateviz.core.posts import Post
from hateviz.core.progress import Progress, silent
from hateviz.ml.predictors.chat import (
    FAILED,
    KEY_VARIABLE,
    PATH,
    Chat,
    Reply,
    default_key_digest,
    key_in,
    variable_for,
)
from hateviz.ml.predictors.contract import Capabilities, Prediction, PredictorKind, Profile, no_text
from hateviz.ml.predictors.policy_prompt import (
    JSON_ONLY,
    OPTIONS,
    PHOTO_SIDE,
    USUAL_OPTIONS,
    is_from_guard,
    messages,
    quoted,
    read_reply,
    tokens_in,
    unjudged,
)
from hateviz.ml.predictors.record import ModelRecord

_TRIAL = "What a lovely day for a walk."
_REJECTED = (400, 403, 413, 415, 422, 451)
# Azure's, OpenAI's and OpenRouter's words. Any other filter is told by the trial post, which passes it.
_FILTERED = re.compile(r"content_filter|content_policy_violation|flagged_input|requires moderation")
_TOO_LONG = re.compile(r"context|too (long|large|many tokens)|maximum.{0,30}(length|tokens)", re.IGNORECASE)
# Ollama keeps at least half of its window, and no window in use is below 512 tokens.
_FEWEST_TOKENS_KEPT = 256
_SHORT_POST_BYTES = 1000
_OVERLAP_CHARACTERS = 100


class EndpointRecord(ModelRecord):
    """`key_variable` names the environment variable with the key. A `guard` is Llama Guard or its like.

    `key_digest` stands for the key that the default variable held when the endpoint was added.
    `options` go with each request. A record without them sends all if it is `tuned`, and else none.
    """

    FILE = "endpoint.json"
    LATER_FIELDS = ("options", "guard", "key_digest")

    url: str
    model: Annotated[str, Field(min_length=1)]
    policy: Annotated[str, Field(min_length=1)]
    key_variable: str = KEY_VARIABLE
    concurrency: Annotated[int, Field(ge=1, le=32)] = 4
    photos: bool = True
    tuned: bool = True
    notes: tuple[str, ...] = ()
    options: dict[str, Any] | None = None
    guard: bool = False
    key_digest: str | None = None

    def request(self, text: str, photo: Image.Image | None) -> dict[str, Any]:
        """The body of the request about one post."""
        options = USUAL_OPTIONS | JSON_ONLY if self.options is None and self.tuned else self.options or {}
        policy = None if self.guard else self.policy
        return {"model": self.model, "messages": messages(policy, text, photo), **options}

    @field_validator("url")
    @classmethod
    def _base_url(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it must start with http:// or https:// and a host")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("it is stored, so it may hold no password and no query")
        return parts.geturl().rstrip("/").removesuffix(PATH)

    @field_validator("key_variable")
    @classmethod
    def _names_a_key(cls, name: str) -> str:
        """A key that is pasted here by mistake must not be stored, nor another variable be sent."""
        if not (name.isidentifier() and name.isupper() and name.endswith(("_KEY", "_TOKEN"))):
            raise ValueError("it must be the name of a variable that ends in _KEY or _TOKEN, not the key")
        return name


@dataclass(slots=True)
class _Inquiry:
    """The requests about one post. `tokens` has what each of them sent and received."""

    stop: threading.Event
    tokens: list[tuple[int, int]] = field(default_factory=list)


class Endpoint:
    """Scores each post with a request of its own, several at a time."""

    def __init__(self, record: EndpointRecord) -> None:
        self.record, self.profile = record, _profile(record)
        self._chat = Chat(record.url, record.key_variable, record.key_digest, record.concurrency)
        # Whether every short post fits beside the policy, with a photo and without.
        self._has_room: dict[bool, bool] = {}

    def predict(
        self, posts: Sequence[Post], progress: Progress = silent, *, cache: bool = True
    ) -> list[Prediction]:
        stop, pool = threading.Event(), ThreadPoolExecutor(self.record.concurrency)
        try:
            asked = [pool.submit(self._judge, post, stop) for post in posts]
            while waiting := wait(asked, timeout=0.5).not_done:
                progress(f"Asking {self.record.model}", len(posts) - len(waiting), len(posts))
        finally:
            stop.set()
            pool.shutdown(wait=False)
        found = [each.result() for each in asked]
        outage = next((each for each in found if each and each.outage), Prediction())
        return [each or outage for each in found]

    def _judge(self, post: Post, stop: threading.Event) -> Prediction | None:
        """None for a post that was not asked about, because the endpoint had already failed."""
        inquiry = _Inquiry(stop)
        try:
            photo = open_photo(post.photo.path) if post.photo and self.record.photos else None
            found = self._read(post.text, photo, inquiry) if photo or post.text.strip() else no_text()
        except CancelledError:
            return None
        except BadPhotoError as error:
            return Prediction(error=str(error))
        except EndpointError as error:
            stop.set()
            return Prediction(error=str(error), outage=True)
        sent, received = (sum(each[side] for each in inquiry.tokens) for side in (0, 1))
        return replace(found, reason=self._chat.hide(found.reason), tokens=(sent, received))

    def _read(self, text: str, photo: Image.Image | None, inquiry: _Inquiry) -> Prediction:
        """Raises `EndpointError` for a fault that any other post would meet too."""
        reply = self._ask(text, photo, inquiry)
        if reply.ok and not self._was_cut(reply, text, photo, inquiry):
            return read_reply(reply.text)
        if not (reply.ok or reply.status in (*_REJECTED, *FAILED)):
            raise EndpointError(self._chat.fault(reply))
        if not reply.ok and _FILTERED.search(reply.text):
            return unjudged("The endpoint's content filter refused this post.")
        too_long = reply.ok or reply.status == 413 or _TOO_LONG.search(reply.text)
        if too_long and (middle := len(text) // 2) > 2 * _OVERLAP_CHARACTERS:
            halves = text[: middle + _OVERLAP_CHARACTERS], text[middle - _OVERLAP_CHARACTERS :]
            return _most_hateful([self._read(half, photo, inquiry) for half in halves])
        self.check(inquiry)
        if too_long:
            return unjudged("The post does not fit in the model's context beside the policy.")
        if reply.status in FAILED:
            return Prediction(error=self._chat.fault(reply))
        return unjudged(f"The endpoint refused this post, with the status {reply.status}.")

    def check(self, inquiry: _Inquiry) -> None:
        """Raises `EndpointError` unless the policy and a harmless post of our own are taken whole."""
        if not (reply := self._ask(_TRIAL, None, inquiry)).ok:
            raise EndpointError(self._chat.fault(reply))
        if self._was_cut(reply, _TRIAL, None, inquiry):
            raise EndpointError(
                f"{self.record.url} cuts the policy short, to {tokens_in(reply.text)[0]:,} tokens. Shorten "
                "the policy, or give the model a longer context: for Ollama, set OLLAMA_CONTEXT_LENGTH."
            )

    def _ask(self, text: str, photo: Image.Image | None, inquiry: _Inquiry) -> Reply:
        reply = self._chat.send(self.record.request(text, photo), inquiry.stop)
        inquiry.tokens.append(tokens_in(reply.text))
        return reply

    def _was_cut(self, reply: Reply, text: str, photo: Image.Image | None, inquiry: _Inquiry) -> bool:
        """Ollama cuts a long prompt and does not say so. But then a longer one counts no more tokens."""

        def count(text: str, photo: Image.Image | None) -> int:
            if (again := self._ask(text, photo, inquiry)).busy:
                raise EndpointError(self._chat.fault(again))
            return tokens_in(again.text)[0]

        if (counted := tokens_in(reply.text)[0]) < _FEWEST_TOKENS_KEPT:
            return False
        if len(quoted(text).encode()) <= _SHORT_POST_BYTES:
            if (with_photo := photo is not None) not in self._has_room:
                # A byte is at most a token, and each " a" is at least one.
                blank = _blank_photo() if with_photo else None
                growth = count("a" + " a" * _SHORT_POST_BYTES, blank) - count("a", blank)
                self._has_room[with_photo] = growth >= _SHORT_POST_BYTES
            if self._has_room[with_photo]:
                return False
        # A count of 0 is from a server that rejects a longer prompt, and so does not cut one.
        return 0 < count(text + " a" * 8, photo) <= counted


def _most_hateful(parts: Sequence[Prediction]) -> Prediction:
    if failed := next((each for each in parts if each.score is None), None):
        return failed
    best = max(parts, key=lambda each: each.sure().score)
    unread = next(filter(None, (each.sure().unread for each in parts)), None)
    return replace(best, score=replace(best.sure(), unread=unread))


def write_endpoint(folder: Path, record: EndpointRecord) -> None:
    """Find out what the endpoint takes, with a harmless post of our own, and keep that in the record."""
    digest = default_key_digest(record.url)
    # Once the default variable has served an endpoint, nothing says whom another key in it is meant for.
    is_free = all(claim == digest for claim in _claims_on_default(folder))
    variable = variable_for(record.url, record.key_variable, digest if is_free else None)
    record = record.model_copy(
        update={"key_variable": variable, "key_digest": digest if variable == KEY_VARIABLE else None}
    )
    chat, stop = Chat(record.url, variable, record.key_digest, 1), threading.Event()

    def tried(photo: Image.Image | None = None, **changes: object) -> Reply:
        reply = chat.send(record.model_copy(update=changes).request(_TRIAL, photo), stop, await_host=False)
        if reply.busy or reply.status == 401:
            raise EndpointError(chat.fault(reply))
        return reply

    # JSON is asked for last: a guard that is forced to write it would seem to follow the policy.
    options, guard = USUAL_OPTIONS, False
    if not (reply := tried(options=options)).ok:
        options = {}
        if not (reply := tried(options=options)).ok:
            fault = chat.fault(reply)
            # Llama Guard's chat template rejects a system message.
            if not (guard := is_from_guard((reply := tried(options=options, guard=True)).text)):
                raise EndpointError(f"A trial post got no score, so nothing was added. {fault}")
        for wordings in OPTIONS:
            for wording in wordings:
                if (richer := tried(options=options | wording, guard=guard)).ok:
                    options, reply = options | wording, richer
                    break
    guard = is_from_guard(reply.text)
    if not guard and not _lack_of_score(as_json := tried(options=options | JSON_ONLY)):
        options, reply = options | JSON_ONLY, as_json
    if lack := _lack_of_score(reply):
        raise EndpointError(f"A trial post got no score, so nothing was added. {lack}")
    record = record.model_copy(update={"options": options, "guard": guard})
    if tokens_in(reply.text)[0] >= _FEWEST_TOKENS_KEPT:
        Endpoint(record).check(_Inquiry(stop))

    photos = record.photos and not _lack_of_score(tried(_blank_photo()))
    notes = []
    if guard:
        notes.append(
            "It answers as Llama Guard does, so it follows its own rules and is not sent the policy."
        )
    if read_reply(reply.text).sure().signals:
        notes.append("The endpoint gives no log-probabilities, so every score is 1 or 0.")
    if record.photos and not photos:
        notes.append("The endpoint did not take a trial photo, so it is sent text only.")
    if key_in(variable):
        notes.append(f"It is sent the key in {variable}.")
    record.model_copy(update={"photos": photos, "notes": tuple(notes)}).write(folder)


def _lack_of_score(reply: Reply) -> str | None:
    found = read_reply(reply.text)
    return found.score.unread if found.score else found.error


def _blank_photo() -> Image.Image:
    return Image.new("RGB", (PHOTO_SIDE, PHOTO_SIDE), "skyblue")


def _claims_on_default(folder: Path) -> list[str | None]:
    """The key digest of each endpoint that lies beside this folder and names the default variable."""
    found = []
    for file in folder.parent.glob(f"*/{EndpointRecord.FILE}"):
        with suppress(BadCheckpointError, FileNotFoundError):
            if (record := EndpointRecord.read(file.parent)).key_variable == KEY_VARIABLE:
                found.append(record.key_digest)
    return found


def _profile(record: EndpointRecord) -> Profile:
    rules = "its own rules" if record.guard else "a written policy"
    about = f"{record.model} at {record.url}, judging by {rules}."
    can = Capabilities(reads_photos=record.photos, reasons=True)
    name, nature = record.model.rpartition("/")[2], "a language model behind an endpoint"
    return Profile(
        KIND.name, record.id, name, about, can, nature, notes=record.notes, sends_posts_to=record.url
    )


KIND = PredictorKind(
    "endpoint",
    "Language model",
    EndpointRecord.FILE,
    lambda folder: _profile(EndpointRecord.read(folder)),
    lambda folder, _device: Endpoint(EndpointRecord.read(folder)),
    # Answers cost money, so few are at stake when a run is stopped.
    batch=32,
    needs_torch=False,
)
