"""Kafka's tools for settings, users, quotas and ACLs."""

import re

import pytest
from confluent_kafka import Producer

import stored
from bank import create_topic
from harness.cluster import Cluster
from kafka_tools import Tools, table
from libraries import PATIENCE_SECONDS

ANYONE = "User:ANONYMOUS"


@pytest.fixture(scope="module")
def guarded(broker_kind, settings, tmp_path_factory):
    """Allows all until an ACL names the resource."""
    authorizing = settings | {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
    }
    with Cluster(broker_kind, tmp_path_factory.mktemp("guarded"), authorizing, 1) as cluster:
        cluster.start()
        yield cluster


@pytest.fixture(scope="module")
def tools(guarded):
    with Tools(guarded.bootstrap) as tools:
        yield tools


def soon_shows(tools, command, text):
    return stored.eventually(lambda: text in tools(command))


def soon_lacks(tools, command, text):
    return stored.eventually(lambda: text not in tools(command))


def test_a_topics_setting_is_changed_and_shown_with_its_source(guarded, tools, topic):
    create_topic(guarded, topic, 1)
    configs = f"configs --topic {topic}"

    changed = tools(
        f"{configs} --alter --add-config retention.ms=5000,cleanup.policy=[compact,delete]"
    )

    assert changed == f"Completed updating config for topic {topic}.\n"
    own = "retention.ms=5000 sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:retention.ms=5000"
    assert soon_shows(tools, f"{configs} --describe", own)
    assert "cleanup.policy=compact,delete " in tools(f"{configs} --describe")
    assert topic in tools("configs --describe --entity-type topics")
    assert "DEFAULT_CONFIG:log.segment.bytes=" in tools(f"{configs} --describe --all")
    assert "retention.ms" in tools.failure(f"{configs} --alter --add-config retention.ms=soon")
    tools(f"{configs} --alter --delete-config retention.ms")
    assert soon_lacks(tools, f"{configs} --describe", "retention.ms")


@pytest.mark.parametrize(
    ("entity", "source"),
    [
        ("--broker 1", "DYNAMIC_BROKER_CONFIG"),
        ("--broker-defaults", "DYNAMIC_DEFAULT_BROKER_CONFIG"),
    ],
    ids=["one", "all"],
)
def test_a_brokers_setting_is_changed_and_reaches_topics(guarded, tools, topic, entity, source):
    create_topic(guarded, topic, 1)
    of_topic = f"configs --topic {topic} --describe --all"

    tools(f"configs {entity} --alter --add-config message.max.bytes=70000")

    assert soon_shows(tools, f"configs {entity} --describe", f"{source}:message.max.bytes=70000")
    assert soon_shows(tools, of_topic, "max.message.bytes=70000 ")
    assert "STATIC_BROKER_CONFIG:log.cleaner.backoff.ms=500" in tools(
        "configs --broker 1 --describe --all"
    )
    assert "node.id" in tools.failure(f"configs {entity} --alter --add-config node.id=2")
    tools(f"configs {entity} --alter --delete-config message.max.bytes")
    assert soon_lacks(tools, of_topic, "=70000")


def test_a_groups_setting_is_changed(tools, topic):
    configs = f"configs --group {topic}"

    tools(f"{configs} --alter --add-config consumer.session.timeout.ms=50000")

    own = "DYNAMIC_GROUP_CONFIG:consumer.session.timeout.ms=50000"
    assert soon_shows(tools, f"{configs} --describe", own)
    assert own in tools("configs --describe --entity-type groups")
    tools(f"{configs} --alter --delete-config consumer.session.timeout.ms")
    assert soon_lacks(tools, "configs --describe --entity-type groups", own)


def test_a_user_gets_passwords_that_are_never_shown(tools):
    user = "configs --user alice"

    tools(f"{user} --alter --add-config SCRAM-SHA-512=[password=s3cret]")
    tools(f"{user} --alter --add-config SCRAM-SHA-256=[iterations=8192,password=s3cret]")

    assert soon_shows(tools, f"{user} --describe", "SCRAM-SHA-256=iterations=8192")
    everyone = tools("configs --describe --entity-type users")
    assert "SCRAM-SHA-512=iterations=4096" in everyone
    assert "s3cret" not in everyone
    for mechanism in ("SCRAM-SHA-256", "SCRAM-SHA-512"):
        tools(f"{user} --alter --delete-config {mechanism}")
    assert soon_lacks(tools, "configs --describe --entity-type users", "alice")


@pytest.mark.parametrize(
    ("entity", "described"),
    [
        ("--user bob", "user-principal 'bob'"),
        ("--client app", "client-id 'app'"),
        ("--user bob --client app", "user-principal 'bob', client-id 'app'"),
        ("--user-defaults", "the default user-principal"),
        ("--client-defaults", "the default client-id"),
    ],
)
def test_a_quota_is_set_shown_and_removed(tools, entity, described):
    configs = f"configs {entity}"

    tools(f"{configs} --alter --add-config producer_byte_rate=2000000")

    shown = f"Quota configs for {described} are producer_byte_rate=2000000.0"
    assert soon_shows(tools, f"{configs} --describe", shown)
    tools(f"{configs} --alter --delete-config producer_byte_rate")
    assert soon_lacks(tools, f"{configs} --describe", "producer_byte_rate")


def test_acls_are_added_listed_and_removed(tools):
    def listed(selection):
        return sorted(
            re.findall(r"operation=(\w+), permissionType=ALLOW", tools(f"acls --list {selection}"))
        )

    orders = "--topic orders- --resource-pattern-type prefixed"
    tools(f"acls --add --allow-principal User:carol --producer {orders}")
    tools("acls --add --allow-principal User:dave --consumer --topic orders-1 --group billing")

    assert stored.eventually(lambda: listed("--group billing") == ["READ"])
    assert listed(orders) == listed("--principal User:carol") == ["CREATE", "DESCRIBE", "WRITE"]
    assert len(listed("--topic orders-1 --resource-pattern-type match")) == 5
    tools(f"acls --remove --force --allow-principal User:carol --operation Write {orders}")
    assert stored.eventually(lambda: listed(orders) == ["CREATE", "DESCRIBE"])


def test_acls_hide_a_transaction_and_its_topics(guarded, tools, topic):
    def deny(resource):
        tools(f"acls --add --deny-principal {ANYONE} --operation All {resource}")

    create_topic(guarded, topic, 1)
    producer = Producer({"bootstrap.servers": guarded.bootstrap, "transactional.id": topic})
    producer.init_transactions(PATIENCE_SECONDS)
    producer.begin_transaction()
    producer.produce(topic, "open")
    assert producer.flush(PATIENCE_SECONDS) == 0
    describe = f"transactions describe --transactional-id {topic}"
    assert table(tools(describe), "TopicPartitions") == [(f"{topic}-0",)]

    deny(f"--topic {topic}")
    assert soon_lacks(tools, describe, f"{topic}-0")
    tools(f"acls --remove --force --topic {topic}")
    deny(f"--transactional-id {topic}")
    assert soon_lacks(tools, "transactions list", topic)
    assert "authorization" in tools.failure(describe)
