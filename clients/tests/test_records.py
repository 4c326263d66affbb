"""Each library writes records and finds them again."""

import pytest

import samples
import stored
from libraries import CONFLUENT_KAFKA, JAVA, LIBRARIES, Client

every_library = pytest.mark.parametrize("library", LIBRARIES, ids=str)


@pytest.mark.parametrize(
    ("library", "codec"),
    [(library, codec) for library in LIBRARIES for codec in library.codecs],
    ids=str,
)
def test_records_come_back_as_sent_from_a_topic_made_on_first_use(broker, topic, library, codec):
    client = Client(library, broker.bootstrap, topic)
    records = samples.varied(300)
    assert stored.partition_count(broker, topic) is None

    assert client.produce(records, codec) == list(range(300))

    assert client.consume(0, 0, 300) == list(enumerate(records))
    batches = stored.batches(broker, topic)
    assert sum(batch.count for batch in batches) == 300
    assert {batch.codec for batch in batches} == {codec}
    assert all(batch.producer_id >= 0 for batch in batches), "the producer was not idempotent"


@every_library
def test_partitions_keep_their_own_records(broker, topic, library):
    client = Client(library, broker.bootstrap, topic)
    client.run("create-topic", 3)
    assert stored.eventually(lambda: stored.partition_count(broker, topic) == 3)
    records = samples.varied(90, partitions=3)

    assert client.produce(records) == [number // 3 for number in range(90)]

    assert client.consume(2, 0, 30) == list(enumerate(records[2::3]))
    assert [stored.offset(broker, topic, stored.LATEST, number) for number in range(3)] == [30] * 3


@pytest.fixture(scope="module")
def written_by_java(shared_broker):
    """Each run of 50 has its own codec, of those that every library reads."""
    client = Client(JAVA, shared_broker.bootstrap, "written-by-java")
    records = [samples.numbered(number) for number in range(150)]
    for run, codec in enumerate(("none", "gzip", "snappy")):
        client.produce(records[50 * run : 50 * (run + 1)], codec)
    return client.topic, records


@every_library
def test_reading_starts_inside_another_clients_batch(broker, library, written_by_java):
    topic, records = written_by_java
    client = Client(library, broker.bootstrap, topic)
    assert client.consume(0, 37, 113) == list(enumerate(records))[37:]


@every_library
def test_offsets_by_earliest_latest_and_time(broker, library, written_by_java):
    topic, records = written_by_java
    client = Client(library, broker.bootstrap, topic)
    assert client.offsets(records[77].timestamp - 1) == [0, 150, 77]


@pytest.mark.parametrize("codec", CONFLUENT_KAFKA.codecs)
def test_search_by_time_finds_the_first_record_that_is_late_enough(broker, topic, codec):
    client = Client(CONFLUENT_KAFKA, broker.bootstrap, topic)
    records = samples.varied(100)
    client.produce(records, codec)
    assert records[46].timestamp < records[47].timestamp > records[48].timestamp

    assert client.offsets(records[48].timestamp) == [0, 100, 46]
    assert client.offsets(records[47].timestamp) == [0, 100, 47]
