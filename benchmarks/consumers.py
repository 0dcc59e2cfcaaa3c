"""Check that `datasets` and Label Studio read our exports, and that we read Label Studio's back."""

import os
import tempfile
from pathlib import Path

from benchmarks.label_studio import VERSION, label_studio
from hateviz.core.filters import PostFilter
from hateviz.core.posts import Score
from hateviz.database.workspace import OpenWorkspace
from hateviz.datasets.demo import DEMO, add_demo_if_empty
from hateviz.exporting.exporter import export_posts
from hateviz.importing.importer import import_posts
from hateviz.models.catalogue import STARTER, get_model
from hateviz.models.store.scores import save_scores


def check_imagefolder(workspace: OpenWorkspace, folder: Path) -> None:
    os.environ["HF_HUB_OFFLINE"] = "1"
    import datasets

    export_posts(workspace, DEMO, "imagefolder", folder / "hub")
    loaded = datasets.load_dataset(
        "imagefolder", data_dir=str(folder / "hub"), cache_dir=str(folder / "cache")
    )
    names = {"train": "train", "dev": "validation", "test": "test"}
    sent = {
        each.post.id: (names[each.post.split], each.post.text, each.post.label, bool(each.post.photo))
        for each in workspace.posts(DEMO).all(PostFilter(has_photo=True))
    }
    read = {
        row["id"]: (split, row["text"], row["label"], row["image"] is not None)
        for split in loaded
        for row in loaded[split]
    }
    assert read == sent, set(sent.items()) ^ set(read.items())
    print(f"datasets {datasets.__version__} read all {len(read)} posts with a photo.")


def check_label_studio(workspace: OpenWorkspace, folder: Path) -> None:
    source = workspace.posts(DEMO)
    sent = source.all()
    save_scores(
        workspace.db,
        get_model(workspace, STARTER),
        source.dataset,
        [(each.revision_id, Score(0.1)) for each in sent],
    )
    export_posts(workspace, DEMO, "label-studio", folder / "tasks.json", which=PostFilter(model=STARTER))
    with label_studio() as studio:
        project = studio.project(next(folder.glob("*.config.xml")).read_text(encoding="utf-8"))
        studio.load(project, folder / "tasks.json")
        counts = studio.api.get(f"/api/projects/{project}").json()
        assert (counts["task_number"], counts["total_predictions_number"]) == (len(sent), len(sent)), counts
        (folder / "back.json").write_bytes(studio.export(project))
    import_posts(workspace, folder / "back.json", "back", read_photos=False)
    back = {
        each.post.id: (each.post.text, each.post.label, each.post.photo)
        for each in workspace.posts("back").all()
    }
    expected = {each.post.id: (each.post.text, each.post.label, each.post.photo) for each in sent}
    assert back == expected, list(set(back.items()) ^ set(expected.items()))[:4]
    print(f"Label Studio {VERSION} took {len(sent)} posts with predictions, and its export gave them back.")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, OpenWorkspace(Path(scratch, "home")) as workspace:
        add_demo_if_empty(workspace)
        check_imagefolder(workspace, Path(scratch))
        check_label_studio(workspace, Path(scratch))


if __name__ == "__main__":
    main()
