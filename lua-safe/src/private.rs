//! What the macros' code calls. None of it is part of the API.

pub use crate::api::exported::*;
pub use crate::convert::derived::*;
pub use crate::object::private::*;
pub use crate::raw::{Frame, Peek, Place, Scalar, Shortcut};
