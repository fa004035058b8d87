import pytest

from tests.conftest import deployment, shared_server


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    monkeypatch.setattr("aioice.ice.get_host_addresses", lambda use_ipv4, use_ipv6: ["127.0.0.1"])


@pytest.fixture(scope="session")
def hasty(embedded, push_services, tmp_path_factory):
    """A server on which rings and grace periods are short."""
    times = {"HUBBUB_RING_SECONDS": 3, "HUBBUB_CALL_GRACE_SECONDS": 2}
    yield from shared_server(tmp_path_factory.mktemp("hasty"), deployment(embedded) | push_services.variables | times)
