import os
import sys

import pytest

# Python's container images set this, and each server that a test starts would then compile all its source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

pytest.register_assert_rewrite("harness", "tests.support")
