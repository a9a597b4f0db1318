//! Reading and writing one place of a container, and keeping its parts in step.

use super::containers::refusal;
use super::link::{Link, link_of, print_of};
use super::parents::{change, look};
use super::shape::{Form, Key, List, Shape};
use super::site::{Holder, Site};
use crate::borrow::{Copying, after_write_to, before_write};
use crate::limits::Reservation;
use crate::raw::{
    ClassInfo, Exit, Instance, Loose, MAX_PART_DEPTH, Mark, Note, Peek, Place, Reach, Scalar, Walk,
};
use crate::{Local, Result, Scope, Table, Type};
use std::any::Any;

/// How far a shape is searched for types whose bytes no walk finds.
const HIDDEN_DEPTH: u32 = 3;

/// The type of the class of proxies. No object has one as its value.
pub(super) struct Proxy;

enum Found {
    Scalar(Scalar),
    Copy(&'static Shape, Loose),
    Part(&'static Shape, u64),
}

fn find(s: &mut Scope<'_>, parent: Instance<'_>, site: &Site) -> Result<Found> {
    look(s, parent, site.holder.class(), |whole| match site.get(whole) {
        None => Found::Scalar(Scalar::Nil),
        Some((value, shape)) if shape.is_part() && site.spot.key != Key::Other => {
            Found::Part(shape, print_of((value, shape)))
        }
        Some((value, shape)) => match (shape.peek)(value) {
            Peek::Scalar(scalar) => Found::Scalar(scalar),
            _ => Found::Copy(shape, (shape.copy)(value)),
        },
    })
}

/// `[-0, +1, e]` What is made of `value` is read-only, since a write to it would be lost.
pub(super) fn push_copy(s: &mut Scope<'_>, shape: &Shape, value: Loose) -> Result<()> {
    let copying = Copying::new(&s.frame);
    s.frame.start_copying();
    (shape.push)(&mut s.frame, value)?;
    copying.seal(s, s.frame.top() - 1, None)
}

/// The part that scripts have of what is at `site`.
fn part_at<'s>(
    s: &mut Scope<'s>,
    parent: Instance<'_>,
    site: &Site,
    found: &Found,
) -> Result<Option<Instance<'s>>> {
    let Found::Part(shape, print) = *found else { return Ok(None) };
    Ok(s.remembered(parent, &site.spot.key)?.filter(|part| {
        link_of(*part).is_some_and(|link| {
            (link.shape.rust_type)() == (shape.rust_type)()
                && link.is_at(*part, parent, site, print)
        })
    }))
}

/// What a script gets for the value at `site`. The class of proxies has to be there.
pub(super) fn load<'s>(s: &mut Scope<'s>, parent: Instance<'s>, site: &Site) -> Result<Local<'s>> {
    let found = find(s, parent, site)?;
    if let Some(part) = part_at(s, parent, site, &found)? {
        // So a read always shows what is in the place that it names.
        link_of(part).map_or(Ok(false), |link| link.settle(s, part, parent, site))?;
        return s.local_of(part);
    }
    match found {
        Found::Scalar(scalar) => s.frame.push_scalar(scalar)?,
        Found::Copy(shape, value) => push_copy(s, shape, value)?,
        Found::Part(shape, _) => {
            let class: &ClassInfo = match shape.form {
                Form::Class(declare) => declare(&mut s.frame)?,
                _ => s.frame.known::<Proxy>()?,
            };
            s.frame.push_blank_part(class)?;
            let value: Local = s.pin_top();
            let part = s.frame.instance(value.index).expect("it has just been made");
            if !Link::new(shape, site.clone()).settle(s, part, parent, site)? {
                return Err(too_deep());
            }
            s.remember(parent, &site.spot.key, Some(value))?;
            return Ok(value);
        }
    }
    Ok(s.pin_top())
}

fn too_deep() -> crate::Error {
    refusal(format!("collections and their items are nested more than {MAX_PART_DEPTH} deep"))
}

/// A value on its way into a container, with the bytes in it that no walk finds.
struct Incoming {
    value: Loose,
    hidden: usize,
}

fn convert<'s>(s: &mut Scope<'s>, shape: &'static Shape, source: Local<'s>) -> Result<Incoming> {
    let passed = &s.frame.state().classes.registry.passed;
    let (before, hides_bytes) = (passed.get(), shape.hides_bytes(HIDDEN_DEPTH));
    let part = s.frame.instance(source.index).filter(|part| {
        !hides_bytes
            && link_of(*part).is_some_and(|link| (link.shape.rust_type)() == (shape.rust_type)())
    });
    let value = match part {
        // A detour through a table would lose the fields that scripts do not see.
        Some(part) => look(s, part, None, shape.copy)?,
        None => (shape.read)(s, source)?,
    };
    // A part has one charge, and a clone in each place. A second place is free, since a swap or a
    // sort makes one for a moment.
    let link = s.frame.instance(source.index).and_then(link_of);
    let clones = if hides_bytes { 1 + link.map_or(0, |link| link.other_places()) } else { 0 };
    let hidden = passed.get().saturating_sub(before).saturating_mul(clones);
    let mut walk = Walk::new(Reach::Deep);
    (shape.walk)(&*value, &mut walk);
    s.frame.count_copy(walk.bytes)?;
    if walk.deepest > MAX_PART_DEPTH { Err(too_deep()) } else { Ok(Incoming { value, hidden }) }
}

/// Whether a value is an object that can move into a collection.
fn is_movable(object: Instance<'_>) -> bool {
    object.is_script_owned() && !object.is(Mark::ReadOnly) && !object.is(Mark::Linked)
}

fn holds_movable(s: &mut Scope<'_>, table: Local<'_, Table>, depth: usize) -> Result<bool> {
    let mut position = 0;
    loop {
        let s = &mut *s.scope();
        if depth == 0 || !s.frame.push_entry(Place::Slot(table.index), &mut position)? {
            return Ok(false);
        }
        s.charge(1)?;
        let value: Local = s.pin_top();
        if s.frame.instance(value.index).is_some_and(is_movable)
            || (s.type_of(value)? == Type::Table
                && holds_movable(s, Local::at(&s.frame, value.index), depth - 1)?)
        {
            return Ok(true);
        }
    }
}

/// The place `site` has been given a clone of `value`. Makes the objects in that its parts.
fn adopt<'s>(s: &mut Scope<'s>, parent: Instance<'s>, site: &Site, value: Local<'s>) -> Result<()> {
    let object = s.frame.instance(value.index).filter(|object| is_movable(*object));
    if object.is_none() && s.type_of(value)? != Type::Table {
        return Ok(());
    }
    let Found::Part(shape, _) = find(s, parent, site)? else { return Ok(()) };
    match (object, &shape.form) {
        (Some(object), _) => {
            let link = link_of(object);
            let rust_type =
                link.as_ref().map_or(object.class().rust_type(), |link| (link.shape.rust_type)());
            if rust_type == (shape.rust_type)()
                && link
                    .unwrap_or_else(|| Link::new(shape, site.clone()))
                    .settle(s, object, parent, site)?
            {
                s.remember(parent, &site.spot.key, Some(value))?;
            }
        }
        (None, Form::Table(container))
            if holds_movable(s, Local::at(&s.frame, value.index), MAX_PART_DEPTH)? =>
        {
            let proxy = load(s, parent, site)?;
            let proxy = s.frame.instance(proxy.index).expect("a table's shape gives a proxy");
            let mut position = 0;
            loop {
                let s = &mut *s.scope();
                let top = s.frame.top();
                if !s.frame.push_entry(Place::Slot(value.index), &mut position)? {
                    break;
                }
                let item: Local = s.pin_top();
                let spot = container.spot(s, Local::at(&s.frame, top))?;
                adopt(s, proxy, &Site { holder: Holder::Table(*container), spot }, item)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// A Lua value that counts `bytes` against the cap until it is collected.
fn charge_hidden<'s>(s: &mut Scope<'s>, bytes: usize) -> Result<Option<Local<'s>>> {
    if bytes == 0 {
        return Ok(None);
    }
    let mut held = Reservation::default();
    held.resize(s, bytes)?;
    s.frame
        .push_callback(None, 0, move |s| s.frame.push(held.bytes()).map(|()| Exit::Return(1)))?;
    Ok(Some(s.pin_top()))
}

/// The rest of a store, once the value is in its place.
fn finish<'s>(
    s: &mut Scope<'s>,
    parent: Instance<'s>,
    site: &Site,
    value: Local<'s>,
    charge: Option<Local<'s>>,
) -> Result<()> {
    adopt(s, parent, site, value)?;
    let Some(charge) = charge else { return Ok(()) };
    if !matches!(find(s, parent, site)?, Found::Part(..)) {
        return s.remember(parent, &site.spot.key, Some(charge));
    }
    let part = load(s, parent, site)?;
    let part = s.instance(part)?;
    s.frame.set_note(part, Note::Charge, Place::Slot(charge.index))
}

/// `old` has been taken from `site`, where `part` stood for it.
fn release(
    s: &mut Scope<'_>,
    parent: Instance<'_>,
    site: &Site,
    part: Option<Instance<'_>>,
    old: Option<(Loose, &'static Shape)>,
) -> Result<()> {
    s.remember(parent, &site.spot.key, None)?;
    let (Some(part), Some((old, shape))) = (part, old) else { return Ok(()) };
    let Some(link) = link_of(part) else { return Ok(()) };
    let old = match shape.form {
        Form::Wrapper { .. } => shape.unwrap(&*old).map(|(value, shape)| (shape.copy)(value)),
        _ => Some(old),
    };
    old.map_or(Ok(()), |old| link.leave(s, part, parent, &site.spot.key, old))
}

fn present_part<'s>(
    s: &mut Scope<'s>,
    parent: Instance<'_>,
    site: &Site,
) -> Result<Option<Instance<'s>>> {
    if s.remembered(parent, &site.spot.key)?.is_none() {
        return Ok(None);
    }
    let found = find(s, parent, site)?;
    part_at(s, parent, site, &found)
}

/// The value has changed, so the write is finished whatever has gone wrong since.
fn end_write(s: &mut Scope<'_>, parent: Instance<'_>, outcome: Result<()>) -> Result<()> {
    let finished = after_write_to(s, parent);
    outcome.and(finished)
}

/// Does `parent[key] = value`.
pub(super) fn store<'s>(
    s: &mut Scope<'s>,
    parent: Instance<'s>,
    site: &Site,
    value: Local<'s>,
) -> Result<()> {
    let (holder, spot, is_nil) = (&site.holder, &site.spot, s.type_of(value)? == Type::Nil);
    let shape = look(s, parent, holder.class(), |whole| holder.accepts(whole, spot, is_nil))??;
    let new = shape.map(|shape| convert(s, shape, value)).transpose()?;
    let charge = charge_hidden(s, new.as_ref().map_or(0, |new| new.hidden))?;
    before_write(s, parent)?;
    let part = present_part(s, parent, site)?;
    let (old, is_added) = change(s, parent, holder.class(), |whole: &mut dyn Any| {
        let shape = holder.get(whole, spot).map(|(_, shape)| shape);
        holder
            .put(whole, spot, new.map(|new| new.value))
            .map(|old| (old.zip(shape), shape.is_none() && !is_nil))
    })??;
    let outcome = (|| {
        if is_added && s.note_table(parent, Note::Order, false)?.is_some() {
            let nil = s.create(crate::Nil)?;
            s.frame.set_note(parent, Note::Order, Place::Slot(nil.index))?;
        }
        release(s, parent, site, part, old)?;
        finish(s, parent, site, value, charge)
    })();
    end_write(s, parent, outcome)
}

/// Moves what `list` remembers of each pair's first index to its second.
fn shift(
    s: &mut Scope<'_>,
    list: Instance<'_>,
    site: &Site,
    moves: impl Iterator<Item = (usize, usize)>,
) -> Result<()> {
    let Some(parts) = s.note_table(list, Note::Parts, false)? else { return Ok(()) };
    for (from, to) in moves {
        s.frame.spend(1);
        let s = &mut *s.scope();
        let Some(value) = s.raw_get::<Option<Local>>(parts, from + 1)? else { continue };
        if let Some(part) = s.frame.instance(value.index)
            && let Some(link) = link_of(part)
        {
            link.shift(part, list, &Key::at(from), site.at(to));
        }
        s.raw_set(parts, to + 1, value)?;
        s.raw_set(parts, from + 1, crate::Nil)?;
    }
    Ok(())
}

/// Does `table.insert`.
pub(super) fn insert<'s>(
    s: &mut Scope<'s>,
    (proxy, list): (Instance<'s>, &dyn List),
    site: &Site,
    value: Local<'s>,
) -> Result<()> {
    let index = site.spot.key.index().unwrap_or(usize::MAX);
    let new = convert(s, list.item(), value)?;
    let charge = charge_hidden(s, new.hidden)?;
    before_write(s, proxy)?;
    let len = change(s, proxy, None, |whole| {
        list.insert(whole, index, new.value).map(|()| list.len(whole))
    })??;
    s.frame.spend((len - index) / 16);
    let outcome = shift(s, proxy, site, (index..len - 1).rev().map(|from| (from, from + 1)))
        .and_then(|()| finish(s, proxy, site, value, charge));
    end_write(s, proxy, outcome)
}

/// Does `table.remove`, and gives the item.
pub(super) fn remove<'s>(
    s: &mut Scope<'s>,
    (proxy, list): (Instance<'s>, &dyn List),
    site: &Site,
) -> Result<Local<'s>> {
    let index = site.spot.key.index().unwrap_or(usize::MAX);
    before_write(s, proxy)?;
    let item = load(s, proxy, site)?;
    let part = present_part(s, proxy, site)?;
    let (old, len) = change(s, proxy, None, |whole| {
        list.remove(whole, index).map(|old| (old, list.len(whole)))
    })??;
    s.frame.spend((len - index) / 16);
    // A part with another place in this list is looked for there, so the shift comes first.
    let aside = site.at(len + 1);
    let outcome = shift(
        s,
        proxy,
        site,
        std::iter::once((index, len + 1)).chain((index..len).map(|to| (to + 1, to))),
    )
    .and_then(|()| release(s, proxy, &aside, part, Some((old, list.item()))));
    end_write(s, proxy, outcome).map(|()| item)
}
