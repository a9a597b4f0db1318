//! From a variant back to Lua values.

use super::buffer::VectorBuffer;
use super::common::{BYTES_PER_UNIT, UNITS_PER_VARIANT, type_name};
use super::content::{Form, copy_items, items, payload};
use super::hash::StringHash;
use super::walk::{Level, Walk, walk};
use crate::{Error, Local, Nil, Result, Scope, Table, Type};

/// The error of a getter of the wrong type.
#[cold]
pub(super) fn wrong_type(wanted: &str, held: Form) -> Error {
    Error::mismatch(format_args!("a Variant of type {wanted}"), held.type_name())
}

/// The natural Lua value of a variant.
pub(super) fn natural<'s>(s: &mut Scope<'s>, variant: Local<'_>) -> Result<Local<'s>> {
    let (value, level) = begin(s, variant)?;
    if level.is_some() {
        let done = s.create_table()?;
        walk(s, &mut Unboxing { done }, level)?;
    }
    Ok(value)
}

/// As `natural`, but a `Buffer` is a string, which Rust reads as bytes with no array in between.
pub(super) fn for_host<'s>(s: &mut Scope<'s>, variant: Local<'_>) -> Result<Local<'s>> {
    match Form::of(s, variant)? {
        Form::Buffer => payload(s, variant),
        _ => natural(s, variant),
    }
}

/// Leaves the items of a `VariantVector` for later.
fn begin<'s>(s: &mut Scope<'s>, variant: Local<'_>) -> Result<(Local<'s>, Option<Level<'s>>)> {
    let value = match Form::of(s, variant)? {
        Form::None => s.create(Nil),
        Form::Bool(value) => s.create(value),
        form @ (Form::Int(_) | Form::Hash(_) | Form::Float(_) | Form::Double(_)) => {
            s.create(form.number())
        }
        Form::String | Form::VariantMap | Form::Ptr | Form::VoidPtr => payload(s, variant),
        Form::Value(class) => {
            let value = payload(s, variant)?;
            (class.copy)(s, value)
        }
        Form::Buffer => {
            let bytes = bytes(s, variant)?;
            byte_array(s, bytes)
        }
        Form::StringVector => {
            let (strings, count) = items(s, variant)?;
            let array = s.create_table_with_capacity(count, 0)?;
            copy_items(s, strings, array, count)?;
            Ok(array.any())
        }
        Form::VariantVector => {
            let (from, count) = items(s, variant)?;
            let to = s.create_table_with_capacity(count, 0)?;
            return Ok((to.any(), Some(Level { from, to, count })));
        }
    };
    Ok((value?, None))
}

/// Unboxes each item of a `VariantVector`.
struct Unboxing<'s> {
    /// The array that each variant has become, so that a shared one is unboxed once.
    done: Local<'s, Table>,
}

impl Walk for Unboxing<'_> {
    fn visit<'s>(
        &mut self,
        s: &mut Scope<'s>,
        level: Level<'_>,
        index: usize,
    ) -> Result<Option<Level<'s>>> {
        s.charge(UNITS_PER_VARIANT)?;
        let item: Local = s.raw_get(level.from, index)?;
        let (value, inner) = match s.raw_get(self.done, item)? {
            Some(array) => (array, None),
            None => begin(s, item)?,
        };
        if s.type_of(value)? == Type::Table {
            s.raw_set(self.done, item, value)?;
        }
        s.raw_set(level.to, index, value).map(|()| inner)
    }
}

/// An array of the bytes, from 1.
pub(super) fn byte_array<'s>(s: &mut Scope<'s>, bytes: &[u8]) -> Result<Local<'s>> {
    s.charge(bytes.len())?;
    let array = s.create_table_with_capacity(bytes.len(), 0)?;
    bytes.iter().zip(1_usize..).try_for_each(|(byte, index)| s.raw_set(array, index, *byte))?;
    Ok(array.any())
}

/// The payload of a `String` or a `Buffer`.
pub(super) fn bytes<'s>(s: &mut Scope<'s>, variant: Local<'_>) -> Result<&'s [u8]> {
    let string = payload(s, variant)?;
    s.read(string)
}

/// Fails unless the variant is of the type `wanted`. An empty array is every kind of array.
pub(super) fn expect(s: &mut Scope<'_>, variant: Local<'_>, wanted: &str) -> Result<Form> {
    let form = Form::of(s, variant)?;
    let fits = form.type_name() == wanted
        || matches!((form, wanted), (Form::VariantVector, "Buffer" | "StringVector"))
            && items(s, variant)?.1 == 0;
    if fits { Ok(form) } else { Err(wrong_type(wanted, form)) }
}

/// A new buffer with the bytes of a `Buffer`.
pub(super) fn buffer(s: &mut Scope<'_>, variant: Local<'_>) -> Result<VectorBuffer> {
    let Form::Buffer = expect(s, variant, "Buffer")? else { return Ok(VectorBuffer::new()) };
    let bytes = bytes(s, variant)?;
    s.charge(bytes.len() / BYTES_PER_UNIT)?;
    Ok(bytes.to_vec().into())
}

/// The number of a variant, if `fits` accepts it for the type `wanted`.
#[inline]
pub(super) fn number(form: Form, wanted: &str, fits: impl Fn(f64) -> bool) -> Result<f64> {
    form.number().filter(|number| fits(*number)).ok_or_else(|| wrong_number(wanted, form))
}

#[cold]
fn wrong_number(wanted: &str, form: Form) -> Error {
    match form.number() {
        Some(number) => Error::mismatch(
            format_args!("a number that fits the type {wanted}"),
            format_args!("the {} {number:?}", form.type_name()).to_string().trim_end_matches(".0"),
        ),
        None => wrong_type(wanted, form),
    }
}

pub(super) fn fits_int(number: f64) -> bool {
    f64::from(number as i32) == number
}

pub(super) fn fits_uint(number: f64) -> bool {
    f64::from(number as u32) == number
}

pub(super) fn fits_float(number: f64) -> bool {
    (number as f32).is_finite() || !number.is_finite()
}

/// The 32 bits of an integer, signed or not.
pub(super) fn bits(form: Form, wanted: &str) -> Result<u32> {
    number(form, wanted, |n| fits_int(n) || fits_uint(n)).map(|n| n as i64 as u32)
}

/// The object of a `Ptr` or a `VoidPtr`, if it is of the class or of one that extends it.
pub(super) fn pointer<'s>(
    s: &mut Scope<'s>,
    variant: Local<'_>,
    wanted: &str,
    class: Option<&str>,
) -> Result<Local<'s>> {
    expect(s, variant, wanted)?;
    let object = payload(s, variant)?;
    match class {
        Some(class) if !s.class_lineage(object)?.contains(&class) => Err(Error::mismatch(
            format_args!("a {wanted} to a {class}"),
            format_args!("one to a {}", type_name(s, object)?),
        )),
        _ => Ok(object),
    }
}

/// `Get(type)`.
pub(super) fn as_type<'s>(s: &mut Scope<'s>, variant: Local<'_>, name: &str) -> Result<Local<'s>> {
    let form = Form::of(s, variant)?;
    match (name, form) {
        (_, Form::None) => s.create(Nil),
        (_, Form::Ptr | Form::VoidPtr) if name != form.type_name() => {
            pointer(s, variant, form.type_name(), Some(name))
        }
        ("unsigned" | "unsigned int" | "uint" | "UInt", _) => s.create(bits(form, name)?),
        ("StringHash", _) => s.create(StringHash::from(bits(form, name)?)),
        ("int" | "Int", _) => s.create(number(form, name, fits_int)?),
        ("float" | "Float", _) => s.create(number(form, name, fits_float)?),
        ("double" | "Double", _) => s.create(number(form, name, |_| true)?),
        ("bool", Form::Bool(value)) => s.create(value),
        ("VectorBuffer", _) => {
            let buffer = buffer(s, variant)?;
            s.create(buffer)
        }
        _ => {
            expect(s, variant, name)?;
            natural(s, variant)
        }
    }
}
