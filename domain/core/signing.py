import hmac


class Signer:
    """Keyed digests under HUBBUB_SECRET. The purpose keeps one kind from standing in for another."""

    def __init__(self, secret: str) -> None:
        self._key = secret.encode()

    def digest(self, purpose: str, content: bytes) -> bytes:
        return hmac.digest(self._key, purpose.encode() + b"\0" + content, "sha256")
