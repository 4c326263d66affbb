"""The processor (clients/README.md) on confluent-kafka. A first argument names the protocol."""

import sys
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition


def raise_error(error: KafkaError | None, _: object = None) -> None:
    if error:
        raise KafkaException(error)


def handle(message: Any, consumer: Consumer, producer: Producer) -> None:
    raise_error(message.error())
    topic, partition, offset = message.topic(), message.partition(), message.offset()
    membership = consumer.consumer_group_metadata()
    print("record", message.value().decode())
    producer.begin_transaction()
    order = ""
    while order not in ("commit", "abort"):
        order, *words = input().split(" ", 3)
        match order:
            case "send":
                target, to, value = words
                producer.produce(target, value, partition=int(to), on_delivery=raise_error)
                producer.flush()
            case "stage":
                position = TopicPartition(topic, partition, offset + 1)
                producer.send_offsets_to_transaction([position], membership)
            case "commit":
                producer.commit_transaction()
            case "abort":
                producer.abort_transaction()
                consumer.seek(TopicPartition(topic, partition, offset))
            case _:
                sys.exit(f"no order is named {order}")
        print("done")


def main(protocol: str, bootstrap: str, topic: str, transactional_id: str, timeout: str) -> None:
    common: dict[str, Any] = {
        "bootstrap.servers": bootstrap,
        "reconnect.backoff.max.ms": 200,
        # After bootstrapping again, librdkafka waits on its discarded handle of the group's
        # coordinator, and send_offsets_to_transaction hangs without sending TxnOffsetCommit.
        "metadata.recovery.strategy": "none",
    }
    producer = Producer(
        common | {"transactional.id": transactional_id, "transaction.timeout.ms": timeout}
    )
    producer.init_transactions()
    print("ready")
    classic = {"session.timeout.ms": 3000, "heartbeat.interval.ms": 300}
    consumer = Consumer(
        common
        | (classic if protocol == "classic" else {})
        | {
            "group.id": topic,
            "group.protocol": protocol,
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
            "fetch.wait.max.ms": 100,
        }
    )
    # Having a callback makes a revocation wait for the next poll, between transactions.
    consumer.subscribe([topic], on_revoke=lambda *_: None)
    while True:
        if (message := consumer.poll(1)) is not None:
            handle(message, consumer, producer)


if __name__ == "__main__":
    main(*sys.argv[1:])
