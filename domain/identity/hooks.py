"""What other subjects can hear of accounts and logins."""

from collections.abc import AsyncIterator, Collection
from typing import Literal

from domain.core.context import Session
from domain.core.hooks import hook
from domain.core.jobs import job

EndReason = Literal["banned", "deleted", "revoked", "suspended"]  # `revoked` is any other end
ExportFile = tuple[str, AsyncIterator[bytes]]  # its name and content
ExportFiles = AsyncIterator[ExportFile]


@hook("signal")
def session_ended(session: Session, reason: EndReason) -> None:
    """Its login has been revoked, or has expired."""


@hook("step")
async def accounts_changed(user_ids: Collection[str]) -> None:
    """Fired on every node, after a change to their logins, sanctions or profiles."""


@job("post.refile")
async def visibility_changed(*, user_id: str) -> None:
    """Who may see the account's content has changed, through its privacy, its external id or its deletion."""


@job("account.erase")
async def erase_account(*, user_id: str) -> None:
    """Remove all that a deleted account made, by the ordinary ways, so that counters and caches follow.

    Each subject does so in its `account_data.py`. A handler is a stage, which must be safe to repeat. Lower subjects
    come first, unless a stage is marked `@first`. So it must not add rows of the person's to a lower subject.
    """


@hook("question")
def export_account(user_id: str) -> ExportFiles:
    """The files that hold a subject's data of this person."""
