//! The values that events carry and buffers hold.

mod buffer;
mod buffer_class;
mod classes;
mod common;
mod content;
#[cfg(feature = "debugger")]
mod debugging;
mod decode;
mod encode;
mod fields;
mod hash;
mod map;
mod math;
mod parse;
mod snapshot;
mod unbox;
pub mod value_classes;
mod variant;
mod variant_class;
mod walk;

pub use buffer::{Binary, VectorBuffer};
pub(super) use fields::damaged;
pub use hash::StringHash;
pub use map::VariantMap;
pub use math::{Quaternion, Vector2, Vector3};
pub(super) use snapshot::add_codecs;
pub use variant::Variant;
