//! A class in the description of the API.

use super::class::{Class, ClassSpec, UserData};
use super::install;
use super::members::{Field, Function};
use super::operator::Operator;
use crate::api::{self, Api, Definition, LuaType};

/// The type of the objects of `T`, whose class is described if it is not yet.
pub fn class_type<T: UserData>(api: &mut Api) -> LuaType {
    if let Some(known) = api.defined::<T>() {
        return known;
    }
    let mut spec = Class::new(T::NAME, T::declare).spec;
    install::add_standard_methods(&mut spec);
    define::<T>(api, &spec)
}

pub(super) fn define<T>(api: &mut Api, spec: &ClassSpec) -> LuaType {
    api.define::<T>(&spec.name, |api| Definition::Class(class(api, spec)))
}

fn class(api: &mut Api, spec: &ClassSpec) -> api::Class {
    spec.needed.iter().for_each(|needed| drop((needed.describe)(api)));
    let mut class = api::Class {
        doc: spec.doc.clone(),
        is_open: spec.is_open,
        base: spec.base.as_ref().and_then(|(base, _)| match (base.describe)(api) {
            LuaType::Named(name) => Some(name),
            _ => None,
        }),
        fields: spec.fields.iter().map(|each| field(api, each)).collect(),
        methods: spec.methods.iter().map(|each| function(api, each, 1)).collect(),
        functions: spec.functions.iter().map(|each| function(api, each, 0)).collect(),
        ..api::Class::default()
    };
    if !spec.constructor.overloads.is_empty() {
        let made = function(api, &spec.constructor, 0);
        for (name, doc) in [
            ("new", "Makes an object that lives until `delete` is called, or the host takes it."),
            ("new_local", "Makes an object that the collector owns."),
        ] {
            class.methods.push(api::Function { name: name.into(), ..made.clone() }.doc(doc));
        }
        class.constructor = Some(made);
    }
    for constant in &spec.constants {
        let mut field =
            api::Field::new(&constant.name, (constant.lua_type)(api)).doc(&constant.doc);
        (field.is_read_only, field.value) = (true, constant.literal.clone());
        class.constants.push(field);
    }
    let of_libraries = [Operator::Pairs, Operator::Insert, Operator::Remove];
    for (operator, overloads) in spec.operators.iter().filter(|it| !of_libraries.contains(&it.0)) {
        let event = operator.metamethod().trim_start_matches('_');
        let signatures = function(api, overloads, 0).signatures.into_iter();
        class.operators.extend(signatures.map(|signature| api::Operator::new(event, signature)));
    }
    class
}

/// The first `hidden` parameters are left out.
pub(super) fn function(api: &mut Api, function: &Function, hidden: usize) -> api::Function {
    let signatures = function.overloads.iter().map(|overload| {
        let mut signature = (overload.describe)(api);
        signature.parameters.drain(..hidden.min(signature.parameters.len()));
        signature
            .name_parameters(&overload.parameters.iter().map(String::as_str).collect::<Vec<_>>());
        signature
    });
    let signatures = signatures.collect();
    api::Function { name: function.name.clone(), doc: function.doc.clone(), signatures }
}

fn field(api: &mut Api, field: &Field) -> api::Field {
    let lua_type = match (&field.view, field.getters.first(), field.setters.first()) {
        (Some((_, lua_type)), ..) => Some(lua_type(api)),
        (_, Some(getter), _) => (getter.describe)(api).results.into_iter().next(),
        (_, _, Some(setter)) => (setter.describe)(api).parameters.pop().map(|value| value.lua_type),
        _ => None,
    };
    let mut described =
        api::Field::new(&field.name, lua_type.unwrap_or(LuaType::Any)).doc(&field.doc);
    described.is_read_only = field.setters.is_empty()
        && !field.view.as_ref().is_some_and(|(view, _)| view.is_writable());
    described
}
