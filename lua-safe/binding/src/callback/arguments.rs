//! From a callback's frame to its parameters.
//!
//! This takes steps, so that a parameter can be a reference into something that is held for just
//! the length of the call:
//!
//! 1. each parameter that is an object *holds* it, without a borrow yet;
//! 2. each other one is *read*, which may copy from those same objects, or run scripts;
//! 3. all that is held is borrowed;
//! 4. each *item* is made, which no longer fails for want of a borrow.
//!
//! An argument is *plain* if it takes no frame and runs no script: a scalar, a borrowed string, or
//! an object that owns its value. A call with nothing else can take a [`Shortcut`].

use crate::api::{Api, LuaType};
use crate::borrow::{acquire, after_read, after_write, wait};
use crate::convert::{Read, count_fixed, for_each_tuple, item};
use crate::raw::{Claim, Exit, Fit, Place, Scalar, Shortcut};
use crate::{Error, Result, Scope};

mod sealed {
    use super::*;

    pub trait Hold<Marker> {
        type Held<'s>;
        type Early<'a>;
        /// The implementing type with its lifetime replaced.
        type Item<'a>;
        const IS_REST: bool = false;
        const BORROWS: bool = false;
        const WRITES: bool = false;

        fn lua_type(api: &mut Api) -> LuaType;
        /// Whether argument `index` of `count` is one that this takes. It may be past the top.
        fn fits(s: &mut Scope<'_>, index: u32, count: u32) -> bool;
        /// Whether it is a number, and this takes some numbers.
        fn fits_but_for_range(_s: &Scope<'_>, _index: u32, _count: u32) -> bool {
            false
        }
        fn hold<'s>(s: &mut Scope<'s>, index: u32) -> Result<Self::Held<'s>>;
        fn read<'a>(s: &mut Scope<'a>, index: u32) -> Result<Self::Early<'a>>;
        fn claim<'h, 's>(held: &'h mut Self::Held<'s>) -> Option<&'h mut Claim<'s>>;
        fn item<'a>(
            held: &'a mut Self::Held<'_>,
            early: Self::Early<'a>,
            s: &mut Scope<'a>,
        ) -> Result<Self::Item<'a>>;

        type Plain<'s>;
        fn can_be_plain() -> bool;
        fn hold_plain<'s>(call: &Shortcut<'s>, index: u32) -> Option<Self::Plain<'s>>;
        fn plain_item<'a, 's: 'a>(
            held: &'a mut Self::Plain<'s>,
            call: &Shortcut<'s>,
            index: u32,
        ) -> Option<Self::Item<'a>>;
    }

    pub trait HoldAll<Markers> {
        type Held<'s>;
        type Items<'a>;
        const IS_EMPTY: bool;

        fn lua_types(api: &mut Api) -> Vec<LuaType>;
        fn fit(s: &mut Scope<'_>, count: u32) -> Fit;
        /// Whether parameter `index` takes its argument.
        fn fits_one(s: &mut Scope<'_>, index: u32) -> bool;
        fn hold_all<'s>(s: &mut Scope<'s>) -> Result<Self::Held<'s>>;
        fn items<'a>(held: &'a mut Self::Held<'_>, s: &mut Scope<'a>) -> Result<Self::Items<'a>>;
        /// Comes after the call, when nothing is held any more.
        fn finish(s: &mut Scope<'_>, outcome: Result<Exit>) -> Result<Exit>;

        type Plain<'s>;
        fn can_be_plain() -> bool;
        fn hold_plain<'s>(call: &Shortcut<'s>) -> Option<Self::Plain<'s>>;
        fn plain_items<'a, 's: 'a>(
            held: &'a mut Self::Plain<'s>,
            call: &Shortcut<'s>,
        ) -> Option<Self::Items<'a>>;
    }

    #[derive(Debug)]
    pub enum ByValue {}
    #[derive(Debug)]
    pub enum AsObject {}
}
pub(crate) use sealed::{AsObject, Hold, HoldAll};

/// A type that a callback can have as a parameter. `Marker` is always inferred. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a callback",
    note = "a parameter is a `FromLua` type, `&str`, `&[u8]`, a `Local`, or a reference to a class",
    note = "take other values by value: `String`, `Vec<T>`; a table is a `Local<Table>`"
)]
pub trait Argument<Marker>: Hold<Marker> {}

#[diagnostic::do_not_recommend]
impl<Marker, T: Hold<Marker>> Argument<Marker> for T {}

impl<T: Read> Hold<sealed::ByValue> for T {
    type Held<'s> = ();
    type Early<'a> = T::At<'a>;
    type Item<'a> = T::At<'a>;
    const IS_REST: bool = T::IS_REST;

    fn lua_type(api: &mut Api) -> LuaType {
        T::lua_type(api)
    }

    #[inline]
    fn fits(s: &mut Scope<'_>, index: u32, count: u32) -> bool {
        T::fits(&s.frame, Place::Slot(index)).unwrap_or_else(|| {
            let mut s = s.scope();
            s.frame.pad(index + 1).is_ok() && T::read(&mut s.scope(), index, count).is_ok()
        })
    }

    #[inline]
    fn fits_but_for_range(s: &Scope<'_>, index: u32, count: u32) -> bool {
        index < count
            && T::from_scalar(Scalar::Number(1.0)).is_some()
            && matches!(s.frame.scalar(Place::Slot(index)), Some(Scalar::Number(_)))
    }

    #[inline(always)]
    fn hold(_: &mut Scope<'_>, _: u32) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn read<'a>(s: &mut Scope<'a>, index: u32) -> Result<T::At<'a>> {
        let end = s.frame.arguments();
        T::read(s, index, end)
    }

    #[inline(always)]
    fn claim<'h, 's>(_: &'h mut Self::Held<'s>) -> Option<&'h mut Claim<'s>> {
        None
    }

    #[inline(always)]
    fn item<'a>(_: &'a mut (), value: T::At<'a>, _: &mut Scope<'a>) -> Result<T::At<'a>> {
        Ok(value)
    }

    type Plain<'s> = ();

    fn can_be_plain() -> bool {
        T::can_be_plain()
    }

    #[inline(always)]
    fn hold_plain<'s>(_: &Shortcut<'s>, _: u32) -> Option<Self::Plain<'s>> {
        Some(())
    }

    #[inline(always)]
    fn plain_item<'a, 's: 'a>(
        _: &'a mut (),
        call: &Shortcut<'s>,
        index: u32,
    ) -> Option<Self::Item<'a>> {
        T::read_plain(call, index)
    }
}

/// An item of a collection is borrowed as a clone if it would keep another argument out.
#[cold]
fn borrow_together<'s>(s: &mut Scope<'_>, claims: &mut [Option<&mut Claim<'s>>]) -> Result<()> {
    let objects: Vec<_> = claims.iter().flatten().map(|claim| claim.object()).collect();
    for (at, claim) in (0..).zip(&mut *claims) {
        let Some(claim) = claim.as_mut().filter(|claim| claim.is_in_collection()) else { continue };
        if objects.iter().filter(|other| claim.object().shares_value_with(**other)).count() > 1 {
            let mut since = None;
            while let Err(refused) = claim.borrow_copy() {
                wait(s, refused, &mut since).map_err(|error| error.in_list(at))?;
            }
        }
    }
    Claim::borrow_together(claims).map_err(|(at, refused)| Error::from(refused).in_list(at as u32))
}

#[inline(always)]
fn lives_elsewhere(claim: Option<&mut Claim<'_>>) -> bool {
    claim.is_some_and(|claim| claim.world().is_some() || claim.is_in_collection())
}

#[inline(always)]
fn finish_write(s: &mut Scope<'_>, index: u32, outcome: Result<Exit>) -> Result<Exit> {
    if !s.frame.peek_instance(Place::Slot(index)).is_some_and(|it| it.needs_write_hooks()) {
        return outcome;
    }
    let settled = after_write(s, index);
    outcome.and_then(|exit| settled.map(|()| exit))
}

#[inline(always)]
fn finish_read(s: &mut Scope<'_>, index: u32, outcome: Result<Exit>) -> Result<Exit> {
    if !s.frame.peek_instance(Place::Slot(index)).is_some_and(|it| it.needs_read_hooks()) {
        return outcome;
    }
    let settled = after_read(s, index);
    outcome.and_then(|exit| settled.map(|()| exit))
}

macro_rules! tuple {
    ($(($T:ident $Marker:ident $value:ident $at:tt))*) => {
        #[allow(unused_variables, reason = "the empty tuple uses none")]
        impl<$($T: Hold<$Marker>, $Marker),*> HoldAll<($($Marker,)*)> for ($($T,)*) {
            type Held<'s> = ($($T::Held<'s>,)*);
            type Items<'a> = ($($T::Item<'a>,)*);
            const IS_EMPTY: bool = <[u32]>::is_empty(&[$($at),*]);

            fn lua_types(api: &mut Api) -> Vec<LuaType> {
                vec![$($T::lua_type(api)),*]
            }

            #[inline]
            fn fit(s: &mut Scope<'_>, count: u32) -> Fit {
                let fixed = const { count_fixed(&[$($T::IS_REST),*]) };
                if count > fixed $(&& !$T::IS_REST)* {
                    return Fit::No;
                }
                #[allow(unused_mut, reason = "the empty tuple always fits")]
                let mut best = Fit::Yes;
                $(if !$T::fits(s, $at, count) {
                    if !$T::fits_but_for_range(s, $at, count) {
                        return if count >= fixed { Fit::OnlyInNumber } else { Fit::No };
                    }
                    best = Fit::OnlyInType;
                })*
                best
            }

            fn fits_one(s: &mut Scope<'_>, index: u32) -> bool {
                true $(&& (index != $at || $T::fits(s, $at, s.frame.arguments())))*
            }

            #[inline(always)]
            fn hold_all<'s>(s: &mut Scope<'s>) -> Result<Self::Held<'s>> {
                s.frame.pad(const { count_fixed(&[$($T::IS_REST),*]) })?;
                Ok(($(item!($T::hold(s, $at), $at),)*))
            }

            #[inline(always)]
            fn items<'a>(held: &'a mut Self::Held<'_>, s: &mut Scope<'a>) -> Result<Self::Items<'a>> {
                $(let $value = item!($T::read(s, $at), $at);)*
                if const { 0 $(+ $T::BORROWS as u32)* > 1 && (false $(|| $T::WRITES)*) }
                    && (false $(|| lives_elsewhere($T::claim(&mut held.$at)))*)
                {
                    borrow_together(s, &mut [$($T::claim(&mut held.$at)),*])?;
                }
                $(if let Some(claim) = $T::claim(&mut held.$at) {
                    item!(acquire(s, claim), $at);
                })*
                Ok(($(item!($T::item(&mut held.$at, $value, s), $at),)*))
            }

            #[inline(always)]
            fn finish(s: &mut Scope<'_>, outcome: Result<Exit>) -> Result<Exit> {
                $(let outcome = if $T::WRITES {
                    finish_write(s, $at, outcome)
                } else if $T::BORROWS {
                    finish_read(s, $at, outcome)
                } else {
                    outcome
                };)*
                outcome
            }

            type Plain<'s> = ($($T::Plain<'s>,)*);

            fn can_be_plain() -> bool {
                true $(&& $T::can_be_plain())*
            }

            #[inline(always)]
            fn hold_plain<'s>(call: &Shortcut<'s>) -> Option<Self::Plain<'s>> {
                Some(($($T::hold_plain(call, $at)?,)*))
            }

            #[inline(always)]
            fn plain_items<'a, 's: 'a>(held: &'a mut Self::Plain<'s>, call: &Shortcut<'s>) -> Option<Self::Items<'a>> {
                Some(($($T::plain_item(&mut held.$at, call, $at)?,)*))
            }
        }
    };
}
for_each_tuple!(tuple);
