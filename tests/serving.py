"""The real app in a process of its own, on loopback."""

import os
import socket
import subprocess
import sys

import httpx

from tests.support import eventually

SERVE = [sys.executable, "-m", "hateviz", "serve", "--port"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    def __init__(self, home, command=SERVE, **environment):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = home.with_name(f"server-{self.port}.log")
        self._command = [*command, str(self.port)]
        self._environment = os.environ | {"HATEVIZ_HOME": str(home)} | environment

    def start(self):
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, env=self._environment, cwd=self.log.parent, stdout=log, stderr=log
            )
        eventually(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def client(self, **options):
        return httpx.Client(base_url=self.url, trust_env=False, timeout=120, **options)

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            with self.client() as client:
                return client.get("/healthz").is_success
        except httpx.TransportError:
            return False

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
