"""What the environment sets, and where the files that ship with the package are."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import AfterValidator, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from hateviz.core.errors import BadInputError

_PACKAGE = Path(__file__).resolve().parents[1]
_Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


class Settings(BaseSettings):
    """Each field is the variable `HATEVIZ_<FIELD>`. docs/guides/workspace.md describes them."""

    model_config = SettingsConfigDict(
        env_prefix="HATEVIZ_", env_ignore_empty=True, allow_inf_nan=False, frozen=True
    )

    home: _Folder = platformdirs.user_data_path("hateviz")
    database_url: str | None = None
    cache: _Folder = platformdirs.user_cache_path("hateviz")
    cache_gb: Annotated[float, Field(ge=0)] = 10
    encoders: _Folder | None = None
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    lettering: bool = True
    allowed_hosts: str = ""
    session_hours: Annotated[float, Field(gt=0, le=366 * 24)] = 12
    fetch_url: str = "https://raw.githubusercontent.com"
    debug: str = ""


def settings() -> Settings:
    """As the environment stands now: a command's flags set variables, so that its child processes follow."""
    return _read(tuple(os.environ.items()), Path().stat().st_ino)


@lru_cache(maxsize=4)
def _read(_environment: object, _current_folder: int) -> Settings:
    """Validation takes milliseconds, and one score asks several times."""
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0]).upper()
        raise BadInputError(f"HATEVIZ_{name} cannot be {fault['input']!r}. {fault['msg']}.") from None


def bundled(name: str) -> Path:
    """`app.py`, `pages`, `models` or `db`: inside the package in a wheel, beside it in a checkout."""
    in_wheel = _PACKAGE / "_bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent) / name
