//! Classes like the engine's `Variant` and `VariantMap`, whose commonest uses the interpreter does by itself.

use super::class::{Class, Needed, UserData};
use crate::Value;
use crate::raw::Boxing;
use std::mem::ManuallyDrop;

impl<T: Copy + Send + 'static> Class<T> {
    /// Tells the interpreter what a number or a boolean becomes as a value of this class. With
    /// `None` it leaves the case to the host's own function.
    #[doc(hidden)]
    pub fn boxes(&mut self, make: impl Fn(&Value) -> Option<T> + Send + 'static) -> &mut Self {
        // It has nothing to drop, which the compiler does not see.
        let make = move |scalar| make(&ManuallyDrop::new(Value::from_scalar(scalar)));
        self.spec.boxing = Some(Boxing::new(make));
        self
    }

    /// Says that this class has no members, and that its `Index` and `NewIndex` read and write its
    /// attachments: under the 32-bit SDBM hash of a name they have a new object of `U`, which
    /// [boxes](Self::boxes) the value. New attachments have room for four.
    #[doc(hidden)]
    pub fn maps_names_to<U: UserData>(&mut self) -> &mut Self {
        self.spec.entries = Some(Needed::of::<U>());
        self
    }
}
