//! A broker's HTTP port.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::{PATIENCE, Process, eventually};

impl Process {
    pub fn http_address(&self) -> String {
        let address = || self.word_after("serving HTTP on ");
        eventually("the broker serves HTTP", || address().is_some());
        address().unwrap()
    }

    /// The status and the body.
    pub fn get(&self, path: &str) -> (u16, String) {
        let reply = self.http(format!("GET {path} HTTP/1.1\r\nHost: semel\r\n\r\n").as_bytes());
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), body.into())
    }

    /// All that comes back.
    pub fn http(&self, request: &[u8]) -> String {
        let (mut socket, mut reply) = (TcpStream::connect(self.http_address()).unwrap(), String::new());
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.write_all(request).unwrap();
        socket.read_to_string(&mut reply).unwrap();
        reply
    }
}
