"""Kafka's own command-line tools, all run in one JVM, and readers of what they print."""

import re
import subprocess
import threading
from base64 import b64decode, b64encode
from typing import Self

from harness import install
from libraries import PATIENCE_SECONDS, java

# By the name of the script in Kafka's distribution, less `kafka-` and `.sh`.
CLASSES = {
    "acls": "AclCommand",
    "broker-api-versions": "BrokerApiVersionsCommand",
    "cluster": "ClusterTool",
    "configs": "ConfigCommand",
    "console-consumer": "consumer.ConsoleConsumer",
    "console-producer": "ConsoleProducer",
    "consumer-groups": "consumer.group.ConsumerGroupCommand",
    "consumer-perf-test": "ConsumerPerformance",
    "delete-records": "DeleteRecordsCommand",
    "e2e-latency": "EndToEndLatency",
    "features": "FeatureCommand",
    "get-offsets": "GetOffsetShell",
    "groups": "GroupsCommand",
    "leader-election": "LeaderElectionCommand",
    "log-dirs": "LogDirsCommand",
    "metadata-quorum": "MetadataQuorumCommand",
    "producer-perf-test": "ProducerPerformance",
    "reassign-partitions": "reassign.ReassignPartitionsCommand",
    "topics": "TopicCommand",
    "transactions": "TransactionsCommand",
}


class Tools:
    """A command is a tool's name and its arguments, separated by spaces.

    Leave its `with` block before the broker's, since some tools never close their client.
    """

    def __init__(self, bootstrap: str) -> None:
        self._bootstrap = bootstrap
        command = java(install.kafka_tools(), "Tools")
        self._jvm = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._jvm.kill()
        self._jvm.communicate()

    def __call__(self, command: str, stdin: str = "") -> str:
        """Returns stdout, of a command that must succeed."""
        status, out, err = self.attempt(command, stdin)
        assert status == 0, out + err
        return out

    def failure(self, command: str) -> str:
        """Returns all that a command printed, which must fail."""
        status, out, err = self.attempt(command)
        assert status != 0, out + err
        return out + err

    def attempt(self, command: str, stdin: str = "") -> tuple[int, str, str]:
        name, *words = command.split()
        # Only this one takes the address after its subcommand.
        words.insert(int(name == "cluster"), f"--bootstrap-server={self._bootstrap}")
        main_class = f"org.apache.kafka.tools.{CLASSES[name]}"
        status, out, err = self._exchange([stdin, main_class, *words])
        printed = b64decode(out).decode(), b64decode(err).decode()
        print(f"$ {command}", *printed, sep="\n")
        return int(status), *printed

    def _exchange(self, words: list[str]) -> list[bytes]:
        assert self._jvm.stdin
        assert self._jvm.stdout
        self._jvm.stdin.write(b" ".join(b64encode(word.encode()) for word in words) + b"\n")
        self._jvm.stdin.flush()
        watchdog = threading.Timer(PATIENCE_SECONDS, self._jvm.kill)
        watchdog.start()
        reply = self._jvm.stdout.readline()
        watchdog.cancel()
        assert reply, f"{words[1:]} hung, or ended the JVM"
        return reply.rstrip(b"\n").split(b" ")


def table(text: str, *columns: str) -> list[tuple[str, ...]]:
    """Those columns of the rows under the header that has them, sorted."""
    lines = [line.split() for line in text.splitlines() if line.strip()]
    header = next(line for line in lines if set(columns) <= set(line))
    rows = [dict(zip(header, line, strict=False)) for line in lines[lines.index(header) + 1 :]]
    return sorted(tuple(row.get(column, "") for column in columns) for row in rows)


def fields(line: str) -> dict[str, str]:
    """Of a line of `Name: value`, where no value has a space."""
    return dict(re.findall(r"(\w+): (\S*)", line))
