//! Makes one [`Config`] of a `server.properties`, `KAFKA_*` variables and flags. Each beats those before it.

mod file;
mod gathered;
mod listen_flags;
mod providers;
mod quorum;
mod settled;
mod tolerance;
mod variables;

use std::{collections::BTreeMap, path::PathBuf};

pub use gathered::Origins;
use gathered::{Gathered, Origin};
use rules::{NodeId, settings::SettingError};
pub(crate) use settled::{check_spare_directories, log_unused, settle};

use crate::{Address, Config, Error, Peering, Seeds};

const DEFAULT_DATA_DIR: &str = "./semel-data";
const DEFAULT_NODE_ID: NodeId = 1;

/// What a node's operator has said, on the command line and around it. Not `Debug`, since it holds secrets.
#[derive(Default)]
pub struct Startup {
    pub file: Option<PathBuf>,
    /// The whole environment.
    pub variables: BTreeMap<String, String>,
    pub data_dir: Option<PathBuf>,
    pub listen: Option<Address>,
    pub advertise: Option<Address>,
    pub node_id: Option<NodeId>,
    pub peer_listen: Option<Address>,
    /// `--peers` or `--join`.
    pub seeds: Option<Seeds>,
    /// `--set`.
    pub settings: Vec<(String, String)>,
}

impl Startup {
    /// Logs what it passes over. Give any later error to the [`Origins`], to learn where its setting came from.
    pub fn resolve(self) -> Result<(Config, Option<Peering>, Origins), Error> {
        let mut gathered = Gathered::default();
        match self.gather(&mut gathered).and_then(|()| self.decide(&mut gathered)) {
            Ok((config, peering)) => Ok((config, peering, gathered.origins)),
            Err(error) => Err(gathered.origins.locate(error)),
        }
    }

    fn gather(&self, gathered: &mut Gathered) -> Result<(), Error> {
        if let Some(path) = &self.file {
            for (line, name, value) in file::read(path)? {
                gathered.set(&name, value, Origin::File { path: path.clone(), line });
            }
        }
        variables::gather(&self.variables, gathered)?;
        for (name, value) in &self.settings {
            gathered.set(name, value.clone(), Origin::Flag("--set"));
        }
        providers::substitute(gathered, &self.variables)?;
        if self.data_dir.is_some() {
            gathered.yield_to_flag(&["log.dirs", "log.dir"]);
        }
        if self.node_id.is_some() {
            gathered.yield_to_flag(&["node.id", "broker.id"]);
        }
        tolerance::sift(gathered)?;
        Ok(listen_flags::apply(gathered, self.listen.as_ref(), self.advertise.as_ref())?)
    }

    fn decide(self, gathered: &mut Gathered) -> Result<(Config, Option<Peering>), Error> {
        let mut config = Config {
            data_dir: self.data_dir.unwrap_or_else(|| DEFAULT_DATA_DIR.into()),
            listen: self.listen.unwrap_or_else(|| Address { host: "127.0.0.1".into(), port: 9092 }),
            advertise: self.advertise,
            node_id: self.node_id.unwrap_or(DEFAULT_NODE_ID),
            settings: gathered.values.clone(),
        };
        let (Config { node_id, .. }, settings) = settle(config.clone())?;
        quorum::check_roles(&config.settings)?;
        let seeds = match self.seeds {
            Some(seeds) => Some(seeds),
            None => quorum::founders(&mut config.settings, &settings, node_id)?.map(Seeds::Peers),
        };
        let peering = match (self.peer_listen, seeds) {
            (None, None) => None,
            (Some(listen), seeds) => Some(Peering { listen, seeds: seeds.unwrap_or(Seeds::None) }),
            (None, Some(seeds)) => {
                let cause = "is needed in a cluster, unless listeners has one that controller.listener.names names";
                let listen =
                    quorum::controller_address(&settings).ok_or(SettingError::unfit("--peer-listen", cause))?;
                Some(Peering { listen, seeds })
            }
        };
        if peering.is_some() {
            quorum::check_protection(&config.settings, &settings)?;
        }
        Ok((config, peering))
    }
}
