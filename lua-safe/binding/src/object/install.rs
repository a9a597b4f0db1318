//! Creates the tables and functions of a class in a state, from its `ClassSpec`.

use super::callees::{Constructor, Method, OfClass, OnClass};
use super::class::{ClassSpec, Needed};
use super::index;
use super::members::{Constant, Field, Function};
use super::operator::Operator;
use super::overloads::Erase;
use crate::borrow::Copying;
use crate::raw::{
    Behaviour, Callee, ClassInfo, Copier, Exit, Form, Mark, Member, OverloadSet, Place, Property,
    Refusal,
};
use crate::{Error, Local, Result, Scope};
use std::collections::HashSet;

/// A class is an object too, so that no script can change it for the others.
#[derive(Clone, Copy)]
struct ClassValue;

pub(super) fn add_standard_methods(spec: &mut ClassSpec) {
    let mut standard = Vec::new();
    if let Some(assign) = &mut spec.assign {
        standard.extend(
            assign.clone.take().map(|clone| ("clone", "A copy that is tied to nothing.", clone)),
        );
    }
    if spec.base.is_none() && !spec.is_bare {
        let is_alive = Erase::erase(|s: &mut Scope, this: Local| {
            let object = s.instance(this).map_err(|error| error.in_list(0))?;
            s.is_instance_alive(object)
        });
        standard.push((
            "is_alive",
            "Whether it has been neither deleted, taken nor despawned.",
            is_alive,
        ));
        standard.push((
            "delete",
            "Ends an object that scripts own. Any later use is an error.",
            Erase::erase(delete),
        ));
    }
    for (name, doc, overload) in standard {
        if !member_names(spec).any(|taken| taken == name) {
            spec.methods.push(Function {
                name: name.into(),
                doc: doc.into(),
                overloads: vec![overload],
            });
        }
    }
}

fn delete<'s>(s: &mut Scope<'s>, this: Local<'s>) -> Result<()> {
    let object = s.instance(this).map_err(|error| error.in_list(0))?;
    match object.form() {
        Form::Shared | Form::Keyed => Err(object.refuse(Refusal::NotOwned).into()),
        _ if object.is(Mark::ReadOnly) => Err(object.refuse(Refusal::ReadOnly).into()),
        _ => s.end_instance(object),
    }
}

fn member_names(spec: &ClassSpec) -> impl Iterator<Item = &str> {
    let methods = spec.methods.iter().map(|method| method.name.as_str());
    methods.chain(spec.fields.iter().map(|field| field.name.as_str()))
}

/// The names under the class's own value.
fn class_names(spec: &ClassSpec) -> impl Iterator<Item = &str> {
    let functions =
        spec.methods.iter().chain(&spec.functions).map(|function| function.name.as_str());
    let constructors =
        ["new", "new_local"].into_iter().filter(|_| !spec.constructor.overloads.is_empty());
    functions
        .chain(spec.constants.iter().map(|constant| constant.name.as_str()))
        .chain(constructors)
}

pub(super) fn check_names(spec: &ClassSpec) -> Result<()> {
    let (mut members, mut others) = (HashSet::new(), HashSet::new());
    let twice = member_names(spec).find(|name| !members.insert(*name));
    match twice.or_else(|| class_names(spec).find(|name| !others.insert(*name))) {
        Some(name) => {
            Err(Error::misuse(format!("the class {} has two members named '{name}'", spec.name)))
        }
        None => Ok(()),
    }
}

pub(super) fn behaviour(spec: &mut ClassSpec, base: Option<&ClassInfo>) -> Behaviour {
    let mut custom = |operator: Operator| {
        let at = spec.operators.iter().position(|(known, _)| *known == operator)?;
        OverloadSet::new(operator.metamethod(), spec.operators.remove(at).1.overloads)
    };
    Behaviour {
        index: custom(Operator::Index),
        new_index: custom(Operator::NewIndex),
        name: spec.name.clone(),
        is_class_value: false,
        is_open: spec.is_open || base.is_some_and(|base| base.behaviour.is_open),
        names: member_names(spec).map(str::to_owned).collect(),
        overwrite: spec.assign.as_ref().map(|assign| assign.overwrite),
        as_table: None,
        copier: spec.copier.take(),
        constructor: OverloadSet::new(&spec.name, std::mem::take(&mut spec.constructor.overloads)),
    }
}

pub(super) fn install(s: &mut Scope<'_>, number: usize, spec: ClassSpec) -> Result<()> {
    let classes = &s.frame.state().classes;
    let class = classes.numbered(number);
    let mut names: Vec<String> = class_names(&spec).map(str::to_owned).collect();
    if class.behaviour.constructor.is_some() {
        names.extend(["new", "new_local"].map(str::to_owned));
    }
    let (name, copier) = (spec.name.clone(), Some(Copier::bitwise::<ClassValue>()));
    let outer = Behaviour { name, is_class_value: true, names, copier, ..Behaviour::default() };
    let outer = classes.numbered(s.frame.new_class::<ClassValue>(None, None, outer)?);
    fill_metatable(s, outer, Vec::new())?;
    s.frame.push_owned(outer, ClassValue)?;
    let value: Local = s.pin_top();
    class.set_value(s.keep(value)?);

    add_fields(s, class, spec.fields)?;
    fill_metatable(s, class, spec.operators)?;
    for method in spec.methods {
        add_method(s, number, method)?;
    }
    for Function { name, overloads, .. } in spec.functions {
        let Some(function) = OverloadSet::new(&name, overloads) else { continue };
        s.frame.push_callee(
            Some(&name),
            0,
            OnClass { of: OfClass::new(number, outer), function },
        )?;
        s.frame.set_member(outer, &name)?;
    }
    add_constructors(s, number, outer)?;
    if let Some(vector) = spec.vector {
        vector.install(class, outer);
    }
    if let Some(boxing) = spec.boxing {
        boxing.install(class);
    }

    // A constant may be of this very class.
    classes.publish(class, true);
    for Constant { name, push, .. } in spec.constants {
        let copying = Copying::new(&s.frame);
        s.frame.start_copying();
        push(&mut s.frame).map_err(|error| error.at_field(&name).at_field(&spec.name))?;
        copying.seal(s, s.frame.top() - 1, None)?;
        s.frame.set_member(outer, &name)?;
    }
    // One that is being declared further out will be there before any script runs.
    for Needed { declare, rust_type, .. } in spec.needed.into_iter().chain(spec.entries) {
        if !classes.registry.declaring.borrow().contains(&rust_type) {
            declare(&mut s.frame)?;
        }
    }
    if let Some(entries) = spec.entries.and_then(|entries| classes.find(entries.rust_type)) {
        class.map_to(entries);
    }
    Ok(())
}

pub(super) fn add_method(s: &mut Scope<'_>, number: usize, method: Function) -> Result<()> {
    let (classes, Function { name, overloads, .. }) = (&s.frame.state().classes, method);
    let Some(method) = OverloadSet::new(&name, overloads) else { return Ok(()) };
    s.frame.push_callee(Some(&name), 0, Method { class: number, method })?;
    let class = classes.numbered(number);
    s.frame.push_copy(Place::Slot(s.frame.top() - 1))?;
    s.frame.set_member(class, &name)?;
    let value = s.frame.place(class.value().expect("it is set before any member"))?;
    let outer = s.frame.class_of(value).expect("a class is an object");
    s.frame.set_member(outer, &name)
}

fn add_fields(s: &mut Scope<'_>, class: &ClassInfo, fields: Vec<Field>) -> Result<()> {
    let inherited: usize = class.lineage().map(|class| class.properties().len()).sum();
    let members = fields.into_iter().zip(inherited..).map(|(field, index)| {
        let Field { name, getters, setters, view, shortcuts, .. } = field;
        let index =
            u16::try_from(index).map_err(|_| Error::misuse("a class has at most 65,536 fields"))?;
        let (getter, setter) = (OverloadSet::new(&name, getters), OverloadSet::new(&name, setters));
        let mut member =
            Member::new(Property { name, index, getter, setter }, view.map(|view| view.0));
        shortcuts.into_iter().for_each(|open| open(&mut member));
        Ok(member)
    });
    class.set_properties(members.collect::<Result<_>>()?);
    s.frame.fill_members(class)
}

pub(super) fn set_metamethod(
    s: &mut Scope<'_>,
    class: &ClassInfo,
    (event, name): (&str, &str),
    body: impl Fn(&mut Scope<'_>) -> Result<Exit> + Send + 'static,
) -> Result<()> {
    s.frame.push(class.kept_metatable())?;
    s.frame.push_callback(Some(name), 0, body)?;
    s.frame.assign_field(event.as_bytes(), true)
}

fn fill_metatable(
    s: &mut Scope<'_>,
    class: &ClassInfo,
    operators: Vec<(Operator, Function)>,
) -> Result<()> {
    let metatable = class.kept_metatable();
    if let Some(base) = class.base() {
        let mut entries = s.entries(base.kept_metatable());
        while let Some((event, handler)) = s.next::<Local, Local>(&mut entries)? {
            s.raw_set(metatable, event, handler)?;
        }
    } else {
        set_metamethod(s, class, ("__index", "__index"), index::index)?;
        set_metamethod(s, class, ("__newindex", "__newindex"), index::new_index)?;
        set_metamethod(s, class, ("__tostring", "tostring"), describe_plainly)?;
    }
    s.raw_set(metatable, "__metatable", class.behaviour.name.as_str())?;
    for (operator, function) in operators {
        let event = operator.metamethod();
        let name = format!("{}.{event}", class.behaviour.name);
        let Some(overloads) = OverloadSet::new(&name, function.overloads) else { continue };
        set_metamethod(s, class, (event, &name), move |s| match operator {
            Operator::ToString if is_gone(s, 0) => describe_plainly(s),
            Operator::Eq if is_gone(s, 0) || is_gone(s, 1) => {
                s.frame.push(false).map(|()| Exit::Return(1))
            }
            Operator::Neg | Operator::Len | Operator::Pairs => overloads.call_with(s, 1),
            _ => overloads.call(s),
        })?;
    }
    Ok(())
}

fn is_gone(s: &mut Scope<'_>, index: u32) -> bool {
    s.frame.instance(index).is_some_and(|object| matches!(s.is_instance_alive(object), Ok(false)))
}

fn describe_plainly(s: &mut Scope<'_>) -> Result<Exit> {
    let name = s.frame.kind_name(Place::Slot(0));
    let text = match s.frame.instance(0).map(|object| (object.class(), object.root().form())) {
        Some((class, _)) if class.behaviour.is_class_value => {
            format!("class {}", class.behaviour.name)
        }
        Some((_, Form::Deleted)) => format!("{name} (deleted)"),
        Some((_, Form::Taken)) => format!("{name} (taken)"),
        _ if is_gone(s, 0) => format!("{name} (despawned)"),
        _ => format!("{name}: {:#010x}", s.frame.number_of(Place::Slot(0))),
    };
    s.frame.push(text).map(|()| Exit::Return(1))
}

fn add_constructors(s: &mut Scope<'_>, number: usize, outer: &ClassInfo) -> Result<()> {
    let class = s.frame.state().classes.numbered(number);
    let constructor = Constructor::new(OfClass::new(number, outer), class);
    s.frame.push(outer.kept_metatable())?;
    s.frame.push_callee(Some(&outer.behaviour.name), 0, constructor)?;
    s.frame.assign_field(b"__call", true)?;
    if class.behaviour.constructor.is_none() {
        return Ok(());
    }
    s.frame.push_callee(Some("new_local"), 0, constructor)?;
    s.frame.set_member(outer, "new_local")?;
    s.frame.push_callback(Some("new"), 0, move |s| {
        // With a dot it is the constructor that most Lua code knows, which nobody deletes.
        let has_colon = constructor.has_class_argument(s);
        let exit = constructor.call(s)?;
        if has_colon
            && let Exit::Return(count @ 1..) = exit
            && let Some(object) = s.frame.instance(s.frame.top() - count)
            && matches!(object.form(), Form::Inline | Form::Boxed)
        {
            s.anchor(object, true)?;
        }
        Ok(exit)
    })?;
    s.frame.set_member(outer, "new")
}
