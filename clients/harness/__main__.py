"""Runs a broker, or a cluster of them, in a temporary directory until interrupted."""

import argparse
import contextlib
import tempfile
from pathlib import Path

from harness.brokers import BROKERS
from harness.cli import setting, unwind_on_sigterm
from harness.cluster import Cluster


def main() -> None:
    parser = argparse.ArgumentParser(prog="clients/broker", description=__doc__)
    parser.add_argument("broker", choices=BROKERS)
    parser.add_argument("--port", type=int, help="of the first node; default: any free one")
    parser.add_argument("--nodes", type=int, default=1)
    parser.add_argument("--set", type=setting, action="append", default=[], metavar="NAME=VALUE")
    options = parser.parse_args()
    if options.nodes < 1:
        parser.error("--nodes must be positive")
    kind, settings = BROKERS[options.broker], dict(options.set)
    unwind_on_sigterm()
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory() as directory,
        Cluster(kind, Path(directory), settings, options.nodes, first_port=options.port) as cluster,
    ):
        cluster.start()
        for node in cluster.nodes.values():
            name = f"{options.broker} (pid {node.process.pid})"
            print(f"{name} answers on {node.listen} and logs to {node.log}", flush=True)
        for node in cluster.nodes.values():
            node.process.wait()


if __name__ == "__main__":
    main()
