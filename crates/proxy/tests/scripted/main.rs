//! The proxy between two sockets that the test holds, for what real brokers do only rarely or never.
//! Real clients and brokers meet it in the `semel` package's tests.

mod addresses;
mod faults;
mod protocol;

use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    thread,
    time::Duration,
};

use bytes::{Buf, Bytes};
use semel_proxy::{Config, Proxy};
use wire::{
    Output, Request,
    messages::{api_versions::ApiVersionsRequest, produce::ProduceRequest},
};

struct Broker(TcpListener);

impl Broker {
    fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    fn port(&self) -> i32 {
        self.0.local_addr().unwrap().port().into()
    }

    fn config(&self) -> Config {
        Config::local(vec![format!("127.0.0.1:{}", self.port())])
    }

    fn accept(&self) -> End {
        End::new(self.0.accept().unwrap().0)
    }

    fn behind_proxy() -> (Self, Proxy) {
        let broker = Self::new();
        let config = broker.config();
        let starting = thread::spawn(|| Proxy::start(config).unwrap());
        let probe = broker.accept();
        probe.receive().unwrap();
        probe.send(&answer::<ApiVersionsRequest>(0, 1, &Default::default()));
        (broker, starting.join().unwrap())
    }

    /// Through a port of the proxy's that must lead here.
    fn link(&self, address: &str) -> Link {
        Link { client: End::new(TcpStream::connect(address).unwrap()), broker: self.accept() }
    }
}

struct End(TcpStream);

impl End {
    fn new(stream: TcpStream) -> Self {
        stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
        stream.set_nodelay(true).unwrap();
        Self(stream)
    }

    fn send(&self, frame: &[u8]) {
        (&self.0).write_all(&[&(frame.len() as u32).to_be_bytes(), frame].concat()).unwrap();
    }

    /// None if the connection has closed.
    fn receive(&self) -> Option<Bytes> {
        let mut length = [0; 4];
        if let Err(error) = (&self.0).read_exact(&mut length) {
            assert_ne!(error.kind(), std::io::ErrorKind::WouldBlock, "it neither spoke nor closed");
            return None;
        }
        let mut frame = vec![0; u32::from_be_bytes(length) as usize];
        (&self.0).read_exact(&mut frame).unwrap();
        Some(frame.into())
    }
}

struct Link {
    client: End,
    broker: End,
}

impl Link {
    #[track_caller]
    fn pass_request(&self, frame: &[u8]) {
        self.client.send(frame);
        assert_eq!(self.broker.receive().as_deref(), Some(frame));
    }

    fn pass_answer(&self, frame: &[u8]) -> Option<Bytes> {
        self.broker.send(frame);
        self.client.receive()
    }

    /// What the client hears of the broker's `response`.
    fn exchange<R: Request>(&self, version: i16, asked: &R, response: &R::Response) -> Option<R::Response> {
        self.pass_request(&request(version, 7, asked));
        let heard = self.pass_answer(&answer::<R>(version, 7, response))?;
        Some(wire::decode_response::<R>(version, heard).unwrap().1)
    }
}

fn produce(acks: i16) -> ProduceRequest {
    ProduceRequest { acks, ..Default::default() }
}

fn request<R: Request>(version: i16, correlation_id: i32, request: &R) -> Bytes {
    frame(|output| wire::encode_request(version, correlation_id, "test", request, output))
}

fn answer<R: Request>(version: i16, correlation_id: i32, response: &R::Response) -> Bytes {
    frame(|output| wire::encode_response::<R>(version, correlation_id, response, output))
}

/// A request in a layout that the codec lacks.
fn raw_request(key: i16, version: i16, correlation_id: i32, body: &[u8]) -> Vec<u8> {
    [&key.to_be_bytes()[..], &version.to_be_bytes(), &correlation_id.to_be_bytes(), &[0, 0], body].concat()
}

fn frame(encode: impl FnOnce(&mut Output)) -> Bytes {
    let mut output = Output::default();
    encode(&mut output);
    output.copy_to_bytes(output.remaining()).slice(4..)
}
