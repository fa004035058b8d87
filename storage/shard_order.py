"""Where a hashed shard key puts a row. Only speed rests on it."""

import hashlib
import struct

_SEED, _STRING_TYPE = 0, 15


def hashed_key(text: str) -> int:
    """As MongoDB's `$toHashedIndexKey`. Each shard holds ranges of these."""
    value = text.encode() + b"\0"
    digest = hashlib.md5(struct.pack("<iii", _SEED, _STRING_TYPE, len(value)) + value, usedforsecurity=False).digest()
    return int.from_bytes(digest[:8], "little", signed=True)
