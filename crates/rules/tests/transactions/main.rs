//! The transaction coordinator where a running broker is slow or hard to steer: the last epochs,
//! long waits, late requests and changes of leader.

mod aborts;
mod epochs;
mod late;
mod limits;
mod replay;
mod shard;
mod time;
