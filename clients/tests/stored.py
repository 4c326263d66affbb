"""Asks a broker what it holds over the bare protocol, so that no client vouches for itself."""

import struct
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from harness import metadata
from harness.brokers import Broker
from harness.cluster import Cluster
from harness.network import Reply, ask, string
from libraries import CODECS, PATIENCE_SECONDS

FETCH, LIST_OFFSETS, OFFSET_FETCH = 1, 2, 9
# LEADER_NOT_AVAILABLE and NOT_LEADER_OR_FOLLOWER.
NOT_HERE = (5, 6)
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


def batches(broker: Broker | Cluster, topic: str, partition: int = 0) -> list[Batch]:
    limits = struct.pack(">iiiib", CONSUMER, 0, 0, FETCH_BYTES, 0)
    no_session, no_forgotten_topics = struct.pack(">ii", 0, -1), bytes(4)
    from_start = struct.pack(">iiiqqi", 1, partition, -1, 0, -1, FETCH_BYTES)
    request = limits + no_session + _one_topic(topic) + from_start + no_forgotten_topics
    # Version 10 is the first that may carry zstd.
    reply = _ask_leader(broker, FETCH, 10, request, preamble=4 + 2 + 4)  # throttle, error, session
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
    broker: Broker | Cluster,
    topic: str,
    which: int,
    partition: int = 0,
    isolation: int = READ_UNCOMMITTED,
) -> int:
    wanted = struct.pack(">iiq", 1, partition, which)
    request = struct.pack(">ib", CONSUMER, isolation) + _one_topic(topic) + wanted
    reply = _ask_leader(broker, LIST_OFFSETS, 2, request, preamble=4)  # throttle time
    reply.skip(8)  # timestamp
    return reply.number(8)


def is_unsettled(broker: Broker | Cluster, topic: str, partition: int) -> bool:
    """Whether an open transaction holds back read_committed consumers."""
    end = offset(broker, topic, LATEST, partition)
    return offset(broker, topic, LATEST, partition, READ_COMMITTED) < end


def committed_offset(broker: Broker | Cluster, group: str, topic: str, partition: int) -> int:
    """-1 if there is none, or while the coordinator is not ready."""
    request = string(group) + _one_topic(topic) + struct.pack(">ii", 1, partition)
    replies = _ask_each(broker, OFFSET_FETCH, 1, request, preamble=0)
    return max((reply.number(8) for reply in replies), default=-1)


def partition_count(broker: Broker | Cluster, topic: str) -> int | None:
    """As far as every node knows; None if none knows the topic. Asking does not create it."""
    views = [metadata.describe(port, topic).topics for port in broker.ports]
    counts = [len(view.get(topic, ())) for view in views]
    return min(counts) if any(counts) else None


def eventually(condition: Callable[[], bool], seconds: float = PATIENCE_SECONDS) -> bool:
    """Kafka answers a change of topics before its own metadata shows it."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def _ask_each(
    broker: Broker | Cluster, key: int, version: int, body: bytes, preamble: int
) -> Iterator[Reply]:
    """Each running node's reply about one partition, from after that partition's index."""
    for port in broker.ports:
        reply = Reply(ask(port, key, version, body))
        reply.skip(preamble + 4)  # and the topic count
        reply.string()
        reply.skip(4 + 4)  # partition count and index
        yield reply


def _ask_leader(
    broker: Broker | Cluster, key: int, version: int, body: bytes, preamble: int
) -> Reply:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        for reply in _ask_each(broker, key, version, body, preamble):
            code = reply.number(2)
            if code == 0:
                return reply
            if code not in NOT_HERE:
                raise RefusedError(code)
        time.sleep(0.02)
    raise TimeoutError("no node leads the partition")


def _one_topic(topic: str) -> bytes:
    return struct.pack(">i", 1) + string(topic)
