//! One node's console asks another node. It dials a connection of its own, so that no answer holds up replication.

use std::{io, time::Duration};

use node::handshake::{self, Hello, PeerList, Purpose};
use rules::NodeId;
use serde::{Serialize, de::DeserializeOwned};
use tokio::time::timeout;
use wire::Output;

use super::{
    Mesh, frames,
    greeting::{Line, dial},
};
use crate::inside::{self, Answer, MAX_ANSWER_BYTES, MAX_QUESTION_BYTES, Question, Viewer};

/// That one node answers at a time, for all the others.
pub const MAX_CONSULTATIONS: usize = 32;
/// As long as the HTTP request that it serves.
const LIFETIME: Duration = Duration::from_secs(10);
/// For the encoding around an answer.
const SLACK_BYTES: usize = 64;

pub struct Consultation(Line);

impl Consultation {
    pub async fn open(mesh: &Mesh, node: NodeId, viewer: &Viewer) -> io::Result<Self> {
        // Whether the two were founded with the same list is of no concern here.
        let hello = Hello { purpose: Purpose::Console, peers: PeerList::new(), ..mesh.hello(node) };
        let mut failure = io::Error::other("its address is not known");
        for address in mesh.addresses_of(node) {
            match dial(&mesh.trust, &address, &hello).await {
                Ok((mut line, handshake::Answer::Welcome { .. })) => {
                    line.inflow.max_bytes = MAX_ANSWER_BYTES + SLACK_BYTES;
                    return send(&mut line, viewer).await.map(|()| Self(line));
                }
                Ok(_) => failure = io::Error::other("it is not ready"),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    pub async fn ask(&mut self, question: &Question) -> io::Result<Answer> {
        send(&mut self.0, question).await?;
        receive(&mut self.0).await
    }
}

/// For a caller that was welcomed.
pub async fn serve(mesh: &Mesh, mut line: Line) {
    let serving = async {
        let _place = mesh.consultations.try_acquire().ok()?;
        line.inflow.max_bytes = MAX_QUESTION_BYTES;
        let viewer: Viewer = receive(&mut line).await.ok()?;
        let peer = viewer.at(mesh.status.broker().ok()?);
        while let Ok(question) = receive(&mut line).await {
            send(&mut line, &inside::answer(&peer, question).await).await.ok()?;
        }
        Some(())
    };
    let _ = timeout(LIFETIME, serving).await;
}

async fn send(line: &mut Line, message: &impl Serialize) -> io::Result<()> {
    let mut output = Output::default();
    frames::append(&mut output, &[], &[postcard::to_stdvec(message).map_err(io::Error::other)?.into()]);
    line.socket.send(&mut output).await
}

async fn receive<T: DeserializeOwned>(line: &mut Line) -> io::Result<T> {
    let frame = line.inflow.read_frame(&mut line.socket).await?;
    postcard::from_bytes(&frame).map_err(io::Error::other)
}
