"""The app's own routes, and what happens when it starts and stops."""

import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

import streamlit as st
from fastapi import FastAPI, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.routing import Route

import hateviz
from hateviz.accounts.access import check_address
from hateviz.core.errors import HatevizError
from hateviz.datasets.demo import DEMO, add_demo_if_empty
from hateviz.datasets.staging import sweep_staged
from hateviz.live.scoring import arrival_scorer
from hateviz.live.watching import arrival_watcher
from hateviz.models.catalogue import STARTER
from hateviz.models.inference import stop_inference_process, use_inference_process
from hateviz.models.scoring import count_unscored, start_scoring
from hateviz.web.context import workspace
from hateviz.web.http import (
    complaints,
    files,
    moderations,
    perspective,
    review,
    scoring,
    sign_in,
    stream,
    tagging,
)
from hateviz.web.http.routing import API_PATH, answer_error
from hateviz.web.http.services import SERVICE_PATHS


class Failure(BaseModel):
    error: str


api = FastAPI(
    title="hateviz",
    version=hateviz.__version__,
    openapi_url="/api/v1/openapi.json",
    # FastAPI's two pages for the description load their scripts from other hosts.
    docs_url=None,
    redoc_url=None,
    redirect_slashes=False,
    responses={status: {"model": Failure} for status in ("4XX", "5XX")},
    exception_handlers=dict.fromkeys((HatevizError, HTTPException, RequestValidationError), answer_error),
)


@api.get("/healthz")
@api.head("/healthz", include_in_schema=False)
async def health() -> dict[str, str]:
    """200 while the app and its database answer. It needs no token."""
    # The guard has just read the database, and answers 503 itself if it cannot.
    return {"status": "ok"}


_own = list(api.routes)
for _module in (sign_in, files, review, tagging, scoring, stream, complaints, perspective, moderations):
    # The guard checks the token. This puts it in the description.
    api.include_router(
        _module.router, dependencies=[Security(HTTPBearer(scheme_name="token", auto_error=False))]
    )
    _own += _module.router.routes
# Mounted on its own paths alone, since Streamlit serves all others.
ROUTES = [Route(route.path, api, methods=route.methods) for route in _own if isinstance(route, Route)]
# Streamlit would answer a path that does not exist with its page, and 200.
OTHER_PATHS = [
    Route("/api", api),
    *(Route(f"{start}{{rest:path}}", api) for start in (API_PATH, *SERVICE_PATHS)),
]


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    """Prepare the workspace and start the background scorer, and stop the helpers at the end."""
    try:
        check_address(workspace(), st.get_option("server.address"))
        sweep_staged(workspace())
        if add_demo_if_empty(workspace()) and count_unscored(workspace(), STARTER, DEMO):
            start_scoring(workspace(), STARTER, DEMO, "hateviz")
    except HatevizError as error:
        # The server would print a traceback, however the exception was raised.
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(1)
    host, port = st.get_option("server.address") or "localhost", st.get_option("server.port")
    print(f"hateviz is at http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
    print(f"Its workspace is {workspace().folder}. Ctrl+C stops it.", flush=True)
    # A request gives up the GIL at every call to the database. While a page is computed, it would wait the
    # default 5 ms each time to get it back.
    sys.setswitchinterval(0.0005)
    use_inference_process()
    arrival_scorer.start(workspace())
    arrival_watcher.start(workspace())
    # scikit-learn takes seconds to import, which the first visit to Analyse would otherwise wait for.
    threading.Thread(target=import_module, args=("sklearn.preprocessing",), daemon=True).start()
    try:
        yield
    finally:
        arrival_scorer.stop()
        arrival_watcher.stop()
        stop_inference_process()
