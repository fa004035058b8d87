"""The one folding, under which spellings that people take for the same are equal.

Search, hashtags, the word filter and usernames all compare by it. It is Unicode's NFKC_Casefold, and then without
accents and the differences between keyboards.
"""

import re
import unicodedata
from functools import cache
from typing import Literal

import regex

# What is unseen, and apostrophes that count as letters. Within one word, some people type these and others do not.
OPTIONAL = r"\p{Default_Ignorable_Code_Point}\u02bb\u02bc"
# The accents that scripts share, and vowel points. The voicing of kana, and other scripts' marks, make other letters.
_ACCENT = r"[[\p{Mn}&&[\p{Inherited}\p{Hebrew}\p{Arabic}\p{Syriac}]]--[\u3099\u309a]]"
_DROPPED = regex.compile(rf"[{OPTIONAL}{_ACCENT}\N{{ARABIC TATWEEL}}]+", regex.V1)
# Normalising takes time in the square of a run of marks, and no script stacks this many.
_PILED_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
# Unicode does not decompose a stroke or a hook, but names the letter that carries it.
_CARRIERS = {
    code: named[1].lower()
    for code in range(0x80, 0x2B0)
    if (named := re.match(r"LATIN SMALL LETTER (?:DOTLESS )?([A-Z])(?: WITH|$)", unicodedata.name(chr(code), "")))
}
# Arabic, Persian, Urdu and Kurdish keyboards each have their own form of these letters.
_KEYBOARDS = {"ي": "ىیے", "ك": "کڪ", "ه": "ةہۃھە", "ا": "ٱ", "ae": "æ", "oe": "œ"}
_LETTERS = _CARRIERS | {ord(form): letter for letter, forms in _KEYBOARDS.items() for form in forms}
_RIGHT_TO_LEFT_GUARD = "\u200e"  # the library writes it around such characters


def normalised(form: Literal["NFC", "NFKD"], text: str) -> str:
    """Windows types the wave dash as a full-width tilde, which would become `~`."""
    return unicodedata.normalize(form, _PILED_MARKS.sub(r"\1", text).replace("～", "〜"))


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    plain = _DROPPED.sub("", normalised("NFKD", text).casefold()).translate(_LETTERS)
    return normalised("NFC", _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), plain))


def skeleton(name: str) -> str:
    """Equal for names that fold alike, or that look alike by UTS 39, as `coco` does in Latin and in Cyrillic."""
    folded = fold(name)
    if not folded:  # a tatweel is a letter, and so can be a name
        return name
    return folded if folded.isascii() else fold(normalised("NFKD", folded).translate(_prototypes()))


@cache
def _prototypes() -> dict[int, str]:
    """What each character is mistaken for. ASCII stays as it is, so that `arnie` and `amie` are two names."""
    from confusable_homoglyphs.confusables import confusables_data  # 15 MB, which many servers never need

    # It lists a prototype under each of its look-alikes, and all of those under the prototype.
    alike = {
        text.strip(_RIGHT_TO_LEFT_GUARD): [each["c"].strip(_RIGHT_TO_LEFT_GUARD) for each in others]
        for text, others in confusables_data.items()
    }
    prototypes = {
        text: max(text, others[0], key=lambda each: (len(alike[each]), each.isascii(), len(each), each))
        for text, others in alike.items()
        if len(text) == 1 and not text.isascii() and len(others) == 1
    }
    # The table has the palochka as an `i`, though most fonts draw an `l`.
    return {ord(text): like.replace("rn", "m") for text, like in prototypes.items()} | {ord("ӏ"): "l"}
