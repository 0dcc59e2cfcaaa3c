"""Time whole commands, process start included."""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import generated


def start(home: Path, *arguments: object, module: str = "hateviz") -> subprocess.Popen:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | {"HATEVIZ_HOME": str(home)}, stdout=subprocess.DEVNULL)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: int


def timed(home: Path, *arguments: object, module: str = "hateviz") -> Cost:
    started = time.perf_counter()
    _, status, usage = os.wait4(start(home, *arguments, module=module).pid, 0)
    if status:
        raise SystemExit(f"{module} {arguments} failed.")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024)


def write_table(
    folder: Path, count: int, *, photos: bool = True, words: list[str] = generated.WORDS, forum: bool = False
) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    pictures = generated.pictures() if photos else []
    for number, picture in enumerate(pictures):
        (folder / f"{number}.jpg").write_bytes(picture)
    posts = generated.posts(count, words=words)
    columns = ["id", "text", "label", "split", "forum", *["author", "time"] * forum, *["image"] * photos]
    with (folder / "posts.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, columns, extrasaction="ignore")
        table.writeheader()
        for number, post in enumerate(generated.as_a_forum(posts, count) if forum else posts):
            row = {"id": post.id, "text": post.text, "label": post.label, "split": post.split, **post.meta}
            in_raid = forum and generated.raid_text(number)
            image = f"{number % len(pictures)}.jpg" if photos and not in_raid else None
            table.writerow(row | {"time": post.time, "image": image})
    return folder / "posts.csv"
