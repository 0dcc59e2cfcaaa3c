"""The hateviz app. Start it with `hateviz serve`, or `streamlit run app.py` in a checkout."""

import streamlit as st
from starlette.middleware import Middleware

from hateviz.web import shell
from hateviz.web.http import server
from hateviz.web.http.guard import Guard


def main() -> None:
    """Streamlit finds pages/ beside this function's file."""
    shell.run()


app = st.App(
    main,
    routes=[*server.ROUTES, *server.OTHER_PATHS],
    middleware=[Middleware(Guard)],
    lifespan=server.lifespan,
)
