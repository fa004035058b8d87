"""Turns a client's bytes into typed input, or into an error that names the cause."""

import re
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

import msgspec

from domain.core.errors import ApiError
from domain.core.id_fields import is_external

T = TypeVar("T")

MAX_BODY_BYTES = 1_000_000
MAX_NESTING = 32
ANY_OBJECT = msgspec.json.Decoder(dict[str, Any])

_ANY = msgspec.json.Decoder()
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_ESCAPED_NUL = re.compile(rb"(?<!\\)(?:\\\\)*+\\u0000")
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_LOCATION = re.compile(r"(.*) - at (?:`key` in )?`\$\.?([^`]*)`", re.DOTALL)
_NAMED_FIELD = re.compile(r"Object (?:missing required|contains unknown) field `(.*)`", re.DOTALL)


def decode(raw: bytes, decoder: msgspec.json.Decoder[T]) -> T:
    if b"\\u0000" in raw and _ESCAPED_NUL.search(raw):
        raise ApiError("invalid", "Text may not contain the NUL character.")
    if raw.count(b"{") + raw.count(b"[") > MAX_NESTING:
        _check_nesting(raw)
    try:
        return decoder.decode(raw)
    except msgspec.ValidationError as error:
        if decoder is ANY_OBJECT or decoder is _ANY:
            raise _explain(error, {}) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        hint = "; a lone surrogate is not text" if _SURROGATE.search(raw) else ""
        raise ApiError("invalid", f"The input is not one object of valid JSON in UTF-8 ({error}){hint}.") from None
    return convert(decode(raw, ANY_OBJECT), cast(type[T], decoder.type))


def convert(fields: dict[str, Any], request_type: type[T]) -> T:
    try:
        return msgspec.convert(fields, request_type)
    except msgspec.ValidationError:
        declared = {field.name: field for field in msgspec.structs.fields(request_type)}  # type: ignore[arg-type]
    # Typed clients send null for what they leave out.
    optional = {name for name, field in declared.items() if not field.required and field.default is not msgspec.UNSET}
    given = {name: value for name, value in fields.items() if value is not None or name not in optional}
    try:
        return msgspec.convert(given, request_type)
    except msgspec.ValidationError as error:
        raise _explain(error, {name: field.type for name, field in declared.items()}) from None


def from_url(name: str, text: str, field_type: Any) -> Any:
    """A path or query value, where numbers and booleans arrive as text, and an object as JSON."""
    if "\0" in text or (not text.isprintable() and text != text.encode(errors="replace").decode()):
        raise ApiError("invalid", f"`{name}` may not contain NUL or invalid UTF-8.", name)
    if is_external(name, text):
        return text  # it may be longer than an id, and is checked once it has been resolved
    value = _json_in(name, text) if name == "custom" else text
    try:
        return msgspec.convert(value, field_type, strict=False)
    except msgspec.ValidationError as error:
        raise ApiError("invalid", f"`{name}`: {error}{_choices(field_type)}.", name) from None


def from_form(name: str, texts: list[str], field_type: Any) -> Any:
    """A form's field. A list comes as JSON, as a repeated field, or as words between commas or spaces."""
    if not isinstance(msgspec.inspect.type_info(field_type), msgspec.inspect.ListType):
        if len(set(texts)) > 1:
            raise ApiError("invalid", f"`{name}` is given twice, with different values.", name)
        checkbox = {"on": "true", "off": "false"} if field_type is bool else {}
        return from_url(name, checkbox.get(texts[0], texts[0]), field_type)
    items: list[Any] = []
    for text in texts:
        if text.lstrip().startswith(("[", "{")):
            value = _json_in(name, text)
            items += value if isinstance(value, list) else [value]
        else:
            items += from_url(name, text, str).replace(",", " ").split()
    return items


def _json_in(name: str, text: str) -> Any:
    try:
        return decode(text.encode(), _ANY)
    except ApiError as error:
        raise ApiError("invalid", f"`{name}`: {error}", name) from None


def _check_nesting(raw: bytes) -> None:
    depth = 0
    for bracket in _STRING.sub(b"", raw).translate(None, _NOT_BRACKETS):
        depth += 1 if bracket in b"[{" else -1
        if depth > MAX_NESTING:
            raise ApiError("invalid", f"The input is nested more than {MAX_NESTING} levels deep.")


def _explain(error: msgspec.ValidationError, field_types: dict[str, Any]) -> ApiError:
    message, field = str(error), None
    if located := _LOCATION.fullmatch(message):
        field = re.split(r"[.\[]", located[2])[0] or None
        message = f"`{located[2]}`: {located[1][:200]}{_choices(field_types.get(field))}" if field else located[1]
    elif named := _NAMED_FIELD.fullmatch(message):
        field = named[1][:100]
    return ApiError("invalid", f"{message[:400]}.", field)


def _choices(field_type: Any) -> str:
    for option in (field_type, *get_args(field_type)):
        if get_origin(option) is Literal:
            return f"; it is one of {', '.join(get_args(option))}"
    return ""
