//! The core's walk over the objects, and its writer and reader of snapshots as bytes.

mod bytes;
mod walk;

pub(crate) use bytes::{Captures, Problem};
pub(crate) use walk::{Graph, Link, Mode, Request, Shape, Target, Values};
