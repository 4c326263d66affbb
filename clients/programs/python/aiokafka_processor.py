"""The processor (clients/README.md) on aiokafka."""

import asyncio
import sys
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRebalanceListener, TopicPartition


class BetweenTransactions(ConsumerRebalanceListener):  # type: ignore[misc]
    """aiokafka rebalances in the background, and its offsets carry no generation to fence."""

    def __init__(self) -> None:
        self.transaction = asyncio.Lock()

    async def on_partitions_revoked(self, revoked: object) -> None:
        async with self.transaction:
            pass

    async def on_partitions_assigned(self, assigned: object) -> None:
        pass


async def handle(message: Any, consumer: Any, producer: Any) -> None:
    source = TopicPartition(message.topic, message.partition)
    print("record", message.value.decode())
    await producer.begin_transaction()
    order = ""
    while order not in ("commit", "abort"):
        order, *words = (await asyncio.to_thread(input)).split(" ", 3)
        match order:
            case "send":
                target, to, value = words
                await producer.send_and_wait(target, value.encode(), partition=int(to))
            case "stage":
                position = {source: message.offset + 1}
                await producer.send_offsets_to_transaction(position, message.topic)
            case "commit":
                await producer.commit_transaction()
            case "abort":
                await producer.abort_transaction()
                consumer.seek(source, message.offset)
            case _:
                sys.exit(f"no order is named {order}")
        print("done")


async def main(bootstrap: str, topic: str, transactional_id: str, timeout: str) -> None:
    producer = AIOKafkaProducer(
        bootstrap_servers=bootstrap,
        transactional_id=transactional_id,
        transaction_timeout_ms=int(timeout),
    )
    await producer.start()
    print("ready")
    consumer = AIOKafkaConsumer(
        bootstrap_servers=bootstrap,
        group_id=topic,
        isolation_level="read_committed",
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        fetch_max_wait_ms=100,
        session_timeout_ms=3000,
        rebalance_timeout_ms=60_000,
        heartbeat_interval_ms=300,
    )
    rebalances = BetweenTransactions()
    consumer.subscribe([topic], listener=rebalances)
    await consumer.start()
    async for message in consumer:
        async with rebalances.transaction:
            await handle(message, consumer, producer)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
