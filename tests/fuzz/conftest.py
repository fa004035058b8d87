import json
import urllib.request

import pytest

from tests.conftest import deployment, shared_server
from tests.support.contract import Contract


@pytest.fixture(scope="module")
def server(embedded, tmp_path_factory):
    """Generated URLs and addresses must never be contacted, so this server has no way to reach out.

    It has no push provider, webhook, mailer, identity provider, CDN, ICE server or model, as each needs a setting.
    Test calls alone are on by default, and would send checks to an offer's candidates.
    """
    variables = deployment(embedded) | {"HUBBUB_TEST_CALLS": 0, "HUBBUB_AV1_LADDER": "off"}
    yield from shared_server(tmp_path_factory.mktemp("server"), variables)


@pytest.fixture(scope="module")
def contract(server):
    assert "off; no FCM, APNs or Web Push credentials are set" in server.output
    with urllib.request.urlopen(f"{server.url}/api/v1/openapi.json") as response:
        return Contract(json.load(response))
