//! The functions and properties that a class stores. The `object` module builds and calls them.

use crate::raw::callee::Callee;
use crate::raw::error::Result;
use crate::raw::view::Scope;
use std::any::{Any, TypeId};
use std::ptr::NonNull;

/// How well a call's arguments suit a function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fit {
    Yes,
    /// It takes these types, but a number is out of its parameter's range.
    OnlyInType,
    /// It takes this many, but not of these types.
    OnlyInNumber,
    No,
}

pub(crate) trait Body: Callee + Send {
    /// Looks at the first `count` arguments, and changes nothing.
    fn fit(&self, s: &mut Scope<'_>, count: u32) -> Fit;
    fn fits_one(&self, s: &mut Scope<'_>, index: u32) -> bool;

    /// Whether it has neither a scope nor parameters.
    fn takes_nothing(&self) -> bool {
        false
    }
}

/// All the overloads of one name. There is at least one.
pub(crate) struct OverloadSet {
    pub(crate) name: String,
    pub(crate) bodies: Vec<Box<dyn Body>>,
}

pub(crate) type Overwrite = fn(&mut Scope<'_>, u32, u32) -> Result<()>;

/// How a snapshot copies the values of a class. Each function must be given a value of that type,
/// which nothing writes meanwhile.
#[cfg_attr(not(feature = "snapshot"), allow(dead_code))]
pub(crate) struct Copier {
    pub(super) rust_type: TypeId,
    /// Whether the type is `Copy`.
    pub(super) is_bitwise: bool,
    pub(super) boxed: CopyToBox,
    /// Writes the copy to uninitialised memory.
    pub(super) into: Box<dyn Fn(NonNull<()>, *mut ()) + Send>,
}

type CopyToBox = Box<dyn Fn(NonNull<()>) -> Box<dyn Any> + Send>;

impl Copier {
    pub(crate) fn new<T: 'static>(copy: fn(&T) -> T) -> Copier {
        // SAFETY: the caller gives a `T`.
        let copy = move |value: NonNull<()>| copy(unsafe { value.cast().as_ref() });
        Copier {
            rust_type: TypeId::of::<T>(),
            is_bitwise: false,
            boxed: Box::new(move |value| Box::new(copy(value))),
            // SAFETY: the caller gives room for a `T`.
            into: Box::new(move |value, to| unsafe { to.cast::<T>().write(copy(value)) }),
        }
    }

    /// Also calls `amend` with each boxed copy and its original.
    pub(crate) fn followed_by<T: 'static>(
        self,
        amend: impl Fn(&mut T, &T) + Send + 'static,
    ) -> Copier {
        assert!(self.rust_type == TypeId::of::<T>(), "the copier is of another type");
        let boxed = Box::new(move |value: NonNull<()>| {
            let mut copy = (self.boxed)(value);
            // SAFETY: the caller gives a `T`.
            amend(copy.downcast_mut().expect("it copies a `T`"), unsafe { value.cast().as_ref() });
            copy
        });
        Copier { boxed, ..self }
    }

    pub(crate) fn bitwise<T: Copy + 'static>() -> Copier {
        Copier { is_bitwise: true, ..Copier::new(T::clone) }
    }
}

/// What the objects of a class do, beside what their tables say.
#[derive(Default)]
pub(crate) struct Behaviour {
    pub(crate) name: String,
    /// Whether this is a metaclass: its only object is the value that stands for another class.
    pub(crate) is_class_value: bool,
    pub(crate) is_open: bool,
    /// Of its own members.
    pub(crate) names: Vec<String>,
    pub(crate) index: Option<OverloadSet>,
    pub(crate) new_index: Option<OverloadSet>,
    pub(crate) overwrite: Option<Overwrite>,
    /// `[-0, +1, e]` For a collection: pushes a table that is a copy of the object in a slot.
    pub(crate) as_table: Option<fn(&mut Scope<'_>, u32) -> Result<()>>,
    pub(crate) constructor: Option<OverloadSet>,
    pub(crate) copier: Option<Copier>,
}

/// A field, a view or a computed property of a class.
pub(crate) struct Property {
    pub(crate) name: String,
    /// Counts those of the classes that it extends too.
    pub(crate) index: u16,
    pub(crate) getter: Option<OverloadSet>,
    pub(crate) setter: Option<OverloadSet>,
}
