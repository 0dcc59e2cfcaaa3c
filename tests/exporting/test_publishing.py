"""The export for publishing, as the `datasets` library, a reader of its card and hateviz itself see it."""

import io
import zipfile

import pytest
from huggingface_hub import DatasetCard
from markdown_it import MarkdownIt
from PIL import ExifTags, Image

from hateviz import Workspace
from hateviz.core.errors import BadInputError
from hateviz.core.posts import Post, Split
from hateviz.review.agreement import agreement_on_answers, team_agreement
from hateviz.review.schemes import adopt
from tests.support import decide, decision, png, put

BIG = "9007199254740993"


@pytest.fixture
def public(workspace):
    meta = {"author": "somebody@example.org", "forum": "pets"}
    put(
        workspace,
        [
            Post(BIG, "one", None, Split.TRAIN, 0, meta=meta),
            Post("007", "", workspace.photos.add(png()), Split.TRAIN),
            Post("c", "three", None, Split.DEV, 1),
            Post("d", "four", workspace.photos.add(png("blue")), Split.TEST),
            Post("e", "five", label=0),
        ],
    )
    adopt(
        workspace.posts("d"), {"questions": [{"name": "kind", "kind": "one", "choices": ["slur", "threat"]}]}
    )
    for post, label, other, kind in ((BIG, 1, 1, "slur"), ("c", 0, 0, "threat"), ("e", 1, 0, "slur")):
        first = decision("Anastasia", label, answers={"kind": kind}, reason="as Benedikt said")
        decide(workspace, post, first, decision("Benedikt", other, answers={"kind": kind}))
    decide(workspace, "d", decision("Benedikt", 1))
    with Workspace() as opened:
        yield opened


@pytest.fixture
def load(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    return lambda folder: datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))


@pytest.mark.slow
def test_the_datasets_library_opens_it(workspace, public, load, tmp_path):
    public.export("d", tmp_path / "set", "huggingface")
    found = load(tmp_path / "set")
    assert {
        split: [(row["id"], row["label"], row["image"] and row["image"].getpixel((0, 0))) for row in rows]
        for split, rows in found.items()
    } == {
        "train": [(BIG, 1, None), ("007", None, (255, 0, 0))],
        "validation": [("c", 0, None)],
        "test": [("d", 1, (0, 0, 255))],
        "unsplit": [("e", 0, None)],
    }
    assert found["train"].features["label"].names == ["not hate", "hate"]
    assert [vote["label"] for vote in found["unsplit"][0]["votes"]] == [1, 0]

    decide(workspace, "007", decision("Anastasia", 1))
    public.export("d", tmp_path / "set", "huggingface", ids_only=True)
    ids = load(tmp_path / "set")["train"]
    assert (list(ids["label"]), {"text", "image"} & set(ids.column_names)) == ([1, 1], set())

    put(workspace, [Post("x", "no split")], "plain")
    public.export("plain", tmp_path / "plain", "huggingface")
    assert load(tmp_path / "plain").num_rows == {"train": 1}


def test_hateviz_imports_it_again(public, tmp_path):
    public.export("d", tmp_path / "set", "huggingface", columns="forum")
    (tmp_path / "set" / "README.md").write_text("A card that was rewritten")
    public.import_posts(tmp_path / "set", "back")
    sent, back = (public.posts(name).set_index("id").sort_index() for name in ("d", "back"))
    assert back.equals(sent.drop(columns="author")[back.columns]) and "forum" in back


def test_the_card_describes_the_exported_posts(public, hateviz, tmp_path):
    more = "--source", "Our forum, 2024", "--licence", "CC BY 4.0"
    assert (
        hateviz("export", "--dataset", "d", "--out", tmp_path / "set", *more, "--json").json["warnings"] == []
    )
    card = DatasetCard.load(tmp_path / "set" / "README.md")
    assert card.data.license == "cc-by-4.0"
    for line in (
        "Source: `Our forum, 2024`",
        "| train | 2 | 1 | 0 | 1 | 1 |",
        "| All | 5 | 2 | 2 | 1 | 2 |",
        "`kind`: one of several, from `slur`, `threat`.",
        "labels that changed: 2 of 3",
        "no label and now have one: 1",
        "Posts with two or more: 3, too few",
    ):
        assert line in card.text

    assert (
        "no source and no licence"
        in public.export("d", tmp_path / "set", "huggingface", split="test").warnings[0]
    )
    card = DatasetCard.load(tmp_path / "set" / "README.md")
    assert card.data.license is None
    for line in ("1 of the data set's 5", "Licence: not stated", "changed: 0 of 0", "two or more: 0"):
        assert line in card.text


def test_the_card_gives_the_agreement_that_the_team_page_does(workspace, public, tmp_path):
    put(workspace, [Post(f"n{at}", "words") for at in range(21)])
    for at in range(21):
        votes = (
            ("Anastasia", at % 2, "slur"),
            ("Benedikt", int(at % 2 or at == 0), ["slur", "threat"][at < 3]),
        )
        decide(workspace, f"n{at}", *(decision(who, y, answers={"kind": kind}) for who, y, kind in votes))
    public.export("d", tmp_path / "set", "huggingface")
    card, source = (tmp_path / "set" / "README.md").read_text(), workspace.posts("d")
    assert f"Main label: {team_agreement(source).alpha:.3f} (nominal). Unanimous on 22 of 24." in card
    assert f"`kind`: {agreement_on_answers(source)[0].alpha:.3f} (nominal). Unanimous on 21 of 24." in card


def test_it_names_no_reviewer_and_no_author(public, tmp_path):
    import pyarrow.parquet as pq

    public.export("d", tmp_path / "set", "huggingface", columns=["forum"])
    held = repr(pq.read_table(tmp_path / "set" / "data").to_pylist())
    held += "".join((tmp_path / "set" / name).read_text() for name in ("README.md", "manifest.json"))
    assert [word for word in ("Anastasia", "Benedikt", "somebody", "pets") if word in held] == ["pets"]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_photo_does_not_say_who_took_it_or_where(workspace, public, tmp_path, kind):
    import pyarrow.parquet as pq

    exif, file = Image.Exif(), io.BytesIO()
    exif.update({ExifTags.Base.Artist: "Somebody", ExifTags.Base.Orientation: 6})
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51.0, 30.0, 0.0)}
    Image.new("RGB", (40, 20), "red").save(file, kind, exif=exif, xmp=b"<x>Somebody</x>")
    photos = [workspace.photos.add(each) for each in (file.getvalue(), png())]
    put(workspace, [Post(f"{at}", "", photo) for at, photo in enumerate(photos)], "taken")
    public.export("taken", tmp_path / "set", "huggingface")
    taken, plain = (each["bytes"] for each in pq.read_table(tmp_path / "set" / "data")["image"].to_pylist())
    image = Image.open(io.BytesIO(taken))
    assert (image.size, dict(image.getexif()), b"Somebody" in taken, plain) == ((20, 40), {}, False, png())


@pytest.mark.parametrize("name", ["ids.jsonl", "ids.csv", "ids.xlsx", "ids.parquet"])
def test_ids_only_has_a_card_in_any_format(public, hateviz, tmp_path, name):
    flags = "--ids-only", "--licence", "mit", "--search", "three"
    assert hateviz("export", "--dataset", "d", "--out", tmp_path / name, *flags).code == 0
    card = DatasetCard.load(tmp_path / f"{name}.README.md")
    assert (card.data.license, "changed: 1 of 1" in card.text) == ("mit", True)
    assert "three" not in (tmp_path / f"{name}.manifest.json").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_the_datasets_library_opens_a_zip_of_ids(public, load, tmp_path, kind):
    public.export("d", tmp_path / "ids.zip", kind, ids_only=True)
    with zipfile.ZipFile(tmp_path / "ids.zip") as archive:
        archive.extractall(tmp_path / "ids")
    assert list(load(tmp_path / "ids")["train"]["id"]) == [BIG, "007", "c", "d", "e"]


@pytest.mark.parametrize(("name", "card"), [("set", "set/README.md"), ("ids.csv", "ids.csv.README.md")])
def test_a_card_that_someone_wrote_in_is_not_replaced(public, tmp_path, name, card):
    for _ in range(2):
        public.export("d", tmp_path / name, ids_only=True, licence="mit")
    (tmp_path / card).write_text("My own words")
    with pytest.raises(BadInputError, match="was edited"):
        public.export("d", tmp_path / name, ids_only=True, licence="mit")
    assert (tmp_path / card).read_text() == "My own words"


def test_the_users_words_stay_text(public, tmp_path):
    words = "a: b\n---\nconfigs: []\n# `x` ![i](http://h/i.png) <script>``\u2028\x00 é🙂 #"
    public.export("d", tmp_path / "set", source=words, licence=words)
    card, one_line = DatasetCard.load(tmp_path / "set" / "README.md"), " ".join(words.split())
    assert (card.data.license, card.data.license_details, len(card.data.configs)) == ("other", one_line, 1)
    parts = [part for token in MarkdownIt().parse(card.text) for part in token.children or ()]
    assert {part.type for part in parts} <= {"text", "code_inline", "softbreak"}
    assert [part.content for part in parts].count(one_line.replace("\0", "\ufffd")) == 2


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--format csv --licence mit", "for the format huggingface"),
        ("--column nope", "The posts have"),
        ("--format huggingface --search absent", "nothing to publish"),
        ("--format huggingface --since 2020-01-01", "is whole"),
    ],
)
def test_what_cannot_be_published_is_refused(public, hateviz, tmp_path, flags, said):
    ran = hateviz("export", "--dataset", "d", "--out", tmp_path / "set", *flags.split())
    assert (ran.code, said in ran.err, (tmp_path / "set").exists()) == (1, True, False)
