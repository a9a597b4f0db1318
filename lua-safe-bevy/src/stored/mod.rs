//! How the plug-in's objects are written in snapshots and saves.
//!
//! Types, fields and variants go by their names, so that a later release of the game may reorder
//! them. The text is RON.

mod edit;
mod journal;
mod tree;

use crate::api::query::Query;
use crate::api::world::WorldClass;
use crate::bridge::{Bridge, kind_named};
use crate::ecs::kinds::{KindId, registration};
use crate::ecs::place::{MOST_STEPS, Place, Step};
use crate::ecs::shapes::{self, Member};
use crate::lock;
use crate::values::build::{Built, load_asset};
use crate::values::entity::{EntityClass, Given, LuaEntity};
use crate::values::opaque::Opaque;
use crate::values::reference::{Reference, key_step};
use crate::values::related::Related;
use crate::values::vectors::{Field, Vector};
use bevy_asset::ReflectHandle;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_reflect::serde::{TypedReflectDeserializer, TypedReflectSerializer};
use bevy_reflect::{PartialReflect, ReflectFromReflect, TypeInfo};
use lua_safe::engine::{Engine, Quaternion, Vector2, Vector3};
use lua_safe::{Error, Object, Result, Scope, UserData};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Lent while bytes are read: which entity each one of theirs is now. With no map it is the same.
pub(crate) struct Renamed(pub(crate) Option<EntityHashMap<Entity>>);

#[derive(Deserialize, Serialize)]
struct StoredPlace {
    entity: Option<u64>,
    kind: String,
    steps: Vec<StoredStep>,
    may_write: bool,
}

#[derive(Deserialize, Serialize)]
enum StoredStep {
    Field(String),
    Variant(String, String),
    Item(usize),
    Key(StoredValue),
}

#[derive(Deserialize, Serialize)]
enum StoredValue {
    Entity(u64),
    /// Its type, and the asset's path.
    Handle(String, String),
    /// Its type, and its text.
    Other(String, String),
}

fn bad(cause: impl std::fmt::Display) -> Error {
    Error::host(cause.to_string())
}

/// One that the map lacks becomes an entity that has been despawned.
fn entity_of(s: &Scope<'_>, bits: u64) -> Result<Entity> {
    let old = Entity::try_from_bits(bits).ok_or_else(|| bad("an entity's id is damaged"))?;
    let Ok(mut renamed) = s.host_mut::<Renamed>() else { return Ok(old) };
    let Some(map) = &mut renamed.0 else { return Ok(old) };
    let mut world = s.host_mut::<World>()?;
    Ok(*map.entry(old).or_insert_with(|| {
        let placeholder = world.spawn_empty().id();
        world.despawn(placeholder);
        placeholder
    }))
}

fn write_value(s: &Scope<'_>, value: &dyn PartialReflect) -> Result<StoredValue> {
    if let Some(entity) = value.try_downcast_ref::<Entity>() {
        return Ok(StoredValue::Entity(entity.to_bits()));
    }
    let (bridge, path) = (s.host::<Bridge>()?, value.reflect_type_path().to_owned());
    let registry = bridge.registry.read();
    let asset = value.try_as_reflect().and_then(|value| {
        let handles = registry.get_type_data::<ReflectHandle>(value.as_any().type_id())?;
        Some(handles.downcast_handle_untyped(value.as_any())?.path()?.to_string())
    });
    if let Some(asset) = asset {
        return Ok(StoredValue::Handle(path, asset));
    }
    let text = ron::to_string(&TypedReflectSerializer::new(value, &registry));
    let text = text.map_err(|cause| bad(format_args!("a {path} cannot be written: {cause}")))?;
    Ok(StoredValue::Other(path, text))
}

fn read_value(s: &Scope<'_>, stored: StoredValue) -> Result<Built> {
    let bridge = s.host::<Bridge>()?;
    let registry = bridge.registry.read();
    match stored {
        StoredValue::Entity(bits) => Ok(Box::new(entity_of(s, bits)?)),
        StoredValue::Handle(path, asset) => {
            let info = registration(&registry, &path)?.type_info();
            load_asset(&*s.host::<World>()?, &registry, &asset, info)
        }
        StoredValue::Other(path, text) => {
            let registration = registration(&registry, &path)?;
            let seed = TypedReflectDeserializer::new(registration, &registry);
            let value = ron::Options::default().from_str_seed(&text, seed).map_err(bad)?;
            let maker = registration.data::<ReflectFromReflect>();
            let made = maker.and_then(|maker| maker.from_reflect(&*value));
            Ok(made.map_or(value, |made| made.into_partial_reflect()))
        }
    }
}

fn name_of(members: &[Member], index: usize) -> Option<(String, Option<&'static TypeInfo>)> {
    let member = members.get(index)?;
    Some((member.name.map_or_else(|| index.to_string(), str::to_owned), member.info))
}

fn index_of(members: &[Member], name: &str) -> Option<(usize, Option<&'static TypeInfo>)> {
    let index =
        (0..members.len()).find(|at| name_of(members, *at).is_some_and(|it| it.0 == name))?;
    Some((index, members[index].info))
}

fn write_kind(s: &Scope<'_>, kind: KindId) -> Result<String> {
    Ok(s.host::<Bridge>()?.kinds[kind].info.type_path().to_owned())
}

fn write_place(s: &Scope<'_>, place: &Place) -> Result<StoredPlace> {
    let (mut info, mut steps) = (Some(s.host::<Bridge>()?.kinds[place.kind].info), Vec::new());
    for step in &place.steps {
        let unknown = || bad("the type of a part of a component is not known");
        let whole = info.ok_or_else(unknown)?;
        let stored;
        (stored, info) = match step {
            Step::Field(index) => {
                let (name, info) = name_of(&shapes::members(whole), *index).ok_or_else(unknown)?;
                (StoredStep::Field(name), info)
            }
            Step::Variant { variant, field } => {
                let variant = whole.as_enum().ok().and_then(|it| it.variant_at(*variant as usize));
                let variant = variant.ok_or_else(unknown)?;
                let members = shapes::variant_members(variant);
                let (name, info) = name_of(&members, *field as usize).ok_or_else(unknown)?;
                (StoredStep::Variant(variant.name().to_owned(), name), info)
            }
            Step::Item(index) => (StoredStep::Item(*index), shapes::item_info(whole)),
            Step::Key(key) => {
                (StoredStep::Key(write_value(s, &*key.value)?), shapes::item_info(whole))
            }
        };
        steps.push(stored);
    }
    let (entity, kind) = (place.entity.map(Entity::to_bits), write_kind(s, place.kind)?);
    Ok(StoredPlace { entity, kind, steps, may_write: place.may_write })
}

fn read_place(s: &mut Scope<'_>, stored: StoredPlace) -> Result<Place> {
    read_typed_place(s, stored).map(|(place, _)| place)
}

/// Also gives the type of what is there.
fn read_typed_place(
    s: &mut Scope<'_>,
    stored: StoredPlace,
) -> Result<(Place, Option<&'static TypeInfo>)> {
    let kind = kind_named(s, &stored.kind)?;
    let entity = stored.entity.map(|bits| entity_of(s, bits)).transpose()?;
    let mut place = Place { entity, kind, steps: Default::default(), may_write: stored.may_write };
    let kind = s.host::<Bridge>()?.kinds[kind].clone();
    kind.expect(entity.is_none())?;
    if stored.steps.len() > MOST_STEPS {
        return Err(bad("a reference is nested too deep"));
    }
    let mut info = Some(kind.info);
    for stored in stored.steps {
        let whole = info.ok_or_else(|| bad("a reference leads into a type that is not known"))?;
        let gone = |name: &str| bad(format_args!("{} no longer has '{name}'", whole.type_path()));
        let step;
        (step, info) = match stored {
            StoredStep::Field(name) => {
                let found = index_of(&shapes::members(whole), &name);
                found.map(|(index, info)| (Step::Field(index), info)).ok_or_else(|| gone(&name))?
            }
            StoredStep::Variant(variant, name) => {
                let found = whole.as_enum().ok().and_then(|it| {
                    let members = shapes::variant_members(it.variant(&variant)?);
                    Some((it.index_of(&variant)?, index_of(&members, &name)?))
                });
                let (index, (field, info)) =
                    found.ok_or_else(|| gone(&format!("{variant}.{name}")))?;
                (Step::Variant { variant: index as u32, field: field as u32 }, info)
            }
            StoredStep::Item(index) => (Step::Item(index), shapes::item_info(whole)),
            StoredStep::Key(key) => {
                let key = read_value(s, key)?;
                (key_step(s, key)?, shapes::item_info(whole))
            }
        };
        place.steps.push(step);
    }
    Ok((place, info))
}

fn add_class<T: UserData + Clone + Send, Stored: Serialize + DeserializeOwned + 'static>(
    s: &mut Scope<'_>,
    write: fn(&Scope<'_>, T) -> Result<Stored>,
    read: fn(&mut Scope<'_>, Stored) -> Result<T>,
) -> Result<()> {
    s.scope().class::<T>()?;
    s.add_snapshot_codec(
        T::NAME,
        move |s, object| {
            let Object(value) = s.read(object)?;
            ron::to_string(&write(s, value)?).map(String::into_bytes).map_err(bad)
        },
        move |s, bytes| {
            let value = read(s, ron::de::from_bytes(bytes).map_err(bad)?)?;
            s.create_object(value)
        },
    )
}

fn add_vector<V: Vector>(s: &mut Scope<'_>) -> Result<()> {
    add_class::<Field<V>, (Vec<f32>, StoredPlace)>(
        s,
        |s, field| Ok((field.value.numbers().to_vec(), write_place(s, &field.place)?)),
        |s, (numbers, place)| match numbers.len() == V::AXES.len() {
            true => Ok(Field { value: V::from_numbers(&numbers), place: read_place(s, place)? }),
            false => Err(bad("a vector is damaged")),
        },
    )
}

fn add_query(s: &mut Scope<'_>) -> Result<()> {
    add_class::<Query, ([Vec<String>; 3], Vec<u64>)>(
        s,
        |s, query| {
            let [given, with, without] = [query.given, query.with, query.without]
                .map(|kinds| kinds.iter().map(|kind| write_kind(s, *kind)).collect::<Result<_>>());
            Ok(([given?, with?, without?], query.entities.iter().map(|it| it.to_bits()).collect()))
        },
        |s, (kinds, entities)| {
            let [given, with, without] = kinds
                .map(|names| names.iter().map(|name| kind_named(s, name)).collect::<Result<_>>());
            let entities =
                entities.iter().map(|bits| entity_of(s, *bits)).collect::<Result<_>>()?;
            Ok(Query { given: given?, with: with?, without: without?, entities })
        },
    )
}

/// Declares the classes, and lets snapshots and saves hold their objects.
pub(crate) fn install(s: &mut Scope<'_>, engine: &Engine) -> Result<()> {
    s.scope().class::<EntityClass>()?;
    s.add_snapshot_ids(
        EntityClass::NAME,
        |s, entity| Ok(s.read::<LuaEntity>(entity)?.0.to_bits()),
        |s, bits| {
            // If it is gone, what belongs to it has to be ended.
            let entity = entity_of(s, bits)?;
            lock(&s.singleton::<Given>().0).insert(entity);
            s.create(LuaEntity(entity)).map(Some)
        },
    )?;
    engine.saves().add_host_class(
        EntityClass::NAME,
        |_, entity: LuaEntity| Ok(entity.0.to_bits()),
        |s, bits| {
            let entity = entity_of(s, bits)?;
            Ok(s.host::<World>()?.entities().contains_spawned(entity).then_some(LuaEntity(entity)))
        },
    );
    engine.saves().allow_files(|file| file.ends_with(".lua"));
    add_class(s, |_, WorldClass| Ok(()), |_, ()| Ok(WorldClass))?;
    add_class(
        s,
        |s, Reference(it, _)| write_place(s, &it),
        |s, it| Ok(Reference(read_place(s, it)?, Default::default())),
    )?;
    add_class(s, journal::write_page, journal::read_page)?;
    add_class(
        s,
        |s, Opaque(it)| write_value(s, &*it),
        |s, it| Ok(Opaque(read_value(s, it)?.into())),
    )?;
    add_class::<Related, Vec<u64>>(
        s,
        |_, Related(all)| Ok(all.into_iter().map(Entity::to_bits).collect()),
        |s, all| all.into_iter().map(|it| entity_of(s, it)).collect::<Result<_>>().map(Related),
    )?;
    add_vector::<Vector2>(s)?;
    add_vector::<Vector3>(s)?;
    add_vector::<Quaternion>(s)?;
    add_query(s)
}
