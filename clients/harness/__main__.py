"""Runs one broker in a temporary directory until interrupted."""

import argparse
import contextlib
import tempfile
from pathlib import Path

from harness.brokers import BROKERS
from harness.cli import setting, unwind_on_sigterm


def main() -> None:
    parser = argparse.ArgumentParser(prog="clients/broker", description=__doc__)
    parser.add_argument("broker", choices=BROKERS)
    parser.add_argument("--port", type=int, help="default: any free one")
    parser.add_argument("--set", type=setting, action="append", default=[], metavar="NAME=VALUE")
    options = parser.parse_args()
    unwind_on_sigterm()
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory() as directory,
        BROKERS[options.broker](Path(directory), dict(options.set), port=options.port) as broker,
    ):
        broker.start()
        print(f"{options.broker} answers on {broker.listen} and logs to {broker.log}", flush=True)
        broker.process.wait()


if __name__ == "__main__":
    main()
