"""What the subjects that hold uploads can hear of them."""

from domain.core.hooks import hook
from domain.core.transactions import Write
from storage.media.records import AttachmentRow


@hook("transaction")
async def upload_finished(write: Write, upload: AttachmentRow) -> None:
    """An upload that was made for a post or a story, which its scope names, has completed or failed."""
