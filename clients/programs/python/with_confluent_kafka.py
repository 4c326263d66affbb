"""The common command line on confluent-kafka, which wraps librdkafka."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from command_line import FETCH_WAIT_MS, Client, main
from harness.record import Record

ANY_PARTITION = -1


class ConfluentKafka(Client):
    def produce(
        self, records: Iterable[Record], codec: str, idempotent: bool, by_key: bool
    ) -> list[int]:
        producer = Producer(
            {
                "bootstrap.servers": self.bootstrap,
                "compression.type": codec,
                "enable.idempotence": idempotent,
                # The default waits up to ten seconds after each fault.
                "reconnect.backoff.max.ms": 200,
                # Or it would recover from an out-of-order error in silence.
                "debug": "eos",
            }
        )
        offsets: dict[int, int] = {}

        def note(number: int, error: KafkaError | None, message: Message) -> None:
            if error:
                raise KafkaException(error)
            offset = message.offset()
            offsets[number] = -1 if offset is None else offset

        for number, record in enumerate(records):
            producer.produce(
                self.topic,
                record.value,
                record.key,
                ANY_PARTITION if by_key else record.partition,
                timestamp=record.timestamp,
                headers=list(record.headers),
                on_delivery=functools.partial(note, number),
            )
            producer.poll(0)
        producer.flush()
        return [offsets[number] for number in sorted(offsets)]

    def transact(self, records: list[Record], transactional_id: str) -> Iterator[str]:
        settings = {"bootstrap.servers": self.bootstrap, "transactional.id": transactional_id}
        producer = Producer(settings)
        producer.init_transactions()
        while True:
            producer.begin_transaction()
            try:
                for record in records:
                    headers: Any = list(record.headers)
                    producer.produce(self.topic, record.value, record.key, headers=headers)
                producer.commit_transaction()
                break
            except KafkaException:
                # After a fatal error this raises too.
                producer.abort_transaction()
                yield "aborted"
        yield "committed"

    def consume(
        self, partitions: list[int], start: int, count: int, isolation: str
    ) -> list[tuple[int, Record]]:
        consumer = self._consumer(isolation)
        consumer.assign([TopicPartition(self.topic, partition, start) for partition in partitions])
        consumed = [_unpack(message) for message in consumer.consume(count)]
        consumer.close()
        return consumed

    def offsets(self, timestamp: int) -> tuple[int, int, int]:
        consumer = self._consumer()
        earliest, latest = consumer.get_watermark_offsets(TopicPartition(self.topic, 0))
        [found] = consumer.offsets_for_times([TopicPartition(self.topic, 0, timestamp)])
        consumer.close()
        return earliest, latest, found.offset

    def create_topic(self, partitions: int) -> None:
        self._admin.create_topics([NewTopic(self.topic, partitions, 1)])[self.topic].result()

    def delete_topic(self) -> None:
        self._admin.delete_topics([self.topic])[self.topic].result()

    def delete_records(self, before: int) -> None:
        [deletion] = self._admin.delete_records([TopicPartition(self.topic, 0, before)]).values()
        deletion.result()

    # Cached, since a request dies with the client that made it.
    @functools.cached_property
    def _admin(self) -> AdminClient:
        return AdminClient({"bootstrap.servers": self.bootstrap})

    def _consumer(self, isolation: str = "read_committed") -> Consumer:
        return Consumer(
            {
                "bootstrap.servers": self.bootstrap,
                # Required, though the group is never joined.
                "group.id": "unused",
                "enable.auto.commit": False,
                "auto.offset.reset": "error",
                "check.crcs": True,
                "isolation.level": isolation,
                "fetch.wait.max.ms": FETCH_WAIT_MS,
            }
        )


def _unpack(message: Any) -> tuple[int, Record]:
    if message.error():
        raise KafkaException(message.error())
    _, timestamp = message.timestamp()
    headers = tuple(message.headers() or ())
    record = Record(message.partition(), timestamp, message.key(), message.value(), headers)
    return message.offset(), record


if __name__ == "__main__":
    main(ConfluentKafka)
