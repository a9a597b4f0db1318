//! Objects as parameters of callbacks: `&T`, `&mut T`, their `Option`s, and [`Taken`].

use super::members::class_named;
use super::private::is_class;
use super::values::{Referent, Taken};
use crate::api::{Api, LuaType};
use crate::borrow::{before_read, before_write};
use crate::callback::{AsObject, Hold};
use crate::raw::{Claim, Place, Scalar, Shortcut};
use crate::{Ref, RefMut, Result, Scope, Type};
use std::any::TypeId;

#[inline(always)]
fn hold_object<'s, T: 'static>(s: &mut Scope<'s>, index: u32, write: bool) -> Result<Claim<'s>> {
    let claim = s.claim_slot::<T>(index, write)?;
    if write && claim.object().needs_write_hooks() {
        before_write(s, claim.object())?;
    } else if !write && claim.object().needs_read_hooks() {
        before_read(s, claim.object())?;
    }
    Ok(claim)
}

macro_rules! references {
    ($([$($mutable:ident)?] $write:literal $get:ident $Ref:ident $plain:ident),*) => {$(
        impl<T: Referent> Hold<AsObject> for &$($mutable)? T {
            type Held<'s> = Claim<'s>;
            type Early<'a> = ();
            type Item<'a> = &'a $($mutable)? T;
            const BORROWS: bool = true;
            const WRITES: bool = $write;

            fn lua_type(api: &mut Api) -> LuaType {
                T::lua_type(api)
            }

            #[inline]
            fn fits(s: &mut Scope<'_>, index: u32, _: u32) -> bool {
                is_class::<T::Value>(&s.frame, Place::Slot(index))
            }

            #[inline(always)]
            fn hold<'s>(s: &mut Scope<'s>, index: u32) -> Result<Claim<'s>> {
                hold_object::<T::Value>(s, index, $write)
            }

            #[inline(always)]
            fn read<'a>(_: &mut Scope<'a>, _: u32) -> Result<Self::Early<'a>> {
                Ok(())
            }

            #[inline(always)]
            fn claim<'h, 's>(held: &'h mut Self::Held<'s>) -> Option<&'h mut Claim<'s>> {
                Some(held)
            }

            #[inline(always)]
            fn item<'a>(held: &'a mut Claim<'_>, _: (), _: &mut Scope<'a>) -> Result<Self::Item<'a>> {
                Ok(T::$get(held.$get()))
            }

            type Plain<'s> = $Ref<'s, T::Value>;

            fn can_be_plain() -> bool {
                true
            }

            #[inline(always)]
            fn hold_plain<'s>(call: &Shortcut<'s>, index: u32) -> Option<Self::Plain<'s>> {
                call.instance(index)?.$plain()
            }

            #[inline(always)]
            fn plain_item<'a, 's: 'a>(held: &'a mut Self::Plain<'s>, _: &Shortcut<'s>, _: u32) -> Option<Self::Item<'a>> {
                Some(T::$get(held))
            }
        }

        impl<T: Referent> Hold<AsObject> for Option<&$($mutable)? T> {
            type Held<'s> = Option<Claim<'s>>;
            type Early<'a> = ();
            type Item<'a> = Option<&'a $($mutable)? T>;
            const BORROWS: bool = true;
            const WRITES: bool = $write;

            fn lua_type(api: &mut Api) -> LuaType {
                T::lua_type(api).optional()
            }

            fn fits(s: &mut Scope<'_>, index: u32, _: u32) -> bool {
                let place = Place::Slot(index);
                s.frame.type_of(place) == Type::Nil || is_class::<T::Value>(&s.frame, place)
            }

            #[inline]
            fn hold<'s>(s: &mut Scope<'s>, index: u32) -> Result<Self::Held<'s>> {
                match s.frame.type_of(Place::Slot(index)) {
                    Type::Nil => Ok(None),
                    _ => hold_object::<T::Value>(s, index, $write).map(Some),
                }
            }

            #[inline(always)]
            fn read<'a>(_: &mut Scope<'a>, _: u32) -> Result<Self::Early<'a>> {
                Ok(())
            }

            #[inline(always)]
            fn claim<'h, 's>(held: &'h mut Self::Held<'s>) -> Option<&'h mut Claim<'s>> {
                held.as_mut()
            }

            #[inline(always)]
            fn item<'a>(held: &'a mut Self::Held<'_>, _: (), _: &mut Scope<'a>) -> Result<Self::Item<'a>> {
                Ok(held.as_mut().map(|claim| T::$get(claim.$get())))
            }

            type Plain<'s> = Option<$Ref<'s, T::Value>>;

            fn can_be_plain() -> bool {
                true
            }

            #[inline(always)]
            fn hold_plain<'s>(call: &Shortcut<'s>, index: u32) -> Option<Self::Plain<'s>> {
                match call.scalar(index) {
                    Some(Scalar::Nil) => Some(None),
                    _ => call.instance(index)?.$plain().map(Some),
                }
            }

            #[inline(always)]
            fn plain_item<'a, 's: 'a>(held: &'a mut Self::Plain<'s>, _: &Shortcut<'s>, _: u32) -> Option<Self::Item<'a>> {
                Some(held.as_mut().map(|value| T::$get(value)))
            }
        }
    )*};
}

references!([] false get Ref plain_ref, [mut] true get_mut RefMut plain_mut);

/// It is borrowed like the others first, so that a call that cannot be made takes nothing.
impl<T: 'static> Hold<AsObject> for Taken<T> {
    type Held<'s> = Option<Claim<'s>>;
    type Early<'a> = ();
    type Item<'a> = Taken<T>;
    const BORROWS: bool = true;

    fn lua_type(api: &mut Api) -> LuaType {
        class_named::<T>(api)
    }

    fn fits(s: &mut Scope<'_>, index: u32, _: u32) -> bool {
        is_class::<T>(&s.frame, Place::Slot(index))
    }

    fn hold<'s>(s: &mut Scope<'s>, index: u32) -> Result<Self::Held<'s>> {
        let claim = s.claim_slot::<T>(index, true)?;
        claim.object().check_takeable(TypeId::of::<T>())?;
        Ok(Some(claim))
    }

    fn read<'a>(_: &mut Scope<'a>, _: u32) -> Result<Self::Early<'a>> {
        Ok(())
    }

    fn claim<'h, 's>(held: &'h mut Self::Held<'s>) -> Option<&'h mut Claim<'s>> {
        held.as_mut()
    }

    fn item<'a>(held: &'a mut Self::Held<'_>, _: (), s: &mut Scope<'a>) -> Result<Taken<T>> {
        let object = held.take().expect("an item is made once").object();
        s.take_instance(object).map(Taken)
    }

    type Plain<'s> = ();

    fn can_be_plain() -> bool {
        false
    }

    fn hold_plain<'s>(_: &Shortcut<'s>, _: u32) -> Option<Self::Plain<'s>> {
        None
    }

    fn plain_item<'a, 's: 'a>(_: &'a mut (), _: &Shortcut<'s>, _: u32) -> Option<Self::Item<'a>> {
        None
    }
}
