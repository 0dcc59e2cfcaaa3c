"""What is a near copy, and what only looks like one."""

import csv
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from hateviz.core.near import grouping
from hateviz.core.near.grouping import Candidate, groups_of
from hateviz.core.photos import photo_at

RAID = "These immigrants are ruining our town and should go back where they came from"
RUSSIAN, CHINESE = (
    "Эти люди разрушают наш город и должны уехать домой",
    "这些人正在毁掉我们的城市应该滚回老家去",
)


def together(*texts):
    return len(set(groups_of([Candidate(text, None) for text in texts]))) == 1


@pytest.mark.parametrize(
    "copy",
    [
        *(RAID + end for end in (" 17", "17", " #4", " [a8f3k2]", " qzkxe", "!!! 😡🔥", " #SendThemHome")),
        *(RAID + end for end in (" @ana", " https://t.co/x1", " lol", ". Wake up people", " - share this")),
        f"RT @ana: {RAID.upper()}",
        RAID.replace("immigrants", "1mm1gr4nts").replace("town", "tоwn"),
        RAID.replace("ruining", "r u i n i n g"),
        RAID.replace("ruining", "rui\u200bning").replace("back", "baaack"),
        RAID.replace("These", "Thsee").replace("should", "shuld"),
        RAID.replace("our town", "ourtown"),
        RAID.replace("our town", "ourt own"),
        RAID.replace("our town", "our little town"),
        RAID.replace(" ", " 👏 ", 1),
    ],
)
def test_a_raids_variants_are_near_copies_whichever_comes_first(copy):
    assert together(RAID, copy)
    assert together(copy, RAID, f"{RAID} 99")


@pytest.mark.parametrize(
    "texts",
    [
        (RUSSIAN, f"{RUSSIAN} 12", f"{RUSSIAN}! #домой", RUSSIAN.replace("город", "гoрод")),
        (CHINESE, f"{CHINESE}12", f"{CHINESE}！转发"),
        ("deport all muslims 1", "Deport all Muslims!! @bo"),
        ("the zorbs are vermin", "the zorbs are vermin 17", "The zorbs are vermin!! [a8f3k2] 😡"),
        ("kill them all 1", "kill them all #2"),
        ("go home", "GO   home"),
        (f"{RAID} apple", f"{RAID} river"),
    ],
)
def test_so_are_short_posts_and_other_scripts(texts):
    assert together(*texts)


@pytest.mark.parametrize(
    "pair",
    [
        *((RAID, each.format(RAID)) for each in ('"{}"', "> {}", "He said '{}' and that's disgusting")),
        *(
            (RAID, each.format(RAID))
            for each in ("It is not true that {}", "Imagine thinking {}", "Myth: {}")
        ),
        *(
            (RAID, RAID + end)
            for end in (". Not.", " /s", " #not", ", he wrote", " is racist", ". That's a lie")
        ),
        *((RAID, RAID.replace("should", new)) for new in ("should not", "should never", "shouldn't")),
        (RAID, RAID.replace("are", "aren't")),
        (RAID, RAID.replace("immigrants", "landlords")),
        (RAID, RAID.replace("ruining", "reviving")),
        ("I really hate all of these women", "I really love all of these women"),
        ("I am so sick of seeing somalis", "I am so sick of seeing pigeons"),
        ("Black people in this town are all 🐒", "Black people in this town are all ❤️"),
        (RUSSIAN, RUSSIAN.replace("должны", "не должны")),
        (CHINESE, CHINESE.replace("应该", "不应该")),
        (
            "Wageni hawa wanaharibu mji wetu na wanapaswa kurudi",
            "Wageni hawa si wanaharibu mji wetu na wanapaswa kurudi",
        ),
        ("@ana thank you so much", "@bo thank you so much!"),
        ("lol 1", "lol 2"),
        ("good night everyone 1", "good night everyone 2"),
        ("they are vermin", "they are not vermin"),
        ("they are vermin", "rats are vermin"),
    ],
)
def test_quotes_denials_other_targets_and_generic_posts_are_not(pair):
    assert not together(*pair)
    assert not together(*pair[::-1])


def test_small_steps_do_not_chain():
    words = ["apple", "river", "stone", "cloud", "table", "green", "paper", "chair", "window", "garden"]
    groups = groups_of([Candidate(f"{RAID}. {' '.join(words[:count])}", None) for count in range(11)])
    assert groups[0] == groups[2] != groups[10]


def test_a_post_is_compared_with_few_others_however_many_resemble_it(monkeypatch):
    compared, same = [], grouping.say_the_same
    monkeypatch.setattr(grouping, "say_the_same", lambda *pair: compared.append(pair) or same(*pair))
    names = [
        "".join(each)
        for each in np.random.default_rng(0).choice(["ba", "ke", "mi", "no", "ru", "ta"], (500, 9))
    ]
    assert len(set(groups_of([Candidate(RAID.replace("town", name), None) for name in names]))) > 400
    assert len(compared) <= 4 * len(names)


def test_a_photo_is_a_copy_only_with_the_same_picture_lettering_and_words(tmp_path):
    def photo(name, seed=0, lettering="I love them", side=400):
        noise = np.random.default_rng(seed).integers(256, size=(6, 6, 3), dtype=np.uint8)
        image = Image.fromarray(noise).resize((400, 400), Image.Resampling.BICUBIC)
        font = ImageFont.load_default(24)
        ImageDraw.Draw(image).text((20, 340), lettering, "white", font, stroke_width=1, stroke_fill="black")
        image.resize((side, side)).save(tmp_path / name, quality=60)
        return photo_at(tmp_path / name)

    first, small = photo("a.png"), photo("b.jpg", side=250)
    others = photo("c.png", seed=1), photo("d.png", lettering="I hate them")
    posts = [("", first), ("", small), (RAID, first), (f"{RAID} 2", small)]
    posts += [(RAID, None), ("nice", first), *((text, each) for text in ("", RAID) for each in others)]
    assert groups_of([Candidate(*post) for post in posts]) == [0, 0, 2, 2, *range(4, 10)]


def test_no_group_of_hatecheck_mixes_labels_or_targets(shared_data):
    with (shared_data / "hatecheck" / "test_suite_cases.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    found = defaultdict(set)
    for group, row in zip(groups_of([Candidate(row["test_case"], None) for row in rows]), rows, strict=True):
        found[group].add((row["label_gold"], row["target_ident"]))
    assert len(found) < len(rows) - 200
    assert max(map(len, found.values())) == 1
