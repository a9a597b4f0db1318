//! Values that become objects, and objects that become values again.

use super::access::{clone_of, is_class};
use super::class::UserData;
use super::describe::class_type;
use super::members::class_named;
use crate::api::{Api, LuaType};
use crate::handle::sealed;
use crate::raw::{ClassInfo, Frame, Place, Shortcut, wrapped, wrapped_mut};
use crate::{FromLua, Kind, Local, NotSend, Object, Result, Scope, ToLua};

/// What a parameter can be a reference to.
#[diagnostic::on_unimplemented(
    message = "a callback cannot take a reference to `{Self}`, which is not a class",
    note = "take it by value; for text take `&str`, and for a class of a foreign type `&Object<T>`"
)]
pub trait Referent: 'static {
    /// What the object holds.
    type Value: 'static;

    fn lua_type(api: &mut Api) -> LuaType;
    fn get(value: &Self::Value) -> &Self;
    fn get_mut(value: &mut Self::Value) -> &mut Self;
}

impl<T: UserData> Referent for T {
    type Value = T;

    fn lua_type(api: &mut Api) -> LuaType {
        class_type::<T>(api)
    }

    #[inline(always)]
    fn get(value: &T) -> &T {
        value
    }

    #[inline(always)]
    fn get_mut(value: &mut T) -> &mut T {
        value
    }
}

impl<T: 'static> Referent for Object<T> {
    type Value = T;

    fn lua_type(api: &mut Api) -> LuaType {
        class_named::<T>(api)
    }

    #[inline(always)]
    fn get(value: &T) -> &Self {
        wrapped(value)
    }

    #[inline(always)]
    fn get_mut(value: &mut T) -> &mut Self {
        wrapped_mut(value)
    }
}

/// A parameter that moves the value out of an object which Lua owns. For scripts the object has
/// then ended. If the call fails before the callback runs, nothing is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Taken<T>(pub T);

impl<T: 'static> Kind for Object<T> {}
impl<T: 'static> sealed::Kind for Object<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        class_named::<T>(api)
    }

    #[inline]
    fn check(frame: &Frame<'_>, place: Place) -> Result<()> {
        if is_class::<T>(frame, place) { Ok(()) } else { Err(frame.not_a::<T>(place)) }
    }
}

/// `[-0, +1, m]`
#[inline(always)]
fn push_as<T: Send + 'static>(class: &ClassInfo, value: T, frame: &mut Frame<'_>) -> Result<()> {
    frame.push_owned(class, value)?;
    frame.note_copy();
    Ok(())
}

/// `[-0, +1, e]`
#[inline]
pub fn push_object<T: UserData + Send>(value: T, frame: &mut Frame<'_>) -> Result<()> {
    push_as(frame.declared::<T>()?, value, frame)
}

/// Gives the value back unless it has answered the call as a new object.
#[inline(always)]
pub fn answer_with_object<T: Send + 'static>(value: T, call: &mut Shortcut<'_>) -> Option<T> {
    call.answer_with_object(value)
}

/// Makes an object that the collector owns.
#[inline]
pub fn create_object<'s, T: UserData + Send>(value: T, s: &mut Scope<'s>) -> Result<Local<'s>> {
    push_object(value, &mut s.frame)?;
    Ok(s.pin_top())
}

impl<'s> Scope<'s> {
    /// Moves a value into a new object. This and [`Api::class_type`] are what a [`ToLua`] is made of,
    /// for a class that cannot use [`object_conversions!`](crate::object_conversions) because it has
    /// a [`FromLua`] of its own.
    #[inline]
    pub fn create_object<T: UserData + Send>(&mut self, value: T) -> Result<Local<'s>> {
        create_object(value, self)
    }
}

impl Api {
    /// The type of the objects of `T`. Its class is described if it is not yet.
    pub fn class_type<T: UserData>(&mut self) -> LuaType {
        class_type::<T>(self)
    }
}

impl<T: Send + 'static> ToLua for Object<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        class_named::<T>(api)
    }

    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.create(self)
    }

    #[inline]
    fn __push(this: Self, frame: &mut Frame<'_>) -> Result<()> {
        push_as(frame.known::<T>()?, this.0, frame)
    }

    #[inline(always)]
    fn __answer(this: Self, call: &mut Shortcut<'_>) -> Option<Self> {
        call.answer_with_object(this.0).map(Object)
    }
}

impl<T: Clone + 'static> FromLua for Object<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        class_named::<T>(api)
    }

    #[inline]
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        clone_of(value, s).map(Object)
    }

    #[inline(always)]
    fn __fits(frame: &Frame<'_>, place: Place) -> Option<bool> {
        Some(is_class::<T>(frame, place))
    }
}

/// An object whose value is not `Send`, for a [`LocalLua`](crate::LocalLua).
impl<T: UserData> ToLua for NotSend<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        class_type::<T>(api)
    }

    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        let class = s.frame.declared::<T>()?;
        s.frame.push_bound(class, self.0)?;
        s.frame.note_copy();
        Ok(s.pin_top())
    }
}

/// Implements [`ToLua`] and [`FromLua`] for a type that implements [`UserData`] by hand.
///
/// A value goes into Lua as a new object if the type is `Send`, and comes back as a clone if it is
/// `Clone`. A generic type is written as `object_conversions!([T: Send + 'static] Pool<T>)`.
#[macro_export]
macro_rules! object_conversions {
    ([$($generics:tt)*] $Type:ty $(where $($bounds:tt)*)?) => {
        // With a lifetime in it, a bound that does not hold leaves the implementation out.
        impl<$($generics)*> $crate::ToLua for $Type
        where
            for<'__any> $Type: $crate::UserData + ::core::marker::Send,
            $($($bounds)*)?
        {
            fn lua_type(api: &mut $crate::api::Api) -> $crate::api::LuaType {
                $crate::__private::class_type::<Self>(api)
            }

            #[inline]
            fn to_lua<'__s>(self, s: &mut $crate::Scope<'__s>) -> $crate::Result<$crate::Local<'__s>> {
                $crate::__private::create_object(self, s)
            }

            #[inline]
            fn __push(this: Self, frame: &mut $crate::__private::Frame<'_>) -> $crate::Result<()> {
                $crate::__private::push_object(this, frame)
            }

            #[inline(always)]
            fn __answer(this: Self, call: &mut $crate::__private::Shortcut<'_>) -> ::core::option::Option<Self> {
                $crate::__private::answer_with_object(this, call)
            }
        }

        impl<$($generics)*> $crate::__private::live::Heap for $Type
        where
            for<'__any> $Type: $crate::UserData,
            $($($bounds)*)?
        {
            fn walk(this: &Self, walk: &mut $crate::__private::live::Walk) {
                $crate::__private::live::walk_class(this, walk)
            }

            fn keep_room(copy: &mut Self, original: &Self) {
                $crate::__private::live::keep_room_of_class(copy, original)
            }
        }

        impl<$($generics)*> $crate::object::Live for $Type
        where
            for<'__any> $Type: $crate::UserData + ::core::clone::Clone + ::core::marker::Send,
            $($($bounds)*)?
        {
            fn shape() -> &'static $crate::__private::live::Shape {
                $crate::__private::live::class_shape::<Self>()
            }
        }

        impl<$($generics)*> $crate::FromLua for $Type
        where
            for<'__any> $Type: $crate::UserData + ::core::clone::Clone,
            $($($bounds)*)?
        {
            fn lua_type(api: &mut $crate::api::Api) -> $crate::api::LuaType {
                $crate::__private::class_type::<Self>(api)
            }

            #[inline]
            fn from_lua<'__s>(value: $crate::Local<'__s>, s: &mut $crate::Scope<'__s>) -> $crate::Result<Self> {
                $crate::__private::clone_of(value, s)
            }

            #[inline]
            fn __fits(
                frame: &$crate::__private::Frame<'_>,
                place: $crate::__private::Place,
            ) -> ::core::option::Option<bool> {
                ::core::option::Option::Some($crate::__private::is_class::<Self>(frame, place))
            }
        }
    };
    ($Type:ty) => {
        $crate::object_conversions!([] $Type);
    };
}
