"""Settings that are each valid, and still unlikely to be what a deployment wants."""

import os
from collections.abc import Iterator

from domain.core.settings import Settings, unknown_variables
from server.commands.doctor.findings import Finding
from server.commands.prepare import KEY_FILES


def examine_settings(settings: Settings) -> list[Finding]:
    findings = [Finding("warn", "Settings", text) for text in _doubts(settings)]
    if settings.mongo_url and not settings.secret:
        text = "Nodes will not start. Set HUBBUB_SECRET to 32 random characters, the same on each."
        findings.insert(0, Finding("FAIL", "Settings", text))
    return findings or [Finding("ok", "Settings", "All are valid.")]


def _doubts(settings: Settings) -> Iterator[str]:
    if unknown := unknown_variables(os.environ):
        yield f"Hubbub has no such setting, so correct or remove: {', '.join(unknown)}."
    if not settings.rate_limits:
        yield "Rate limits are off. Unset HUBBUB_RATE_LIMITS before people use this server."
    if not settings.trusted_proxies:
        yield "Behind a proxy, all clients share one address's limits. If there is one, set HUBBUB_TRUSTED_PROXIES."
    if settings.mongo_url:
        if not settings.admin_key:
            yield "The admin API is off. Set HUBBUB_ADMIN_KEY to use it."
        if not settings.redis_url:
            yield "Redis is embedded, so nodes on other machines would not hear this one. Set HUBBUB_REDIS_URL."
        if not settings.s3_url:
            yield "Files stay on this machine's disk. If it does not last or is not the only one, set HUBBUB_S3_URL."
    for name in (*KEY_FILES.values(), "database-password"):
        path = settings.data_dir.absolute() / name
        if os.access(path, os.R_OK) and path.stat().st_mode & 0o077:
            yield f"Other users may be able to read a key. Run: chmod 600 {path}"
