import re
import subprocess
import sys

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from hateviz.accounts.access import add_account, add_token, revoke_token
from hateviz.core.posts import Post
from hateviz.core.roles import Role
from hateviz.core.settings import bundled
from hateviz.database.workspace import OpenWorkspace
from hateviz.review.store.team import reviewers_of
from hateviz.web.http.files import ASSETS
from hateviz.web.http.server import ROUTES
from hateviz.web.navigation import HOME, SCREENS
from tests.serving import SERVE, Server, free_port
from tests.support import png, put

PASSWORD = "a long password"
RANKS = [None, "reviewer", "lead", "admin"]
# Written out, so that a new route or a changed role has to be thought about here too.
OPEN = {"/sign-in", "/sign-out", "/healthz", "/$discovery/rest"}
LEAD = {"/downloads/{token}", "/analyse", "/slices", "/health", "/compare", "/models", "/data", "/team"}
LEAD |= {f"/api/v1/datasets/{{dataset:path}}/{name}" for name in ("posts", "decisions")}
COMPLAINTS = {
    f"/api/v1/datasets/{{dataset:path}}/posts/{{post:path}}/{name}" for name in ("reports", "appeals")
}
LEAD |= COMPLAINTS
LEAD |= {"/api/v1/datasets/{dataset:path}/posts/{post_id:path}"}
LEAD |= {"/overview", "/prevalence", "/api/cases"}
STREAMLIT = {
    "/": 200,
    "/_stcore/health": 200,
    "/_stcore/host-config": 200,
    "/media/x.png": 404,
    "/favicon.png": 200,
    "/component/x": 404,
    # Streamlit answers any other path with its page.
    "/static/x.js": 200,
    "/other": 200,
}
UPLOAD = "/_stcore/upload_file/a/b"
# What an admitted request gets. Its body is {}, and each parameter in its path is "x".
ADMITTED = {f"/{name}": 200 for name in SCREENS} | STREAMLIT
ADMITTED |= {"/sign-in": 200, "/healthz": 200, "/api/me": 200, "/api/v1/openapi.json": 200}
ADMITTED |= {"/sign-out": 303, f"/{HOME}": 303, "/prevalence": 303, "/$discovery/rest": 200}
# Streamlit refuses an upload that lacks its own token.
ADMITTED |= {UPLOAD: 403} | dict.fromkeys(COMPLAINTS, 404)


def start(folder, roles, command=SERVE):
    with OpenWorkspace(folder / "home") as workspace:
        put(workspace, [Post("a", "text", workspace.photos.add(png()))])
        for role in roles:
            add_account(workspace, str(role), role, PASSWORD)
        with Server(workspace.folder, command) as server:
            yield workspace, server


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    yield from start(tmp_path_factory.mktemp("team"), list(Role))


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        str(bundled("app.py")),
        "--server.headless=true",
        "--server.port",
    ]
    yield from start(tmp_path_factory.mktemp("alone"), [], command)


def signed_in(server, role):
    client = server.client()
    if role:
        assert client.post("/sign-in", data={"name": role, "password": PASSWORD}).status_code == 303
    return client


def opens_socket(server, **headers):
    try:
        with connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", additional_headers=headers, proxy=None):
            return True
    except InvalidStatus:
        return False


@pytest.mark.parametrize("role", RANKS)
def test_every_route_and_page_answers_only_its_roles(team, role):
    server = team[1]
    targets = [(method, route.path) for route in ROUTES for method in route.methods - {"HEAD"}]
    targets += [("GET", path) for path in (*(f"/{name}" for name in SCREENS), *STREAMLIT)]
    targets.append(("PUT", UPLOAD))
    targets.remove(("POST", "/sign-in"))
    cookie = "; ".join(f"{name}={value}" for name, value in signed_in(server, role).cookies.items())
    found, expected = {}, {}
    with server.client(headers={"cookie": cookie}) as client:
        assert opens_socket(server, cookie=cookie) == bool(role)
        for method, path in sorted(targets, key=lambda target: target[1] == "/sign-out"):
            found[method, path] = client.request(method, re.sub(r"{.*?}", "x", path), json={}).status_code
            needed = None if path in OPEN else "lead" if path in LEAD else "reviewer"
            if RANKS.index(role) < RANKS.index(needed):
                # Google answers 403 to a request with no key.
                expected[method, path] = 403 if role or path.startswith("/v1alpha1/") else 401
            else:
                # Any other route finds the body empty, or nothing named "x".
                expected[method, path] = ADMITTED.get(path, 400 if method == "POST" else 404)
    assert found == expected


def test_a_deep_link_survives_signing_in_but_cannot_lead_to_another_site(team):
    with team[1].client() as client:
        asked = client.get("/review?dataset=d", headers={"accept": "text/html"})
        assert asked.headers["location"] == "/sign-in?next=%2Freview%3Fdataset%3Dd"
        for given, taken in (
            ("/review?dataset=d", "/review?dataset=d"),
            ("//a.test", "/"),
            ("/\\a.test", "/"),
            ("/\t/a.test", "/"),
        ):
            answer = client.post("/sign-in", data={"name": "lead", "password": PASSWORD, "next": given})
            assert answer.headers["location"] == taken
        assert "HttpOnly" in answer.headers["set-cookie"]


def test_signing_out_ends_every_sign_in_of_that_browser_and_no_other(team):
    browser, elsewhere, cookies = team[1].client(), signed_in(team[1], "lead"), []

    def names():
        return [team[1].client(cookies=each).get("/api/me").json().get("name") for each in cookies]

    for name in ("admin", "lead", "LEAD", "Lead"):
        browser.post("/sign-in", data={"name": name, "password": PASSWORD})
        cookies.append(dict(browser.cookies))
    assert names() == [None, "lead", "lead", "lead"]
    browser.post("/sign-out")
    assert names() == [None] * 4
    assert elsewhere.get("/api/me").json()["name"] == "lead"


def test_a_person_is_refused_with_a_page_and_a_program_with_json(team):
    html = {"accept": "text/html,*/*"}
    for role, path, status in (("reviewer", "/team", 403), ("lead", "/downloads/expired", 404)):
        client = signed_in(team[1], role)
        shown = client.get(path, headers=html)
        assert (shown.status_code, '<a href="/">' in shown.text) == (status, True)
        assert client.get(path).json()["error"] in shown.text
    assert "error" in client.get("/api/v1/datasets/gone/decisions", headers=html).json()


def test_failed_sign_ins_are_limited(team):
    add_account(team[0], "Target", Role.REVIEWER, PASSWORD)
    with team[1].client() as client:
        tries = [
            client.post("/sign-in", data={"name": name, "password": word}).status_code
            for name, word in zip(["Target", "TARGET"] * 3, (*"abcde", PASSWORD), strict=True)
        ]
    assert tries == [401] * 5 + [429]


def test_the_server_grants_the_deepest_stack_that_the_desk_asks_for(alone):
    most = int(re.search(r"const MOST = (\d+)", (ASSETS / "review" / "supply.js").read_text())[1])
    asked = {"dataset": "d", "queue": "all", "want": most, "holding": [f"p{at}" for at in range(10 * most)]}
    answer = alone[1].client().post("/api/review/next", json=asked, headers={"x-hateviz-reviewer": "Ana"})
    assert [card["id"] for card in answer.json()["cards"]] == ["a"]


def test_a_token_acts_as_its_owner_until_it_is_revoked(team):
    workspace, server = team
    with server.client(
        headers={"authorization": f"Bearer {add_token(workspace, 'reviewer', 'script')}"}
    ) as client:
        vote = {
            "id": "decision-1",
            "dataset": "d",
            "post": "a",
            "action": "vote",
            "label": 1,
            "reviewer": "admin",
        }
        ruling = vote | {"id": "decision-2", "action": "adjudicate"}
        answer = client.post(
            "/api/review/decisions", json={"decisions": [vote, ruling, {"id": "broken"}]}
        ).json()
        assert answer["stored"] == ["decision-1"]
        assert {each["id"] for each in answer["refused"]} == {"decision-2", "broken"}
        assert reviewers_of(workspace.posts("d")) == ["reviewer"]
        assert client.post("/api/review/next", json={"dataset": "d", "queue": "disputes"}).status_code == 403
        revoke_token(workspace, "reviewer", "script")
        assert client.get("/api/me").status_code == 401


@pytest.mark.parametrize(
    "headers", [{"host": "rebound.test"}, {"origin": "http://other.test"}, {"sec-fetch-site": "cross-site"}]
)
def test_other_hosts_and_origins_are_refused(team, alone, headers):
    for client in (signed_in(team[1], "admin"), alone[1].client()):
        assert client.get("/api/me").status_code == 200
        assert client.get("/api/me", headers=headers).status_code == 403


@pytest.mark.parametrize("header", ["x-forwarded-for", "x-forwarded-host", "forwarded", "via", "x-real-ip"])
def test_without_accounts_a_proxied_request_is_refused(alone, header):
    assert alone[1].client().get("/", headers={header: "127.0.0.1"}).status_code == 403
    assert not opens_socket(alone[1], **{header: "127.0.0.1"})
    assert opens_socket(alone[1])


def test_without_accounts_no_other_address_is_listened_on(workspace):
    # An address reserved for documentation, which no machine has: even a broken check could not bind it.
    ran = subprocess.run(
        [*SERVE, str(free_port()), "--host", "192.0.2.1"], capture_output=True, text=True, timeout=120
    )
    assert ran.returncode == 1
    assert "no accounts" in ran.stderr


def test_the_web_process_never_imports_torch():
    code = """
import importlib, pkgutil, sys, hateviz.web
for module in pkgutil.walk_packages(hateviz.web.__path__, "hateviz.web."):
    importlib.import_module(module.name)
sys.exit("torch" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], timeout=120).returncode == 0
