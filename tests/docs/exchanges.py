"""Reads the manual's HTTP examples, in the notation that docs/README.md explains."""

import json
import re
from typing import NamedTuple

from tests.docs.pages import blocks

_EXCHANGE = re.compile(r"(.+)\n([A-Z]+) (\S+)\n(?:Hubbub-As: (.+)\n)?(.*)\n+(\d{3}) ((?s:.+))")
_PLACEHOLDER = re.compile(r"<([a-z ]+)>")


class Exchange(NamedTuple):
    caller: str
    method: str
    path: str
    acting_as: str | None
    body: str
    status: str
    reply: str


def exchanges(page):
    parts = (part for block in blocks(page, "http") for part in re.split(r"^# ", block, flags=re.MULTILINE)[1:])
    return [Exchange(*_EXCHANGE.fullmatch(part).groups()) for part in parts]


def filled(text, values):
    return _PLACEHOLDER.sub(lambda found: values[found[1]], text)


def matching(printed, actual, values):
    """`values` and those that the reply's new placeholders stand for, or None if `actual` is not as printed."""
    return _match(json.loads(printed), actual, values)


def _match(shown, actual, values):
    if isinstance(shown, str) and (found := _PLACEHOLDER.fullmatch(shown)):
        fits = isinstance(actual, str) and values.get(found[1], actual) == actual
        return values | {found[1]: actual} if fits else None
    if type(shown) is not type(actual):
        return None
    if shown and isinstance(shown, dict):
        for name, value in shown.items():
            if name not in actual or (values := _match(value, actual[name], values)) is None:
                return None
        return values
    if shown and isinstance(shown, list):  # other pages' posts may be among them
        rest = iter(actual)
        for item in shown:
            matches = (_match(item, each, values) for each in rest)
            if (values := next((match for match in matches if match is not None), None)) is None:
                return None
        return values
    return values if shown == actual else None
