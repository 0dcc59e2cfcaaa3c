"""The routes by which a platform passes on its users' reports and appeals."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from hateviz.core.complaints import ComplaintKind, ComplaintStatus
from hateviz.review.complaints import NOBODY_LEFT, lodge
from hateviz.web.context import workspace
from hateviz.web.http.identity import LEADS_ONLY
from hateviz.web.http.routing import new_router
from hateviz.web.http.services import SentText

router = new_router(public=True)
_POST = "/api/v1/datasets/{dataset:path}/posts/{post:path}"


class NewComplaint(BaseModel):
    model_config = ConfigDict(extra="forbid")

    reason: SentText | None = Field(default=None, max_length=5000, description="In the user's words.")
    reference: Annotated[str, Field(max_length=200)] | StrictInt | None = Field(
        default=None, description="Your own id for it. Sending the same one again adds nothing."
    )


class FedComplaint(BaseModel):
    """A report is accepted if the post ends as hate, and an appeal if it does not."""

    model_config = ConfigDict(from_attributes=True)

    kind: ComplaintKind
    reference: str | None
    received_at: datetime
    status: ComplaintStatus


class ComplaintReceipt(FedComplaint):
    post: str
    new: bool = Field(description="False for a retry.")
    current_label: int | None
    warning: str | None = Field(description="Set where nobody on the team may review the post.")


@router.post(f"{_POST}/reports", dependencies=[LEADS_ONLY])
def report(dataset: str, post: str, body: NewComplaint | None = None) -> ComplaintReceipt:
    """A user says that the post is hate. It goes to a reviewer who has not decided it. For leads."""
    return _receipt(dataset, post, "report", body or NewComplaint())


@router.post(f"{_POST}/appeals", dependencies=[LEADS_ONLY])
def appeal(dataset: str, post: str, body: NewComplaint | None = None) -> ComplaintReceipt:
    """A user says that the post is not hate. It goes to a reviewer who has not decided it. For leads."""
    return _receipt(dataset, post, "appeal", body or NewComplaint())


def _receipt(dataset: str, post: str, kind: ComplaintKind, body: NewComplaint) -> ComplaintReceipt:
    reference = None if body.reference in (None, "") else str(body.reference)
    lodged = lodge(workspace().posts(dataset), post, kind, (body.reason or "").strip(), reference)
    return ComplaintReceipt(
        **dict(FedComplaint.model_validate(lodged.complaint)),
        post=post,
        new=lodged.is_new,
        current_label=lodged.label,
        warning=NOBODY_LEFT if lodged.nobody_left else None,
    )
