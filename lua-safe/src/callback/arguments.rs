//! From a callback's frame to its parameters.
//!
//! This takes two steps, so that a parameter can be a reference into something that is held for
//! just the length of the call: first every parameter *holds* what it needs, then each is made.

use crate::api::{Api, LuaType};
use crate::convert::{Read, count_fixed, for_each_tuple};
use crate::{Result, Scope};

mod sealed {
    use super::*;

    pub trait Hold<Marker> {
        type Held<'s>;
        /// The implementing type with its lifetime replaced.
        type Item<'a>;
        const IS_REST: bool = false;

        fn lua_type(_: &mut Api) -> LuaType {
            LuaType::Any
        }

        fn hold<'s>(s: &mut Scope<'s>, index: u32) -> Result<Self::Held<'s>>;
        fn item<'a>(
            held: &'a mut Self::Held<'_>,
            s: &mut Scope<'a>,
            index: u32,
        ) -> Result<Self::Item<'a>>;
    }

    pub trait HoldAll<Markers> {
        type Held<'s>;
        type Items<'a>;

        fn lua_types(api: &mut Api) -> Vec<LuaType>;
        fn hold_all<'s>(s: &mut Scope<'s>) -> Result<Self::Held<'s>>;
        fn items<'a>(held: &'a mut Self::Held<'_>, s: &mut Scope<'a>) -> Result<Self::Items<'a>>;
    }

    #[derive(Debug)]
    pub enum ByValue {}
}
pub(crate) use sealed::{Hold, HoldAll};

/// A type that a callback can have as a parameter. `Marker` is always inferred. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a callback",
    note = "implement or derive `FromLua` for it"
)]
pub trait Argument<Marker>: Hold<Marker> {}

impl<Marker, T: Hold<Marker>> Argument<Marker> for T {}

impl<T: Read> Hold<sealed::ByValue> for T {
    type Held<'s> = ();
    type Item<'a> = T::At<'a>;
    const IS_REST: bool = T::IS_REST;

    fn lua_type(api: &mut Api) -> LuaType {
        T::lua_type(api)
    }

    #[inline(always)]
    fn hold(_: &mut Scope<'_>, _: u32) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn item<'a>(_: &'a mut (), s: &mut Scope<'a>, index: u32) -> Result<T::At<'a>> {
        let end = s.frame.arguments();
        T::read(s, index, end)
    }
}

macro_rules! tuple {
    ($(($T:ident $Marker:ident $value:ident $at:tt))*) => {
        #[allow(unused_variables, reason = "the empty tuple uses none")]
        impl<$($T: Hold<$Marker>, $Marker),*> HoldAll<($($Marker,)*)> for ($($T,)*) {
            type Held<'s> = ($($T::Held<'s>,)*);
            type Items<'a> = ($($T::Item<'a>,)*);

            fn lua_types(api: &mut Api) -> Vec<LuaType> {
                vec![$($T::lua_type(api)),*]
            }

            #[inline(always)]
            fn hold_all<'s>(s: &mut Scope<'s>) -> Result<Self::Held<'s>> {
                s.frame.pad(const { count_fixed(&[$($T::IS_REST),*]) })?;
                Ok(($($T::hold(s, $at).map_err(|error| error.in_list($at))?,)*))
            }

            #[inline(always)]
            fn items<'a>(held: &'a mut Self::Held<'_>, s: &mut Scope<'a>) -> Result<Self::Items<'a>> {
                Ok(($($T::item(&mut held.$at, s, $at).map_err(|error| error.in_list($at))?,)*))
            }
        }
    };
}
for_each_tuple!(tuple);
