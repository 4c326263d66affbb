"""The common command line on aiokafka."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic, RecordsToDelete
from aiokafka.errors import for_code

from command_line import FETCH_WAIT_MS, Client, main
from harness.record import Record


class Aiokafka(Client):
    def produce(
        self, records: Iterable[Record], codec: str, idempotent: bool, by_key: bool
    ) -> list[int]:
        async def send() -> list[int]:
            async with AIOKafkaProducer(
                bootstrap_servers=self.bootstrap,
                compression_type=None if codec == "none" else codec,
                enable_idempotence=idempotent,
            ) as producer:
                sent = [
                    await producer.send(
                        self.topic,
                        record.value,
                        record.key,
                        headers=list(record.headers),
                        partition=None if by_key else record.partition,
                        timestamp_ms=record.timestamp,
                    )
                    for record in records
                ]
                return [(await acknowledgement).offset for acknowledgement in sent]

        return asyncio.run(send())

    def consume(
        self, partitions: list[int], start: int, count: int, isolation: str
    ) -> list[tuple[int, Record]]:
        async def fetch() -> list[Any]:
            sources = [TopicPartition(self.topic, partition) for partition in partitions]
            async with AIOKafkaConsumer(
                bootstrap_servers=self.bootstrap,
                isolation_level=isolation,
                fetch_max_wait_ms=FETCH_WAIT_MS,
            ) as consumer:
                consumer.assign(sources)
                for source in sources:
                    consumer.seek(source, start)
                return [await consumer.getone() for _ in range(count)]

        return [
            (m.offset, Record(m.partition, m.timestamp, m.key, m.value, tuple(m.headers)))
            for m in asyncio.run(fetch())
        ]

    def offsets(self, timestamp: int) -> tuple[int, int, int]:
        async def look_up() -> tuple[int, int, int]:
            first = TopicPartition(self.topic, 0)
            async with AIOKafkaConsumer(bootstrap_servers=self.bootstrap) as consumer:
                consumer.assign([first])
                return (
                    (await consumer.beginning_offsets([first]))[first],
                    (await consumer.end_offsets([first]))[first],
                    (await consumer.offsets_for_times({first: timestamp}))[first].offset,
                )

        return asyncio.run(look_up())

    def create_topic(self, partitions: int) -> None:
        topic = NewTopic(self.topic, partitions, 1)
        _raise_errors(self._administer(lambda admin: admin.create_topics([topic])).topic_errors)

    def delete_topic(self) -> None:
        reply = self._administer(lambda admin: admin.delete_topics([self.topic]))
        _raise_errors(reply.topic_error_codes)

    def delete_records(self, before: int) -> None:
        wanted = {TopicPartition(self.topic, 0): RecordsToDelete(before)}
        self._administer(lambda admin: admin.delete_records(wanted))

    def _administer(self, request: Callable[[Any], Awaitable[Any]]) -> Any:
        async def send() -> Any:
            admin = AIOKafkaAdminClient(bootstrap_servers=self.bootstrap)
            await admin.start()
            try:
                return await request(admin)
            finally:
                await admin.close()

        return asyncio.run(send())


def _raise_errors(outcomes: Iterable[tuple[Any, ...]]) -> None:
    """aiokafka hands back the broker's error codes unexamined."""
    for topic, code, *_ in outcomes:
        if code:
            raise for_code(code)(topic)


if __name__ == "__main__":
    main(Aiokafka)
