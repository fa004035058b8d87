"""Splits text into folded words.

The boundaries are those of UAX 29, and also the punctuation that it lets into a word, so that `minutes.pdf` is two.
Where it leaves them to a dictionary, a whole run of the script is given, and callers look inside that.
"""

import re

import regex

from domain.core.text.folding import OPTIONAL, fold

# Korean has spaces, but joins its particles to the word before.
UNSPACED = r"\p{Line_Break=Complex_Context}\p{Han}\p{Hiragana}\p{Word_Break=Katakana}\p{Hangul}"
_SYMBOL = r"\p{So}\p{Extended_Pictographic}"
_WORD = regex.compile(rf"[{UNSPACED}]+|[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+|[{_SYMBOL}]", regex.V1)
_ASCII_WORD = re.compile(r"[a-z0-9]+")
# The emoji that folding would take apart: flags, keycaps, and those made of punctuation. Others are their parts.
_WHOLE_EMOJI = regex.compile(
    r"(\p{Regional_Indicator}{2}|🏴[\U000e0020-\U000e007f]{1,16}|[#*]\ufe0f?\u20e3|[\p{Extended_Pictographic}&&\p{P}])",
    regex.V1,
)
_MAY_PART_WORDS = regex.compile(rf"[[{OPTIONAL}]--[\p{{M}}\u00ad\U000e0020-\U000e007f]]", regex.V1)
_UNIT = regex.compile(r"\p{Hangul}+|.")
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}\p{M}]")
_UNSPACED = regex.compile(rf"[{UNSPACED}]")


def is_run(word: str) -> bool:
    """Whether it is in a script that has no spaces, and so may be several words."""
    return not word.isascii() and bool(_UNSPACED.match(word))


def is_symbol(word: str) -> bool:
    return not word.isascii() and not _LETTER_OR_DIGIT.match(word)


def units_of(word: str) -> list[str]:
    """The least that can be a whole word: a character of a run, or in Korean what stands between spaces."""
    return _UNIT.findall(word) if is_run(word) else [word]


def readings_of(text: str) -> list[list[str]]:
    """Its words, in order. It has a second reading if something unseen, like a Persian half-space, may part two."""
    if text.isascii():
        return [_ASCII_WORD.findall(text.lower())]
    joined, parted = _words(text), _MAY_PART_WORDS.sub(" ", text)
    return [joined] if parted == text or (apart := _words(parted)) == joined else [joined, apart]


def _words(text: str) -> list[str]:
    words: list[str] = []
    for at, part in enumerate(_WHOLE_EMOJI.split(text)):
        words += [part.replace("\ufe0f", "")] if at % 2 else _WORD.findall(fold(part))
    return words
