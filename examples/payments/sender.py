"""Sends the outbox to the topic `payments`, on a stock client: sender.py BOOTSTRAP DATABASE_URL

It may die at any line. Whatever it had sent and not yet marked, it sends again after its restart.
"""

import sys
import time

import psycopg
from confluent_kafka import KafkaError, KafkaException, Message, Producer

# The database writes the JSON, so that no amount passes through a float.
UNSENT = """
    SELECT payment_id, account, (to_jsonb(outbox) - 'sent')::text FROM outbox
    WHERE NOT sent ORDER BY created_at LIMIT 10 FOR UPDATE"""
MARK_SENT = "UPDATE outbox SET sent = true WHERE payment_id = ANY(%s)"


def insist(error: KafkaError | None, _: Message) -> None:
    if error:
        raise KafkaException(error)


def send_forever(bootstrap: str, database_url: str) -> None:
    producer = Producer(
        {
            "bootstrap.servers": bootstrap,
            "enable.idempotence": True,
            # Java's way to choose a partition, which the topic expects by default.
            "partitioner": "murmur2_random",
            "reconnect.backoff.max.ms": 500,
        }
    )
    database = psycopg.connect(database_url)
    while True:
        payments = database.execute(UNSENT).fetchall()
        for payment_id, account, json in payments:
            producer.produce(
                "payments",
                key=account,
                value=json,
                # All that Semel asks of a sender.
                headers={"Idempotency-Key": str(payment_id)},
                on_delivery=insist,
            )
        producer.flush()
        database.execute(MARK_SENT, [[payment_id for payment_id, _, _ in payments]])
        database.commit()
        if not payments:
            time.sleep(0.02)


if __name__ == "__main__":
    send_forever(*sys.argv[1:])
