//! `Variant`, as scripts see it.

use super::common::{BYTES_PER_UNIT, Described, UNITS_PER_VARIANT, type_name};
use super::content::{Content, Entries, Form, items, new_variant, payload};
use super::hash::StringHash;
use super::map::sorted_keys;
use super::parse::parse;
use super::unbox::{self, expect, fits_float, fits_int, fits_uint, natural, number, wrong_type};
use super::variant::Variant;
use super::walk::{Level, Walk, walk};
use crate::object::{Class, Object, Operator, UserData};
use crate::{Error, Local, Result, Scope, Type, Value};
use glam::{Quat, Vec2, Vec3};

type This<'s> = Local<'s, Object<Form>>;

impl UserData for Form {
    const NAME: &'static str = "Variant";

    fn declare(class: &mut Class<Self>) {
        class.doc("One value with its type, as a `VariantMap` holds it.").copied_in_snapshots();
        class.boxes(|value| match *value {
            Value::Number(number) => Some(Form::of_number(number)),
            Value::Boolean(flag) => Some(Form::Bool(flag)),
            _ => None,
        });
        class.constructor(construct).parameters(&["value"]);
        class.constructor(construct_as).parameters(&["type", "text"]);
        class.doc("Reads a text or a number as a `Bool`, `Int`, `Float`, `Double`, `String`, `Vector2` or `Vector3`.");
        class.getter("typeName", |form: &Form| form.type_name());
        class.doc("`None`, `Bool`, `Int`, `Float`, `Double`, `String`, `Buffer`, `StringVector`, `VariantVector`, `VariantMap`, `Ptr`, `VoidPtr`, or the name of a value class.");
        class.method("GetTypeName", |form: &Form| form.type_name());
        class.getter("empty", |form: &Form| matches!(form, Form::None));
        class.method("IsEmpty", |form: &Form| matches!(form, Form::None));
        class.method("Get", get).parameters(&["type"]);
        class.doc("Unboxes to the natural Lua value. `type` may be `\"VectorBuffer\"` for a buffer, `\"unsigned\"` or `\"StringHash\"` for an integer, or the class of an object.");
        class.method("Set", set).parameters(&["value"]).doc("Assigns in place, `nil` included.");
        class
            .method("Clear", |s: &mut Scope, this: This| Content(Form::None, None).assign(s, this));
        declare_getters(class);
        class.method("ToString", show).operator(Operator::ToString, show);
        class.operator(Operator::Concat, concatenate);
        class.operator(Operator::Eq, |s: &mut Scope, a: This, b: This| equal(s, a.any(), b.any()));
    }
}

fn declare_getters(class: &mut Class<Form>) {
    class.method("GetBool", |form: &Form| match *form {
        Form::Bool(value) => Ok(value),
        other => Err(wrong_type("Bool", other)),
    });
    class.method("GetInt", |form: &Form| number(*form, "Int", fits_int).map(|n| n as i32));
    class.method("GetUInt", |form: &Form| number(*form, "UInt", fits_uint).map(|n| n as u32));
    class.method("GetFloat", |form: &Form| number(*form, "Float", fits_float));
    class.method("GetDouble", |form: &Form| number(*form, "Double", |_| true));
    class.method("GetStringHash", |form: &Form| {
        unbox::bits(*form, "StringHash").map(StringHash::from)
    });
    class.method("GetString", get_string);
    class.method("GetBuffer", |s: &mut Scope, this: This| unbox::buffer(s, this.any()));
    class.doc("A new `VectorBuffer` with the bytes, at its start.");
    class.method("GetRawBuffer", get_raw_buffer).doc("A new array of the bytes, from 1.");
    class.method("GetStringVector", get_string_vector).doc("A new array of the strings.");
    class.method("GetVariantVector", get_variant_vector).doc("A new array of `Variant`s.");
    class.method("GetVariantMap", get_variant_map).doc("The map itself, not a copy.");
    class.method("GetPtr", get_ptr).parameters(&["class"]);
    class.doc("The host's object. Fails unless it is of the class, or of one that extends it.");
    class.method("GetVoidPtr", get_void_ptr).parameters(&["class"]);
    class.doc("The object. Fails unless it is of the class, or of one that extends it.");
    class.method("GetVector2", get_value::<Vec2>).method("GetVector3", get_value::<Vec3>);
    class.method("GetQuaternion", get_value::<Quat>);
}

fn construct<'s>(s: &mut Scope<'s>, value: Option<Local<'s>>) -> Result<Described<'s, Variant>> {
    let content = match value {
        Some(value) => Content::of(s, value).map_err(|error| error.in_argument(1))?,
        None => Content(Form::None, None),
    };
    content.into_variant(s).map(Described::new)
}

fn construct_as<'s>(
    s: &mut Scope<'s>,
    name: &'s str,
    text: Local<'s>,
) -> Result<Described<'s, Variant>> {
    let content = parse(s, name, text)?;
    content.into_variant(s).map(Described::new)
}

fn set<'s>(s: &mut Scope<'s>, this: This<'s>, value: Option<Local<'s>>) -> Result<()> {
    let value = s.create(value)?;
    Content::of(s, value).map_err(|error| error.in_argument(2))?.assign(s, this)
}

fn get<'s>(s: &mut Scope<'s>, this: This<'s>, name: Option<&'s str>) -> Result<Local<'s>> {
    match name {
        Some(name) => unbox::as_type(s, this.any(), name),
        None => natural(s, this.any()),
    }
}

/// The natural value of a variant that has to be of the type `wanted`.
fn checked<'s, T>(s: &mut Scope<'s>, this: This<'s>, wanted: &str) -> Result<Described<'s, T>> {
    expect(s, this.any(), wanted)?;
    natural(s, this.any()).map(Described::new)
}

fn get_string<'s>(s: &mut Scope<'s>, this: This<'s>) -> Result<Described<'s, String>> {
    checked(s, this, "String")
}

fn get_raw_buffer<'s>(s: &mut Scope<'s>, this: This<'s>) -> Result<Described<'s, Vec<i32>>> {
    checked(s, this, "Buffer")
}

fn get_string_vector<'s>(s: &mut Scope<'s>, this: This<'s>) -> Result<Described<'s, Vec<String>>> {
    checked(s, this, "StringVector")
}

fn get_variant_map<'s>(
    s: &mut Scope<'s>,
    this: This<'s>,
) -> Result<Described<'s, Object<Entries>>> {
    checked(s, this, "VariantMap")
}

/// `Get<Class>`.
pub(super) fn get_value<'s, T: UserData>(
    s: &mut Scope<'s>,
    this: This<'s>,
) -> Result<Described<'s, Object<T>>> {
    checked(s, this, T::NAME)
}

fn get_variant_vector<'s>(
    s: &mut Scope<'s>,
    this: This<'s>,
) -> Result<Described<'s, Vec<Variant>>> {
    expect(s, this.any(), "VariantVector")?;
    let (variants, count) = items(s, this)?;
    let array = s.create_table_with_capacity(count, 0)?;
    for index in 1..=count {
        let s = &mut *s.scope();
        let item = s.raw_get(variants, index)?;
        let copy = new_variant(s, item)?;
        s.raw_set(array, index, copy)?;
    }
    Ok(Described::new(array.any()))
}

fn get_ptr<'s>(s: &mut Scope<'s>, this: This<'s>, class: Option<&'s str>) -> Result<Local<'s>> {
    unbox::pointer(s, this.any(), "Ptr", class)
}

fn get_void_ptr<'s>(
    s: &mut Scope<'s>,
    this: This<'s>,
    class: Option<&'s str>,
) -> Result<Local<'s>> {
    unbox::pointer(s, this.any(), "VoidPtr", class)
}

/// A container is shown by its type alone, since it may be huge or hold itself.
fn show<'s>(s: &mut Scope<'s>, this: This<'s>) -> Result<Described<'s, String>> {
    let text = match Form::of(s, this)? {
        Form::String => return payload(s, this).map(Described::new),
        Form::None => String::new(),
        form @ (Form::Buffer | Form::StringVector | Form::VariantVector | Form::VariantMap) => {
            form.type_name().to_owned()
        }
        _ => {
            let value = natural(s, this.any())?;
            s.to_string(value)?
        }
    };
    s.create(text).map(Described::new)
}

fn concatenate<'s>(s: &mut Scope<'s>, a: Local<'s>, b: Local<'s>) -> Result<Described<'s, String>> {
    let mut text = |value: Local<'s>| -> Result<&'s [u8]> {
        let string = match s.type_of(value)? {
            Type::String => value,
            Type::Number => s.to_string(value).and_then(|text| s.create(text))?,
            _ if s.is_a::<Form>(value)? => s.read(value).and_then(|this| show(s, this))?.0,
            _ => {
                let got = type_name(s, value)?;
                return Err(Error::mismatch("a string, a number or a Variant", got));
            }
        };
        s.read(string)
    };
    let parts = [text(a)?, text(b)?];
    s.charge((parts[0].len() + parts[1].len()) / BYTES_PER_UNIT)?;
    s.create(parts.concat()).map(Described::new)
}

/// Numbers are equal by value, vectors and maps item by item, and objects as `==` says.
fn equal(s: &mut Scope<'_>, a: Local<'_>, b: Local<'_>) -> Result<bool> {
    let mut comparison = Comparison { is_equal: true };
    let level = comparison.begin(s, a, b)?;
    walk(s, &mut comparison, level).map(|()| comparison.is_equal)
}

struct Comparison {
    is_equal: bool,
}

impl Comparison {
    fn begin<'s>(
        &mut self,
        s: &mut Scope<'s>,
        a: Local<'_>,
        b: Local<'_>,
    ) -> Result<Option<Level<'s>>> {
        self.is_equal = match (Form::of(s, a)?, Form::of(s, b)?) {
            (Form::None, Form::None) => true,
            (Form::Bool(a), Form::Bool(b)) => a == b,
            (a, b) if a.number().is_some() => a.number() == b.number(),
            (a, b) if a.type_name() != b.type_name() => false,
            (Form::StringVector | Form::VariantVector, _) => {
                let ((from, count), (to, other_count)) = (items(s, a)?, items(s, b)?);
                if count == other_count && !s.raw_equal(from, to)? {
                    return Ok(Some(Level { from, to, count }));
                }
                count == other_count
            }
            (Form::VariantMap, _) => return self.begin_maps(s, a, b),
            _ => {
                let (a, b) = (payload(s, a)?, payload(s, b)?);
                s.equal(a, b)?
            }
        };
        Ok(None)
    }

    /// Lines up the variants of two maps, if those have the same keys.
    fn begin_maps<'s>(
        &mut self,
        s: &mut Scope<'s>,
        a: Local<'_>,
        b: Local<'_>,
    ) -> Result<Option<Level<'s>>> {
        let (a, b) = (payload(s, a)?, payload(s, b)?);
        if s.raw_equal(a, b)? {
            return Ok(None);
        }
        let (a, b) = (s.attachments(a)?, s.attachments(b)?);
        let keys = sorted_keys(s, a)?;
        self.is_equal = keys == sorted_keys(s, b)?;
        if !self.is_equal {
            return Ok(None);
        }
        let (from, to) = (s.create_table()?, s.create_table()?);
        for (key, index) in keys.iter().zip(1_usize..) {
            for (entries, list) in [(a, from), (b, to)] {
                let s = &mut *s.scope();
                let variant: Local = s.raw_get(entries, *key)?;
                s.raw_set(list, index, variant)?;
            }
        }
        Ok(Some(Level { from, to, count: keys.len() }))
    }
}

impl Walk for Comparison {
    fn visit<'s>(
        &mut self,
        s: &mut Scope<'s>,
        level: Level<'_>,
        index: usize,
    ) -> Result<Option<Level<'s>>> {
        s.charge(UNITS_PER_VARIANT)?;
        let (a, b): (Local, Local) = (s.raw_get(level.from, index)?, s.raw_get(level.to, index)?);
        if !self.is_equal || s.type_of(a)? == Type::String {
            self.is_equal &= s.raw_equal(a, b)?;
            return Ok(None);
        }
        self.begin(s, a, b)
    }
}
