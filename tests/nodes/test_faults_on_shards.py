"""The fault tests of test_crash.py and test_outages.py again, on two shards.

Their step-down, rollback and dead database need a chat on each shard, and so are written anew in test_shards.py.
"""

import pytest

from harness.cluster import two_shards
from tests.nodes.helpers import group_on, on_cluster
from tests.nodes.test_crash import (  # noqa: F401
    kill_twice_under_50_clients,
    test_a_node_cut_off_from_redis_neither_leaks_nor_loses,
    test_a_node_killed_between_commit_and_publish_is_repaired,
    test_a_stopping_node_drains_and_its_clients_lose_nothing,
    test_catching_up_on_many_long_gaps_does_not_overflow_a_socket,
)
from tests.nodes.test_outages import keeps_order_through_an_outage, test_redis_restarted_empty  # noqa: F401


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with two_shards(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def variables(embedded, cluster):
    return on_cluster(embedded, cluster)


async def test_sigkill_while_50_clients_send_and_retry(world, cluster, launch):
    node = launch()
    await kill_twice_under_50_clients(world, node, lambda: node.db)
    assert all(shard.count(shard.members[0], "messages", node.db.name) for shard in cluster.shards)


@pytest.mark.parametrize("at", [0, 1])
async def test_a_shards_outage_does_not_reorder_a_steady_stream_of_sends(world, cluster, launch, at):
    ann, shard = await world.api(launch()).new_user(), cluster.shards[at]
    await keeps_order_through_an_outage(ann, await group_on(shard, cluster, ann), shard)
