//! The small text file that names a data directory's format and owner.

use std::{collections::BTreeMap, str::FromStr};

use crc_fast::crc32_iscsi;
use uuid::Uuid;

use crate::{
    disk::{Access, Directory},
    error::Error,
};

pub const FORMAT_VERSION: u32 = 5;

pub(crate) const NAME: &str = "semel.properties";
/// Present while a directory is being set up, so that an interrupted setup can start over
/// and a lost identity file cannot.
pub(crate) const DRAFT: &str = "semel.properties.new";
/// Takes the place of an older format's file.
const UPGRADE: &str = "semel.properties.upgrade";
const MAX_BYTES: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Identity {
    pub cluster_id: Uuid,
    pub node_id: i32,
    pub directory_id: Uuid,
    /// Random and never sent to anyone, so that no client's payload can pass for a write.
    pub salt: u64,
    /// False if this directory founded its cluster.
    pub has_joined: bool,
}

impl Identity {
    fn fields(&self) -> String {
        let Self { cluster_id, node_id, directory_id, salt, has_joined } = self;
        let joined = if *has_joined { "joined=true\n" } else { "" };
        format!("cluster.id={cluster_id}\nnode.id={node_id}\ndirectory.id={directory_id}\nsalt={salt}\n{joined}")
    }

    pub(crate) fn write_draft(&self, directory: &Directory) -> Result<(), Error> {
        self.write(directory, DRAFT)
    }

    /// Names the newest format, so that an older release refuses what is written from now on.
    pub(crate) fn upgrade(&self, directory: &Directory) -> Result<(), Error> {
        self.write(directory, UPGRADE)?;
        directory.rename(UPGRADE, NAME)
    }

    fn write(&self, directory: &Directory, name: &str) -> Result<(), Error> {
        let fields = self.fields();
        let checksum = crc32_iscsi(fields.as_bytes());
        let text = format!("format.version={FORMAT_VERSION}\n{fields}checksum={checksum}\n");
        let file = directory.open_or_create(name, Access::Bytes)?;
        file.write_at(text.as_bytes(), 0)?;
        file.allocate(text.len() as u64)?;
        directory.sync_folder("")
    }

    /// Also returns the format version.
    pub(crate) fn read(directory: &Directory) -> Result<(Self, u32), Error> {
        let file = directory.open(NAME, Access::Bytes)?;
        let mut text = vec![0; file.length()?.min(MAX_BYTES) as usize];
        file.read_exact_at(&mut text, 0)?;
        let damaged = || file.damage(0, "it does not match its checksum");
        let fields = BTreeMap::from_iter(java_properties::read(&text[..]).map_err(|_| damaged())?);
        match field(&fields, "format.version") {
            Some(format @ 1..=FORMAT_VERSION) => Ok((Self::parse(&fields).ok_or_else(damaged)?, format)),
            Some(found) if found > FORMAT_VERSION => {
                Err(Error::FormatTooNew { dir: directory.path(""), found, newest: FORMAT_VERSION })
            }
            _ => Err(file.damage(0, "it names no format version")),
        }
    }

    fn parse(fields: &BTreeMap<String, String>) -> Option<Self> {
        let identity = Self {
            cluster_id: field(fields, "cluster.id")?,
            node_id: field(fields, "node.id")?,
            directory_id: field(fields, "directory.id")?,
            salt: field(fields, "salt")?,
            has_joined: field(fields, "joined").unwrap_or(false),
        };
        let checksum = crc32_iscsi(identity.fields().as_bytes());
        (field(fields, "checksum") == Some(checksum)).then_some(identity)
    }
}

fn field<T: FromStr>(fields: &BTreeMap<String, String>, name: &str) -> Option<T> {
    fields.get(name)?.trim().parse().ok()
}
