"""What earlier releases stored still opens, whole. What a later one stored is refused, untouched."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

import hateviz
from hateviz.accounts.access import sign_in
from hateviz.audit.sample import waiting_audit
from hateviz.core.errors import BadCheckpointError, WorkspaceError
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Post
from hateviz.core.roles import Person, Role
from hateviz.core.settings import bundled
from hateviz.database.decisions import history
from hateviz.database.engine import Database
from hateviz.database.posts.groups import all_groups
from hateviz.database.workspace import OpenWorkspace
from hateviz.importing.importer import import_posts
from hateviz.live.feed import read_feed
from hateviz.models.attributes import assignments
from hateviz.models.catalogue import get_model
from hateviz.models.scoring import scoring_job
from hateviz.promotion.cases import list_cases
from hateviz.promotion.store import scores_of_cases
from hateviz.review.deciding import IncomingDecision, submit
from hateviz.review.queues import count_waiting
from hateviz.review.schemes import scheme_of
from hateviz.review.store.checks import check_labels
from hateviz.review.store.team import guideline_versions
from hateviz.review.watching import list_terms
from hateviz.upkeep.backups import restore
from hateviz.upkeep.maintenance import check
from tests.support import decide, decision, put

STORED = Path(__file__).parent / "stored"
# What the sample's model gave when the sample was made.
SCORES = {"1": 0.99992, "2": 0.70678}


def only(*formats):
    files = [STORED / f"format-{number}.zip" for number in formats]
    return pytest.mark.parametrize("sample", files, indirect=True, ids=lambda file: file.stem)


@pytest.fixture(params=sorted(STORED.glob("*.zip")), ids=lambda file: file.stem)
def sample(request, tmp_path, monkeypatch):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    monkeypatch.setenv("HATEVIZ_ENCODERS", str(tmp_path / "encoders"))
    monkeypatch.setenv("HATEVIZ_PRECISION", "float32")
    return tmp_path


def assert_posts_are_whole(workspace):
    source = workspace.posts("d")
    first, second = source.all()
    assert (first.post.label, first.original_label, first.post.details, first.post.meta) == (
        1,
        0,
        {"threat": 1},
        {"forum": "a"},
    )
    assert (second.post.text, second.post.split) == ("kind garden music 🙂", "test")
    assert [(past.decision.reviewer, past.decision.reason) for past in history(source, "1")] == [
        ("Ana", "quoted")
    ]
    assert source.count(PostFilter(search="garden")) == 1
    assert [(each.name, each.kind, each.key) for each in scheme_of(source).questions] == [
        ("threat", "yes-no", "2")
    ]
    assert history(source, "1")[0].decision.answers == {"threat": 1}
    found = check(workspace)
    assert (found.faults, found.photos) == ([], 1)


@pytest.mark.parametrize("folder", ["workspace", "restored"])
def test_a_workspace_and_its_backup_open(sample, folder):
    restore(sample / "backup.zip", sample / "restored")
    with OpenWorkspace(sample / folder) as workspace:
        assert_posts_are_whole(workspace)
        source = workspace.posts("d")
        assert {each.post.id: each.score for each in source.all(PostFilter(model="kept"))} == pytest.approx(
            SCORES, abs=1e-4
        )
        assert guideline_versions(source)[0].text == "Be fair."
        assert sign_in(workspace, "Ana", "a long password", "127.0.0.1")


@only(1)
def test_stored_posts_get_their_groups_and_authors(sample):
    text = "they should all go back where they came from"
    with closing(sqlite3.connect(sample / "workspace" / "hateviz.sqlite")) as connection, connection:
        connection.execute("UPDATE revisions SET photo = NULL, text = ? || ' #' || id", (text,))
        connection.execute("""UPDATE posts SET meta = '{"author":"bo"}'""")
    with OpenWorkspace(sample / "workspace") as workspace:
        source = workspace.posts("d")
        assert [len(ids) for ids in all_groups(source)] == [source.dataset.size]
        assert source.count(PostFilter(author="bo")) == source.dataset.size


def move_to_postgresql(file, url):
    """In the format that the file has."""
    old, new, tables = Database(file), Database(url), sa.MetaData()
    with old.read() as reading, new.write() as writing:
        config = Config(attributes={"connection": writing})
        config.set_main_option("script_location", str(bundled("db")))
        command.upgrade(config, reading.scalar(sa.text("SELECT version_num FROM alembic_version")))
        tables.reflect(writing)
        for table in tables.sorted_tables:
            stored = sa.Table(table.name, sa.MetaData(), autoload_with=reading, resolve_fks=False)
            writing.execute(table.delete())
            for row in reading.execute(stored.select()).mappings():
                writing.execute(table.insert(), dict(row))
    old.close()
    new.close()


@only(2)
def test_a_workspace_on_postgresql_opens(sample, postgres_url):
    file = sample / "workspace" / "hateviz.sqlite"
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE datasets SET detail_labels = '[\"kind\"]' WHERE name = 'team'")
        connection.execute("UPDATE posts SET details = '{\"kind\":1}' WHERE answers <> '{}'")
        connection.execute(
            "INSERT INTO tombstones VALUES (1, 1, 'gone', 'key', NULL, 'Ana', '', '2026-01-01 00:00:00')"
        )
    move_to_postgresql(file, postgres_url)
    with OpenWorkspace(sample / "workspace", postgres_url) as workspace:
        assert_posts_are_whole(workspace)
        whole = {"kind (yes or no)": 1, "kind": "threat", "why": [[2, 6]]}
        assert workspace.posts("team").get("t1").post.answers == whole
        assert {each.post_id for each, _ in read_feed(workspace, "d").entries} == {"1", "gone"}


@only(1, 2)
def test_a_job_stored_under_its_functions_path_gets_its_kinds_name(sample):
    with closing(sqlite3.connect(sample / "workspace" / "hateviz.sqlite")) as connection, connection:
        connection.execute(
            "INSERT INTO jobs (kind, title, owner, arguments, state, stage, done, live, result, error, "
            "cancel_asked, created_at, updated_at) VALUES ('scoring:scoring_job', 'Stored', 'Ana', ?, "
            "'cancelled', '', 0, '{}', '{}', '', 0, '2026-01-01 00:00:00', '2026-01-01 00:00:00')",
            [json.dumps({"kwargs": {"model": "gone"}})],
        )
    with OpenWorkspace(sample / "workspace") as workspace:
        assert scoring_job.latest(workspace, model="gone").title == "Stored"


def test_an_export_imports(sample):
    with OpenWorkspace(sample / "empty") as workspace:
        import_posts(workspace, sample / "export" / "d.jsonl", "d")
        assert_posts_are_whole(workspace)


def test_a_checkpoint_gives_its_old_scores(sample):
    photo = next((sample / "workspace" / "photos").glob("*/*"))
    found = hateviz.load(sample / "checkpoint", "cpu").score(
        ["the zorbs are vermin", "kind garden music 🙂"], [photo, None]
    )
    assert found == pytest.approx(list(SCORES.values()), abs=5e-3)


@only(2)
def test_a_tuned_and_continued_checkpoint_gives_its_old_scores(sample):
    photo = next((sample / "workspace" / "photos").glob("*/*"))
    found = hateviz.load(sample / "checkpoint-2", "cpu").score(
        ["the zorbs are vermin", "kind garden music 🙂", "music blue the saw today"], [photo, None, None]
    )
    assert found == pytest.approx([0.92193, 0.52535, 0.50120], abs=2e-3)


@only(2)
def test_a_checkpoint_with_a_net_for_other_languages_gives_its_old_scores(sample):
    found = hateviz.load(STORED / "checkpoint-3", "cpu").score(
        ["the zorbs are vermin", "Me gustan mucho mis vecinos", "Ich gehe heute in den Garten"]
    )
    assert found == pytest.approx([0.8781, 0.91208, 0.12569], abs=2e-3)


@only(2)
def test_answers_tags_threads_outside_scores_and_the_audit_sample_open(sample):
    restore(sample / "backup.zip", sample / "restored")
    for folder in ("workspace", "restored", "empty"):
        with hateviz.Workspace(sample / folder) as workspace:
            if folder == "empty":
                workspace.import_posts(sample / "export" / "team.jsonl", "team")
            post = workspace.posts("team").set_index("id").loc["t1"]
            assert (post.label, post.tags, post.parent_id) == (1, ["sarcasm"], "t0")
            assert post.answers == {"kind": "threat", "why": [[2, 6]]}
    with OpenWorkspace(sample / "workspace") as workspace:
        source = workspace.posts("team")
        assert [each.score for each in source.all(PostFilter(model="outside"))][:3] == [0, 0.1, 0.2]
        assert waiting_audit(workspace, source, 2)[:2] == ["t8", "t9"]


@only(2)
def test_detail_labels_join_a_scheme_that_has_their_name_and_an_old_outbox_finds_them(sample):
    with closing(sqlite3.connect(sample / "workspace" / "hateviz.sqlite")) as connection, connection:
        (team,) = connection.execute("SELECT id FROM datasets WHERE name = 'team'").fetchone()
        connection.execute("UPDATE datasets SET detail_labels = ? WHERE id = ?", ('["TR","kind"]', team))
        for table in ("posts", "decisions"):
            change = f"UPDATE {table} SET details = ? WHERE dataset_id = ? AND label = 1"
            connection.execute(change, ('{"TR":0,"kind":1}', team))
    with OpenWorkspace(sample / "workspace") as workspace:
        source = workspace.posts("team")
        names = [each.name for each in scheme_of(source).questions]
        assert names == ["kind", "groups", "severity", "why", "TR", "kind (yes or no)"]
        whole = {"TR": 0, "kind (yes or no)": 1, "kind": "threat", "why": [[2, 6]]}
        assert source.get("t1").post.answers == history(source, "t1")[0].decision.answers == whole
        waiting = {"id": "in-an-outbox", "dataset": "team", "post": "t5", "action": "vote", "label": 1}
        said = {"details": {"TR": 1, "kind": 0}, "answers": {"kind": "threat"}, "scheme_version": 1}
        assert not submit(
            workspace, Person("Ana", Role.REVIEWER), [IncomingDecision(**waiting, **said)]
        ).refused
        assert source.get("t5").post.answers == {"TR": 1, "kind (yes or no)": 0, "kind": "threat"}


@only(1, 2)
def test_a_detail_label_that_a_second_vote_dropped_does_not_come_back(sample):
    with closing(sqlite3.connect(sample / "workspace" / "hateviz.sqlite")) as connection, connection:
        connection.execute("CREATE TEMP TABLE again AS SELECT * FROM decisions ORDER BY sequence LIMIT 1")
        connection.execute("UPDATE again SET sequence = 999, id = 'again', details = '{}'")
        connection.execute("INSERT INTO decisions SELECT * FROM again")
    with OpenWorkspace(sample / "workspace") as workspace:
        assert decide(workspace, "1", decision("Ben", 1)).post.answers == {}


@only(3)
def test_cases_open_answers_and_a_cursor_of_the_feed_open(sample):
    restore(sample / "backup.zip", sample / "restored")
    for folder in ("workspace", "restored"):
        with OpenWorkspace(sample / folder) as workspace:
            assert [(case.text, case.label, bool(case.photo)) for case in list_cases(workspace)] == [
                ("the zorbs are vermin", 1, True),
                ("I hate women, they are all stupid and worthless.", 1, False),
            ]
            assert len(scores_of_cases(workspace.db, get_model(workspace, "kept"))) == 2
            assert workspace.posts("team").get("t1").post.answers == {"joke": 0}
    cursor = json.loads((sample / "export" / "team.jsonl.manifest.json").read_text())["cursor"]
    with OpenWorkspace(sample / "workspace") as workspace:
        changes = [(each.post_id, each.action) for each, _ in read_feed(workspace, "team", cursor).entries]
        assert changes == [("t2", "relabel"), ("t3", "purge")]


@only(3)
def test_an_export_and_the_changes_since_it_import(sample):
    with OpenWorkspace(sample / "empty") as workspace:
        for name in ("team.jsonl", "team-since.jsonl"):
            import_posts(workspace, sample / "export" / name, "team")
        source = workspace.posts("team")
        assert (source.get("t1").post.answers, source.get("t2").post.label) == ({"joke": 0}, 1)


@only(3)
def test_a_checkpoint_whose_photo_steers_the_words_gives_its_old_scores(sample):
    photo = next((sample / "workspace" / "photos").glob("*/*"))
    found = hateviz.load(sample / "checkpoint-steered", "cpu").score(
        ["the zorbs are vermin", "kind garden music 🙂", "kind garden music 🙂"], [photo, None, photo]
    )
    assert found == pytest.approx([1.0, 0.12161, 0.03749], abs=2e-3)


@only(4)
@pytest.mark.parametrize("folder", ["workspace", "restored"])
def test_groups_terms_appeals_checks_attributes_and_a_python_model_open(sample, folder):
    restore(sample / "backup.zip", sample / "restored")
    with OpenWorkspace(sample / folder) as workspace:
        put(workspace, [Post("r3", "they should all go back where they came from #3")], "week")
        source = workspace.posts("week")
        assert [sorted(ids) for ids in all_groups(source)] == [["r0", "r1", "r2", "r3"]]
        assert [(each.term, each.posts) for each in list_terms(source)] == [("glorp", 1)]
        assert count_waiting(workspace, source.dataset, "reports") == 1
        assert check_labels(source) == {"ruled": 0}
        assert assignments(workspace)["THREAT"].model.name == "kept"
    with hateviz.Workspace(sample / folder) as workspace:
        workspace.add_python(f"py:{sample / 'own.py'}:predict", "own")
        assert workspace.score("own", "week").score.tolist() == pytest.approx([0.9, 0.9, 0.9, 0.1, 0.1, 0.9])


@only(4)
def test_a_published_set_imports(sample):
    with hateviz.Workspace(sample / "empty") as workspace:
        workspace.import_posts(sample / "export" / "published", "week")
        assert workspace.posts("week").set_index("id").label.dropna().to_dict() == {"r0": 1, "ruled": 0}


def test_newer_formats_are_refused_untouched(sample):
    file = sample / "workspace" / "hateviz.sqlite"
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = file.read_bytes()
    with pytest.raises(WorkspaceError, match="newer"):
        OpenWorkspace(sample / "workspace")
    assert file.read_bytes() == before

    manifest = sample / "checkpoint" / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 9999}))
    with pytest.raises(BadCheckpointError, match="newer"):
        hateviz.load(sample / "checkpoint")
