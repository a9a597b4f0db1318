//! The engine's values in a snapshot. The binding writes a variant's payload and a map's entries,
//! which are their attachments.

use super::buffer::{VectorBuffer, fault};
use super::classes::{READY, ValueClass, ValueClasses};
use super::content::{Entries, Form};
use super::decode;
use crate::object::{Object, UserData};
use crate::{Local, Result, Scope};

/// The forms that hold nothing in Rust. Their codes follow those of the others.
const PLAIN_FORMS: [Form; 8] = [
    Form::None,
    Form::String,
    Form::Buffer,
    Form::StringVector,
    Form::VariantVector,
    Form::VariantMap,
    Form::Ptr,
    Form::VoidPtr,
];
const FIRST_PLAIN: u8 = 6;

/// Lets the state write and read the engine's own classes. Doing so again changes nothing.
pub(in crate::engine) fn add_codecs(s: &mut Scope<'_>) -> Result<()> {
    READY.iter().try_for_each(|class| add_codec(s, class))?;
    s.add_snapshot_codec(Entries::NAME, |_, _| Ok(Vec::new()), |s, _| s.create_object(Entries))?;
    s.add_snapshot_codec(
        Form::NAME,
        |s, variant| write_form(Form::of(s, variant)?),
        |s, bytes| read_form(s, &mut bytes.to_vec().into()).and_then(|form| s.create_object(form)),
    )?;
    s.add_snapshot_codec(VectorBuffer::NAME, write_buffer, |s, bytes| s.create(read_buffer(bytes)?))
}

pub(super) fn add_codec(s: &mut Scope<'_>, class: &'static ValueClass) -> Result<()> {
    s.add_snapshot_codec(
        class.name,
        move |s, value| {
            let mut bytes = VectorBuffer::new();
            (class.write)(s, value, &mut bytes).map(|()| bytes.into_bytes())
        },
        move |s, bytes| decode::value(s, class.name.as_bytes(), bytes),
    )
}

fn write_form(form: Form) -> Result<Vec<u8>> {
    let mut out = VectorBuffer::new();
    match form {
        Form::Bool(value) => out.write(&0_u8).and(out.write(&value)),
        Form::Int(value) => out.write(&1_u8).and(out.write(&value)),
        Form::Hash(value) => out.write(&2_u8).and(out.write(&value)),
        Form::Float(value) => out.write(&3_u8).and(out.write(&value)),
        Form::Double(value) => out.write(&4_u8).and(out.write(&value)),
        Form::Value(class) => out.write(&5_u8).and(out.write_string(class.name)),
        plain => {
            let is_it = |it: &&Form| it.type_name() == plain.type_name();
            let before = PLAIN_FORMS.iter().take_while(|it| !is_it(it)).count();
            out.write(&(FIRST_PLAIN + before as u8))
        }
    }?;
    Ok(out.into_bytes())
}

fn read_form(s: &Scope<'_>, input: &mut VectorBuffer) -> Result<Form> {
    let unknown = || fault(format_args!("a Variant has a type that this state does not have"));
    Ok(match input.read::<u8>()? {
        0 => Form::Bool(input.read()?),
        1 => Form::Int(input.read()?),
        2 => Form::Hash(input.read()?),
        3 => Form::Float(input.read()?),
        4 => Form::Double(input.read()?),
        5 => Form::Value(ValueClasses::named(s, &input.read_string()?).ok_or_else(unknown)?),
        code => *PLAIN_FORMS.get(usize::from(code - FIRST_PLAIN)).ok_or_else(unknown)?,
    })
}

fn write_buffer(s: &mut Scope<'_>, buffer: Local<'_>) -> Result<Vec<u8>> {
    let buffer: Local<Object<VectorBuffer>> = s.read(buffer)?;
    let (buffer, mut out) = (s.borrow(buffer)?, VectorBuffer::new());
    out.write(&buffer.check_writable().is_err())?;
    out.write(&(buffer.position() as u64))?;
    out.write_bytes(buffer.as_bytes())?;
    Ok(out.into_bytes())
}

fn read_buffer(bytes: &[u8]) -> Result<VectorBuffer> {
    let mut input = VectorBuffer::from(bytes.to_vec());
    let (is_read_only, position) = (input.read::<bool>()?, input.read::<u64>()?);
    let mut buffer = VectorBuffer::from(input.rest().to_vec());
    buffer.seek(usize::try_from(position).unwrap_or(usize::MAX))?;
    Ok(if is_read_only { buffer.read_only() } else { buffer })
}
