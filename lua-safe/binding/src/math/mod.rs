//! The engine's vector and quaternion classes.
//!
//! They belong with the engine's values, but Rust's orphan rule keeps them here. `Vector3` and the
//! others are `glam`'s own types, so only the crate that defines [`UserData`](crate::UserData),
//! `ToLua` and `FromLua` may implement those traits for them.

mod quaternion;
mod rotation;
mod vector;
