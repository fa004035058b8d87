from benchmarks import chart


def test_the_chart_shows_the_table():
    assert chart.CHART.read_text() == chart.drawn(), "run `python -m benchmarks.chart`"
