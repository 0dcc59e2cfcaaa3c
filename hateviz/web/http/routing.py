"""What all routes share: how a body is read, and how an error is answered."""

import json
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import unquote

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import Message, Scope

from hateviz.core.errors import BadInputError, NotAllowedError, NotFoundError, WorkspaceError
from hateviz.web.http.plain_pages import error_page, wants_page
from hateviz.web.http.services import SERVICE_PATHS, ServiceRefusal, service_error

Body = TypeVar("Body", bound=BaseModel)

API_PATH = "/api/"
# A route sets its own limit with `openapi_extra={MOST_BYTES: number}`.
MOST_BYTES = "x-most-bytes"
# The bodies of all requests under way may take this much. A small one, such as the desk's, always fits.
_MOST_BYTES_HELD, _SMALL_BODY = 200_000_000, 1_000_000
_ADVICE = {401: {"www-authenticate": "Bearer"}, 429: {"retry-after": "1"}, 503: {"retry-after": "5"}}
_STATUSES = {NotFoundError: 404, NotAllowedError: 403, WorkspaceError: 503}


class _Route(APIRoute):
    _held = 0

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, limit = super().get_route_handler(), (self.openapi_extra or {}).get(MOST_BYTES, 4_000_000)

        # FastAPI's own `max_body_size` answers in plain text.
        async def limited(request: Request) -> Response:
            size = 0

            async def receive() -> Message:
                nonlocal size
                message = await request.receive()
                more = len(message.get("body", b""))
                size, _Route._held = size + more, _Route._held + more
                if size > limit:
                    raise HTTPException(413, f"The request is larger than {limit:,} bytes.")
                if size > _SMALL_BODY and _Route._held > _MOST_BYTES_HELD:
                    raise busy()
                return message

            # `curl -d` calls every body a form. The guard, not the type, keeps other sites out.
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            if request.scope["path"].startswith(API_PATH):
                request.scope["path_params"] = {at: unquote(name) for at, name in request.path_params.items()}
            try:
                return await handle(Request(request.scope, receive))
            finally:
                _Route._held -= size

        return limited


def new_router(*, public: bool = False) -> APIRouter:
    """Only a `public` router's routes are in the OpenAPI description. `server.py` must list it."""
    return APIRouter(route_class=_Route, include_in_schema=public)


def route_as_sent(scope: Scope) -> None:
    """Under /api, match the path before it is decoded, so that an id may hold "/posts/" or ".." too."""
    if scope["raw_path"].startswith(API_PATH.encode()):
        scope["path"] = scope["raw_path"].decode("utf-8", "replace")


def validated(model: type[Body], data: object) -> Body:
    """For one item of a batch, whose fault must not refuse the others."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise BadInputError(_fault(error.errors()[0], error.errors()[0]["loc"])) from None


def busy() -> HTTPException:
    """The answer for when too many requests are waiting."""
    return HTTPException(429, "Too much is waiting. Nothing was done: send it again after Retry-After.")


async def answer_error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        fields = error.fields if isinstance(error, ServiceRefusal) else None
        return error_response(request, error.status_code, error.detail, fields)
    if isinstance(error, RequestValidationError):
        return error_response(request, 400, _fault(error.errors()[0], error.errors()[0]["loc"][1:]))
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
    return error_response(request, status, str(error))


def error_response(
    connection: HTTPConnection, status: int, message: str, fields: Mapping[str, Any] | None = None
) -> Response:
    """A page for a person, `{"error": message}` for a program, and its own shape for a service's client."""
    path = connection.scope["path"]
    if wants_page(connection) and not is_for_programs(path):
        return error_page(status, message)
    error = service_error(path, status, message, fields or {}) if path.startswith(SERVICE_PATHS) else message
    # Escaped to ASCII, because a message may quote input that is not valid Unicode.
    return Response(json.dumps({"error": error}), status, _ADVICE.get(status), "application/json")


def is_for_programs(path: str) -> bool:
    """Whether it is answered in JSON, even to a browser."""
    return f"{path}/".startswith((API_PATH, "/healthz/", *SERVICE_PATHS))


def _fault(fault: Mapping[str, Any], place: Sequence[object]) -> str:
    if fault["type"] == "json_invalid":
        return "The request's body is not JSON."
    return f"{'.'.join(map(str, place)) or 'body'}: {fault['msg']}."
