"""Where things live: the workspace, the feature cache and the files that ship with the package."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent


def bundled(name: str) -> Path:
    """`app.py`, `pages`, `models` or `db`: inside the package in a wheel, beside it in a checkout."""
    in_wheel = _PACKAGE / "_bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent) / name


def home_folder() -> Path:
    return _folder("HATEVIZ_HOME", platformdirs.user_data_path("hateviz"))


def cache_folder() -> Path:
    return _folder("HATEVIZ_CACHE", platformdirs.user_cache_path("hateviz"))


def database_url() -> str | None:
    """Where the tables are, if not in the workspace's own SQLite file."""
    return os.environ.get("HATEVIZ_DATABASE_URL") or None


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()
