//! The handler behind `semel sink`, which fills one table.

mod decimal;
mod fields;
mod mapping;
pub mod time;
mod value;

pub use time::EpochUnit;

use self::{fields::Fields, mapping::Mapping};
use crate::{
    Failure, Record, books,
    database::{Database, Place, Table, Transaction},
    envelope,
    handler::{Handler, Rejection},
};

/// How records become rows.
#[derive(Clone, Debug, Default)]
pub struct Filling {
    /// A record replaces the row with its key, and a tombstone deletes it.
    pub upsert: bool,
    /// The columns of that key, if they are not the primary key.
    pub key: Vec<String>,
    pub epoch_unit: EpochUnit,
}

pub struct Filler {
    filling: Filling,
    table: Option<Table>,
    fields: Fields,
}

impl Filler {
    pub fn new(filling: Filling) -> Self {
        Self { filling, table: None, fields: Fields::default() }
    }

    fn create<T: Transaction>(&self, transaction: &mut T, place: &Place) -> Result<(), Failure> {
        if self.filling.key.iter().any(|name| name != "key") {
            return Err(Failure::Fatal(format!(
                "there is no table {place} with the key columns {:?}",
                self.filling.key
            )));
        }
        let key = if self.filling.upsert { r#", PRIMARY KEY ("key")"# } else { "" };
        tracing::info!("creating the table {place}, which takes records whole");
        transaction.run(&format!("CREATE TABLE {place} ({}{key})", envelope::definitions(&T::DIALECT)))
    }

    fn describe(&self, transaction: &mut impl Transaction, place: &Place) -> Result<Table, Failure> {
        let mut table = transaction.describe(place)?;
        if table.columns.is_empty() {
            return Err(Failure::Fatal(format!("{place} is gone, or has no column that can be written")));
        }
        table.key = match &self.filling.key[..] {
            _ if !self.filling.upsert => return Ok(table),
            [] => (0..table.columns.len()).filter(|column| table.columns[*column].in_primary_key).collect(),
            names => {
                let missing = |name| Failure::Fatal(format!("{place} has no column {name:?} that can be written"));
                names.iter().map(|name| table.find(name).ok_or_else(|| missing(name))).collect::<Result<_, _>>()?
            }
        };
        if table.key.is_empty() {
            return Err(Failure::Fatal(format!(
                "{place} has no primary key to upsert by; name unique columns with --key"
            )));
        }
        Ok(table)
    }
}

impl<D: Database> Handler<D> for Filler {
    fn locate(&self, transaction: &mut D::Transaction<'_>, name: &str) -> Result<Place, Failure> {
        let place = transaction.locate(name)?;
        if books::TABLES.contains(&place.name.to_ascii_lowercase().as_str()) {
            return Err(Failure::Fatal(format!("{place} is one of the sink's own tables")));
        }
        Ok(place)
    }

    fn prepare(&mut self, transaction: &mut D::Transaction<'_>, place: &Place, resumes: bool) -> Result<(), Failure> {
        if !transaction.exists(place)? {
            if resumes {
                return Err(Failure::Fatal(format!(
                    "the table {place} is gone, and a new one would lack its rows. Bring it back, or delete its \
                     rows in semel_offsets to start from the beginning"
                )));
            }
            self.create(transaction, place)?;
        }
        let table = self.describe(transaction, place)?;
        if table.key.is_empty() {
            return Ok(());
        }
        // Otherwise a tombstone could delete many rows.
        let key = table.names(&table.key);
        let trial =
            format!("INSERT INTO {place} ({key}) SELECT {key} FROM {place} WHERE 1 = 0 ON CONFLICT ({key}) DO NOTHING");
        transaction.run(&trial).map_err(|failure| failure.within(format!("cannot upsert into {place} by {key}")))
    }

    /// A column that is added or altered while the sink runs counts from the next transaction on.
    fn begin(&mut self, transaction: &mut D::Transaction<'_>, place: &Place) -> Result<(), Failure> {
        let table = self.describe(transaction, place)?;
        self.fields.adopt(&table);
        self.table = Some(table);
        Ok(())
    }

    fn apply(&mut self, transaction: &mut D::Transaction<'_>, records: &[Record]) -> Result<Vec<Rejection>, Failure> {
        let table = self.table.as_ref().expect("a transaction has begun");
        let envelope: Option<Vec<_>> = envelope::COLUMNS.iter().map(|name| table.find(name)).collect();
        let mut mapping = Mapping {
            table,
            dialect: &<D::Transaction<'_>>::DIALECT,
            fields: &mut self.fields,
            envelope: envelope.as_deref(),
            epoch_unit: self.filling.epoch_unit,
        };
        let mut rejections = Vec::new();
        let rows = records.iter().enumerate().filter_map(|(index, record)| {
            mapping.row(record).map_err(|reason| rejections.push(Rejection { index, reason })).ok()
        });
        transaction.write(table, rows)?;
        Ok(rejections)
    }
}
