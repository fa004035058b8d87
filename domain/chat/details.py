"""A chat's title, `custom` and other shared settings, as they are typed and as they are stored."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import asdict

from domain.chat.log.chat_state import ChatState
from domain.chat.wire import ChatRef
from domain.core.content_filter import REMOVED, ContentFilter
from domain.core.context import RequestContext
from domain.core.custom import Custom, checked_custom, shown_custom
from domain.core.errors import ApiError
from domain.core.text.lengths import label
from storage.chat.records import History, SettingsEntry

MAX_TITLE = 100
MAX_CUSTOM_FIELDS = 100  # each is indexed with the chat's latest activity, and so costs every message a little
MAX_DISAPPEAR_SECONDS = 365 * 86400
OF_GROUPS = frozenset({"title", "admins_only", "history"})
_UNANNOUNCED = "custom", "external_id", "managed", "requested_of", "closed_by"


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


def _checked_custom(custom: Custom | None) -> str | None:
    if len(custom or ()) > MAX_CUSTOM_FIELDS:
        problem = (
            f"A chat's `custom` has at most {MAX_CUSTOM_FIELDS} top-level fields. Nest those that no filter needs."
        )
        raise ApiError("invalid", problem, "custom")
    return checked_custom(custom)


def given_fields(request: ChatRef) -> dict[str, Any]:
    return {name: value for name, value in asdict(request).items() if value is not UNSET and name != "chat_id"}


def checked_details(given: dict[str, Any]) -> dict[str, Any]:
    """As fields of the head."""
    checks: dict[str, Any] = {"title": checked_title, "custom": _checked_custom, "disappear_seconds": lambda s: s or 0}
    return {name: checks[name](value) if name in checks else value for name, value in given.items()}


async def screened_details(
    content_filter: ContentFilter, ctx: RequestContext, chat_id: str | None, details: dict[str, Any]
) -> dict[str, Any]:
    """`chat_id` is None for a new chat."""
    written = {name: details.get(name) for name in ("title", "custom")}
    if chat_id and "custom" in details:
        written["custom"] = details["custom"] or REMOVED
    masked: dict[str, Any] = await content_filter.screen_fields(ctx, "chat", written, chat_id=chat_id)
    if "custom" in masked:
        masked["custom"] = shown_custom(masked["custom"])
    return details | checked_details(masked)


def fill_details(state: ChatState, entry: SettingsEntry, details: dict[str, Any]) -> None:
    entry.head = {name: value for name, value in details.items() if getattr(state.head, name) != value}
    entry.system = "settings_changed" if entry.head.keys() - _UNANNOUNCED else None
