//! The values that events carry and buffers hold.

mod buffer;
mod buffer_class;
mod classes;
mod content;
mod decode;
mod encode;
mod hash;
mod map;
mod math;
mod unbox;
pub mod value_classes;
mod variant;
mod variant_class;
mod walk;

pub use buffer::{Binary, VectorBuffer};
pub use hash::StringHash;
pub use map::VariantMap;
pub use variant::Variant;

use crate::api::{Api, LuaType};
use crate::{Local, Result, Scope, ToLua};
use std::marker::PhantomData;

/// What scripts know as `Vector2`.
pub type Vector2 = glam::Vec2;
/// What scripts know as `Vector3`.
pub type Vector3 = glam::Vec3;
/// What scripts know as `Quaternion`.
pub type Quaternion = glam::Quat;

/// How many bytes are copied for one unit of the budget.
const BYTES_PER_UNIT: usize = 16;
/// What making or visiting one variant costs.
const UNITS_PER_VARIANT: usize = 16;

/// The class of an object, or else the type of a value.
fn type_name(s: &Scope<'_>, value: Local<'_>) -> Result<String> {
    match s.class_name(value)? {
        Some(class) => Ok(class.to_owned()),
        None => Ok(s.type_of(value)?.to_string()),
    }
}

/// A value that the description of the API shows as a `T`.
struct Described<'s, T>(Local<'s>, PhantomData<T>);

impl<'s, T> Described<'s, T> {
    fn new(value: Local<'s>) -> Self {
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
