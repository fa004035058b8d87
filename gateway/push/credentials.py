"""Reads a key that a setting holds either itself or as the path of a file."""

from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes

from storage.errors import StartupError

_MAX_CHARACTERS = 64 * 1024


def read(variable: str, value: str) -> str:
    if value.startswith(("{", "-----")):
        return value
    try:
        with Path(value).expanduser().open(encoding="utf-8-sig") as file:
            return file.read(_MAX_CHARACTERS)
    except UnicodeDecodeError:
        raise StartupError(f"The file that {variable} names is not text in UTF-8. Save it in that encoding.") from None
    except (OSError, RuntimeError) as error:
        # The value is not repeated: it may be a mangled key.
        reason = getattr(error, "strerror", error)
        raise StartupError(f"{variable} is neither a key nor a readable file: {reason}.") from None


def private_key(variable: str, pem: str) -> PrivateKeyTypes:
    try:
        # An environment file holds a key on one line, with its line ends spelt out.
        return serialization.load_pem_private_key(pem.replace("\\r", "").replace("\\n", "\n").encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise StartupError(f"{variable} does not hold an unencrypted private key in PEM form.") from None


def p256_key(variable: str, value: str) -> ec.EllipticCurvePrivateKey:
    key = private_key(variable, read(variable, value))
    if not isinstance(key, ec.EllipticCurvePrivateKey) or key.curve.name != "secp256r1":
        raise StartupError(f"{variable} must be an elliptic-curve key on P-256.")
    return key


def as_pem(key: ec.EllipticCurvePrivateKey) -> str:
    formats = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*formats).decode()
