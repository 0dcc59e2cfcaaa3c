"""OpenAI's moderation route."""

import secrets
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Discriminator, Field, Tag
from starlette.concurrency import run_in_threadpool

from hateviz.formats.limits import MAX_TEXT_CHARACTERS
from hateviz.ml.predictors.contract import Prediction
from hateviz.models.attributes import OPENAI, Assignment, assignments
from hateviz.web.context import workspace
from hateviz.web.http.routing import MOST_BYTES, new_router
from hateviz.web.http.scoring import MOST_POSTS, PostIn, score_attributes
from hateviz.web.http.services import SentText, ServiceRefusal

MOST_IMAGES = 16
router = new_router()


class TextPart(BaseModel):
    type: Literal["text"]
    text: SentText


class ImageUrl(BaseModel):
    url: SentText


class ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: ImageUrl


def _shape(sent: Any) -> str:
    if not isinstance(sent, list):
        return "string"
    return "parts" if any(isinstance(each, dict) for each in sent) else "strings"


_Part = Annotated[TextPart | ImagePart, Field(discriminator="type")]


class ModerationRequest(BaseModel):
    """Its `model` is ignored, since existing clients name one of OpenAI's."""

    input: Annotated[
        Annotated[SentText, Tag("string")]
        | Annotated[list[SentText], Field(min_length=1, max_length=MOST_POSTS), Tag("strings")]
        | Annotated[list[_Part], Tag("parts")],
        Discriminator(_shape),
    ]


@router.post("/v1/moderations", openapi_extra={MOST_BYTES: 50_000_000})
async def moderate(body: ModerationRequest) -> dict[str, Any]:
    """One result a string, or one for a list of parts. A category with no score is null."""
    inputs = _inputs(body)
    assigned = await run_in_threadpool(assignments, workspace())
    wanted = [assigned[name] for name in OPENAI if name in assigned]
    found = iter(await score_attributes(wanted, [post for posts in inputs for post in posts]))
    results = [_result(wanted, posts, [next(found) for _ in posts]) for posts in inputs]
    # The format has no error for one input, so the request fails only if that loses no score.
    errors = [result["error"] for result in results if result["flagged"] and "error" in result]
    if errors and all(score is None for result in results for score in result["category_scores"].values()):
        raise ServiceRefusal(errors[0], param="input")
    return {"id": f"modr-{secrets.token_hex(16)}", "model": assigned["hate"].model.name, "results": results}


def _inputs(body: ModerationRequest) -> list[list[PostIn]]:
    """The posts of each result: its text alone, or with each of its images."""
    sent = [body.input] if isinstance(body.input, str) else body.input
    texts = [each for each in sent if isinstance(each, str)]
    texts = texts or ["\n".join(each.text for each in sent if isinstance(each, TextPart))]
    images = [_base64_in(each.image_url.url) for each in sent if isinstance(each, ImagePart)]
    if len(images) > MOST_IMAGES:
        raise ServiceRefusal(f"Send at most {MOST_IMAGES} images.", param="input", code="too_many_images")
    if max(map(len, texts)) > MAX_TEXT_CHARACTERS:
        raise ServiceRefusal(f"A text has more than {MAX_TEXT_CHARACTERS:,} characters.", param="input")
    return [[PostIn(text=text, image=image) for image in images] or [PostIn(text=text)] for text in texts]


def _base64_in(url: str) -> str:
    head, _, content = url.partition(",")
    if not (head.lower().startswith("data:") and head.lower().endswith(";base64") and content):
        raise ServiceRefusal(
            "hateviz fetches no address. Send the image itself, as data:image/png;base64,...",
            param="input",
            code="invalid_image_url",
        )
    return content


def _result(
    wanted: Sequence[Assignment], posts: Sequence[PostIn], found: Sequence[dict[str, Prediction]]
) -> dict[str, Any]:
    has_text, has_image = bool(posts[0].text.strip()), bool(posts[0].image)
    flags: dict[str, bool | None] = dict.fromkeys(OPENAI)
    scores: dict[str, float | None] = dict.fromkeys(OPENAI)
    applied: dict[str, list[str]] = {name: [] for name in OPENAI}
    errors = []
    for each in wanted:
        name, read = each.attribute, {"text": has_text, "image": has_image and each.reads_photos}
        if not any(read.values()):
            continue
        if why := next(filter(None, (one[name].why_unscored for one in found)), None):
            errors.append(why)
        else:
            scores[name] = highest = max(one[name].sure().score for one in found)
            flags[name], applied[name] = highest >= each.threshold, [kind for kind in read if read[kind]]
    if not (errors or any(applied.values())):
        errors.append(found[0]["hate"].why_unscored)
    return {
        # What could not be read is flagged for a person. An empty text hides nothing.
        "flagged": any(flags.values()) or (bool(errors) and (has_text or has_image)),
        "categories": flags,
        "category_scores": scores,
        "category_applied_input_types": applied,
        **({"error": errors[0]} if errors else {}),
    }
