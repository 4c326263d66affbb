"""Runs franz-go's own integration tests, from Go's module cache, against a fresh broker."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.brokers import BROKERS, Broker
from harness.build import OUTPUT
from harness.cli import unwind_on_sigterm
from harness.install import PROGRAMS

PACKAGE = "github.com/twmb/franz-go/pkg/kgo"
# Its go.mod pins the version.
MODULE = PROGRAMS / "go"
LOG = OUTPUT / "franz-go.log"
SETTINGS = {"group.initial.rebalance.delay.ms": "0"}
# They look for __consumer_offsets, which Semel does not have.
NOT_APPLICABLE = ("TestConsumeRegex", "Test848RegexBrokerResolves")


def integration_tests() -> list[str]:
    """The tests that connect to the broker they are given. The rest test the client alone."""
    listing = ["go", "list", "-f", "{{.Dir}}", PACKAGE]
    sources = Path(subprocess.check_output(listing, cwd=MODULE, text=True).strip())
    return [
        name
        for source in sorted(sources.glob("*_test.go"))
        for name, body in re.findall(r"(?ms)^func (Test\w+)(.*?)^}", source.read_text())
        if "newTestClient(" in body and name not in NOT_APPLICABLE
    ]


def passes(broker: Broker, tests: list[str], records: int) -> bool:
    """Prints each verdict. The tests' own chatter goes to the log."""
    given = {"KGO_SEEDS": broker.bootstrap, "KGO_TEST_RF": "1", "KGO_TEST_RECORDS": str(records)}
    command = ["go", "test", "-v", "-count=1", "-vet=off", "-timeout=20m", "-parallel=8"]
    command += [f"-run=^({'|'.join(tests)})$", PACKAGE]
    LOG.parent.mkdir(parents=True, exist_ok=True)
    with LOG.open("w") as log:
        done = subprocess.run(
            command, cwd=MODULE, env=os.environ | given, stdout=log, stderr=log, check=False
        )
    verdicts = r"(?m)^ *--- (?:PASS|FAIL|SKIP): .*|^(?:ok|FAIL|panic:)\s.*"
    print(*re.findall(verdicts, LOG.read_text(errors="replace")), sep="\n")
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="clients/franz-go", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only tests whose names match")
    parser.add_argument("--broker", choices=BROKERS, default="semel")
    parser.add_argument("--records", type=int, default=500_000, help="for each ETL test")
    options = parser.parse_args()
    tests = [name for name in integration_tests() if re.search(options.pattern, name)]
    if not tests:
        parser.error(f"no integration test matches {options.pattern}")
    unwind_on_sigterm()
    with (
        tempfile.TemporaryDirectory() as directory,
        BROKERS[options.broker](Path(directory), SETTINGS) as broker,
    ):
        broker.start()
        if not passes(broker, tests, options.records):
            sys.exit(f"The tests' output is in {LOG}. The broker's log ends:\n{broker.log_tail()}")


if __name__ == "__main__":
    main()
