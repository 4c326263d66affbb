//! A broker's HTTP port.

use std::io::{Read, Write};
use std::net::TcpStream;

use base64::{Engine as _, prelude::BASE64_STANDARD};

use super::{PATIENCE, Process, eventually};

impl Process {
    pub fn http_address(&self) -> String {
        let address = || self.word_after("serving HTTP on ");
        eventually("the broker serves HTTP", || address().is_some());
        address().unwrap().replace("0.0.0.0", "127.0.0.1")
    }

    /// The status and the body.
    pub fn get(&self, path: &str) -> (u16, String) {
        self.get_with(path, "Host: localhost")
    }

    pub fn get_as(&self, name_and_password: &str, path: &str) -> (u16, String) {
        let encoded = BASE64_STANDARD.encode(name_and_password);
        self.get_with(path, &format!("Host: localhost\r\nAuthorization: Basic {encoded}"))
    }

    pub fn get_with(&self, path: &str, headers: &str) -> (u16, String) {
        let reply = self.http(format!("GET {path} HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes());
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
