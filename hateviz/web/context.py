"""The workspace that this process serves, for pages and routes alike."""

from functools import cache

from hateviz.workflows.workspace import Workspace


@cache
def workspace() -> Workspace:
    """Chosen by HATEVIZ_HOME and HATEVIZ_DATABASE_URL."""
    return Workspace()
