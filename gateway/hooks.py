"""What happens on this node's sockets and routes."""

from domain.core.hooks import hook
from gateway.outbox import Outbox


@hook("signal")
def socket_opened(user_id: str, outbox: Outbox) -> None:
    """It has signed in."""


@hook("signal")
def presence_changed(user_id: str) -> None:
    """Their first socket on this node has opened, or their last has closed."""


@hook("signal")
def unread_changed(chat_id: str, seq: int) -> None:
    """The chat's readers here have been sent a deletion or an edit that changes what is unread up to `seq`."""


@hook("signal")
def post_change_received(post_id: str, comment_id: str | None) -> None:
    """On this node, or on another if this one watches the post."""


@hook("signal")
def frames_relayed(address: str, frames: bytes) -> None:
    """Another node has sent them for one socket of this node."""
