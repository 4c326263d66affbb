//! Kafka's settings that tune something Semel does not have. Each is logged with its reason.

use super::Scope;

pub struct Ignored {
    pub reason: &'static str,
    pub broker_names: &'static [&'static str],
    pub topic_names: &'static [&'static str],
}

pub const IGNORED: &[Ignored] = &[
    Ignored {
        reason: "every write is synced before it is acknowledged",
        broker_names: &[
            "log.flush.interval.messages",
            "log.flush.interval.ms",
            "log.flush.offset.checkpoint.interval.ms",
            "log.flush.scheduler.interval.ms",
        ],
        topic_names: &["flush.messages", "flush.ms"],
    },
    Ignored {
        reason: "segment files and their indexes need no tuning",
        broker_names: &[
            "log.index.interval.bytes",
            "log.index.size.max.bytes",
            "log.preallocate",
            "log.roll.jitter.hours",
            "log.roll.jitter.ms",
            "log.segment.delete.delay.ms",
        ],
        topic_names: &[
            "file.delete.delay.ms",
            "index.interval.bytes",
            "preallocate",
            "segment.index.bytes",
            "segment.jitter.ms",
        ],
    },
    Ignored {
        reason: "one thread compacts, with buffers that need no tuning",
        broker_names: &["log.cleaner.io.buffer.load.factor", "log.cleaner.io.buffer.size", "log.cleaner.threads"],
        topic_names: &[],
    },
    Ignored {
        reason: "periodic work starts one check interval after the node does",
        broker_names: &["log.initial.task.delay.ms"],
        topic_names: &[],
    },
    Ignored {
        reason: "transactions time out, and transactional ids expire, as soon as their time is up",
        broker_names: &[
            "transaction.abort.timed.out.transaction.cleanup.interval.ms",
            "transaction.remove.expired.transaction.cleanup.interval.ms",
        ],
        topic_names: &[],
    },
    Ignored {
        reason: "semel.workers sets the number of threads",
        broker_names: &[
            "background.threads",
            "num.io.threads",
            "num.network.threads",
            "num.recovery.threads.per.data.dir",
            "num.replica.fetchers",
        ],
        topic_names: &[],
    },
    Ignored {
        reason: "there are no KRaft roles",
        broker_names: &["controller.quorum.bootstrap.servers", "controller.quorum.voters", "process.roles"],
        topic_names: &[],
    },
    Ignored {
        reason: "coordinators keep their state outside topics",
        broker_names: &[
            "offsets.topic.num.partitions",
            "offsets.topic.replication.factor",
            "share.coordinator.state.topic.min.isr",
            "share.coordinator.state.topic.replication.factor",
            "transaction.state.log.min.isr",
            "transaction.state.log.num.partitions",
            "transaction.state.log.replication.factor",
        ],
        topic_names: &[],
    },
];

pub fn reason_to_ignore(scope: Scope, name: &str) -> Option<&'static str> {
    let names = |ignored: &Ignored| match scope {
        Scope::Broker => ignored.broker_names,
        Scope::Topic => ignored.topic_names,
    };
    IGNORED.iter().find(|ignored| names(ignored).contains(&name)).map(|ignored| ignored.reason)
}
