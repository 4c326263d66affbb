//! `semel consume`: prints a topic's committed records.

mod context;
mod printer;
mod reader;

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
    sync::{atomic::AtomicBool, mpsc},
    thread,
    time::Duration,
};

use admin::{
    Client, TopicPartition,
    offsets::{self, Target},
    words::some_of,
};
use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{BaseConsumer, CommitMode, Consumer},
    error::{KafkaResult, RDKafkaErrorCode},
};
use semel_client::{SettingError, Settings};

pub use self::printer::Printer;
use self::{
    context::Context,
    reader::{Halt, Reader},
};
use crate::{CONNECT_AT_ONCE, Error};

const NAME: &str = "semel-consume";
const ISOLATION: &str = "isolation.level";
const LEAVE_PATIENCE: Duration = Duration::from_secs(8);
const STOP_ANYWAY: Duration = Duration::from_secs(1);

pub struct Plan {
    pub topic: String,
    /// It then decides the partitions, and where each starts.
    pub group: Option<String>,
    pub from: Target,
    /// If empty, all.
    pub partitions: Vec<i32>,
    pub until_end: bool,
    pub count: Option<u64>,
}

pub fn configure(settings: &mut Settings, plan: &Plan) -> Result<(), SettingError> {
    settings.forbid("group.id", "name the group with --group")?;
    // librdkafka wants a group, even to read by assignment.
    settings.set("group.id", plan.group.as_deref().unwrap_or(NAME))?;
    let commits = plan.group.is_some().to_string();
    settings.require("enable.auto.commit", &commits, "offsets would not be committed just when --group is given")?;
    settings.require("enable.auto.offset.store", "false", "a record could count as read before it is printed")?;
    settings.require("enable.partition.eof", "true", "the end of a partition could go unnoticed")?;
    let preferred = [
        (ISOLATION, "read_committed"),
        ("client.id", NAME),
        ("auto.offset.reset", "earliest"),
        ("check.crcs", "true"),
        ("fetch.queue.backoff.ms", "5"),
        ("fetch.wait.max.ms", "200"),
        ("queued.max.messages.kbytes", "16384"),
        ("reconnect.backoff.max.ms", "1000"),
        CONNECT_AT_ONCE,
    ];
    preferred.into_iter().for_each(|(name, value)| settings.prefer(name, value));
    Ok(())
}

/// `settings` have been through [`configure`].
pub fn run(
    client: &mut Client,
    settings: &Settings,
    plan: &Plan,
    printer: Printer<impl Write>,
    stop: &AtomicBool,
    mut tell: impl FnMut(&str),
) -> Result<(), Error> {
    let partitions = client.layout(&plan.topic)?.chosen(&plan.partitions)?;
    let starts = offsets::resolve(client, &partitions, plan.from)?;
    let ends = plan.until_end.then(|| ends(client, settings, &partitions, &mut tell)).transpose()?;
    let consumer = open(settings, plan, &starts).map_err(|error| Error::Usage(settings.redact(&error.to_string())))?;
    let finished = BTreeSet::new();
    let mut reader = Reader { client, consumer: &consumer, plan, partitions, printer, ends, finished, printed: 0 };
    starts.iter().for_each(|(at, start)| reader.pass(at.partition, *start));
    let outcome = match reader.run(stop, tell) {
        Ok(()) | Err(Halt::OutputClosed) => Ok(()),
        Err(Halt::Failed(error)) => Err(error),
    };
    drop(reader);
    outcome.and(leave(consumer, plan.group.as_deref()))
}

/// By partition.
fn ends(
    client: &mut Client,
    settings: &Settings,
    partitions: &[TopicPartition],
    tell: &mut impl FnMut(&str),
) -> Result<BTreeMap<i32, i64>, Error> {
    let sees_all = settings.get(ISOLATION).is_some_and(|level| level.eq_ignore_ascii_case("read_uncommitted"));
    let (mut ends, mut held) = (BTreeMap::new(), Vec::new());
    for (at, bounds) in offsets::bounds(client, partitions)? {
        let bounds = bounds?;
        ends.insert(at.partition, if sees_all { bounds.end } else { bounds.stable });
        held.extend((!sees_all && bounds.stable < bounds.end).then_some(at));
    }
    if !held.is_empty() {
        tell(&format!(
            "note: reading ends before an open transaction in {}. See `semel txn list --open`",
            some_of(held)
        ));
    }
    Ok(ends)
}

fn open(
    settings: &Settings,
    plan: &Plan,
    starts: &BTreeMap<TopicPartition, i64>,
) -> KafkaResult<BaseConsumer<Context>> {
    let consumer: BaseConsumer<Context> = settings.config().create_with_context(Context::default())?;
    if plan.group.is_some() {
        consumer.subscribe(&[&plan.topic])?;
    } else {
        let mut list = TopicPartitionList::new();
        starts
            .iter()
            .try_for_each(|(at, start)| list.add_partition_offset(&at.topic, at.partition, Offset::Offset(*start)))?;
        consumer.assign(&list)?;
        *consumer.context().assigned.lock() = Some(starts.keys().map(|at| at.partition).collect());
    }
    Ok(consumer)
}

/// On a thread, since librdkafka would wait for a coordinator that is gone.
fn leave(consumer: BaseConsumer<Context>, group: Option<&str>) -> Result<(), Error> {
    let ((sender, outcome), commits) = (mpsc::channel(), group.is_some());
    thread::spawn(move || {
        let committed = commits.then(|| consumer.commit_consumer_state(CommitMode::Sync));
        let failure = committed.and_then(Result::err);
        let _ = sender.send(failure.filter(|error| error.rdkafka_error_code() != Some(RDKafkaErrorCode::NoOffset)));
        drop((consumer, sender));
    });
    let Some(group) = group else { return Ok(()) };
    let failure = match outcome.recv_timeout(LEAVE_PATIENCE) {
        Ok(failure) => failure.map(|error| error.to_string()),
        Err(_) => Some("its coordinator does not answer".into()),
    };
    // Until it has left the group.
    let _ = outcome.recv_timeout(if failure.is_none() { LEAVE_PATIENCE } else { STOP_ANYWAY });
    failure.map_or(Ok(()), |cause| {
        Err(Error::Failed(format!(
            "the group {group:?} may read the last records again, since the commit failed: {cause}"
        )))
    })
}
