"""Where a stored text has its mentions, hashtags and links. Rows keep these, so that reading parses nothing."""

from typing import Literal, NamedTuple

EntityType = Literal["mention", "hashtag", "link"]


class TextSpan(NamedTuple):
    offset: int  # in code points
    length: int
    type: EntityType
    target: str | None  # the user's id, or the tag's spelling. A link is its own text
