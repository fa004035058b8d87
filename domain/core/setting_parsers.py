"""Reads the values of settings. A ValueError holds the rest of a sentence that starts with the setting's name."""

import base64
import contextlib
import ipaddress
import re
from collections.abc import Callable

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_MIN_KEY_LENGTH = 16
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/\s*]+")
_ICE_URL = re.compile(r"(stun|turns?):(?://)?([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?(\?transport=(?:udp|tcp))?")


def integer(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) <= highest:
            raise ValueError(f"must be a whole number from {lowest} to {highest}, not {text!r}")
        return int(text)

    return parse


def choice(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"must be {' or '.join(choices)}, not {text!r}")
        return text.lower()

    return parse


def switch(text: str) -> bool:
    if text.lower() not in ("on", "true", "yes", "1", "off", "false", "no", "0"):
        raise ValueError(f"must be on or off, not {text!r}")
    return text.lower() in ("on", "true", "yes", "1")


def host(text: str) -> str:
    """An IPv6 address may come in the brackets that it has in a URL."""
    bare = re.sub(r"^\[(.*)\]$", r"\1", text)
    with contextlib.suppress(ValueError):
        return str(ipaddress.ip_address(bare))
    if re.fullmatch(r"[\w.-]+", bare):
        return bare
    wanted = "must be one address or name, such as 127.0.0.1, ::1 or 0.0.0.0 for all"
    if "://" in text:
        raise ValueError(f"{wanted}, and {text!r} is a URL. A port goes in HUBBUB_PORT or --port")
    if re.fullmatch(r"(\[.*\]|[^:]*):\d+/?", text):
        raise ValueError(f"{wanted}, and {text!r} has a port. That goes in HUBBUB_PORT or --port")
    raise ValueError(f"{wanted}, not {text!r}")


def key(text: str) -> str:
    if len(text) < _MIN_KEY_LENGTH:
        raise ValueError(f"must have at least {_MIN_KEY_LENGTH} characters")
    return text


def url(*schemes: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if not text.startswith(tuple(f"{scheme}://" for scheme in schemes)):
            raise ValueError(f"must start with {' or '.join(f'{scheme}://' for scheme in schemes)}")
        return text

    return parse


def items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def base_url(text: str) -> str:
    if not re.fullmatch(r"(?i:https?)://[^/?#\s]+[^?#\s]*", text):
        raise ValueError(f"must be like https://files.example.com, with no query; {text!r} is not")
    return text.rstrip("/")


def ladder(text: str) -> tuple[int, ...]:
    if text.lower() in ("off", "none"):
        return ()
    rungs = {item.lower().removesuffix("k") for item in items(text)}
    if not 0 < len(rungs) <= 8 or not all(rung.isdecimal() and 100 <= int(rung) <= 50_000 for rung in rungs):
        raise ValueError(
            f"takes up to 8 rates from 100 to 50000 kbit/s, such as 500,1000, or off; {text!r} is not that"
        )
    return tuple(sorted(set(map(int, rungs))))


def some_of(choices: tuple[str, ...]) -> Callable[[str], tuple[str, ...]]:
    return lambda text: tuple(map(choice(*choices), items(text)))


def jwt_secret(text: str) -> str:
    if len(text) < 32 or "-----BEGIN" in text:
        raise ValueError("must be a shared secret of at least 32 characters; for a public key, use HUBBUB_JWT_JWKS_URL")
    return text


def webhook_secrets(text: str) -> tuple[bytes, ...]:
    try:
        secrets = tuple(base64.b64decode(item.removeprefix("whsec_"), validate=True) for item in items(text))
    except ValueError:
        secrets = ()
    if not secrets or min(map(len, secrets)) < 24:
        raise ValueError(
            "must be whsec_ and at least 24 bytes in base64, as from: echo whsec_$(openssl rand -base64 32)"
        )
    return secrets


def mailbox(text: str) -> str:
    if not re.fullmatch(r"[^\s@<>]+@[^\s@<>]+|[^<>\r\n]*<[^\s@<>]+@[^\s@<>]+>", text):
        raise ValueError(f"must be like My App <codes@example.com>, not {text!r}")
    return text


def plain_origin(text: str) -> str:
    """As a browser writes it. Native websocket clients say wss for https, and some spell out the default port."""
    origin = re.sub(r"^ws(s?://)", r"http\1", text.lower().rstrip("/"))
    return re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", origin)


def origins(text: str) -> tuple[str, ...]:
    cleaned = tuple(map(plain_origin, items(text)))
    if wrong := next((origin for origin in cleaned if not _ORIGIN.fullmatch(origin)), None):
        raise ValueError(f"takes origins such as https://app.example.com, or *; {wrong!r} is not one")
    return cleaned


def https_origin(text: str) -> str:
    origin = re.sub(r":443$", "", text.lower().rstrip("/"))
    found = re.fullmatch(r"https://[a-z0-9-]+(?:\.[a-z0-9-]+)*(?::(\d+))?", origin)
    if not found or int(found[1] or 0) > 65535:
        raise ValueError(f"must be like https://push.example.com:8443, with no path; {text!r} is not")
    return origin


def apple_id(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]{10}", text):
        raise ValueError(f"must be the 10 letters and digits that Apple shows, not {text!r}")
    return text.upper()


def bundle_id(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9.-]+", text) or text.endswith(".voip"):
        raise ValueError(f"must be the app's bundle id, such as com.example.app, not {text!r}")
    return text


def contact(text: str) -> str:
    if address := re.fullmatch(r"(?i:mailto:)?\s*<?([^\s@:<>/]+@[^\s@<>]+)>?", text):
        return f"mailto:{address[1]}"
    if not re.fullmatch(r"https://\S+", text):
        raise ValueError(
            f"must be an email address or an https:// page at which push services can reach you, not {text!r}"
        )
    return text


def networks(text: str) -> tuple[Network, ...]:
    try:
        return tuple(ipaddress.ip_network(item, strict=False) for item in items(text))
    except ValueError as error:
        raise ValueError(f"takes addresses or networks such as 10.0.0.0/8: {error}") from None


def ice_url(text: str) -> str:
    found = _ICE_URL.fullmatch(text.lower())
    if not found or int((found[3] or ":0")[1:]) > 65535 or (found[1] == "stun" and found[4]):
        raise ValueError(
            f"takes URLs such as stun:example.com or turn:example.com:3478?transport=tcp; {text!r} is not one"
        )
    return f"{found[1]}:{found[2]}{found[3] or ''}{found[4] or ''}"
