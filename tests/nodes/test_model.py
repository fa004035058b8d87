import pytest

from tests.nodes.model import SEEDS, check_model


@pytest.mark.parametrize("seed", SEEDS)
async def test_every_client_folds_to_a_fresh_read_and_all_saw_one_order(api, server, other_node, seed):
    await check_model(api, [server, other_node], seed)
