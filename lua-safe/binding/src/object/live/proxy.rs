//! The class of the objects that stand for tables, and the fields that give them.

use super::containers::refusal;
use super::edit::{self, Proxy, load, push_copy, store};
use super::link::{Holder, Site, link_of, look};
use super::order::Proxied;
use super::shape::{Container, Form, Item, Key, Shape, Spot, cast, cast_mut};
use crate::object::class::Class;
use crate::object::install::set_metamethod;
use crate::object::overloads::Untyped;
use crate::raw::{Behaviour, Exit, Loose, Peek, Place, Scalar, Step};
use crate::{Error, Local, Nil, Result, Scope, Type};
use std::any::{Any, TypeId};
use std::sync::Arc;

const NAME: &str = "collection";

fn argument<'s>(s: &mut Scope<'s>, index: u32) -> Result<Local<'s>> {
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

fn answer(s: &mut Scope<'_>, values: &[Local<'_>]) -> Result<Exit> {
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
            let site = Site { holder: Holder::Table(proxy.container), spot: Key::Other.into() };
            let find = |whole: &dyn Any| {
                (start..list.len(whole)).find(|at| site.at(*at).get(whole).is_some())
            };
            look(s, proxy.object, None, find)?.map(|at| s.create(at + 1)).transpose()?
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
        Some(list) if at <= len || s.type_of(value)? != Type::Nil => {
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
    let text = format!("{NAME}: {:#x}", s.frame.address(Place::Slot(0)));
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
fn declare(s: &mut Scope<'_>) -> Result<()> {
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

/// A class as a container with one place: a field.
struct FieldOf<T, U> {
    shape: &'static Shape,
    get: fn(&T) -> &U,
    get_mut: fn(&mut T) -> &mut U,
}

impl<T: 'static, U: 'static> Container for FieldOf<T, U> {
    fn get<'a>(&self, whole: &'a dyn Any, _: &Spot) -> Option<Item<'a>> {
        Some(((self.get)(cast(whole)), self.shape))
    }

    fn get_mut<'a>(&self, whole: &'a mut dyn Any, _: &Spot) -> Option<&'a mut dyn Any> {
        Some((self.get_mut)(cast_mut(whole)))
    }

    fn accepts(&self, _: &dyn Any, _: &Spot, _: bool) -> Result<Option<&'static Shape>> {
        Ok(Some(self.shape))
    }

    fn put(&self, whole: &mut dyn Any, _: &Spot, mut new: Option<Loose>) -> Result<Option<Loose>> {
        if let Some(new) = &mut new {
            (self.shape.swap)((self.get_mut)(cast_mut(whole)), &mut **new);
        }
        Ok(new)
    }

    fn class(&self) -> Option<TypeId> {
        Some(TypeId::of::<T>())
    }
}

impl<T: 'static> Class<T> {
    /// Lets scripts change the field that was added last in place, if it becomes a table.
    /// One of a class, also in an `Option`, is assigned by copy as a view is.
    pub(in crate::object) fn make_live<U: 'static>(
        &mut self,
        shape: &'static Shape,
        get: fn(&T) -> &U,
        get_mut: fn(&mut T) -> &mut U,
    ) {
        let Some(field) = self.spec.fields.last_mut().filter(|field| field.view.is_none()) else {
            return;
        };
        let (is_part, is_opaque) = (
            matches!(shape.bare().form, Form::Table(_)),
            matches!(shape.bare().form, Form::Opaque),
        );
        if !is_part && !is_opaque {
            return;
        }
        let holder = Holder::Field(Arc::new(FieldOf { shape, get, get_mut }));
        let site = Site { holder, spot: Key::Text(field.name.as_bytes().into()).into() };
        let owner =
            |s: &mut Scope<'_>| s.claim_slot::<T>(0, false).map(drop).and_then(|()| declare(s));
        if is_part {
            let site = site.clone();
            field.shortcuts.clear();
            field.getters[0].body = Box::new(Untyped(move |s: &mut Scope<'_>| {
                owner(s)?;
                let object = s.frame.instance(0).expect("it has been claimed");
                let value = load(s, object, &site)?;
                answer(s, &[value])
            }));
        }
        field.setters[0].body = Box::new(Untyped(move |s: &mut Scope<'_>| {
            owner(s)?;
            let (object, value) =
                (s.frame.instance(0).expect("it has been claimed"), argument(s, 1)?);
            store(s, object, &site, value).map(|()| Exit::Return(0))
        }));
    }
}
