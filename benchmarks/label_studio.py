"""A local Label Studio to measure against. It has an environment of its own, and reaches only loopback."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.report import WORK
from tests.serving import free_port

VERSION = "1.23.2"
_FOLDER = WORK / "label-studio"
_USER, _PASSWORD = "benchmark@localhost.test", "a local password"
_QUIET = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
}


@dataclass(frozen=True)
class LabelStudio:
    url: str
    api: httpx.Client

    def project(self, config: str) -> int:
        made = self.api.post("/api/projects", json={"title": secrets.token_hex(4), "label_config": config})
        return made.raise_for_status().json()["id"]

    def load(self, project: int, tasks: Path) -> None:
        with tasks.open("rb") as file:
            self.api.post(f"/api/projects/{project}/import", files={"file": file}).raise_for_status()

    def export(self, project: int) -> bytes:
        asked = {"exportType": "JSON", "download_all_tasks": "true"}
        return self.api.get(f"/api/projects/{project}/export", params=asked).raise_for_status().content

    def sign_in(self, page) -> None:
        # Its tips view would ask GitHub for a file.
        page.context.route("**/heidi-tips*", lambda route: route.abort())
        page.goto(f"{self.url}/user/login")
        page.fill("[name=email]", _USER)
        page.fill("[name=password]", _PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "/user/login" not in url)


def install() -> Path:
    program = _FOLDER / "venv" / "bin" / "label-studio"
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", _FOLDER / "venv"], check=True)
        subprocess.run(
            [program.with_name("pip"), "install", "--quiet", f"label-studio=={VERSION}"], check=True
        )
    return program


@contextmanager
def label_studio() -> Iterator[LabelStudio]:
    port, token = free_port(), "0" * 40
    command = [install(), "start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(port)]
    command += [
        "--data-dir",
        _FOLDER / "data",
        "--username",
        _USER,
        "--password",
        _PASSWORD,
        "--user-token",
        token,
    ]
    url = f"http://127.0.0.1:{port}"
    # Anything else that it sends out goes to its own port as a proxy, and fails there.
    proxies = {
        name: url for scheme in ("http", "https") for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
    }
    environment = os.environ | _QUIET | proxies | {"no_proxy": "", "NO_PROXY": ""}
    with (_FOLDER / "log").open("wb") as log:
        process = subprocess.Popen(
            [*command, "--enable-legacy-api-token"], env=environment, stdout=log, stderr=log
        )
    try:
        with httpx.Client(
            base_url=url, headers={"Authorization": f"Token {token}"}, timeout=1800, trust_env=False
        ) as api:
            while not _answers(api):
                if process.poll() is not None:
                    raise SystemExit(f"Label Studio stopped. See {_FOLDER / 'log'}.")
                time.sleep(1)
            yield LabelStudio(url, api)
    finally:
        process.terminate()
        process.wait()


def _answers(api: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return api.get("/health").is_success
    return False


if __name__ == "__main__":
    with label_studio() as started:
        print(f"Label Studio {VERSION} is installed, and answered at {started.url}.")
