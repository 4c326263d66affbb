"""Gives the console something to show."""

import json
import os
import subprocess
from collections.abc import Iterable, Mapping

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from harness.brokers import Semel, semel_binary

# A key, a value, and perhaps a message id.
Record = tuple[str, str, str | None]


def entry(account: str, side: str, amount: int, payment: int) -> Record:
    return account, json.dumps({side: amount, "currency": "EUR"}), f"pay-{payment}"


class Shop:
    def __init__(self, broker: Semel) -> None:
        self.broker = broker
        self._settings = {"bootstrap.servers": broker.bootstrap, "client.id": "shop"}
        self._admin = AdminClient({**self._settings})
        self._plain = Producer({**self._settings})

    def take_payments(self) -> None:
        """A committed transaction, an aborted one, a record sent twice, and an open transaction."""
        self.create("payments", {"dedup.window.ms": "86400000"})
        transfers, refunds = self.transactor("transfers-1"), self.transactor("refunds-1")
        paid = [entry("account-17", "debit", 120, 1041), entry("account-52", "credit", 120, 1041)]
        self.transact(transfers, "payments", paid)
        transfers.begin_transaction()
        failed = [entry("account-52", "debit", 900, 1042), entry("account-08", "credit", 900, 1042)]
        write(transfers, "payments", failed)
        transfers.abort_transaction()
        for _ in range(2):
            restarted = Producer({**self._settings, "enable.idempotence": True})
            write(restarted, "payments", [entry("account-08", "credit", 35, 1043)])
        refunds.begin_transaction()
        write(refunds, "payments", [entry("account-17", "credit", 15, 1044)])
        self.commit("ledger", "payments", 2)
        self.create("clicks", {}, partitions=3)
        self.send("clicks", ["/", "/basket"])

    def run_as_shown(self, commands: str) -> None:
        path = f"{semel_binary().parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(["sh", "-e", "-c", commands], env={**os.environ, "PATH": path}, check=True)

    def create(self, topic: str, settings: dict[str, str], partitions: int = 1) -> None:
        self._admin.create_topics([NewTopic(topic, partitions, config=settings)])[topic].result()

    def allow(self, rule: str) -> None:
        self.run_as_shown(f"semel acl allow {rule} --bootstrap {self.broker.bootstrap}")

    def send(self, topic: str, values: Iterable[str]) -> None:
        write(self._plain, topic, [("visitor", value, None) for value in values])

    def transactor(self, name: str, settings: Mapping[str, str] | None = None) -> Producer:
        own = {"transactional.id": name, "transaction.timeout.ms": "900000", **(settings or {})}
        producer = Producer({**self._settings, **own})
        producer.init_transactions()
        return producer

    def transact(self, producer: Producer, topic: str, records: Iterable[Record]) -> None:
        producer.begin_transaction()
        write(producer, topic, records)
        producer.commit_transaction()

    def commit(self, group: str, topic: str, offset: int) -> None:
        consumer = Consumer({**self._settings, "group.id": group})
        consumer.commit(offsets=[TopicPartition(topic, 0, offset)], asynchronous=False)
        consumer.close()


def write(producer: Producer, topic: str, records: Iterable[Record]) -> None:
    # Or the first write waits a second for the client's own look at the topic.
    producer.list_topics(topic)
    for key, value, message_id in records:
        producer.produce(
            topic, value, key, headers={"Idempotency-Key": message_id} if message_id else {}
        )
    producer.flush()
