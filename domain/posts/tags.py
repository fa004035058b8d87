"""Reads hashtags and @names out of a text. Pure."""

import contextlib
import unicodedata

import regex

from domain.core.errors import ApiError
from domain.identity import identifiers

MAX_HASHTAGS = 30
MAX_MENTIONS = 30
MAX_HASHTAG_LENGTH = 100

_WORD = r"[\p{L}\p{N}\p{M}_\u200c]"
# Not inside a word, an address or a URL. Scripts that have no spaces may run up to the sign.
_START = r"(?<![\p{Latin}\p{Cyrillic}\p{Greek}\p{N}_/&=@#])"
_URL = regex.compile(r"\bhttps?://\S++", regex.IGNORECASE)
_HASHTAG = regex.compile(rf"{_START}[#＃](?![\ufe0f\u20e3])({_WORD}++)")
_RUN_ON = regex.compile(rf"(?<={_WORD})(?=[#＃])")
_HASHTAG_RUN = regex.compile(rf"{_START}(?:[#＃]{_WORD}++){{2,}}+")
_MENTION = regex.compile(rf"{_START}[@＠]([\p{{L}}\p{{M}}\p{{Nd}}_.-]{{1,100}}+)")
_LETTER = regex.compile(r"\p{L}")


def hashtag(typed: str) -> str | None:
    """Its one form, or None if it is not one: a tag needs a letter."""
    name = typed.strip().lstrip("#＃")
    if len(name) > MAX_HASHTAG_LENGTH:
        return None
    name = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return (
        name
        if len(name) <= MAX_HASHTAG_LENGTH and regex.fullmatch(f"{_WORD}+", name) and _LETTER.search(name)
        else None
    )


def hashtags_in(text: str) -> list[str]:
    """The first 30. Later ones stay plain text."""
    spaced = _HASHTAG_RUN.sub(lambda run: _RUN_ON.sub(" ", run[0]), _URL.sub(" ", text))
    return list(dict.fromkeys(filter(None, map(hashtag, _HASHTAG.findall(spaced)))))[:MAX_HASHTAGS]


def names_in(text: str) -> list[list[str]]:
    """For each of the first 30, the usernames that it could be, longest first: a full stop may end the sentence."""
    names = []
    for typed in dict.fromkeys(_MENTION.findall(_URL.sub(" ", text))):
        readings = []
        for reading in dict.fromkeys((typed, typed.rstrip(".-"))):
            with contextlib.suppress(ApiError):
                readings.append(identifiers.username(reading))
        names += [readings] if readings else []
        if len(names) == MAX_MENTIONS:
            break
    return names
