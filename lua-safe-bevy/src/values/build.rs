//! Making a reflected value from a Lua one. This changes nothing, so a bad value leaves no trace.

use super::opaque::Opaque;
use super::plain;
use super::reference::Reference;
use super::related::Related;
use super::swap::look_at_source;
use super::vectors::{self, Vector};
use crate::bridge::{Bridge, TopLevel};
use crate::ecs::displaced::Root;
use crate::ecs::fingerprint::Fingerprint;
use crate::ecs::shapes::{self, BYTES_PER_VALUE, Member, assign, duplicate, short_name};
use bevy_asset::{AssetPath, AssetServer, ReflectHandle};
use bevy_ecs::world::World;
use bevy_reflect::array::DynamicArray;
use bevy_reflect::enums::{DynamicEnum, DynamicVariant, EnumInfo, VariantInfo};
use bevy_reflect::list::DynamicList;
use bevy_reflect::map::DynamicMap;
use bevy_reflect::set::DynamicSet;
use bevy_reflect::std_traits::ReflectDefault;
use bevy_reflect::structs::DynamicStruct;
use bevy_reflect::tuple::DynamicTuple;
use bevy_reflect::tuple_struct::DynamicTupleStruct;
use bevy_reflect::{PartialReflect, ReflectFromReflect, ReflectMut, TypeInfo, TypeRegistry};
use lua_safe::engine::{Quaternion, Vector2, Vector3};
use lua_safe::{Error, Local, Object, Result, Scope, Table, Type};

/// A table can hold another many times over, so a small one can stand for a vast value.
const LARGEST_VALUE: usize = 64 << 20;

pub(crate) type Built = Box<dyn PartialReflect>;

pub(crate) struct Builder<'r> {
    pub(crate) registry: &'r TypeRegistry,
    /// About how many bytes all that it has made takes.
    pub(crate) size: usize,
    /// What the last reference that it has copied points into.
    pub(crate) source: Option<Root>,
    /// What the value is to be stored in.
    pub(crate) target: Option<Root>,
}

fn kind_of(s: &Scope<'_>, value: Local<'_>) -> Result<String> {
    Ok(s.class_name(value)?.map_or(s.type_of(value)?.to_string(), str::to_owned))
}

/// The names, or the first few of them.
pub(crate) fn listed<'n>(names: impl Iterator<Item = &'n str>) -> String {
    let mut names: Vec<_> = names.take(13).collect();
    names.iter_mut().skip(12).for_each(|name| *name = "...");
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

/// A key as messages show it.
pub(crate) fn shown<'s>(s: &mut Scope<'s>, key: Local<'s>) -> Result<String> {
    Ok(match s.type_of(key)? {
        Type::String => {
            let name: &[u8] = s.read(key)?;
            format!("'{}'", String::from_utf8_lossy(&name[..name.len().min(100)]))
        }
        Type::Number => s.read::<f64>(key)?.to_string(),
        _ => format!("that is a {}", kind_of(s, key)?),
    })
}

impl<'r> Builder<'r> {
    pub(crate) fn new(registry: &'r TypeRegistry) -> Self {
        Builder { registry, size: 0, source: None, target: None }
    }

    fn grow(&mut self, s: &mut Scope<'_>, bytes: usize) -> Result<()> {
        self.size += bytes;
        match self.size <= LARGEST_VALUE {
            true => s.charge(bytes / 4),
            false => Err(Error::host("the value is larger than 64 MiB")),
        }
    }

    /// The result is of the very type wherever the registry can make one, and dynamic otherwise.
    pub(crate) fn build<'s>(
        &mut self,
        s: &mut Scope<'s>,
        value: Local<'s>,
        info: Option<&'static TypeInfo>,
    ) -> Result<Built> {
        let info = info.ok_or_else(|| Error::host("the type of this is not known"))?;
        let given = s.type_of(value)?;
        let text = if given == Type::String { s.read::<&[u8]>(value)?.len() } else { 0 };
        self.grow(s, BYTES_PER_VALUE + text)?;
        if let Some((_, build)) = plain::describe(info) {
            return build(s, value);
        }
        if given == Type::UserData
            && let Some(made) = self.of_object(s, value, info)?
        {
            return Ok(made);
        }
        let mismatch = |s: &Scope<'_>, expected: &str| {
            let mut got = kind_of(s, value)?;
            got.insert_str(0, if s.is_a::<Reference>(value)? { "another type's " } else { "" });
            Err(Error::mismatch(format_args!("{expected} for {}", short_name(info)), got))
        };
        match (info, given) {
            (_, Type::String) if shapes::is_handle(info) => self.load(s, value, info),
            _ if shapes::is_handle(info) => mismatch(s, "an asset's path or a handle"),
            (TypeInfo::Enum(_), _) if shapes::is_option(info) => self.option(s, value, info),
            (TypeInfo::TupleStruct(it), _) if it.field_len() == 1 => {
                let inner = self.build(s, value, shapes::wrapped(info))?;
                self.finish(Box::new(DynamicTupleStruct::from_iter([inner])), info)
            }
            (TypeInfo::Struct(it), Type::Boolean) if it.field_len() == 0 && s.read(value)? => {
                self.finish(Box::new(DynamicStruct::default()), info)
            }
            (TypeInfo::Enum(it), Type::String) => {
                let (name, no_fields) = (s.read(value)?, s.create_table()?);
                self.variant(s, no_fields, (info, it), name)
            }
            (TypeInfo::Opaque(_), _) => mismatch(s, "a value that is read from another field"),
            (_, Type::Table) => s.descend(value, |s, table| self.of_table(s, table, info)),
            (TypeInfo::Enum(_), _) => mismatch(s, "a variant's name, or a table with a `type`,"),
            _ => match vectors::class_name(info) {
                Some(class) => mismatch(s, &format!("a {class} or a table")),
                None => mismatch(s, "a table"),
            },
        }
    }

    /// `None` unless the object stands for a value of this very type.
    fn of_object<'s>(
        &mut self,
        s: &mut Scope<'s>,
        value: Local<'s>,
        info: &'static TypeInfo,
    ) -> Result<Option<Built>> {
        fn vector<'s, V: Vector>(
            s: &mut Scope<'s>,
            value: Local<'s>,
            info: &TypeInfo,
        ) -> Option<Built> {
            let is_right = V::is_for(info) && s.is_a::<V>(value).ok()?;
            is_right.then(|| s.read::<Object<V>>(value).ok())??.0.reflected(info)
        }
        if s.is_a::<Related>(value)? {
            let table = s.read::<Object<Related>>(value)?.0.into_table(s)?;
            return self.build(s, table, Some(info)).map(Some);
        }
        let target = self.target;
        let mut copy = |s: &mut Scope<'s>, source: &dyn PartialReflect| {
            if source.get_represented_type_info().is_none_or(|it| it.type_id() != info.type_id()) {
                return Ok(None);
            }
            self.grow(s, shapes::size(source))?;
            if TopLevel::of(s)?.is_some_and(|top| top.is_in_reload)
                && Fingerprint::of(source).has_gaps()
            {
                s.host::<Bridge>()?.journal.borrow_mut().replay.has_stored_gaps = true;
            }
            duplicate(source, self.registry).map(Some)
        };
        if s.is_a::<Reference>(value)? {
            let Object(source) = s.read(value)?;
            let copied = look_at_source(s, &source, target, copy)?;
            self.source = Some((source.0.entity, source.0.kind));
            Ok(copied)
        } else if s.is_a::<Opaque>(value)? {
            let Object(Opaque(source)) = s.read(value)?;
            copy(s, &*source)
        } else {
            Ok(vector::<Vector3>(s, value, info)
                .or_else(|| vector::<Vector2>(s, value, info))
                .or_else(|| vector::<Quaternion>(s, value, info)))
        }
    }

    fn load<'s>(&self, s: &mut Scope<'s>, path: Local<'s>, info: &TypeInfo) -> Result<Built> {
        let path: &str = s.read(path)?;
        s.charge(1000)?;
        load_asset(&*s.host::<World>()?, self.registry, path, info)
    }

    fn option<'s>(
        &mut self,
        s: &mut Scope<'s>,
        value: Local<'s>,
        info: &'static TypeInfo,
    ) -> Result<Built> {
        let made = match s.type_of(value)? {
            Type::Nil => DynamicEnum::new("None", ()),
            _ => {
                let inner = self.build(s, value, shapes::wrapped(info))?;
                DynamicEnum::new("Some", DynamicVariant::Tuple(DynamicTuple::from_iter([inner])))
            }
        };
        self.finish(Box::new(made), info)
    }

    fn of_table<'s>(
        &mut self,
        s: &mut Scope<'s>,
        table: Local<'s, Table>,
        info: &'static TypeInfo,
    ) -> Result<Built> {
        let made: Built = match info {
            TypeInfo::Enum(it) => {
                let name = s.raw_get(table, "type").map_err(|error| error.at_field("type"))?;
                return self.variant(s, table, (info, it), name);
            }
            TypeInfo::Map(_) | TypeInfo::Set(_) => return self.entries(s, table, info),
            TypeInfo::List(_) => Box::new(DynamicList::from_iter(self.items(s, table, info)?)),
            TypeInfo::Array(it) => match self.items(s, table, info)? {
                items if items.len() == it.capacity() => Box::new(DynamicArray::new(items.into())),
                items => {
                    let wanted = it.capacity();
                    return Err(Error::mismatch(format_args!("{wanted} items"), items.len()));
                }
            },
            _ => return self.structure(s, table, info),
        };
        self.finish(made, info)
    }

    fn structure<'s>(
        &mut self,
        s: &mut Scope<'s>,
        table: Local<'s, Table>,
        info: &'static TypeInfo,
    ) -> Result<Built> {
        let members = shapes::members(info);
        let default = self.registry.get_type_data::<ReflectDefault>(info.type_id());
        let fields = self.fields(s, table, (info, &members), default.is_some())?;
        if let Some(default) = default {
            let mut made = default.default().into_partial_reflect();
            for (index, field) in fields {
                assign(crate::ecs::place::Step::Field(index).take_mut(&mut *made)?, field)?;
            }
            return Ok(made);
        }
        let made: Built = match info {
            TypeInfo::Struct(_) => Box::new(named(&members, fields)),
            TypeInfo::TupleStruct(_) => Box::new(DynamicTupleStruct::from(unnamed(fields))),
            _ => Box::new(unnamed(fields)),
        };
        self.finish(made, info)
    }

    fn variant<'s>(
        &mut self,
        s: &mut Scope<'s>,
        table: Local<'s, Table>,
        (info, variants): (&'static TypeInfo, &EnumInfo),
        name: &str,
    ) -> Result<Built> {
        let Some(variant) = variants.variant(name) else {
            let (name, known) = (name.chars().take(100), variants.variant_names().iter().copied());
            let (whole, name, known) = (short_name(info), String::from_iter(name), listed(known));
            return Err(Error::host(format!("{whole} has no variant '{name}' (it has {known})")));
        };
        let members = shapes::variant_members(variant);
        let fields = self.fields(s, table, (info, &members), false)?;
        let data = match variant {
            VariantInfo::Struct(_) => DynamicVariant::Struct(named(&members, fields)),
            VariantInfo::Tuple(_) => DynamicVariant::Tuple(unnamed(fields)),
            VariantInfo::Unit(_) => DynamicVariant::Unit,
        };
        self.finish(Box::new(DynamicEnum::new(name, data)), info)
    }

    /// Each field with its index. With `has_defaults`, those that the table lacks are left out.
    fn fields<'s>(
        &mut self,
        s: &mut Scope<'s>,
        table: Local<'s, Table>,
        (info, members): (&TypeInfo, &[Member]),
        has_defaults: bool,
    ) -> Result<Vec<(usize, Built)>> {
        check_keys(s, table, info, members)?;
        let mut fields = Vec::new();
        for (index, member) in members.iter().enumerate() {
            let s = &mut *s.scope();
            let value: Local = match member.name {
                Some(name) => s.raw_get(table, name)?,
                None => s.raw_get(table, index + 1)?,
            };
            if !has_defaults || s.type_of(value)? != Type::Nil {
                let field =
                    self.build(s, value, member.info).map_err(|error| match member.name {
                        Some(name) => error.at_field(name),
                        None => error.at_index(index + 1),
                    })?;
                fields.push((index, field));
            }
        }
        Ok(fields)
    }

    fn items<'s>(
        &mut self,
        s: &mut Scope<'s>,
        table: Local<'s, Table>,
        info: &TypeInfo,
    ) -> Result<Vec<Built>> {
        let (mut entries, mut count) = (s.entries(table), 0);
        loop {
            let s = &mut *s.scope();
            let Some((key, _)) = s.next::<Local, Local>(&mut entries)? else { break };
            match s.read::<usize>(key) {
                Ok(position @ 1..) => count = position.max(count),
                _ => return Err(Error::mismatch("a list", format!("the key {}", shown(s, key)?))),
            }
        }
        let item = |position| {
            let s = &mut *s.scope();
            let value = s.raw_get(table, position)?;
            self.build(s, value, shapes::item_info(info)).map_err(|error| error.at_index(position))
        };
        (1..=count).map(item).collect()
    }

    /// A dynamic map panics at a key that does not reflect `Hash`, so this fills a real one.
    fn entries<'s>(
        &mut self,
        s: &mut Scope<'s>,
        table: Local<'s, Table>,
        info: &'static TypeInfo,
    ) -> Result<Built> {
        let mut made = match info {
            TypeInfo::Map(_) => self.finish(Box::new(DynamicMap::default()), info)?,
            _ => self.finish(Box::new(DynamicSet::default()), info)?,
        };
        if made.is_dynamic() {
            return Err(cannot_make(info));
        }
        let mut entries = s.entries(table);
        loop {
            let s = &mut *s.scope();
            let Some((key, value)) = s.next::<Local, Local>(&mut entries)? else { return Ok(made) };
            let mut add = || {
                let key = self.build(s, key, shapes::key_info(info, self.registry))?;
                match made.reflect_mut() {
                    ReflectMut::Map(map) => {
                        map.insert_boxed(key, self.build(s, value, shapes::item_info(info))?);
                    }
                    ReflectMut::Set(set) if s.read(value)? => _ = set.insert_boxed(key),
                    _ => {}
                }
                Ok(())
            };
            if let Err::<(), Error>(error) = add() {
                return Err(error.context(format_args!("at the key {}", shown(s, key)?)));
            }
        }
    }

    pub(crate) fn finish(&self, dynamic: Built, info: &TypeInfo) -> Result<Built> {
        if let Some(maker) = self.registry.get_type_data::<ReflectFromReflect>(info.type_id()) {
            let made = maker.from_reflect(&*dynamic).ok_or_else(|| cannot_make(info))?;
            return Ok(made.into_partial_reflect());
        }
        let Some(default) = self.registry.get_type_data::<ReflectDefault>(info.type_id()) else {
            return Ok(dynamic);
        };
        let mut made = default.default().into_partial_reflect();
        assign(&mut *made, dynamic).map(|()| made)
    }
}

pub(crate) fn cannot_make(info: &TypeInfo) -> Error {
    let name = short_name(info);
    Error::host(format!(
        "scripts cannot make a {name}: it reflects neither FromReflect nor Default"
    ))
}

/// A handle of the type `info`, for a path among the game's own assets.
pub(crate) fn load_asset(
    world: &World,
    registry: &TypeRegistry,
    path: &str,
    info: &TypeInfo,
) -> Result<Built> {
    let parsed = AssetPath::try_parse(path).ok().filter(|it| {
        it.source().as_str().is_none() && !it.is_unapproved() && (1..=1024).contains(&path.len())
    });
    let path = parsed.ok_or_else(|| Error::host("expected a relative path within the assets"))?;
    let handle = registry.get_type_data::<ReflectHandle>(info.type_id());
    let (handle, server) =
        handle.zip(world.get_resource::<AssetServer>()).ok_or_else(|| cannot_make(info))?;
    let untyped = server.load_builder().load_erased(handle.asset_type_id(), path.into_owned());
    Ok(handle.typed(untyped).into_partial_reflect())
}

pub(crate) fn named(members: &[Member], fields: Vec<(usize, Built)>) -> DynamicStruct {
    fields.into_iter().map(|(at, field)| (members[at].name.unwrap_or_default(), field)).collect()
}

pub(crate) fn unnamed(fields: Vec<(usize, Built)>) -> DynamicTuple {
    fields.into_iter().map(|(_, field)| field).collect()
}

/// A key that is no field is taken for a mistake, since its value would be lost.
fn check_keys(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    info: &TypeInfo,
    members: &[Member],
) -> Result<()> {
    let (s, is_enum) = (&mut *s.scope(), matches!(info, TypeInfo::Enum(_)));
    let mut entries = s.entries(table);
    while let Some((key, _)) = s.next::<Local, Local>(&mut entries)? {
        let is_known = match s.type_of(key)? {
            Type::String => s.read::<&str>(key).is_ok_and(|name| {
                (is_enum && name == "type") || members.iter().any(|it| it.name == Some(name))
            }),
            _ => (s.read::<usize>(key).ok().and_then(|at| members.get(at.checked_sub(1)?)))
                .is_some_and(|member| member.name.is_none()),
        };
        if !is_known {
            let names = members.iter().map(|member| member.name);
            return Err(no_field(short_name(info), &shown(s, key)?, names.collect()));
        }
    }
    Ok(())
}

#[cold]
pub(crate) fn no_field(whole: &str, key: &str, names: Vec<Option<&str>>) -> Error {
    let known = match names.first() {
        Some(None) => format!("1 to {}", names.len()),
        _ => listed(names.into_iter().flatten()),
    };
    Error::host(format!("{whole} has no field {key} (it has {known})"))
}
