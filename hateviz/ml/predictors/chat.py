"""Requests to an OpenAI-compatible endpoint: which key goes along, by which way, and when to try again."""

from __future__ import annotations

import hashlib
import ipaddress
import os
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import tenacity
from pydantic_core import from_json

from hateviz.core.errors import CancelledError, EndpointError
from hateviz.core.lazy import httpx

KEY_VARIABLE = "HATEVIZ_ENDPOINT_KEY"
PATH = "/chat/completions"
FIRST_WAIT_SECONDS = 1.0
# In place of a status, where no reply came.
UNREACHABLE, TIMED_OUT = 0, 1
# A post may be the cause of these, so they get one more try only.
FAILED = (500, TIMED_OUT)
_ATTEMPTS = 5
_LONGEST_WAIT_SECONDS = 300
_TIMEOUT_SECONDS, _CONNECT_SECONDS = 300, 10


def own_variable(url: str) -> str:
    """The variable that is named after this host and port, such as HATEVIZ_API_OPENAI_COM_KEY."""
    parts = urlsplit(url)
    place = re.sub(r"\W", "_", parts.netloc.replace("-", "__"), flags=re.ASCII).upper()
    return f"HATEVIZ_PLAIN_HTTP_{place}_KEY" if _is_exposed(url) else f"HATEVIZ_{place}_KEY"


def variable_for(url: str, named: str, digest: str | None) -> str:
    """The variable whose key may go to `url`.

    The default variable's name says nothing of a host, so it serves only while it holds the key that `digest`
    stands for. Only a variable that says so in its name goes out unencrypted.
    """
    own = own_variable(url)
    if named == KEY_VARIABLE and (key_in(own) or not digest or digest != default_key_digest(url)):
        return own
    return own if _is_exposed(url) else named


def default_key_digest(url: str) -> str | None:
    """Stands for this host together with the key that is in the default variable now, if any is."""
    return _slow_digest(key, own_variable(url)) if (key := key_in(KEY_VARIABLE)) else None


@lru_cache(16)
def _slow_digest(key: str, salt: str) -> str:
    """As for a password, since the key of a team's own server may be a word."""
    return hashlib.scrypt(key.encode(), salt=salt.encode(), n=2**14, r=8, p=1, dklen=8).hex()


def key_in(variable: str) -> str:
    """Empty if the variable is not set."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise EndpointError(f"{variable} holds characters that no key has.")
    return key


def _is_exposed(url: str) -> bool:
    return urlsplit(url).scheme == "http" and not _is_local(url)


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        address = ipaddress.ip_address(host.removeprefix("::ffff:"))
        # Servers print 0.0.0.0 as their address, and it leads to this machine.
        return address.is_loopback or address.is_unspecified
    return host.rstrip(".").rpartition(".")[2] == "localhost"


@dataclass(frozen=True, slots=True)
class Reply:
    """What came back. `text` may hold the key, so show it only through `Chat`."""

    status: int
    text: str
    retry_after: str = ""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def busy(self) -> bool:
        """Beyond the standard's statuses, Cloudflare uses 520 to 527, and Anthropic 529."""
        return self.status in (UNREACHABLE, 408, 429) or self.status > 501


class Chat:
    """Threads share its limit on requests, and any wait that the server asks for."""

    def __init__(self, url: str, key_variable: str, key_digest: str | None, concurrency: int) -> None:
        self._url, self._named, self._digest = url, key_variable, key_digest
        self._client = httpx.Client(
            timeout=httpx.Timeout(_TIMEOUT_SECONDS, connect=_CONNECT_SECONDS),
            # A client with a transport of its own ignores HTTP_PROXY and its like.
            transport=httpx.HTTPTransport() if _is_local(url) else None,
        )
        self._slots = threading.Semaphore(concurrency)
        self._not_before = 0.0

    @property
    def _variable(self) -> str:
        """Chosen for each request, since a program may change its environment while a model stays loaded."""
        return variable_for(self._url, self._named, self._digest)

    def send(self, body: dict[str, Any], stop: threading.Event, *, await_host: bool = True) -> Reply:
        """The last reply, after trying again while the endpoint is busy. `stop` cancels."""

        def try_again(state: tenacity.RetryCallState) -> bool:
            reply = _last(state)
            if reply.status == UNREACHABLE:
                return await_host
            return reply.busy or (reply.status in FAILED and state.attempt_number == 1)

        retrying = tenacity.Retrying(
            retry=try_again,
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=_seconds_to_wait,
            before_sleep=self._hold_back,
            sleep=lambda _: None,  # `_post` waits, so that every thread does.
            retry_error_callback=_last,
        )
        with self._slots:
            return retrying(self._post, body, stop)

    def fault(self, reply: Reply) -> str:
        """What a reply that is not `ok` says of the endpoint."""
        if reply.status in (UNREACHABLE, TIMED_OUT):
            return f"{self._url} does not answer ({reply.text})."
        if reply.status not in (401, 403):
            return f"{self._url} answered {reply.status}: {' '.join(self.hide(reply.text).split())[:300]}"
        if key_in(self._variable):
            return f"{self._url} did not accept the key in {self._variable}."
        if _is_exposed(self._url):
            return (
                f"{self._url} wants a key, which others on the network could read. "
                f"Use https, or put the key in the variable {self._variable} to send it all the same."
            )
        advice = f"{self._url} wants a key. Put it in the variable {self._variable}."
        if key_in(KEY_VARIABLE):
            return f"{advice} The key in {KEY_VARIABLE} is not sent, since it may be another host's."
        return advice

    def hide(self, text: str) -> str:
        """Without the key, which some servers repeat."""
        key = key_in(self._variable)
        return text.replace(key, "[key]").replace(key.replace("/", r"\/"), "[key]") if key else text

    def _post(self, body: dict[str, Any], stop: threading.Event) -> Reply:
        while (left := self._not_before - time.time()) > 0 and not stop.is_set():
            stop.wait(left)
        if stop.is_set():
            raise CancelledError
        headers = {"Authorization": f"Bearer {key}"} if (key := key_in(self._variable)) else {}
        try:
            response = self._client.post(self._url + PATH, json=body, headers=headers)
        except httpx.RequestError as error:
            status = TIMED_OUT if isinstance(error, httpx.ReadTimeout) else UNREACHABLE
            return Reply(status, type(error).__name__)
        text = response.text or response.reason_phrase
        return Reply(_status(response), text, response.headers.get("Retry-After", ""))

    def _hold_back(self, state: tenacity.RetryCallState) -> None:
        if (seconds := state.upcoming_sleep) > _LONGEST_WAIT_SECONDS:
            raise EndpointError(f"{self._url} asks for a wait of {seconds / 60:,.0f} minutes.")
        self._not_before = max(self._not_before, time.time() + seconds)


def _status(response: httpx.Response) -> int:
    """Once a model has started, OpenRouter answers 200, and puts the true status in the body."""
    with suppress(ValueError, KeyError, TypeError):
        if response.is_success and 400 <= (code := int(from_json(response.content)["error"]["code"])) < 600:
            return code
    return response.status_code


def _last(state: tenacity.RetryCallState) -> Reply:
    assert state.outcome
    reply: Reply = state.outcome.result()
    return reply


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    """Retry-After holds seconds or a date."""
    asked = _last(state).retry_after
    with suppress(ValueError):
        if asked.replace(".", "", 1).isdigit():
            return float(asked)
        return parsedate_to_datetime(asked).timestamp() - time.time()
    return tenacity.wait_exponential(FIRST_WAIT_SECONDS)(state)
