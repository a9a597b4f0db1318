//! Handles to values on the stack, and the kinds of value that a handle can promise.

use crate::api::{Api, LuaType};
use crate::raw::{Frame, Place};
use crate::{Any, Error, Function, Local, LuaString, Owned, Result, Table, Thread, Type};

pub(crate) mod sealed {
    use super::*;

    pub trait Kind: 'static {
        fn lua_type(_: &mut Api) -> LuaType {
            LuaType::Any
        }

        /// Fails unless the value is of this kind.
        fn check(frame: &Frame<'_>, place: Place) -> Result<()>;
    }

    pub trait Handle {
        /// Where the value is, unless the handle is of no use in `frame`.
        fn place(this: &Self, frame: &Frame<'_>) -> Result<Place>;

        fn erase<'a>(this: Self) -> AnyHandle<'a>
        where
            Self: 'a;
    }

    /// A handle of either type, to be stored.
    #[derive(Clone, Debug)]
    pub enum AnyHandle<'a> {
        Local(Local<'a>),
        Owned(Owned),
    }

    impl AnyHandle<'_> {
        pub(crate) fn place(&self, frame: &Frame<'_>) -> Result<Place> {
            match self {
                AnyHandle::Local(local) => frame.place(*local),
                AnyHandle::Owned(owned) => frame.place(owned),
            }
        }
    }
}

/// What a handle knows of its value's type. This trait is sealed.
pub trait Kind: sealed::Kind {}

impl Kind for Any {}
impl sealed::Kind for Any {
    #[inline(always)]
    fn check(_: &Frame<'_>, _: Place) -> Result<()> {
        Ok(())
    }
}

macro_rules! kinds {
    ($($Kind:ident: $Type:ident $described:literal,)*) => {$(
        impl Kind for $Kind {}
        impl sealed::Kind for $Kind {
            fn lua_type(_: &mut Api) -> LuaType {
                LuaType::$Type
            }

            #[inline(always)]
            fn check(frame: &Frame<'_>, place: Place) -> Result<()> {
                match frame.type_of(place) {
                    Type::$Type => Ok(()),
                    other => Err(Error::mismatch($described, other)),
                }
            }
        }
    )*};
}
kinds! {
    Table: Table "a table",
    Function: Function "a function",
    Thread: Thread "a thread",
    LuaString: String "a string",
}

/// A value that a scope can use: a [`Local`], or a reference to an [`Owned`].
/// This trait is sealed.
pub trait Handle: sealed::Handle + Copy {
    /// What the handle knows of the value's type.
    type Kind: Kind;
}

impl<K: Kind> Handle for Local<'_, K> {
    type Kind = K;
}

impl<K> sealed::Handle for Local<'_, K> {
    #[inline(always)]
    fn place(this: &Self, frame: &Frame<'_>) -> Result<Place> {
        if this.frame == frame.identity() {
            Ok(Place::Slot(this.index))
        } else {
            Err(foreign_local())
        }
    }

    fn erase<'a>(this: Self) -> sealed::AnyHandle<'a>
    where
        Self: 'a,
    {
        sealed::AnyHandle::Local(this.any())
    }
}

#[cold]
fn foreign_local() -> Error {
    Error::misuse(
        "this `Local` belongs to another state or call; `keep` a value to carry it between calls",
    )
}

impl Frame<'_> {
    #[inline(always)]
    pub(crate) fn place(&self, handle: impl sealed::Handle) -> Result<Place> {
        sealed::Handle::place(&handle, self)
    }
}

impl<K: Kind> Handle for &Owned<K> {
    type Kind = K;
}

impl<K> sealed::Handle for &Owned<K> {
    #[inline(always)]
    fn place(this: &Self, frame: &Frame<'_>) -> Result<Place> {
        frame.place_of(this)
    }

    fn erase<'a>(this: Self) -> sealed::AnyHandle<'a>
    where
        Self: 'a,
    {
        sealed::AnyHandle::Owned(this.clone().any())
    }
}

/// A place in the iteration of a table, for [`Scope::next`](crate::Scope::next).
#[derive(Clone, Debug)]
pub struct Entries<H> {
    pub(crate) table: H,
    pub(crate) position: u32,
}
