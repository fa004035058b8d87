"""A chat's title, `custom` and other shared settings, as they are typed and as they are stored."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import asdict

from domain.chat.log.chat_state import ChatState
from domain.chat.wire import ChatRef
from domain.core.content_filter import ContentFilter
from domain.core.context import RequestContext
from domain.core.custom import Custom, checked_custom
from domain.core.errors import ApiError
from domain.core.text.lengths import label
from storage.chat.records import History, SettingsEntry

MAX_TITLE = 100
MAX_DISAPPEAR_SECONDS = 365 * 86400
OF_GROUPS = frozenset({"title", "admins_only", "history"})
_UNANNOUNCED = "custom", "external_id", "managed"


class UpdateChat(ChatRef, kw_only=True):
    title: str | UnsetType | None = UNSET
    admins_only: bool | UnsetType = UNSET
    disappear_seconds: Annotated[int, Meta(ge=0, le=MAX_DISAPPEAR_SECONDS)] | UnsetType | None = UNSET
    history: History | UnsetType = UNSET  # for those who join later
    custom: Custom | UnsetType | None = UNSET


def checked_title(typed: str | None) -> str | None:
    """Null, or the empty text that a form sends, is no title."""
    title = label(typed, MAX_TITLE, "title")
    if typed and not title:
        raise ApiError("invalid", "`title` has nothing in it to see. Leave it out, or give null, for none.", "title")
    return title


def given_fields(request: ChatRef) -> dict[str, Any]:
    return {name: value for name, value in asdict(request).items() if value is not UNSET and name != "chat_id"}


def checked_details(given: dict[str, Any]) -> dict[str, Any]:
    """As fields of the head."""
    checks: dict[str, Any] = {"title": checked_title, "custom": checked_custom, "disappear_seconds": lambda s: s or 0}
    return {name: checks[name](value) if name in checks else value for name, value in given.items()}


async def screened_details(
    content_filter: ContentFilter, ctx: RequestContext, chat_id: str | None, details: dict[str, Any]
) -> dict[str, Any]:
    written = {name: details.get(name) for name in ("title", "custom")}
    masked = await content_filter.screen_fields(ctx, "chat", written, chat_id=chat_id)
    return details | masked | ({"title": checked_title(masked["title"])} if "title" in masked else {})


def fill_details(state: ChatState, entry: SettingsEntry, details: dict[str, Any]) -> None:
    entry.head = {name: value for name, value in details.items() if getattr(state.head, name) != value}
    entry.system = "settings_changed" if entry.head.keys() - _UNANNOUNCED else None
