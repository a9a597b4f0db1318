//! The derives and attributes of `lua-safe`. Use them through its `derive` feature.

mod names;
mod options;
