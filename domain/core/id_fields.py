"""The fields that name people and chats, in requests and in what the back end is sent."""

from collections.abc import Callable
from typing import Any, Literal

Named = Literal["user", "chat"]

EXTERNAL = "ext:"  # before the app's own id, where it stands for Hubbub's
MAX_EXTERNAL_ID = 255
_OF_USERS = "user_id user_ids actor_id admin_ids followed_id member_ids mention_ids mentions ring_ids to_user_id"
ID_FIELDS: dict[str, Named] = {
    **dict.fromkeys(_OF_USERS.split(), "user"),
    **dict.fromkeys(("chat_id", "from_chat_id", "group_id"), "chat"),
}
_TYPED_BY = {"target_id": "target_type", "entity_id": "entity_type"}  # ids of whatever another field says
KEYED_BY_CHAT = "chats"
_THE_APPS_OWN = "custom", "meta", "translations"

Replace = Callable[[Named, str, str], str]  # of what an id is, its field, and the id


def is_external(field: str, value: str) -> bool:
    return field in ID_FIELDS and value.startswith(EXTERNAL)


def with_ids_replaced(value: Any, replace: Replace, field: str = "", named: Named | None = None) -> Any:
    """Of JSON that has not been validated."""
    if isinstance(value, str):
        return replace(named, field, value) if named else value
    if isinstance(value, list):
        return [with_ids_replaced(each, replace, field, named) for each in value]
    if not isinstance(value, dict) or field in _THE_APPS_OWN:
        return value
    if field == KEYED_BY_CHAT:
        return {replace("chat", field, id): inner for id, inner in value.items()}
    names = ID_FIELDS | {name: value[of] for name, of in _TYPED_BY.items() if value.get(of) in ("user", "chat")}
    return {name: with_ids_replaced(inner, replace, name, names.get(name)) for name, inner in value.items()}


def ids_in(value: Any) -> dict[tuple[Named, str], str]:
    """Each id with what it names, and a field that holds it."""
    found: dict[tuple[Named, str], str] = {}

    def note(named: Named, field: str, id: str) -> str:
        found[named, id] = field
        return id

    with_ids_replaced(value, note)
    return found
