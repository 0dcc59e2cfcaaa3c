"""Google's Perspective API: `comments:analyze`, and the discovery document that its clients start from."""

import re
from itertools import pairwise
from math import ceil
from typing import Any

from fastapi import Request, Response
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel
from starlette.concurrency import run_in_threadpool

import hateviz
from hateviz.formats.limits import MAX_TEXT_CHARACTERS
from hateviz.ml.languages import MULTILINGUAL, language_of
from hateviz.ml.predictors.contract import Prediction
from hateviz.models.attributes import PERSPECTIVE, assignments
from hateviz.web.context import workspace
from hateviz.web.http.routing import new_router
from hateviz.web.http.scoring import PostIn, score_attributes
from hateviz.web.http.services import DISCOVERY, SentText, ServiceRefusal

MOST_SPANS = 64
_ANALYZE = "v1alpha1/comments:analyze"
_SENTENCE_END = re.compile(r"(?:[.!?…]\s|[。！？\n])\s*")
router = new_router()


class _EitherCase(BaseModel):
    """Google takes a field under either of its names, and null for any."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, coerce_numbers_to_str=True)


class TextEntry(_EitherCase):
    text: SentText | None = None
    type: str | None = None


class AttributeParameters(_EitherCase):
    score_type: str | None = None
    score_threshold: float | None = None


class AnalyzeCommentRequest(_EitherCase):
    """Its other fields, such as `context` and `doNotStore`, change nothing: no comment is ever stored."""

    comment: TextEntry | None = None
    requested_attributes: dict[str, AttributeParameters | None] | None = None
    languages: list[SentText] | SentText | None = None
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None
    client_token: SentText | None = None


@router.post(f"/{_ANALYZE}")
async def analyze(body: AnalyzeCommentRequest) -> dict[str, Any]:
    """Each attribute's score comes from its model, or not at all."""
    text, least = _text_of(body), _thresholds(body)
    assigned = await run_in_threadpool(assignments, workspace())
    served = [name for name in assigned if name in PERSPECTIVE]
    wanted = [assigned[name] for name in least if name in served]
    if len(wanted) < len(least) and not (wanted and body.drop_unsupported_attributes):
        unknown = next(name for name in least if name not in served)
        raise ServiceRefusal(
            f"Unknown requested attribute: {unknown}. This workspace has a model for: {', '.join(served)}."
        )

    whole = (0, len(text))
    spans = _sentences(text) if body.span_annotations else [whole]
    parts = list(dict.fromkeys([whole, *spans]))
    found = await score_attributes(wanted, [PostIn(text=text[start:end]) for start, end in parts])
    by_span = dict(zip(parts, found, strict=True))
    detected = await run_in_threadpool(language_of, text)

    scores = {}
    for name, prediction in by_span[whole].items():
        if prediction.score is None or prediction.score.unread:
            if body.drop_unsupported_attributes and _is_for_language(prediction, detected):
                continue
            raise _unscored(name, prediction, detected)
        own: dict[str, Any] = {}
        for start, end in spans:
            if score := _score(by_span[start, end][name], least[name]):
                span = {"begin": _in_utf16(text[:start]), "end": _in_utf16(text[:end]), "score": score}
                own.setdefault("spanScores", []).append(span)
        if summary := _score(prediction, least[name]):
            own["summaryScore"] = summary
        if own:
            scores[name] = own
    given = [body.languages] if isinstance(body.languages, str) else body.languages
    answer = {"attributeScores": scores, "languages": given or [detected], "detectedLanguages": [detected]}
    # Google leaves an empty field out.
    return {name: value for name, value in (answer | {"clientToken": body.client_token}).items() if value}


@router.get(DISCOVERY)
def discovery(request: Request, response: Response) -> dict[str, Any]:
    """It needs no token, since Google's client for Node sends none. It names no scope, so none is sought."""
    # Its address is the one that this caller used, which no other caller may be given.
    response.headers["cache-control"] = "no-store"
    root, names = _root_url(request), ("AnalyzeCommentRequest", "AnalyzeCommentResponse")
    method = {"id": "commentanalyzer.comments.analyze", "httpMethod": "POST", "path": _ANALYZE}
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "protocol": "rest",
        "id": "commentanalyzer:v1alpha1",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "revision": hateviz.__version__,
        "title": "hateviz",
        "rootUrl": root,
        "baseUrl": root,
        "servicePath": "",
        "parameters": {
            name: {"type": "string", "location": "query"}
            for name in ("key", "alt", "fields", "prettyPrint", "quotaUser", "$.xgafv")
        },
        "schemas": {name: {"id": name, "type": "object"} for name in names},
        "resources": {
            "comments": {
                "methods": {
                    "analyze": {
                        **method,
                        "parameters": {},
                        "parameterOrder": [],
                        "request": {"$ref": names[0]},
                        "response": {"$ref": names[1]},
                    }
                }
            }
        },
    }


def _root_url(request: Request) -> str:
    def forwarded(name: str) -> str:
        """Of several proxies, the first is the one that the caller spoke to."""
        return request.headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip()

    scheme = "https" if forwarded("proto") == "https" else request.url.scheme
    prefix = (forwarded("prefix") or request.scope.get("root_path", "")).strip("/")
    return f"{scheme}://{forwarded('host') or request.headers['host']}/{prefix}".rstrip("/") + "/"


def _text_of(body: AnalyzeCommentRequest) -> str:
    comment = body.comment or TextEntry()
    if not (comment.text and comment.text.strip()):
        raise ServiceRefusal("Comment must be non-empty.", errorType="COMMENT_EMPTY")
    if len(comment.text) > MAX_TEXT_CHARACTERS:
        raise ServiceRefusal("Comment text too long.", errorType="COMMENT_TOO_LONG")
    if comment.type not in (None, "PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"):
        raise ServiceRefusal("Currently, only 'PLAIN_TEXT' comments are supported")
    return comment.text


def _thresholds(body: AnalyzeCommentRequest) -> dict[str, float]:
    """By requested attribute: the least score that the caller wants to hear of."""
    if not body.requested_attributes:
        raise ServiceRefusal("Missing requested_attributes", errorType="NO_REQUESTED_ATTRIBUTES")
    asked = {name: given or AttributeParameters() for name, given in body.requested_attributes.items()}
    for name, given in asked.items():
        if (kind := given.score_type) not in (None, "PROBABILITY", "SCORE_TYPE_UNSPECIFIED"):
            raise ServiceRefusal(f"Requested score type {kind} is not supported by attribute {name}")
    return {name: given.score_threshold or 0 for name, given in asked.items()}


def _sentences(text: str) -> list[tuple[int, int]]:
    """They cover the text. Where there are too many, neighbours share a span."""
    starts = [0, *(found.end() for found in _SENTENCE_END.finditer(text) if found.end() < len(text))]
    return list(pairwise([*starts[:: ceil(len(starts) / MOST_SPANS)], len(text)]))


def _score(prediction: Prediction, least: float) -> dict[str, Any] | None:
    found = prediction.score
    if found is None or found.unread or found.score < least:
        return None
    return {"value": found.score, "type": "PROBABILITY"}


def _is_for_language(prediction: Prediction, detected: str) -> bool:
    return bool(prediction.score and prediction.score.language) and detected not in MULTILINGUAL


def _unscored(name: str, prediction: Prediction, detected: str) -> ServiceRefusal:
    """An unread post's score only puts it before a person, so it is not passed off as a probability."""
    if _is_for_language(prediction, detected):
        return ServiceRefusal(
            f"Attribute {name} does not support request languages: {detected}",
            errorType="LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
            languageNotSupportedByAttributeError={"detectedLanguages": [detected], "attribute": name},
        )
    return ServiceRefusal(f"Attribute {name} has no score. {prediction.why_unscored}")


def _in_utf16(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
