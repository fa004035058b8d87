from pymongo import MongoClient

from tests.conftest import deployment


def on_cluster(embedded, cluster):
    variables = deployment(embedded._replace(mongo_url=cluster.url))
    with MongoClient(variables["HUBBUB_MONGO_URL"]) as client:
        name = client.get_default_database().name
        client.admin.command("enableSharding", name, primaryShard=cluster.shards[0].name)
    return variables


async def group_on(shard, cluster, founder, *others):
    while cluster.home(founder.server.db.messages, chat_id=(chat := await founder.group(*others))) is not shard:
        pass
    return chat
