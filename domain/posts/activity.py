"""How changes to a post reach those who are watching it. The gateway implements it."""

from typing import Protocol


class Activity(Protocol):
    def changed(self, post_id: str, comment_id: str | None = None) -> None: ...
