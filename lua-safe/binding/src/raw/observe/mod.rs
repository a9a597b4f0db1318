//! Breakpoints, and the events that observers are told of: see `vendor/src/lsafe/events.h`.

mod calls;
mod code;
#[cfg(feature = "tools")]
mod counting;
mod events;

pub use calls::Position;
pub use code::{Code, Lines};
#[cfg(feature = "tools")]
pub use counting::{CountedLine, Counters};
pub use events::{Attention, Errors, Event, Observer};
