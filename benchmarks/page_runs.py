"""Run a page as a browser tab does, over Streamlit's WebSocket, without the cost of drawing it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect


class Visit(NamedTuple):
    """The seconds until a page's last element has arrived, and whether it says that it is still counting."""

    seconds: float
    counting: bool


@contextmanager
def tab(port: int) -> Iterator[Callable[[str, str], Visit]]:
    """Gives a function that visits a page by its name and query."""
    with connect(f"ws://127.0.0.1:{port}/_stcore/stream", proxy=None, max_size=None) as socket:

        def run(page: str, query: str) -> Visit:
            request, started, counting = BackMsg(), time.perf_counter(), False
            request.rerun_script.page_name, request.rerun_script.query_string = page, query
            socket.send(request.SerializeToString())
            while not _is_last(message := ForwardMsg.FromString(socket.recv())):
                if "ui-notice ui-error" in (html := message.delta.new_element.html.body):
                    raise SystemExit(f"/{page}?{query} failed: {html}")
                counting |= "Counting the posts" in html
            return Visit(time.perf_counter() - started, counting)

        yield run


def _is_last(message: ForwardMsg) -> bool:
    """A page that asks to be run again has not ended."""
    return (
        message.WhichOneof("type") == "script_finished"
        and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
    )
