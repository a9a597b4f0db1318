//! What the value classes share: their costs, and how they appear in messages and definitions.

use crate::api::{Api, LuaType};
use crate::{Local, Result, Scope, ToLua};
use std::marker::PhantomData;

/// How many bytes are copied for one unit of the budget.
pub(super) const BYTES_PER_UNIT: usize = 16;
/// What making or visiting one variant costs.
pub(super) const UNITS_PER_VARIANT: usize = 16;

/// The class of an object, or else the type of a value.
pub(super) fn type_name(s: &Scope<'_>, value: Local<'_>) -> Result<String> {
    match s.class_name(value)? {
        Some(class) => Ok(class.to_owned()),
        None => Ok(s.type_of(value)?.to_string()),
    }
}

/// A value that the description of the API shows as a `T`.
pub(super) struct Described<'s, T>(pub(super) Local<'s>, PhantomData<T>);

impl<'s, T> Described<'s, T> {
    pub(super) fn new(value: Local<'s>) -> Self {
        Described(value, PhantomData)
    }
}

impl<T: ToLua> ToLua for Described<'_, T> {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.read(self.0)
    }

    fn lua_type(api: &mut Api) -> LuaType {
        T::lua_type(api)
    }
}
