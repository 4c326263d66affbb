//! A connection, with or without TLS.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Buf;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, ReadBuf},
    net::TcpStream,
    task::yield_now,
};
use tokio_rustls::{client, server};

/// The thread serves nobody else while the kernel copies a response, so a large one goes out in turns.
const TURN_BYTES: usize = 512 << 10;
const MAX_SLICES: usize = 64;

pub enum Socket {
    Plain(TcpStream),
    /// Buffered, because rustls asks for as little as 4 KiB at a time.
    Accepted(Box<server::TlsStream<BufReader<TcpStream>>>),
    Dialled(Box<client::TlsStream<TcpStream>>),
}

impl Socket {
    /// Also flushes, since TLS keeps back what the kernel did not take at once.
    pub async fn send(&mut self, bytes: &mut impl Buf) -> io::Result<()> {
        let mut since_yield = 0;
        while bytes.remaining() > TURN_BYTES {
            since_yield += self.write_turn(bytes).await?;
            if since_yield >= TURN_BYTES {
                since_yield = 0;
                yield_now().await;
            }
        }
        self.write_all_buf(bytes).await?;
        self.flush().await
    }

    /// Writes whole chunks, until they fill a turn.
    async fn write_turn(&mut self, bytes: &mut impl Buf) -> io::Result<usize> {
        let (mut slices, mut taken) = ([IoSlice::new(&[]); MAX_SLICES], 0);
        let filled = bytes.chunks_vectored(&mut slices);
        let has_room = |slice: &&IoSlice| {
            let before = taken;
            taken += slice.len();
            before < TURN_BYTES
        };
        let count = slices[..filled].iter().take_while(has_room).count();
        let written = self.write_vectored(&slices[..count]).await?;
        bytes.advance(written);
        if written == 0 { Err(io::ErrorKind::WriteZero.into()) } else { Ok(written) }
    }
}

macro_rules! delegate {
    ($socket:ident.$method:ident($($argument:expr),*)) => {
        match $socket.get_mut() {
            Self::Plain(stream) => Pin::new(stream).$method($($argument),*),
            Self::Accepted(stream) => Pin::new(stream).$method($($argument),*),
            Self::Dialled(stream) => Pin::new(stream).$method($($argument),*),
        }
    };
}

/// A TLS connection that ends without notice gives `UnexpectedEof`.
impl AsyncRead for Socket {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        delegate!(self.poll_read(cx, buffer))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        delegate!(self.poll_write(cx, bytes))
    }

    fn poll_write_vectored(self: Pin<&mut Self>, cx: &mut Context<'_>, all: &[IoSlice<'_>]) -> Poll<io::Result<usize>> {
        delegate!(self.poll_write_vectored(cx, all))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        delegate!(self.poll_flush(cx))
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        delegate!(self.poll_shutdown(cx))
    }
}
