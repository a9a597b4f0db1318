//! The engine's math classes. Their types are `glam`'s, and only the crate that defines
//! [`UserData`](crate::UserData) may implement it for those.

mod quaternion;
mod vector;
