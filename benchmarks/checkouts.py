"""Run one benchmark on this checkout's hateviz and on another's."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import report
from benchmarks.runs import arguments


def side_by_side(script: str, purpose: str, measure: Callable[[Path], Any]) -> tuple[Any, dict[str, Any]]:
    """What `measure` finds here and, by its commit, in the checkout that `--against` names.

    Each runs in a new process of `script`, which comes here again and prints its result.
    """
    parser = arguments(purpose)
    parser.add_argument("--against", type=Path, help="another checkout of hateviz, to measure as well")
    parser.add_argument("--json", action="store_true", help="print the figures, and publish nothing")
    options = parser.parse_args()
    if options.json:
        print(json.dumps(measure(options.data)))
        sys.exit()

    def run(checkout: Path) -> Any:
        # The benchmarks are always this checkout's, and only the product is the other's.
        start = (
            "import runpy, sys, benchmarks; sys.path.insert(0, sys.argv.pop(1)); "
            "runpy.run_path(sys.argv.pop(1), run_name='__main__')"
        )
        command = [
            sys.executable,
            "-c",
            start,
            checkout.resolve(),
            script,
            "--json",
            "--data",
            options.data.resolve(),
        ]
        variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        return json.loads(subprocess.check_output(command, cwd=report.ROOT, env=variables))

    if not options.against:
        return run(report.ROOT), {}
    commit = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], cwd=options.against, text=True)
    return run(report.ROOT), {commit.strip(): run(options.against)}
