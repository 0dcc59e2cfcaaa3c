"""Start this package's own Python processes."""

import os
import sys
from pathlib import Path

import hateviz


def command(module: str, *arguments: object) -> list[str]:
    """The command line that runs a module in a new Python process."""
    # -P keeps a stray torch.py or hateviz folder in the user's current folder from being imported.
    return [sys.executable, "-P", "-m", module, *map(str, arguments)]


def environment(**extra: str) -> dict[str, str]:
    """This process's variables, such that a child finds hateviz even in a checkout that is not installed."""
    root = Path(hateviz.__file__).resolve().parent.parent
    variables = os.environ | extra
    if (root / "pyproject.toml").exists():
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(root), variables.get("PYTHONPATH")]))
    return variables
