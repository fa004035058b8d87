"""`custom`: an app's own data on a person, chat, message or post.

It is stored as JSON text, so that no key of it means anything to MongoDB.
"""

from collections.abc import Collection, Iterator
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from domain.core.errors import ApiError
from storage.filter_keys import keys_of

MAX_CUSTOM_BYTES = 16 * 1024
MAX_FILTERED_FIELDS = 20

Custom = dict[str, Any]
CustomFilter = Annotated[Custom, Meta(max_length=MAX_FILTERED_FIELDS)]  # each of its fields must be equal


def checked_custom(custom: Custom | None) -> str | None:
    """As it is stored. An empty object is none."""
    if not custom:
        return None
    encoded = msgspec.json.encode(custom)
    if len(encoded) > MAX_CUSTOM_BYTES:
        raise ApiError("invalid", f"`custom` is too long: at most {MAX_CUSTOM_BYTES} bytes of JSON.", "custom")
    return encoded.decode()


def shown_custom(stored: str | None) -> Custom | None:
    return msgspec.json.decode(stored) if stored else None


def matches(wanted_keys: Collection[int], custom: Custom | None, kind: str | None = None) -> bool:
    """Asked of what a viewer is shown, so that a filter tells them nothing more."""
    return not wanted_keys or set(keys_of(custom, kind)).issuperset(wanted_keys)


def texts_in(value: object) -> Iterator[str]:
    """Names too, which a client may show as well."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from texts_in(inner)
