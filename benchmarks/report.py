"""Keep a benchmark's result, and write its table into the docs."""

import json
import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "benchmarks" / "results"
WORK = ROOT / "benchmarks" / "work"
DEFAULT_DATA = ROOT.parent / "shared" / "data"


def save(name: str, result: Any) -> None:
    RESULTS.mkdir(exist_ok=True)
    text = json.dumps(result, indent=1, ensure_ascii=False)
    (RESULTS / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def load(name: str) -> Any:
    return json.loads((RESULTS / f"{name}.json").read_text(encoding="utf-8"))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def publish(page: str, name: str, markdown: str) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- /name -->` in a page, or add it at the end."""
    path = ROOT / page
    block = f"<!-- {name} -->\n{markdown.strip()}\n<!-- /{name} -->"
    marks = re.compile(f"<!-- {re.escape(name)} -->.*?<!-- /{re.escape(name)} -->", re.DOTALL)
    text, found = marks.subn(lambda _: block, path.read_text(encoding="utf-8"))
    if not found:
        text += f"\n## {name}\n\n{block}\n"
    path.write_text(text, encoding="utf-8")


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = model.group(1) if model else platform.processor() or platform.machine()
    return f"{os.cpu_count()} cores of {processor}, {platform.system()}, Python {platform.python_version()}"


def record(name: str, header: Sequence[str], rows: Sequence[Sequence[object]], flags: str = "") -> None:
    """Keep a table of timings, and write it into docs/performance.md with its command and hardware."""
    save(name, {"hardware": hardware(), "rows": [dict(zip(header, row, strict=True)) for row in rows]})
    command = f"python -m benchmarks.{name.partition('-')[0]} {flags}".strip()
    source = f"`{command}`, on {hardware()}."
    publish("docs/performance.md", name, f"{table(header, rows)}\n\n{source}")
