"""The posts that a model will meet. Describing them needs no torch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hateviz.core.posts import Post, Split, repeats


@dataclass(frozen=True)
class Stream:
    """`posts` is a random sample, labelled or not. Each of `audited` stands for `weights` posts.

    `barred` has the copy keys of posts that may not train.
    """

    posts: Sequence[Post] = ()
    audited: Sequence[Post] = ()
    weights: Sequence[float] = ()
    barred: Collection[str] = ()

    def unlabelled(self, labelled: Sequence[Post]) -> list[Post]:
        """The posts that may train beside `labelled`, with a model's score in place of a label.

        The rest of a raid would hold the model to the score that its labelled post corrects.
        """
        taken = {*self.barred, *(key for post in labelled for key in (post.copy_key, post.evidence_key))}
        free = [
            post
            for post in self.posts
            if post.label is None
            and post.split not in (Split.DEV, Split.TEST)
            and taken.isdisjoint((post.copy_key, post.evidence_key))
        ]
        return [post for post, earlier in zip(free, repeats(free), strict=True) if not earlier]

    @property
    def mostly_unlabelled(self) -> bool:
        """Then the labelled posts were probably chosen, and are no sample of the rest."""
        return 2 * sum(post.label is None for post in self.posts) > len(self.posts)
