"""Which language a text is in, and whether a model reads it. This needs no torch."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import regex

from hateviz.core.lazy import langid, np
from hateviz.ml.encoders.text.spelling import fold_leet, fold_lookalikes, spell

ENGLISH, UNKNOWN, ROMANISED_HINDI = "en", "und", "hi-Latn"


def _named(pairs: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in pairs.split())


# Those that the multilingual encoder's makers trained it on.
MULTILINGUAL = _named(
    """ar=Arabic bg=Bulgarian ca=Catalan cs=Czech da=Danish de=German el=Greek en=English es=Spanish
    et=Estonian fa=Persian fi=Finnish fr=French gl=Galician gu=Gujarati he=Hebrew hi=Hindi hr=Croatian
    hu=Hungarian hy=Armenian id=Indonesian it=Italian ja=Japanese ka=Georgian ko=Korean ku=Kurdish
    lt=Lithuanian lv=Latvian mk=Macedonian mn=Mongolian mr=Marathi ms=Malay my=Burmese nl=Dutch no=Norwegian
    pl=Polish pt=Portuguese ro=Romanian ru=Russian sk=Slovak sl=Slovene sq=Albanian sr=Serbian sv=Swedish
    th=Thai tr=Turkish uk=Ukrainian ur=Urdu vi=Vietnamese zh=Chinese"""
)
# The identifier knows more, but its small languages mostly take short posts from their large neighbours.
_IDENTIFIED = MULTILINGUAL | _named(
    """af=Afrikaans am=Amharic az=Azerbaijani be=Belarusian bn=Bengali cy=Welsh dz=Dzongkha eu=Basque
    ga=Irish ha=Hausa ht=Haitian ig=Igbo is=Icelandic kk=Kazakh km=Khmer kn=Kannada ky=Kyrgyz lo=Lao
    mg=Malagasy ml=Malayalam mt=Maltese ne=Nepali om=Oromo or=Odia pa=Punjabi ps=Pashto rw=Kinyarwanda
    si=Sinhala so=Somali sw=Swahili ta=Tamil te=Telugu tg=Tajik tl=Tagalog ug=Uyghur uz=Uzbek yo=Yoruba
    zu=Zulu"""
)
NAMES = _IDENTIFIED | {UNKNOWN: "an unknown language", ROMANISED_HINDI: "Hindi or Urdu in Latin letters"}

# Common in English, and no common word in another language, as "is", "was", "in" and "to" are.
_ENGLISH_WORDS = frozenset(
    """the and you your that this with they them their there are were been what when who why how from about
    would should she his our it not just people these those have like got get hate love don't can't isn't
    i'm it's you're they're that's""".split()  # noqa: SIM905
)
# The identifier knows Hindi and Urdu only in their own scripts.
_HINDI_WORDS = frozenset(
    """hai hain hoon nahi nahin kya kyun kyon mujhe tujhe tumhe tumhari hamare aur bhi toh yeh woh kuch sabhi
    bahut bohot chahiye karna karte karta karti karo hota hote hoti liye saath jaise aise mein apne unko
    inko logon raha rahe rahi gaya sakta sakte""".split()  # noqa: SIM905
)
_NO_LANGUAGE = regex.compile(r"(?:https?://|www\.|[@#]|\b[ru]/)\S+|\[\w+\]|&\w+;|\p{Extended_Pictographic}")
_WORD, _STRETCHED = regex.compile(r"[\p{L}\p{M}\d'’@$]+"), re.compile(r"(.)\1{2,}|(..)\2{2,}")
_LATIN, _OTHER = regex.compile(r"\p{Latin}+"), regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_DENSE = regex.compile(r"[\p{Han}\p{Hangul}]")

_ENGLISH_SHARE = 0.15
_FEWEST_LATIN, _FEWEST_OTHER, _LONG = 10, 4, 30
# How much likelier than English another language must be, and how likely in itself.
_ODDS, _UNLIKELY, _LIKELY, _SURE = 12, 0.01, 0.25, 0.9
_MOST_TEXTS, _SHARE_WORTH_SAYING = 300, 0.2


@lru_cache(maxsize=16_384)
def language_of(text: str) -> str:
    """A key of `NAMES`. Slang, disguised spellings and texts that are too short to tell count as English."""
    words = _plain_words(text)
    plain = " ".join(words)
    latin = sum(map(len, _LATIN.findall(plain)))
    # One character of Chinese or Korean says as much as several letters.
    other = 0 if plain.isascii() else len(_OTHER.findall(plain)) + 2 * len(_DENSE.findall(plain))
    if other >= max(latin, _FEWEST_OTHER):
        chances = _chances(_LATIN.sub("", plain))
        return best if chances[best := _likeliest(chances)] >= _LIKELY else UNKNOWN
    if latin < _FEWEST_LATIN or sum(map(_ENGLISH_WORDS.__contains__, words)) >= _ENGLISH_SHARE * len(words):
        return ENGLISH
    if len(_HINDI_WORDS.intersection(words)) >= max(2, len(words) / 10):
        return ROMANISED_HINDI
    if _identifier().classify(plain)[0] == ENGLISH:  # Ranking every language takes longer.
        return ENGLISH
    chances = _chances(plain)
    best = _likeliest(chances)
    if chances[best] < _ODDS * chances[ENGLISH]:
        return ENGLISH
    if chances[best] >= (_LIKELY if best in MULTILINGUAL else _SURE) and (
        len(words) > 1 or not plain.isascii()
    ):
        return best
    is_sentence = latin >= _LONG and len(set(words)) > 4
    return UNKNOWN if is_sentence and chances[ENGLISH] < _UNLIKELY else ENGLISH


def mismatch(known: Sequence[str], texts: Iterable[str]) -> str | None:
    """A sentence for the user, if many of these texts are clearly in none of the `known` languages."""
    sample = list(islice(filter(str.strip, texts), _MOST_TEXTS))
    total, foreign = len(sample), sum(language_of(text) not in (*known, ENGLISH) for text in sample)
    if not foreign or foreign < _SHARE_WORTH_SAYING * total:
        return None
    which = "This post seems" if total == 1 else f"About {foreign / total:.0%} of these posts seem"
    reads = ", ".join(NAMES.get(code, code) for code in known)
    return (
        f"{which} not to be in {reads}, and the model reads nothing else, so do not trust its scores. "
        "Try starter-multilingual."
    )


def plainly_english(texts: Sequence[str]) -> bool:
    """True where too few could be anything else. It spares the second that the identifier takes to load."""
    doubtful = sum(_ENGLISH_WORDS.isdisjoint(text.lower().split()) for text in texts)
    return doubtful < _SHARE_WORTH_SAYING * len(texts)


def _plain_words(text: str) -> list[str]:
    """In lower case, with disguises undone. S p a c e d letters say nothing of their language."""
    words = fold_lookalikes(list(map(spell, _NO_LANGUAGE.sub(" ", text[:1000]).split())))
    found = map(fold_leet, _WORD.findall(_STRETCHED.sub(r"\1\2", " ".join(words).lower())))
    return [word for word in found if not word.isdigit() and (len(word) > 1 or _DENSE.match(word))]


def _likeliest(chances: dict[str, float]) -> str:
    """Short texts in related languages look alike, so one that can be read wins a close call."""
    return max(chances, key=lambda code: chances[code] * (4 if code in MULTILINGUAL else 1))


def _chances(plain: str) -> dict[str, float]:
    return dict(_identifier().rank(plain))


@cache
def _identifier() -> Any:
    identifier = langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(_IDENTIFIED))
    # That leaves its table stored by language, in float16, while each text reads it by row, in float32.
    identifier.nb_ptc = np.ascontiguousarray(identifier.nb_ptc, np.float32)
    return identifier
