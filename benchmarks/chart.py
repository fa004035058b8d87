"""`python -m benchmarks.chart` draws the chart of docs/reference/performance.md from its first table."""

import itertools
from html import escape
from pathlib import Path

CHART = Path(__file__).parents[1] / "docs/reference/performance.svg"

# The start of a row's label, and its panel's title.
_PANELS = {
    "Whole conversations": "Whole turns of conversations a second (more is better)",
    "200 private chats": "Bare private messages a second (more is better)",
    "A group of 200": "Group deliveries a second (more is better)",
    "One idle pair": "Milliseconds to deliver when idle (less is better)",
}
_PANEL_WIDTH, _PANEL_HEIGHT, _NAME_WIDTH, _LONGEST_BAR, _ROW_HEIGHT = 400, 116, 85, 230, 24


def _first_table(page: str) -> list[list[str]]:
    lines = itertools.dropwhile(lambda line: not line.startswith("|"), page.splitlines())
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in itertools.takewhile(bool, lines)]


def _panel(title: str, figures: dict[str, str]) -> list[str]:
    values = {name: float(figure.replace(",", "")) for name, figure in figures.items() if figure}
    shapes = [f'<text y="12" font-weight="bold">{escape(title)}</text>']
    for row, (name, value) in enumerate(values.items(), 1):
        top, length = row * _ROW_HEIGHT, max(1, round(_LONGEST_BAR * value / max(values.values())))
        colour = "#4f46e5" if name == "Hubbub" else "#9ca3af"
        shapes += [
            f'<text y="{top + 13}">{escape(name)}</text>',
            f'<rect x="{_NAME_WIDTH}" y="{top}" width="{length}" height="17" rx="2" fill="{colour}"/>',
            f'<text x="{_NAME_WIDTH + length + 6}" y="{top + 13}">{figures[name]}</text>',
        ]
    return shapes


def drawn() -> str:
    (_, *names), _, *rows = _first_table(CHART.with_suffix(".md").read_text())
    size = f'width="{2 * _PANEL_WIDTH + 20}" height="{2 * _PANEL_HEIGHT + 10}"'
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#111827">',
        f'<rect {size} rx="8" fill="white"/>',
    ]
    for at, (label, title) in enumerate(_PANELS.items()):
        _, *figures = next(row for row in rows if row[0].startswith(label))
        place = f"{20 + at % 2 * _PANEL_WIDTH} {16 + at // 2 * _PANEL_HEIGHT}"
        shapes += [
            f'<g transform="translate({place})">',
            *_panel(title, dict(zip(names, figures, strict=True))),
            "</g>",
        ]
    return "\n".join([*shapes, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(drawn())
