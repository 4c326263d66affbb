//! Topics and producer ids, as the controller decides them and as its facts replay.

use std::collections::BTreeSet;

use semel_rules::{
    NodeId,
    controller::{Catalog, Controller, ControllerFact, NewTopic, ReplicaId, Topic, TopicRef},
    settings::Settings,
};
use uuid::Uuid;
use wire::ErrorCode as E;

fn replica(node: NodeId) -> ReplicaId {
    ReplicaId::new(node, Uuid::nil())
}

struct Cluster {
    leader: Controller,
    committed: Catalog,
    settings: Settings,
    topic_ids: u128,
}

impl Cluster {
    fn of(nodes: NodeId) -> Self {
        let mut committed = Catalog::default();
        committed
            .apply(&ControllerFact::Founded { nodes: (1..=nodes).map(replica).collect(), coordinator_shards: vec![] });
        let mut leader = Controller::new(committed.clone(), replica(1), &Settings::default());
        leader.take_facts().iter().for_each(|fact| committed.apply(fact));
        Self { leader, committed, settings: Settings::default(), topic_ids: 0 }
    }

    /// Commits what was decided, then hands over through a checkpoint.
    fn fail_over(&mut self) {
        self.leader.take_facts().iter().for_each(|fact| self.committed.apply(fact));
        self.committed = postcard::from_bytes(&postcard::to_stdvec(&self.committed).unwrap()).unwrap();
        self.leader = Controller::new(self.committed.clone(), replica(1), &Settings::default());
    }

    fn create(&mut self, request: NewTopic) -> Result<Topic, E> {
        self.topic_ids += 1;
        let created = self.leader.create_topic(request, Uuid::from_u128(self.topic_ids), &self.settings, false);
        created.map(|topic| Topic::clone(&topic)).map_err(|refusal| refusal.code)
    }

    fn delete(&mut self, which: TopicRef) -> Result<Uuid, E> {
        self.leader.delete_topic(&which, &self.settings).map(|topic| topic.id).map_err(|refusal| refusal.code)
    }
}

fn named(name: &str) -> NewTopic {
    NewTopic { name: name.into(), ..NewTopic::default() }
}

fn sized(name: &str, partitions: i32, replication_factor: i16) -> NewTopic {
    NewTopic { partitions: Some(partitions), replication_factor: Some(replication_factor), ..named(name) }
}

fn assigned(assignments: &[(i32, &[NodeId])]) -> NewTopic {
    NewTopic { assignments: assignments.iter().map(|(index, nodes)| (*index, nodes.to_vec())).collect(), ..named("t") }
}

fn with_setting(name: &str, value: &str) -> NewTopic {
    NewTopic { settings: [(name.into(), value.into())].into(), ..named("t") }
}

fn nodes_of(topic: &Topic) -> Vec<Vec<NodeId>> {
    topic.partitions.iter().map(|placed| placed.replicas.iter().map(|replica| replica.node()).collect()).collect()
}

#[test]
fn a_cluster_is_founded_once() {
    let mut catalog = Catalog::default();
    Controller::new(catalog.clone(), replica(4), &Settings::default())
        .take_facts()
        .iter()
        .for_each(|fact| catalog.apply(fact));
    assert_eq!(catalog.nodes(), [replica(4)]);
    let shard_groups = catalog.coordinator_shards().iter().map(|shard| shard.group);
    assert_eq!((Vec::from_iter(shard_groups), catalog.next_group()), (Vec::from_iter(1..=16), 17));
    assert_eq!(Controller::new(catalog, replica(5), &Settings::default()).take_facts(), []);
}

#[test]
fn a_replica_is_a_node_and_its_directory_and_never_zero() {
    assert_ne!(ReplicaId::new(1, Uuid::from_u128(2)), ReplicaId::new(1, Uuid::from_u128(3)));
    assert_ne!(replica(0).0, 0);
    assert_eq!([0, i32::MAX].map(|node| ReplicaId::new(node, Uuid::max()).node()), [0, i32::MAX]);
}

#[test]
fn a_topic_that_cannot_be_had_is_refused_with_kafkas_code_and_changes_nothing() {
    let mut cluster = Cluster::of(2);
    cluster.create(named("a.b")).unwrap();
    cluster.leader.take_facts();
    let bad_names = ["", ".", "..", "a/b", "a b", "é", &"x".repeat(250), "a_b", "__consumer_offsets"].map(named);
    let bad_assignments = [
        assigned(&[(1, &[1])]),
        assigned(&[(0, &[1]), (0, &[2])]),
        assigned(&[(0, &[])]),
        assigned(&[(0, &[1, 1])]),
        assigned(&[(0, &[1]), (1, &[1, 2])]),
        assigned(&[(0, &[3])]),
    ];
    let bad_settings = [
        with_setting("retention", "1"),
        with_setting("log.retention.ms", "1"),
        with_setting("retention.ms", "soon"),
        with_setting("flush.ms", &"1".repeat(1025)),
    ];
    for (requests, code) in [
        (&bad_names[..], E::INVALID_TOPIC_EXCEPTION),
        (&[named("a.b")], E::TOPIC_ALREADY_EXISTS),
        (&[sized("t", 0, 1), sized("t", -2, 1)], E::INVALID_PARTITIONS),
        (&[sized("t", 1, 0), sized("t", 1, -2), sized("t", 1, 3)], E::INVALID_REPLICATION_FACTOR),
        (&[sized("t", i32::MAX, 1)], E::POLICY_VIOLATION),
        (&[NewTopic { partitions: Some(1), ..assigned(&[(0, &[1])]) }], E::INVALID_REQUEST),
        (&bad_assignments, E::INVALID_REPLICA_ASSIGNMENT),
        (&bad_settings, E::INVALID_CONFIG),
    ] {
        for request in requests {
            assert_eq!(cluster.create(request.clone()), Err(code), "{request:?}");
        }
    }
    assert_eq!(cluster.leader.take_facts(), []);
    for name in ["...", "A.B", "a-b", "__mine", &"x".repeat(249)] {
        assert_eq!(cluster.create(named(name)).map(|topic| topic.name).as_deref(), Ok(name));
    }
}

#[test]
fn replicas_take_turns_over_the_nodes_unless_they_are_assigned() {
    for (nodes, request, expected) in [
        (1, named("t"), vec![vec![1]]),
        (2, named("t"), vec![vec![1, 2]]),
        (5, named("t"), vec![vec![1, 2, 3]]),
        (3, sized("t", 3, 2), vec![vec![1, 2], vec![3, 1], vec![2, 3]]),
        (3, assigned(&[(1, &[3, 1]), (0, &[1, 2])]), vec![vec![1, 2], vec![3, 1]]),
    ] {
        assert_eq!(nodes_of(&Cluster::of(nodes).create(request).unwrap()), expected);
    }
    let mut cluster = Cluster::of(3);
    (cluster.settings.default_partitions, cluster.settings.default_replication_factor) = (2, 1);
    assert_eq!(nodes_of(&cluster.create(named("t")).unwrap()), [[1], [2]]);
}

#[test]
fn validating_creates_nothing() {
    let mut cluster = Cluster::of(1);
    assert!(cluster.leader.create_topic(named("t"), Uuid::max(), &cluster.settings, true).is_ok());
    assert_eq!(cluster.leader.take_facts(), []);
    assert!(cluster.create(named("t")).is_ok());
}

#[test]
fn deleting_a_topic_frees_its_name_and_its_share_of_the_limit_but_not_its_groups() {
    let mut cluster = Cluster::of(1);
    cluster.settings.max_partitions = 3;
    let old = cluster.create(sized("a.b", 2, 1)).unwrap();
    assert_eq!(cluster.create(sized("other", 2, 1)), Err(E::POLICY_VIOLATION));
    assert_eq!(cluster.delete(TopicRef::Name("a_b".into())), Err(E::UNKNOWN_TOPIC_OR_PARTITION));
    assert_eq!(cluster.delete(TopicRef::Name("a.b".into())), Ok(old.id));
    assert_eq!(cluster.delete(TopicRef::Id(old.id)), Err(E::UNKNOWN_TOPIC_ID));
    cluster.fail_over();
    let new = cluster.create(sized("a.b", 3, 1)).unwrap();
    assert_eq!(Vec::from_iter(new.partitions.iter().map(|placed| placed.group)), [19, 20, 21]);
    cluster.settings.delete_topics = false;
    assert_eq!(cluster.delete(TopicRef::Id(new.id)), Err(E::TOPIC_DELETION_DISABLED));
    cluster.fail_over();
    assert_eq!(Vec::from_iter(cluster.committed.topics().map(|topic| &**topic)), [&new]);
}

#[test]
fn no_producer_id_is_given_twice_whichever_leader_gives_it() {
    let mut cluster = Cluster::of(1);
    let mut given = BTreeSet::new();
    for count in [1, 0, 1000, 1001, 1] {
        for _ in 0..count {
            let id = cluster.leader.new_producer_id();
            assert!(id >= 0 && given.insert(id), "{id} was given twice");
        }
        cluster.fail_over();
    }
}
