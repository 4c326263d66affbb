//! Ports that a test owns, and a proxy before each peer port, so that nodes can be cut off.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use tokio::net::TcpSocket;

/// Every peer connection starts with this much, of which the last four bytes are the caller's node id.
const PREAMBLE_BYTES: usize = 14;

/// Bound but not listening, so that a node can listen on it any number of times and nobody else is given it.
pub struct Port {
    pub address: String,
    _reservation: TcpSocket,
}

impl Port {
    pub fn reserve() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        Self { address: socket.local_addr().unwrap().to_string(), _reservation: socket }
    }
}

#[derive(Default)]
pub struct Outages {
    /// From all others.
    pub cut_off: BTreeSet<i32>,
    /// Connections that were made in an earlier era pass nothing any more.
    pub era: u32,
}

pub type Cuts = Arc<Mutex<Outages>>;

#[derive(Clone, Copy)]
struct Call {
    source: i32,
    era: u32,
}

/// A cut holds bytes back and closes nothing, as a broken network does.
pub struct Proxy {
    pub address: String,
    route: Arc<Route>,
}

struct Route {
    node: i32,
    target: String,
    cuts: Cuts,
    is_closed: AtomicBool,
}

impl Proxy {
    pub fn before(node: i32, port: &Port, cuts: &Cuts) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let route = Arc::new(Route { node, target: port.address.clone(), cuts: cuts.clone(), is_closed: false.into() });
        let proxy = Self { address: listener.local_addr().unwrap().to_string(), route: route.clone() };
        thread::spawn(move || {
            for caller in listener.incoming().flatten().take_while(|_| !route.is_closed.load(SeqCst)) {
                let route = route.clone();
                thread::spawn(move || route.connect(&caller));
            }
        });
        proxy
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.route.is_closed.store(true, SeqCst);
        let _ = TcpStream::connect(&self.address);
    }
}

impl Route {
    fn connect(&self, mut caller: &TcpStream) -> io::Result<()> {
        let mut preamble = [0; PREAMBLE_BYTES];
        caller.read_exact(&mut preamble)?;
        let source = i32::from_be_bytes(*preamble.last_chunk().unwrap());
        let call = Call { source, era: self.cuts.lock().unwrap().era };
        self.await_passage(call)?;
        let mut called = &TcpStream::connect(&self.target)?;
        called.write_all(&preamble)?;
        let pump = |from: &TcpStream, to: &TcpStream| {
            let _ = self.pump(call, from, to);
            let _ = to.shutdown(Shutdown::Both);
        };
        thread::scope(|scope| {
            scope.spawn(|| pump(called, caller));
            pump(caller, called);
        });
        Ok(())
    }

    fn pump(&self, call: Call, mut from: &TcpStream, mut to: &TcpStream) -> io::Result<()> {
        to.set_nodelay(true)?;
        let mut buffer = vec![0; 64 << 10];
        loop {
            let read = from.read(&mut buffer);
            self.await_passage(call)?;
            match read? {
                0 => return Ok(()),
                count => to.write_all(&buffer[..count])?,
            }
        }
    }

    fn await_passage(&self, call: Call) -> io::Result<()> {
        while !self.is_closed.load(SeqCst) {
            let outages = self.cuts.lock().unwrap();
            if outages.era == call.era && ![call.source, self.node].iter().any(|node| outages.cut_off.contains(node)) {
                return Ok(());
            }
            drop(outages);
            thread::sleep(Duration::from_millis(20));
        }
        Err(io::ErrorKind::ConnectionAborted.into())
    }
}
