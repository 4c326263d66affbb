//! A free port that stays a test broker's own while it is down.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
};

use tokio::net::TcpSocket;

use crate::{Address, Error};

/// Bound but never listening: Linux then gives the port to nobody who asks for a free one, refuses
/// connections to it, and still lets the node listen there.
pub struct KeptPort {
    pub address: Address,
    _socket: TcpSocket,
}

impl KeptPort {
    pub fn take() -> Result<Self, Error> {
        let any = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        let address = Address { host: any.ip().to_string(), port: 0 };
        let bind = || -> io::Result<Self> {
            let socket = TcpSocket::new_v4()?;
            socket.set_reuseaddr(true)?;
            socket.bind(any)?;
            Ok(Self { address: Address { port: socket.local_addr()?.port(), ..address.clone() }, _socket: socket })
        };
        bind().map_err(|cause| Error::Listen { address, cause })
    }
}
