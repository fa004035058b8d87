import pytest

from domain.core.errors import ApiError
from domain.identity import identifiers

US, UK = "+14155550132", "+442079460958"


@pytest.mark.parametrize(
    ("typed", "region", "expected"),
    [
        ("+1 (415) 555-0132", None, ("phone", US)),
        ("001 415 555 0132", None, ("phone", US)),
        ("(415) 555-0132", "us", ("phone", US)),
        ("1-415-555-0132", " US ", ("phone", US)),
        ("415.555.0132", "US", ("phone", US)),
        ("\u202a+1\u00a0415\u2011555\u20110132\u202c", None, ("phone", US)),
        ("＋１ ４１５ ５５５ ０１３２", None, ("phone", US)),
        ("+١٤١٥٥٥٥٠١٣٢", None, ("phone", US)),
        ("tel:+1-415-555-0132", "GB", ("phone", US)),
        ("0044 20 7946 0958", None, ("phone", UK)),
        ("0044 20 7946 0958", "US", ("phone", UK)),
        ("011 44 20 7946 0958", "US", ("phone", UK)),
        ("+44 (0)20 7946 0958", None, ("phone", UK)),
        ("(+44) 20 7946 0958", None, ("phone", UK)),
        ("020 7946 0958", "UK", ("phone", UK)),
        ("Alice ", None, ("username", "alice")),
        (" @ALICE\n", None, ("username", "alice")),
        ("Ａlice\u200b", None, ("username", "alice")),
        ("Jose\u0301", None, ("username", "josé")),
        ("ИВАН_7", None, ("username", "иван_7")),
        ("ALICE@Example.com", None, ("email", "alice@example.com")),
        (" mailto:Alice+x@example.com ", None, ("email", "alice+x@example.com")),
        ("Alice A <alice@example.com>", None, ("email", "alice@example.com")),
    ],
)
def test_each_spelling_has_one_form(typed, region, expected):
    assert identifiers.login(typed, region) == expected


@pytest.mark.parametrize(
    ("typed", "region", "cause"),
    [
        ("415 555 0132", None, "no country code"),
        ("555 0132", "US", "too few"),
        ("+999 1234567", None, "unknown country code"),
        ("415 555 0132", "USA", "two-letter"),
        ("alice smith", None, "no spaces"),
        ("аlice", None, "look alike"),
        ("alice@", None, "name@example.com"),
        ("a" * 31, None, "at most 30"),
    ],
)
def test_a_doubtful_spelling_is_refused_with_its_cause(typed, region, cause):
    with pytest.raises(ApiError, match=cause):
        identifiers.login(typed, region)


def test_a_username_cannot_pass_for_a_phone_number():
    with pytest.raises(ApiError, match="phone number"):
        identifiers.username("4155550132")
