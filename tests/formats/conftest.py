import json

import pytest


@pytest.fixture
def imported(hateviz, workspace, tmp_path):
    """Import a path with flags, and give the command's outcome and the rows of a JSONL export."""

    def run(path, *flags):
        ran = hateviz("import", path, "--dataset", "d", "--json", *flags)
        out = tmp_path / "exported" / "rows.jsonl"
        exported = hateviz("export", "--dataset", "d", "--format", "jsonl", "--out", out)
        assert "did not expect" not in ran.err + exported.err
        return ran, [] if exported.code else [json.loads(line) for line in out.read_bytes().splitlines()]

    return run
