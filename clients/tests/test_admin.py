"""Each library creates and deletes topics, and deletes records."""

import pytest

import samples
import stored
from libraries import FRANZ_GO, LIBRARIES, Client, ClientError


@pytest.mark.parametrize("library", LIBRARIES, ids=str)
def test_a_topic_is_created_once_and_deleted_with_its_records(broker, topic, library):
    client = Client(library, broker.bootstrap, topic)
    writer = Client(FRANZ_GO, broker.bootstrap, topic)

    client.run("create-topic", 4)
    assert stored.eventually(lambda: stored.partition_count(broker, topic) == 4)
    with pytest.raises(ClientError, match=r"(?i)already.?exists|TopicExists"):
        client.run("create-topic", 2)
    assert writer.produce(samples.varied(3)) == [0, 1, 2]

    client.run("delete-topic")
    assert stored.eventually(lambda: stored.partition_count(broker, topic) is None)
    assert writer.produce(samples.varied(1)) == [0]


@pytest.mark.parametrize("library", [each for each in LIBRARIES if each.deletes_records], ids=str)
def test_deleting_records_moves_the_earliest_offset(broker, topic, library):
    client = Client(library, broker.bootstrap, topic)
    records = [samples.numbered(number) for number in range(50)]
    Client(FRANZ_GO, broker.bootstrap, topic).produce(records)

    client.run("delete-records", 20)

    assert stored.offset(broker, topic, stored.EARLIEST) == 20
    assert client.offsets(records[30].timestamp) == [20, 50, 30]
    assert client.consume(0, 20, 30) == list(enumerate(records))[20:]
