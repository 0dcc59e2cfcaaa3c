"""Who is behind a request or a browser tab."""

from collections.abc import Mapping
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends
from starlette.requests import HTTPConnection

from hateviz.accounts.access import known_as, person_with
from hateviz.core.errors import BadInputError
from hateviz.core.roles import Person, Role
from hateviz.web.context import workspace

NAME_COOKIE = "hateviz_name"
# Whose page made a request. It names the reviewer only while there are no accounts.
REVIEWER_HEADER = "x-hateviz-reviewer"
NOBODY = Person("", Role.ADMIN)


def session_cookie() -> str:
    """Browsers share cookies between ports, so each workspace has its own."""
    return f"hateviz_session_{workspace().uid}"


def signed_in(cookies: Mapping[str, str], authorization: str = "") -> Person | None:
    """The account behind an API token or a session cookie."""
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return person_with(workspace(), token.strip(), "token")
    secret = cookies.get(session_cookie())
    return person_with(workspace(), secret, "session") if secret else None


def local_person(name: str | None) -> Person:
    """With no accounts, whoever sits at this machine may do everything, under the name that they give."""
    try:
        return Person(known_as(workspace(), name or ""), Role.ADMIN)
    except BadInputError:
        return NOBODY


def claimed_name(connection: HTTPConnection) -> str | None:
    """The name that a request gives in its header, which nothing proves."""
    claimed = connection.headers.get(REVIEWER_HEADER)
    return unquote(claimed) if claimed else None


def person_of(connection: HTTPConnection) -> Person:
    """As the guard established it."""
    person: Person = connection.scope["hateviz.person"]
    return person


# FastAPI would hand a dependency that is not `async` to a thread, and these wait for nothing.
async def reviewer_of(connection: HTTPConnection) -> Person:
    if (person := person_of(connection)) == NOBODY:
        raise BadInputError("Give your name, URL-encoded, in the header X-Hateviz-Reviewer.")
    return person


async def _require_lead(connection: HTTPConnection) -> None:
    person_of(connection).require(Role.LEAD)


Reviewer = Annotated[Person, Depends(reviewer_of)]
LEADS_ONLY = Depends(_require_lead)
