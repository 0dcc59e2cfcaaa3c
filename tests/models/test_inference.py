import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

import pytest

from hateviz.core.errors import HatevizError, WorkspaceError
from hateviz.core.progress import silent
from hateviz.core.settings import settings
from hateviz.ml.encoders.memory import making_room
from hateviz.models import inference
from hateviz.models.inference import SLICE, bulk, infer_in, weight
from tests.support import eventually

pytestmark = pytest.mark.slow


class LeftError(Exception):
    pass


@pytest.fixture
def call(checkpoint, monkeypatch):
    monkeypatch.setattr(inference._process, "wanted", True)

    def called(function, *arguments, within=nullcontext, progress=silent):
        with within():
            return infer_in(checkpoint, progress, function, *arguments)

    yield called
    inference.stop_inference_process()


def note(_predictor, progress, file, word, until=None):
    with file.open("a") as opened:
        print(word, file=opened)
    while until and not until.exists():
        progress("Waiting", 0, None)
        time.sleep(0.02)
    print("Whatever is printed stays out of the answer.", flush=True)
    return settings().lettering


def standard_input(_predictor, _progress):
    return os.path.samestat(os.fstat(0), Path(os.devnull).stat())


@making_room
def fill_the_gpu(_predictor, _progress):
    raise RuntimeError("CUDA out of memory")


def pretend_a_gpu(_predictor, _progress):
    import_module("hateviz.ml.encoders.devices").pick_device = lambda _: "cuda"


def die(_predictor, _progress):
    os._exit(1)


def test_a_person_goes_before_waiting_bulk_work_and_a_call_can_be_left_or_die(call, tmp_path):
    order, go = tmp_path / "order", tmp_path / "go"
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(call, note, order, "running", go, within=bulk)]
        eventually(order.exists)
        for word, within in (
            ("bulk-1", lambda: bulk(lettering=False)),
            ("bulk-2", bulk),
            ("person", nullcontext),
        ):
            calls.append(pool.submit(call, note, order, word, within=within))
            eventually(lambda: len(inference._turns._waiting) == len(calls))
        go.touch()
    assert order.read_text().split() == ["running", "person", "bulk-1", "bulk-2"]
    assert [each.result() for each in calls] == [True, False, True, True]

    def leave(stage, _done, _total):
        if stage == "Waiting":
            raise LeftError

    with pytest.raises(LeftError):
        call(note, order, "left", tmp_path / "never", progress=leave)
    assert call(note, order, "next") is True
    # On Windows, a read that waits on standard input can hang the import of a library.
    assert call(standard_input)
    with pytest.raises(HatevizError, match="ask whoever runs hateviz to start it on the CPU"):
        call(fill_the_gpu)
    with pytest.raises(WorkspaceError, match="process stopped"):
        call(die)
    assert call(note, order, "again") is True


def test_slices_are_large_only_while_a_gpu_does_their_work(call, monkeypatch):
    monkeypatch.setenv("HATEVIZ_DEVICE", "cpu")
    monkeypatch.setenv("HATEVIZ_LETTERING", "true")
    monkeypatch.setattr(inference, "_on_gpu", {})

    def in_a_slice(key):
        posts = ((False, True), (True, True), (True, False))
        return [SLICE // weight(key, "short", photo, lettering=lettering) for photo, lettering in posts]

    call(standard_input, within=lambda: bulk("key"))
    assert in_a_slice("key") == [32, 1, 1]
    call(pretend_a_gpu, within=lambda: bulk("key"))
    assert (in_a_slice("key"), in_a_slice("other")) == ([512, 1, 30], [32, 1, 1])
    with bulk("key"):  # An endpoint, say, has become the active model.
        pass
    assert in_a_slice("key") == [32, 1, 1]
