"""Transfers to be processed, and the books that must result."""

import random
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition

import stored
from harness.cluster import Cluster
from libraries import FRANZ_GO, PATIENCE_SECONDS, Client

PARTITIONS = 4
ACCOUNTS = 10


@dataclass(frozen=True)
class Transfer:
    number: int
    payer: int
    payee: int
    amount: int

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*map(int, text.split()))

    def __str__(self) -> str:
        return f"{self.number} {self.payer} {self.payee} {self.amount}"

    def postings(self) -> list[tuple[int, int]]:
        """Each account, and the change to its balance."""
        return [(self.payer, -self.amount), (self.payee, self.amount)]


class Bank:
    """Owns a topic of transfers, which also names the group that reads it, and a ledger topic."""

    def __init__(self, broker: Cluster, name: str) -> None:
        self.broker = broker
        self.transfers_topic = name
        self.ledger_topic = f"{name}-ledger"
        self.transfers: list[Transfer] = []
        self._random = random.Random(name)
        self._ends: dict[int, int] = {}
        for topic in (self.transfers_topic, self.ledger_topic):
            create_topic(broker, topic, PARTITIONS)

    def request(self, count: int, *, abort: bool = False) -> None:
        """Writes transfers, spread over the partitions, in one transaction."""
        producer = Producer(self._settings() | {"transactional.id": self.transfers_topic})
        # Or librdkafka would find the topic's leader only at its next scan, a second later.
        producer.list_topics(self.transfers_topic, PATIENCE_SECONDS)
        producer.init_transactions(PATIENCE_SECONDS)
        producer.begin_transaction()
        transfers = [self._invent(len(self.transfers) + number) for number in range(count)]
        ends = {}

        def note(_: object, message: Any) -> None:
            ends[message.partition()] = message.offset() + 1

        for transfer in transfers:
            partition = transfer.number % PARTITIONS
            producer.produce(self.transfers_topic, str(transfer), None, partition, on_delivery=note)
        producer.flush(PATIENCE_SECONDS)
        if abort:
            producer.abort_transaction(PATIENCE_SECONDS)
        else:
            producer.commit_transaction(PATIENCE_SECONDS)
            self.transfers += transfers
            self._ends |= ends

    def _invent(self, number: int) -> Transfer:
        payer, payee = self._random.sample(range(ACCOUNTS), 2)
        return Transfer(number, payer, payee, self._random.randint(1, 1000))

    def all_consumed(self) -> bool:
        """Whether the group has committed offsets past every transfer."""
        topic = self.transfers_topic
        return all(
            stored.committed_offset(self.broker, topic, topic, partition) >= end
            for partition, end in self._ends.items()
        )

    def has_open_transaction(self) -> bool:
        return any(
            stored.is_unsettled(self.broker, self.ledger_topic, partition)
            for partition in range(PARTITIONS)
        )

    def ledger(self, isolation: str = "read_committed") -> list[list[int]]:
        """The numbers in each record."""
        return [list(map(int, value.split())) for value in self.read(self.ledger_topic, isolation)]

    def read(self, topic: str, isolation: str = "read_committed") -> list[bytes]:
        """The values that can be read now, each partition's in order."""
        reading = {"group.id": "unused", "enable.auto.commit": False, "fetch.wait.max.ms": 10}
        bounds = {"isolation.level": isolation, "enable.partition.eof": True}
        consumer = Consumer(self._settings() | reading | bounds)
        unfinished = set(range(PARTITIONS))
        consumer.assign([TopicPartition(topic, each, 0) for each in unfinished])
        values = []
        deadline = time.monotonic() + PATIENCE_SECONDS
        while unfinished:
            message: Any = consumer.poll(max(0, deadline - time.monotonic()))
            assert message is not None, f"the end of {topic} was never reached"
            if not message.error():
                values.append(message.value())
            elif message.error().code() == KafkaError._PARTITION_EOF:
                unfinished.discard(message.partition())
            else:
                raise KafkaException(message.error())
        consumer.close()
        return values

    def audit(self) -> None:
        """For a ledger of postings: each transfer was applied once, and no money was made."""
        settled = stored.eventually(lambda: not self.has_open_transaction(), PATIENCE_SECONDS)
        assert settled, "a transaction hangs"
        posted = Counter((number, account, change) for number, account, change in self.ledger())
        due = Counter((each.number, *post) for each in self.transfers for post in each.postings())
        assert posted == due, f"missing: {due - posted}; in excess: {posted - due}"
        assert sum(change for _, _, change in posted.elements()) == 0

    def _settings(self) -> dict[str, Any]:
        return {"bootstrap.servers": self.broker.bootstrap}


def create_topic(broker: Cluster, topic: str, partitions: int) -> None:
    Client(FRANZ_GO, broker.bootstrap, topic).run("create-topic", partitions)
    assert stored.eventually(lambda: stored.partition_count(broker, topic) == partitions)
