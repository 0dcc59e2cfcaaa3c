import pytest
from PIL import Image, ImageDraw

from benchmarks.screenshots import font
from hateviz.core.photos import photo_at
from hateviz.ml.encoders.photo import ocr
from hateviz.ml.encoders.photo.spotter import may_have_text


@pytest.mark.parametrize(
    ("text", "size", "ground", "ink", "angle"),
    [
        ("go home", 11, "white", "black", 0),
        ("OUT", 300, "white", "black", 0),
        ("they are vermin", 24, "white", "#dddddd", 0),
        ("they are vermin", 24, "black", "#222222", 0),
        ("go home", 30, "red", "green", 0),
        ("go home now", 30, "white", "black", 90),
        ("88", 40, "white", "black", 0),
        ("עוד שורה אחת", 30, "white", "black", 0),
    ],
)
def test_text_is_found_in_any_size_colour_and_direction(text, size, ground, ink, angle):
    image = Image.new("RGB", (900, 600), ground)
    ImageDraw.Draw(image).text((40, 120), text, ink, font(size))
    assert may_have_text(image.rotate(angle, expand=True), ocr.has_letters)


def test_only_photos_with_text_are_read_whole_and_each_keeps_its_place(tmp_path, monkeypatch):
    read_lines, sizes, photos = ocr.read_lines, [], []
    monkeypatch.setattr(ocr, "read_lines", lambda image: sizes.append(image.size) or read_lines(image))
    texts = ["", "first line", "", "second line"]
    for number, text in enumerate(texts):
        image = Image.linear_gradient("L").rotate(180).convert("RGB").resize((500 + number, 400))
        ImageDraw.Draw(image).text((20, 20), text, "black", font(30))
        image.save(tmp_path / f"{number}.png")
        photos.append(photo_at(tmp_path / f"{number}.png"))
    assert [each.text for each in ocr.read_lettering(photos, cache=False)] == texts
    assert sorted(width for width, height in sizes if height == 400) == [501, 503]
