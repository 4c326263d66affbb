//! `semel group`.

mod change;
mod describe;
mod lag;
mod members;
mod report;
mod text;

pub use change::{Seek, delete, seek};
pub(crate) use describe::all;
pub use describe::{describe, list};
pub use report::{Group, Groups, Lag, Member, Move, Moves, Position, Summary};
