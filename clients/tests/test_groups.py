"""Ways of belonging to a group, under both protocols, with librdkafka in this process."""

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException

import stored
from bank import create_topic
from libraries import PATIENCE_SECONDS

PARTITIONS = 4

pytestmark = pytest.mark.parametrize("protocol", ["classic", "consumer"])


class Member:
    def __init__(self, settings, subscription):
        self.owned = set()
        self.revoked = []
        self.errors = []
        self.consumer = Consumer(settings)
        self.consumer.subscribe([subscription], on_assign=self._gain, on_revoke=self._lose)

    def _gain(self, _, partitions):
        self.owned |= {(each.topic, each.partition) for each in partitions}

    def _lose(self, _, partitions):
        lost = [(each.topic, each.partition) for each in partitions]
        self.owned -= set(lost)
        self.revoked += lost

    def poll(self):
        try:
            message = self.consumer.poll(0)
        except KafkaException as exception:
            self.errors.append(exception.args[0])
        else:
            if message is not None and message.error():
                self.errors.append(message.error())


class Group:
    def __init__(self, broker, name, protocol):
        self.members = []
        self.name = name
        self.settings = {
            "bootstrap.servers": broker.bootstrap,
            "group.id": name,
            "group.protocol": protocol,
            "topic.metadata.refresh.interval.ms": 300,
        }
        if protocol == "classic":
            self.settings["partition.assignment.strategy"] = "cooperative-sticky"
            self.settings["heartbeat.interval.ms"] = 300
            self.settings["session.timeout.ms"] = 3000

    def join(self, subscription=None, instance=None):
        settings = self.settings | ({"group.instance.id": instance} if instance else {})
        self.members.append(Member(settings, subscription or self.name))
        return self.members[-1]

    def close(self, member):
        self.members.remove(member)
        member.consumer.close()

    def reaches(self, condition, seconds=PATIENCE_SECONDS):
        def polled():
            for member in self.members:
                member.poll()
            return condition()

        return stored.eventually(polled, seconds)

    def shares_out(self, *counts):
        """Waits for the members to own so many partitions each, and never the same one."""

        def shared():
            owned = [partition for member in self.members for partition in member.owned]
            assert len(owned) == len(set(owned)), "a partition has two owners"
            return tuple(len(member.owned) for member in self.members) == counts

        return self.reaches(shared)


@pytest.fixture
def group(broker, topic, protocol):
    create_topic(broker, topic, PARTITIONS)
    group = Group(broker, topic, protocol)
    yield group
    for member in list(group.members):
        group.close(member)


def test_a_cooperative_rebalance_revokes_only_what_moves(group):
    first = group.join()
    assert group.shares_out(4)

    second = group.join()
    assert group.shares_out(2, 2)
    assert sorted(first.revoked) == sorted(second.owned)

    group.close(second)
    assert group.shares_out(4)
    assert len(first.revoked) == 2


def test_a_static_member_keeps_its_partitions_until_its_session_ends(group):
    steady, restarting = group.join(instance="steady"), group.join(instance="restarting")
    assert group.shares_out(2, 2)
    kept, reserved = set(steady.owned), set(restarting.owned)
    steady.revoked.clear()

    group.close(restarting)
    assert not group.reaches(lambda: steady.owned != kept, seconds=1)
    restarted = group.join(instance="restarting")
    assert group.shares_out(2, 2)
    assert (restarted.owned, steady.revoked) == (reserved, [])

    group.close(restarted)
    assert group.shares_out(4)


def test_two_members_cannot_share_an_instance_id(group, protocol):
    earlier = group.join(instance="twin")
    assert group.shares_out(4)

    later = group.join(instance="twin")

    loser, winner = (earlier, later) if protocol == "classic" else (later, earlier)
    assert group.reaches(lambda: loser.errors and len(winner.owned) == PARTITIONS)
    assert loser.errors[0].code() == KafkaError._FATAL
    assert "instance" in loser.errors[0].str().lower()
    assert winner.errors == []


def test_a_pattern_takes_in_matching_topics_as_they_appear(broker, group):
    red, blue, other = (f"{group.name}-{end}" for end in ("red-1", "blue-22", "red-x"))
    create_topic(broker, red, 1)
    create_topic(broker, other, 1)

    member = group.join(f"^{group.name}-(red|blue)-[0-9]+$")
    assert group.shares_out(1)
    create_topic(broker, blue, 2)

    assert group.shares_out(3)
    assert member.owned == {(red, 0), (blue, 0), (blue, 1)}
