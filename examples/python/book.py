"""Books each transfer as a debit and a credit, in a transaction: book.py BOOTSTRAP INSTANCE

Any error ends it. Its next start aborts what was open, and reads on from the last commit.
"""

import sys

from confluent_kafka import Consumer, KafkaException, Producer


def book(bootstrap: str, instance: str) -> None:
    producer = Producer(
        {
            "bootstrap.servers": bootstrap,
            "transactional.id": instance,
            "partitioner": "murmur2_random",
            # Or send_offsets_to_transaction can hang after every broker was down at once.
            "metadata.recovery.strategy": "none",
        }
    )
    consumer = Consumer(
        {
            "bootstrap.servers": bootstrap,
            "group.id": "bookkeepers",
            # A restart takes its partitions back without waiting for the old session to end.
            "group.instance.id": instance,
            "isolation.level": "read_committed",
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
        }
    )
    producer.init_transactions()
    # Having a callback makes a rebalance wait for the next poll, between transactions.
    consumer.subscribe(["transfers"], on_revoke=lambda *_: None)
    while True:
        if (transfer := consumer.poll(1)) is None:
            continue
        if error := transfer.error():
            raise KafkaException(error)
        membership = consumer.consumer_group_metadata()
        payee, cents = (transfer.value() or b"").split()
        producer.begin_transaction()
        producer.produce("entries", key=transfer.key(), value=b"-" + cents)
        producer.produce("entries", key=payee, value=b"+" + cents)
        # With its membership, so that the group refuses this if another has taken over.
        producer.send_offsets_to_transaction(consumer.position(consumer.assignment()), membership)
        producer.commit_transaction()
        print("booked 1", flush=True)


if __name__ == "__main__":
    book(*sys.argv[1:])
