//! Opens a port.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
};

use socket2::SockRef;
use tokio::net::{TcpListener, TcpSocket, lookup_host};

use crate::Address;

const BACKLOG: u32 = 4096;

/// The kernel tunes a buffer whose size is not given. An empty host means every interface, in IPv4 and IPv6.
pub async fn listen_with(
    Address { host, port }: &Address,
    send_buffer_bytes: Option<u32>,
    receive_buffer_bytes: Option<u32>,
) -> io::Result<TcpListener> {
    let listen = |address: SocketAddr| {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        if host.is_empty() && address.is_ipv6() {
            SockRef::from(&socket).set_only_v6(false)?;
        }
        socket.set_reuseaddr(true)?;
        // Connections inherit these.
        if let Some(bytes) = send_buffer_bytes {
            socket.set_send_buffer_size(bytes)?;
        }
        if let Some(bytes) = receive_buffer_bytes {
            socket.set_recv_buffer_size(bytes)?;
        }
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    if host.is_empty() {
        return match listen((Ipv6Addr::UNSPECIFIED, *port).into()) {
            Err(error) if error.kind() != io::ErrorKind::AddrInUse => listen((Ipv4Addr::UNSPECIFIED, *port).into()),
            both => both,
        };
    }
    // Most clients try IPv4 first for a name that has both.
    let address = lookup_host((host.as_str(), *port)).await?.min_by_key(|address| address.is_ipv6());
    listen(address.ok_or(io::ErrorKind::AddrNotAvailable)?)
}
