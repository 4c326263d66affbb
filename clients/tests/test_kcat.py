"""kcat is a command line already, and cannot set timestamps, so it has tests of its own."""

import json
import time

import pytest

import samples
import stored
from libraries import CODECS, FRANZ_GO, Client, output_of


def kcat(broker, *words, stdin=b""):
    return output_of(["kcat", "-b", broker.bootstrap, *words], stdin)


@pytest.mark.parametrize("codec", CODECS)
def test_records_come_back_as_sent(broker, topic, codec):
    sent = [(f"key-{n}" if n % 3 else None, f"value-{n}" if n % 3 < 2 else None) for n in range(99)]
    lines = "".join(f"{key or ''}:{value or ''}\n" for key, value in sent)
    name, padding = samples.COMPRESSIBLE[0], samples.COMPRESSIBLE[1].decode()
    options = ["-K:", "-Z", "-z", codec, "-H", f"{name}={padding}", "-X", "enable.idempotence=true"]
    before_ms = int(time.time() * 1000)

    kcat(broker, "-P", "-t", topic, *options, stdin=lines.encode())

    read = [json.loads(line) for line in kcat(broker, "-C", "-t", topic, "-e", "-J")]
    assert [(r["offset"], (r["key"], r["payload"])) for r in read] == list(enumerate(sent))
    assert all(r["headers"] == [name, padding] for r in read)
    assert all(before_ms <= r["ts"] <= time.time() * 1000 for r in read)
    batches = stored.batches(broker, topic)
    assert {batch.codec for batch in batches} == {codec}
    assert all(batch.producer_id >= 0 for batch in batches), "the producer was not idempotent"


def test_offsets_by_earliest_latest_and_time(broker, topic):
    records = [samples.numbered(number) for number in range(50)]
    Client(FRANZ_GO, broker.bootstrap, topic).produce(records)
    expected = {stored.EARLIEST: 0, stored.LATEST: 50, records[30].timestamp - 1: 30}
    for timestamp, offset in expected.items():
        answer = kcat(broker, "-Q", "-t", f"{topic}:0:{timestamp}")
        assert answer == [f"{topic} [0] offset {offset}".encode()]


def test_metadata_names_the_broker_and_its_leaders(broker, topic):
    Client(FRANZ_GO, broker.bootstrap, topic).produce(samples.varied(1))
    metadata = json.loads(b"".join(kcat(broker, "-L", "-J")))
    nodes = {node["id"]: node["name"] for node in metadata["brokers"]}
    assert nodes == {number: node.bootstrap for number, node in broker.nodes.items()}
    [listed] = [each for each in metadata["topics"] if each["topic"] == topic]
    [partition] = listed["partitions"]
    assert partition["leader"] in nodes
