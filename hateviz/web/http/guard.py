"""The one middleware in front of pages, photos, the WebSocket and every route."""

import socket
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hateviz.accounts.access import is_loopback
from hateviz.accounts.store import has_accounts
from hateviz.core.errors import WorkspaceError
from hateviz.core.settings import settings
from hateviz.web.context import workspace
from hateviz.web.http import identity
from hateviz.web.http.plain_pages import wants_page
from hateviz.web.http.routing import error_response, is_for_programs, route_as_sent
from hateviz.web.http.services import DISCOVERY, SERVICE_PATHS, refusal_of_key, take_authorization
from hateviz.web.navigation import SCREENS

# Everything else needs a reviewer. A screen or a route may ask for more.
_OPEN = ("/sign-in", "/sign-out", "/healthz", DISCOVERY)
# Streamlit's own answer lets a dialog take the focus when the server is away. shield.js shows a banner.
_HOST_CONFIG = {
    "allowedOrigins": [],
    "useExternalAuthToken": False,
    "blockErrorDialogs": True,
    "metricsUrl": "",
}
_HEADERS = {
    # A second guard: even if a post's text became markup, the browser would fetch nothing for it.
    "content-security-policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
        "img-src 'self' data: blob:; connect-src 'self' data: blob:; form-action 'self'; "
        "frame-ancestors 'self'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}
_PROXY_HEADERS = ("forwarded", "via", "x-real-ip", "x-original-host", "cf-connecting-ip", "true-client-ip")


class Guard:
    """Refuses a request whose host, origin or sign-in does not admit it, and adds the security headers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        route_as_sent(scope)
        try:
            own = await run_in_threadpool(self._own_answer, HTTPConnection(scope))
        except WorkspaceError:
            own = error_response(HTTPConnection(scope), 503, "The database cannot be reached.")
        if own and scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await (own or self._app)(scope, receive, send_with_headers)

    def _own_answer(self, connection: HTTPConnection) -> Response | None:
        """None lets the request through."""
        authorization = take_authorization(connection)
        accounts = has_accounts(workspace().db)
        if not accounts and not is_local(connection):
            return error_response(
                connection, 403, "Without accounts, hateviz serves only this machine. See `hateviz user add`."
            )
        if not host_is_known(connection, accounts=accounts):
            return error_response(
                connection,
                403,
                "This host name is not known. With accounts, add it to HATEVIZ_ALLOWED_HOSTS.",
            )
        if not is_same_origin(connection):
            return error_response(connection, 403, "Requests from other sites are refused.")

        claimed, path = identity.claimed_name(connection), connection.scope["path"]
        person = (
            identity.signed_in(connection.cookies, authorization)
            if accounts
            else identity.local_person(claimed)
        )
        connection.scope["hateviz.person"] = person
        if path in _OPEN:
            return None
        if person is None:
            return _ask_to_sign_in(connection, authorization)
        if accounts and claimed not in (None, person.name):
            return error_response(connection, 409, "Someone else has signed in on this browser.")
        screen = SCREENS.get(path.strip("/").partition("/")[0])
        if screen and not person.may(screen.role):
            message = f"{screen.title} needs the {screen.role} role, and yours is {person.role}."
            return error_response(connection, 403, message)
        return JSONResponse(_HOST_CONFIG) if path == "/_stcore/host-config" else None


def _ask_to_sign_in(connection: HTTPConnection, authorization: str) -> Response:
    if (path := connection.scope["path"]).startswith(SERVICE_PATHS):
        return error_response(connection, *refusal_of_key(path, given=bool(authorization)))
    if wants_page(connection) and not is_for_programs(path):
        here = connection.url.path + (f"?{connection.url.query}" if connection.url.query else "")
        return RedirectResponse(f"/sign-in?next={quote(here, safe='')}", 303)
    return error_response(connection, 401, "You are signed out. Sign in, or send an API token.")


def is_local(connection: HTTPConnection) -> bool:
    """From this machine to this machine, with no sign of a proxy between."""
    ends = (connection.scope.get("client"), connection.scope.get("server"))
    proxied = any(name in _PROXY_HEADERS or name.startswith("x-forwarded-") for name in connection.headers)
    return not proxied and all(end and is_loopback(end[0]) for end in ends)


def host_is_known(connection: HTTPConnection, *, accounts: bool) -> bool:
    """False for a name that another site could have pointed at this server (DNS rebinding)."""
    hosts = connection.headers.getlist("host")
    try:
        address = urlsplit(f"//{hosts[0]}")
        name = (address.hostname or "").rstrip(".")
    except (IndexError, ValueError):
        return False
    if len(hosts) > 1 or address.netloc != hosts[0] or "@" in hosts[0] or not name:
        return False
    if is_loopback(name):
        return True
    listed = settings().allowed_hosts.lower().replace(",", " ").split()
    return accounts and (name in listed or name == socket.gethostname().lower() or _is_address(name))


def is_same_origin(connection: HTTPConnection) -> bool:
    """False if a browser says that another site made this request, unless it just follows a link."""
    headers = connection.headers
    if "origin" in headers:
        return headers["origin"] in (f"http://{headers['host']}", f"https://{headers['host']}")
    if headers.get("sec-fetch-site", "none") in ("none", "same-origin"):
        return True
    return connection.scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
