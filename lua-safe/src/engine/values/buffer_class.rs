//! `VectorBuffer`, as scripts see it.

use super::buffer::{Binary, VectorBuffer};
use super::common::{BYTES_PER_UNIT, Described, type_name};
use super::content::{Entries, new_variant};
use super::encode::Encoder;
use super::hash::StringHash;
use super::map::VariantMap;
use super::variant::Variant;
use super::{decode, unbox};
use crate::api::{Api, LuaType};
use crate::limits::Reservation;
use crate::object::{Class, Object, Operator, UserData};
use crate::{Error, FromLua, Local, Result, Scope, ToLua, Type, Variadic};
use glam::{Quat, Vec2, Vec3};

/// Scanning for a byte takes longer than copying it.
const SCANNED_PER_UNIT: usize = 2;

macro_rules! declare_plain {
    ($class:ident, $($Name:ident $Type:ty),*) => {$(
        $class.method(
            concat!("Write", stringify!($Name)),
            |s: &mut Scope, this: &mut VectorBuffer, value: $Type| {
                this.grow(s, size_of::<$Type>())?;
                this.write(&value).map(|()| true)
            },
        );
        $class.parameters(&["value"]);
        $class.method(concat!("Read", stringify!($Name)), |this: &mut VectorBuffer| this.read::<$Type>());
    )*};
}

impl UserData for VectorBuffer {
    const NAME: &'static str = "VectorBuffer";

    fn declare(class: &mut Class<Self>) {
        class.doc("Bytes, and one position for reading and writing. Numbers are little-endian.");
        class
            .heap_size(VectorBuffer::capacity)
            .in_snapshots_with(VectorBuffer::clone_with_capacity);
        class.constructor(|bytes: Option<VectorBuffer>| {
            VectorBuffer::from(bytes.unwrap_or_default().into_bytes())
        });
        class.parameters(&["bytes"]).doc("An empty buffer, or one with a copy of the bytes.");
        class.constructor(read_part).parameters(&["source", "count"]);
        class.doc("A buffer with the next bytes of `source`, whose position moves past them.");

        let size = |this: &VectorBuffer| this.as_bytes().len();
        class.getter("size", size).method("GetSize", size);
        class
            .getter("position", VectorBuffer::position)
            .method("GetPosition", VectorBuffer::position);
        class.getter("eof", VectorBuffer::is_at_end).method("IsEof", VectorBuffer::is_at_end);
        class.method("Seek", |this: &mut VectorBuffer, to: usize| this.seek(to).map(|()| to));
        class.parameters(&["position"]).doc("Moves to a position, from 0 to the size.");
        class.method("Clear", VectorBuffer::clear);
        class.operator(Operator::Len, size);
        class.operator(Operator::Index, |this: &VectorBuffer, index: i64| {
            let from_zero = usize::try_from(index).ok()?.checked_sub(1)?;
            this.as_bytes().get(from_zero).copied()
        });

        declare_plain!(class, Bool bool, Byte i8, UByte u8, Short i16, UShort u16, Int i32, UInt u32);
        declare_plain!(class, Float f32, Double f64, StringHash StringHash);
        declare_plain!(class, Vector2 Vec2, Vector3 Vec3, Quaternion Quat);
        class.method("WriteString", write_string).parameters(&["value"]);
        class.method("ReadString", read_string);
        class.method("ReadLine", read_line).doc("Reads up to the end of a line, and skips that.");
        class.method("Write", write_raw).parameters(&["bytes"]);
        class.doc("Writes bytes with no count before them, and gives their number.");
        class.method("Read", read_part).parameters(&["count"]);
        class.doc("Reads bytes into a new buffer, which is at its start.");
        class.method("ReadBytes", read_raw).parameters(&["count"]).doc("Reads an array of bytes.");
        class.method("WriteVariant", write_variant).parameters(&["value"]);
        class.doc("Writes a `Variant`, or any value that can become one.");
        class.method("ReadVariant", read_variant);
        class.method("WriteVariantMap", write_map).parameters(&["map"]);
        class.method("ReadVariantMap", read_map);
    }
}

fn write_string(s: &mut Scope<'_>, this: &mut VectorBuffer, string: &[u8]) -> Result<bool> {
    s.charge(string.len() / SCANNED_PER_UNIT)?;
    this.grow(s, string.len() + 1)?;
    this.write_string(string).map(|()| true)
}

fn read_string<'s>(s: &mut Scope<'s>, this: &mut VectorBuffer) -> Result<Described<'s, String>> {
    this.or_stay(|this| {
        let string = this.read_string();
        s.charge(string.as_ref().map_or(this.remaining(), Vec::len) / SCANNED_PER_UNIT)?;
        s.create(string?).map(Described::new)
    })
}

fn read_line<'s>(s: &mut Scope<'s>, this: &mut VectorBuffer) -> Result<Described<'s, String>> {
    this.check_remaining(1)?;
    let rest = this.rest();
    let length = rest.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(rest.len());
    s.charge(length / SCANNED_PER_UNIT)?;
    let line = s.create(&rest[..length])?;
    let end = if rest[length..].starts_with(b"\r\n") { 2 } else { 1 };
    this.read_bytes(rest.len().min(length + end))?;
    Ok(Described::new(line))
}

fn write_raw(s: &mut Scope<'_>, this: &mut VectorBuffer, bytes: VectorBuffer) -> Result<usize> {
    this.put(s, bytes.as_bytes()).map(|()| bytes.as_bytes().len())
}

fn read_part<'s>(
    s: &mut Scope<'s>,
    this: &mut VectorBuffer,
    count: usize,
) -> Result<Described<'s, VectorBuffer>> {
    this.or_stay(|this| {
        let bytes = this.read_bytes(count)?;
        s.charge(count / BYTES_PER_UNIT)?;
        s.create(VectorBuffer::from(bytes.to_vec())).map(Described::new)
    })
}

fn read_raw<'s>(
    s: &mut Scope<'s>,
    this: &mut VectorBuffer,
    count: usize,
) -> Result<Described<'s, Vec<i32>>> {
    this.or_stay(|this| unbox::byte_array(s, this.read_bytes(count)?).map(Described::new))
}

fn write_variant<'s>(
    s: &mut Scope<'s>,
    this: &mut VectorBuffer,
    value: Option<Local<'s>>,
) -> Result<bool> {
    let value = s.create(value)?;
    let variant = new_variant(s, value).map_err(|error| error.in_argument(2))?;
    this.write_variant(s, variant).map(|()| true)
}

/// Urho3D takes a type here, and then reads no tag. Its names for types are `nil` in this engine,
/// so even that argument is refused.
fn read_variant<'s>(
    s: &mut Scope<'s>,
    this: &mut VectorBuffer,
    surplus: Variadic<Local<'s>>,
) -> Result<Described<'s, Variant>> {
    if !surplus.is_empty() {
        let advice = "a type; read a value that has no tag with `ReadInt` or the like";
        return Err(Error::mismatch("no argument", advice).in_argument(2));
    }
    this.or_stay(|this| decode::variant(s, this)).map(Described::new)
}

fn write_map(
    s: &mut Scope<'_>,
    this: &mut VectorBuffer,
    map: Local<Object<Entries>>,
) -> Result<bool> {
    this.write_variant_map(s, map).map(|()| true)
}

fn read_map<'s>(s: &mut Scope<'s>, this: &mut VectorBuffer) -> Result<Described<'s, VariantMap>> {
    this.or_stay(|this| decode::map(s, this)).map(Described::new)
}

/// `Write<Class>`.
pub(super) fn write_value<T: UserData + Binary>(
    s: &mut Scope<'_>,
    this: &mut VectorBuffer,
    value: &T,
) -> Result<bool> {
    let mut bytes = VectorBuffer::new();
    bytes.write(value)?;
    this.put(s, bytes.as_bytes()).map(|()| true)
}

/// `Read<Class>`.
pub(super) fn read_value<T: UserData + Binary>(
    s: &mut Scope<'_>,
    this: &mut VectorBuffer,
) -> Result<Object<T>> {
    let (before, value) = (this.remaining(), this.read());
    // How far a read got before it failed is not known.
    let after = if value.is_ok() { this.remaining() } else { 0 };
    s.charge(before.saturating_sub(after) / BYTES_PER_UNIT)?;
    value.map(Object)
}

/// # Variants
impl VectorBuffer {
    /// Writes a [`Variant`], or any value that can become one. If that fails, nothing is written.
    pub fn write_variant(&mut self, s: &mut Scope<'_>, value: impl ToLua) -> Result<()> {
        let s = &mut *s.scope();
        let value = s.create(value)?;
        let variant = new_variant(s, value)?;
        Encoder::default().write_variant(s, variant, self)
    }

    /// Reads a variant. If that fails, the position stays.
    pub fn read_variant(&mut self, s: &mut Scope<'_>) -> Result<Variant> {
        self.or_stay(|this| s.escape_as(|s| decode::variant(s, this)))
    }

    /// Writes a [`VariantMap`]. If that fails, nothing is written.
    pub fn write_variant_map(&mut self, s: &mut Scope<'_>, map: impl ToLua) -> Result<()> {
        let s = &mut *s.scope();
        let map = s.create(map)?;
        let map: Local<Object<Entries>> = s.read(map)?;
        Encoder::default().write_map(s, map.any(), self)
    }

    /// Reads a map. If that fails, the position stays.
    pub fn read_variant_map(&mut self, s: &mut Scope<'_>) -> Result<VariantMap> {
        self.or_stay(|this| s.escape_as(|s| decode::map(s, this)))
    }

    /// Makes room for a write, unless that would pass the memory limit. From then on the bytes are
    /// counted as the object's.
    fn grow(&mut self, s: &mut Scope<'_>, count: usize) -> Result<()> {
        let mut held = Reservation::default();
        self.make_room(s, count, &mut held)?;
        if held.bytes() > 0 { held.resize(s, 0) } else { Ok(()) }
    }

    pub(super) fn put(&mut self, s: &mut Scope<'_>, bytes: &[u8]) -> Result<()> {
        self.grow(s, bytes.len())?;
        self.write_bytes(bytes)
    }
}

impl ToLua for VectorBuffer {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.create_object(self)
    }

    fn lua_type(api: &mut Api) -> LuaType {
        api.class_type::<Self>()
    }
}

impl FromLua for VectorBuffer {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        match s.type_of(value)? {
            Type::String | Type::Table => s.read::<Vec<u8>>(value).map(VectorBuffer::from),
            _ if s.is_a::<VectorBuffer>(value)? => s.read(value).map(|Object(buffer)| buffer),
            _ => Err(Error::mismatch(
                "a VectorBuffer, a string or an array of bytes",
                type_name(s, value)?,
            )),
        }
    }

    fn lua_type(api: &mut Api) -> LuaType {
        LuaType::Union(vec![api.class_type::<Self>(), LuaType::String, LuaType::Integer.array()])
    }
}
