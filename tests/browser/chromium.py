"""The Chromium on PATH, or else Playwright's own. Run as a module, this installs the latter if need be."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

ON_PATH = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def launched():
    with sync_playwright() as playwright:
        # No name resolves, so nothing that a page asks for can leave the machine.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=ON_PATH, args=[rules, "--no-proxy-server"])
        yield browser
        browser.close()


def install():
    if (
        subprocess.run([sys.executable, "-m", "playwright", "install", "--with-deps", "chromium"]).returncode
        == 0
    ):
        return
    if not shutil.which("apt-get"):
        sys.exit("Install Chromium, then run the tests again.")
    subprocess.run(["apt-get", "update"], check=True)
    subprocess.run(["apt-get", "install", "-y", "chromium"], check=True)


if __name__ == "__main__" and not ON_PATH:
    install()
