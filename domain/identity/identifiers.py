"""Brings the ways people type a username, phone number or email address to one form each."""

import contextlib
import re
import secrets
import unicodedata

import email_validator
import idna
import phonenumbers
import regex
from phonenumbers import NumberParseException, PhoneNumber, PhoneNumberFormat, ValidationResult

from domain.core.errors import ApiError
from domain.core.text.folding import fold
from domain.core.text.lengths import check_length

MAX_PICTURE_URL = 2000
_PICTURE_URL = re.compile(r"https://[\w.:\[\]-]+(?:[/?][^\s\\]*)?")
MAX_USERNAME = 30
MAX_EMAIL = 254

# Direction marks and zero-width spaces come along when a number or name is copied from a contact card.
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_USERNAME = regex.compile(r"[\p{L}\p{Nd}_][\p{L}\p{M}\p{Nd}_.-]*")
_LETTER = regex.compile(r"\p{L}")
_LOOKALIKE_SCRIPTS = [regex.compile(rf"\p{{{script}}}") for script in ("Latin", "Cyrillic", "Greek")]
_EMAIL = regex.compile(r"[^\s@<>,;\p{Cc}]+@(?:[\w-]+\.)+[\w-]+")
_NAMED_EMAIL = regex.compile(r"[^<>]*<([^<>]*)>")
_PHONE = regex.compile(r"\(?\+?[\d\s()./\p{Dash}]+")

# A server on an intranet, or under test, does send to these. This is the library's way to allow them.
email_validator.SPECIAL_USE_DOMAIN_NAMES.remove("local")
email_validator.SPECIAL_USE_DOMAIN_NAMES.remove("test")


def visible(typed: str) -> str:
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", typed)).strip()


def lower_case(typed: str) -> str:
    return unicodedata.normalize("NFKC", visible(typed).removeprefix("@").casefold())


def new_username(typed: str, field: str = "username") -> str:
    name = username(typed, field).replace("i\N{COMBINING DOT ABOVE}", "i")  # what `İ` leaves
    if name.endswith("."):
        raise ApiError("invalid", "A username may not end in a dot, which would be read as a sentence's end.", field)
    return name


def username(typed: str, field: str = "username") -> str:
    """Looser than `new_username`: an account keeps the name that it has."""
    name = lower_case(typed)
    check_length(name, MAX_USERNAME, field)
    if not _USERNAME.fullmatch(name):
        raise ApiError("invalid", "A username may hold only letters, digits, `_`, `.` and `-`, with no spaces.", field)
    if not _LETTER.search(name):
        raise ApiError("invalid", "A username needs a letter, or it could be taken for a phone number.", field)
    if sum(bool(script.search(name)) for script in _LOOKALIKE_SCRIPTS) > 1:
        raise ApiError("invalid", "A username may not mix Latin, Cyrillic and Greek letters, which look alike.", field)
    return name


def random_username() -> str:
    return f"user_{secrets.token_hex(6)}"


def is_random_username(name: str) -> bool:
    return bool(regex.fullmatch(r"user_[0-9a-f]{12}", name))


def email(typed: str, field: str = "email") -> str:
    mailbox(address := one_form("email", email_as_typed(typed, field)), field)
    return address


def one_form(field: str, value: str) -> str:
    """The same for all the spellings of a login. An address has its domain in Unicode, by IDNA."""
    local, _, domain = value.rpartition("@")
    if field == "email" and (not domain.isascii() or "xn--" in domain):
        with contextlib.suppress(UnicodeError):
            if not _INVISIBLE.search(in_unicode := idna.decode(domain, uts46=True)):  # or typing it would lose that
                return f"{local}@{in_unicode}"
    return fold(value) if field == "username" else value


def mailbox(address: str, field: str = "email") -> str:
    """The one spelling to which mail goes. It refuses what mail programs would read as another address."""
    try:
        valid = email_validator.validate_email(address, check_deliverability=False)
    except email_validator.EmailNotValidError as error:
        raise ApiError("invalid", f"Mail cannot go to this address. {error}", field) from None
    if "=?" in address:  # an encoded word, which is decoded wherever it stands
        raise ApiError("invalid", "Mail cannot go to an address that holds `=?`.", field)
    return valid.ascii_email or valid.normalized


def email_as_typed(typed: str, field: str) -> str:
    """Looser than `email`: an account may have an address that mail cannot go to, and it still signs in."""
    address = visible(typed).lower().replace("。", ".")
    if named := _NAMED_EMAIL.fullmatch(address):
        address = named[1].strip()
    address = address.removeprefix("mailto:")
    if len(address) > MAX_EMAIL or not _EMAIL.fullmatch(address):
        raise ApiError(
            "invalid", f"An email address looks like name@example.com, in at most {MAX_EMAIL} characters.", field
        )
    return address


def phone(typed: str, region: str | None, field: str = "phone") -> str:
    """The number in E.164. It must be possible in its country; it need not be in service."""
    number = visible(typed).lower().removeprefix("tel:")
    if not _PHONE.fullmatch(number):
        raise ApiError("invalid", "A phone number holds digits and punctuation only, with no extension.", field)
    digits = ("+" if "+" in number else "") + phonenumbers.normalize_digits_only(number)
    region = region_code(region)
    if not region and not digits.startswith(("+", "00")):
        raise ApiError(
            "invalid",
            "This phone number has no country code. Start it with + or 00, or give `region` (such as US).",
            field,
        )
    readings = _reading(digits, region), _reading("+" + digits[2:], None) if digits.startswith("00") else None
    possible = [reading for reading in readings if reading]
    likeliest = [reading for reading in possible if phonenumbers.is_valid_number(reading)] or possible
    numbers = sorted({phonenumbers.format_number(reading, PhoneNumberFormat.E164) for reading in likeliest})
    if not numbers:
        raise ApiError(
            "invalid", "This phone number has an unknown country code, or too few or too many digits.", field
        )
    if len(numbers) > 1:
        raise ApiError("invalid", f"In {region} this could be {' or '.join(numbers)}. Start it with +.", field)
    return numbers[0]


def login(typed: str, region: str | None) -> tuple[str, str]:
    """Which of the three this is, and its clean form. No spelling can be two of them."""
    text = visible(typed)
    if not text:
        raise ApiError("invalid", "Give a username, phone number or email address as `login`.", "login")
    if "@" in text[1:]:
        return "email", email_as_typed(text, "login")
    if _PHONE.fullmatch(text.lower().removeprefix("tel:")):
        return "phone", phone(text, region, "login")
    return "username", username(text, "login")


def region_code(typed: str | None) -> str | None:
    region = visible(typed or "").upper()
    region = "GB" if region == "UK" else region
    if region and region not in phonenumbers.SUPPORTED_REGIONS:
        raise ApiError("invalid", "`region` is a two-letter country code, such as US or GB.", "region")
    return region or None


def _reading(digits: str, region: str | None) -> PhoneNumber | None:
    try:
        number = phonenumbers.parse(digits, region)
        stored = phonenumbers.format_number(number, PhoneNumberFormat.E164)
        if phonenumbers.parse(stored) != number:  # extra trunk prefixes: what is stored would read as another number
            return None
    except NumberParseException:
        return None
    return number if phonenumbers.is_possible_number_with_reason(number) == ValidationResult.IS_POSSIBLE else None


def picture_url(typed: str) -> str:
    """Of a picture that is kept elsewhere. Hubbub never fetches it."""
    url = typed.strip()
    if not (len(url) <= MAX_PICTURE_URL and url.isprintable() and _PICTURE_URL.fullmatch(url)):
        problem = f"`profile_pic_url` is an https:// URL of at most {MAX_PICTURE_URL} characters."
        raise ApiError("invalid", problem, "profile_pic_url")
    return url
