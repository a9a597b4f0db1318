//! The class of the objects that stand for tables.

use super::containers::refusal;
use super::edit::{self, Proxy, push_copy, store};
use super::link::link_of;
use super::order::Proxied;
use super::parents::look;
use super::shape::{Form, Key};
use crate::object::install::set_metamethod;
use crate::raw::{Behaviour, Exit, Peek, Place, Scalar, Step};
use crate::{Error, Local, Nil, Result, Scope, Type};
use std::any::TypeId;

const NAME: &str = "collection";

pub(super) fn argument<'s>(s: &mut Scope<'s>, index: u32) -> Result<Local<'s>> {
    s.frame.pad(index + 1)?;
    s.frame.pin(index);
    Ok(Local::at(&s.frame, index))
}

fn proxy_at<'s>(s: &mut Scope<'s>, index: u32) -> Result<Proxied<'s>> {
    let object = s.frame.instance(index);
    match object.and_then(link_of).map(|link| &link.shape.form).zip(object) {
        Some((Form::Table(container), object)) => Ok(Proxied { object, container: *container }),
        _ => Err(s.frame.unexpected("a collection", Place::Slot(index)).in_list(index)),
    }
}

pub(super) fn answer(s: &mut Scope<'_>, values: &[Local<'_>]) -> Result<Exit> {
    values.iter().try_for_each(|value| s.frame.push(*value))?;
    Ok(Exit::Return(values.len() as u32))
}

fn index(s: &mut Scope<'_>) -> Result<Exit> {
    let (proxy, key) = (proxy_at(s, 0)?, argument(s, 1)?);
    let value = proxy.get(s, key)?;
    answer(s, &[value])
}

fn set<'s>(s: &mut Scope<'s>, proxy: Proxied<'s>, key: Local<'s>, value: Local<'s>) -> Result<()> {
    let stored = proxy.site(s, key).and_then(|site| store(s, proxy.object, &site, value));
    stored.map_err(|error| {
        let step = Step(s.frame.peek(Place::Slot(key.index)));
        error.without_argument().about(format_args!("cannot set {NAME}{step}"))
    })
}

fn new_index(s: &mut Scope<'_>) -> Result<Exit> {
    let (proxy, key, value) = (proxy_at(s, 0)?, argument(s, 1)?, argument(s, 2)?);
    set(s, proxy, key, value).map(|()| Exit::Return(0))
}

fn len(s: &mut Scope<'_>) -> Result<Exit> {
    let len = proxy_at(s, 0)?.len(s)?;
    s.frame.push(len).map(|()| Exit::Return(1))
}

fn next(s: &mut Scope<'_>) -> Result<Exit> {
    let (proxy, after) = (proxy_at(s, 0)?, argument(s, 1)?);
    let key = match proxy.container.list() {
        None => proxy.next_key(s, after)?,
        Some(list) => {
            let start = match s.frame.peek(Place::Slot(1)) {
                Peek::Scalar(Scalar::Nil) => 0,
                key => Key::of(key)
                    .index()
                    .ok_or_else(|| refusal("invalid key to 'next'"))?
                    .saturating_add(1),
            };
            let (found, len) = look(s, proxy.object, None, |whole| {
                let len = list.len(whole);
                ((start..len).find(|at| proxy.item(*at).has_value(whole)), len)
            })?;
            s.charge(found.unwrap_or(len).saturating_sub(start))?;
            found.map(|at| s.create(at + 1)).transpose()?
        }
    };
    let Some(key) = key else { return s.frame.push(Nil).map(|()| Exit::Return(1)) };
    let value = proxy.get(s, key)?;
    answer(s, &[key, value])
}

/// As in the `table` library, a fraction is dropped.
fn position(s: &mut Scope<'_>) -> Result<usize> {
    let number = s.frame.numeral(Place::Slot(1))?;
    let number = number.ok_or_else(|| s.frame.unexpected("a number", Place::Slot(1)).in_list(1))?;
    Ok(number.min(f64::from(u32::MAX)) as usize)
}

/// `proxy[to] = proxy[from]`
fn move_entry(s: &mut Scope<'_>, proxy: Proxied<'_>, from: usize, to: usize) -> Result<()> {
    let s = &mut *s.scope();
    s.charge(8)?;
    let (from, to) = (s.create(from)?, s.create(to)?);
    let value = proxy.get(s, from)?;
    set(s, proxy, to, value)
}

fn insert(s: &mut Scope<'_>) -> Result<Exit> {
    let (proxy, count) = (proxy_at(s, 0)?, s.frame.arguments());
    let len = proxy.len(s)?;
    let at = match count {
        2 => len + 1,
        3 => position(s)?,
        _ => return Err(refusal("wrong number of arguments to 'insert'")),
    };
    let (value, key) = (argument(s, count - 1)?, s.create(at)?);
    match proxy.container.list() {
        // Past its length, a list can have items that are `nil`. They are filled, and do not move.
        Some(list) if at <= len => {
            let site = proxy.site(s, key)?;
            let about =
                |error: Error| error.without_argument().about("cannot insert into the list");
            edit::insert(s, (proxy.object, list), &site, value).map_err(about)?;
        }
        _ => {
            (at..=len).rev().try_for_each(|from| move_entry(s, proxy, from, from + 1))?;
            set(s, proxy, key, value)?;
        }
    }
    Ok(Exit::Return(0))
}

fn remove(s: &mut Scope<'_>) -> Result<Exit> {
    let proxy = proxy_at(s, 0)?;
    let len = proxy.len(s)?;
    let has_position = s.frame.arguments() > 1 && s.frame.type_of(Place::Slot(1)) != Type::Nil;
    let at = if has_position { position(s)? } else { len };
    if !(1..=len).contains(&at) {
        return Ok(Exit::Return(0));
    }
    let key = s.create(at)?;
    let item = match proxy.container.list() {
        Some(list) => {
            let site = proxy.site(s, key)?;
            edit::remove(s, (proxy.object, list), &site)?
        }
        None => {
            let item = proxy.get(s, key)?;
            (at..=len).try_for_each(|to| move_entry(s, proxy, to + 1, to))?;
            item
        }
    };
    answer(s, &[item])
}

fn describe(s: &mut Scope<'_>) -> Result<Exit> {
    let text = format!("{NAME}: {:#010x}", s.frame.number_of(Place::Slot(0)));
    s.frame.push(text).map(|()| Exit::Return(1))
}

fn as_table(s: &mut Scope<'_>, index: u32) -> Result<()> {
    let proxy = proxy_at(s, index)?;
    let shape = link_of(proxy.object).expect("a proxy has a link").shape;
    let copy = look(s, proxy.object, None, shape.copy)?;
    push_copy(s, shape, copy)
}

type Metamethod = fn(&mut Scope<'_>) -> Result<Exit>;

/// Makes the class of proxies, unless the state has it.
pub(super) fn declare(s: &mut Scope<'_>) -> Result<()> {
    let classes = &s.frame.state().classes;
    if classes.find(TypeId::of::<Proxy>()).is_some() {
        return Ok(());
    }
    let s = &mut *s.scope();
    let behaviour =
        Behaviour { name: NAME.into(), as_table: Some(as_table), ..Behaviour::default() };
    let class = classes.numbered(s.frame.new_class::<Proxy>(None, None, behaviour)?);
    let events: [(&str, Metamethod); 7] = [
        ("__index", index),
        ("__newindex", new_index),
        ("__len", len),
        ("__next", next),
        ("__insert", insert),
        ("__remove", remove),
        ("__tostring", describe),
    ];
    for (event, body) in events {
        set_metamethod(s, class, (event, event.trim_start_matches('_')), body)?;
    }
    s.raw_set(class.kept_metatable(), "__metatable", NAME)?;
    classes.publish(class, true);
    Ok(())
}
