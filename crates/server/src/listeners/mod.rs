//! The named listeners on which a node accepts clients.

mod accept;
mod limits;
mod socket;

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
};

pub use accept::accept;
pub use limits::reserved_files;
use rules::settings::{DEFAULT_LISTENER, Endpoint, SecurityProtocol, SettingError, Settings};
pub use socket::listen_with;
use tokio::net::TcpListener;

use crate::{Address, Config, Error, login::Guard};

pub struct Listener {
    /// In upper case.
    pub name: String,
    pub protocol: SecurityProtocol,
    pub guard: Guard,
    /// The broker's at its start, with those under this listener's prefix on top.
    pub settings: Settings,
    listen: Address,
    /// Port 0 stands for the port that is bound.
    advertise: Option<Address>,
    /// Set by [`Self::bind`].
    pub bound: SocketAddr,
}

impl Listener {
    /// In the order of `listeners`, without the controller's. There is at least one.
    pub fn all(config: &Config, settings: &Settings) -> Result<Vec<Self>, Error> {
        let address = |Endpoint { host, port, .. }: &Endpoint| Address { host: host.clone(), port: *port };
        let mut listed = Vec::from_iter(settings.listeners.iter().map(|one| (one.listener.as_str(), address(one))));
        if listed.is_empty() {
            listed.push((DEFAULT_LISTENER, config.listen.clone()));
        }
        check(&listed, settings)?;
        let for_clients = listed.into_iter().filter(|(name, _)| !settings.is_controller_listener(name));
        let listeners = for_clients.enumerate().map(|(position, (name, listen))| {
            let advertise = match &settings.advertised_listeners[..] {
                [] => config.advertise.clone().filter(|_| position == 0),
                advertised => advertised.iter().find(|one| one.listener == name).map(address),
            };
            Self::new(name, listen, advertise, settings)
        });
        listeners.collect()
    }

    fn new(name: &str, listen: Address, advertise: Option<Address>, broker: &Settings) -> Result<Self, Error> {
        let protocol = broker.protocol_of(name)?;
        let guard = Guard::new(name, protocol, broker)?;
        let bound = (Ipv4Addr::UNSPECIFIED, listen.port).into();
        Ok(Self { name: name.into(), protocol, guard, settings: broker.of_listener(name), listen, advertise, bound })
    }

    /// From now on it keeps its port, also if it asked for any.
    pub async fn bind(mut self) -> Result<(Arc<Self>, TcpListener), Error> {
        let socket = self.open_port().await?;
        let bound = socket.local_addr().map_err(|cause| Error::Listen { address: self.listen.clone(), cause })?;
        (self.listen.port, self.bound) = (bound.port(), bound);
        Ok((Arc::new(self), socket))
    }

    pub async fn open_port(&self) -> Result<TcpListener, Error> {
        let Self { listen, settings, .. } = self;
        let (send, receive) = (settings.send_buffer_bytes.try_into(), settings.receive_buffer_bytes.try_into());
        listen_with(listen, send.ok(), receive.ok())
            .await
            .map_err(|cause| Error::Listen { address: listen.clone(), cause })
    }

    pub fn is_advertised(&self) -> bool {
        self.advertise.as_ref().is_some_and(|address| !address.is_wildcard())
    }

    /// Where clients are told to connect. A wildcard stands for the address that they reached.
    pub fn advertised(&self) -> Address {
        let Address { host, port } = self.advertise.as_ref().unwrap_or(&self.listen).clone();
        Address { host, port: if port == 0 { self.listen.port } else { port } }
    }
}

fn check(listed: &[(&str, Address)], settings: &Settings) -> Result<(), SettingError> {
    if listed.iter().all(|(name, _)| settings.is_controller_listener(name)) {
        let cause = "has none for clients, since controller.listener.names names them all. Add one";
        return Err(SettingError::unfit("listeners", cause));
    }
    for (position, (name, address)) in listed.iter().enumerate() {
        if let Some((earlier, _)) = listed[..position].iter().find(|(_, other)| other == address && other.port != 0) {
            let cause = format!("gives {earlier} and {name} the same address. Give each a port of its own");
            return Err(SettingError::unfit("listeners", cause));
        }
    }
    for Endpoint { listener, host, port } in &settings.advertised_listeners {
        let cause = if settings.is_controller_listener(listener) {
            continue;
        } else if listed.iter().all(|(name, _)| name != listener) {
            format!("names {listener}, which is not in listeners. Add it there")
        } else if !host.is_empty() && (Address { host: host.clone(), port: *port }).is_wildcard() {
            format!("gives {listener} the address {host}, to which nobody can connect. Give one that clients reach")
        } else {
            continue;
        };
        return Err(SettingError::unfit("advertised.listeners", cause));
    }
    Ok(())
}
