from dataclasses import replace

import pytest

from hateviz.analysis.thresholds import labels_for_goal
from hateviz.audit.sample import waiting_audit
from hateviz.core.errors import BadInputError
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Post, Split
from hateviz.core.roles import Person, Role
from hateviz.core.scheme import Question, Scheme
from hateviz.jobs.running import cancel_job, get_job, resume_job
from hateviz.jobs.store import JobState
from hateviz.ml.checkpoints.seen import read_seen
from hateviz.models.catalogue import folder_of, get_model, list_models, seed_groups
from hateviz.models.explaining import score_posts
from hateviz.models.scoring import count_unscored
from hateviz.models.store.catalogue import saved_thresholds
from hateviz.retraining.training import Plan, start_training, train_models, training_job
from hateviz.retraining.training_posts import stream_of, training_posts
from hateviz.review.schemes import save_scheme
from tests.support import decide, decision, eventually, put, put_scores
from tests.tiny_models import tiny_posts, tiny_recipe


@pytest.mark.slow
def test_changed_labels_change_the_model_and_nothing_is_encoded_again(stocked, tmp_path, monkeypatch):
    recipe = str(tiny_recipe(tmp_path, epochs=12))
    first, same = (train_models(stocked, Plan(name, ["d"], recipe))[0].model for name in ("first", "same"))
    assert (folder_of(stocked, first) / "weights.safetensors").read_bytes() == (
        folder_of(stocked, same) / "weights.safetensors"
    ).read_bytes()

    for stored in stocked.posts("d").all(PostFilter(splits=("train", "dev"))):
        decide(stocked, stored.post.id, decision("Ana", 1 - stored.post.label))
    with monkeypatch.context() as patch:
        for encoder in ("photo.encoder.PhotoEncoder", "text.transformer.TransformerEncoder"):
            patch.setattr(
                f"hateviz.ml.encoders.{encoder}.__getattribute__",
                lambda *_: pytest.fail("encoded again"),
                raising=False,
            )
        # With every label reversed, the set is nothing but the active model's errors.
        patch.setattr("hateviz.retraining.training.check_not_errors", lambda *_: None)
        train_models(stocked, Plan("second", ["d"], recipe))
    post = Post("", "the zorbs are vermin")
    assert (
        score_posts(stocked, "second", [post])[0].score < 0.5 < score_posts(stocked, "first", [post])[0].score
    )


def test_a_copy_of_any_data_sets_test_post_never_trains(stocked, tmp_path):
    held_out = stocked.posts("d").get("p110").post
    put(stocked, [replace(held_out, id="copy", split=None), Post("new", "a new post", label=0)], "uploads")
    trained = train_models(stocked, Plan("m", ["d", "uploads"], parent="tiny"))[0]
    seen = read_seen(folder_of(stocked, trained.model))
    assert held_out.content_key not in seen
    assert Post("", "a new post").content_key in seen
    assert any("copies of test posts" in note for note in trained.notes)


def test_a_recased_or_respaced_test_post_neither_trains_nor_sets_a_threshold(any_workspace):
    put(any_workspace, [Post("t", "The zorbs are vermin", split=Split.TEST, label=1)], "other")
    texts = {"recased": "THE ZORBS ARE VERMIN", "respaced": " The  zorbs\nare vermin", "own": "kind words"}
    posts = [
        Post(f"{s}-{i}", text, split=s, label=1)
        for i, text in texts.items()
        for s in (Split.TRAIN, Split.DEV)
    ]
    put(any_workspace, posts)
    source = any_workspace.posts("d")
    found = training_posts(any_workspace, [source], continuing=False)
    assert [post.id for post in (*found.train, *found.dev)] == ["train-own", "dev-own"]
    model = put_scores(any_workspace, {f"dev-{name}": 0.5 for name in texts})
    assert labels_for_goal(source, model)[1].n == 1


def test_a_missing_dev_split_is_drawn_once_with_duplicates_on_one_side(any_workspace):
    posts = tiny_posts(100)
    put(
        any_workspace, posts + [replace(post, id=f"copy-{post.id}", text=post.text.upper()) for post in posts]
    )
    first = training_posts(any_workspace, [any_workspace.posts("d")], continuing=False)
    assert {post.label for post in first.dev} == {0, 1}
    assert not {post.text.lower() for post in first.dev} & {post.text.lower() for post in first.train}
    put(any_workspace, posts + tiny_posts(50, seed=9))
    kept = any_workspace.posts("d").all(PostFilter(splits=("dev",)))
    assert [stored.post.id for stored in kept] == [post.id for post in first.dev]
    assert {stored.given_split for stored in kept} == {None}


def test_a_few_corrections_all_train_when_continuing(workspace):
    put(workspace, [*tiny_posts(50), Post("t", "held out", split=Split.TEST, label=1)])
    found = training_posts(workspace, [workspace.posts("d")], continuing=True)
    assert (len(found.train), found.dev) == (50, [])


@pytest.mark.slow
def test_a_job_can_be_cancelled_and_resumed(stocked, tmp_path):
    job = start_training(stocked, Plan("m", ["d"], str(tiny_recipe(tmp_path))), "Ana")
    cancel_job(stocked, job.id)
    eventually(lambda: not get_job(stocked, job.id).under_way)
    assert get_job(stocked, job.id).state is JobState.CANCELLED
    assert "m" not in [model.name for model in list_models(stocked)]
    resume_job(stocked, job.id)
    eventually(lambda: not get_job(stocked, job.id).under_way)
    job = get_job(stocked, job.id)
    assert (job.state, job.result["model"], job.result["rival"]) == (JobState.DONE, "m", "tiny"), job.error
    assert job.live["epochs"]
    assert count_unscored(stocked, "m", "d") == count_unscored(stocked, "tiny", "d") == 0


def test_no_dev_split_is_drawn_from_a_few_labels_that_reviewers_gave(workspace):
    posts = tiny_posts(120)
    put(workspace, [replace(post, label=None, answers={}) for post in posts])
    for post in posts:
        decide(workspace, post.id, decision("Ana", post.label, queue="uncertain"))
    found = training_posts(workspace, [workspace.posts("d")], continuing=False)
    assert (len(found.train), found.dev) == (120, [])


def test_audit_posts_and_their_copies_judge_the_stream_and_never_train(workspace):
    posts = [Post(str(at), f"post {at}") for at in range(60)]
    put(workspace, [*posts, Post("t", "POST 59", split=Split.TEST)])
    source = workspace.posts("d")
    drawn = waiting_audit(workspace, source, 20)
    for post in posts:
        decide(
            workspace,
            post.id,
            decision("Ana", int(post.id) % 2, queue="audit" if post.id in drawn else "all"),
        )
    put(
        workspace,
        [replace(post, text=post.text.title(), label=1) for post in posts if post.id in drawn],
        "copies",
    )
    found = training_posts(workspace, [source, workspace.posts("copies")], continuing=True)
    assert {post.id for post in found.train} == {post.id for post in posts} - {*drawn, "59"}
    assert len(found.train) == 60 - len({*drawn, "59"} - {"t"})
    assert any("audit posts" in note for note in found.notes)

    stream = stream_of(workspace, [source], 0)
    assert {post.id for post in stream.posts} == {post.id for post in posts} - {"59"}
    assert {post.id for post in stream.audited} <= set(drawn) - {"59", "t"}
    assert len(stream.weights) == len(stream.audited) > 0


def test_what_is_needed_is_said_before_a_job_starts(workspace):
    put(workspace, [Post("a", "one"), Post("t", "two", split=Split.TEST, label=1), Post("c", "Two", label=1)])
    with pytest.raises(BadInputError, match="no labelled posts to train on in d"):
        start_training(workspace, Plan("m", ["d"], parent="starter"), "Ana")
    decide(workspace, "a", decision("Ana", 0))
    with pytest.raises(BadInputError, match='needs some that are "hate"'):
        start_training(workspace, Plan("m", ["d"]), "Ana")
    assert training_job.latest(workspace) is None


@pytest.mark.slow
def test_a_leads_goal_is_met_again_by_the_new_model(stocked, hateviz, tmp_path):
    for use, *goal in (("down-rank", "--recall", 0.7), ("main", "--budget", 0.25)):
        assert hateviz("threshold", "--model", "tiny", "--dataset", "d", "--use", use, *goal).code == 0
    trained = train_models(stocked, Plan("new", ["d"], str(tiny_recipe(tmp_path)), seed=3))[0]
    dev = stocked.posts("d").all(PostFilter(splits=("dev",), model="new"))
    saved = saved_thresholds(stocked.db, trained.model)
    assert saved["down-rank"].value == sorted(each.score for each in dev if each.post.label)[-7]
    rest = stocked.posts("d").all(PostFilter(splits=("train", "dev"), model="new"))
    assert trained.model.threshold == saved["main"].value == sorted(each.score for each in rest)[-25]
    assert sum("is now" in note for note in trained.notes) == 2


@pytest.mark.slow
def test_a_stopped_run_of_several_seeds_goes_on_where_it_was(stocked, hateviz, tmp_path):
    recipe, epochs = str(tiny_recipe(tmp_path)), []

    def stop_in_the_second_seed(stage, *_):
        if stage.startswith("Seed 1") and epochs[-1] == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        plan = Plan("m", ["d"], recipe, seeds=2)
        train_models(stocked, plan, stop_in_the_second_seed, lambda epoch: epochs.append(epoch.number))
    (first,) = seed_groups(stocked)["m"]
    (state,) = (stocked.folder / "jobs").iterdir()
    assert list(state.glob("*.safetensors"))

    command = ("train", "--dataset", "d", "--recipe", recipe, "--json")
    both = hateviz(*command, "--name", "m", "--seeds", 2).json["models"]
    assert [(each["name"], each["id"] == first.checkpoint_id) for each in both] == [
        ("m-seed0", True),
        ("m-seed1", False),
    ]
    assert not state.exists()
    assert "already a model named 'm-seed0'" in hateviz(*command, "--name", "m", "--seeds", 2).err
    hateviz(*command, "--name", "unbroken", "--seed", 1)
    resumed, unbroken = (folder_of(stocked, get_model(stocked, name)) for name in ("m-seed1", "unbroken"))
    assert (resumed / "weights.safetensors").read_bytes() == (unbroken / "weights.safetensors").read_bytes()


def test_the_command_tunes_the_encoder_after_saying_how_long_it_takes(stocked, hateviz, tmp_path):
    command = ("train", "--dataset", "d", "--name", "m", "--tune")
    assert "cannot continue" in hateviz(*command, "--from", "tiny").err
    ran = hateviz(*command, "--recipe", tiny_recipe(tmp_path), "--json")
    assert any("no out-of-fold scores" in note for note in ran.json["notes"])
    assert "tuning the encoder will take less than a minute" in ran.err
    assert {seen.out_of_fold for seen in read_seen(folder_of(stocked, get_model(stocked, "m"))).values()} == {
        None
    }


def test_a_schemes_choices_and_marks_reach_training(workspace):
    answers = {"kind": "threat", "words": [[4, 10]]}
    put(workspace, [Post("a", "the vermin")])
    source = workspace.posts("d")
    kind = Question(name="kind", kind="one", choices=[{"name": "threat"}, {"name": "slur"}])
    save_scheme(
        source, Person("Ana", Role.LEAD), Scheme(questions=(kind, Question(name="words", kind="marks")))
    )
    decide(workspace, "a", decision("Ana", 1, answers=answers))
    found = training_posts(workspace, [source], continuing=True)
    assert found.detail_labels == ["kind: threat", "kind: slur"]
    assert (found.train[0].details, found.train[0].marks) == (
        {"kind: threat": 1, "kind: slur": 0},
        ((4, 10),),
    )


@pytest.mark.slow
@pytest.mark.parametrize("tune", [False, True])
def test_a_models_errors_alone_train_no_model_afresh_but_do_continue_it(stocked, tmp_path, tune):
    posts = tiny_posts(100, seed=4)
    errors = [replace(post, label=1 - post.label, answers={}) for post in posts[:20]]
    put(stocked, [*errors, *(replace(post, label=None, answers={}) for post in posts[20:])], "new")
    plan = Plan("m", ["new"], str(tiny_recipe(tmp_path)), tune=tune)
    with pytest.raises(BadInputError, match=r"too one-sided.*Continue from tiny"):
        train_models(stocked, plan)
    with pytest.raises(BadInputError, match="too one-sided"):
        start_training(stocked, plan, "Ana")
    train_models(stocked, Plan("m", ["new"], parent="tiny"))
    hateful, harmless = score_posts(stocked, "m", [posts[51], posts[50]])
    assert hateful.score > harmless.score


def test_a_fully_labelled_file_of_errors_trains_no_model_afresh(stocked, tmp_path):
    put(stocked, [replace(post, label=1 - post.label, answers={}) for post in tiny_posts(20, seed=4)], "new")
    with pytest.raises(BadInputError, match=r"tiny disagrees with 20 of 20.*Continue from tiny"):
        train_models(stocked, Plan("m", ["new"], str(tiny_recipe(tmp_path))))


def test_labels_that_the_active_model_knows_nothing_of_train_a_model_afresh(stocked, tmp_path):
    posts = [replace(post, label=at // 2 % 2, answers={}) for at, post in enumerate(tiny_posts(40, seed=4))]
    put(stocked, posts, "new")
    assert train_models(stocked, Plan("m", ["new"], str(tiny_recipe(tmp_path))))[0].model.name == "m"


def test_a_few_fair_labels_among_unlabelled_posts_train_a_model_afresh(stocked, tmp_path):
    posts = tiny_posts(100, seed=4)
    put(stocked, [*posts[:20], *(replace(post, label=None, answers={}) for post in posts[20:])], "new")
    assert train_models(stocked, Plan("m", ["new"], str(tiny_recipe(tmp_path))))[0].model.name == "m"


def test_unlabelled_audit_dev_and_copied_posts_anchor_no_model(workspace):
    posts = [Post(str(at), f"post {at}") for at in range(40)]
    put(workspace, [*posts, Post("dev", "held out", split=Split.DEV)])
    source = workspace.posts("d")
    drawn = waiting_audit(workspace, source, 10)
    free = stream_of(workspace, [source], 0).unlabelled([Post("copy", "POST 3", label=1)])
    assert {post.id for post in free} == {post.id for post in posts} - {*drawn, "3"}
