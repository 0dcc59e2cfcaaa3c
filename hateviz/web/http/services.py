"""How the clients of Perspective and of OpenAI send a token, and what they expect an error to look like."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from hateviz.formats.mapping.values import as_text

PERSPECTIVE_PATHS = ("/v1alpha1/", "/$discovery/")
SERVICE_PATHS = (*PERSPECTIVE_PATHS, "/v1/")
DISCOVERY = "/$discovery/rest"
# A client that cuts a text short may leave half of an emoji.
SentText = Annotated[str, BeforeValidator(lambda sent: as_text(sent) if isinstance(sent, str) else sent)]

_GOOGLE_STATUSES = {403: "PERMISSION_DENIED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}
_OPENAI_TYPES = {429: "rate_limit_error", 503: "server_error"}
_OPENAI_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}


class ServiceRefusal(HTTPException):
    """A 400 whose `fields` join the error, in the service's own names."""

    def __init__(self, message: str, **fields: Any) -> None:
        super().__init__(400, message)
        self.fields = fields


def take_authorization(connection: HTTPConnection) -> str:
    """The request's Authorization, or on the services' routes a key in Google's two ways."""
    scope, headers = connection.scope, connection.headers
    if not scope["path"].startswith(SERVICE_PATHS):
        return headers.get("authorization", "")
    key = headers.get("x-goog-api-key") or connection.query_params.get("key")
    # These routes read nothing from the query, and a server's access log would show it.
    scope["query_string"] = b""
    return f"Bearer {key}" if key else headers.get("authorization", "")


def service_error(path: str, status: int, message: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """What stands under `error`."""
    if not path.startswith(PERSPECTIVE_PATHS):
        kind = _OPENAI_TYPES.get(status, "invalid_request_error")
        return {"message": message, "type": kind, "param": None, "code": _OPENAI_CODES.get(status), **fields}
    error = {"code": status, "message": message, "status": _GOOGLE_STATUSES.get(status, "INVALID_ARGUMENT")}
    if status != 400:
        return error
    usual = {"@type": "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"}
    return error | {"details": [usual | (dict(fields) or {"errorType": "INVALID_REQUEST"})]}


def refusal_of_key(path: str, *, given: bool) -> tuple[int, str, dict[str, str]]:
    """The status, message and fields with which the service turns a caller away."""
    advice = "Send an API token of this hateviz workspace as the key."
    message = f"API key not valid. {advice}" if given else f"The request has no API key. {advice}"
    if not path.startswith(PERSPECTIVE_PATHS):
        return 401, message, {}
    reason = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}
    return (400, message, reason) if given else (403, message, {})
