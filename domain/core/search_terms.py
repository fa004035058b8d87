"""Turns text into search terms that ignore case and accents.

Scripts written without spaces are indexed as overlapping pairs of characters, so that any run of
them can be found; a run's last character stands alone, so that single characters match by prefix.
"""

import unicodedata
from typing import Literal

import regex

MAX_TERM_LENGTH = 24
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"([{_UNSPACED}]+)|([[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+|\p{{So}})", regex.V1)
_ASCII_WORD = regex.compile(r"[a-z0-9]+")
# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and invisible selectors. The marks of
# other scripts make different letters.
_ACCENTS = regex.compile(r"[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\u00ad\ufe00-\ufe0f]")
# Normalising takes time in the square of a run of marks, and no script stacks this many.
_PILED_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


def fold(text: str) -> str:
    plain = _ACCENTS.sub("", _normalised("NFKD", text).casefold())
    return _normalised("NFC", plain).translate(_STROKED)


def _normalised(form: Literal["NFC", "NFKD"], text: str) -> str:
    return unicodedata.normalize(form, _PILED_MARKS.sub(r"\1", text))


def words_of(text: str) -> list[str]:
    """What a query asks for. A text matches when each of these starts one of its words or lies in a run."""
    return list(dict.fromkeys(run or word for run, word in _WORD.findall(fold(text))))


def terms_of(text: str) -> list[str]:
    if text.isascii():
        return list({word[:MAX_TERM_LENGTH] for word in _ASCII_WORD.findall(text.lower())})
    terms: set[str] = set()
    for run, word in _WORD.findall(fold(text)):
        terms.update([word[:MAX_TERM_LENGTH]] if word else (run[at : at + 2] for at in range(len(run))))
    return list(terms)


def prefixes_of(words: list[str]) -> list[str]:
    """The term prefixes that a match must have, longest (so rarest) first."""
    prefixes: set[str] = set()
    for word in words:
        if _is_unspaced(word):
            prefixes.update(word[at : at + 2] for at in range(max(1, len(word) - 1)))
        else:
            prefixes.add(word[:MAX_TERM_LENGTH])
    return sorted(prefixes, key=lambda prefix: (-len(prefix), prefix))


def matches(words: list[str], text: str) -> bool:
    present = words_of(text)
    return all(
        any(word in other if _is_unspaced(word) else other.startswith(word) for other in present) for word in words
    )


def _is_unspaced(word: str) -> bool:
    found = _WORD.match(word)
    return bool(found and found[1])
