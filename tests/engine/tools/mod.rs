//! The profiler, coverage, heap reports and the console.

mod console;
mod coverage;
mod heap;
mod profiler;
