//! The engine's value types: [`Variant`](crate::engine::Variant), [`VariantMap`](crate::engine::VariantMap), [`StringHash`], [`VectorBuffer`],
//! [`Vector2`], [`Vector3`] and [`Quaternion`].
//!
//! The host can give any of these to scripts at once. Installing lets scripts make their own.
//!
//! ```
//! use lua_safe::{Lua, engine::{Vector3, value_classes}};
//!
//! let mut lua = Lua::new()?;
//! let s = &mut *lua.scope();
//! let globals = s.globals()?;
//! value_classes::install(s, globals)?;
//! let turned: Vector3 = s.eval("return Quaternion(0, 90, 0) * Vector3.FORWARD")?;
//! assert!(turned.abs_diff_eq(Vector3::X, 1e-6));
//! # Ok::<(), lua_safe::Error>(())
//! ```

use super::buffer::{Binary, VectorBuffer};
use super::classes::{ValueClass, ValueClasses};
use super::common::BYTES_PER_UNIT;
use super::content::{Entries, Form};
use super::hash::StringHash;
use super::math::{Quaternion, Vector2, Vector3};
use super::{buffer_class, decode, snapshot, variant_class};
use crate::{Handle, Local, Result, Scope, Table, UserData};

/// Puts the seven classes into the globals or into a mod's environment. No script can change a
/// class, so any number of environments can have them.
pub fn install(s: &mut Scope<'_>, environment: impl Handle<Kind = Table>) -> Result<()> {
    snapshot::add_codecs(s)?;
    s.register_class_in::<StringHash>(environment)?;
    s.register_class_in::<Vector2>(environment)?;
    s.register_class_in::<Vector3>(environment)?;
    s.register_class_in::<Quaternion>(environment)?;
    s.register_class_in::<Form>(environment)?;
    s.register_class_in::<Entries>(environment)?;
    s.register_class_in::<VectorBuffer>(environment)
}

/// Makes `T` a value class. A variant then holds a copy of such an object, under the name of
/// its class, and has `Get<Class>`; a buffer has `Write<Class>` and `Read<Class>`; and it is
/// saved as an attribute and in snapshots. Fails if another type has the name.
///
/// This does not [register](Scope::register_class) the class, and adding it again does nothing.
pub fn add<T: UserData + Binary + Clone + Send>(s: &mut Scope<'_>) -> Result<()> {
    let class = ValueClass::of::<T>();
    if !ValueClasses::has(s, class)? {
        let name = T::NAME;
        s.scope().class::<T>()?;
        s.add_method::<Form, _>(&format!("Get{name}"), variant_class::get_value::<T>)?;
        s.add_method::<VectorBuffer, _>(&format!("Write{name}"), buffer_class::write_value::<T>)?;
        s.add_method::<VectorBuffer, _>(&format!("Read{name}"), buffer_class::read_value::<T>)?;
        snapshot::add_codec(s, class)?;
        ValueClasses::add(s, class);
    }
    Ok(())
}

/// Whether `value` is an object of one of the engine's value types, or of a value class.
pub(in crate::engine) fn is_value(s: &Scope<'_>, value: Local<'_>) -> Result<bool> {
    let is_own = matches!(s.class_name(value)?, Some("Variant" | "VariantMap" | "VectorBuffer"));
    Ok(is_own || ValueClasses::of_object(s, value)?.is_some())
}

/// The name of a value's class and the value's bytes, if that is a value class or `StringHash`.
pub(in crate::engine) fn encode(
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

/// Makes a value from what [`encode`] gave. Fails if this state has no such value
/// class, or the bytes are not exactly one of its values.
pub(in crate::engine) fn decode<'s>(
    s: &mut Scope<'s>,
    class: &str,
    bytes: &[u8],
) -> Result<Local<'s>> {
    s.charge(bytes.len() / BYTES_PER_UNIT)?;
    s.escape(|s| decode::value(s, class.as_bytes(), bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_encoded_and_decoded_by_the_name_of_its_class() -> Result<()> {
        let mut lua = crate::Lua::new()?;
        let s = &mut *lua.scope();
        let (hash, buffer) = (s.create(StringHash::from(7))?, s.create(VectorBuffer::new())?);
        assert_eq!(encode(s, buffer)?, None);
        assert_eq!(encode(s, hash)?, Some(("StringHash", vec![7, 0, 0, 0])));
        let back = decode(s, "StringHash", &[9, 0, 0, 0])?;
        assert_eq!(s.read::<StringHash>(back)?.value(), 9);
        for (size, says) in [(3, "damaged data in a StringHash"), (5, "left over")] {
            let error = decode(s, "StringHash", &[0; 5][..size]).unwrap_err();
            assert!(error.to_string().contains(says), "{error}");
        }
        Ok(())
    }
}
