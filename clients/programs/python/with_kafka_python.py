"""The common command line on kafka-python."""

import itertools
from collections.abc import Iterable
from contextlib import closing

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from command_line import FETCH_WAIT_MS, Client, main
from harness.record import Record


class KafkaPython(Client):
    def produce(
        self, records: Iterable[Record], codec: str, idempotent: bool, by_key: bool
    ) -> list[int]:
        producer = KafkaProducer(
            bootstrap_servers=self.bootstrap,
            compression_type=None if codec == "none" else codec,
            enable_idempotence=idempotent,
        )
        with closing(producer):
            sent = [
                producer.send(
                    self.topic,
                    record.value,
                    record.key,
                    headers=list(record.headers),
                    partition=None if by_key else record.partition,
                    timestamp_ms=record.timestamp,
                )
                for record in records
            ]
            return [acknowledgement.get().offset for acknowledgement in sent]

    def consume(
        self, partitions: list[int], start: int, count: int, isolation: str
    ) -> list[tuple[int, Record]]:
        sources = [TopicPartition(self.topic, partition) for partition in partitions]
        consumer = KafkaConsumer(
            bootstrap_servers=self.bootstrap,
            isolation_level=isolation,
            fetch_max_wait_ms=FETCH_WAIT_MS,
        )
        with closing(consumer):
            consumer.assign(sources)
            for source in sources:
                consumer.seek(source, start)
            return [
                (m.offset, Record(m.partition, m.timestamp, m.key, m.value, tuple(m.headers)))
                for m in itertools.islice(consumer, count)
            ]

    def offsets(self, timestamp: int) -> tuple[int, int, int]:
        first = TopicPartition(self.topic, 0)
        with closing(KafkaConsumer(bootstrap_servers=self.bootstrap)) as consumer:
            return (
                consumer.beginning_offsets([first])[first],
                consumer.end_offsets([first])[first],
                consumer.offsets_for_times({first: timestamp})[first].offset,
            )

    def create_topic(self, partitions: int) -> None:
        shape = {"num_partitions": partitions, "replication_factor": 1}
        with closing(KafkaAdminClient(bootstrap_servers=self.bootstrap)) as admin:
            admin.create_topics({self.topic: shape})

    def delete_topic(self) -> None:
        with closing(KafkaAdminClient(bootstrap_servers=self.bootstrap)) as admin:
            admin.delete_topics([self.topic])

    def delete_records(self, before: int) -> None:
        with closing(KafkaAdminClient(bootstrap_servers=self.bootstrap)) as admin:
            admin.delete_records({TopicPartition(self.topic, 0): before})


if __name__ == "__main__":
    main(KafkaPython)
