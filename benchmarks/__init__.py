"""Load generators. Run them as `python -m benchmarks`; docs/reference/performance.md has the method and the figures."""
