import pytest


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    monkeypatch.setattr("aioice.ice.get_host_addresses", lambda use_ipv4, use_ipv6: ["127.0.0.1"])


@pytest.fixture(scope="module")
def hasty(serving, push_services):
    """A server on which rings and grace periods are short."""
    with serving(**push_services.variables, HUBBUB_RING_SECONDS=3, HUBBUB_CALL_GRACE_SECONDS=2) as server:
        yield server
