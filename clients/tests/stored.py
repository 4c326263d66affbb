"""Asks a broker what it holds over the bare protocol, so that no client vouches for itself."""

import struct
import time
from collections.abc import Callable
from dataclasses import dataclass

from harness.brokers import Broker
from harness.network import ask
from libraries import CODECS

FETCH, LIST_OFFSETS, METADATA, OFFSET_FETCH = 1, 2, 3, 9
UNKNOWN_TOPIC_OR_PARTITION = 3
EARLIEST, LATEST = -2, -1
CONSUMER = -1
READ_UNCOMMITTED, READ_COMMITTED = 0, 1
FETCH_BYTES = 32 << 20


class RefusedError(Exception):
    """The broker answered with an error code."""


@dataclass(frozen=True)
class Batch:
    codec: str
    producer_id: int
    count: int


class _Reply:
    def __init__(self, body: bytes) -> None:
        self.rest = memoryview(body)

    def skip(self, size: int) -> None:
        self.rest = self.rest[size:]

    def number(self, size: int) -> int:
        value = int.from_bytes(self.rest[:size], "big", signed=True)
        self.skip(size)
        return value

    def skip_string(self) -> None:
        self.skip(max(0, self.number(2)))

    def skip_to_only_partition(self) -> None:
        self.skip(4)  # topic count
        self.skip_string()
        self.skip(4 + 4)  # partition count and index

    def enter_only_partition(self) -> None:
        self.skip_to_only_partition()
        if code := self.number(2):
            raise RefusedError(code)


def batches(broker: Broker, topic: str, partition: int = 0) -> list[Batch]:
    limits = struct.pack(">iiiib", CONSUMER, 0, 0, FETCH_BYTES, 0)
    no_session, no_forgotten_topics = struct.pack(">ii", 0, -1), bytes(4)
    from_start = struct.pack(">iiiqqi", 1, partition, -1, 0, -1, FETCH_BYTES)
    request = limits + no_session + _one_topic(topic) + from_start + no_forgotten_topics
    # Version 10 is the first that may carry zstd.
    reply = _Reply(ask(broker.port, FETCH, 10, request))
    reply.skip(4 + 2 + 4)  # throttle time, error, session
    reply.enter_only_partition()
    reply.skip(3 * 8)  # high watermark, last stable offset, log start
    reply.skip(16 * max(0, reply.number(4)))  # aborted transactions
    reply.skip(4)  # size of the records
    found = []
    while reply.rest:
        length, attributes, producer_id, count = struct.unpack_from(">8xi9xh20xq6xi", reply.rest)
        found.append(Batch(CODECS[attributes & 7], producer_id, count))
        reply.skip(12 + length)
    return found


def offset(
    broker: Broker, topic: str, which: int, partition: int = 0, isolation: int = READ_UNCOMMITTED
) -> int:
    wanted = struct.pack(">iiq", 1, partition, which)
    request = struct.pack(">ib", CONSUMER, isolation) + _one_topic(topic) + wanted
    reply = _Reply(ask(broker.port, LIST_OFFSETS, 2, request))
    reply.skip(4)  # throttle time
    reply.enter_only_partition()
    reply.skip(8)  # timestamp
    return reply.number(8)


def is_unsettled(broker: Broker, topic: str, partition: int) -> bool:
    """Whether an open transaction holds back read_committed consumers."""
    end = offset(broker, topic, LATEST, partition)
    return offset(broker, topic, LATEST, partition, READ_COMMITTED) < end


def committed_offset(broker: Broker, group: str, topic: str, partition: int) -> int:
    """-1 if there is none, or while the coordinator is not ready."""
    request = _string(group) + _one_topic(topic) + struct.pack(">ii", 1, partition)
    reply = _Reply(ask(broker.port, OFFSET_FETCH, 1, request))
    reply.skip_to_only_partition()
    return reply.number(8)


def partition_count(broker: Broker, topic: str) -> int | None:
    """None if there is no such topic. Asking does not create it."""
    reply = _Reply(ask(broker.port, METADATA, 4, _one_topic(topic) + b"\0"))
    reply.skip(4)  # throttle time
    for _ in range(reply.number(4)):
        reply.skip(4)  # node id
        reply.skip_string()  # host
        reply.skip(4)  # port
        reply.skip_string()  # rack
    reply.skip_string()  # cluster id
    reply.skip(4 + 4)  # controller, topic count
    if reply.number(2) == UNKNOWN_TOPIC_OR_PARTITION:
        return None
    reply.skip_string()
    reply.skip(1)  # internal
    return reply.number(4)


def eventually(condition: Callable[[], bool], seconds: float = 10) -> bool:
    """Kafka answers a change of topics before its own metadata shows it."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def _one_topic(topic: str) -> bytes:
    return struct.pack(">i", 1) + _string(topic)


def _string(text: str) -> bytes:
    return struct.pack(">h", len(text)) + text.encode()
