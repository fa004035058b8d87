"""The terms under which a text is indexed, and the queries that find it.

Scripts written without spaces are indexed as overlapping pairs of characters, so that any run of
them can be found; a run's last character stands alone, so that single characters match by prefix.
"""

import regex

from domain.core.text.folding import fold
from domain.core.text.words import is_run, readings_of

MAX_TERM_LENGTH = 24
_UNSPACED_NUMBER = regex.compile(r"[\p{Nd}&&[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]{1,40}", regex.V1)


def _searched_words(text: str) -> set[str]:
    """Folding makes a number in Thai digits a word, but as in the rest of that script, it is found from any place."""
    words: set[str] = set().union(*readings_of(text))
    for number in () if text.isascii() else map(fold, _UNSPACED_NUMBER.findall(text)):
        words.update(number[at:] for at in range(len(number)))
    return words


def terms_of(text: str) -> list[str]:
    terms: set[str] = set()
    for word in _searched_words(text):
        if is_run(word):
            terms.update(word[at : at + 2] for at in range(len(word)))
        else:
            terms.add(word[:MAX_TERM_LENGTH])
    return list(terms)


def _prefixes(words: list[str]) -> list[str]:
    """The longest, and so the rarest, first."""
    prefixes: set[str] = set()
    for word in words:
        if is_run(word):
            prefixes.update(word[at : at + 2] for at in range(max(1, len(word) - 1)))
        else:
            prefixes.add(word[:MAX_TERM_LENGTH])
    return sorted(prefixes, key=lambda prefix: (-len(prefix), prefix))


class SearchQuery:
    """It finds a text if each of its words starts a word of that text, or lies in a run. False if it has no word."""

    def __init__(self, typed: str) -> None:
        self.readings = [words for words in readings_of(typed) if words]

    def __bool__(self) -> bool:
        return bool(self.readings)

    @property
    def prefixes(self) -> list[list[str]]:
        """For the index, which only proposes: a match has a term that starts with each prefix in one of these."""
        return list(map(_prefixes, self.readings))

    def matches(self, text: str) -> bool:
        present = _searched_words(text)

        def is_present(word: str) -> bool:
            return any(word in each for each in present) if is_run(word) else any(e.startswith(word) for e in present)

        return any(all(map(is_present, words)) for words in self.readings)
