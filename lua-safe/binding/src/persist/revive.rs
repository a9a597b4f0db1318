//! Making or finding the external values of a snapshot, before the core reads the rest.

use super::catalog::Catalog;
use super::codecs::Setup;
use super::externals::{Encoded, External, Maker, Position};
use super::mods::Owners;
use super::names::{Kind, Name};
use super::wire::{damaged, refusal, shown};
use crate::raw::graph::Captures;
use crate::raw::{Form, Mark, Place};
use crate::{Error, ErrorKind, Function, Local, Owner, Result, Scope, Table, Type};
use std::collections::HashMap;

/// How often the opener of a module is run for one name. Each run gives its names the next ordinal.
const MOST_OPENINGS: usize = 8;
/// The units of work for a value, beside what the host's functions charge.
const WORK_PER_VALUE: usize = 50;

pub(super) struct Reviver<'a, 's> {
    pub(super) setup: &'a Setup,
    pub(super) owners: &'a Owners,
    pub(super) saved: &'a [&'a [u8]],
    /// Gets the values, in order.
    pub(super) values: Local<'s, Table>,
    /// Keeps what the openers of modules have returned.
    pub(super) modules: Local<'s, Table>,
}

/// What the core and the binding may fill in of an external value.
#[derive(Clone, Copy)]
pub(super) struct Openings {
    pub(super) captures: Captures,
    pub(super) has_notes: bool,
}

impl Reviver<'_, '_> {
    /// A class may be declared by any step, so what is not found at first is looked for again.
    pub(super) fn revive(&self, s: &mut Scope<'_>) -> Result<Vec<Openings>> {
        let s = &mut *s.scope();
        s.declare_proxies()?;
        self.for_missing(s, |s, external| match external {
            External::Encoded(it) => self.decode(s, it),
            External::Gone => gone_function(s).map(Some),
            External::Named(owner, name) => self.open_module_for(s, self.owners.get(*owner)?, name),
            _ => Ok(None),
        })?;
        let catalog = Catalog::new(s)?;
        self.for_missing(s, |s, external| match external {
            External::Named(owner, name) => catalog.find(s, self.owners.get(*owner)?, name),
            _ => Ok(None),
        })?;
        self.follow_parents(s)?;
        let catalog = Catalog::new(s)?;
        let classes = s.frame.state().classes.published();
        let classes: HashMap<_, _> =
            classes.iter().rev().map(|it| (it.behaviour.name.as_str(), *it)).collect();
        self.for_missing(s, |s, external| {
            let (class, end) = match external {
                External::Named(owner, name) => {
                    let owner = self.owners.get(*owner)?;
                    return catalog
                        .find(s, owner, name)?
                        .ok_or_else(|| missing(s, owner, name))
                        .map(Some);
                }
                External::Ended { class, end } => (class, *end),
                External::Inside { class, .. } | External::Encoded(Encoded { class, .. }) => {
                    (class, Form::Despawned)
                }
                External::Gone => return Ok(None),
            };
            let class = classes
                .get(class)
                .ok_or_else(|| lacks(format_args!("the class {}", shown(class))))?;
            s.frame.push_ended(class, end)?;
            Ok(Some(s.pin_top()))
        })?;
        (0..self.saved.len()).map(|at| self.finish(&mut s.scope(), at)).collect()
    }

    fn value<'s>(&self, s: &mut Scope<'s>, at: impl TryInto<usize>) -> Result<Option<Local<'s>>> {
        let at = at.try_into().ok().filter(|at| *at < self.saved.len());
        s.raw_get(self.values, 1 + at.ok_or_else(|| damaged("an object's parent is not there"))?)
    }

    fn for_missing(
        &self,
        s: &mut Scope<'_>,
        find: impl for<'s> Fn(&mut Scope<'s>, &External<'_>) -> Result<Option<Local<'s>>>,
    ) -> Result<()> {
        for (at, saved) in self.saved.iter().enumerate() {
            let s = &mut *s.scope();
            s.charge(WORK_PER_VALUE)?;
            if self.value(s, at)?.is_none()
                && let Some(value) = find(s, &External::read(saved)?)?
            {
                s.raw_set(self.values, at + 1, value)?;
            }
        }
        Ok(())
    }

    /// `None` for a host object that is gone.
    fn decode<'s>(&self, s: &mut Scope<'s>, it: &Encoded<'_>) -> Result<Option<Local<'s>>> {
        let (setup, class) = (self.setup, shown(it.class));
        let make = |s: &mut Scope<'s>| match it.maker {
            Maker::Codec => setup.values.get(it.class).map(|codec| (codec.read)(s, &it.data)),
            Maker::Ids(class) => setup.ids.get(class).map(|codec| (codec.read)(s, &it.data)),
            Maker::Part(name) => {
                let part = setup.parts.iter().find(|part| part.0 == name);
                part.map(|(_, part)| part.read_object(s, it.class, &it.data))
            }
        };
        let made = s.switched_to(self.owners.get(it.payer)?, |s| make(s).transpose());
        let made =
            made.map_err(|error| error.context(format_args!("an object of the class {class}")))?;
        let value =
            made.ok_or_else(|| lacks(format_args!("a codec or ids for the class {class}")))?;
        match (s.frame.instance(value.index), s.type_of(value)?) {
            (Some(object), _) if object.class().behaviour.name == it.class => {
                if it.is_read_only && object.is_script_owned() {
                    object.mark(Mark::ReadOnly, true);
                }
                Ok(Some(value))
            }
            (None, Type::Function) if it.class.is_empty() => Ok(Some(value)),
            (None, Type::Nil) => Ok(None),
            _ => {
                let got = s.frame.kind_name(Place::Slot(value.index));
                Err(Error::mismatch(format_args!("an object of the class {class}"), got))
            }
        }
    }

    /// What a preloaded module registers has a name only once the module has been opened.
    fn open_module_for<'s>(
        &self,
        s: &mut Scope<'s>,
        owner: Owner,
        name: &Name<'_>,
    ) -> Result<Option<Local<'s>>> {
        if name.module.is_empty() {
            return Ok(None);
        }
        let opener = s.find_name(Owner::GAME, &Name::new(Kind::Preload, &*name.module))?;
        let Some(opener) = opener else { return Ok(None) };
        let opener: Local<Function> = s.read(opener)?;
        for _ in 0..MOST_OPENINGS {
            if s.find_name(owner, name)?.is_some() {
                break;
            }
            let module: Local = s.switched_to(owner, |s| s.call(opener, &*name.module))?;
            s.append(self.modules, module)?;
        }
        s.find_name(owner, name)
    }

    /// Links each copy to its parent, and reads each field and item from its parent as a script
    /// would. Parents come first. What is not there stays missing.
    fn follow_parents(&self, s: &mut Scope<'_>) -> Result<()> {
        let (mut is_visited, mut waiting) = (vec![false; self.saved.len()], Vec::new());
        for first in 0..self.saved.len() {
            let mut at = first;
            while is_visited.get_mut(at).is_some_and(|is| !std::mem::replace(is, true))
                && let Some(parent) = External::read(self.saved[at])?.parent()
            {
                waiting.push(std::mem::replace(&mut at, parent as usize));
            }
            while let Some(at) = waiting.pop() {
                self.follow_parent(&mut s.scope(), at)?;
            }
        }
        Ok(())
    }

    fn follow_parent(&self, s: &mut Scope<'_>, at: usize) -> Result<()> {
        match External::read(self.saved[at])? {
            External::Inside { places, .. } => {
                let value = self.read_inside(s, &places[0])?;
                s.raw_set(self.values, at + 1, value)
            }
            External::Encoded(Encoded { origin: Some((parent, property)), .. }) => {
                let both = self.value(s, at)?.zip(self.parent(s, parent)?);
                both.map_or(Ok(()), |(copy, parent)| s.link_to(copy, parent, property))
            }
            _ => Ok(()),
        }
    }

    /// The parent, if it is an object that has not ended.
    fn parent<'s>(&self, s: &mut Scope<'s>, number: u32) -> Result<Option<Local<'s>>> {
        let Some(parent) = self.value(s, number)? else { return Ok(None) };
        Ok(s.frame.instance(parent.index).filter(|it| s.may_be_alive(*it)).map(|_| parent))
    }

    fn read_inside<'s>(
        &self,
        s: &mut Scope<'s>,
        (parent, key): &Position,
    ) -> Result<Option<Local<'s>>> {
        let Some(parent) = self.parent(s, *parent)? else { return Ok(None) };
        let value: Local = s.get(parent, key)?;
        let object = s.frame.instance(value.index);
        Ok(object.filter(|it| it.form() == Form::View || it.is_inside()).map(|_| value))
    }

    /// Puts an item into its further places, once all values are there.
    fn finish(&self, s: &mut Scope<'_>, at: usize) -> Result<Openings> {
        let value =
            self.value(s, at)?.ok_or_else(|| damaged("one of the host's values is missing"))?;
        let (mut captures, mut has_notes) = (Captures::None, true);
        match External::read(self.saved[at])? {
            External::Named(_, name) if name.kind == Kind::Value => captures = Captures::Objects,
            External::Named(..) => has_notes = false,
            External::Encoded(Encoded { class: "", .. }) => captures = Captures::All,
            External::Inside { places, .. } if places.len() > 1 && s.is_alive(value)? => {
                for (parent, key) in &places[1..] {
                    let s = &mut *s.scope();
                    self.parent(s, *parent)?.map_or(Ok(()), |parent| s.set(parent, key, value))?;
                }
                self.read_inside(s, &places[0])?;
            }
            _ => {}
        }
        Ok(Openings { captures, has_notes })
    }
}

fn lacks(what: impl std::fmt::Display) -> Error {
    refusal(format_args!("it needs {what}, which this state does not have"))
}

fn missing(s: &Scope<'_>, owner: Owner, name: &Name<'_>) -> Error {
    match s.owner_name(owner) {
        _ if owner == Owner::GAME => lacks(name),
        Some(of) => lacks(format_args!("{name} of mod '{}'", shown(&of))),
        None => lacks(format_args!("{name} of a mod")),
    }
}

fn gone_function<'s>(s: &mut Scope<'s>) -> Result<Local<'s>> {
    let raise = || {
        Err::<(), _>(Error::new(
            ErrorKind::Runtime,
            "this function is of a mod that has been closed",
        ))
    };
    let function = s.create_function(raise)?.any();
    s.store_name(Owner::GAME, &Name::new(Kind::Gone, s.address(function)?.to_string()), function)?;
    Ok(function)
}
