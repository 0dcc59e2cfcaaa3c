import os
import signal

import pytest

from hateviz.core.errors import BadInputError
from hateviz.core.posts import Photo, Post
from hateviz.ml.encoders.cache import cache_file, forget
from hateviz.ml.predictors.checkpoint import Checkpoint
from hateviz.models.catalogue import add_checkpoint, get_model
from hateviz.models.ray_engine import RayEngine, _predict, _tasks
from hateviz.models.scoring import score_dataset
from hateviz.models.store.scores import scores_of
from tests.support import put
from tests.tiny_models import tiny_posts

pytestmark = pytest.mark.slow

# Ray reads this on import. Without it, Ray swaps 127.0.0.1 for the machine's outward address.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
ray = pytest.importorskip("ray")


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    """Two nodes on loopback."""
    from ray.cluster_utils import Cluster

    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Even with statistics off, a head node asks the cloud's metadata address unless this file names a
    # provider.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HATEVIZ_CACHE", str(tmp_path / "cache"))
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 200_000_000}
    started = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    started.add_node(**node)
    yield started
    started.shutdown()


def test_a_bad_photo_costs_a_worker_only_its_post(checkpoint, tmp_path):
    (tmp_path / "damaged").write_bytes(b"no photo")
    bad = [Post(name, "kind", Photo(name, tmp_path / name)) for name in ("damaged", "gone")]
    posts, predictor = [*bad, *tiny_posts(4, photos=tmp_path)], Checkpoint(checkpoint, "cpu")
    (task,) = _tasks(list(enumerate(posts)), 8)
    found = dict(_predict(predictor, task))
    assert ("is not a JPEG" in found[0].error, "does not exist" in found[1].error) == (True, True)
    assert [found[at].score.score for at in range(2, 6)] == pytest.approx(
        [each.score.score for each in predictor.predict(posts[2:])], abs=1e-3
    )


def test_two_nodes_give_the_local_scores_though_a_worker_is_killed(
    stocked, checkpoint, cluster, tmp_path, monkeypatch
):
    put(stocked, tiny_posts(900, seed=7))
    add_checkpoint(stocked, checkpoint, "on-ray")
    with monkeypatch.context() as patch, pytest.raises(BadInputError, match="no GPU"):
        patch.setenv("HATEVIZ_DEVICE", "cuda")
        score_dataset(stocked, "on-ray", "d", engine=RayEngine(cluster.address))
    killed, hired = [], set()

    def kill_a_worker(_stage, done, _total):
        hired.update(ray._private.state.actors())
        if done and not killed:
            actors = ray._private.state.actors().values()
            killed.append(
                next(
                    each["Pid"]
                    for each in actors
                    if "_Worker" in each["ActorClassName"] and each["State"] == "ALIVE"
                )
            )
            os.kill(killed[0], signal.SIGKILL)

    scored = score_dataset(
        stocked, "on-ray", "d", engine=RayEngine(cluster.address, "cpu"), progress=kill_a_worker
    )
    assert killed
    # One for each node, and one in place of the dead.
    assert len(hired) == 3
    photos = [stored.post.photo.digest for stored in stocked.posts("d").all() if stored.post.photo]
    assert forget([stored.post.text for stored in stocked.posts("d").all()], photos) == 0
    assert cache_file().parent == tmp_path / "cache"
    assert scored == score_dataset(stocked, "tiny", "d") == 1020
    revisions = [stored.revision_id for stored in stocked.posts("d").all()]
    there, here = (scores_of(stocked.db, get_model(stocked, name), revisions) for name in ("on-ray", "tiny"))
    assert [there[each].score for each in revisions] == pytest.approx(
        [here[each].score for each in revisions], abs=1e-3
    )
