"""What a hashtag is: UAX 31's definition, without emoji and hyphens, which people type to end one."""

from typing import NamedTuple

import regex

from domain.core.text.folding import fold, normalised

MAX_HASHTAGS = 30
MAX_HASHTAG_LENGTH = 100

SIGNS = "#＃﹟"
UNSEEN = r"\p{Word_Break=Format}\u200c\u200d"
# These belong to a tag only between its letters: UAX 29's and UAX 31's, but for what also ends a clause.
_MEDIAL = rf"[[\p{{Word_Break=MidLetter}}--\p{{Terminal_Punctuation}}--[︓]]{UNSEEN}・･゠〜～\u05be\u0f0b]"
_LETTER = rf"[[\p{{XID_Continue}}\p{{No}}[\p{{Word_Break=ALetter}}&&\p{{P}}]]--{_MEDIAL}]"
PATTERN = rf"[{UNSEEN}]*+(?!\p{{M}}){_LETTER}(?:{_MEDIAL}*+(?!(?i:https?)://){_LETTER})*+"

_HASHTAG = regex.compile(rf"(?=.*\p{{L}}){PATTERN}", regex.V1)
_FORMATTING = regex.compile(r"\p{Word_Break=Format}")


class Hashtag(NamedTuple):
    key: str  # the same for every spelling, so it names the tag's page
    spelling: str  # as it was written, in lower case


def _bare(typed: str) -> str:
    return _FORMATTING.sub("", typed).strip().lstrip(SIGNS)


def hashtag(typed: str) -> Hashtag | None:
    """With or without its sign. None if it is not one: a tag needs a letter."""
    if len(name := _bare(typed)) > MAX_HASHTAG_LENGTH or name.isdigit():
        return None
    name = normalised("NFC", name)
    # `İ` has no lower case of its own. It stays as a capital, and is an `i` further on.
    first, rest = name[:1], name[1:].replace("İ", "i")
    spelling = first + rest.lower() if first == "İ" else (first + rest).lower()
    key = fold(spelling)
    is_one = max(len(key), len(spelling)) <= MAX_HASHTAG_LENGTH and _HASHTAG.fullmatch(key)
    return Hashtag(key, spelling) if is_one else None


def key_start(typed: str) -> str | None:
    """How the keys begin of the tags that begin so."""
    start = fold(_bare(typed))
    return start if start and _HASHTAG.fullmatch(start + "a") else None
