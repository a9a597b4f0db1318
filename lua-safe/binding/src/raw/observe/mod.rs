//! Breakpoints, and the events that observers are told of: see `vendor/src/lsafe/events.h`.

mod calls;
mod code;
mod events;

pub use calls::Position;
pub use code::{Code, Lines};
pub use events::{Attention, Errors, Event, Observer};
