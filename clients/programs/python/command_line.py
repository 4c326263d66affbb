"""The common command line (clients/README.md), for the three Python clients to fill in."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from harness.record import Record

FETCH_WAIT_MS = 50


class Client(ABC):
    def __init__(self, bootstrap: str, topic: str) -> None:
        self.bootstrap = bootstrap
        self.topic = topic

    @abstractmethod
    def produce(
        self, records: Iterable[Record], codec: str, idempotent: bool, by_key: bool
    ) -> list[int]: ...

    def transact(self, records: list[Record], transactional_id: str) -> Iterator[str]:
        raise NotImplementedError

    @abstractmethod
    def consume(
        self, partitions: list[int], start: int, count: int, isolation: str
    ) -> list[tuple[int, Record]]: ...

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
    records = (Record.parse(line.removesuffix(b"\n")) for line in sys.stdin.buffer)
    match command:
        case "produce":
            offsets = client.produce(records, words[0], words[1] == "idempotent", "by-key" in words)
            print(*offsets, sep="\n")
        case "transact":
            print(*client.transact(list(records), words[0]), sep="\n")
        case "consume":
            partitions = list(map(int, words[0].split(",")))
            start, count, isolation = int(words[1]), int(words[2]), words[3]
            for offset, record in client.consume(partitions, start, count, isolation):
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
