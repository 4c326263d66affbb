//! The sink's own tables of offsets and dead letters.

use crate::{
    Failure, Record,
    database::{Cell, Place, Row, Table, Transaction},
    envelope,
    record::Offsets,
    source::Identity,
};

pub const OFFSETS: &str = "semel_offsets";
pub const INBOX: &str = "semel_inbox";
const DEAD_LETTERS: &str = "semel_dead_letters";
pub const TABLES: [&str; 3] = [OFFSETS, INBOX, DEAD_LETTERS];

const MAX_REASON_BYTES: usize = 1000;

/// The rows of one topic and one target.
pub struct Books {
    pub target: Place,
    pub topic: String,
}

/// How far the database has come.
#[derive(Default)]
pub struct Stored {
    pub offsets: Offsets,
    pub identity: Option<Identity>,
}

impl Stored {
    pub fn covers(&self, offsets: &Offsets) -> bool {
        offsets.iter().all(|(partition, offset)| self.offsets.get(partition).is_some_and(|stored| stored >= offset))
    }
}

impl Books {
    /// The first two columns of each table.
    pub fn owner(&self) -> [Cell<'_>; 2] {
        [self.target.name.as_str().into(), self.topic.as_str().into()]
    }

    pub fn offsets(&self) -> Place {
        self.target.beside(OFFSETS)
    }

    /// SQL that picks these rows, for a person to run.
    pub fn condition(&self) -> String {
        format!("target = '{}' AND topic = '{}'", self.target.name.replace('\'', "''"), self.topic)
    }

    pub fn create<T: Transaction>(&self, transaction: &mut T) -> Result<(), Failure> {
        let offsets = r#""partition" integer NOT NULL, next_offset bigint NOT NULL, cluster_id text NOT NULL,
            topic_id text NOT NULL, PRIMARY KEY (target, topic, "partition")"#;
        self.create_table(transaction, OFFSETS, offsets)?;
        let (record, time) = (envelope::definitions(&T::DIALECT), T::DIALECT.time);
        let letters = format!("reason text NOT NULL, {record}, failed_at {time} NOT NULL DEFAULT CURRENT_TIMESTAMP");
        self.create_table(transaction, DEAD_LETTERS, &letters).map(drop)
    }

    /// Returns whether it was missing. `IF NOT EXISTS` would need the right to create even when it is not.
    pub fn create_table(&self, transaction: &mut impl Transaction, name: &str, columns: &str) -> Result<bool, Failure> {
        let place = self.target.beside(name);
        let is_missing = !transaction.exists(&place)?;
        if is_missing {
            transaction.run(&format!("CREATE TABLE {place} (target text NOT NULL, topic text NOT NULL, {columns})"))?;
        }
        Ok(is_missing)
    }

    /// Nobody else can move these offsets until the transaction ends.
    pub fn lock<T: Transaction>(&self, transaction: &mut T) -> Result<Stored, Failure> {
        transaction.take_turn(&format!("{} {}", self.topic, self.target))?;
        self.read(transaction, T::DIALECT.for_update)
    }

    pub fn read(&self, transaction: &mut impl Transaction, locking: &str) -> Result<Stored, Failure> {
        let table = self.offsets();
        let sql = format!(
            r#"SELECT CAST("partition" AS text), CAST(next_offset AS text), cluster_id, topic_id
               FROM {table} WHERE target = $1 AND topic = $2 {locking}"#
        );
        let mut stored = Stored::default();
        for row in transaction.ask(&sql, &self.owner())? {
            let [partition, offset, cluster, topic] = row.try_into().expect("four columns were asked for");
            let (Ok(partition), Ok(offset)) = (partition.parse(), offset.parse()) else {
                return Err(Failure::Fatal(format!("{table} has {offset:?} as the offset of partition {partition:?}")));
            };
            stored.offsets.insert(partition, offset);
            stored.identity = Some(Identity { cluster, topic });
        }
        Ok(stored)
    }

    pub fn save(
        &self,
        transaction: &mut impl Transaction,
        offsets: &Offsets,
        identity: &Identity,
    ) -> Result<(), Failure> {
        let columns = ["target", "topic", "partition", "next_offset", "cluster_id", "topic_id"];
        let row = |(partition, offset): (&i32, &i64)| {
            let place = [Cell::Integer((*partition).into()), Cell::Integer(*offset)];
            let ids = [identity.cluster.as_str().into(), identity.topic.as_str().into()];
            Row::from([self.owner(), place, ids].concat())
        };
        let table = Table::own(self.offsets(), &columns, vec![0, 1, 2]);
        transaction.write(&table, offsets.iter().map(row)).map_err(Failure::blameless)
    }

    pub fn bury<T: Transaction>(&self, transaction: &mut T, letters: &[(Record, String)]) -> Result<(), Failure> {
        let columns = [&["target", "topic", "reason"][..], &envelope::COLUMNS].concat();
        let rows = letters.iter().map(|(record, reason)| {
            let reason = reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].replace('\0', r"\0");
            let cells = self.owner().into_iter().chain([Cell::Text(reason.into())]);
            Row::from(cells.chain(envelope::cells(record, &T::DIALECT)).collect::<Vec<_>>())
        });
        let table = Table::own(self.target.beside(DEAD_LETTERS), &columns, Vec::new());
        transaction.write(&table, rows).map_err(|failure| failure.blameless().within("cannot store a dead letter"))
    }
}
