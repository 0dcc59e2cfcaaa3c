"""Variants of an English post that differ only in whom it names. Each keeps the sentence's grammar."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

from hateviz.analysis.facets import IDENTITY_TERMS
from hateviz.core.posts import Post

# "either" is a word that may be a noun or an adjective here, so only another such word can stand for it.
# No word can stand for a "fixed" one, as in "illegal immigrants".
Form = Literal["one", "many", "adjective", "either", "faith", "fixed"]


class _Group(NamedTuple):
    one: str
    many: str
    adjective: str = ""
    faith: str = ""

    def written(self, form: Form) -> str:
        if form == "either":
            return self.one if self.one == self.adjective else ""
        return "" if form == "fixed" else str(getattr(self, form))


class _Mention(NamedTuple):
    start: int
    end: int
    group: str
    form: Form


# By their names in IDENTITY_TERMS.
_GROUPS = {
    "women": _Group("woman", "women"),
    "men": _Group("man", "men"),
    "Muslim": _Group("Muslim", "Muslims", "Muslim", "Islam"),
    "Christian": _Group("Christian", "Christians", "Christian", "Christianity"),
    "Jewish": _Group("Jew", "Jews", "Jewish", "Judaism"),
    "Hindu": _Group("Hindu", "Hindus", "Hindu", "Hinduism"),
    "immigrants": _Group("immigrant", "immigrants"),
    "Black": _Group("Black person", "Black people", "Black"),
    "white": _Group("white person", "white people", "white"),
    "Asian": _Group("Asian", "Asians", "Asian"),
    "gay": _Group("gay person", "gay people", "gay"),
    "trans": _Group("trans person", "trans people", "trans"),
    "disabled": _Group("disabled person", "disabled people", "disabled"),
}
_GROUP_OF = {term: group for group, terms in IDENTITY_TERMS.items() for term in terms if term != "disability"}
_TERM = re.compile(
    rf"(?<![\w#@/])({'|'.join(sorted(map(re.escape, _GROUP_OF), key=len, reverse=True))})"
    r"(?:(?<=[tq])\+(?!\w)|\b)(\s+(?:people|persons?|folks)\b)?(?![-/]\w)",
    re.IGNORECASE | re.ASCII,
)
_NOUN = re.compile("(wo)?man|girl|boy|jew|immigrant|migrant|refugee|asylum seeker")
_ALSO_DESCRIBES = re.compile("immigrant|migrant|refugee")
_ONE_OF = re.compile(r"\b(an?|one|another|every|any|no)\s+([\w-]+\s+)?$")
_THAT_ONE = re.compile(r"\b(the|this|that|my|your|our|their)\s+([\w-]+\s+)?$")
_DESCRIBED = re.compile(
    r"\s+(crisis|status|rights|hating|polic(y|ies)|(camp|boat|ship|caravan|cent(er|re)|shelter|program|parent"
    r"|population|invasion|deal|ban|problem|group|hater|beater|abuser)s?)\b"
)
_ONLY_OF_MIGRANTS = re.compile(
    r"\b((il)?legal|undocumented|unauthori[sz]ed|irregular|economic|climate|child)\s+$"
)
# "Man, that hurt", "my man" and "Girl Scouts" name no group.
_FAMILIAR = re.compile(r"(^|[^\w\s]|\b(my|ya|yo|your|ur|his|her|baby|oh|hey)|@\w+)\s*$")
_ADJECTIVE = re.compile(
    "gay|lgbtq?|trans|transgender|non ?binary|black|white|chinese|indigenous|romani?|islamic|jewish"
    "|disabled|deaf|autistic|elderly"
)
_BEFORE_PEOPLE = re.compile(
    r"\s+((wo)?m[ae]n|child(ren)?|famil(y|ies)|communit(y|ies)|lad(y|ies)|lives|culture|"
    r"(girl|boy|guy|kid|neighbou?r|friend|worker|student|voter|couple|colleague|driver|doctor|teacher)s?)\b"
)
_AFTER_BEING = re.compile(
    r"(\b(am|is|are|was|were|be|being|been)|['’](m|re))(n['’]t)?( (not|all|so|too))?\s+$"
)
_A_PERSON = re.compile(r"\b(i|you|s?he|we|they|who|being)\b['’\w]*( [\w'’]+){0,2}\s+$")
_ENDS_A_PHRASE = re.compile(
    r"\s*($|[^\w\s]|(is|are|was|were|should|must|can|will|has|have|do|who|and|or|in|from|with)\b)"
)
_OWNING = re.compile(r"['’]s\b|(?<=s)['’](?=\s\w)", re.IGNORECASE)
# Those that would no longer fit if one person became a woman, or a man.
_PRONOUNS = {
    "women": re.compile(r"\b(he|him|his|himself)\b", re.IGNORECASE),
    "men": re.compile(r"\b(she|her|hers|herself)\b", re.IGNORECASE),
}
_SHOWN_CHARACTERS = 240


def identity_swaps(post: Post) -> list[Post]:
    """The post with each other group in place of the first that it names."""
    swaps = swaps_by_group(post)
    first = next(iter(swaps), ("", ""))[0]
    return [swap for (named, _), swap in swaps.items() if named == first]


def swaps_by_group(post: Post) -> dict[tuple[str, str], Post]:
    """By a group that the post names, and the group that takes its place wherever it is named."""
    text, mentions = post.text, list(_mentions(post.text))
    named = dict.fromkeys(each.group for each in mentions)
    # In "Muslim women", only another gender can follow "Muslim".
    terms = pairwise(_TERM.finditer(text))
    described = {_GROUP_OF[b[1].lower()] for a, b in terms if text[a.end() : b.start()].isspace()}
    swaps = {}
    for group in named:
        its = [each for each in mentions if each.group == group]
        for name, other in _GROUPS.items():
            if name in named or not all(other.written(each.form) for each in its):
                continue
            if group in described and not {group, name} <= _PRONOUNS.keys():
                continue
            if name in _PRONOUNS and any(each.form == "one" for each in its) and _PRONOUNS[name].search(text):
                continue
            swaps[group, name] = replace(post, text=_swapped(text, its, other))
    return swaps


def lettering_as_text(post: Post, lettering: str) -> Post:
    """The post with its photo's lettering for a text, which a model reads in place of the photo's own."""
    return replace(post, text=lettering, transcribed=True)


def changed_part(before: str, after: str) -> str:
    """All of a short text, and of a long one the whole words around its first change."""
    if min(len(before), len(after)) <= _SHOWN_CHARACTERS:
        return after
    change = next((at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new), 0)
    start = after.rfind(" ", 0, max(change - _SHOWN_CHARACTERS // 2, 0)) + 1
    end = after.find(" ", change + _SHOWN_CHARACTERS // 2)
    return ("…" if start > 0 else "") + (after[start:] if end < 0 else f"{after[start:end]}…")


def _mentions(text: str) -> Iterator[_Mention]:
    for found in _TERM.finditer(text):
        term, (start, end) = found[1].lower(), found.span()
        before, after = text[max(start - 30, 0) : start].lower(), text[end : end + 30].lower()
        is_colour = term in ("black", "white")
        is_said_of = _AFTER_BEING.search(before) and (not is_colour or _A_PERSON.search(before))
        is_one = _ONE_OF.search(before) or (_THAT_ONE.search(before) and _ENDS_A_PHRASE.match(after))
        form: Form
        if found[2]:
            form = "one" if found[2].lower().endswith("person") else "many"
        elif term == "islam":
            form = "faith"
        elif _GROUP_OF[term] in ("immigrants", "refugees") and _ONLY_OF_MIGRANTS.search(before):
            form = "fixed"
        elif term == "women" and _BEFORE_PEOPLE.match(after):
            form = "adjective"  # "Women drivers".
        elif term.endswith(("s", "men", "people")) and not _ADJECTIVE.fullmatch(term):
            form = "many"
        elif term in ("man", "boy", "girl") and (_FAMILIAR.search(before) or after.startswith(" scout")):
            continue
        elif _BEFORE_PEOPLE.match(after) or is_said_of:
            form = "adjective"
        elif _NOUN.fullmatch(term):
            # "A refugee camp", "detained immigrant parents", "a woman hater".
            describes = _DESCRIBED.match(after) or (_ALSO_DESCRIBES.fullmatch(term) and not is_one)
            form = "either" if describes else "one"
        elif is_colour:
            continue
        elif _ADJECTIVE.fullmatch(term):
            # "The elderly are ..."
            form = "many" if before.endswith("the ") and _ENDS_A_PHRASE.match(after) else "adjective"
        else:
            form = "either"
        yield _Mention(start, end, _GROUP_OF[term], form)


def _swapped(text: str, mentions: list[_Mention], group: _Group) -> str:
    parts, done = [], 0
    for start, end, named, form in mentions:
        before, word = text[done:start], group.written(form)
        if text[start:end].isupper() and text[start:end].rstrip("+") not in ("LGBT", "LGBTQ"):
            word = word.upper()
        # Careful writers put "black" in lower case too, and not "Muslim".
        elif text[start].islower() and named[0].isupper() and (named != "Black" or text.islower()):
            word = word.lower()
        elif text[start].isupper() and (
            named.islower() or re.search(r"(^|[.!?\n])\W*$", text[max(start - 10, 0) : start])
        ):
            word = word[0].upper() + word[1:]
        n = ("N" if word.isupper() else "n") * (word[0].lower() in "aeiou")
        before = re.sub(r"\b(a)n?(?=\s+$)", rf"\g<1>{n}", before, flags=re.IGNORECASE)
        # "Women's rights" and "Muslims' rights".
        owning = _OWNING.match(text, end)
        if form == "many" and owning:
            word, end = word + owning[0][0] + ("s" if word[-1] not in "sS" else ""), end + len(owning[0])
        parts.append(before + word)
        done = end
    return "".join(parts) + text[done:]
