import os
import shutil
import subprocess
import sys
import threading

import pytest

from hateviz.core.errors import BadInputError
from hateviz.core.settings import settings
from hateviz.ml.encoders import cache

KEYS = [cache.text_key(str(number)) for number in range(1200)]


def bytes_on_disk():
    return b"".join(path.read_bytes() for path in settings().cache.iterdir())


def test_entries_come_back_in_their_own_space_only():
    entries = {key: key * 2 for key in KEYS} | {KEYS[0]: b""}
    cache.put("a", entries)
    assert cache.get("a", KEYS) == entries
    assert cache.get("b", KEYS) == {}


def test_writing_behind_does_not_hold_up_the_caller_and_loses_nothing(monkeypatch):
    go, real = threading.Event(), cache._put
    monkeypatch.setattr(cache, "_put", lambda rows: go.wait(60) and real(rows))
    with cache.writing_behind():
        cache.put("a", {KEYS[0]: b"first"})
        assert not cache.cache_file().exists()
        go.set()
        assert cache.get("a", KEYS) == {KEYS[0]: b"first"}
        cache.put("b", {KEYS[1]: b"part"})
        cache.note_parts([(KEYS[2], KEYS[1])])
    assert cache.forget(["2"]) == 1


def test_the_folder_may_be_deleted():
    cache.put("a", {KEYS[0]: b"old"})
    shutil.rmtree(settings().cache)
    assert cache.get("a", KEYS[:1]) == {}
    cache.put("a", {KEYS[0]: b"new"})
    assert cache.get("a", KEYS[:1]) == {KEYS[0]: b"new"}


def test_a_damaged_file_is_replaced():
    cache.put("a", {KEYS[0]: b"old"})
    next(settings().cache.glob("*.sqlite")).write_bytes(b"not a database" * 100)
    assert cache.get("a", KEYS[:1]) == {}
    cache.put("a", {KEYS[0]: b"new"})
    assert cache.get("a", KEYS[:1]) == {KEYS[0]: b"new"}


def test_a_cache_that_cannot_be_written_only_warns(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HATEVIZ_CACHE", str(tmp_path / "file" / "cache"))
    cache.put("a", {KEYS[0]: b"value"})
    assert cache.get("a", KEYS[:1]) == {}
    assert "could not be used" in caplog.text


def test_the_cap_drops_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setenv("HATEVIZ_CACHE_GB", "0.001")
    monkeypatch.setattr(cache, "_today", lambda: 1)
    cache.put("a", {key: os.urandom(8000) for key in KEYS[:100]})
    monkeypatch.setattr(cache, "_today", lambda: 2)
    assert len(cache.get("a", KEYS[:10])) == 10
    cache.put("a", {key: os.urandom(8000) for key in KEYS[100:160]})
    kept = set(cache.get("a", KEYS))
    assert kept >= {*KEYS[:10], *KEYS[100:160]}
    assert KEYS[10] not in kept
    assert len(bytes_on_disk()) <= 1_000_000


@pytest.mark.parametrize("setting", ["lots", "-1", "nan"])
def test_a_wrong_cap_is_named(monkeypatch, setting):
    monkeypatch.setenv("HATEVIZ_CACHE_GB", setting)
    with pytest.raises(BadInputError, match="HATEVIZ_CACHE_GB"):
        cache.put("a", {})


def test_forget_erases_the_bytes_from_every_space():
    text, photo, other = cache.text_key("secret"), cache.photo_key("ab12"), cache.text_key("other")
    cache.put("words", {text: b"SECRET" * 5000, other: b"kept"})
    cache.put("sentence", {text: b"SECRET"})
    cache.put("photo", {photo: b"SECRET"})
    assert b"SECRET" in bytes_on_disk()
    assert cache.forget(texts=["secret"], photo_digests=["ab12"]) == 3
    assert b"SECRET" not in bytes_on_disk()
    assert cache.get("words", [text, other]) == {other: b"kept"}


def test_processes_that_start_together_lose_nothing():
    script = (
        "import sys; from hateviz.ml.encoders import cache\n"
        "for n in range(int(sys.argv[1]), 90, 3): cache.put('a', {cache.text_key(str(n)): b'x'})\n"
        "assert 'torch' not in sys.modules"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, str(first)]) for first in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert set(cache.get("a", KEYS)) == set(KEYS[:90])
