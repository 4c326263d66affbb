//! A run is a series of sessions. Each connects afresh and trusts nothing but the offsets in the database, so one path
//! serves a start, an outage, and a commit whose outcome is unknown.

use std::{
    sync::{
        atomic::Ordering::Relaxed,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use crate::{
    Ending, Error, Failure, Sink, Tally,
    books::{Books, Stored},
    continuity,
    database::{Database, Transaction},
    handler::Handler,
    record::{Batch, Offsets, distance},
    source::{Identity, Link, Reader, Source, Survey},
    writer::{Carried, Writer},
};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const WARNING_INTERVAL: Duration = Duration::from_secs(10);
/// A run that is meant to end gives up on addresses that have never answered.
const START_PATIENCE: Duration = Duration::from_secs(20);

pub struct Run<'a, D, H> {
    sink: &'a Sink,
    database: &'a D,
    handler: H,
    carried: Carried,
    /// The ends that `until_end` stops at.
    bounds: Option<Survey>,
    has_connected: bool,
}

impl<'a, D: Database, H: Handler<D>> Run<'a, D, H> {
    pub fn new(sink: &'a Sink, database: &'a D, handler: H) -> Self {
        let carried = Carried { unanswered: None, limit: usize::MAX };
        Self { sink, database, handler, carried, bounds: None, has_connected: false }
    }

    pub fn finish(mut self) -> Result<Ending, Error> {
        let (started, mut pause, mut warned) = (Instant::now(), FIRST_PAUSE, None::<Instant>);
        while !self.sink.stop.load(Relaxed) {
            let before = self.sink.progress.tally();
            let cause = match self.session() {
                Ok(Some(ending)) => return Ok(ending),
                Ok(None) => continue,
                Err(Failure::Outage(cause)) => printable(&cause),
                Err(failure) => return Err(Error::Failed(printable(&failure.to_string()))),
            };
            if self.sink.until_end && !self.has_connected && started.elapsed() > START_PATIENCE {
                return Err(Error::Failed(cause));
            }
            if self.sink.progress.tally() != before {
                (pause, warned) = (FIRST_PAUSE, None);
            }
            if warned.is_none_or(|then| then.elapsed() > WARNING_INTERVAL) {
                tracing::warn!("{cause}; trying again");
                warned = Some(Instant::now());
            }
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        Ok(Ending::Stopped)
    }

    /// `None` asks for another at once.
    fn session(&mut self) -> Result<Option<Ending>, Failure> {
        let (sink, database) = (self.sink, self.database);
        let in_database = |failure: Failure| failure.within(database);
        let mut connection = database.connect().map_err(in_database)?;
        let source = Source::open(&sink.settings, &sink.topic)?;
        let Some((identity, partitions)) = source.discover()? else {
            let missing = format!("the topic {:?} does not exist", sink.topic);
            return Err(if sink.until_end { Failure::Fatal(missing) } else { Failure::Outage(missing) });
        };
        self.has_connected = true;
        // Starts before the stored offsets are read, and ends after, so that a twin cannot cause a false alarm.
        let starts = source.starts(&partitions)?;
        let books = self.prepare(&mut connection).map_err(in_database)?;
        let stored = self.enrol(&mut connection, &books, &identity, &starts).map_err(in_database)?;
        continuity::check_identity(&books, &stored, &identity)?;
        // A twin has seen new partitions. Or else the topic has lost some, which the next line catches.
        let partitions = source.partitions()?.filter(|now| now.len() > partitions.len()).unwrap_or(partitions);
        let survey = source.survey(&partitions)?;
        continuity::check_range(&books, &stored.offsets, &starts, &survey.ends)?;
        if partitions.iter().any(|partition| !stored.offsets.contains_key(partition)) {
            return Ok(None);
        }
        let settled = self.settle(&stored);
        sink.progress.advance(stored.offsets.clone(), settled);

        let goal = if sink.until_end { self.bounds.get_or_insert(survey).clone() } else { survey };
        let mut positions = stored.offsets;
        positions.retain(|partition, _| goal.ends.contains_key(partition));
        sink.progress.aim_at(&goal.ends);
        let lag = distance(&positions, &goal.ends);
        tracing::info!("reading {:?} into {}; partitions {}, lag {lag}", sink.topic, books.target, positions.len());

        let link = Link::default();
        let bounds = if sink.until_end { goal.ends.clone() } else { Offsets::new() };
        let reader =
            Reader { source: &source, identity: identity.clone(), link: &link, positions, goal: Some(goal), bounds };
        let (handler, carried) = (&mut self.handler, &mut self.carried);
        let writer = Writer::<D, H> { sink, connection, handler, books, identity, carried };
        thread::scope(|scope| {
            let ((sender, batches), (watching, closed)) = (mpsc::sync_channel(0), mpsc::channel());
            scope.spawn(|| source.watch(&partitions, sink.until_end, &link.findings, &sink.progress, closed));
            let reading = scope.spawn(|| reader.run(sender));
            let written = write(writer, batches, &link).map_err(in_database);
            link.closed.store(true, Relaxed);
            drop(watching);
            let read = reading.join().expect("the reader does not panic");
            written.and_then(|ending| if ending.is_some() { Ok(ending) } else { read.map(|()| None) })
        })
    }

    fn prepare(&mut self, connection: &mut D::Connection) -> Result<Books, Failure> {
        let mut transaction = D::begin(connection)?;
        // Sinks that start together would race to create the same tables.
        transaction.take_turn("tables")?;
        let books =
            Books { target: self.handler.locate(&mut transaction, &self.sink.name)?, topic: self.sink.topic.clone() };
        books.create(&mut transaction)?;
        if let Some(inbox) = &self.sink.inbox {
            inbox.create(&mut transaction, &books)?;
        }
        let resumes = books.read(&mut transaction, "")?.offsets.values().any(|offset| *offset > 0);
        self.handler.prepare(&mut transaction, &books.target, resumes)?;
        transaction.finish().map(|()| books)
    }

    /// Gives every partition its row. Taking the lock also waits out a commit that an earlier session left in flight.
    fn enrol(
        &self,
        connection: &mut D::Connection,
        books: &Books,
        identity: &Identity,
        starts: &Offsets,
    ) -> Result<Stored, Failure> {
        let mut transaction = D::begin(connection)?;
        let mut stored = books.lock(&mut transaction)?;
        if stored.identity.as_ref().is_none_or(|known| identity.continues(known)) {
            // A partition that was added later is owed from its very first record.
            let is_first_run = stored.offsets.is_empty();
            for (partition, start) in starts {
                stored.offsets.entry(*partition).or_insert(if is_first_run { *start } else { 0 });
            }
            stored.identity = Some(identity.clone());
            books.save(&mut transaction, &stored.offsets, identity)?;
        }
        transaction.finish().map(|()| stored)
    }

    fn settle(&mut self, stored: &Stored) -> Tally {
        let Some((offsets, tally)) = self.carried.unanswered.take() else { return Tally::default() };
        let (verdict, tally) =
            if stored.covers(&offsets) { ("took", tally) } else { ("did not take", Tally::default()) };
        tracing::info!("the offsets show that the unanswered commit {verdict} effect");
        tally
    }
}

/// `None` when the reader has left first.
fn write<D: Database, H: Handler<D>>(
    mut writer: Writer<D, H>,
    batches: Receiver<Batch>,
    link: &Link,
) -> Result<Option<Ending>, Failure> {
    while !writer.sink.stop.load(Relaxed) {
        link.wanted.store(true, Relaxed);
        match batches.recv_timeout(FIRST_PAUSE) {
            Ok(batch) => {
                link.wanted.store(false, Relaxed);
                writer.store(&batch)?;
                if writer.sink.until_end && batch.complete_as_of.is_some() {
                    return Ok(Some(Ending::ReachedEnd));
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
        }
    }
    Ok(Some(Ending::Stopped))
}

/// A server's message may quote a record, which must not forge lines in a log.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
