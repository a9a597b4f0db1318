//! The profiler's sampling, with no signal and no thread.
//!
//! A sample has to fall on a random point in *time*, but the core stops only when its *fuel* runs out,
//! and a unit of fuel can stand for a nanosecond or for a second. So:
//!
//! - The time of the next sample is drawn in advance, and `pacer` closes in on it with ever smaller
//!   slices of fuel.
//! - A slow native function uses next to no fuel, so the clock is read around its calls. `natives`
//!   learns which are too quick for that, and times few of theirs.
//! - The budget's clock times the collector's steps. Those near a sample are told apart from the code.
//! - The clock runs only during the host's calls. Of many short ones few are timed, and each of those
//!   stands for the ones before it. Whatever a call does after its *head* is always timed.

mod natives;
mod pacer;
mod progress;
mod random;
mod sampler;
mod stack;

pub(super) use sampler::{after_collector, around_poll};
pub use stack::{Call, CallKind, Recorder, Stack};
