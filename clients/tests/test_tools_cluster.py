"""Kafka's tools for transactions, nodes and replicas, on three nodes."""

import json
import re
import time

import pytest
from confluent_kafka import KafkaException, Producer

import stored
from bank import create_topic
from harness import metadata
from harness.brokers import Kafka
from harness.cluster import Cluster
from kafka_tools import Tools, fields, table
from libraries import PATIENCE_SECONDS

NODES = ("1", "2", "3")


@pytest.fixture(scope="module")
def cluster(broker_kind, settings, tmp_path_factory):
    by_hand = settings | {"auto.leader.rebalance.enable": "false"}
    with Cluster(broker_kind, tmp_path_factory.mktemp("tools"), by_hand) as cluster:
        cluster.start()
        yield cluster


@pytest.fixture(scope="module")
def tools(cluster):
    with Tools(cluster.bootstrap) as tools:
        yield tools


def open_transfer(cluster, topic):
    """Writes a debit to partition 0 and a credit to partition 1. The topic names the producer."""
    create_topic(cluster, topic, 2)
    settings = {"transactional.id": topic, "transaction.timeout.ms": 600_000}
    producer = Producer({"bootstrap.servers": cluster.bootstrap, **settings})
    producer.init_transactions(PATIENCE_SECONDS)
    producer.begin_transaction()
    for partition, value in enumerate(["debit", "credit"]):
        producer.produce(topic, value, partition=partition)
    assert producer.flush(PATIENCE_SECONDS) == 0
    return producer


def described(tools, name, *columns):
    return table(tools(f"transactions describe --transactional-id {name}"), *columns)[0]


def assert_transfer_is_void(cluster, tools, topic, producer):
    with pytest.raises(KafkaException, match=r"(?i)fenced"):
        producer.commit_transaction(PATIENCE_SECONDS)
    assert stored.eventually(
        lambda: not any(stored.is_unsettled(cluster, topic, p) for p in (0, 1))
    )
    writer = Producer({"bootstrap.servers": cluster.bootstrap})
    for partition in (0, 1):
        writer.produce(topic, "later", partition=partition)
        assert writer.flush(PATIENCE_SECONDS) == 0
        first = tools(
            f"console-consumer --topic {topic} --partition {partition} --offset earliest"
            " --isolation-level read_committed --max-messages 1"
        )
        assert first == "later\n"


def test_an_open_transaction_is_listed_and_described_and_does_not_hang(cluster, tools, topic):
    def listed(flags=""):
        return table(tools(f"transactions list {flags}"), "TransactionalId", "TransactionState")

    began_ms = time.time() * 1000
    producer = open_transfer(cluster, topic)

    assert (topic, "Ongoing") in listed()
    assert (topic, "Ongoing") in listed("--duration-filter 0")
    assert (topic, "Ongoing") not in listed("--duration-filter 600000")
    assert listed(f"--transactional-id-pattern {topic[:-3]}.*") == [(topic, "Ongoing")]
    assert listed(f"--transactional-id-pattern {topic[:-3]}") == []
    columns = ("ProducerId", "TransactionTimeoutMs", "CurrentTransactionStartTimeMs")
    producer_id, timeout, start, partitions = described(tools, topic, *columns, "TopicPartitions")
    assert (timeout, sorted(partitions.split(","))) == ("600000", [f"{topic}-0", f"{topic}-1"])
    assert began_ms <= int(start) <= time.time() * 1000
    for node in NODES:
        asked = f"--broker-id {node} --topic {topic}"

        def producers(asked=asked):
            printed = tools(f"transactions describe-producers {asked} --partition 1")
            return table(printed, "ProducerId", "LastSequence", "CurrentTransactionStartOffset")

        assert stored.eventually(lambda: producers() == [(producer_id, "0", "0")])
        hanging = tools(f"transactions find-hanging {asked} --max-transaction-timeout 0")
        assert table(hanging, "Topic", "StartOffset") == []

    producer.commit_transaction(PATIENCE_SECONDS)
    assert stored.eventually(lambda: (topic, "CompleteCommit") in listed())
    assert "could not be found" in tools.failure("transactions describe --transactional-id nobody")


def test_aborting_the_debit_aborts_the_credit_and_fences_the_producer(cluster, tools, topic):
    if cluster.kind is Kafka:
        pytest.skip("Kafka lets the credit commit")
    producer = open_transfer(cluster, topic)
    abort = f"transactions abort --topic {topic} --partition 0 --start-offset 0"

    tools(abort)

    assert_transfer_is_void(cluster, tools, topic, producer)
    assert described(tools, topic, "TransactionState") == ("CompleteAbort",)
    assert "Could not find any open transactions" in tools.failure(abort)


def test_a_transaction_is_terminated_by_its_id(cluster, tools, topic):
    producer = open_transfer(cluster, topic)

    tools(f"transactions forceTerminateTransaction --transactionalId {topic}")

    assert_transfer_is_void(cluster, tools, topic, producer)


def test_every_replica_is_listed_with_its_size(cluster, tools, topic):
    create_topic(cluster, topic, 1)
    tools(f"console-producer --topic {topic}", "x" * 5000)

    def directories():
        report = json.loads(tools(f"log-dirs --describe --topic-list {topic}").splitlines()[-1])
        return {node["broker"]: node["logDirs"][0] for node in report["brokers"]}

    def sizes():
        return [each["size"] for found in directories().values() for each in found["partitions"]]

    assert stored.eventually(lambda: [size // 1000 for size in sizes()] == [5, 5, 5])
    for node, found in directories().items():
        assert (found["logDir"], found["error"]) == (str(cluster.nodes[node].data), None)


def test_replicas_are_moved_and_a_preferred_leader_elected(cluster, tools, topic, tmp_path):
    def placed():
        return metadata.describe(cluster.ports[0], topic).topics[topic][0]

    def reassign(replicas, **more):
        moves = [{"topic": topic, "partition": 0, "replicas": replicas, **more}]
        plan.write_text(json.dumps({"version": 1, "partitions": moves}))
        run = f"reassign-partitions --reassignment-json-file {plan}"
        assert "Successfully started" in tools(f"{run} --execute")
        assert stored.eventually(lambda: "is completed" in tools(f"{run} --verify"), 60)
        assert stored.eventually(lambda: placed().replicas == replicas)

    plan = tmp_path / "plan.json"
    tools(f"topics --create --topic {topic} --replica-assignment 1")
    assert stored.eventually(lambda: stored.partition_count(cluster, topic) == 1)
    tools(f"console-producer --topic {topic}", "kept\n")
    plan.write_text(json.dumps({"version": 1, "topics": [{"topic": topic}]}))
    generate = f"reassign-partitions --generate --topics-to-move-json-file {plan} --broker-list 2"
    assert json.loads(tools(generate).splitlines()[-1])["partitions"][0]["replicas"] == [2]

    reassign([2, 3], log_dirs=[str(cluster.nodes[2].data), "any"])
    reassign([3, 2])
    elect = f"leader-election --election-type preferred --topic {topic} --partition 0"
    tools(elect)

    assert stored.eventually(lambda: placed().leader == 3)
    elected = f"Valid replica already elected for partitions {topic}-0"
    assert stored.eventually(lambda: elected in tools(elect))
    assert topic not in tools("reassign-partitions --list")
    assert tools(f"console-consumer --topic {topic} --from-beginning --max-messages 1") == "kept\n"


def test_a_throttled_move_is_refused_before_it_starts(cluster, tools, topic, tmp_path):
    if cluster.kind is Kafka:
        pytest.skip("Kafka can throttle")
    tools(f"topics --create --topic {topic} --replica-assignment 1")
    assert stored.eventually(lambda: stored.partition_count(cluster, topic) == 1)
    plan = tmp_path / "plan.json"
    moves = [{"topic": topic, "partition": 0, "replicas": [2]}]
    plan.write_text(json.dumps({"version": 1, "partitions": moves}))

    run = f"reassign-partitions --reassignment-json-file {plan} --execute --throttle 1000000"
    assert re.search(r"InvalidConfigurationException.*throttle", tools.failure(run))

    assert metadata.describe(cluster.ports[0], topic).topics[topic][0].replicas == [1]


def test_the_cluster_names_itself_its_nodes_and_their_apis(cluster, tools):
    cluster_id = tools("cluster cluster-id").removeprefix("Cluster ID: ").strip()
    endpoints = table(tools("cluster list-endpoints"), "ID", "PORT", "STATE")
    status = dict(re.findall(r"(\w+): +(.*)", tools("metadata-quorum describe --status")))
    replication = table(tools("metadata-quorum describe --replication"), "NodeId", "Status")
    versions = tools("broker-api-versions")

    assert endpoints == [
        (str(id), str(node.port), "unfenced") for id, node in cluster.nodes.items()
    ]
    assert status["ClusterId"] == cluster_id
    assert sorted(voter["id"] for voter in json.loads(status["CurrentVoters"])) == [1, 2, 3]
    assert replication == [(n, "Leader" if n == status["LeaderId"] else "Follower") for n in NODES]
    assert sorted(re.findall(r"\(id: (\d)", versions)) == list(NODES)
    assert versions.count("Fetch(1): 4 to 18 [usable: 18]") == 3
    assert re.search(r"(?i)(node|broker).* 9\b", tools.failure("cluster unregister --id 9"))


def test_features_are_described_and_keep_their_levels(tools):
    def levels():
        described = map(fields, tools("features describe").splitlines())
        return {each["Feature"]: each["FinalizedVersionLevel"] for each in described}

    wanted = {"group.version": "1", "metadata.version": "4.4-IV2", "transaction.version": "2"}
    assert wanted.items() <= levels().items()
    assert "upgraded to 2" in tools("features upgrade --feature transaction.version=2")
    assert "transaction.version" in tools.failure(
        "features upgrade --feature transaction.version=9"
    )
    assert "no.such" in tools.failure("features upgrade --feature no.such=1")
    assert wanted.items() <= levels().items()


def test_an_unregistered_node_hands_over_its_replicas(broker_kind, settings, tmp_path, topic):
    if broker_kind is Kafka:
        pytest.skip("Kafka forgets the node, and leaves its replicas where they are")
    with (
        Cluster(broker_kind, tmp_path, settings) as cluster,
        Tools(cluster.nodes[1].bootstrap) as tools,
    ):
        cluster.start()
        tools(f"console-producer --topic {topic}", "kept\n")

        assert "no longer registered" in tools("cluster unregister --id 3")

        def nodes():
            return table(tools("cluster list-endpoints --include-fenced-brokers"), "ID")

        assert stored.eventually(lambda: nodes() == [("1",), ("2",)], PATIENCE_SECONDS)
        assert 3 not in metadata.describe(cluster.nodes[1].port, topic).topics[topic][0].replicas
        read = f"console-consumer --topic {topic} --from-beginning --max-messages 1"
        assert tools(read) == "kept\n"
