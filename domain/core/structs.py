"""Builds a wire struct from the stored record that it mostly repeats."""

from typing import TypeVar

import msgspec

S = TypeVar("S", bound=msgspec.Struct)


def copied_from(record: object, kind: type[S], /, **others: object) -> S:
    """Each field of `kind` is one of `others`, or else the record's field of the same name."""
    return kind(**others, **{name: getattr(record, name) for name in kind.__struct_fields__ if name not in others})
