//! Lists of values: the arguments and the results of a call.

use super::{Read, ToLua};
use crate::api::{Api, LuaType};
use crate::raw::{Arguments, Frame, Peek, Results, Scalar, Shortcut};
use crate::{Local, Result, Scope};
use sealed::PushAll;
use std::ops::{Deref, DerefMut};

/// Any number of values, as `...` is in Lua. It comes last in a list of parameters or results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variadic<T>(pub Vec<T>);

impl<T> Default for Variadic<T> {
    fn default() -> Self {
        Variadic(Vec::new())
    }
}

impl<T> Deref for Variadic<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Variadic<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T> FromIterator<T> for Variadic<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Variadic(values.into_iter().collect())
    }
}

impl<T> IntoIterator for Variadic<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<T: Read> Read for Variadic<T> {
    type At<'s> = Variadic<T::At<'s>>;
    const IS_REST: bool = true;

    fn lua_type(api: &mut Api) -> LuaType {
        T::lua_type(api).variadic()
    }

    fn read<'s>(s: &mut Scope<'s>, first: u32, end: u32) -> Result<Self::At<'s>> {
        // One long string, passed thousands of times, is a shared part too.
        let _level = s.frame.open_level(0)?;
        let _budget = s.frame.share_budget();
        s.frame.charge(end.saturating_sub(first) as usize)?;
        (first..end)
            .map(|index| T::read(s, index, index + 1).map_err(|error| error.in_list(index - first)))
            .collect()
    }
}

/// A `Variadic<Local>` for a callback that mostly gets one value at most, and then allocates nothing.
#[doc(hidden)]
#[derive(Debug)]
pub enum Rest<'s> {
    One(Local<'s>),
    Other(Vec<Local<'s>>),
}

impl<'s> Deref for Rest<'s> {
    type Target = [Local<'s>];

    #[inline]
    fn deref(&self) -> &[Local<'s>] {
        match self {
            Rest::One(value) => std::slice::from_ref(value),
            Rest::Other(values) => values,
        }
    }
}

impl Read for Rest<'_> {
    type At<'s> = Rest<'s>;
    const IS_REST: bool = true;

    fn lua_type(api: &mut Api) -> LuaType {
        <Variadic<Local> as Read>::lua_type(api)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read<'s>(s: &mut Scope<'s>, first: u32, end: u32) -> Result<Rest<'s>> {
        match end.saturating_sub(first) {
            0 => s.frame.charge(0).map(|()| Rest::Other(Vec::new())),
            1 => s.frame.charge(1).and_then(|()| <Local>::read(s, first, end)).map(Rest::One),
            _ => <Variadic<Local>>::read(s, first, end).map(|values| Rest::Other(values.0)),
        }
    }
}

mod sealed {
    use super::*;

    pub trait PushAll: Sized {
        /// How many values it is, if the type tells.
        const COUNT: Option<u16> = None;

        /// The fast path, for when all the values are scalars.
        #[inline(always)]
        fn write_scalars(_this: &Self, _arguments: &mut Arguments<'_>) -> Option<()> {
            None
        }

        /// As [`ToLua::__answer`].
        fn answer(this: Self, _call: &mut Shortcut<'_>) -> Option<Self> {
            Some(this)
        }

        fn lua_types(api: &mut Api) -> Vec<LuaType>;

        /// `[-0, +?, e]` On failure it may have pushed some.
        fn push_all(this: Self, frame: &mut Frame<'_>) -> Result<()>;
    }

    pub trait ReadAll {
        type At<'s>;
        /// How many values it reads before any variadic part.
        const FIXED: u32;
        /// How many values it reads, unless it takes all.
        const EXACT: Option<u32>;

        /// The fast path, for when all the values are scalars. With `None`, `read_all` decides.
        fn read_scalars<'s>(results: Results<'_>) -> Option<Self::At<'s>>;

        /// The slots of the fixed values must exist, even those past `end`.
        fn read_all<'s>(s: &mut Scope<'s>, first: u32, end: u32) -> Result<Self::At<'s>>;
    }
}
pub(crate) use sealed::ReadAll;

/// A list of values for Lua: one [`ToLua`] value, a [`Variadic`], or a tuple of these, which may be
/// empty. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be converted to Lua values",
    note = "use a `ToLua` value, a tuple of them, or `()`"
)]
pub trait ToLuaMulti: PushAll {}

impl<T: PushAll> ToLuaMulti for T {}

/// A list of values from Lua: one [`FromSlot`](super::FromSlot) value, a [`Variadic`], or a tuple
/// of these, which may be empty. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from Lua values",
    note = "use a `FromLua` type, a tuple of them, or `()`",
    note = "to ignore a call's results, use its `run` form: `run_function`, `run_global`, `run_method` or `run`"
)]
pub trait FromLuaMulti<'s>: ReadAll<At<'s> = Self> + Sized {}

#[diagnostic::do_not_recommend]
impl<'s, T: ReadAll<At<'s> = T>> FromLuaMulti<'s> for T {}

impl<T: ToLua> PushAll for T {
    const COUNT: Option<u16> = Some(1);

    #[inline(always)]
    fn write_scalars(this: &Self, arguments: &mut Arguments<'_>) -> Option<()> {
        if let Peek::Scalar(scalar) = T::__peek(this) { arguments.write(scalar) } else { None }
    }

    #[inline(always)]
    fn answer(this: Self, call: &mut Shortcut<'_>) -> Option<Self> {
        T::__answer(this, call)
    }

    fn lua_types(api: &mut Api) -> Vec<LuaType> {
        vec![T::lua_type(api)]
    }

    #[inline(always)]
    fn push_all(this: Self, frame: &mut Frame<'_>) -> Result<()> {
        frame.push(this)
    }
}

impl<T: ToLua> PushAll for Variadic<T> {
    fn lua_types(api: &mut Api) -> Vec<LuaType> {
        vec![T::lua_type(api).variadic()]
    }

    fn push_all(this: Self, frame: &mut Frame<'_>) -> Result<()> {
        frame.ensure(u32::try_from(this.len()).unwrap_or(u32::MAX))?;
        frame.spend(this.len());
        this.into_iter().try_for_each(|value| frame.push(value))
    }
}

impl<T: Read> ReadAll for T {
    type At<'s> = T::At<'s>;
    const FIXED: u32 = !T::IS_REST as u32;
    const EXACT: Option<u32> = if T::IS_REST { None } else { Some(1) };

    #[inline(always)]
    fn read_scalars<'s>(results: Results<'_>) -> Option<Self::At<'s>> {
        T::from_scalar(results.scalar(0)?)
    }

    #[inline(always)]
    fn read_all<'s>(s: &mut Scope<'s>, first: u32, end: u32) -> Result<Self::At<'s>> {
        T::read(s, first, end).map_err(|error| error.in_list(0))
    }
}

/// Calls a macro for each length of tuple, with each element's type, two spare names and position.
macro_rules! for_each_tuple {
    ($apply:ident) => {
        $crate::convert::for_each_tuple!($apply []
            (A MA a 0) (B MB b 1) (C MC c 2) (D MD d 3) (E ME e 4) (G MG g 5)
            (H MH h 6) (I MI i 7) (J MJ j 8) (K MK k 9) (L ML l 10) (M MM m 11));
    };
    ($apply:ident [$($done:tt)*]) => {
        $apply!($($done)*);
    };
    ($apply:ident [$($done:tt)*] $next:tt $($rest:tt)*) => {
        $apply!($($done)*);
        $crate::convert::for_each_tuple!($apply [$($done)* $next] $($rest)*);
    };
}
pub(crate) use for_each_tuple;

/// As `?`, for the value at `$at` of a list. In a tuple's code, this compiles much faster than
/// `map_err` with a closure.
macro_rules! item {
    ($result:expr, $at:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error.in_list($at)),
        }
    };
}
pub(crate) use item;

macro_rules! tuple {
    ($(($T:ident $Marker:ident $value:ident $at:tt))*) => {
        #[allow(unused_variables, reason = "the empty tuple uses none")]
        impl<$($T: PushAll),*> PushAll for ($($T,)*) {
            const COUNT: Option<u16> = total(&[$($T::COUNT),*]);

            #[inline(always)]
            fn write_scalars(this: &Self, arguments: &mut Arguments<'_>) -> Option<()> {
                $($T::write_scalars(&this.$at, arguments)?;)*
                Some(())
            }

            fn lua_types(api: &mut Api) -> Vec<LuaType> {
                <[Vec<LuaType>]>::concat(&[$($T::lua_types(api)),*])
            }

            #[inline(always)]
            fn push_all(this: Self, frame: &mut Frame<'_>) -> Result<()> {
                $($T::push_all(this.$at, frame)?;)*
                Ok(())
            }
        }

        #[allow(unused_variables, reason = "the empty tuple uses none")]
        impl<$($T: Read),*> ReadAll for ($($T,)*) {
            type At<'s> = ($($T::At<'s>,)*);
            const FIXED: u32 = count_fixed(&[$($T::IS_REST),*]);
            const EXACT: Option<u32> = if false $(|| $T::IS_REST)* { None } else { Some(Self::FIXED) };

            #[inline(always)]
            fn read_scalars<'s>(results: Results<'_>) -> Option<Self::At<'s>> {
                Some(($($T::from_scalar(results.scalar($at)?)?,)*))
            }

            #[inline(always)]
            fn read_all<'s>(s: &mut Scope<'s>, first: u32, end: u32) -> Result<Self::At<'s>> {
                Ok(($(item!($T::read(s, first + $at, end), $at),)*))
            }
        }
    };
}
for_each_tuple!(tuple);

const fn total(counts: &[Option<u16>]) -> Option<u16> {
    match counts {
        [] => Some(0),
        [first, rest @ ..] => match (*first, total(rest)) {
            (Some(first), Some(rest)) => first.checked_add(rest),
            _ => None,
        },
    }
}

/// How many of a list's parts come before the variadic one.
pub(crate) const fn count_fixed(is_rest: &[bool]) -> u32 {
    let mut count = 0;
    while count < is_rest.len() && !is_rest[count] {
        count += 1;
    }
    assert!(count + 1 >= is_rest.len(), "a `Variadic` has to come last");
    count as u32
}

impl Frame<'_> {
    /// `[-0, +?, e]`
    #[inline(always)]
    pub(crate) fn push_all<T: PushAll>(&mut self, values: T) -> Result<()> {
        T::push_all(values, self)
    }

    /// Pushes `nil` until there are `count` values.
    #[inline(always)]
    pub(crate) fn pad(&mut self, count: u32) -> Result<()> {
        if count == 0 || self.has_slot(count - 1) {
            Ok(())
        } else {
            self.on_copy(|frame| frame.pad_slowly(count))
        }
    }

    #[cold]
    fn pad_slowly(&mut self, count: u32) -> Result<()> {
        (self.top()..count).try_for_each(|_| self.push_scalar(Scalar::Nil))
    }
}

impl<'s> Scope<'s> {
    /// Reads the values from slot `start` on as the results of a call, and pops them.
    #[inline(never)]
    pub(crate) fn take_results<R: FromLuaMulti<'s>>(&mut self, start: u32) -> Result<R> {
        self.restoring_top_to(start, |s| s.read_results(start))
    }

    /// Reads the values from slot `first` to the top as the results of a call.
    #[inline(always)]
    pub(crate) fn read_results<R: FromLuaMulti<'s>>(&mut self, first: u32) -> Result<R> {
        let end = self.frame.top();
        self.frame.pad(first + R::FIXED)?;
        R::read_all(self, first, end).map_err(crate::Error::in_results)
    }
}
