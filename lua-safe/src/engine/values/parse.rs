//! `Variant(type, text)`, which reads a value from its text.

use super::common::type_name;
use super::content::{Content, Form};
use super::unbox::{fits_float, fits_int};
use crate::{Error, Local, Result, Scope, Type};
use glam::{Vec2, Vec3};

const TYPES: [&str; 7] = ["Bool", "Int", "Float", "Double", "String", "Vector2", "Vector3"];

/// `value` is a string or a number. As in Urho3D, letter case does not count in the type's `name`.
pub(super) fn parse<'s>(s: &mut Scope<'s>, name: &str, value: Local<'s>) -> Result<Content<'s>> {
    let Some(name) = TYPES.into_iter().find(|known| known.eq_ignore_ascii_case(name)) else {
        let expected = format!("one of the types {}", TYPES.join(", "));
        return Err(Error::mismatch(expected, format_args!("'{name:.40}'")).in_argument(1));
    };
    let text = match s.type_of(value)? {
        Type::String if name == "String" => return Content::of(s, value),
        Type::Number if name == "String" => {
            let text = s.to_string(value).and_then(|text| s.create(text))?;
            return Content::of(s, text);
        }
        Type::String => String::from_utf8_lossy(s.read(value)?).into_owned(),
        Type::Number => s.read::<f64>(value)?.to_string(),
        _ => {
            let got = type_name(s, value)?;
            return Err(Error::mismatch("a string or a number", got).in_argument(2));
        }
    };
    s.charge(text.len())?;
    let words = text.split_ascii_whitespace().take(4);
    let numbers: Option<Vec<f64>> = words.map(|word| word.parse().ok()).collect();
    let numbers = numbers.unwrap_or_default();
    let are_floats = numbers.iter().copied().all(fits_float);
    let is = |word: &str| text.trim().eq_ignore_ascii_case(word);
    let form = match (name, &numbers[..]) {
        ("Bool", _) if is("true") || is("1") => Form::Bool(true),
        ("Bool", _) if is("false") || is("0") => Form::Bool(false),
        ("Int", &[number]) if fits_int(number) => Form::Int(number as i32),
        ("Float", &[number]) if are_floats => Form::Float(number as f32),
        ("Double", &[number]) => Form::Double(number),
        ("Vector2", &[x, y]) if are_floats => {
            let vector = s.create(Vec2::new(x as f32, y as f32))?;
            return Content::of(s, vector);
        }
        ("Vector3", &[x, y, z]) if are_floats => {
            let vector = s.create(Vec3::new(x as f32, y as f32, z as f32))?;
            return Content::of(s, vector);
        }
        _ => {
            let expected = format!("the text of a value of type {name}");
            return Err(Error::mismatch(expected, format_args!("'{text:.40}'")).in_argument(2));
        }
    };
    Ok(Content(form, None))
}
