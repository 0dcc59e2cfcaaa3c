"""Put posts in groups, one at a time and at a cost that does not grow with their number.

A post leaves a few hashes behind: of all that it says, of its first and last words, and of its photo.
A later post that meets one is compared with the first post of that group, so no chain of edits can drift.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from hashlib import blake2b
from zlib import crc32

from hateviz.core.near.photos import Look, look_of, look_the_same
from hateviz.core.near.texts import Gist, gist_of, say_the_same
from hateviz.core.posts import Photo, copy_key
from hateviz.core.progress import Progress, silent

_SLOTS, _MOST_COMPARED = 4, 4
_ANCHOR_WORDS, _ANCHOR_SHIFTS = 5, 3


class Candidate:
    """A post's text and photo, each read when it is first needed. Only those of one `scope` meet."""

    def __init__(
        self, text: str, photo: Photo | None, scope: int = 0, look: Callable[[Photo], Look | None] = look_of
    ) -> None:
        self.text, self.photo, self._scope, self._look = text, photo, scope, look

    @cached_property
    def gist(self) -> Gist:
        return gist_of(self.text)

    @cached_property
    def hashes(self) -> tuple[list[int], list[int]]:
        """Those that it leaves behind, of which the first stands for all of it, and those it only seeks."""
        gist, digest = self.gist, self.photo.digest if self.photo else ""
        whole = f"{digest} {gist.quotes} {' '.join(gist.words)}"
        if gist.generic and not self.photo:
            return [self._digest(copy_key(self.text, None))], []
        anchors = [] if gist.generic else _anchors(gist.words)
        look = self._look(self.photo) if self.photo else None
        caption = " ".join(gist.words) if gist.generic else ""
        bands = [f"{band} {caption}" for band in look.bands] if look else []
        return [self._digest(whole), *self._hashed([*anchors[:2], *bands])], self._hashed(anchors[2:])

    def is_near(self, other: "Candidate") -> bool:
        if (self.photo is None) != (other.photo is None) or not say_the_same(self.gist, other.gist):
            return False
        if not (self.photo and other.photo) or self.photo.digest == other.photo.digest:
            return True
        one, another = self._look(self.photo), self._look(other.photo)
        return bool(one and another and look_the_same(one, another))

    def _digest(self, whole: str) -> int:
        salted = f"{self._scope} {whole}".encode("utf-8", "surrogatepass")
        return int.from_bytes(blake2b(salted, digest_size=8).digest(), signed=True)

    def _hashed(self, parts: list[str]) -> list[int]:
        """A quick hash will do, since the posts that share one are compared."""
        scope, seed = self._scope << 32, int(self.photo is None)
        return [scope | crc32(part.encode(), seed) for part in parts]


class Grouper:
    """`groups` has the group in each slot of a hash, and `firsts` each group's first post.

    `added` has the slots that were filled here, each with the post that filled it.
    """

    def __init__(self) -> None:
        self.groups: dict[int, dict[int, int]] = {}
        self.firsts: dict[int, Candidate] = {}
        self.added: dict[tuple[int, int], int] = {}

    def add(self, number: int, content: Candidate) -> int:
        """Returns the post's group, which is its own number if it is like no earlier one."""
        own = content.hashes[0]
        same = self.groups.get(own[0])
        group = min(same.values()) if same else next(self._matches(content), number)
        if group == number:
            self.firsts[group] = content
        slot = group % _SLOTS
        for each in own:
            # The newest group takes the slot, since a raid comes in a burst.
            if (slots := self.groups.setdefault(each, {})).get(slot) != group:
                slots[slot], self.added[each, slot] = group, number
        return group

    def _matches(self, content: Candidate) -> Iterator[int]:
        """Among the groups that share most hashes with it. The oldest is first, or a raid would splinter."""
        own, others = content.hashes
        if met := [
            group for each in (*own, *others) if each in self.groups for group in self.groups[each].values()
        ]:
            likeliest = sorted(group for group, _ in Counter(met).most_common(_MOST_COMPARED))
            yield from (group for group in likeliest if self.firsts[group].is_near(content))


def groups_of(contents: Sequence[Candidate | None], progress: Progress = silent) -> list[int]:
    """Equal numbers for near copies, and -1 where there is no content."""
    grouper, found = Grouper(), []
    for number, content in enumerate(contents):
        if number % 100 == 0:
            progress("Looking for near copies", number, len(contents))
        found.append(grouper.add(number, content) if content else -1)
    return found


def _anchors(words: Sequence[str]) -> list[str]:
    """The two ends, and then the ends without a word or two. Two letters of a word survive most typos."""
    size = min(len(words), _ANCHOR_WORDS + _ANCHOR_SHIFTS - 1)
    first, last = [word[:2] for word in words[:size]], [word[:2] for word in words[len(words) - size :]]
    anchors = []
    for shift in range(size - _ANCHOR_WORDS + 1):
        anchors.append(" ".join(first[shift : shift + _ANCHOR_WORDS]))
        anchors.append(" ".join(last[size - shift - _ANCHOR_WORDS : size - shift]))
    return anchors
