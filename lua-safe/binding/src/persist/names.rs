//! Names for the host's values, which are noted as those are registered.
//!
//! One table of the state leads from names to values, weakly. So a name finds only what the host or
//! its scripts still have, and keeps no mod alive.

use super::wire::{Reader, Writer, damaged, shown};
use crate::raw::{ClassInfo, Peek, Place};
use crate::{Callback, Error, Function, Handle, Local, Owned, Owner, Result, Scope, Table, Type};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, PoisonError};

/// Beyond this many values with one name, the further ones have none.
const MOST_NAMESAKES: u32 = 256;

/// What has given a value its name. If it has two, the kind that comes first here counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Kind {
    Class,
    /// A method or an operator.
    Member,
    /// What only the value of a class leads to: a constructor, a function or a constant.
    Static,
    /// By `name_value`.
    Value,
    /// By `name_value_in`.
    Opaque,
    /// A path in an owner's globals.
    Global,
    /// A path in another table.
    Field,
    Preload,
    Source,
    /// What stands for a function of a closed mod. It has no name in a snapshot.
    Gone,
}

const SAVED_KINDS: [Kind; 9] = {
    use Kind::*;
    [Class, Member, Static, Value, Opaque, Global, Field, Preload, Source]
};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Name<'a> {
    pub(super) kind: Kind,
    /// The preloaded module whose opener has given the name, or nothing.
    pub(super) module: Cow<'a, str>,
    pub(super) text: Cow<'a, str>,
    /// How many others had been given the same name.
    pub(super) ordinal: u32,
}

impl<'a> Name<'a> {
    pub(super) fn new(kind: Kind, text: impl Into<Cow<'a, str>>) -> Name<'a> {
        Name { kind, module: "".into(), text: text.into(), ordinal: 0 }
    }

    pub(super) fn into_owned(self) -> Name<'static> {
        let (module, text) = (self.module.into_owned().into(), self.text.into_owned().into());
        Name { module, text, ..self }
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.byte(self.kind as u8);
        out.run(&*self.module);
        out.run(&*self.text);
        out.count(self.ordinal);
    }

    fn read_as(kind: Kind, data: &mut Reader<'a>) -> Result<Name<'a>> {
        Ok(Name {
            kind,
            module: data.text()?.into(),
            text: data.text()?.into(),
            ordinal: data.count()?,
        })
    }

    pub(super) fn read(data: &mut Reader<'a>) -> Result<Name<'a>> {
        let kind = SAVED_KINDS.get(usize::from(data.byte()?));
        Name::read_as(*kind.ok_or_else(|| damaged("a name is of no known kind"))?, data)
    }

    /// Its key in the state's table.
    pub(super) fn key(&self, owner: Owner) -> Key {
        let mut key = Writer::default();
        key.count(owner.index());
        self.write(&mut key);
        Key(key.0)
    }

    /// The index of the owner, and the name.
    pub(super) fn of_key(key: &'a [u8]) -> Result<(u32, Name<'a>)> {
        let mut key = Reader(key);
        let owner = key.count()?;
        let kind = SAVED_KINDS.get(usize::from(key.byte()?)).unwrap_or(&Kind::Gone);
        Ok((owner, Name::read_as(*kind, &mut key)?))
    }
}

pub(super) struct Key(Vec<u8>);

impl Key {
    pub(super) fn peek(&self) -> Peek<'_> {
        Peek::Bytes(&self.0)
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            Kind::Class => "class",
            Kind::Member | Kind::Static => "member",
            Kind::Value | Kind::Opaque => "value",
            Kind::Global | Kind::Field | Kind::Gone => "function",
            Kind::Preload => "preloaded module",
            Kind::Source => "source of",
        };
        write!(f, "the {what} '{}'", shown(&self.text))?;
        if self.ordinal > 0 {
            write!(f, " (number {} of that name)", u64::from(self.ordinal) + 1)?;
        }
        match &*self.module {
            "" => Ok(()),
            module => write!(f, " of the module '{}'", shown(module)),
        }
    }
}

/// What the host has put into each owner's globals, whatever scripts have done to those since.
#[derive(Clone, Default)]
pub(super) struct Given(pub(super) Arc<BTreeMap<Owner, Arc<BTreeSet<Name<'static>>>>>);

/// # Names for snapshots as bytes
impl<'s> Scope<'s> {
    /// Gives a name to a function, table or object that the host's set-up makes in every state. A
    /// snapshot has only the name, and the state that reads it supplies the value. Of a callback's
    /// [captures](Self::create_function_with), those that are no plain values are written too.
    ///
    /// What [`register`](Self::register) and the like add has a name already. A later value takes
    /// the name away from an earlier one.
    ///
    /// ```
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// let roll = s.create_function(|| 4)?;
    /// s.set_global("dice", [roll])?;
    /// assert!(s.write_snapshot(b"").unwrap_err().to_string().contains("dice[1]"));
    /// s.name_value("roll", roll)?;
    /// s.write_snapshot(b"")?;
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn name_value(&mut self, name: &str, value: impl Handle) -> Result<()> {
        let s = &mut *self.scope();
        let (value, (owner, module)) = (s.nameable(value)?, s.naming_context()?);
        let (owner, is_in_module) = (owner.unwrap_or(Owner::GAME), !module.is_empty());
        let name = Name { module: module.into(), ..Name::new(Kind::Value, name) };
        if owner == Owner::GAME && !is_in_module {
            let held = s.registry_table(&s.frame.state().names.held, None)?;
            s.raw_set(held, name.key(owner).peek(), value)?;
        }
        s.store_name(owner, &name, value)
    }

    /// Names a value for the owner of `environment`. The name does not keep it alive, and nothing
    /// of it is written.
    #[doc(hidden)]
    pub fn name_value_in(
        &mut self,
        environment: impl Handle<Kind = Table>,
        name: &str,
        value: impl Handle,
    ) -> Result<()> {
        let s = &mut *self.scope();
        let (owner, value) = (s.owner_of_environment(environment)?, s.nameable(value)?);
        s.store_name(owner.unwrap_or(Owner::GAME), &Name::new(Kind::Opaque, name), value)
    }

    /// Runs `give`, in which [`name_value`](Self::name_value) and [`register_in`](Self::register_in)
    /// name for one mod. So each mod can have its own function under the same name. Such a name does
    /// not keep its value alive.
    pub fn naming_for<R>(
        &mut self,
        owner: Owner,
        give: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        struct Outer<'a>(&'a std::cell::Cell<Option<Owner>>, Option<Owner>);
        impl Drop for Outer<'_> {
            fn drop(&mut self) {
                self.0.set(self.1);
            }
        }
        self.frame.check_owner(owner)?;
        let current = &self.frame.state().names.owner;
        let _outer = Outer(current, current.replace(Some(owner)));
        give(self)
    }

    fn nameable(&mut self, value: impl Handle) -> Result<Local<'s>> {
        let value: Local = self.read(value)?;
        match self.type_of(value)? {
            Type::Table if self.frame.owner_of(Place::Slot(value.index)).is_some() => {
                Err(Error::misuse("an environment cannot be named: a snapshot has its contents"))
            }
            Type::Table | Type::Function | Type::UserData | Type::Thread => Ok(value),
            other => Err(Error::mismatch("a function, a table, an object or a coroutine", other)),
        }
    }

    pub(super) fn names(&mut self) -> Result<&'s Owned<Table>> {
        self.registry_table(&self.frame.state().names.all, Some("v"))
    }

    /// Whose the names are that are given now, and the module that is being opened. There is no
    /// owner in any other callback, since that runs when scripts please.
    fn naming_context(&mut self) -> Result<(Option<Owner>, String)> {
        let chosen = self.frame.state().names.owner.get();
        if self.frame.is_outermost() {
            return Ok((chosen.or(Some(Owner::GAME)), String::new()));
        }
        let (mark, names): (Local, _) = (self.captured(1)?, self.names()?);
        match self.raw_equal(mark, names)? {
            true => Ok((chosen.or(Some(self.acting_owner())), self.captured(0)?)),
            false => Ok((chosen, String::new())),
        }
    }

    /// All mods share the table, so its memory is the game's.
    pub(super) fn store_name(
        &mut self,
        owner: Owner,
        name: &Name<'_>,
        value: Local<'_>,
    ) -> Result<()> {
        let store = |s: &mut Scope<'_>| {
            let names = s.names()?;
            s.raw_set(names, name.key(owner).peek(), value)
        };
        match self.acting_owner() {
            Owner::GAME => store(self),
            _ => self.scope().switched_to(Owner::GAME, |s| store(s)),
        }
    }

    pub(super) fn find_name(&mut self, owner: Owner, name: &Name<'_>) -> Result<Option<Local<'s>>> {
        let names = self.names()?;
        self.raw_get(names, name.key(owner).peek())
    }

    /// Gives `value` the name with the first ordinal that is free.
    fn store_namesake(&mut self, owner: Owner, mut name: Name<'_>, value: Local<'_>) -> Result<()> {
        while name.ordinal < MOST_NAMESAKES {
            if self.scope().find_name(owner, &name)?.is_none() {
                return self.store_name(owner, &name, value);
            }
            name.ordinal += 1;
        }
        Ok(())
    }

    fn store_given(&mut self, owner: Owner, name: Name<'_>, value: Local<'_>) -> Result<()> {
        self.store_name(owner, &name, value)?;
        if name.module.is_empty() {
            let given = self.rollback_singleton::<Given>();
            let mut given = given.lock().unwrap_or_else(PoisonError::into_inner);
            let all = Arc::make_mut(&mut given.0);
            if all.len().is_power_of_two() && !all.contains_key(&owner) {
                all.retain(|owner, _| !self.is_owner_closed(*owner));
            }
            Arc::make_mut(all.entry(owner).or_default()).insert(name.into_owned());
        }
        Ok(())
    }

    /// The host has put `function` at `path` in `table`.
    pub(crate) fn name_registered(
        &mut self,
        table: impl Handle<Kind = Table>,
        path: &str,
        function: Local<'_, Function>,
    ) -> Result<()> {
        let s = &mut *self.scope();
        let (context, module) = s.naming_context()?;
        let name = |kind| Name { module: module.into(), ..Name::new(kind, path) };
        match (s.owner_of_environment(table)?, context) {
            (Some(owner), _) => s.store_given(owner, name(Kind::Global), function.any()),
            (None, Some(owner)) => s.store_namesake(owner, name(Kind::Field), function.any()),
            (None, None) => Ok(()),
        }
    }

    /// The host has taken the value of a class, and may have put it into `table`.
    pub(crate) fn name_class(
        &mut self,
        class: &ClassInfo,
        table: Option<impl Handle<Kind = Table>>,
    ) -> Result<()> {
        let s = &mut *self.scope();
        let (name, value) = (class.behaviour.name.as_str(), s.create(class.value())?);
        let module = s.naming_context()?.1.into();
        s.store_name(Owner::GAME, &Name { module, ..Name::new(Kind::Class, name) }, value)?;
        match table.map(|table| s.owner_of_environment(table)).transpose()?.flatten() {
            Some(owner) => s.store_given(owner, Name::new(Kind::Global, name), value),
            None => Ok(()),
        }
    }

    /// The function by which `require` looks in one more source of the game's or of a mod's.
    pub(crate) fn name_source(
        &mut self,
        environment: Option<Local<'_, Table>>,
        searcher: Local<'_, Function>,
    ) -> Result<()> {
        let owner = environment.map(|it| self.owner_of_environment(it)).transpose()?.flatten();
        self.store_namesake(
            owner.unwrap_or_default(),
            Name::new(Kind::Source, "modules"),
            searcher.any(),
        )
    }

    /// Makes the function for `package.preload`. Its captures tell what it registers whose that is.
    pub(crate) fn create_opener<Sig>(
        &mut self,
        module: &str,
        open: impl Callback<Sig>,
    ) -> Result<Local<'s, Function>> {
        let names = self.names()?;
        let opener = self.create_function_with((module, names), open)?;
        self.store_given(Owner::GAME, Name::new(Kind::Preload, module), opener.any())
            .map(|()| opener)
    }
}
