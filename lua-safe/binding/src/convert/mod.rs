//! Conversions between Rust values and Lua values.
//!
//! Conversions are strict: `2.5` is no integer, `"3"` is no number, `nil` is no `bool`, and an
//! integer that a double cannot hold does not go into Lua. Each failure says what was expected,
//! what came, and where in a table it was. To get Lua's own leniency, ask for it with [`Coerced`],
//! [`Truncated`] or [`Truthy`].
//!
//! | Rust | Lua |
//! |---|---|
//! | `bool` | boolean |
//! | integers, `f32`, `f64` | number |
//! | [`Id`] | a string of digits, which holds 64 bits whole |
//! | `Duration` | a number of seconds |
//! | `&str`, `String`, `Box<str>`, `Cow<str>`, `Arc<str>`, `char`, `PathBuf` | a string of UTF-8 |
//! | `&[u8]`, `Vec<u8>` | a string of any bytes; an array of bytes is also read |
//! | `Option<T>`, [`Nil`] | `T` or `nil` |
//! | `Vec<T>`, `VecDeque<T>`, `[T; N]`, `&[T]` | an array from 1, with no other key |
//! | `HashMap<K, V>`, `BTreeMap<K, V>` | a table |
//! | `HashSet<T>`, `BTreeSet<T>` | a table whose values are `true` |
//! | [`Local`], [`Owned`](crate::Owned), [`Value`](crate::Value) | the value itself |
//! | `()`, tuples, [`Variadic`] | no value, or several |
//!
//! Lists, maps and sets are read raw, as `pairs` sees them. The fields of a struct are read as a
//! script reads them, so they may come through `__index`.
//!
//! # Your own types
//!
//! With the `derive` feature, `#[derive(ToLua, FromLua)]` converts structs and enums. With the
//! `serde` feature, the wrapper `Serde` converts whatever serde can. By hand it goes like this:
//!
//! ```
//! use lua_safe::{FromLua, Local, Lua, Result, Scope, ToLua};
//!
//! #[derive(Debug, PartialEq)]
//! struct Loot { name: String, count: u32 }
//!
//! impl FromLua for Loot {
//!     fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
//!         s.descend(value, |s, table| Ok(Loot { name: s.get(table, "name")?, count: s.get(table, "count")? }))
//!     }
//! }
//!
//! impl ToLua for Loot {
//!     fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
//!         let table = s.create_table()?;
//!         s.set(table, "name", self.name)?;
//!         s.set(table, "count", self.count)?;
//!         Ok(table.any())
//!     }
//! }
//!
//! let mut lua = Lua::new()?;
//! let mut s = lua.scope();
//! s.run("loot = { { name = 'rope', count = 2.5 } }")?;
//! let error = s.global::<Vec<Loot>>("loot").unwrap_err();
//! assert!(error.to_string().starts_with("at loot[1].count: expected an integer"));
//! # Ok::<(), lua_safe::Error>(())
//! ```
//!
//! # Limits
//!
//! | What | Limit |
//! |---|---|
//! | tables within tables | [`MAX_DEPTH`] levels in either direction, and none within itself |
//! | the size of one conversion, where a part that is shared counts each time, with its empty slots | 32 MiB more than four times the state's memory |
//! | the last index of an array | 1,024 more than 16 times the number of its items |

pub(crate) mod derived;
mod descent;
mod handles;
mod lists;
mod maps;
mod multi;
mod numbers;
mod options;
#[cfg(feature = "serde")]
mod serde;
mod text;
mod value;
mod wrappers;

pub use descent::MAX_DEPTH;
pub use multi::{FromLuaMulti, Rest, ToLuaMulti, Variadic};
pub(crate) use multi::{ReadAll, count_fixed, for_each_tuple, item};
pub use options::Nil;
pub(crate) use sealed::Read;
#[cfg(feature = "serde")]
pub use serde::Serde;
pub(crate) use text::path_from_bytes;
pub use wrappers::{Coerced, Id, Truncated, Truthy};

use crate::api::{Api, LuaType};
use crate::raw::{Frame, Peek, Place, Scalar, Shortcut};
use crate::{Error, Kind, Local, Result, Scope};

/// A Rust value that can become one Lua value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be converted to a Lua value",
    note = "implement or derive `ToLua` for it",
    note = "a tuple is several values; for one, use an array or derive this on a tuple struct"
)]
pub trait ToLua: Sized {
    /// Makes the Lua value. Other handles that this makes on the way are freed by the caller.
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>>;

    /// What scripts see this type as, for the [description of the API](crate::api).
    fn lua_type(_api: &mut Api) -> LuaType {
        LuaType::Any
    }

    #[doc(hidden)]
    #[inline(always)]
    fn __peek(_this: &Self) -> Peek<'_> {
        Peek::Other
    }

    /// Answers `call` with this as a new object, if that takes no frame, or else gives it back.
    #[doc(hidden)]
    #[inline(always)]
    fn __answer(this: Self, _call: &mut Shortcut<'_>) -> Option<Self> {
        Some(this)
    }

    /// `[-0, +1, e]`, and `[-0, +0]` on failure.
    #[doc(hidden)]
    #[inline]
    fn __push(this: Self, frame: &mut Frame<'_>) -> Result<()> {
        frame.push_built(|frame| {
            let value = this.to_lua(frame.view())?;
            frame.place(value)
        })
    }

    /// Lets a list of `u8` be a string.
    #[doc(hidden)]
    #[inline(always)]
    fn __as_bytes(_list: &[Self]) -> Option<&[u8]> {
        None
    }
}

/// A Rust value that can be made from one Lua value, and borrows nothing from it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be made from a Lua value",
    note = "implement or derive `FromLua` for it",
    note = "a tuple is several values; for one, use an array or derive this on a tuple struct"
)]
pub trait FromLua: Sized {
    /// Makes the Rust value. Use [`Error::mismatch`] to refuse one, and [`Scope::descend`] to look
    /// into a table.
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self>;

    /// What scripts see this type as, for the [description of the API](crate::api).
    fn lua_type(_api: &mut Api) -> LuaType {
        LuaType::Any
    }

    /// The fast path. With `None`, `from_lua` decides.
    #[doc(hidden)]
    #[inline(always)]
    fn __from_scalar(_scalar: Scalar) -> Option<Self> {
        None
    }

    /// Whether `from_lua` would take the value, if that is plain to see. It picks an overload.
    #[doc(hidden)]
    #[inline(always)]
    fn __fits(frame: &Frame<'_>, place: Place) -> Option<bool> {
        frame.scalar(place).and_then(Self::__from_scalar).map(|_| true)
    }

    /// Lets a string be a list of `u8`.
    #[doc(hidden)]
    #[inline(always)]
    fn __from_bytes(_bytes: &[u8]) -> Option<Vec<Self>> {
        None
    }
}

mod sealed {
    use super::*;

    /// Reads from the stack. `At` is the implementing type with its lifetime replaced.
    pub trait Read {
        type At<'s>;
        /// Whether this takes all the remaining values of a list.
        const IS_REST: bool = false;

        fn lua_type(_: &mut Api) -> LuaType {
            LuaType::Any
        }

        fn from_scalar<'s>(_scalar: Scalar) -> Option<Self::At<'s>> {
            None
        }

        /// Whether `from_scalar` takes anything. A wrong answer here, or from the next, only costs time.
        #[inline(always)]
        fn takes_scalars() -> bool {
            Self::from_scalar(Scalar::Number(1.0)).is_some()
                || Self::from_scalar(Scalar::Boolean(true)).is_some()
                || Self::from_scalar(Scalar::Nil).is_some()
        }

        /// Runs a slow path that ends in `read`, on a [copy of the frame](Frame::on_copy).
        #[inline(always)]
        fn slow_path<'s>(
            s: &mut Scope<'s>,
            read: impl for<'a> FnOnce(&mut Scope<'a>) -> Result<Self::At<'a>>,
        ) -> Result<Self::At<'s>> {
            s.frame.on_copy_keeping_pins(|frame| read(frame.view()))
        }

        /// Whether `read_plain` takes anything.
        fn can_be_plain() -> bool {
            Self::takes_scalars()
        }

        /// What `read` would give for an argument, if that takes no frame.
        #[inline(always)]
        fn read_plain<'a, 's: 'a>(call: &Shortcut<'s>, index: u32) -> Option<Self::At<'a>> {
            Self::from_scalar(call.scalar(index)?)
        }

        fn fits(_frame: &Frame<'_>, _place: Place) -> Option<bool> {
            None
        }

        /// Reads slot `index` of a list that ends before slot `end`, and pins it if it borrows.
        fn read<'s>(s: &mut Scope<'s>, index: u32, end: u32) -> Result<Self::At<'s>>;
    }
}

/// What a [`Scope`] can read one value as: any [`FromLua`] type, or one that borrows its slot for
/// `'s`: `&str`, `&[u8]`, [`Local`], or an `Option` of these. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from a Lua value",
    note = "implement or derive `FromLua` for it"
)]
pub trait FromSlot<'s>: Read<At<'s> = Self> + Sized {}

impl<'s, T: Read<At<'s> = T>> FromSlot<'s> for T {}

impl<T: FromLua> Read for T {
    type At<'s> = T;

    fn lua_type(api: &mut Api) -> LuaType {
        T::lua_type(api)
    }

    #[inline(always)]
    fn from_scalar<'s>(scalar: Scalar) -> Option<Self::At<'s>> {
        T::__from_scalar(scalar)
    }

    #[inline(always)]
    fn slow_path<'s>(
        s: &mut Scope<'s>,
        read: impl for<'a> FnOnce(&mut Scope<'a>) -> Result<Self::At<'a>>,
    ) -> Result<Self::At<'s>> {
        s.frame.on_copy(|frame| read(frame.view()))
    }

    #[inline(always)]
    fn fits(frame: &Frame<'_>, place: Place) -> Option<bool> {
        T::__fits(frame, place)
    }

    #[inline(always)]
    fn read<'s>(s: &mut Scope<'s>, index: u32, _: u32) -> Result<T> {
        match s.frame.scalar(Place::Slot(index)).and_then(T::__from_scalar) {
            Some(value) => Ok(value),
            None => s.frame.on_copy(|frame| read_slowly(frame.view(), index)),
        }
    }
}

#[inline(never)]
fn read_slowly<T: FromLua>(s: &mut Scope<'_>, index: u32) -> Result<T> {
    let mut s = s.scope();
    let index = s.as_table(index)?;
    T::from_lua(Local::at(&s.frame, index), &mut s)
}

impl<'s> Scope<'s> {
    /// A read-only table that is a copy of `value`, if that is an object's collection.
    #[doc(hidden)]
    pub fn copy_of_collection(
        &mut self,
        value: Local<'_>,
    ) -> Result<Option<Local<'s, crate::Table>>> {
        self.frame.place(value)?;
        let index = self.as_table(value.index)?;
        Ok((index != value.index).then(|| Local::at(&self.frame, index)))
    }

    /// The slot `index`, unless that holds an object's collection. Then a new slot, which is pinned,
    /// with a read-only table that is a copy of it.
    #[inline]
    pub(crate) fn as_table(&mut self, index: u32) -> Result<u32> {
        let class = self.frame.class_of(Place::Slot(index));
        let Some(push) = class.and_then(|class| class.behaviour.as_table) else { return Ok(index) };
        push(self, index)?;
        Ok(self.pin_top::<crate::Table>().index)
    }

    /// For the value in slot `index`, which is not of the kind `K`.
    #[cold]
    fn table_instead<K: Kind>(&mut self, index: u32, error: Error) -> Result<u32> {
        let wants_table = std::any::TypeId::of::<K>() == std::any::TypeId::of::<crate::Table>();
        let table = if wants_table { self.as_table(index)? } else { index };
        if table == index { Err(error) } else { Ok(table) }
    }
}

/// Implements `Read` for a type that borrows its slot, and for an `Option` of it.
macro_rules! borrowed {
    ($(
        [$($generics:tt)*] $Type:ty => $At:ty, $lua_type:expr, |$s:ident, $index:ident| $read:expr
        $(, plain |$call:ident| $plain:expr)?;
    )*) => {$(
        impl<$($generics)*> $crate::convert::Read for $Type {
            type At<'s> = $At;

            fn lua_type(api: &mut Api) -> LuaType {
                $lua_type(api)
            }

            #[inline(always)]
            fn read<'s>($s: &mut Scope<'s>, $index: u32, _: u32) -> Result<$At> {
                $read
            }

            $(
                fn can_be_plain() -> bool {
                    true
                }

                #[inline(always)]
                fn read_plain<'s, 'c: 's>($call: &Shortcut<'c>, $index: u32) -> Option<$At> {
                    $plain
                }
            )?
        }

        impl<$($generics)*> $crate::convert::Read for Option<$Type> {
            type At<'s> = Option<$At>;

            fn lua_type(api: &mut Api) -> LuaType {
                $lua_type(api).optional()
            }

            #[inline]
            fn read<'s>(s: &mut Scope<'s>, index: u32, end: u32) -> Result<Option<$At>> {
                match s.frame.type_of(Place::Slot(index)) {
                    $crate::Type::Nil => Ok(None),
                    _ => <$Type>::read(s, index, end).map(Some),
                }
            }

            fn can_be_plain() -> bool {
                <$Type>::can_be_plain()
            }

            #[inline(always)]
            fn read_plain<'s, 'c: 's>(call: &Shortcut<'c>, index: u32) -> Option<Option<$At>> {
                match call.scalar(index) {
                    Some($crate::raw::Scalar::Nil) => Some(None),
                    _ => <$Type>::read_plain(call, index).map(Some),
                }
            }
        }
    )*};
}
use borrowed;

borrowed! {
    [K: Kind] Local<'_, K> => Local<'s, K>, K::lua_type, |s, index| {
        let index = match K::check(&s.frame, Place::Slot(index)) {
            Ok(()) => index,
            Err(error) => s.frame.on_copy_keeping_pins(|frame| frame.view().table_instead::<K>(index, error))?,
        };
        s.frame.pin(index);
        Ok(Local::at(&s.frame, index))
    };
}

/// The two methods of a `ToLua` that pushes by itself.
macro_rules! pushes {
    (|$this:pat_param, $frame:ident| $push:expr) => {
        #[inline]
        fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
            s.create(self)
        }

        #[inline(always)]
        fn __push($this: Self, $frame: &mut Frame<'_>) -> Result<()> {
            $push
        }
    };
}
use pushes;

impl Frame<'_> {
    /// `[-0, +1, e]`
    #[inline(always)]
    pub(crate) fn push<T: ToLua>(&mut self, value: T) -> Result<()> {
        T::__push(value, self)
    }

    /// The error for a value that is not what was expected.
    #[inline(always)]
    pub(crate) fn unexpected(&self, expected: &str, place: Place) -> Error {
        self.inspect(|frame| frame.mismatch(expected, place))
    }

    #[cold]
    fn mismatch(&self, expected: &str, place: Place) -> Error {
        Error::mismatch(expected, self.kind_name(place))
    }
}

#[doc(hidden)]
impl ToLua for Peek<'_> {
    pushes!(|this, frame| match this {
        Peek::Bytes(bytes) => frame.push_bytes(bytes),
        Peek::Scalar(scalar) => frame.push_scalar(scalar),
        Peek::Other => frame.push_scalar(Scalar::Nil),
    });
}
