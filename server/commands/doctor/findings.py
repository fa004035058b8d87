"""One line of the doctor's output."""

from typing import Literal, NamedTuple

PATIENCE_SECONDS = 5  # for any one answer from another machine


class Finding(NamedTuple):
    level: Literal["ok", "off", "warn", "FAIL"]
    subject: str
    text: str  # unless all is well, it ends with what to do
