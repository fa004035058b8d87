"""The process: command line, settings, wiring and the HTTP adapter."""

import os

# Before numpy loads. Ranking's matrices are small, and idle BLAS threads spin on the cores that serve.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
