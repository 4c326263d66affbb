//! A relay before PostgreSQL that cuts the connection at a COMMIT, so that the sink cannot know its outcome.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

const COMMIT: &[u8] = b"Q\0\0\0\x0bCOMMIT\0";

/// What becomes of the COMMIT.
#[derive(Clone, Copy, Debug)]
pub enum Fate {
    Lost,
    Delivered,
    /// After the sink has had the time to connect again.
    DeliveredLate,
}

pub struct Tap {
    pub address: String,
    next: Arc<Mutex<Option<Fate>>>,
}

impl Tap {
    pub fn before(server: &str) -> Self {
        let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.to_owned());
        let tap = Self { address: listener.local_addr().unwrap().to_string(), next: Arc::default() };
        let next = tap.next.clone();
        thread::spawn(move || {
            for sink in listener.incoming().flatten() {
                let (server, next) = (TcpStream::connect(&server).unwrap(), next.clone());
                thread::spawn(move || {
                    thread::scope(|scope| {
                        scope.spawn(|| (io::copy(&mut &server, &mut &sink), sink.shutdown(Shutdown::Both)));
                        let _ = (pass_requests(&sink, &server, &next), server.shutdown(Shutdown::Write));
                    })
                });
            }
        });
        tap
    }

    pub fn cut_next_commit(&self, fate: Fate) {
        *self.next.lock().unwrap() = Some(fate);
    }
}

fn pass_requests(mut sink: &TcpStream, mut server: &TcpStream, next: &Mutex<Option<Fate>>) -> io::Result<()> {
    sink.set_nodelay(true).and(server.set_nodelay(true))?;
    let mut buffer = vec![0; 64 << 10];
    while let count @ 1.. = sink.read(&mut buffer)? {
        let requests = &buffer[..count];
        let Some(fate) = next.lock().unwrap().take_if(|_| requests.ends_with(COMMIT)) else {
            server.write_all(requests)?;
            continue;
        };
        // The server may still owe answers to earlier requests. They would end the connection on its side.
        thread::sleep(Duration::from_millis(100));
        sink.shutdown(Shutdown::Both)?;
        match fate {
            Fate::Lost => break,
            Fate::Delivered => {}
            Fate::DeliveredLate => thread::sleep(Duration::from_secs(1)),
        }
        return server.write_all(requests);
    }
    Ok(())
}
