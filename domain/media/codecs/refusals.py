"""Why a file is turned down, in words for whoever uploaded it."""

EMPTY = "The file is empty."
CUT_OFF = "The file is cut off: its end is missing."
DAMAGED = "The file is damaged or incomplete, and cannot be read."
NOT_A_PICTURE = "The file is not a picture in a supported format, such as JPEG, PNG, GIF, WebP, AVIF or HEIC."
HOLDS_POSITION = (
    "This picture may say where it was taken, and that cannot be removed from its format. "
    "Convert it to JPEG. Send `as_file` to store it as it is."
)
NOT_PLAYABLE = "The file is not a video or a recording in a supported format."


class RefusalError(Exception):
    """The file is at fault, so trying again would not help."""


def too_many_pixels(what: str, limit: int) -> RefusalError:
    amount = f"{limit / 1e6:g} megapixels" if limit >= 1e6 else f"{limit:,} pixels"
    return RefusalError(f"The {what} is too large: the limit is {amount}.")


def too_long(what: str, limit_seconds: int) -> RefusalError:
    count, unit = (limit_seconds, "second") if limit_seconds % 60 else (limit_seconds // 60, "minute")
    return RefusalError(f"The {what} is too long: the limit is {count} {unit}{'' if count == 1 else 's'}.")
