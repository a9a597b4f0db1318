//! What each call from the host has to know of the profiler. The rest is in `raw/sampling`.

use std::any::Any;
use std::cell::{Cell, OnceCell};

#[derive(Default)]
pub(crate) struct Timing {
    /// Counts the host's calls down to the next one that is timed. With no profiler it wraps around.
    /// Resumes have a count of their own, so that many tasks do not get a frame's few calls left out.
    pub(in crate::raw) calls_left: [Cell<u32>; 2],
    /// Whether a profiler is on.
    pub(in crate::raw) is_on: Cell<bool>,
    /// Whether its clock is running, as it does only during a call.
    pub(in crate::raw) is_running: Cell<bool>,
    /// `raw/sampling` knows the type. It is no part of a snapshot.
    pub(in crate::raw) sampler: OnceCell<Box<dyn Any + Send>>,
}
