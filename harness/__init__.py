"""Real processes and stand-ins for outside services, which the tests and the benchmarks share."""
