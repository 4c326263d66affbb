//! Every setting, once. Parsing, DescribeConfigs and the manual's reference all come from here.

use super::{Definition, Password, PerListener, Secret, access::*, http::*, login::*, network::*, value::*};
use crate::{
    dedup::{IdSource, Partitioner},
    groups::Assignor,
};
use std::{collections::BTreeMap, sync::LazyLock};
use wire::batch::Codec;

macro_rules! settings {
    ($(
        $(#[doc = $documentation:literal])+
        $broker_name:literal $(| $topic_name:literal)? => $field:ident: $type:ty = $default:literal, $accepts:expr;
    )+) => {
        /// A value for every setting: the broker's own, or those in force for one topic.
        #[derive(Debug, Clone, PartialEq)]
        pub struct Settings {
            $($(#[doc = $documentation])+ pub $field: $type,)+
            pub per_listener: PerListener,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self {
                    $($field: Accepts::<$type>::parse(&$accepts, $default).expect($broker_name),)+
                    per_listener: PerListener::default(),
                }
            }
        }

        pub static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| vec![$(Definition {
            broker_name: $broker_name,
            topic_name: [$($topic_name)?].first().copied(),
            value_type: Accepts::<$type>::value_type(&$accepts),
            default: $default,
            documentation: concat!($($documentation),+).trim_ascii(),
            set: |settings, text| $accepts.parse(text).map(|value| settings.$field = value),
            get: |settings| $accepts.show(&settings.$field),
            normalise: |text| Accepts::<$type>::parse(&$accepts, text).ok().map(|value| $accepts.show(&value)),
        },)+]);
    };
}

const INT: i32 = i32::MAX;
const LONG: i64 = i64::MAX;

settings! {
    /// This node's id, as `--node-id` gives it. -1 leaves it to that flag.
    "node.id" => node_id: i32 = "-1", -1..=INT;
    /// Another name for `node.id`.
    "broker.id" => broker_id: i32 = "-1", -1..=INT;
    /// The data directory, as `--data-dir` gives it. Of a list, only the first is used.
    "log.dirs" => log_dirs: Vec<String> = "", List;
    /// Stands in for `log.dirs`.
    "log.dir" => log_dir: Vec<String> = "", List;
    /// The cluster's id that clients are told, in place of the random one of its founding. Give all nodes the same.
    "semel.cluster.id" => cluster_id: Option<String> = "", Label;

    /// Whether a client's first use of a topic creates it.
    "auto.create.topics.enable" => auto_create_topics: bool = "true", BOOLEAN;
    /// Whether topics can be deleted.
    "delete.topic.enable" => delete_topics: bool = "true", BOOLEAN;
    /// Partitions of a topic that is created without a count.
    "num.partitions" => default_partitions: i32 = "1", 1..=INT;
    /// Replicas of a topic that is created without a factor. -1 means three, or as many as there are nodes.
    "default.replication.factor" => default_replication_factor: i16 = "-1", -1..=i16::MAX;
    /// Partitions that the cluster may hold, over all topics.
    "semel.max.partitions" => max_partitions: i32 = "100000", 1..=INT;
    /// Groups that the cluster may hold. Each coordinator shard may hold an even share, rounded up.
    "semel.max.groups" => max_groups: i32 = "100000", 1..=INT;
    /// Transactional ids that the cluster may hold. Each coordinator shard may hold an even share, rounded up.
    "semel.max.transactional.ids" => max_transactional_ids: i32 = "1000000", 1..=INT;
    /// A partition that remembers this many producer ids refuses writes from others.
    "semel.max.producers.per.partition" => max_producers: i32 = "5000000", 1..=INT;
    /// A partition that lists this many aborted transactions refuses new transactions.
    "semel.max.aborted.transactions.per.partition" => max_aborted_transactions: i32 = "10000000", 1..=INT;
    /// Groups and transactional ids are spread over this many coordinators. It is fixed when the cluster is founded.
    "semel.coordinator.shards" => coordinator_shards: i32 = "16", 1..=1024;

    /// This node's rack or zone. A partition's replicas are spread over as many racks as there are.
    "broker.rack" => rack: Option<String> = "", Label;
    /// Whether this node hands a partition back to its preferred leader without being asked.
    "auto.leader.rebalance.enable" => auto_leader_rebalance: bool = "true", BOOLEAN;
    /// How long a node is up before it gets its leaderships back. Kafka's default is 300.
    "leader.imbalance.check.interval.seconds" => leader_rebalance_seconds: i64 = "5", 1..=i64::from(INT);

    /// `delete` applies retention, and `compact` keeps each key's latest record. A list of both, either or neither.
    "log.cleanup.policy" | "cleanup.policy" => cleanup_policy: CleanupPolicy = "delete", CLEANUP_POLICY;
    /// A segment is deleted once its latest record is this old. -1 means never.
    "log.retention.ms" | "retention.ms" => retention_ms: i64 = "604800000", -1..=LONG;
    /// Old segments are deleted while a partition keeps at least this many bytes. Below 0 means never.
    "log.retention.bytes" | "retention.bytes" => retention_bytes: i64 = "-1", i64::MIN..=LONG;
    /// How often retention is applied.
    "log.retention.check.interval.ms" => retention_check_interval_ms: i64 = "300000", 1..=LONG;
    /// A new segment starts before one would pass this size.
    "log.segment.bytes" | "segment.bytes" => segment_bytes: i32 = "1073741824", 1 << 20..=INT;
    /// A new segment starts when one is this old, by the broker's clock or by its records' times.
    "log.roll.ms" | "segment.ms" => segment_ms: i64 = "604800000", 1..=LONG;

    /// A partition is compacted once more than this share of its closed segments is new since the last time.
    "log.cleaner.min.cleanable.ratio" | "min.cleanable.dirty.ratio" => min_dirty_ratio: f64 = "0.5", 0.0..=1.0;
    /// Compaction leaves a segment alone until its latest record is this old.
    "log.cleaner.min.compaction.lag.ms" | "min.compaction.lag.ms" => min_compaction_lag_ms: i64 = "0", 0..=LONG;
    /// A segment this old is closed by the next write, and then compacted whatever the dirty ratio.
    "log.cleaner.max.compaction.lag.ms" | "max.compaction.lag.ms"
        => max_compaction_lag_ms: i64 = "9223372036854775807", 1..=LONG;
    /// How long a tombstone, or the marker of a transaction with no records left, outlives its first compaction.
    "log.cleaner.delete.retention.ms" | "delete.retention.ms" => delete_retention_ms: i64 = "86400000", 0..=LONG;
    /// Whether this node compacts at all.
    "log.cleaner.enable" => cleaner_enabled: bool = "true", BOOLEAN;
    /// How long the cleaner rests when nothing needs compacting.
    "log.cleaner.backoff.ms" => cleaner_backoff_ms: i64 = "15000", 0..=LONG;
    /// The most memory for the keys of one compaction. More keys than fit take more passes.
    "log.cleaner.dedupe.buffer.size" => cleaner_key_bytes: i64 = "134217728", 1 << 20..=LONG;
    /// The most that the cleaner reads and writes in a second, on average.
    "log.cleaner.io.max.bytes.per.second"
        => cleaner_bytes_per_second: f64 = "1.7976931348623157E308", 1.0..=f64::MAX;

    /// The largest record batch, as it is sent.
    "message.max.bytes" | "max.message.bytes" => max_batch_bytes: i32 = "1048588", 0..=INT;
    /// `CreateTime` keeps the producer's timestamps, and `LogAppendTime` replaces them with the broker's.
    "log.message.timestamp.type" | "message.timestamp.type"
        => timestamp_type: TimestampType = "CreateTime", TIMESTAMP_TYPE;
    /// How far a record's time may lie behind the broker's clock.
    "log.message.timestamp.before.max.ms" | "message.timestamp.before.max.ms"
        => timestamp_before_max_ms: i64 = "9223372036854775807", 0..=LONG;
    /// How far a record's time may lie ahead of the broker's clock.
    "log.message.timestamp.after.max.ms" | "message.timestamp.after.max.ms"
        => timestamp_after_max_ms: i64 = "3600000", 0..=LONG;
    /// `producer` stores batches as they are sent. `uncompressed`, `gzip`, `snappy`, `lz4` or `zstd` converts others to that.
    "compression.type" | "compression.type"
        => codec: Option<Codec> = "producer", CODEC;
    /// Replicas that must hold a record before it is acknowledged. As in Kafka, at most the topic's replication factor.
    "min.insync.replicas" | "min.insync.replicas" => min_in_sync_replicas: i32 = "1", 1..=INT;
    /// Only `false`: a replica that lacks acknowledged records never leads.
    "unclean.leader.election.enable" | "unclean.leader.election.enable"
        => unclean_election: () = "false", Only(ValueType::Boolean, "false", "acknowledged records are never given up");

    /// A record is dropped if one with its key and message id was committed within this time. 0 turns that off.
    "semel.dedup.window.ms" | "dedup.window.ms" => dedup_window_ms: i64 = "0", 0..=LONG;
    /// Where a record's message id is: `header:NAME`, in any letter case, or `key`.
    "semel.dedup.id" | "dedup.id" => dedup_id: IdSource = "header:Idempotency-Key", IdSources;
    /// How producers place a record with a message id: `murmur2`, `crc32`, `fnv1a`, or `any` for no check.
    "semel.dedup.partitioner" | "dedup.partitioner" => dedup_partitioner: Partitioner = "murmur2", PARTITIONER;

    /// A partition forgets a producer that has not written for this long, by the broker's clock.
    "producer.id.expiration.ms" => producer_expiration_ms: i32 = "86400000", 1..=INT;
    /// How often idle producers are looked for.
    "producer.id.expiration.check.interval.ms" => producer_expiration_check_interval_ms: i32 = "600000", 1..=INT;

    /// The longest timeout that a transactional producer may ask for.
    "transaction.max.timeout.ms" => transaction_max_timeout_ms: i32 = "900000", 1..=INT;
    /// The longest that a transaction may outlive its timeout. Any value is met, since it is aborted on time.
    "transaction.abort.timed.out.transaction.cleanup.interval.ms" => transaction_abort_delay_ms: i32 = "10000", 1..=INT;
    /// Only `true`: every transactional write is checked with its coordinator.
    "transaction.partition.verification.enable"
        => verification: () = "true", Only(ValueType::Boolean, "true", "an unverified write could hang its partition");
    /// A transactional id with no open transaction is forgotten after this long without a change.
    "transactional.id.expiration.ms" => transactional_id_expiration_ms: i32 = "604800000", 1..=INT;

    /// How long a new classic group waits for more members before its first rebalance.
    "group.initial.rebalance.delay.ms" => group_initial_delay_ms: i32 = "3000", 0..=INT;
    /// The shortest session that a member of a classic group may ask for.
    "group.min.session.timeout.ms" => group_min_session_ms: i32 = "6000", 0..=INT;
    /// The longest session that a member of a classic group may ask for.
    "group.max.session.timeout.ms" => group_max_session_ms: i32 = "1800000", 0..=INT;
    /// Members of a classic group.
    "group.max.size" => group_max_size: i32 = "2147483647", 1..=INT;
    /// A member of a KIP-848 group is removed after this long without a heartbeat.
    "group.consumer.session.timeout.ms" => consumer_session_ms: i32 = "45000", 1..=INT;
    /// The lower bound of `group.consumer.session.timeout.ms`.
    "group.consumer.min.session.timeout.ms" => consumer_min_session_ms: i32 = "45000", 1..=INT;
    /// The upper bound of `group.consumer.session.timeout.ms`.
    "group.consumer.max.session.timeout.ms" => consumer_max_session_ms: i32 = "60000", 1..=INT;
    /// How often members of a KIP-848 group are told to send heartbeats.
    "group.consumer.heartbeat.interval.ms" => consumer_heartbeat_ms: i32 = "5000", 1..=INT;
    /// The lower bound of `group.consumer.heartbeat.interval.ms`.
    "group.consumer.min.heartbeat.interval.ms" => consumer_min_heartbeat_ms: i32 = "5000", 1..=INT;
    /// The upper bound of `group.consumer.heartbeat.interval.ms`.
    "group.consumer.max.heartbeat.interval.ms" => consumer_max_heartbeat_ms: i32 = "15000", 1..=INT;
    /// Members of a KIP-848 group.
    "group.consumer.max.size" => consumer_max_size: i32 = "2147483647", 1..=INT;
    /// The assignors that KIP-848 groups may use. The first serves those that name none.
    "group.consumer.assignors" => consumer_assignors: Vec<Assignor> = "uniform,range", Assignors;
    /// How long a group's offsets outlive its last member, or its subscription to their topic.
    "offsets.retention.minutes" => offsets_retention_minutes: i32 = "10080", 1..=INT;
    /// How often expired offsets are looked for.
    "offsets.retention.check.interval.ms" => offsets_retention_check_interval_ms: i64 = "600000", 1..=LONG;
    /// The longest text that can be stored with an offset.
    "offset.metadata.max.bytes" => offset_metadata_max_bytes: i32 = "4096", 0..=INT;

    /// Where to accept clients: a list of `NAME://HOST:PORT`. An empty host means every interface.
    "listeners" => listeners: Vec<Endpoint> = "", Endpoints;
    /// Where each listener's clients are told to connect, if not where they reached it.
    "advertised.listeners" => advertised_listeners: Vec<Endpoint> = "", Endpoints;
    /// Each listener's protocol: a list of `NAME:PROTOCOL`. One that is named after its protocol needs no entry.
    "listener.security.protocol.map" => listener_protocols: BTreeMap<String, SecurityProtocol> = "", Protocols;
    /// Listeners that are not for clients. In a cluster, the first is the peer port.
    "controller.listener.names" => controller_listeners: Vec<String> = "", ListenerNames;

    /// `PEM`, `PKCS12` or `JKS`. A file is read as what it is, and real JKS must be converted.
    "ssl.keystore.type" => keystore_type: &'static str = "JKS", STORE_TYPE;
    /// The file with this node's private key and its certificates. It is read again when it changes.
    "ssl.keystore.location" => keystore_path: Option<String> = "", Text;
    /// The password of that file.
    "ssl.keystore.password" => keystore_password: Option<Secret> = "", Password;
    /// The private key in PEM, instead of a file.
    "ssl.keystore.key" => keystore_key: Option<Secret> = "", Password;
    /// The certificates of that key, in PEM.
    "ssl.keystore.certificate.chain" => keystore_chain: Option<Secret> = "", Password;
    /// The password of an encrypted key in PEM.
    "ssl.key.password" => key_password: Option<Secret> = "", Password;
    /// As `ssl.keystore.type`.
    "ssl.truststore.type" => truststore_type: &'static str = "JKS", STORE_TYPE;
    /// The file with the certificates that vouch for clients and peers. It is read again when it changes.
    "ssl.truststore.location" => truststore_path: Option<String> = "", Text;
    /// The password of that file.
    "ssl.truststore.password" => truststore_password: Option<Secret> = "", Password;
    /// Those certificates in PEM, instead of a file.
    "ssl.truststore.certificates" => truststore_certificates: Option<Secret> = "", Password;
    /// Whether a client's certificate is `required`, `requested`, or `none` is asked for.
    "ssl.client.auth" => client_certificate: ClientCertificate = "none", CLIENT_CERTIFICATE;
    /// The versions of TLS to offer.
    "ssl.enabled.protocols" => tls_versions: Vec<String> = "TLSv1.2,TLSv1.3", List;
    /// The cipher suites to offer, by Java's names. Empty means all.
    "ssl.cipher.suites" => cipher_suites: Vec<String> = "", List;
    /// Turn a certificate's subject into a user's name: a list of `RULE:pattern/replacement/` and `DEFAULT`.
    "ssl.principal.mapping.rules" => principal_rules: Option<String> = "DEFAULT", Text;
    /// Any of `PLAIN`, `SCRAM-SHA-256` and `SCRAM-SHA-512`. A listener with SASL needs one.
    "sasl.enabled.mechanisms" => mechanisms: Vec<String> = "", Mechanisms;
    /// A JAAS entry whose `user_NAME="PASSWORD"` options are users for PLAIN.
    "sasl.jaas.config" => jaas_config: Option<Secret> = "", Password;
    /// A JAAS file, for listeners without `sasl.jaas.config`. Kafka takes it from `-Djava.security.auth.login.config`.
    "semel.jaas.file" => jaas_file: Option<String> = "", Text;
    /// `NAME:PASSWORD` of a user who can log in, by any mechanism, unless a stored user has that name.
    "semel.bootstrap.user" => bootstrap_user: Option<(String, Secret)> = "", NameAndPassword;
    /// More names that the HTTP port answers to, besides IP addresses, `localhost` and the advertised hosts.
    "semel.http.hosts" => http_hosts: Vec<String> = "", HostNames;
    /// Whether the HTTP port speaks HTTPS, with the certificate of the first listener that has TLS.
    "semel.http.tls.enable" => http_tls: bool = "false", BOOLEAN;
    /// The largest request before a login is over. Kafka's default is 524288.
    "sasl.server.max.receive.size" => max_login_request_bytes: i32 = "8000", 1..=INT;
    /// The time that a client has for the TLS handshake, and again for its SASL login.
    "semel.login.timeout.ms" => login_timeout_ms: i32 = "10000", 1..=INT;
    /// How long a failed login waits for its answer.
    "connection.failed.authentication.delay.ms" => failed_login_delay_ms: i32 = "100", 0..=INT;
    /// How long a SASL login lasts, after which the client must log in again. 0 means for ever.
    "connections.max.reauth.ms" => reauth_ms: i64 = "0", 0..=LONG;
    /// `SSL` makes nodes show each other certificates. Off loopback, that or `PLAINTEXT` must be chosen.
    "semel.peer.security.protocol" => peer_protocol: Option<SecurityProtocol> = "", PEER_PROTOCOL;
    /// The subjects of other nodes' certificates, with `;` between them, if not this node's own. `*` means any.
    "semel.peer.principals" => peer_principals: Option<String> = "", Text;

    /// Kafka's `StandardAuthorizer`, or its former `AclAuthorizer`, turns ACLs on. Without one, all is allowed.
    "authorizer.class.name" => authorizer: Option<AuthorizerClass> = "", AUTHORIZER;
    /// Principals that no ACL binds, as in `User:alice;User:bob`.
    "super.users" => super_users: Vec<String> = "", Principals;
    /// Whether a resource that has no ACL at all is open to everybody.
    "allow.everyone.if.no.acl.found" => allow_if_no_acl: bool = "false", BOOLEAN;
    /// A client may save up its byte rate for one window fewer than this, and at least one.
    "quota.window.num" => quota_windows: i32 = "11", 1..=INT;
    /// The length of such a window.
    "quota.window.size.seconds" => quota_window_seconds: i32 = "1", 1..=INT;
    /// New producer ids that each node lets a principal use in an hour, unless it has a quota. -1 means any number.
    "semel.producer.ids.per.hour" => producer_ids_per_hour: i64 = "-1", -1..=LONG;

    /// Open connections; more wait to be accepted. The limit on open files lowers it, since storage needs some.
    "max.connections" => max_connections: i32 = "2147483647", 1..=INT;
    /// Open connections from one address; more are closed.
    "max.connections.per.ip" => max_connections_per_ip: i32 = "2147483647", 0..=INT;
    /// Other limits for some addresses: a list of `HOST:COUNT`.
    "max.connections.per.ip.overrides" => max_connections_by_host: Vec<(String, i32)> = "", CountsByHost;
    /// New connections in a second; more wait.
    "max.connection.creation.rate" => max_connection_rate: i32 = "2147483647", 1..=INT;
    /// `false` sets aside those four as they were changed while running, in case they shut everyone out.
    "semel.stored.connection.limits.enable" => obeys_stored_limits: bool = "true", BOOLEAN;
    /// The largest request.
    "socket.request.max.bytes" => max_request_bytes: i32 = "104857600", 1..=100 << 20;
    /// The kernel's buffer for sending to a client. -1 lets it adapt, which suits distant clients.
    "socket.send.buffer.bytes" => send_buffer_bytes: i32 = "102400", -1..=INT;
    /// The kernel's buffer for receiving from a client. -1 lets it adapt; Kafka's default is 102400.
    "socket.receive.buffer.bytes" => receive_buffer_bytes: i32 = "-1", -1..=INT;
    /// Memory for requests, over all connections. One request at a time may go past it.
    "queued.max.request.bytes" => request_memory_bytes: i64 = "67108864", 1 << 20..=1 << 40;
    /// The most that one fetch returns, unless its first batch is larger.
    "fetch.max.bytes" => max_fetch_bytes: i32 = "57671680", 1024..=1 << 30;
    /// Readers that may have an incremental fetch session. Others send full fetches.
    "max.incremental.fetch.session.cache.slots" => fetch_sessions: i32 = "1000", 0..=INT;
    /// A connection is closed after this long without a request. Below 0 means never.
    "connections.max.idle.ms" => connection_idle_ms: i64 = "600000", i64::MIN..=LONG;
    /// Disk space for the journal. It bounds the time that a restart takes.
    "semel.journal.bytes" => journal_bytes: i64 = "268435456", 1 << 20..=1 << 40;
    /// Batches from this size on can stay where the journal wrote them. That halves the writes, and costs a read for each.
    "semel.write.once.batch.bytes" => write_once_bytes: i32 = "65536", 65536..=INT;
    /// The share of the time that large reads, compaction and deletions get while producers wait for small syncs.
    "semel.background.io.percent" => background_percent: i32 = "33", 1..=100;
    /// Threads that serve connections and partitions. 0 means one for every two cores.
    "semel.workers" => workers: i32 = "0", 0..=1024;
}
