//! What a variant holds, and how a Lua value becomes that.
//!
//! Anything but a number or a boolean is stored as a Lua value in the variant's attachments. That
//! way the collector sees cycles, frees any depth of nesting without recursion, and counts every
//! byte.

use super::buffer::VectorBuffer;
use super::classes::{ValueClass, ValueClasses};
use super::common::{BYTES_PER_UNIT, UNITS_PER_VARIANT, type_name};
use super::hash::StringHash;
use super::walk::{Level, Walk, walk};
use crate::object::Object;
use crate::{Error, ErrorKind, FromLua, Handle, Local, Result, Scope, Table, Type};

/// The Rust part of a `VariantMap` object.
#[derive(Clone, Copy)]
pub(super) struct Entries;

/// The Rust part of a `Variant` object: its type, and its value if that is small. Each form from
/// `String` on has a *payload*, which is a Lua value. A payload that scripts could change is either
/// never shown to them, or is meant to be shared.
#[derive(Clone, Copy, Debug)]
// The interpreter makes objects of 8 or 16 bytes, and on i686 this would have 12.
#[repr(align(8))]
pub(super) enum Form {
    None,
    Bool(bool),
    Int(i32),
    /// An `Int` that came from a `StringHash`, and so is unsigned.
    Hash(u32),
    Float(f32),
    Double(f64),
    /// The string.
    String,
    /// A string of its bytes.
    Buffer,
    /// An array of strings.
    StringVector,
    /// An array of variants.
    VariantVector,
    /// The map itself.
    VariantMap,
    /// The object itself.
    Ptr,
    /// The object itself.
    VoidPtr,
    /// A copy of the object.
    Value(&'static ValueClass),
}

impl Form {
    pub(super) fn type_name(self) -> &'static str {
        match self {
            Form::None => "None",
            Form::Bool(_) => "Bool",
            Form::Int(_) | Form::Hash(_) => "Int",
            Form::Float(_) => "Float",
            Form::Double(_) => "Double",
            Form::String => "String",
            Form::Buffer => "Buffer",
            Form::StringVector => "StringVector",
            Form::VariantVector => "VariantVector",
            Form::VariantMap => "VariantMap",
            Form::Ptr => "Ptr",
            Form::VoidPtr => "VoidPtr",
            Form::Value(class) => class.name,
        }
    }

    pub(super) fn number(self) -> Option<f64> {
        match self {
            Form::Int(number) => Some(number.into()),
            Form::Hash(number) => Some(number.into()),
            Form::Float(number) => Some(number.into()),
            Form::Double(number) => Some(number),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn of_number(number: f64) -> Form {
        let is_int = f64::from(number as i32).to_bits() == number.to_bits();
        if is_int { Form::Int(number as i32) } else { Form::Double(number) }
    }

    pub(super) fn has_payload(self) -> bool {
        !matches!(self, Form::None | Form::Bool(_)) && self.number().is_none()
    }

    /// The form of a variant.
    pub(super) fn of(s: &mut Scope<'_>, variant: impl Handle) -> Result<Form> {
        let variant: Local<Object<Form>> = s.read(variant)?;
        Ok(*s.borrow(variant)?)
    }
}

/// The payload of a variant whose form has one.
pub(super) fn payload<'s>(s: &mut Scope<'s>, variant: impl Handle) -> Result<Local<'s>> {
    let attachments = s.attachments(variant)?;
    s.raw_get(attachments, 1)
}

/// The payload of a variant that is a vector, and its length.
pub(super) fn items<'s>(
    s: &mut Scope<'s>,
    variant: impl Handle,
) -> Result<(Local<'s, Table>, usize)> {
    let attachments = s.attachments(variant)?;
    let items = s.raw_get(attachments, 1)?;
    Ok((items, s.len(items)?))
}

/// A form and its payload, which are in no variant yet.
#[derive(Clone, Copy)]
pub(super) struct Content<'s>(pub(super) Form, pub(super) Option<Local<'s>>);

impl<'s> Content<'s> {
    /// Converts a Lua value.
    pub(super) fn of(s: &mut Scope<'s>, value: Local<'_>) -> Result<Self> {
        let (content, level) = Self::begin(s, value)?;
        if level.is_some() {
            let done = s.create_table()?;
            walk(s, &mut Boxing { done }, level)?;
        }
        Ok(content)
    }

    /// Leaves the items of a `VariantVector` for later.
    fn begin(s: &mut Scope<'s>, value: Local<'_>) -> Result<(Self, Option<Level<'s>>)> {
        let content = match s.type_of(value)? {
            Type::Nil => Content(Form::None, None),
            Type::Boolean => Content(Form::Bool(s.read(value)?), None),
            Type::Number => Content(Form::of_number(s.read(value)?), None),
            Type::String => Content(Form::String, Some(s.read(value)?)),
            Type::Table => return s.read(value).and_then(|table| Self::of_array(s, table)),
            Type::UserData if s.class_name(value)?.is_some() => {
                match s.copy_of_collection(value)? {
                    Some(table) => return Self::of_array(s, table),
                    None => Self::of_object(s, value)?,
                }
            }
            other => return Err(cannot_store(format_args!("a {other}"))),
        };
        Ok((content, None))
    }

    fn of_object(s: &mut Scope<'s>, object: Local<'_>) -> Result<Self> {
        Ok(if s.is_a::<Form>(object)? {
            let form = Form::of(s, object)?;
            Content(form, form.has_payload().then(|| payload(s, object)).transpose()?)
        } else if s.is_a::<StringHash>(object)? {
            Content(Form::Hash(s.read::<StringHash>(object)?.value()), None)
        } else if s.is_a::<VectorBuffer>(object)? {
            let buffer: Local<Object<VectorBuffer>> = s.read(object)?;
            let buffer = s.borrow(buffer)?;
            s.charge(buffer.as_bytes().len() / BYTES_PER_UNIT)?;
            Content(Form::Buffer, Some(s.create(buffer.as_bytes())?))
        } else if !s.is_host_object(object)? && !s.is_alive(object)? {
            let class = type_name(s, object)?;
            return Err(cannot_store(format_args!("a {class} that no longer exists")));
        } else if s.is_a::<Entries>(object)? {
            Content(Form::VariantMap, Some(s.read(object)?))
        } else if let Some(class) = ValueClasses::of_object(s, object)? {
            Content(Form::Value(class), Some((class.copy)(s, object)?))
        } else {
            let form = if s.is_host_object(object)? { Form::Ptr } else { Form::VoidPtr };
            Content(form, Some(s.read(object)?))
        })
    }

    fn of_array(s: &mut Scope<'s>, table: Local<'s, Table>) -> Result<(Self, Option<Level<'s>>)> {
        if s.len(table)? == 0 && s.metatable(table)?.is_some() {
            return Err(cannot_store(format_args!("a table that is an object and no array")));
        }
        let shapes: Vec<Shape> = s.read(table)?;
        let all = |shape| !shapes.is_empty() && shapes.iter().all(|item| *item == shape);
        if all(Shape::Byte) {
            let bytes: Vec<u8> = s.read(table)?;
            return Ok((Content(Form::Buffer, Some(s.create(bytes)?)), None));
        }
        let copy = s.create_table_with_capacity(shapes.len(), 0)?;
        if all(Shape::String) {
            copy_items(s, table, copy, shapes.len())?;
            return Ok((Content(Form::StringVector, Some(copy.any())), None));
        }
        let level = Level { from: table, to: copy, count: shapes.len() };
        Ok((Content(Form::VariantVector, Some(copy.any())), Some(level)))
    }

    /// Makes a variant that holds this.
    pub(super) fn into_variant(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.charge(UNITS_PER_VARIANT)?;
        let variant = s.create_object(self.0)?;
        if let Some(payload) = self.1 {
            let attachments = s.attachments_with_capacity(variant, 1, 0)?;
            s.raw_set(attachments, 1, payload)?;
        }
        Ok(variant)
    }

    /// Makes `variant` hold this. If that fails, it holds what it did.
    pub(super) fn assign(self, s: &mut Scope<'s>, variant: impl Handle) -> Result<()> {
        let had_payload = Form::of(s, variant)?.has_payload();
        let attachments =
            (had_payload || self.1.is_some()).then(|| s.attachments(variant)).transpose()?;
        let variant: Local<Object<Form>> = s.read(variant)?;
        let mut form = s.borrow_mut(variant)?;
        if let Some(attachments) = attachments {
            s.raw_set(attachments, 1, self.1)?;
        }
        *form = self.0;
        Ok(())
    }
}

/// Makes a variant of a Lua value.
pub(super) fn new_variant<'s>(s: &mut Scope<'s>, value: Local<'_>) -> Result<Local<'s>> {
    Content::of(s, value)?.into_variant(s)
}

/// Makes a variant of each item of an array.
struct Boxing<'s> {
    /// The variant of each array so far, so that a shared one is converted once. Until an array has
    /// been walked, the key is its copy, so that one within itself is walked again and refused.
    done: Local<'s, Table>,
}

impl Walk for Boxing<'_> {
    fn visit<'s>(
        &mut self,
        s: &mut Scope<'s>,
        level: Level<'_>,
        index: usize,
    ) -> Result<Option<Level<'s>>> {
        let item = s.raw_get(level.from, index)?;
        let is_table = s.type_of(item)? == Type::Table;
        if is_table && let Some(variant) = s.raw_get::<Option<Local>>(self.done, item)? {
            return s.raw_set(level.to, index, variant).map(|()| None);
        }
        let (content, inner) = Content::begin(s, item)?;
        let variant = content.into_variant(s)?;
        s.raw_set(level.to, index, variant)?;
        if is_table {
            s.raw_set(self.done, inner.map_or(item, |inner| inner.to.any()), variant)?;
        }
        Ok(inner)
    }

    fn leave(&mut self, s: &mut Scope<'_>, level: Level<'_>) -> Result<()> {
        let variant: Local = s.raw_get(self.done, level.to)?;
        s.raw_set(self.done, level.from, variant)
    }

    fn blame(error: Error, index: usize) -> Error {
        error.at_index(index)
    }
}

pub(super) fn copy_items(
    s: &mut Scope<'_>,
    from: Local<Table>,
    to: Local<Table>,
    count: usize,
) -> Result<()> {
    s.charge(count * 4)?;
    (1..=count).try_for_each(|index| {
        let mut s = s.scope();
        let item: Local = s.raw_get(from, index)?;
        s.raw_set(to, index, item)
    })
}

#[cold]
fn cannot_store(what: std::fmt::Arguments<'_>) -> Error {
    Error::new(ErrorKind::Conversion, format!("{what} cannot be stored in a Variant"))
}

/// The type of an array's item, as far as it decides which kind of variant the array becomes.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Byte,
    String,
    Other,
}

impl FromLua for Shape {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        s.charge(4)?;
        Ok(match s.type_of(value)? {
            Type::String => Shape::String,
            Type::Number => match s.read::<f64>(value)? {
                number if f64::from(number as u8) == number => Shape::Byte,
                _ => Shape::Other,
            },
            _ => Shape::Other,
        })
    }
}
