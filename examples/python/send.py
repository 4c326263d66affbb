"""An idempotent producer: send.py BOOTSTRAP, with lines of ID FROM TO CENTS on standard input."""

import sys

from confluent_kafka import KafkaError, KafkaException, Message, Producer


def insist(error: KafkaError | None, _: Message) -> None:
    if error:
        raise KafkaException(error)


def send(bootstrap: str) -> None:
    producer = Producer(
        {
            "bootstrap.servers": bootstrap,
            "enable.idempotence": True,
            # Java's way to choose a partition, which the topic expects by default.
            "partitioner": "murmur2_random",
        }
    )
    lines = sys.stdin.read().splitlines()
    for line in lines:
        message_id, account, rest = line.split(" ", 2)
        producer.produce(
            "transfers",
            key=account,
            value=rest,
            # Idempotence covers the client's retries. This id covers running it all again.
            headers={"Idempotency-Key": message_id},
            on_delivery=insist,
        )
        producer.poll(0)
    producer.flush()
    print("acknowledged", len(lines))


if __name__ == "__main__":
    send(*sys.argv[1:])
