//! Length-prefixed frames, which take memory only as their bytes arrive.

use std::io::{self, ErrorKind::UnexpectedEof};

use bytes::{Buf, Bytes};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use wire::Output;

use crate::error::Closed;

/// Above what brokers accept, and below what the first bytes of TLS or HTTP read as.
pub const MAX_FRAME_BYTES: u32 = 256 << 20;
const FIRST_BYTES: u32 = 64 << 10;

/// Without its length. `None` once the other side has closed.
pub async fn read(from: &mut (impl AsyncRead + Unpin)) -> Result<Option<Bytes>, Closed> {
    let length = match from.read_u32().await {
        Err(error) if error.kind() == UnexpectedEof => return Ok(None),
        length => length?,
    };
    if length > MAX_FRAME_BYTES {
        let is_alert_or_handshake = matches!(length.to_be_bytes(), [0x15 | 0x16, 0x03, ..]);
        return Err(if is_alert_or_handshake { Closed::Tls } else { Closed::Foreign });
    }
    let mut frame = Vec::with_capacity(length.min(FIRST_BYTES) as usize);
    from.take(length.into()).read_to_end(&mut frame).await?;
    Ok((frame.len() == length as usize).then(|| frame.into()))
}

pub async fn write(to: &mut (impl AsyncWrite + Unpin), frame: Bytes) -> io::Result<()> {
    let length = (frame.len() as u32).to_be_bytes();
    to.write_all_buf(&mut Buf::chain(&length[..], frame)).await
}

/// The one frame that `encode` appends, without its length.
pub fn encoded(encode: impl FnOnce(&mut Output)) -> Bytes {
    let mut output = Output::default();
    encode(&mut output);
    let length = output.get_u32();
    output.copy_to_bytes(length as usize)
}
