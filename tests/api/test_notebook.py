import nbformat
import pytest
from nbclient import NotebookClient

from hateviz.core.settings import bundled

pytestmark = pytest.mark.slow


def test_the_example_notebook_runs_and_draws(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("HATEVIZ_ENCODERS", raising=False)
    docs = bundled("app.py").parent / "docs"
    notebook = nbformat.read(docs / "example.ipynb", as_version=4)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": docs}}).execute()

    def shown(call):
        (cell,) = (cell for cell in notebook.cells if cell.cell_type == "code" and call in cell.source)
        return cell.outputs[-1].data

    for model in ("fusion-seed0", "paper-attention"):
        drawn = shown(f'explain("{model}"')["text/html"]
        assert ("parasites</span>" in drawn, "Attention" in drawn, "Gates: " in drawn) == (True,) * 3
        assert "Photo gate" in shown(f'across_photos("{model}"')["image/svg+xml"]
    assert "fusion, mean of 2 seeds" in shown("evaluate_all")["text/html"]
    assert "BPSN" in shown("demo.groups")["text/html"]
    assert "<td>new-" in shown("worst-pairs")["text/html"]
    assert "<svg" in shown("demo.map")["image/svg+xml"]
    written = {path.name for path in tmp_path.glob("*/**/*")}
    assert written >= {"figure-2.pdf", "figures.tex", "README.md", "train.parquet"}
