from benchmarks.operations.data import Size
from benchmarks.operations.timing import samples_of


async def test_the_benchmark_times_every_operation_in_every_way(contract):
    """A new read needs a value for each field that it requires. A new write needs a line in the script."""
    ways = {(name, "http") for name in contract.routes}
    ways |= {(name, "socket") for name, (_, _, spec) in contract.routes.items() if spec["x-socket"]}
    ways |= {(name, "socket") for name in contract.document["x-socket-operations"]}
    assert ways - (await samples_of(Size(users=70, many=2), seconds=0)).keys() == set()
