//! Reflected values in the host's own callbacks.

use super::build::{Builder, cannot_make};
use super::read;
use crate::bridge::Bridge;
use bevy_reflect::{FromReflect, PartialReflect, Typed};
use lua_safe::{FromLua, Local, Result, Scope, ToLua};

/// A value of a registered `Reflect` type, as a parameter or a result of your own callbacks. It
/// crosses as a copy, in the form that the fields of components have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reflected<T>(pub T);

impl<T: PartialReflect> ToLua for Reflected<T> {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        let registry = s.host::<Bridge>()?.registry.clone();
        read::copy(s, &registry, &self.0)
    }
}

impl<T: FromReflect + Typed> FromLua for Reflected<T> {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let registry = s.host::<Bridge>()?.registry.clone();
        let built = Builder::new(&registry.read()).build(s, value, Some(T::type_info()))?;
        T::take_from_reflect(built).map(Reflected).map_err(|_| cannot_make(T::type_info()))
    }
}
