import hmac

from domain.core.settings import Settings


class Signer:
    """Keyed digests under HUBBUB_SECRET. The purpose keeps one kind from standing in for another."""

    def __init__(self, settings: Settings) -> None:
        assert settings.secret
        self._key = settings.secret.encode()

    def digest(self, purpose: str, content: bytes) -> bytes:
        return hmac.digest(self._key, purpose.encode() + b"\0" + content, "sha256")
