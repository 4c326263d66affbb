"""The common command line (clients/README.md), for the three Python clients to fill in."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable

from harness.record import Record


class Client(ABC):
    def __init__(self, bootstrap: str, topic: str) -> None:
        self.bootstrap = bootstrap
        self.topic = topic

    @abstractmethod
    def produce(self, records: Iterable[Record], codec: str, idempotent: bool) -> list[int]: ...

    @abstractmethod
    def consume(self, partition: int, start: int, count: int) -> list[tuple[int, Record]]: ...

    @abstractmethod
    def offsets(self, timestamp: int) -> tuple[int, int, int]: ...

    @abstractmethod
    def create_topic(self, partitions: int) -> None: ...

    @abstractmethod
    def delete_topic(self) -> None: ...

    @abstractmethod
    def delete_records(self, before: int) -> None: ...


def main(library: type[Client]) -> None:
    bootstrap, command, topic, *words = sys.argv[1:]
    client = library(bootstrap, topic)
    match command:
        case "produce":
            records = (Record.parse(line.removesuffix(b"\n")) for line in sys.stdin.buffer)
            print(*client.produce(records, words[0], words[1] == "idempotent"), sep="\n")
        case "consume":
            for offset, record in client.consume(*map(int, words)):
                sys.stdout.buffer.write(b"%d\t%s" % (offset, record.line()))
        case "offsets":
            print(*client.offsets(int(words[0])), sep="\n")
        case "create-topic":
            client.create_topic(int(words[0]))
        case "delete-topic":
            client.delete_topic()
        case "delete-records":
            client.delete_records(int(words[0]))
        case _:
            sys.exit(f"no command is named {command}")
