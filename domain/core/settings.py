"""Settings: a flag beats a `HUBBUB_*` variable, which beats the default."""

import dataclasses
import difflib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from domain.core import setting_parsers as parsers
from domain.core.setting_parsers import Network
from domain.core.webhook_events import WebhookEvent
from storage.embedded.programs import DEFAULT_CHANNEL
from storage.errors import StartupError

_PREFIX = "HUBBUB_"


def _setting(default: Any, parse: Callable[[str], Any] = str) -> Any:
    return dataclasses.field(default=default, metadata={"parse": parse})


@dataclass(frozen=True)
class Timings:
    """Seconds that tests shorten, so that they need not wait them out."""

    body: float = 30  # for a request's JSON to arrive
    upload_pause: float = 30
    download_pause: float = 120
    picture: float = 120  # for a codec to convert one
    sign_in: float = 10  # for a new socket
    next_poll: float = 8  # after a poll is answered
    tick: float = 0.04  # that small operations wait for one another on a busy node
    heartbeat: float = 2
    node_lease: float = 4  # it is renewed and swept four times as often: a dead node's work is found within about 6 s
    presence_lease: float = 10
    queue_lease: float = 6
    job_lease: float = 8
    stop: float = 40  # sockets and requests have up to 30 s of it


def _timings(text: str) -> Timings:
    try:
        return Timings(
            **{name.strip(): float(value) for name, value in (each.split("=") for each in parsers.items(text))}
        )
    except (TypeError, ValueError):
        raise ValueError(f"must be a list of name=seconds, with names from {', '.join(vars(Timings()))}") from None


@dataclass(frozen=True)
class Settings:
    host: str = _setting("127.0.0.1", parsers.host)
    port: int = _setting(8080, parsers.integer(0, 65535))
    processes: int = _setting(1, parsers.integer(1, 256))
    data_dir: Path = _setting(Path("hubbub-data"), lambda text: Path(text).expanduser())  # noqa: RUF009
    worker: bool = _setting(True, parsers.switch)
    migrate: bool = _setting(True, parsers.switch)
    web_app: bool = _setting(True, parsers.switch)
    mongo_url: str | None = _setting(None, parsers.url("mongodb", "mongodb+srv"))
    redis_url: str | None = _setting(None, parsers.url("redis", "rediss", "unix"))
    secret: str | None = _setting(None, parsers.key)
    admin_key: str | None = _setting(None, parsers.key)
    rate_limits: bool = _setting(True, parsers.switch)
    cors_origins: tuple[str, ...] | None = _setting(None, parsers.origins)
    trusted_proxies: tuple[Network, ...] = _setting((), parsers.networks)
    metrics_port: int | None = _setting(None, parsers.integer(1, 65535))
    ping_seconds: int = _setting(25, parsers.integer(1, 300))
    log_level: str = _setting("info", parsers.choice("debug", "info", "warning", "error"))
    fcm_credentials: str | None = _setting(None)
    fcm_url: str = _setting("https://fcm.googleapis.com", parsers.url("https", "http"))
    apns_key: str | None = _setting(None)
    apns_key_id: str | None = _setting(None, parsers.apple_id)
    apns_team_id: str | None = _setting(None, parsers.apple_id)
    apns_topic: str | None = _setting(None, parsers.bundle_id)
    apns_sandbox_key: str | None = _setting(None)
    apns_sandbox_key_id: str | None = _setting(None, parsers.apple_id)
    apns_url: str = _setting("https://api.push.apple.com", parsers.https_origin)
    apns_sandbox_url: str = _setting("https://api.sandbox.push.apple.com", parsers.https_origin)
    vapid_subject: str | None = _setting(None, parsers.contact)
    vapid_key: str | None = _setting(None)
    web_push_origins: tuple[str, ...] = _setting((), lambda text: tuple(map(parsers.https_origin, parsers.items(text))))
    ring_seconds: int = _setting(45, parsers.integer(1, 600))
    call_grace_seconds: int = _setting(15, parsers.integer(1, 600))
    ice_urls: tuple[str, ...] = _setting((), lambda text: tuple(map(parsers.ice_url, parsers.items(text))))
    turn_secret: str | None = _setting(None)
    turn_seconds: int = _setting(6 * 3600, parsers.integer(1, 7 * 86400))
    test_calls: int = _setting(2, parsers.integer(0, 1000))
    test_call_seconds: int = _setting(60, parsers.integer(1, 600))
    test_call_networks: tuple[Network, ...] = _setting((), parsers.networks)
    feed_pull_followers: int = _setting(20_000, parsers.integer(0, 10**9))
    registration: str = _setting("open", parsers.choice("open", "closed"))
    admin_only: tuple[str, ...] = _setting((), lambda text: tuple(parsers.items(text.lower())))
    public_profiles: bool = _setting(False, parsers.switch)
    jwt_issuer: str | None = _setting(None)
    jwt_audience: str | None = _setting(None)
    jwt_secret: str | None = _setting(None, parsers.jwt_secret)
    jwt_jwks_url: str | None = _setting(None, parsers.url("https", "http"))
    webhook_url: str | None = _setting(None, parsers.url("https", "http"))
    webhook_secret: tuple[bytes, ...] = _setting((), parsers.webhook_secrets)
    webhook_events: tuple[str, ...] = _setting((), parsers.some_of(get_args(WebhookEvent)))
    unread_seconds: int = _setting(900, parsers.integer(1, 30 * 86400))
    hook_url: str | None = _setting(None, parsers.url("https", "http"))
    hook_timeout_ms: int = _setting(1000, parsers.integer(1, 10_000))
    hook_failure: str = _setting("refuse", parsers.choice("refuse", "allow"))
    code_url: str | None = _setting(None, parsers.url("https", "http"))
    smtp_url: str | None = _setting(None, parsers.url("smtp", "smtps"))
    smtp_from: str | None = _setting(None, parsers.mailbox)
    text_model: str | None = _setting(None)
    train_hours: int = _setting(6, parsers.integer(0, 24 * 365))
    engagement_days: int = _setting(730, parsers.integer(1, 36_500))
    story_seconds: int = _setting(86400, parsers.integer(1, 30 * 86400))
    image_mb: int = _setting(100, parsers.integer(1, 10**6))
    image_megapixels: int = _setting(250, parsers.integer(1, 10**4))
    file_mb: int = _setting(2048, parsers.integer(1, 150_000))
    video_seconds: int = _setting(1800, parsers.integer(1, 86400))
    quota_mb: int = _setting(20_480, parsers.integer(0, 10**9))
    av1_ladder: tuple[int, ...] = _setting((500, 1000, 2000, 4000), parsers.ladder)
    codec_processes: int = _setting(2, parsers.integer(1, 256))
    codec_seconds: int = _setting(7200, parsers.integer(1, 7 * 86400))
    codec_memory_mb: int = _setting(5120, parsers.integer(16, 10**6))
    s3_url: str | None = _setting(None, parsers.url("s3"))
    s3_endpoint: str | None = _setting(None, parsers.base_url)
    s3_region: str | None = _setting(None)
    s3_access_key: str | None = _setting(None)
    s3_secret_key: str | None = _setting(None)
    cdn_url: str | None = _setting(None, parsers.base_url)
    cdn_seconds: int = _setting(300, parsers.integer(0, 365 * 86400))
    mongod: str | None = _setting(None)
    redis_server: str | None = _setting(None)
    conda_channel: str = _setting(DEFAULT_CHANNEL)
    timings: Timings = _setting(Timings(), _timings)  # noqa: RUF009
    # For each further app, by its name: these settings, with that app's push credentials.
    push_apps: Mapping[str, "Settings"] = dataclasses.field(default_factory=dict)


_APNS = "apns_key", "apns_key_id", "apns_team_id", "apns_topic"
_APNS_SANDBOX = "apns_sandbox_key", "apns_sandbox_key_id"
# The settings that each of these is no use without.
_NEEDS = {
    **dict.fromkeys(_APNS, _APNS),
    **dict.fromkeys(_APNS_SANDBOX, _APNS + _APNS_SANDBOX),
    "vapid_key": ("vapid_subject",),
    **dict.fromkeys(("s3_endpoint", "s3_region"), ("s3_url",)),
    **dict.fromkeys(("s3_access_key", "s3_secret_key"), ("s3_url", "s3_access_key", "s3_secret_key")),
    "cdn_seconds": ("cdn_url",),
    **dict.fromkeys(("jwt_issuer", "jwt_audience", "jwt_secret", "jwt_jwks_url"), ("jwt_issuer", "jwt_audience")),
    **dict.fromkeys(("webhook_url", "hook_url", "code_url"), ("webhook_secret",)),
    **dict.fromkeys(("smtp_url", "smtp_from"), ("smtp_url", "smtp_from")),
}

VARIABLES = {_PREFIX + field.name.upper(): field for field in dataclasses.fields(Settings) if field.metadata}

_OF_AN_APP = "fcm_credentials", *_APNS, *_APNS_SANDBOX
_APP_VARIABLE = re.compile(rf"{_PREFIX}APP_([A-Z0-9_]{{1,32}}?)_({'|'.join(_OF_AN_APP).upper()})")


def _first_given(name: str, sources: Mapping[str, str | None]) -> dict[str, Any]:
    """The setting by its name, or nothing."""
    for source, given in sources.items():
        # Some tools pass on the quotes and line ends of an environment file.
        if text := re.sub(r"^([\"'])(.*)\1$", r"\2", (given or "").strip(), flags=re.DOTALL):
            try:
                return {name: VARIABLES[_PREFIX + name.upper()].metadata["parse"](text)}
            except ValueError as error:
                raise StartupError(f"{source} {error}.") from None
    return {}


def _require_complete(values: Mapping[str, Any], prefix: str) -> None:
    for name in values:
        if missing := [prefix + other.upper() for other in _NEEDS.get(name, ()) if other not in values]:
            raise StartupError(f"{prefix}{name.upper()} also needs {' and '.join(missing)}.")


def app_prefix(app: str | None) -> str:
    return f"{_PREFIX}APP_{app.upper()}_" if app else _PREFIX


def _push_apps(values: Mapping[str, Any], environment: Mapping[str, str]) -> dict[str, Settings]:
    apps: dict[str, dict[str, Any]] = {}
    for found in filter(None, map(_APP_VARIABLE.fullmatch, sorted(environment))):
        if given := _first_given(found[2].lower(), {found[0]: environment[found[0]]}):
            apps.setdefault(found[1].lower(), {}).update(given)
    shared = {name: value for name, value in values.items() if name not in _OF_AN_APP}
    for app, own in apps.items():
        if own.keys() & {*_APNS, *_APNS_SANDBOX} == {"apns_topic"}:  # one key of Apple's serves all a team's apps
            own |= {name: values[name] for name in (*_APNS, *_APNS_SANDBOX) if name in values and name not in own}
        _require_complete(own, app_prefix(app))
    return {app: Settings(**shared, **own) for app, own in apps.items()}


def load(flags: Mapping[str, str | None], environment: Mapping[str, str]) -> Settings:
    values: dict[str, Any] = {}
    for variable, field in VARIABLES.items():
        sources = {
            f"--{field.name.replace('_', '-')}": flags.get(field.name),
            variable: environment.get(variable),
        }
        if field.name == "port":
            sources["PORT"] = environment.get("PORT")
        if (sources[variable] or "").startswith("tcp://") and field.name.endswith("port"):
            del sources[variable]  # Kubernetes sets this for a service named hubbub
        values |= _first_given(field.name, sources)
    _require_complete(values, _PREFIX)
    settings = Settings(**values, push_apps=_push_apps(values, environment))
    if any(url.startswith("turn") for url in settings.ice_urls) != bool(settings.turn_secret):
        raise StartupError("HUBBUB_TURN_SECRET and a turn: or turns: URL in HUBBUB_ICE_URLS each need the other.")
    if settings.jwt_issuer and not (
        settings.jwt_secret or settings.jwt_jwks_url or settings.jwt_issuer.startswith("http")
    ):
        raise StartupError("HUBBUB_JWT_ISSUER is no URL, so it needs HUBBUB_JWT_SECRET or HUBBUB_JWT_JWKS_URL.")
    if settings.jwt_secret and settings.jwt_jwks_url:
        raise StartupError("Set HUBBUB_JWT_SECRET or HUBBUB_JWT_JWKS_URL, not both.")
    if settings.metrics_port and 0 <= settings.port - settings.metrics_port < settings.processes:
        raise StartupError(f"The metrics port must differ from the public port, {settings.port}.")
    return settings


def unknown_variables(environment: Mapping[str, str]) -> list[str]:
    """Refuses a near miss, which is a typing error. The rest may be a platform's own, and are returned."""
    unknown = sorted(name for name in environment if name.upper().startswith(_PREFIX) and name not in VARIABLES)
    unknown = [name for name in unknown if not _APP_VARIABLE.fullmatch(name)]
    for name in unknown:
        known = [variable.removeprefix(_PREFIX) for variable in VARIABLES]
        if app := re.match(rf"{_PREFIX}(APP_\w+?_)(?:FCM|APNS)", name.upper()):
            known = [app[1] + each.upper() for each in _OF_AN_APP]
        if close := difflib.get_close_matches(name.upper().removeprefix(_PREFIX), known, n=1, cutoff=0.8):
            raise StartupError(f"{name} is not a setting. Did you mean {_PREFIX}{close[0]}?")
    return unknown
