//! `VariantMap`. Its entries are its attachments: a table from hashes to variants.

use super::common::{Described, UNITS_PER_VARIANT};
use super::content::{Entries, Form, new_variant};
use super::hash::StringHash;
use super::unbox::for_host;
use super::variant::Variant;
use crate::api::{Api, LuaType};
use crate::convert::{FromSlot, Truthy};
use crate::engine::util::for_each_entry;
use crate::object::{Class, Object, Operator, UserData};
use crate::{
    Error, ErrorKind, FromLua, Handle, Kind, Local, Nil, Owned, Result, Scope, Table, ToLua, Type,
};

/// A map starts with room for this many entries, which is enough for most events. The core's
/// `interpreter/boxes.c` has the same number.
const FIRST_ROOM: usize = 4;

type This<'s> = Local<'s, Object<Entries>>;

impl UserData for Entries {
    const NAME: &'static str = "VariantMap";

    fn declare(class: &mut Class<Self>) {
        class.doc("Variants by name. A key is a string, an unsigned integer or a `StringHash`.");
        class.copied_in_snapshots().maps_names_to::<Form>();
        class.constructor(|| Object(Entries)).constructor(copy).parameters(&["other"]);
        class.constructor(from_table).parameters(&["entries"]);
        class
            .function("delete", |s: &mut Scope, map: This| {
                check_writable(s, map).and_then(|()| s.delete_object(map))
            })
            .parameters(&["map"]);
        class.doc(
            "Ends a map that was made with `new`. A map has no methods, since any name is a key.",
        );
        class.without_standard_methods().operator(Operator::Index, index);
        class.operator(
            Operator::NewIndex,
            |s: &mut Scope, this: This, key: StringHash, value: Local| store(s, this, key, value),
        );
    }
}

/// What indexing gives. An editor has one type for reading and assigning, and any value can be
/// assigned. LuaLS accepts a table constructor only if an array is named.
struct Entry<'s>(Local<'s>);

impl ToLua for Entry<'_> {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.read(self.0)
    }

    fn lua_type(api: &mut Api) -> LuaType {
        LuaType::Named(format!("{}|any[]|any", <Variant as ToLua>::lua_type(api)))
    }
}

fn index<'s>(s: &mut Scope<'s>, this: This<'s>, key: StringHash) -> Result<Entry<'s>> {
    let entries = s.attachments(this)?;
    s.raw_get(entries, key.value()).map(Entry)
}

fn check_writable(s: &mut Scope<'_>, map: impl Handle) -> Result<()> {
    let message = "this event's data is read-only, since other receivers get it too; \
                   change a copy, such as VariantMap(data)";
    if s.is_read_only(map)? { Err(Error::new(ErrorKind::Runtime, message)) } else { Ok(()) }
}

fn store(s: &mut Scope<'_>, map: impl Handle, key: StringHash, value: Local<'_>) -> Result<()> {
    check_writable(s, map)?;
    let variant = (s.type_of(value)? != Type::Nil).then(|| new_variant(s, value)).transpose()?;
    let entries = s.attachments_with_capacity(map, 0, FIRST_ROOM)?;
    s.raw_set(entries, key.value(), variant)
}

fn copy<'s>(s: &mut Scope<'s>, other: This<'s>) -> Result<Described<'s, VariantMap>> {
    let (from, map) = (s.attachments(other)?, VariantMap::create(s)?);
    for key in sorted_keys(s, from)? {
        let s = &mut *s.scope();
        let variant = s.raw_get(from, key)?;
        store(s, map, key.into(), variant)?;
    }
    Ok(Described::new(map))
}

fn from_table<'s>(s: &mut Scope<'s>, table: Local<'s, Table>) -> Result<Described<'s, VariantMap>> {
    VariantMap::from_table(s, table).map(Described::new)
}

/// The order of a table depends on its history, and this one does not.
pub(super) fn sorted_keys(s: &mut Scope<'_>, entries: Local<'_, Table>) -> Result<Vec<u32>> {
    let (mut keys, mut entries) = (Vec::new(), s.entries(entries));
    while let Some((key, Truthy(_))) = s.next(&mut entries)? {
        s.charge(UNITS_PER_VARIANT)?;
        keys.push(key);
    }
    keys.sort_unstable();
    Ok(keys)
}

/// A map that the host keeps. Clones are the same map, and so is the value that scripts get.
///
/// ```
/// # use lua_safe::Lua;
/// use lua_safe::engine::{VariantMap, Vector3};
///
/// # let mut lua = Lua::new()?;
/// # let s = &mut *lua.scope();
/// let data = VariantMap::new(s)?;
/// data.set(s, "Push", Vector3::new(3.0, 0.0, 4.0))?;
/// s.set_global("data", &data)?;
/// s.run("data.Strength = data.Push:GetVector3():Length()")?;
/// assert_eq!(data.get::<f32>(s, "Strength")?, 5.0);
/// assert_eq!(data.get::<Option<bool>>(s, "Handled")?, None);
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct VariantMap(Owned<Object<Entries>>);

impl VariantMap {
    /// An empty map.
    pub fn new(s: &mut Scope<'_>) -> Result<VariantMap> {
        let s = &mut *s.scope();
        let map = VariantMap::create(s)?;
        s.read(map)
    }

    /// The handle inside, to [name](Scope::name_handle) for snapshots or to put outside the game.
    pub fn handle(&self) -> &Owned<impl Kind + use<>> {
        &self.0
    }

    /// An empty map that is not kept. [`Scope::set`] fills it as a script would.
    pub(in crate::engine) fn create<'s>(s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.create_object(Entries)
    }

    /// A map that is not kept, with a table's entries.
    pub(in crate::engine) fn from_table<'s>(
        s: &mut Scope<'s>,
        table: Local<'_, Table>,
    ) -> Result<Local<'s>> {
        let (map, mut entries) = (VariantMap::create(s)?, s.entries(table));
        loop {
            let s = &mut *s.scope();
            let Some((key, value)) = s.next::<Local, Local>(&mut entries)? else { return Ok(map) };
            s.charge(UNITS_PER_VARIANT)?;
            s.set(map, key, value)?;
        }
    }

    /// Keeps scripts from changing or deleting a map and its variants.
    pub(in crate::engine) fn freeze(s: &mut Scope<'_>, map: Local<'_>) -> Result<()> {
        let s = &mut *s.scope();
        let entries = s.attachments(map)?;
        for_each_entry(s, entries, |s, _, variant| s.make_read_only(variant))?;
        s.make_read_only(map)
    }

    /// Whether a value is a map.
    pub(in crate::engine) fn is(s: &Scope<'_>, value: impl Handle) -> bool {
        matches!(s.is_a::<Entries>(value), Ok(true))
    }

    /// Assigns as a script would: the value is converted, and `nil` removes the key. Fails if the
    /// value cannot be stored.
    ///
    /// Bytes reach Lua as a string: for a `Buffer`, give a [`VectorBuffer`](crate::engine::VectorBuffer).
    pub fn set(
        &self,
        s: &mut Scope<'_>,
        key: impl Into<StringHash>,
        value: impl ToLua,
    ) -> Result<()> {
        let s = &mut *s.scope();
        let value = s.create(value)?;
        store(s, &self.0, key.into(), value)
    }

    /// Unboxes a value as [`Variant::get`] does. A missing key is `nil`, so ask for an `Option` if
    /// it may be missing.
    pub fn get<'s, T: FromSlot<'s>>(
        &self,
        s: &mut Scope<'s>,
        key: impl Into<StringHash>,
    ) -> Result<T> {
        let key = key.into().value();
        s.escape_as(|s| {
            let entries = s.attachments(&self.0)?;
            match s.raw_get(entries, key)? {
                Some(variant) => for_host(s, variant),
                None => s.create(Nil),
            }
        })
    }

    /// The variant at a key. Assigning to it changes the map.
    pub fn variant(
        &self,
        s: &mut Scope<'_>,
        key: impl Into<StringHash>,
    ) -> Result<Option<Variant>> {
        let s = &mut *s.scope();
        let entries = s.attachments(&self.0)?;
        s.raw_get(entries, key.into().value())
    }

    /// The keys, in ascending order.
    pub fn keys(&self, s: &mut Scope<'_>) -> Result<Vec<StringHash>> {
        let s = &mut *s.scope();
        let entries = s.attachments(&self.0)?;
        Ok(sorted_keys(s, entries)?.into_iter().map(StringHash::from).collect())
    }

    /// Removes every key, so that the map can be used again.
    pub fn clear(&self, s: &mut Scope<'_>) -> Result<()> {
        let s = &mut *s.scope();
        let entries = s.attachments(&self.0)?;
        sorted_keys(s, entries)?.into_iter().try_for_each(|key| s.raw_set(entries, key, Nil))
    }
}

impl ToLua for &VariantMap {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.create(&self.0)
    }

    fn lua_type(api: &mut Api) -> LuaType {
        api.class_type::<Entries>()
    }
}

impl ToLua for VariantMap {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.create(&self.0)
    }

    fn lua_type(api: &mut Api) -> LuaType {
        api.class_type::<Entries>()
    }
}

impl FromLua for VariantMap {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        s.read(value).map(VariantMap)
    }

    fn lua_type(api: &mut Api) -> LuaType {
        api.class_type::<Entries>()
    }
}
