//! `__index` and `__newindex`: all that the interpreter does not do by itself.

use super::access::{script_error, unknown_class};
use crate::borrow::Copying;
use crate::raw::{
    Exit, Instance, Mark, Member, MemberKind, Note, OverloadSet, Place, Projection, Refusal, Step,
};
use crate::{Error, Nil, Result, Scope, Type, nearest};

const KEY: Place = Place::Slot(1);

fn object<'s>(s: &mut Scope<'s>, arguments: u32) -> Result<Instance<'s>> {
    // An accessor that the interpreter called directly may have left a panic to resume.
    s.frame.state().drop_pending();
    let object = s.frame.instance(0).filter(|_| s.frame.arguments() == arguments);
    object.ok_or_else(|| s.frame.unexpected("an object", Place::Slot(0)))
}

/// Takes the object and the key.
pub(super) fn index(s: &mut Scope<'_>) -> Result<Exit> {
    let object = object(s, 2)?;
    let class = object.class();
    if let MemberKind::Property(member) = s.frame.member_kind(class, KEY)? {
        return read(s, object, member);
    }
    if class.behaviour.is_open {
        s.check_alive(object)?;
        if s.frame.push_note(object, Note::Fields)? {
            s.frame.push_copy(KEY)?;
            s.frame.index(true)?;
            if s.frame.type_of(Place::Slot(2)) != Type::Nil {
                return Ok(Exit::Return(1));
            }
            s.frame.pop(1);
        }
    }
    match class.lineage().find_map(|class| class.behaviour.index.as_ref()) {
        Some(custom) if takes_key(s, object, custom) => {
            get(s, custom, 2, None).map_err(|error| bad_key(s, object, error))
        }
        _ if class.behaviour.is_open => s.frame.push(Nil).map(|()| Exit::Return(1)),
        _ => Err(unknown(s, object)),
    }
}

/// Whether the class's `Index` or `NewIndex` operator gets the key. A string that it does not
/// accept is treated as a field name.
fn takes_key(s: &mut Scope<'_>, object: Instance<'_>, custom: &OverloadSet) -> bool {
    s.frame.type_of(KEY) != Type::String || object.has_ended() || custom.takes_argument(s, 1)
}

fn get(
    s: &mut Scope<'_>,
    getter: &OverloadSet,
    count: u32,
    setter: Option<(Instance<'_>, u16)>,
) -> Result<Exit> {
    let copying = Copying::new(&s.frame);
    s.frame.is_getter = true;
    let exit = getter.call_with(s, count)?;
    if let Exit::Return(count @ 1..) = exit {
        copying.seal(s, s.frame.top() - count, setter)?;
    }
    Ok(exit)
}

fn read(s: &mut Scope<'_>, object: Instance<'_>, member: &Member) -> Result<Exit> {
    let property = &member.property;
    if let Some(field) = member.projection() {
        return push_view(s, object, member, field).map(|()| Exit::Return(1));
    }
    let Some(getter) = &property.getter else {
        return Err(script_error(format!("{} cannot be read", member_name(object, member))));
    };
    let can_write = property.setter.is_some() && !object.is(Mark::ReadOnly);
    get(s, getter, 1, can_write.then_some((object, property.index))).map_err(|error| {
        error.without_argument().about(format_args!("cannot read {}", member_name(object, member)))
    })
}

/// `[-0, +1, m]` An object has one view of each field.
fn push_view(
    s: &mut Scope<'_>,
    object: Instance<'_>,
    member: &Member,
    field: &Projection,
) -> Result<()> {
    let root = object.root();
    if root.has_ended() {
        return Err(root.refuse(Refusal::Gone).into());
    }
    let note = Note::View(member.property.index);
    if s.frame.push_note(object, note)? {
        return Ok(());
    }
    let class = s.frame.state().classes.find(field.target());
    let class = class
        .ok_or_else(|| unknown_class(&format!("the type of {}", member_name(object, member))))?;
    s.frame.push_view(class, object, member)?;
    s.frame.set_note(object, note, Place::Slot(s.frame.top() - 1))
}

/// Takes the object, the key and the value.
pub(super) fn new_index(s: &mut Scope<'_>) -> Result<Exit> {
    let object = object(s, 3)?;
    let (class, behaviour) = (object.class(), &object.class().behaviour);
    if behaviour.is_class_value {
        return Err(script_error(format!("the class {} cannot be changed", behaviour.name)));
    }
    match s.frame.member_kind(class, KEY)? {
        MemberKind::Property(member) => {
            return write(s, object, member).map_err(|error| {
                error
                    .without_argument()
                    .about(format_args!("cannot set {}", member_name(object, member)))
            });
        }
        MemberKind::Value => {
            let name = format!("{}{}", behaviour.name, Step(s.frame.peek(KEY)));
            return Err(script_error(format!("{name} is a method, and cannot be replaced")));
        }
        MemberKind::Nothing => {}
    }
    match class.lineage().find_map(|class| class.behaviour.new_index.as_ref()) {
        Some(custom) if takes_key(s, object, custom) => {
            custom.call(s).map_err(|error| bad_key(s, object, error))
        }
        _ if behaviour.is_open => add_field(s, object),
        _ => Err(unknown(s, object)),
    }
}

fn add_field<'s>(s: &mut Scope<'s>, object: Instance<'s>) -> Result<Exit> {
    s.check_alive(object)?;
    // A setter takes the Rust value alone, so a field of a copy would not go back.
    if object.is(Mark::ReadOnly) || object.root().is(Mark::Linked) {
        return Err(object.refuse(Refusal::ReadOnly).into());
    }
    s.push_noted_table(object, Note::Fields)?;
    s.frame.push_copy(KEY)?;
    s.frame.push_copy(Place::Slot(2))?;
    s.frame.assign(true)?;
    Ok(Exit::Return(0))
}

fn write(s: &mut Scope<'_>, object: Instance<'_>, member: &Member) -> Result<Exit> {
    let refuse = |why: &str| Err(Error::new(crate::ErrorKind::Conversion, why));
    if let Some(setter) = &member.property.setter {
        s.frame.swap_arguments(1, 2);
        return setter.call_with(s, 2);
    }
    let Some(field) = member.projection().filter(|field| field.is_writable()) else {
        return refuse("it is read-only");
    };
    push_view(s, object, member, field)?;
    match s.frame.instance(3).and_then(|view| view.class().behaviour.overwrite) {
        Some(overwrite) => overwrite(s, 3, 2).map(|()| Exit::Return(0)),
        None => refuse("its class cannot be cloned; set its fields instead"),
    }
}

#[cold]
fn member_name(object: Instance<'_>, member: &Member) -> String {
    format!("{}.{}", object.class().behaviour.name, member.property.name)
}

#[cold]
fn bad_key(s: &Scope<'_>, object: Instance<'_>, error: Error) -> Error {
    let name = &object.class().behaviour.name;
    error.without_argument().about(format_args!("bad access to {name}{}", Step(s.frame.peek(KEY))))
}

#[cold]
fn unknown(s: &mut Scope<'_>, object: Instance<'_>) -> Error {
    let (class, behaviour) = (object.class(), &object.class().behaviour);
    let names = || class.lineage().flat_map(|class| &class.behaviour.names).map(String::as_str);
    s.frame.spend(100 * names().count());
    let owner = if behaviour.is_class_value { "the class " } else { "" };
    let name = &behaviour.name;
    script_error(match s.frame.bytes(KEY) {
        Some(key) => {
            let shown = String::from_utf8_lossy(&key[..key.len().min(200)]);
            format!("{owner}{name} has no member '{shown}'{}", nearest::hint(key, names()))
        }
        None => format!("{owner}{name} cannot be indexed with a {}", s.frame.kind_name(KEY)),
    })
}
