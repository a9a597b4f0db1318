//! Weak tables and idle coroutines in such numbers that the collector has to take them in steps.

mod generated;
mod steps;
