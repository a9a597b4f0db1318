//! Objects that the host and scripts own together.

use super::class::UserData;
use super::describe::class_type;
use crate::api::{Api, LuaType};
use crate::raw::{HostValue, Plain, Share};
use crate::{Error, FromLua, Local, Object, Result, Scope, ToLua};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Mutex, RwLock};

fn share<'s, S: Share<Value: UserData>>(pointer: S, s: &mut Scope<'s>) -> Result<Local<'s>> {
    s.hosted::<S::Value, S, _>(pointer.address(), |_| HostValue::shared(pointer))
}

fn pointer_of<'s, S: Share<Value: UserData>>(
    value: Local<'s>,
    s: &mut Scope<'s>,
    how: &str,
) -> Result<S> {
    let value: Local<Object<S::Value>> = s.read(value)?;
    let object = s.instance(value)?;
    s.check_alive(object)?;
    s.anchor_again(object)?;
    object.handle(&s.frame).ok_or_else(|| {
        let name = <S::Value as UserData>::NAME;
        Error::mismatch(
            format_args!("an object of class {name} that the host has shared {how}"),
            "one that it has not",
        )
    })
}

macro_rules! pointers {
    ($($Pointer:ty: [$($bounds:tt)*] $how:literal, $wrap:expr, $unwrap:expr;)*) => {$(
        /// The same object each time, for as long as Lua has it.
        impl<T: UserData $($bounds)*> ToLua for $Pointer {
            fn lua_type(api: &mut Api) -> LuaType {
                class_type::<T>(api)
            }

            fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
                share($wrap(self), s)
            }
        }

        impl<T: UserData $($bounds)*> ToLua for &$Pointer {
            fn lua_type(api: &mut Api) -> LuaType {
                class_type::<T>(api)
            }

            fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
                <$Pointer>::clone(self).to_lua(s)
            }
        }

        impl<T: UserData $($bounds)*> FromLua for $Pointer {
            fn lua_type(api: &mut Api) -> LuaType {
                class_type::<T>(api)
            }

            fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
                pointer_of(value, s, $how).map($unwrap)
            }
        }
    )*};
}
pointers! {
    Arc<T>: [+ Send + Sync] "in an `Arc`", Plain, |plain: Plain<T>| plain.0;
    Arc<Mutex<T>>: [+ Send] "in a `Mutex`", std::convert::identity, std::convert::identity;
    Arc<RwLock<T>>: [+ Send + Sync] "in an `RwLock`", std::convert::identity, std::convert::identity;
    Rc<RefCell<T>>: [] "in a `RefCell`", std::convert::identity, std::convert::identity;
}
