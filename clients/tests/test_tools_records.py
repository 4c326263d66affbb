"""Kafka's tools for topics, records and groups, each judged by what it prints."""

import contextlib
import json
import re
import time

import pytest
from confluent_kafka import Consumer, TopicPartition

import stored
from bank import create_topic
from kafka_tools import Tools, fields, table

KEYED = "--reader-property parse.key=true --reader-property key.separator=:"


@pytest.fixture(scope="module")
def tools(shared_broker):
    with Tools(shared_broker.bootstrap) as tools:
        yield tools


@pytest.fixture
def filled(broker, tools, topic):
    """A topic whose one partition holds the numbers 0 to 9."""
    create_topic(broker, topic, 1)
    tools(f"console-producer --topic {topic}", "".join(f"{number}\n" for number in range(10)))
    return topic


def test_topics_are_created_described_grown_and_deleted(broker, tools, topic):
    create = f"topics --create --topic {topic} --partitions 2 --config retention.ms=60000"
    assert tools(create) == f"Created topic {topic}.\n"
    assert stored.eventually(lambda: stored.partition_count(broker, topic) == 2)
    assert "already exists" in tools.failure(create)
    assert tools(f"{create} --if-not-exists") == ""
    too_many = tools.failure(f"topics --create --topic {topic}-2 --replication-factor 9")
    assert "InvalidReplicationFactorException" in too_many
    assert topic in tools("topics --list").split()

    tools(f"topics --alter --topic {topic} --partitions 3")
    assert stored.eventually(lambda: stored.partition_count(broker, topic) == 3)
    head, *partitions = map(fields, tools(f"topics --describe --topic {topic}").splitlines())
    assert (head["Topic"], head["PartitionCount"]) == (topic, "3")
    assert "retention.ms=60000" in head["Configs"].split(",")
    assert [each["Partition"] for each in partitions] == ["0", "1", "2"]
    assert all(each["Leader"] in each["Isr"].split(",") for each in partitions)
    by_id = tools(f"topics --describe --topic-id={head['TopicId']}")
    assert fields(by_id.splitlines()[0])["Topic"] == topic
    assert topic in tools("topics --describe --topics-with-overrides")
    for trouble in ("under-replicated", "unavailable", "under-min-isr"):
        assert tools(f"topics --describe --topic {topic} --{trouble}-partitions") == ""

    tools(f"topics --delete --topic {topic}")
    assert stored.eventually(lambda: topic not in tools("topics --list").split())
    assert "does not exist" in tools.failure(f"topics --describe --topic {topic}")


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_the_console_clients_carry_keys_and_text(broker, tools, topic, protocol):
    create_topic(broker, topic, 1)
    tools(f"console-producer --topic {topic} {KEYED} --compression-codec zstd", "a:één\nb:two\n")

    read = tools(
        f"console-consumer --topic {topic} --from-beginning --max-messages 2"
        f" --command-property group.protocol={protocol} --isolation-level read_committed"
        " --formatter-property print.key=true --formatter-property print.offset=true"
    )

    assert read.splitlines() == ["Offset:0\ta\téén", "Offset:1\tb\ttwo"]


def test_offsets_are_listed_and_records_deleted(tools, filled, tmp_path):
    def offset(when):
        return tools(f"get-offsets --topic {filled} --time {when}").removeprefix(f"{filled}:0:")

    plan = tmp_path / "offsets.json"
    partitions = [{"topic": filled, "partition": 0, "offset": 4}]
    plan.write_text(json.dumps({"version": 1, "partitions": partitions}))

    deleted = tools(f"delete-records --offset-json-file {plan}")

    assert f"partition: {filled}-0\tlow_watermark: 4" in deleted
    assert list(map(offset, ["earliest", "earliest-local", 1, "latest"])) == ["4\n"] * 3 + ["10\n"]
    assert offset(int(time.time() * 1000) + 60_000) == offset("latest-tiered") == ""
    assert int(offset("max-timestamp")) in range(10)
    rest = f"console-consumer --topic {filled} --partition 0 --offset earliest --max-messages 6"
    assert tools(rest).split() == list("456789")


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_a_group_is_described_reset_and_deleted(tools, filled, protocol):
    group = f"consumer-groups --group {filled}"

    def position():
        return table(tools(f"{group} --describe"), "CURRENT-OFFSET", "LOG-END-OFFSET", "LAG")

    tools(
        f"console-consumer --topic {filled} --group {filled} --from-beginning --max-messages 7"
        f" --command-property group.protocol={protocol}"
    )
    assert position() == [("7", "10", "3")]
    listed = table(tools("consumer-groups --list --state --type"), "GROUP", "TYPE", "STATE")
    assert (filled, protocol.title(), "Empty") in listed
    assert (filled, protocol.title()) in table(tools("groups --list"), "GROUP", "TYPE")

    reset = f"{group} --reset-offsets --topic {filled}"
    assert table(tools(f"{reset} --to-earliest --dry-run"), "NEW-OFFSET") == [("0",)]
    assert position() == [("7", "10", "3")]
    for how, offset in [("--shift-by -2", 5), ("--to-latest", 10), ("--by-duration PT1H", 0)]:
        tools(f"{reset} {how} --execute")
        assert position() == [(str(offset), "10", str(10 - offset))]

    assert "was successful" in tools(f"{group} --delete")
    assert filled not in tools("consumer-groups --list").split()


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_a_live_group_shows_its_member_and_is_protected(broker, tools, filled, protocol):
    group = f"consumer-groups --group {filled}"
    settings = {"group.id": filled, "group.protocol": protocol, "client.id": "reader"}
    reader = Consumer({"bootstrap.servers": broker.bootstrap, **settings})
    with contextlib.closing(reader):
        reader.subscribe([filled])
        assert stored.eventually(lambda: reader.poll(0.1) is None and reader.assignment(), 60)
        reader.commit(offsets=[TopicPartition(filled, 0, 10)], asynchronous=False)

        members = tools(f"{group} --describe --members --verbose")
        assert table(members, "CLIENT-ID", "HOST", "#PARTITIONS") == [("reader", "/127.0.0.1", "1")]
        assert f"{filled}:0" in members
        assert stored.eventually(lambda: "Stable" in tools(f"{group} --describe --state"))
        assert "not empty" in "".join(tools.attempt(f"{group} --delete")[1:])
        tools.attempt(f"{group} --reset-offsets --topic {filled} --to-earliest --execute")
        tools.attempt(f"{group} --delete-offsets --topic {filled}")
        assert stored.committed_offset(broker, filled, filled, 0) == 10

    deleted = tools(f"{group} --delete-offsets --topic {filled}")
    assert table(deleted, "PARTITION", "STATUS") == [("0", "Successful")]
    assert stored.committed_offset(broker, filled, filled, 0) == -1


def test_the_perf_clients_write_and_read_every_record(broker, tools, topic):
    create_topic(broker, topic, 1)
    write = (
        f"producer-perf-test --topic {topic} --num-records 500 --record-size 100 --throughput -1"
    )

    assert "500 records sent" in tools(write)
    assert "500 records sent" in tools(f"{write} --transactional-id {topic}")
    header, figures = tools(f"consumer-perf-test --topic {topic} --num-records 1000").splitlines()
    latency = tools(
        f"e2e-latency --topic {topic} --num-records 20 --producer-acks all --record-size 9"
    )

    read = dict(zip(header.split(", "), figures.split(", "), strict=True))
    assert read["data.consumed.in.nMsg"] == "1000"
    assert re.search(r"Avg latency: [\d.]+ ms", latency)
