"""A reader can reach every page, and no link leads nowhere."""

import re

import pytest

from tests.docs.pages import MANUAL, ROOT, prose

INDEX = ROOT / "docs/README.md"
LINKING = [*sorted(ROOT.glob("*.md")), ROOT / "clients/README.md", *MANUAL]


def links(page):
    """The file and the anchor of each relative link."""
    targets = (target.partition("#") for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", LINKING, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_named_tests_exist(page):
    tests = [(ROOT / "tests" / test, "") for test in re.findall(r"`(?:tests/)?(\w+/test_\w+\.py)`", prose(page))]
    named = [*links(page), *tests]
    assert [(path, at) for path, at in named if not path.exists() or (at and at not in anchors(path))] == []


def test_every_page_is_in_the_index():
    assert set(MANUAL) - {path for path, _ in links(INDEX)} == {INDEX}
