import gc
import json
import resource

import click
import uvloop

from benchmarks.workloads import WORKLOADS


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(WORKLOADS)))
@click.option("--seconds", type=click.FloatRange(1, 3600), default=10, help="How long each is measured.")
def main(names: tuple[str, ...], seconds: float) -> None:
    """Run the named workloads, or all, on loopback. Prints a line of JSON for each."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 20_000), most_files))
    gc.set_threshold(100_000, 1000, 1000)  # the generator's own pauses would be taken for the server's
    for name in names or WORKLOADS:
        click.echo(json.dumps({"workload": name, **uvloop.run(WORKLOADS[name](seconds))}))


if __name__ == "__main__":
    main()
