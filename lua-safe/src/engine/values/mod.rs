//! The values that events carry and buffers hold.

mod buffer;
mod buffer_class;
mod classes;
mod content;
mod decode;
mod encode;
mod hash;
mod map;
mod quaternion;
mod unbox;
mod variant;
mod variant_class;
mod vector;
mod walk;

pub use buffer::{Binary, VectorBuffer};
pub use hash::StringHash;
pub use map::VariantMap;
pub use variant::Variant;

use crate::api::{Api, LuaType};
use crate::object::UserData;
use crate::{Handle, Local, Result, Scope, Table, ToLua};
use classes::{ValueClass, ValueClasses};
use content::Form;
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

/// The engine's value types: [`Variant`], [`VariantMap`], [`StringHash`], [`VectorBuffer`],
/// [`Vector2`], [`Vector3`] and [`Quaternion`].
///
/// The host can give any of these to scripts at once. Installing lets scripts make their own.
///
/// ```
/// use lua_safe::{Lua, engine::{Variants, Vector3}};
///
/// let mut lua = Lua::new()?;
/// let s = &mut *lua.scope();
/// let globals = s.globals()?;
/// Variants::install(s, globals)?;
/// let turned: Vector3 = s.eval("return Quaternion(0, 90, 0) * Vector3.FORWARD")?;
/// assert!(turned.abs_diff_eq(Vector3::X, 1e-6));
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Debug)]
pub enum Variants {}

impl Variants {
    /// Puts the seven classes into the globals or into a mod's environment. No script can change a
    /// class, so any number of environments can have them.
    pub fn install(s: &mut Scope<'_>, env: impl Handle<Kind = Table>) -> Result<()> {
        s.register_class_in::<StringHash>(env)?;
        s.register_class_in::<Vector2>(env)?;
        s.register_class_in::<Vector3>(env)?;
        s.register_class_in::<Quaternion>(env)?;
        s.register_class_in::<Form>(env)?;
        s.register_class_in::<map::Entries>(env)?;
        s.register_class_in::<VectorBuffer>(env)
    }

    /// Makes `T` a value class. A variant then holds a copy of such an object, under the name of
    /// its class, and has `Get<Class>`; a buffer has `Write<Class>` and `Read<Class>`; and it is
    /// saved as an attribute. Fails if another type has the name.
    ///
    /// This does not [register](Scope::register_class) the class, and adding it again does nothing.
    pub fn add_class<T: UserData + Binary + Clone + Send>(s: &mut Scope<'_>) -> Result<()> {
        let class = ValueClass::of::<T>();
        if !ValueClasses::has(s, class)? {
            let name = T::NAME;
            s.scope().class::<T>()?;
            s.add_method::<Form, _>(&format!("Get{name}"), variant_class::get_value::<T>)?;
            s.add_method::<VectorBuffer, _>(
                &format!("Write{name}"),
                buffer_class::write_value::<T>,
            )?;
            s.add_method::<VectorBuffer, _>(&format!("Read{name}"), buffer_class::read_value::<T>)?;
            ValueClasses::add(s, class);
        }
        Ok(())
    }

    /// The name of a value's class and the value's bytes, if that is a value class or `StringHash`.
    pub fn encode(
        s: &mut Scope<'_>,
        value: impl Handle,
    ) -> Result<Option<(&'static str, Vec<u8>)>> {
        let (s, mut bytes) = (&mut *s.scope(), VectorBuffer::new());
        let value = s.read(value)?;
        let Some(class) = ValueClasses::of_object(s, value)? else { return Ok(None) };
        (class.write)(s, value, &mut bytes)?;
        s.charge(bytes.as_bytes().len() / BYTES_PER_UNIT)?;
        Ok(Some((class.name, bytes.into_bytes())))
    }

    /// Makes a value from what [`encode`](Self::encode) gave. Fails if this state has no such value
    /// class, or the bytes are not exactly one of its values.
    pub fn decode<'s>(s: &mut Scope<'s>, class: &str, bytes: &[u8]) -> Result<Local<'s>> {
        s.charge(bytes.len() / BYTES_PER_UNIT)?;
        s.escape(|s| decode::value(s, class.as_bytes(), bytes))
    }
}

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
