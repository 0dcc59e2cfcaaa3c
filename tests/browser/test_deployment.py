"""The app as docs/guides/deployment.md sets it up for a team."""

import re
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from hateviz.accounts.access import add_account, add_token
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Post
from hateviz.core.roles import Role
from hateviz.database.workspace import OpenWorkspace
from hateviz.models.adding import add_endpoint
from hateviz.models.catalogue import add_checkpoint, promote
from tests.browser.driving import PASSWORD, PATIENCE_MS, all_saved, decide, on_screen, press, sign_in, visit
from tests.serving import Server, free_port
from tests.support import eventually, png, put

MANUAL = Path(__file__).parents[2] / "docs" / "guides" / "deployment.md"
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
HOST = "hateviz.example.org"


@contextmanager
def nginx(folder, server):
    """The manual's block, with this test's addresses and files. Gives its port."""
    (block,) = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    port = free_port()
    for given, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl": str(folder),
        "/var/log/nginx": str(folder),
        "127.0.0.1:8501": f"127.0.0.1:{server.port}",
    }.items():
        assert given in block
        block = block.replace(given, ours)
    certificate = (
        f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={HOST} -keyout hateviz.key -out hateviz.pem"
    )
    subprocess.run(certificate.split(), cwd=folder, check=True, capture_output=True)
    paths = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}\n"
        f"http {{ access_log {folder}/access.log; error_log {folder}/error.log; {paths}\n{block}}}"
    )

    def listens():
        assert proxy.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"]) as proxy:
        try:
            eventually(listens)
            yield port
        finally:
            proxy.terminate()


@pytest.fixture
def new_tab(browser):
    """Each is in a browser profile of its own."""
    with ExitStack() as stack:

        def opened():
            context = stack.enter_context(browser.new_context(ignore_https_errors=True))
            context.set_default_timeout(PATIENCE_MS)
            return context.new_page()

        yield opened


@pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="nginx or openssl is absent")
def test_a_reviewer_signs_in_and_decides_behind_nginx_with_tls(workspace, new_tab, tmp_path):
    put(workspace, [Post(name, f"post {name}", workspace.photos.add(png())) for name in "abc"])
    add_account(workspace, "Ana", Role.REVIEWER, PASSWORD)
    with Server(workspace.folder, HATEVIZ_ALLOWED_HOSTS=HOST) as server, nginx(tmp_path, server) as port:
        page, url, sockets = new_tab(), f"https://127.0.0.1:{port}", []
        page.on("websocket", lambda opened: sockets.append(opened.url))
        page.goto(f"{url}/review?dataset=d&queue=all")
        sign_in(page, "Ana")
        assert [decide(page, key) for key in "10"] == ["a", "b"]
        all_saved(page)
        page.wait_for_function(
            "[...document.querySelectorAll('[data-post-id] img')].some(i => i.naturalWidth)"
        )
        assert [each.post.label for each in workspace.posts("d").all()] == [1, 0, None]
        assert page.url.startswith(f"{url}/review")
        assert sockets == [f"wss://127.0.0.1:{port}/_stcore/stream"]
        (cookie,) = [each for each in page.context.cookies() if each["name"].startswith("hateviz_session")]
        assert (cookie["secure"], cookie["httpOnly"]) == (True, True)
        visit(page, f"{url}/account")
        press(page, "Sign out")
        page.wait_for_url(f"{url}/sign-in")
        # The tests' browser resolves no name, so the manual's host name is sent by hand.
        with httpx.Client(base_url=url, verify=False, trust_env=False, timeout=120) as client:
            answers = [client.get("/healthz", headers={"host": host}) for host in (HOST, "other.test")]
        assert [answer.status_code for answer in answers] == [200, 403]


@pytest.mark.slow
@pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="nginx or openssl is absent")
def test_behind_nginx_a_key_in_the_address_works_and_reaches_no_log(workspace, endpoint, tmp_path):
    put(workspace, [Post("a", "text")])
    promote(workspace, add_endpoint(workspace, endpoint.url, "judge", "No hate.").model.name)
    add_account(workspace, "Ana", Role.REVIEWER, PASSWORD)
    token, path = add_token(workspace, "Ana", "forum"), "v1alpha1/comments:analyze"
    body = {"comment": {"text": "vermin"}, "requestedAttributes": {"IDENTITY_ATTACK": {}}}
    with (
        Server(workspace.folder) as server,
        nginx(tmp_path, server) as port,
        httpx.Client(params={"key": token}, verify=False, trust_env=False, timeout=120) as client,
    ):
        root = f"https://127.0.0.1:{port}/"
        assert client.get(f"{root}$discovery/rest").json()["rootUrl"] == root
        assert "attributeScores" in client.post(root + path, json=body).json()
        assert client.post(root.replace("https", "http") + path, json=body).status_code == 400
        # nginx quotes a request in its error log when the app is away.
        server.kill()
        for each in (path, "$discovery/rest", "v1/moderations"):
            assert client.post(root + each, json=body).status_code == 502
    logs = "".join(file.read_text() for file in tmp_path.glob("*.log"))
    assert (path in logs, token in logs) == (True, False)


def test_two_app_processes_on_one_postgresql_act_as_one(postgres_url, checkpoint, new_tab, tmp_path):
    ids = [f"p{number}" for number in range(30)]
    with OpenWorkspace(tmp_path / "home", postgres_url) as workspace, ExitStack() as stack:
        promote(workspace, add_checkpoint(workspace, checkpoint).name)
        put(workspace, [Post("other", "so that no demo is added")], "other")
        for name in ("Ana", "Ben"):
            add_account(workspace, name, Role.LEAD, PASSWORD)
        token = {"authorization": f"Bearer {add_token(workspace, 'Ana', 'pipeline')}"}
        servers = [
            stack.enter_context(Server(workspace.folder, HATEVIZ_DATABASE_URL=postgres_url)) for _ in "12"
        ]
        clients = [stack.enter_context(server.client(headers=token)) for server in servers]
        body = {"posts": [{"id": each, "text": f"garden {each}"} for each in ids]}
        answers = [client.post("/api/v1/datasets/d/posts", json=body).json() for client in clients]
        assert [{each["status"] for each in answer["results"]} for answer in answers] == [
            {"new"},
            {"unchanged"},
        ]

        pages = [new_tab(), new_tab()]
        for page, server, name in zip(pages, servers, ("Ana", "Ben"), strict=True):
            page.goto(f"{server.url}/review?dataset=d&queue=all")
            sign_in(page, name)
            on_screen(page)
        decided = [decide(page, "1") for _ in range(8) for page in pages]
        for page in pages:
            all_saved(page)
        feeds = [client.get("/api/v1/datasets/d/decisions").json()["decisions"] for client in clients]
        assert feeds[0] == feeds[1]
        assert sorted(each["post"] for each in feeds[0]) == sorted(set(decided)) == sorted(decided)
        eventually(lambda: all(each.score for each in workspace.posts("d").all(PostFilter(model="tiny"))))

        # A sign-in at one holds at the other, and so does signing out.
        visit(pages[0], f"{servers[1].url}/account")
        press(pages[0], "Sign out")
        pages[0].wait_for_url("**/sign-in")
        pages[0].goto(f"{servers[0].url}/account")
        expect(pages[0].get_by_label("Password")).to_be_visible()
