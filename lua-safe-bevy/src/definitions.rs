//! Editor definitions for all that the type registry has, in the notation of LuaLS.

use crate::api::world::WorldClass;
use crate::ecs::shapes::{self, Member};
use crate::values::entity::EntityClass;
use crate::values::reference::Reference;
use crate::values::{plain, vectors};
use bevy_ecs::prelude::*;
use bevy_ecs::reflect::ReflectMessage;
use bevy_ecs::resource::IsResource;
use bevy_reflect::enums::VariantInfo;
use bevy_reflect::{TypeInfo, TypeRegistry};
use lua_safe::api::{Api, Class, LuaType};
use lua_safe::{Result, Scope, UserData};
use std::collections::BTreeMap;
use std::fmt::Write;

struct Writer<'r> {
    registry: &'r TypeRegistry,
    /// The declaration of each class and alias, by its name.
    types: BTreeMap<String, String>,
}

/// With the engine's and the host's own. The state has to have recorded those.
pub(crate) fn definitions(s: &mut Scope<'_>) -> Result<String> {
    let registry = s.host::<World>()?.resource::<AppTypeRegistry>().clone();
    let of_registry = Writer { registry: &registry.read(), types: BTreeMap::new() }.all();
    let mut api = s.api()?;
    forget_members::<EntityClass>(&mut api);
    forget_members::<WorldClass>(&mut api);
    forget_members::<Reference>(&mut api);
    api.add_definitions("The world", include_str!("api/world.d.lua"));
    api.add_definitions("The game's types", of_registry);
    Ok(api.definitions().replace("---@field node any", "---@field node Entity"))
}

/// For a class whose recorded description takes any name as a field.
fn forget_members<T: UserData>(api: &mut Api) {
    api.class_type::<T>();
    if let Some(class) = api.class_mut::<T>() {
        *class = Class::default();
    }
}

fn literal(text: &str) -> String {
    LuaType::Literal(text.to_owned()).to_string()
}

fn field(out: &mut String, name: &str, lua_type: &str) {
    let is_word = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    let name = if is_word { name.to_owned() } else { format!("[{}]", literal(name)) };
    // Without `public`, a field that is called `private` would be taken for that word.
    _ = writeln!(out, "---@field public {name} {lua_type}");
}

impl Writer<'_> {
    fn all(mut self) -> String {
        let mut all: Vec<_> = self.registry.iter().collect();
        all.sort_by_key(|it| it.type_info().type_path());
        let (mut entity, mut world) = (String::new(), String::new());
        let (mut components, mut messages) = (String::new(), String::new());
        for registration in all.into_iter().filter(|it| !it.type_info().is::<IsResource>()) {
            let info = registration.type_info();
            let name = self.name(info).trim_end_matches("<()>");
            if registration.contains::<ReflectMessage>() {
                self.type_of(Some(info));
                _ = writeln!(messages, "---| {}", literal(name));
            }
            if registration.contains::<ReflectResource>() {
                field(&mut world, name, &self.type_of(Some(info)));
            } else if registration.contains::<ReflectComponent>() {
                field(&mut entity, name, &self.type_of(Some(info)));
                _ = writeln!(components, "---| {}", literal(name));
            }
        }
        let mut out = format!("---@class Entity\n{entity}\n---@class World\n{world}\n");
        for (alias, names) in [("ComponentName", components), ("MessageName", messages)] {
            let none = if names.is_empty() { " nil" } else { "" };
            _ = writeln!(out, "---@alias {alias}{none}\n{names}");
        }
        self.types.values().for_each(|declaration| _ = writeln!(out, "{declaration}"));
        out
    }

    fn name(&self, info: &TypeInfo) -> &'static str {
        let short = shapes::short_name(info);
        if self.registry.is_ambiguous(short) { info.type_path() } else { short }
    }

    fn type_of(&mut self, info: Option<&'static TypeInfo>) -> String {
        let Some(info) = info else { return "any".into() };
        if let Some(name) = plain::describe(info).map(|it| it.0).or(vectors::class_name(info)) {
            return name.into();
        }
        let key = shapes::key_info(info, self.registry);
        match info {
            TypeInfo::Opaque(_) => "userdata".into(),
            _ if shapes::is_handle(info) => "userdata|string".into(),
            _ if shapes::is_option(info) => format!("{}|nil", self.type_of(shapes::wrapped(info))),
            TypeInfo::List(_) | TypeInfo::Array(_) => {
                format!("({})[]", self.type_of(shapes::item_info(info)))
            }
            TypeInfo::Map(_) => {
                format!("table<{}, {}>", self.type_of(key), self.type_of(shapes::item_info(info)))
            }
            TypeInfo::Set(_) => format!("table<{}, boolean>", self.type_of(key)),
            TypeInfo::Tuple(_) => {
                let parts = (1..).zip(shapes::members(info));
                let parts = parts.map(|(at, it)| format!("[{at}]: {}", self.type_of(it.info)));
                format!("{{ {} }}", parts.collect::<Vec<_>>().join(", "))
            }
            _ => self.declare(info),
        }
    }

    fn declare(&mut self, info: &'static TypeInfo) -> String {
        let words = self.name(info).split(|it: char| !it.is_ascii_alphanumeric());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let name = format!("bevy.{}", words.join("_"));
        if self.types.contains_key(&name) {
            return name;
        }
        // It may contain itself.
        self.types.insert(name.clone(), String::new());
        let declaration = match (info, shapes::wrapped(info)) {
            (_, inner @ Some(_)) => format!("---@alias {name} {}\n", self.type_of(inner)),
            (TypeInfo::Enum(variants), _) => {
                let mut alias = format!("---@alias {name}\n");
                for variant in variants.iter() {
                    _ = writeln!(alias, "---| {}", self.variant(&name, variant));
                }
                alias
            }
            _ => format!("---@class {name}\n{}", self.fields(&shapes::members(info))),
        };
        self.types.insert(name.clone(), declaration);
        name
    }

    fn variant(&mut self, whole: &str, variant: &VariantInfo) -> String {
        let tag = literal(variant.name());
        if let VariantInfo::Unit(_) = variant {
            return tag;
        }
        let name = format!("{whole}.{}", variant.name());
        let fields = self.fields(&shapes::variant_members(variant));
        self.types
            .insert(name.clone(), format!("---@class {name}\n---@field type {tag}\n{fields}"));
        name
    }

    fn fields(&mut self, members: &[Member]) -> String {
        let mut out = String::new();
        for (position, member) in (1..).zip(members) {
            let lua_type = self.type_of(member.info);
            match member.name {
                Some(name) => field(&mut out, name, &lua_type),
                None => _ = writeln!(out, "---@field [{position}] {lua_type}"),
            }
        }
        out
    }
}
