import pytest

from tests.conftest import deployment, shared_server


@pytest.fixture(scope="module")
def own_server(embedded, tmp_path_factory):
    """Trending and public lists are common to a deployment, so tests that read them whole have their own."""
    yield from shared_server(tmp_path_factory.mktemp("own_server"), deployment(embedded))
