"""What the subjects that hold uploads can hear of them, and are asked about them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from domain.core.hooks import hook
from domain.core.transactions import Write
from storage.media.records import AttachmentRow

Reach = Literal["public", "private"]  # `public`: it is of a post that needs no login


@hook("transaction")
async def upload_finished(write: Write, upload: AttachmentRow) -> None:
    """An upload that was made for a post or a story, which its scope names, has completed or failed."""


@hook("question")
async def file_reach(viewer_id: str, upload: AttachmentRow) -> Reach | None:
    """May the viewer fetch it? What holds it answers if so, and without an answer it is denied."""


@hook("question")
async def is_upload_held(upload: AttachmentRow) -> bool | None:
    """Does what its scope names still hold it? Without an answer it is kept."""


@hook("question")
async def kept_as_evidence(upload: AttachmentRow) -> datetime | None:
    """If a report keeps it, what is the soonest that its retention can end?"""


@hook("question")
async def is_upload_left_behind(upload: AttachmentRow) -> bool | None:
    """Is it in a chat that its owner has left, and so can delete nothing in?"""


@hook("question")
async def message_ids_of(uploads: Sequence[AttachmentRow]) -> dict[str, str] | None:
    """Which messages were these claimed for? By the upload's id."""
