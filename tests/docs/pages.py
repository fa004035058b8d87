import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", *MANUAL]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"^```.*?^```", "", text_of(page), flags=re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def example(page, language, holding, server=None):
    """The page's one block with these words, aimed at a test's server."""
    (block,) = (block for block in blocks(page, language) if holding in block)
    return block.replace("http://127.0.0.1:8080", server.url) if server else block
