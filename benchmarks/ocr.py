"""RapidOCR's word error rate on 200 HarMeme photos, against the set's own transcriptions.

Also how much text is lost by first looking whether a photo has any.
"""

import random
import re
from pathlib import Path

from PIL import Image, ImageDraw

from benchmarks import report
from benchmarks.corpora import corpus
from benchmarks.runs import arguments
from benchmarks.screenshots import font
from benchmarks.text_spotter import ordinary_photos
from hateviz.ml.encoders.photo.blocks import arrange
from hateviz.ml.encoders.photo.ocr import has_letters, read_lettering, read_lines
from hateviz.ml.encoders.photo.spotter import may_have_text

PHOTOS = 200


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold().replace("'", "").replace("’", ""))


def edits(truth: list[str], read: list[str]) -> int:
    row = list(range(len(read) + 1))
    for place, word in enumerate(truth, start=1):
        above, row = row, [place]
        for at, other in enumerate(read):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[-1] + 1))
    return row[-1]


def written_on(photo: Image.Image, chance: random.Random) -> Image.Image:
    copy, ink = photo.copy(), chance.choice(("white", "black", "yellow", "red"))
    at = chance.randrange(photo.width // 4), chance.randrange(photo.height * 3 // 4)
    text = chance.choice(("send them all back", "THEY ARE VERMIN", "1488", "go home"))
    ImageDraw.Draw(copy).text(at, text, ink, font(chance.randint(12, 40), chance.choice(("normal", "bold"))))
    return copy


def spotting(data: Path) -> dict[str, dict[str, int]]:
    """On pictures that neither trained the net nor set its limits. Lost is what OCR reads, if it is asked."""
    chance = random.Random(0)
    plain = [Image.open(file).convert("RGB") for file in ordinary_photos(data, trained_on=False)[1::2]]
    kinds = {
        "HarMeme's test memes": [
            Image.open(post.photo.path).convert("RGB") for post in corpus(data, "harmeme").test
        ],
        "Ordinary photos": plain,
        "Those with a line drawn on, with no outline": [written_on(photo, chance) for photo in plain],
    }
    found = {}
    for title, images in kinds.items():
        skipped = [image for image in images if not may_have_text(image, has_letters)]
        lost = sum(len(arrange(read_lines(image)).text) > 2 for image in skipped)
        found[title] = {
            "Pictures": len(images),
            "Not sent to OCR": len(skipped),
            "Of which OCR reads three characters or more": lost,
        }
    return found


def main() -> None:
    data = arguments(__doc__).parse_args().data
    posts = random.Random(0).sample(corpus(data, "harmeme").train, PHOTOS)
    pairs = [(words(post.text), words(read_lettering([post.photo])[0].text)) for post in posts]
    total = sum(len(truth) for truth, _ in pairs)
    rate = sum(edits(*pair) for pair in pairs) / total
    spotted = spotting(data)
    report.save("ocr", {"photos": PHOTOS, "words": total, "word_error_rate": round(rate, 4)} | spotted)
    table = report.table(
        ("", *spotted["Ordinary photos"]), [(title, *row.values()) for title, row in spotted.items()]
    )
    line = f"The word error rate is {rate:.1%}, over {total:,} words on {PHOTOS} photos."
    report.publish("docs/results.md", "ocr", f"{line}\n\n{table}")


if __name__ == "__main__":
    main()
