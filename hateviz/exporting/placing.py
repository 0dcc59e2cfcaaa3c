"""Put a finished export under its name. It replaces nothing but an earlier export."""

import json
import re
import shutil
import zipfile
from pathlib import Path

from hateviz.core.errors import BadInputError
from hateviz.core.photos import digest_of
from hateviz.core.progress import Progress
from hateviz.formats.writers.manifest import MANIFEST
from hateviz.formats.writers.records import ExportFolder

PHOTO_NAME = re.compile(r"[0-9a-f]{64}\.\w+")


def check_target(target: Path, *, is_file: bool) -> None:
    """An earlier export may be replaced. A folder that holds anything else may not."""
    if is_file:
        if target.exists() and not target.is_file():
            raise BadInputError(f"{target} is not a file. Give --out the name of the file to write.")
        target = target.with_name(f"{target.name}.photos")
    if not target.exists():
        return
    listed_files = _listed_files(target / MANIFEST)
    ours = {MANIFEST, *listed_files} if listed_files else set()
    inside = (path for path in target.rglob("*") if not path.is_dir() and not PHOTO_NAME.fullmatch(path.name))
    if not target.is_dir() or any(path.relative_to(target).as_posix() not in ours for path in inside):
        raise BadInputError(f"{target} exists and is not an earlier export. Choose another name.")


def check_card(folder: Path, card: str, manifest: str) -> None:
    """People write in their card, and an export must not take that from them."""
    if (folder / card).is_file() and digest_of(folder / card) != _listed_files(folder / manifest).get(card):
        raise BadInputError(
            f"{folder / card} was edited since it was exported. Move it away, or choose another name."
        )


def pack(folder: Path, archive: Path, progress: Progress) -> Path:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    with zipfile.ZipFile(archive, "w", compresslevel=1) as packed:
        for done, path in enumerate(files):
            progress("Packing", done, len(files))
            method = zipfile.ZIP_STORED if PHOTO_NAME.fullmatch(path.name) else zipfile.ZIP_DEFLATED
            packed.write(path, path.relative_to(folder), method)
            path.unlink()
    return archive


def move_files(out: ExportFolder, target: Path) -> None:
    """The main file moves last, so that whoever sees it finds its photos and manifest."""
    for path in sorted(out.folder.iterdir(), key=lambda path: path.name == out.name):
        if path.is_dir():
            replace_folder(path, target.with_name(path.name), out.folder.parent)
        else:
            path.replace(target.with_name(path.name))


def replace_folder(new: Path, target: Path, scratch: Path) -> None:
    if target.exists():
        shutil.move(target, scratch / "replaced")
    new.rename(target)


def _listed_files(manifest: Path) -> dict[str, str]:
    """The SHA-256 of each file of an earlier export. Empty if there is none."""
    try:
        return {name: file["sha256"] for name, file in json.loads(manifest.read_bytes())["files"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}
