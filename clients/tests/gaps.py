"""Writes logs in which duplicates have left gaps, and knows what a reader must find in them.

A story tells one partition's writes. Each word is a batch, and each letter the id of a record.
Capitals are written in a transaction, which `+` commits and `-` aborts. The reader starts at `^`,
or else at the story's beginning.
"""

import socket
import struct
import threading
import time
from collections.abc import Mapping
from typing import Any

from confluent_kafka import Producer, admin
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic
from kafka.record.default_records import DefaultRecordBatchBuilder

import stored
from harness.brokers import Broker
from harness.network import HOST, Reply, ask, read_frame, string
from libraries import PATIENCE_SECONDS
from lossy_proxy import PRODUCE
from watcher import LEVELS

ID_HEADER = "Idempotency-Key"
WINDOW = {"dedup.window.ms": "3600000"}
# Each story is padded so that its reader starts here, since kcat takes one offset for all.
START = 10
INIT_PRODUCER_ID = 22
COMPRESSIBLE = "." * 100

Found = tuple[int, bytes]


def create_topic(broker: Broker, topic: str, partitions: int, more: Mapping[str, str]) -> None:
    client = AdminClient({"bootstrap.servers": broker.bootstrap})
    new = NewTopic(topic, partitions, 1, config={**WINDOW, **more})
    client.create_topics([new])[topic].result()


def in_order_of_producer_id(broker: Broker, transactional_ids: list[str]) -> list[str]:
    """Each keeps the producer id that it is given here."""

    def producer_id(transactional_id: str) -> int:
        request = string(transactional_id) + struct.pack(">i", 60_000)
        reply = Reply(ask(broker.port, INIT_PRODUCER_ID, 0, request))
        reply.skip(4)  # throttle time
        assert reply.number(2) == 0
        return reply.number(8)

    return sorted(transactional_ids, key=producer_id)


def transactor(broker: Broker, topic: str, transactional_id: str) -> Producer:
    producer = _producer(broker, topic, {"transactional.id": transactional_id})
    producer.init_transactions(PATIENCE_SECONDS)
    return producer


def _producer(broker: Broker, topic: str, settings: Mapping[str, str]) -> Producer:
    # Only a flush sends a batch.
    producer = Producer({"bootstrap.servers": broker.bootstrap, "linger.ms": 10_000, **settings})
    producer.list_topics(topic, PATIENCE_SECONDS)
    return producer


class Log:
    def __init__(self, broker: Broker, topic: str, partitions: int) -> None:
        create_topic(broker, topic, partitions, {"dedup.partitioner": "any"})
        self._broker = broker
        self._topic = topic
        self._producers: dict[str, Producer] = {}
        self._transactor = transactor(broker, topic, topic)
        self.ends = dict.fromkeys(range(partitions), 0)
        # By isolation level and partition, from START on.
        self.expected: dict[str, dict[int, list[Found]]] = {
            level: {partition: [] for partition in self.ends} for level in LEVELS
        }

    def keep_batches_apart(self) -> None:
        """From now on each batch starts a segment, and so is alone in any fetch."""
        client = AdminClient({"bootstrap.servers": self._broker.bootstrap})
        # Its stubs do not export these names.
        api: Any = admin
        entry = api.ConfigEntry("segment.ms", "1", incremental_operation=api.AlterConfigOpType.SET)
        resource = api.ConfigResource("topic", self._topic, incremental_configs=[entry])
        client.incremental_alter_configs([resource])[resource].result()

    def tell(self, partition: int, story: str, codec: str = "none") -> None:
        before_start = len(story.rpartition("^")[0].replace(" ", ""))
        self.write(partition, "_" * (START - before_start))
        kept: set[str] = set()
        claimed: dict[str, Found] = {}
        is_open = False
        for word in story.replace("^", "").split():
            # Longer than segment.ms.
            time.sleep(0.002)
            if word in "+-":
                self._end(partition, word == "+", list(claimed.values()))
                kept |= claimed.keys() if word == "+" else set()
                claimed, is_open = {}, False
                continue
            if word.isupper() and not is_open:
                self._transactor.begin_transaction()
                is_open = True
            producer = self._transactor if word.isupper() else self._plain(codec)
            for letter, found in zip(
                word.lower(), self._send(producer, partition, word), strict=True
            ):
                if letter in kept or letter in claimed:
                    continue
                self._expect("read_uncommitted", partition, [found])
                if word.isupper():
                    claimed[letter] = found
                else:
                    kept.add(letter)
                    self._expect("read_committed", partition, [found])

    def write(self, partition: int, underscores: str = "_") -> None:
        """Records that have no id."""
        written = self._send(self._plain("none"), partition, underscores)
        for level in self.expected:
            self._expect(level, partition, written)

    def _end(self, partition: int, commits: bool, written: list[Found]) -> None:
        if commits:
            self._transactor.commit_transaction(PATIENCE_SECONDS)
            self._expect("read_committed", partition, written)
        else:
            self._transactor.abort_transaction(PATIENCE_SECONDS)
        self.ends[partition] += 1

    def _expect(self, level: str, partition: int, records: list[Found]) -> None:
        self.expected[level][partition] += [found for found in records if found[0] >= START]
        self.expected[level][partition].sort()

    def _plain(self, codec: str) -> Producer:
        if codec not in self._producers:
            settings = {"compression.type": codec, "enable.idempotence": "true"}
            self._producers[codec] = _producer(self._broker, self._topic, settings)
        return self._producers[codec]

    def _send(self, producer: Producer, partition: int, word: str) -> list[Found]:
        sent = [
            (offset, f"{letter}{offset}{COMPRESSIBLE}".encode())
            for offset, letter in enumerate(word, self.ends[partition])
        ]
        acknowledged = []
        for letter, (_, value) in zip(word.lower(), sent, strict=True):
            headers: Any = {} if letter == "_" else {ID_HEADER: letter}
            producer.produce(
                self._topic,
                value,
                b"key",
                partition,
                headers=headers,
                on_delivery=lambda error, message: acknowledged.append(error or message.offset()),
            )
        producer.flush(PATIENCE_SECONDS)
        assert acknowledged == [offset for offset, _ in sent], acknowledged
        self.ends[partition] += len(sent)
        return sent


def repeat_batch(broker: Broker, topic: str, value: bytes, times: int) -> None:
    """Sends one record, whose id is its value, in that many batches. A library would be slow."""
    builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, batch_size=1024)
    builder.append(0, int(time.time() * 1000), b"key", value, [(ID_HEADER, value)])
    batch = bytes(builder.build())
    header = struct.pack(">hhih", PRODUCE, 3, 1, -1)
    all_replicas = struct.pack(">hhi", -1, -1, 1000 * PATIENCE_SECONDS)
    where = struct.pack(">i", 1) + string(topic) + struct.pack(">iii", 1, 0, len(batch))
    request = header + all_replicas + where + batch
    end = stored.offset(broker, topic, stored.LATEST) + times
    with socket.create_connection((HOST, broker.port), timeout=PATIENCE_SECONDS) as peer:
        frames = (len(request).to_bytes(4, "big") + request) * times
        threading.Thread(target=peer.sendall, args=[frames], daemon=True).start()
        for _ in range(times):
            read_frame(peer)
    assert stored.offset(broker, topic, stored.LATEST) == end
