import pytest


@pytest.fixture(scope="module")
def impatient(serving):
    """A server that does not wait long for a sign-in, or for the next poll."""
    with serving(HUBBUB_TIMINGS="sign_in=3,next_poll=3") as server:
        yield server
