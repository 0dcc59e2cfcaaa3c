"""Run a page as a browser tab does, over Streamlit's WebSocket, without the cost of drawing it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect


@contextmanager
def tab(port: int) -> Iterator[Callable[[str, str], float]]:
    """Gives a function from a page's name and query to the seconds until its last element has arrived."""
    with connect(f"ws://127.0.0.1:{port}/_stcore/stream", proxy=None, max_size=None) as socket:

        def run(page: str, query: str) -> float:
            request, started = BackMsg(), time.perf_counter()
            request.rerun_script.page_name, request.rerun_script.query_string = page, query
            socket.send(request.SerializeToString())
            while (message := ForwardMsg.FromString(socket.recv())).WhichOneof("type") != "script_finished":
                if "ui-notice ui-error" in (html := message.delta.new_element.html.body):
                    raise SystemExit(f"/{page}?{query} failed: {html}")
            return time.perf_counter() - started

        yield run
