"""Settings: a flag beats a `HUBBUB_*` variable, which beats the default."""

import dataclasses
import difflib
import ipaddress
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from storage.embedded.programs import DEFAULT_CHANNEL
from storage.errors import StartupError

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_PREFIX = "HUBBUB_"
_MIN_KEY_LENGTH = 16
# Kept for calls and stories: not mistakes for a name that they resemble.
_RESERVED = {"HUBBUB_RING_SECONDS", "HUBBUB_STORY_SECONDS"}
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/\s*]+")


def _whole(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) <= highest:
            raise ValueError(f"must be a whole number from {lowest} to {highest}, not {text!r}")
        return int(text)

    return parse


def _choice(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"must be {' or '.join(choices)}, not {text!r}")
        return text.lower()

    return parse


def _switch(text: str) -> bool:
    if text.lower() not in ("on", "true", "yes", "1", "off", "false", "no", "0"):
        raise ValueError(f"must be on or off, not {text!r}")
    return text.lower() in ("on", "true", "yes", "1")


def _key(text: str) -> str:
    if len(text) < _MIN_KEY_LENGTH:
        raise ValueError(f"must have at least {_MIN_KEY_LENGTH} characters")
    return text


def _url(*schemes: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if not text.startswith(tuple(f"{scheme}://" for scheme in schemes)):
            raise ValueError(f"must start with {' or '.join(f'{scheme}://' for scheme in schemes)}")
        return text

    return parse


def _items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _origins(text: str) -> tuple[str, ...]:
    origins = tuple(
        re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", item.lower().rstrip("/")) for item in _items(text)
    )
    if wrong := next((origin for origin in origins if not _ORIGIN.fullmatch(origin)), None):
        raise ValueError(f"takes origins such as https://app.example.com, or *; {wrong!r} is not one")
    return origins


def _https_origin(text: str) -> str:
    origin = re.sub(r":443$", "", text.lower().rstrip("/"))
    if (
        not (found := re.fullmatch(r"https://[a-z0-9-]+(?:\.[a-z0-9-]+)*(?::(\d+))?", origin))
        or int(found[1] or 0) > 65535
    ):
        raise ValueError(f"must be like https://push.example.com:8443, with no path; {text!r} is not")
    return origin


def _apple_id(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]{10}", text):
        raise ValueError(f"must be the 10 letters and digits that Apple shows, not {text!r}")
    return text.upper()


def _bundle_id(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9.-]+", text) or text.endswith(".voip"):
        raise ValueError(f"must be the app's bundle id, such as com.example.app, not {text!r}")
    return text


def _contact(text: str) -> str:
    if address := re.fullmatch(r"(?i:mailto:)?\s*<?([^\s@:<>/]+@[^\s@<>]+)>?", text):
        return f"mailto:{address[1]}"
    if not re.fullmatch(r"https://\S+", text):
        raise ValueError(
            f"must be an email address or an https:// page at which push services can reach you, not {text!r}"
        )
    return text


def _networks(text: str) -> tuple[Network, ...]:
    try:
        return tuple(ipaddress.ip_network(item, strict=False) for item in _items(text))
    except ValueError as error:
        raise ValueError(f"takes addresses or networks such as 10.0.0.0/8: {error}") from None


def _setting(default: Any, parse: Callable[[str], Any] = str) -> Any:
    return dataclasses.field(default=default, metadata={"parse": parse})


@dataclass(frozen=True)
class Settings:
    host: str = _setting("127.0.0.1")
    port: int = _setting(8080, _whole(0, 65535))
    processes: int = _setting(1, _whole(1, 256))
    data_dir: Path = _setting(Path("hubbub-data"), lambda text: Path(text).expanduser())  # noqa: RUF009
    worker: bool = _setting(True, _switch)
    migrate: bool = _setting(True, _switch)
    mongo_url: str | None = _setting(None, _url("mongodb", "mongodb+srv"))
    redis_url: str | None = _setting(None, _url("redis", "rediss", "unix"))
    secret: str | None = _setting(None, _key)
    admin_key: str | None = _setting(None, _key)
    rate_limits: bool = _setting(True, _switch)
    cors_origins: tuple[str, ...] | None = _setting(None, _origins)
    trusted_proxies: tuple[Network, ...] = _setting((), _networks)
    metrics_port: int | None = _setting(None, _whole(1, 65535))
    ping_seconds: int = _setting(25, _whole(1, 300))
    log_level: str = _setting("info", _choice("debug", "info", "warning", "error"))
    fcm_credentials: str | None = _setting(None)
    fcm_url: str = _setting("https://fcm.googleapis.com", _url("https", "http"))
    apns_key: str | None = _setting(None)
    apns_key_id: str | None = _setting(None, _apple_id)
    apns_team_id: str | None = _setting(None, _apple_id)
    apns_topic: str | None = _setting(None, _bundle_id)
    apns_sandbox_key: str | None = _setting(None)
    apns_sandbox_key_id: str | None = _setting(None, _apple_id)
    apns_url: str = _setting("https://api.push.apple.com", _https_origin)
    apns_sandbox_url: str = _setting("https://api.sandbox.push.apple.com", _https_origin)
    vapid_subject: str | None = _setting(None, _contact)
    vapid_key: str | None = _setting(None)
    web_push_origins: tuple[str, ...] = _setting((), lambda text: tuple(map(_https_origin, _items(text))))
    mongod: str | None = _setting(None)
    redis_server: str | None = _setting(None)
    conda_channel: str = _setting(DEFAULT_CHANNEL)


_APNS = "apns_key", "apns_key_id", "apns_team_id", "apns_topic"
_APNS_SANDBOX = "apns_sandbox_key", "apns_sandbox_key_id"
# The settings that each of these is no use without.
_NEEDS = {
    **dict.fromkeys(_APNS, _APNS),
    **dict.fromkeys(_APNS_SANDBOX, _APNS + _APNS_SANDBOX),
    "vapid_key": ("vapid_subject",),
}

VARIABLES = {_PREFIX + field.name.upper(): field for field in dataclasses.fields(Settings)}


def load(flags: Mapping[str, str | None], environment: Mapping[str, str]) -> Settings:
    values = {}
    for variable, field in VARIABLES.items():
        sources = {
            f"--{field.name.replace('_', '-')}": flags.get(field.name),
            variable: environment.get(variable),
        }
        if field.name == "port":
            sources["PORT"] = environment.get("PORT")
        if (sources[variable] or "").startswith("tcp://") and field.name.endswith("port"):
            del sources[variable]  # Kubernetes sets this for a service named hubbub
        for source, given in sources.items():
            # Some tools pass on the quotes and line ends of an environment file.
            if text := re.sub(r"^([\"'])(.*)\1$", r"\2", (given or "").strip(), flags=re.DOTALL):
                try:
                    values[field.name] = field.metadata["parse"](text)
                except ValueError as error:
                    raise StartupError(f"{source} {error}.") from None
                break
    for name in values:
        if missing := [_PREFIX + other.upper() for other in _NEEDS.get(name, ()) if other not in values]:
            raise StartupError(f"{_PREFIX}{name.upper()} also needs {' and '.join(missing)}.")
    settings = Settings(**values)
    if settings.metrics_port and 0 <= settings.port - settings.metrics_port < settings.processes:
        raise StartupError(f"The metrics port must differ from the public port, {settings.port}.")
    return settings


def unknown_variables(environment: Mapping[str, str]) -> list[str]:
    """Refuses a near miss, which is a typing error. The rest may be a platform's own, and are returned."""
    unknown = sorted(name for name in environment if name.upper().startswith(_PREFIX) and name not in VARIABLES)
    known = [variable.removeprefix(_PREFIX) for variable in VARIABLES]
    for name in sorted(set(unknown) - _RESERVED):
        if close := difflib.get_close_matches(name.upper().removeprefix(_PREFIX), known, n=1, cutoff=0.8):
            raise StartupError(f"{name} is not a setting. Did you mean {_PREFIX}{close[0]}?")
    return unknown
