"""Train the small net that says whether a photo has text.

It learns from lines that OCR reads in memes and photos, and from lines drawn in the fonts of a folder.
"""

import csv
import io
import pickle
import random
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps
from torch import nn

from benchmarks import report
from benchmarks.corpora import corpus
from benchmarks.runs import arguments
from hateviz.ml.encoders.photo import ocr, spotter
from hateviz.ml.encoders.photo.spotter import CELL

STEPS, BATCH, WIDTH, HEIGHT = 3000, 32, 128, 80
# A mask holds the height of a line on that line, and this wherever something may be text.
UNSURE = 1
SMALLEST, LARGEST = 9, 48


class Sample(NamedTuple):
    image: Image.Image
    mask: Image.Image


def read_by_ocr(path: Path) -> Sample:
    image = Image.open(path).convert("RGB")
    mask, lines = Image.new("L", image.size), ocr.read_lines(image)
    for line in sorted(lines, key=lambda line: line.confidence):
        sure = line.confidence > 0.85 and len(line.text) > 2
        ImageDraw.Draw(mask).rectangle(line[2:6], min(255, round(line.height)) if sure else UNSURE)
    return Sample(image, mask)


@cache
def letters(font: Path) -> list[str]:
    return [letter for letter in map(chr, FT2Font(font).get_charmap()) if letter.isalpha()]


def write_on(sample: Sample, font: Path, texts: list[str], size: int, chance: random.Random) -> Sample:
    """A line in any colour that can be told from its background, and at any angle."""
    text = " ".join(chance.choice(texts).split()[: chance.choice((1, 2, 6, 6))])
    if "a" not in letters(font) or chance.random() < 0.15:
        text = "".join(chance.choices(letters(font) or text, k=chance.randint(3, 12)))
    elif len(text) < 3 or chance.random() < 0.06:
        text = str(chance.randint(10, 9999))
    text = text.upper() if chance.random() < 0.4 else text
    face, outline = ImageFont.truetype(font, size), chance.choice((0, 0, 1, 1 + size // 12))
    left, top, right, bottom = face.getbbox(text, stroke_width=outline)
    strip = Image.new("RGBA", (max(1, min(right - left, 3 * WIDTH)), max(1, bottom - top)))
    width = max(1, round(strip.width * chance.uniform(0.65, 1.1)))
    x = chance.randint(0, max(0, sample.image.width - width))
    y = chance.randint(0, max(0, sample.image.height - strip.height))
    ground = np.median(np.asarray(sample.image.crop((x, y, x + width, y + strip.height))), (0, 1))
    inks = [(255, 255, 255), (0, 0, 0), *(tuple(chance.choices(range(256), k=3)) for _ in range(2))]
    ink = chance.choice([ink for ink in inks if outline or abs(ground - ink).mean() > 50])
    edge = "black" if sum(ink) > 300 else "white"
    ImageDraw.Draw(strip).text((-left, -top), text, ink, face, stroke_width=outline, stroke_fill=edge)
    angle = chance.choices((0, chance.gauss(0, 12), chance.uniform(0, 360)), (15, 4, 1))[0]
    strip = strip.resize((width, strip.height)).rotate(angle, Image.Resampling.BICUBIC, expand=True)
    image, mask = sample.image.copy(), sample.mask.copy()
    image.paste(strip, (x, y), strip)
    mask.paste(size, (x, y), strip.getchannel("A").point(lambda alpha: 255 * (alpha > 64)))
    return Sample(image, mask)


def cut(sample: Sample, chance: random.Random) -> Sample:
    scale = max(2 ** chance.uniform(-1.6, 0.8), WIDTH / sample.image.width, HEIGHT / sample.image.height)
    width, height = int(WIDTH / scale), int(HEIGHT / scale)
    x, y = chance.randint(0, sample.image.width - width), chance.randint(0, sample.image.height - height)
    box = x, y, x + width, y + height
    mask = sample.mask.resize((WIDTH, HEIGHT), Image.Resampling.NEAREST, box)
    mask = mask.point(lambda size: size if size <= UNSURE else min(255, round(size * scale * 0.8)))
    image = sample.image.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR, box)
    if not mask.getbbox() and chance.random() < 0.5:
        image = image.transpose(chance.choice(list(Image.Transpose)[:2]))
    return Sample(ImageOps.invert(image) if chance.random() < 0.1 else image, mask)


def worn(image: Image.Image, chance: random.Random) -> Image.Image:
    if chance.random() < 0.2:
        image = image.filter(ImageFilter.GaussianBlur(chance.uniform(0.3, 0.9)))
    if chance.random() < 0.6:
        image.save(file := io.BytesIO(), "JPEG", quality=chance.randint(30, 90))
        image = Image.open(file)
    return image


def train(samples: list[Sample], fonts: list[list[Path]], texts: list[str]) -> nn.Module:
    torch.manual_seed(0)
    chance, layers = random.Random(0), []
    for before, after, stride in (
        (3, 16, 2),
        (16, 16, 2),
        (16, 32, 2),
        (32, 32, 1),
        (32, 48, 2),
        (48, 48, 1),
    ):
        layers += [nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
    net = nn.Sequential(*layers, nn.Conv2d(48, 1, 1)).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=STEPS, pct_start=0.1)
    for step in range(STEPS):
        batch = [cut(sample, chance) for sample in chance.choices(samples, k=BATCH)]
        for at in range(BATCH // 3):
            size = round(SMALLEST * 4 ** chance.random())
            batch[at] = write_on(batch[at], chance.choice(chance.choice(fonts)), texts, size, chance)
        logits = net(torch.from_numpy(spotter.scaled(np.stack([worn(each.image, chance) for each in batch]))))
        masks = torch.from_numpy(np.stack([each.mask for each in batch])).float()[:, None]
        text = nn.functional.avg_pool2d(((masks >= SMALLEST) & (masks <= LARGEST)).float(), CELL) > 0.08
        clear = nn.functional.max_pool2d(nn.functional.max_pool2d(masks, CELL), 3, 1, 1) == 0
        # One cell is enough to send a photo to OCR, so each picture is judged by its highest ones.
        found, false = (logits.masked_fill(~cells, -30).logsumexp((1, 2, 3)) for cells in (text, clear))
        found = found[text.sum((1, 2, 3)) > 1]
        softplus = nn.functional.softplus
        loss = softplus(-found).mean() + softplus(false).mean() + 0.2 * softplus(-logits[text]).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 100 == 0:
            print(step, round(loss.item(), 3), flush=True)
    return net.eval()


def ordinary_photos(data: Path, *, trained_on: bool) -> list[Path]:
    """Only photos whose licence allows it train."""
    with (data / "photos" / "photos.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    free = ("CC BY 2.0", "MIT")
    return [data / "photos" / row["file"] for row in rows if row["licence"].startswith(free) == trained_on]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--fonts", type=Path, required=True, help="with a folder in it for each family")
    options = parser.parse_args()
    memes, kept = corpus(options.data, "harmeme").train, report.WORK / "spotter.pickle"
    if not kept.exists():
        paths = [post.photo.path for post in random.Random(1).sample(memes, 150)]
        paths += ordinary_photos(options.data, trained_on=True)
        kept.parent.mkdir(exist_ok=True)
        kept.write_bytes(pickle.dumps(list(map(read_by_ocr, paths))))
    files = sorted(options.fonts.rglob("*.[ot]t[fc]"))
    families = [
        [each for each in files if each.parent == folder] for folder in sorted({f.parent for f in files})
    ]
    net = train(pickle.loads(kept.read_bytes()), families, [post.text for post in memes if post.text.strip()])
    axes = {"pixels": {2: "height", 3: "width"}}
    example = (torch.zeros(1, 3, HEIGHT, WIDTH),)
    torch.onnx.export(net, example, spotter.FILE, input_names=["pixels"], dynamic_axes=axes, dynamo=False)


if __name__ == "__main__":
    main()
