import pytest


@pytest.fixture(scope="module")
def server(serving):
    """Generated URLs and addresses must never be contacted, so this server has no way to reach out.

    It has no push provider, webhook, mailer, identity provider, CDN, ICE server or model, as each needs a setting.
    Test calls alone are on by default, and would send checks to an offer's candidates.
    """
    with serving(HUBBUB_TEST_CALLS=0, HUBBUB_AV1_LADDER="off") as server:
        assert "off; no FCM, APNs or Web Push credentials are set" in server.output
        yield server
