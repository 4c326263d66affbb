//! Whether the topic still goes on from where the database left it.

use crate::{
    Failure,
    books::{Books, Stored},
    record::Offsets,
    source::Identity,
};

impl Identity {
    /// A broker that is upgraded may give an id to a topic that had none.
    pub fn continues(&self, earlier: &Identity) -> bool {
        self.cluster == earlier.cluster && (self.topic == earlier.topic || earlier.topic.is_empty())
    }
}

pub fn check_identity(books: &Books, stored: &Stored, now: &Identity) -> Result<(), Failure> {
    let change = match &stored.identity {
        Some(then) if then.cluster != now.cluster => {
            format!(
                "was recreated, or this is another cluster: the cluster's id was {:?} and is {:?}",
                then.cluster, now.cluster
            )
        }
        Some(then) if !now.continues(then) => {
            format!("was deleted and recreated: its id was {:?} and is {:?}", then.topic, now.topic)
        }
        _ => {
            if now.topic.is_empty() {
                tracing::warn!(
                    "the broker gives no topic ids, so a recreated topic is noticed only while it is shorter"
                );
            }
            return Ok(());
        }
    };
    Err(start_over(books, &change))
}

pub fn check_range(books: &Books, stored: &Offsets, starts: &Offsets, ends: &Offsets) -> Result<(), Failure> {
    for (partition, next) in stored {
        match (starts.get(partition), ends.get(partition)) {
            (_, None) => {
                return Err(start_over(books, &format!("was recreated: it no longer has a partition {partition}")));
            }
            (_, Some(end)) if next > end => {
                let change = format!(
                    "was recreated or truncated: partition {partition} ends at {end}, before the stored offset {next}"
                );
                return Err(start_over(books, &change));
            }
            (Some(start), _) if next < start => {
                return Err(Failure::Fatal(format!(
                    "retention has passed the stored offset: offsets {next} to {} of partition {partition} of {:?} were \
                     deleted before they were read. To go on without them: UPDATE {} SET next_offset = {start} \
                     WHERE {} AND \"partition\" = {partition}",
                    start - 1,
                    books.topic,
                    books.offsets(),
                    books.condition(),
                )));
            }
            _ if *next < 0 => {
                return Err(Failure::Fatal(format!("the stored offset of partition {partition} is negative")));
            }
            _ => {}
        }
    }
    Ok(())
}

fn start_over(books: &Books, change: &str) -> Failure {
    Failure::Fatal(format!(
        "the topic {:?} {change}. To store it from its beginning, beside the rows that are there: DELETE FROM {} WHERE {}",
        books.topic,
        books.offsets(),
        books.condition(),
    ))
}
