import pytest

from hateviz.analysis.what_if import changed_part, identity_swaps, lettering_as_text, swaps_by_group
from hateviz.core.posts import Post

# A text, swaps that it must give, and words that none of its swaps may hold.
CASES = [
    (
        "Black people are lovely",
        ["Women are lovely", "Gay people are lovely"],
        ["woman people", "Muslim people"],
    ),
    ("I hate women.", ["I hate Muslims.", "I hate trans people."], ["I hate woman"]),
    (
        "An immigrant took it",
        ["A woman took it", "An Asian took it", "A gay person took it"],
        ["An w", "A A"],
    ),
    ("He is gay", ["He is Jewish", "He is disabled"], ["is man", "is Jew ", "is immigrant"]),
    ("a Muslim family moved in", ["a Black family moved in", "an Asian family moved in"], ["woman family"]),
    (
        "A Muslim helped me",
        ["A Christian helped me", "An Asian helped me"],
        ["A Black helped", "A gay helped"],
    ),
    ("Women's rights matter", ["Muslims' rights matter", "Black people's rights matter"], ["s's"]),
    ("the Jews' homes", ["the women's homes", "the Hindus' homes"], ["women' "]),
    ("Islam is old", ["Judaism is old"], ["Women", "Jews"]),
    ("NO MUSLIMS HERE. A Muslim is fine", ["NO HINDUS HERE. A Hindu is fine"], ["Muslim"]),
    ("the elderly are wise", ["the immigrants are wise"], ["the gay are"]),
    ("black coffee for refugees", ["black coffee for Jews"], ["Muslim coffee"]),
    ("i met muslims", ["i met hindus", "i met women"], ["Hindus"]),
    ("Why Women Vote", ["Why Men Vote", "Why Jews Vote"], ["Why men"]),
    ("a woman lost her keys", ["a Muslim lost her keys"], ["a man"]),
    ("a refugee camp", ["a Hindu camp", "an Asian camp"], ["woman camp", "person camp"]),
    ("detained immigrant teens", ["detained Muslim teens"], ["person teens"]),
    ("I met a black person", ["I met an Asian", "I met a Christian"], ["asian"]),
    ("Women drivers", ["Muslim drivers"], ["Muslims drivers", "people drivers"]),
    ("You woman hating fool", ["You Muslim hating fool"], ["person hating"]),
    ("the migrant catastrophe", ["the Hindu catastrophe"], ["woman catastrophe"]),
    ("the refugee who came", ["the woman who came"], ["the gay who"]),
    ("migrant, refugee response", ["Asian, refugee response"], ["woman,"]),
    ("The LGBTQ+ community", ["The Jewish community"], ["+", "people community", "JEWISH"]),
    ("She isn't white", ["She isn't Black"], ["woman"]),
    ("men and women", ["Jews and women"], ["women and women"]),
]


@pytest.mark.parametrize(("text", "wanted", "broken"), CASES)
def test_a_swap_keeps_the_grammar(text, wanted, broken):
    swaps = [post.text for post in identity_swaps(Post("", text))]
    assert set(wanted) <= set(swaps)
    assert text not in swaps
    assert [swap for swap in swaps if any(part in f"{swap} " for part in broken)] == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a white wall",
        "Man, what a day",
        "@women and #men",
        "a man-made lake",
        "çaman",
        "the car is black",
        "that's my man",
        "@ana girl no",
        "the Girl Scouts",
    ],
)
def test_a_word_that_names_nobody_is_left(text):
    assert identity_swaps(Post("", text)) == []


def test_each_named_group_is_swapped_in_turn():
    swaps = swaps_by_group(Post("", "Muslim women help refugees"))
    assert swaps["Muslim", "Jewish"].text == "Jewish women help refugees"
    assert swaps["refugees", "gay"].text == "Muslim women help gay people"
    assert [new for old, new in swaps if old == "women"] == ["men"]
    assert swaps_by_group(Post("", "Black refugees arrive")) == {}
    assert swaps_by_group(Post("", "Immigrants, not illegal immigrants")) == {}


def test_a_long_text_is_shown_around_its_change():
    before = "calm " * 100 + "women vote" + " calm" * 100
    part = changed_part(before, before.replace("women", "Jews"))
    assert part.startswith("…calm")
    assert part.endswith("calm…")
    assert "Jews vote" in part
    assert len(part) < 260


def test_a_group_in_the_lettering_is_swapped_and_the_photos_own_words_are_not_read_again():
    swaps = identity_swaps(lettering_as_text(Post("", "so true"), "NO MUSLIMS HERE"))
    assert "NO HINDUS HERE" in [swap.text for swap in swaps]
    assert all(swap.transcribed for swap in swaps)
