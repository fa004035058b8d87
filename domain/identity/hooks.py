"""What other subjects can hear of accounts and logins."""

from collections.abc import Collection

from domain.core.context import Session
from domain.core.hooks import hook
from domain.core.jobs import job


@hook("signal")
def session_ended(session: Session) -> None:
    """Its login has been revoked, or has expired."""


@hook("step")
async def accounts_changed(user_ids: Collection[str]) -> None:
    """Fired on every node, after a change to their logins, sanctions or profiles."""


@job("post.refile")
async def visibility_changed(*, user_id: str) -> None:
    """Who may see the account's content has changed, through its privacy, its external id or its deletion."""


@job("account.erase")
async def erase_account(*, user_id: str) -> None:
    """Remove all that a deleted account made."""


@job("account.erase_again")
async def erase_account_again(*, user_id: str) -> None:
    """Remove what requests that were under way at the deletion have stored since."""
