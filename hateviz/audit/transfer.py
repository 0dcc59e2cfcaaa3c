"""Carry the audit sample through an export, in the rows of the posts that are in line for it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hateviz.audit import design
from hateviz.audit.sample import audit_lock
from hateviz.audit.store import sample as store
from hateviz.core.errors import BadInputError
from hateviz.database.posts.reading import Posts
from hateviz.database.workspace import OpenWorkspace

_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Stratum(BaseModel):
    """It is among the first `up_to` posts, which end with `last_post`. `in_line` rows name it."""

    model_config = ConfigDict(frozen=True)

    number: _Count
    up_to: _Count
    last_post: str
    in_line: _Count
    inherited: bool
    band: Annotated[int, Field(ge=0, lt=len(design.RATES))]
    posts: _Count
    rate: Annotated[_Amount, Field(gt=0)]
    since: _Count
    last_key: _Amount


class _Place(BaseModel):
    """A post that is in line. It has a `rank` and a `reach` once it is drawn."""

    stratum: _Stratum
    key: _Amount
    rank: _Count | None
    reach: _Amount | None
    held_out: bool


def exported_sample(source: Posts) -> dict[int, dict[str, Any]]:
    """By the posts' positions. Purged posts are not exported, so their strata shrink by as many."""
    db, dataset = source.db, source.dataset
    # The line comes first, since a stratum is stored no later than its posts.
    line = store.whole_line(db, dataset)
    in_line = Counter(row["stratum_id"] for row in line)
    found = sorted(each for each in store.strata_of(db, dataset) if in_line[each.id])
    purged = Counter(each.stratum_id for each in store.purged_from_line(db, dataset))
    ends = {at: store.posts_up_to(db, dataset, at) for at in {each.last_position for each in found}}
    strata = {}
    for number, each in enumerate(found):
        up_to, last_post = ends[each.last_position]
        gone = purged[each.id] and round(purged[each.id] / min(1, each.rate * each.last_key))
        fields = each._asdict() | {"posts": max(in_line[each.id], each.posts - gone), "number": number}
        fields |= {"up_to": up_to, "last_post": last_post or "", "in_line": in_line[each.id]}
        strata[each.id] = _Stratum.model_validate(fields).model_dump()
    own = [name for name in _Place.model_fields if name != "stratum"]
    return {
        row["position"]: {name: row[name] for name in own} | {"stratum": strata[row["stratum_id"]]}
        for row in line
        if row["stratum_id"] in strata
    }


def adopt_sample(workspace: OpenWorkspace, source: Posts, exported: Mapping[str, Any]) -> None:
    """From the rows' fields, by post id. A data set that has a sample keeps its own."""
    with audit_lock(workspace, source):
        if store.strata_of(source.db, source.dataset):
            return
        members: dict[_Stratum, dict[str, _Place]] = defaultdict(dict)
        for post_id, fields in exported.items():
            place: _Place | None
            try:
                place = _Place.model_validate(fields)
            except ValidationError:
                place = None
            if place is None or (place.rank is None) != (place.reach is None):
                raise BadInputError(f"The audit sample is not as hateviz writes it, at the post {post_id!r}.")
            members[place.stratum][post_id] = place
        stored = source.by_id([*exported, *{each.last_post for each in members}])
        strata = []
        for stratum in sorted(members, key=lambda each: each.number):
            last, places = stored.get(stratum.last_post), members[stratum]
            if (
                last is None
                or len(places.keys() & stored.keys()) != stratum.in_line
                or store.posts_up_to(source.db, source.dataset, last.position)[0] != stratum.up_to
            ):
                raise BadInputError(
                    "The audit sample was drawn from other posts than this data set holds. To keep it, "
                    "import the whole export into a new data set."
                )
            own = stratum.model_dump(include=set(store.Stratum._fields)) | {"last_position": last.position}
            rows = [
                place.model_dump(exclude={"stratum"}) | {"position": stored[post_id].position}
                for post_id, place in places.items()
                if post_id in stored
            ]
            strata.append((own, rows))
        store.restore_line(source.db, source.dataset, strata)
