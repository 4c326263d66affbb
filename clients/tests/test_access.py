"""Stock clients that are denied, throttled and held back still store each record once."""

import contextlib
import itertools
import re
import subprocess
import time

import pytest
from confluent_kafka import KafkaError, KafkaException, Producer

import samples
import stored
from harness.brokers import Semel, semel_binary
from libraries import CONFLUENT_KAFKA, FRANZ_GO, JAVA, PATIENCE_SECONDS, Client, output_of

TOPIC = "ledger"
SETTINGS = {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "allow.everyone.if.no.acl.found": "true",
    "quota.window.num": "1",
}

libraries = pytest.mark.parametrize("library", [JAVA, CONFLUENT_KAFKA, FRANZ_GO], ids=str)


@pytest.fixture
def guarded(broker_kind, tmp_path):
    if broker_kind is not Semel:
        pytest.skip("Kafka has no bound on producer ids")
    with Semel(tmp_path / "broker", SETTINGS) as broker:
        broker.start()
        semel(broker, "topic", "create", TOPIC, "--partitions", "2")
        yield broker


def semel(broker, *words, stdin=b""):
    return output_of([semel_binary(), *words, "--bootstrap", broker.bootstrap], stdin)


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def count(broker, partition):
    return stored.offset(broker, TOPIC, stored.LATEST, partition)


@libraries
@pytest.mark.parametrize("held_at", ["its-id", "its-batches"])
def test_a_producer_past_the_bound_on_ids_waits(guarded, library, held_at):
    client = Client(library, guarded.bootstrap, TOPIC)
    first, *held = (samples.numbered(number, 2) for number in [0, 1, 3, 5])

    def use_up_the_bound():
        semel(guarded, "quota", "set", "--for-user", "*", "producer_ids_rate=1")
        semel(guarded, "produce", "another", stdin=b"x\n")

    if held_at == "its-id":
        use_up_the_bound()
    command = client.command("produce", "none", "idempotent")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as producer:
        try:
            producer.stdin.write(first.line())
            producer.stdin.flush()
            if held_at == "its-batches":
                # The node has not counted this id, as if another had given it out.
                wait_until(lambda: count(guarded, 0) == 1)
                use_up_the_bound()
            producer.stdin.write(b"".join(record.line() for record in held))
            producer.stdin.close()
            wait_until(lambda: "holding back new producers" in guarded.log_tail())
            time.sleep(1)
            assert count(guarded, 1) == 0
            semel(guarded, "quota", "unset", "--for-user", "*", "producer_ids_rate")
            assert producer.wait(PATIENCE_SECONDS) == 0
        finally:
            producer.kill()
    assert [count(guarded, 0), count(guarded, 1)] == [1, len(held)]


@libraries
def test_a_client_past_its_byte_rates_loses_nothing(guarded, library):
    client = Client(library, guarded.bootstrap, TOPIC)
    records = [samples.numbered(number, 1) for number in range(100)]
    rate = sum(len(record.value) for record in records)
    rates = [f"{side}_byte_rate={rate}" for side in ["producer", "consumer"]]
    semel(guarded, "quota", "set", "--for-user", "*", *rates)
    assert client.produce(records) == list(range(len(records)))
    assert client.consume(0, 0, len(records)) == list(enumerate(records))
    assert re.search(r'throttled_requests_total\{quota="bytes"\} [1-9]', guarded.metrics())


def test_what_is_acknowledged_between_denials_is_stored_once_and_in_order(guarded):
    acknowledged, denied = [], []

    def report(error, message):
        if error is None:
            acknowledged.append(message.value())
        elif error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
            denied.append(message.value())

    settings = {"enable.idempotence": True, "linger.ms": 0, "batch.num.messages": 2}
    # After a denial librdkafka itself refuses records, until it next asks for metadata.
    settings["topic.metadata.refresh.interval.ms"] = 50
    producer = Producer({"bootstrap.servers": guarded.bootstrap, **settings})
    values = (b"%d" % number for number in itertools.count())

    def write_until_more(outcomes):
        goal = len(outcomes) + 50

        def has_enough():
            with contextlib.suppress(KafkaException):
                for value in itertools.islice(values, 20):
                    producer.produce(TOPIC, value, partition=0, on_delivery=report)
            producer.poll(0)
            return len(outcomes) > goal

        wait_until(has_enough)

    semel(guarded, "acl", "allow", "*", "all", "--topic", TOPIC)
    rule = ["*", "write", "--topic", TOPIC]
    write_until_more(acknowledged)
    for _ in range(2):
        denial = [semel_binary(), "acl", "deny", *rule, "--bootstrap", guarded.bootstrap]
        with subprocess.Popen(denial, stdout=subprocess.DEVNULL):
            write_until_more(denied)
        # librdkafka can reuse a sequence if the denial ends while it still holds denied records.
        assert producer.flush(PATIENCE_SECONDS) == 0
        semel(guarded, "acl", "delete", *rule)
        write_until_more(acknowledged)
    assert producer.flush(PATIENCE_SECONDS) == 0
    assert semel(guarded, "consume", TOPIC, "--until-end") == acknowledged
    assert acknowledged == sorted(acknowledged, key=int)
