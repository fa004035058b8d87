"""Generated credentials, kept in files that only their owner can read."""

import os
import secrets
from pathlib import Path

from storage.errors import StartupError


def write_private(path: Path, content: str | bytes) -> None:
    draft = _draft(path, content)
    draft.replace(path)


def stored_secret(path: Path) -> str:
    """The secret in `path`, generated if there is none. Processes that race agree on one."""
    if not path.exists():
        draft = _draft(path, secrets.token_hex(32) + "\n")
        try:
            path.hardlink_to(draft)
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return read_secret(path)


def read_secret(path: Path) -> str:
    try:
        secret = path.read_text(encoding="utf-8-sig", errors="surrogateescape").strip()
    except OSError as error:
        raise StartupError(f"Cannot read {path}: {error.strerror}.") from None
    if not secret:
        raise StartupError(f"{path} is empty. Put its key back.")
    if not "".join(secret.split()).isprintable():
        raise StartupError(f"{path} is not text in UTF-8. Save it in that encoding.")
    return secret


def _draft(path: Path, content: str | bytes) -> Path:
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())
    return draft
