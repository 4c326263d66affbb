//! Kafka's settings that tune something Semel does not have. Each is logged with its reason.

/// Names have spaces between them. One that ends in `*` stands for all that start so.
pub struct Ignored {
    pub reason: &'static str,
    pub broker_names: &'static str,
    pub topic_names: &'static str,
}

pub const IGNORED: &[Ignored] = &[
    Ignored {
        reason: "every write is synced before it is acknowledged",
        broker_names: "log.flush.interval.messages log.flush.interval.ms log.flush.offset.checkpoint.interval.ms \
            log.flush.scheduler.interval.ms log.flush.start.offset.checkpoint.interval.ms",
        topic_names: "flush.messages flush.ms",
    },
    Ignored {
        reason: "segment files and their indexes need no tuning",
        broker_names: "log.index.interval.bytes log.index.size.max.bytes log.preallocate log.roll.jitter.hours \
            log.roll.jitter.ms log.segment.delete.delay.ms",
        topic_names: "file.delete.delay.ms index.interval.bytes preallocate segment.index.bytes segment.jitter.ms",
    },
    Ignored {
        reason: "each codec has one level",
        broker_names: "compression.gzip.level compression.lz4.level compression.zstd.level",
        topic_names: "compression.gzip.level compression.lz4.level compression.zstd.level",
    },
    Ignored {
        reason: "records have the format of Kafka 0.11 and later, and are never converted to an older one",
        broker_names: "log.message.downconversion.enable log.message.format.version",
        topic_names: "message.downconversion.enable message.format.version",
    },
    Ignored {
        reason: "the limits before and after the broker's clock have replaced it, as in Kafka 4",
        broker_names: "log.message.timestamp.difference.max.ms",
        topic_names: "message.timestamp.difference.max.ms",
    },
    Ignored {
        reason: "a batch may always grow to 100 MiB, and no further",
        broker_names: "max.decompressed.message.bytes",
        topic_names: "max.decompressed.message.bytes",
    },
    Ignored {
        reason: "there is no tiered storage, so all that retention keeps is on the local disk",
        broker_names: "follower.fetch.last.tiered.offset.enable log.local.retention.bytes log.local.retention.ms \
            log.remote.* remote.* rlmm.config.* rsm.config.*",
        topic_names: "local.retention.bytes local.retention.ms remote.copy.lag.bytes remote.copy.lag.ms \
            remote.log.copy.disable remote.log.delete.on.disable",
    },
    Ignored {
        reason: "a node keeps everything in one data directory",
        broker_names: "alter.log.dirs.replication.quota.* cordoned.log.dirs log.dir.failure.timeout.ms \
            metadata.log.dir num.replica.alter.log.dirs.threads replica.alter.log.dirs.io.max.bytes.per.second",
        topic_names: "",
    },
    Ignored {
        reason: "one thread compacts, with buffers that need no tuning",
        broker_names: "log.cleaner.io.buffer.load.factor log.cleaner.io.buffer.size log.cleaner.threads",
        topic_names: "",
    },
    Ignored {
        reason: "periodic work starts one check interval after the node does",
        broker_names: "log.initial.task.delay.ms",
        topic_names: "",
    },
    Ignored {
        reason: "transactional ids expire as soon as their time is up",
        broker_names: "transaction.remove.expired.transaction.cleanup.interval.ms",
        topic_names: "",
    },
    Ignored {
        reason: "semel.workers sets the number of threads",
        broker_names: "background.threads group.coordinator.background.threads group.coordinator.threads \
            num.io.threads num.network.threads num.recovery.threads.per.data.dir num.replica.fetchers",
        topic_names: "",
    },
    Ignored {
        reason: "the queues of connections and requests need no tuning",
        broker_names: "add.partitions.to.txn.retry.* delete.records.purgatory.purge.interval.requests \
            fetch.purgatory.purge.interval.requests max.request.partition.size.limit \
            producer.purgatory.purge.interval.requests queued.max.requests socket.listen.backlog.size",
        topic_names: "",
    },
    Ignored {
        reason: "there are no KRaft roles: every node is both broker and controller",
        broker_names: "process.roles",
        topic_names: "",
    },
    Ignored {
        reason: "it names no other node, or --peers or --join is given",
        broker_names: "controller.quorum.bootstrap.servers controller.quorum.voters",
        topic_names: "",
    },
    Ignored {
        reason: "the controller's elections, log and heartbeats need no tuning",
        broker_names: "broker.heartbeat.interval.ms broker.session.timeout.ms controller.performance.* \
            controller.quorum.append.linger.ms controller.quorum.auto.join.enable controller.quorum.election.* \
            controller.quorum.fetch.* controller.quorum.request.timeout.ms controller.quorum.retry.backoff.ms \
            controller.quota.* controller.socket.timeout.ms early.start.listeners \
            initial.broker.registration.timeout.ms internal.metadata.* metadata.log.max.* metadata.log.segment.* \
            metadata.max.* server.max.startup.time.ms",
        topic_names: "",
    },
    Ignored {
        reason: "a node that is stopped always hands over first, and a preferred leader always gets its partitions back",
        broker_names: "controlled.shutdown.* leader.imbalance.per.broker.percentage unclean.leader.election.interval.ms",
        topic_names: "",
    },
    Ignored {
        reason: "nodes replicate by Raft, through their peer ports",
        broker_names: "control.plane.listener.name inter.broker.protocol.version replica.fetch.* \
            replica.high.watermark.checkpoint.interval.ms replica.lag.time.max.ms replica.socket.* \
            replication.quota.* request.timeout.ms socket.connection.setup.timeout.*",
        topic_names: "",
    },
    Ignored {
        reason: "consumers always read from the leader",
        broker_names: "replica.selector.class",
        topic_names: "",
    },
    Ignored {
        reason: "there is no ZooKeeper",
        broker_names: "broker.id.generation.enable password.encoder.* reserved.broker.max.id zookeeper.*",
        topic_names: "",
    },
    Ignored {
        reason: "coordinators keep their state outside topics, on up to three nodes",
        broker_names: "group.coordinator.append.linger.ms group.coordinator.cached.buffer.max.bytes \
            offsets.commit.required.acks offsets.commit.timeout.ms offsets.load.buffer.size \
            offsets.topic.compression.codec offsets.topic.num.partitions offsets.topic.replication.factor \
            offsets.topic.segment.bytes transaction.state.log.load.buffer.size transaction.state.log.min.isr \
            transaction.state.log.num.partitions transaction.state.log.replication.factor \
            transaction.state.log.segment.bytes",
        topic_names: "",
    },
    Ignored {
        reason: "classic and KIP-848 groups are always served, and are assigned at once",
        broker_names: "group.consumer.assignment.interval.ms group.consumer.assignor.offload.enable \
            group.consumer.max.assignment.interval.ms group.consumer.min.assignment.interval.ms \
            group.consumer.regex.refresh.interval.ms group.coordinator.new.enable \
            group.coordinator.rebalance.protocols",
        topic_names: "",
    },
    Ignored {
        reason: "a group changes its protocol only while it is empty",
        broker_names: "group.consumer.migration.policy",
        topic_names: "",
    },
    Ignored {
        reason: "there are no share groups or streams groups",
        broker_names: "errors.deadletterqueue.* group.share.* group.streams.* share.coordinator.* \
            share.fetch.purgatory.purge.interval.requests",
        topic_names: "errors.deadletterqueue.group.enable",
    },
    Ignored {
        reason: "metrics are served over HTTP, and there is no JMX",
        broker_names: "auto.include.jmx.reporter kafka.metrics.* metric.reporters metrics.* telemetry.max.bytes",
        topic_names: "",
    },
    Ignored {
        reason: "only released features are served",
        broker_names: "transaction.two.phase.commit.enable unstable.api.versions.enable \
            unstable.feature.versions.enable unstable.metadata.versions.enable",
        topic_names: "",
    },
    Ignored {
        reason: "listeners and advertised.listeners have replaced it, as in Kafka 3",
        broker_names: "advertised.host.name advertised.port host.name port",
        topic_names: "",
    },
    Ignored {
        reason: "nodes talk only through their peer ports, which semel.peer.security.protocol protects",
        broker_names: "inter.broker.listener.name sasl.mechanism.controller.protocol \
            sasl.mechanism.inter.broker.protocol security.inter.broker.protocol ssl.endpoint.identification.algorithm",
        topic_names: "",
    },
    Ignored {
        reason: "a certificate is read again whenever its file changes",
        broker_names: "ssl.allow.dn.changes ssl.allow.san.changes",
        topic_names: "",
    },
    Ignored {
        reason: "only clients have it, also in Kafka",
        broker_names: "sasl.mechanism sasl.mechanisms sasl.password sasl.username security.protocol ssl.ca.location \
            ssl.certificate.location ssl.key.location",
        topic_names: "",
    },
];
