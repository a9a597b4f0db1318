//! What the macros' code calls. None of it is part of the API.

pub use crate::convert::derived::*;
pub use crate::export::*;
pub use crate::object::private::*;
pub use crate::raw::{Frame, Peek, Place, Scalar, Shortcut};
#[cfg(feature = "derive")]
pub use derive::*;

#[cfg(feature = "derive")]
mod derive {
    pub use crate::callback::self_first::SelfFirst;

    /// The probes, for a glob import.
    pub mod probes {
        pub use crate::object::probes::*;
    }

    /// A type whose methods can take `self` by value.
    #[diagnostic::on_unimplemented(
        message = "a method that takes `self` gets a clone, and `{Self}` is not `Clone`",
        note = "take `&self`, or `Taken(this): Taken<Self>` to move the value out of its object"
    )]
    pub trait CopiedSelf {}

    #[diagnostic::do_not_recommend]
    impl<T: Clone> CopiedSelf for T {}

    /// Compiles only if a method of `T` can take `self` by value.
    pub fn is_copied_self<T: CopiedSelf>() {}
}
