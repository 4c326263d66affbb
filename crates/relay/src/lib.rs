//! A network that can be broken without root rights, for Semel nodes on one machine.
//!
//! A relay stands before each node's peer port. It never reads more than the caller's id, and a
//! break holds bytes back and closes nothing, as a broken network does.

use std::{
    collections::BTreeSet,
    io::{self, Read, Write},
    net::{Ipv4Addr, Shutdown, TcpListener, TcpStream},
    sync::Arc,
    thread,
};

use parking_lot::{Condvar, Mutex};
use tokio::net::TcpSocket;

/// Every peer connection starts with this much, of which the last four bytes are the caller's node id.
const PREAMBLE_BYTES: usize = 14;

/// Bound but not listening, so that a node can listen on it any number of times and nobody else is given it.
pub struct Port {
    pub address: String,
    _reservation: TcpSocket,
}

impl Port {
    pub fn reserve() -> io::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(true)?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        Ok(Self { address: socket.local_addr()?.to_string(), _reservation: socket })
    }
}

/// Its relays stop when it is dropped.
#[derive(Default)]
pub struct Network {
    relays: Vec<(i32, String)>,
    links: Arc<Links>,
}

#[derive(Default)]
struct Links {
    outages: Mutex<Outages>,
    changed: Condvar,
}

#[derive(Default)]
struct Outages {
    /// From one node to another.
    blocked: BTreeSet<(i32, i32)>,
    /// Connections that were made in an earlier era pass nothing any more.
    era: u32,
    is_closed: bool,
}

/// One direction of a connection.
#[derive(Clone, Copy)]
struct Flow {
    from: i32,
    to: i32,
    era: u32,
}

impl Network {
    /// Puts a relay before a node's peer port.
    pub fn add(&mut self, node: i32, port: &Port) -> io::Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        self.relays.push((node, listener.local_addr()?.to_string()));
        let (links, target) = (self.links.clone(), port.address.clone());
        thread::spawn(move || {
            for caller in listener.incoming().take_while(|_| !links.outages.lock().is_closed).flatten() {
                let (links, target) = (links.clone(), target.clone());
                thread::spawn(move || links.connect(&caller, node, &target));
            }
        });
        Ok(())
    }

    /// The `--peers` that leads through the relays.
    pub fn peers(&self) -> String {
        self.relays.iter().map(|(node, address)| format!("{node}@{address}")).collect::<Vec<_>>().join(",")
    }

    /// In this direction only, whichever of the two dialled.
    pub fn block(&self, from: i32, to: i32) {
        self.links.outages.lock().blocked.insert((from, to));
    }

    /// In both directions, between `side` and all other nodes.
    pub fn partition(&self, side: &[i32]) {
        for (other, _) in self.relays.iter().filter(|(node, _)| !side.contains(node)) {
            self.links.outages.lock().blocked.extend(side.iter().flat_map(|&node| [(node, *other), (*other, node)]));
        }
    }

    /// What was held back is delivered.
    pub fn heal(&self) {
        self.links.outages.lock().blocked.clear();
        self.links.changed.notify_all();
    }

    /// Silences the open connections for good, as a firewall does that has lost its state. New ones pass.
    pub fn forget_connections(&self) {
        self.links.outages.lock().era += 1;
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.links.outages.lock().is_closed = true;
        self.links.changed.notify_all();
        for (_, address) in &self.relays {
            // Wakes the thread that accepts.
            let _ = TcpStream::connect(address);
        }
    }
}

impl Links {
    fn connect(&self, mut caller: &TcpStream, node: i32, target: &str) -> io::Result<()> {
        let mut preamble = [0; PREAMBLE_BYTES];
        caller.read_exact(&mut preamble)?;
        let [.., a, b, c, d] = preamble;
        let there = Flow { from: i32::from_be_bytes([a, b, c, d]), to: node, era: self.outages.lock().era };
        let back = Flow { from: node, to: there.from, ..there };
        self.await_passage(there)?;
        let mut called = &TcpStream::connect(target)?;
        called.write_all(&preamble)?;
        let pump = |flow, from: &TcpStream, to: &TcpStream| {
            let _ = self.pump(flow, from, to);
            let _ = to.shutdown(Shutdown::Both);
        };
        thread::scope(|scope| {
            scope.spawn(|| pump(back, called, caller));
            pump(there, caller, called);
        });
        Ok(())
    }

    fn pump(&self, flow: Flow, mut from: &TcpStream, mut to: &TcpStream) -> io::Result<()> {
        to.set_nodelay(true)?;
        let mut buffer = vec![0; 64 << 10];
        loop {
            let read = from.read(&mut buffer);
            self.await_passage(flow)?;
            match read? {
                0 => return Ok(()),
                count => to.write_all(&buffer[..count])?,
            }
        }
    }

    fn await_passage(&self, Flow { from, to, era }: Flow) -> io::Result<()> {
        let mut outages = self.outages.lock();
        while !outages.is_closed {
            if outages.era == era && !outages.blocked.contains(&(from, to)) {
                return Ok(());
            }
            self.changed.wait(&mut outages);
        }
        Err(io::ErrorKind::ConnectionAborted.into())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn hears(mut stream: &TcpStream, patience_ms: u64) -> bool {
        stream.set_read_timeout(Some(Duration::from_millis(patience_ms))).unwrap();
        stream.read_exact(&mut [0]).is_ok()
    }

    #[test]
    fn a_block_holds_one_direction_back_until_it_heals() {
        let (mut network, port) = (Network::default(), Port::reserve().unwrap());
        network.add(1, &port).unwrap();
        let listener = TcpListener::bind(&port.address).unwrap();
        let mut second = TcpStream::connect(network.peers().strip_prefix("1@").unwrap()).unwrap();
        second.write_all(b"SEMELNET\0\x01\0\0\0\x02").unwrap();
        let mut first = listener.accept().unwrap().0;
        first.read_exact(&mut [0; PREAMBLE_BYTES]).unwrap();

        for (from, to, mut muted, mut other) in [(1, 2, &first, &second), (2, 1, &second, &first)] {
            network.block(from, to);
            muted.write_all(b"x").unwrap();
            other.write_all(b"y").unwrap();
            assert!(hears(muted, 30_000) && !hears(other, 100));
            network.heal();
            assert!(hears(other, 30_000));
        }
    }
}
