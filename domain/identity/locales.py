"""People's languages, as tags of BCP 47."""

from collections.abc import Collection
from typing import Annotated

import langcodes
from msgspec import Meta

from domain.core.errors import ApiError

Locale = Annotated[str, Meta(max_length=64)]

_SAME_LANGUAGE = 9  # by CLDR's distances, which put other regions below this, and other languages and scripts above


def checked_locale(typed: str, field: str) -> str:
    """It also takes the forms of Android and POSIX, such as `pt_BR.UTF-8`."""
    tag = typed.strip().partition(".")[0]
    if not (tag.isascii() and langcodes.tag_is_valid(tag)):
        raise ApiError("invalid", f"`{field}` takes language tags such as en or pt-BR; {typed!r} is not one.", field)
    return langcodes.standardize_tag(tag)


def closest_locale(wanted: str, offered: Collection[str]) -> str | None:
    return langcodes.closest_supported_match(wanted, list(offered), _SAME_LANGUAGE)
