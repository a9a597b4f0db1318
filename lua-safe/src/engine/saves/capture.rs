//! Turns script objects and storages into a `Document`, and that into bytes.

use super::aliases;
use super::environments::{Environment, Environments};
use super::format::{
    self, Alias, Clocks, Content, Creator, GAME, Object, Party, Purpose, Root, ScriptClass, Value,
};
use super::kept::{self, Kept};
use super::state::Saves;
use super::walk::{Extent, Found, Walk, check_name};
use crate::engine::values::VectorBuffer;
use crate::{Error, Local, Owner, Result, Scope, Table, Type};

/// Writes the objects of the array `chosen`, or all.
pub(super) fn capture(
    saves: &Saves,
    s: &mut Scope<'_>,
    purpose: Purpose,
    chosen: Option<Local<'_, Table>>,
    host_data: &[u8],
) -> Result<Vec<u8>> {
    saves.check_not_restoring(s)?;
    let written = run_writers(saves, s, purpose, chosen)?;
    // Those methods may have created and destroyed objects.
    let objects = alive(saves, s, chosen)?;
    let extent = match (purpose, chosen) {
        (Purpose::Save, _) => Extent::Save,
        (Purpose::Update, None) => Extent::Update,
        (Purpose::Update, Some(_)) => Extent::PartialUpdate,
    };
    let environments = Environments::list(saves, s)?;
    let mut walk = Walk::new(saves, s, &environments, extent)?;
    walk.document.host_data = host_data;
    walk.all(s, objects, written)?;
    walk.faults.check()?;
    if purpose == Purpose::Save {
        walk.add_kept(s)?;
        let (attoseconds, frame) = saves.tasks.clock();
        walk.document.clocks =
            Some(Clocks { attoseconds, frame, built_up: saves.frames.built_up() });
    }
    walk.write(s, purpose)
}

/// Writes one mod's storage, without what cannot be saved. The error says what that is.
pub(super) fn capture_storage<'s>(
    saves: &Saves,
    s: &mut Scope<'s>,
    environments: &Environments<'s>,
    party: Party,
) -> Result<(Kept<'s>, Result<()>)> {
    let mut walk = Walk::new(saves, s, environments, Extent::Storage)?;
    walk.party = party;
    let aliases = aliases::list(saves, s, environments, Some(party))?.remove(&party);
    let storage = walk.add_owner(s, &environments.0[party], Vec::new(), aliases)?;
    walk.fill_from(s, storage)?;
    walk.fill_destroyed(s)?;
    let bytes = walk.write(s, Purpose::Save)?;
    Ok((Kept::new(s, &bytes, walk.outside)?, walk.faults.check()))
}

/// An array of the objects that are alive, oldest first and each once.
fn alive<'s>(
    saves: &Saves,
    s: &mut Scope<'s>,
    chosen: Option<Local<'_, Table>>,
) -> Result<Local<'s, Table>> {
    let Some(chosen) = chosen else { return saves.call(s, ("saves", "alive"), ()) };
    let mut serials = Vec::new();
    for index in 1..=s.len(chosen)? {
        let s = &mut *s.scope();
        let object: Local = s.raw_get(chosen, index)?;
        let serial = saves.call::<Option<u64>>(s, ("saves", "serial"), object)?;
        let refusal = || Error::mismatch("a script object", "another table").at_index(index);
        serials.push((serial.ok_or_else(refusal)?, index));
    }
    serials.sort_unstable();
    serials.dedup_by_key(|(serial, _)| *serial);
    let objects = s.create_table()?;
    for (_, index) in serials.into_iter().filter(|(serial, _)| *serial > 0) {
        let s = &mut *s.scope();
        let object: Local = s.raw_get(chosen, index)?;
        s.append(objects, object)?;
    }
    Ok(objects)
}

/// Runs `Save` or `WriteNetworkUpdate`, and gives a table of what each object wrote, as a string.
fn run_writers<'s>(
    saves: &Saves,
    s: &mut Scope<'s>,
    purpose: Purpose,
    chosen: Option<Local<'_, Table>>,
) -> Result<Local<'s, Table>> {
    let method = match purpose {
        Purpose::Save => "Save",
        Purpose::Update => "WriteNetworkUpdate",
    };
    let (objects, written) = (alive(saves, s, chosen)?, s.create_table()?);
    for index in 1..=s.len(objects)? {
        let s = &mut *s.scope();
        let object: Local<Table> = s.raw_get(objects, index)?;
        if s.get::<Option<Local>>(object, method)?.is_some() {
            let serializer = s.create(VectorBuffer::new())?;
            saves.call_method(s, object, method, serializer)?;
            let buffer: VectorBuffer = s.read(serializer)?;
            s.raw_set(written, object, buffer.as_bytes())?;
        }
    }
    Ok(written)
}

/// What `saves.details` gives.
type Details<'s> = (
    Option<Local<'s>>,
    Local<'s, Table>,
    Owner,
    Local<'s>,
    bool,
    bool,
    Option<u64>,
    Option<Local<'s>>,
    Option<u64>,
    Option<u64>,
);

impl Walk<'_, '_> {
    /// Goes through the game's data and then each mod's, so that what they share is the game's.
    fn all(
        &mut self,
        s: &mut Scope<'_>,
        objects: Local<'_, Table>,
        written: Local<'_, Table>,
    ) -> Result<()> {
        let count = s.len(objects)?;
        for index in 1..=count {
            let s = &mut *s.scope();
            let object = s.raw_get(objects, index)?;
            self.add_object(s, object, false)?;
        }
        let mut roots = Vec::<Root>::new();
        for position in 0..count {
            let s = &mut *s.scope();
            let object = s.raw_get(objects, position + 1)?;
            roots.push((
                self.describe(s, object, (position, count), written)?,
                Value::Object(position),
            ));
        }
        if self.extent == Extent::Save {
            self.add_owners(s, &mut roots)?;
        }
        roots.sort_by_key(|(party, _)| *party);
        for (party, root) in &roots {
            let s = &mut *s.scope();
            self.party = *party;
            if let Value::Object(position) = *root {
                let object = s.raw_get(objects, position + 1)?;
                self.document.objects[position].attributes = self.entries(s, object, *root)?;
            }
            self.fill_from(
                s,
                if let Value::Table(storage) = *root { Some(storage) } else { None },
            )?;
        }
        self.fill_destroyed(s)?;

        let party = |(at, _): &(usize, bool)| Some(self.environments.0[*at].party);
        let parties: Vec<_> = self.class_names.found.iter().map(party).collect();
        let allowance = &mut (&mut self.meter, s);
        for (holder, class) in format::trespasses(&self.document, &roots, &parties, allowance)? {
            let holder_of_class = self.environments.0[self.class_names.found[class].0].label();
            self.fault(holder, None, &format!("needs a class that only {holder_of_class} holds"));
        }
        Ok(())
    }

    /// Notes all but an object's attributes, and gives whose it is. The first `count` objects are
    /// in the order of their serials.
    fn describe(
        &mut self,
        s: &mut Scope<'_>,
        object: Local<'_, Table>,
        (position, count): (usize, usize),
        written: Local<'_, Table>,
    ) -> Result<Party> {
        let details: Details = self.saves.call(s, ("saves", "details"), object)?;
        let (file, environment, owner, node, had_delayed_start, has_class, ..) = details;
        let (.., creator, method, number, number_on_node) = details;
        let (holder, environments) = (Value::Object(position), self.environments);

        let at = environments.position(s, environment);
        let at = at.filter(|at| *at == 0 || environments.0[*at].name.is_some());
        if at.is_none() {
            self.fault(holder, None, "is of an environment that `add_environment` has not named");
        } else if !has_class {
            self.fault(holder, None, "is of a class that this name no longer stands for");
        }
        let class = ScriptClass {
            name: self.document.objects[position].class.name,
            file: file.map(|file| self.name(s, file)).transpose()?,
            environment: self.environment_name(s, at.unwrap_or(0))?,
        };
        let party = environments.party_of(owner);
        let has_other_owner = party != environments.0[at.unwrap_or(0)].party;
        let owner = self.environment_name(s, if has_other_owner { party } else { GAME })?;

        let found = creator.and_then(|it| self.paths.serials[..count].binary_search(&it).ok());
        let creator = match found.zip(method) {
            Some((object, method)) => Some(Creator {
                object,
                method: self.string(s, method)?,
                number: number.unwrap_or(0),
                number_on_node: number_on_node.unwrap_or(0),
            }),
            None => None,
        };
        let node = self.node(s, node, holder)?;
        let data = s.raw_get::<Option<&[u8]>>(written, object)?.filter(|data| !data.is_empty());
        let data = data.map(|data| self.copy(s, data)).transpose()?;
        let saved = &mut self.document.objects[position];
        *saved = Object { class, owner, creator, node, had_delayed_start, data, ..saved.clone() };
        Ok(party)
    }

    fn node(&mut self, s: &mut Scope<'_>, node: Local<'_>, holder: Value) -> Result<Option<Value>> {
        let has_id = |walk: &Self, at: usize| {
            matches!(walk.document.foreign[at].content, Content::HostId(_))
        };
        let what = match self.value(s, node, (holder, holder))? {
            _ if s.type_of(node)? == Type::Nil => return Ok(None),
            Found::Value(node @ Value::Object(_)) => return Ok(Some(node)),
            Found::Value(Value::Foreign(at)) if has_id(self, at) => {
                return Ok(Some(Value::Foreign(at)));
            }
            Found::Unfit(what) if s.type_of(node)? != Type::Table => what,
            Found::Nothing | Found::Destroyed => "gone".into(),
            _ => "neither a host object nor a script object".into(),
        };
        self.fault(holder, None, &format!("has a node that is {what}"));
        Ok(None)
    }

    fn add_owners(&mut self, s: &mut Scope<'_>, roots: &mut Vec<Root>) -> Result<()> {
        self.saves.call::<()>(s, ("stale_tables", "report"), ())?;
        let free_hooks: Local<Table> = self.saves.call(s, ("free_hooks", "list"), ())?;
        let mut aliases = aliases::list(self.saves, s, self.environments, None)?;
        for (at, environment) in self.environments.0.iter().enumerate() {
            let s = &mut *s.scope();
            if environment.party == at {
                let items: Option<_> = s.raw_get(free_hooks, environment.table)?;
                let storage =
                    self.add_owner(s, environment, items.unwrap_or_default(), aliases.remove(&at))?;
                roots.extend(storage.map(|storage| (at, Value::Table(storage))));
            } else if environment.name.is_none() && kept::has_storage(self.saves, s, environment)? {
                let name = s.owner_name(environment.owner).map(|name| format!(" ('{name}')"));
                let name = name.unwrap_or_default();
                let problem = "an environment that `add_environment` has not named";
                self.faults.add(|| format!("`storage` is in use in {problem}{name}"));
            }
        }
        Ok(())
    }

    /// Gives the position of its storage, which has yet to be filled.
    fn add_owner(
        &mut self,
        s: &mut Scope<'_>,
        owner: &Environment<'_>,
        free_hooks: Vec<Vec<u8>>,
        aliases: Option<Vec<Alias>>,
    ) -> Result<Option<usize>> {
        let storage: Option<Local<Table>> =
            self.saves.call(s, ("environments", "storage"), owner.table)?;
        let storage = storage.map(|it| self.add_storage(s, it, owner.label())).transpose()?;
        let random = Some(s.random_state(owner.owner)?).filter(|_| self.extent == Extent::Save);
        let (name, version) = (owner.name.clone(), owner.version(s)?);
        name.iter().chain(&version).try_for_each(|text| check_name(text))?;
        let is_game = self.extent == Extent::Save && owner.party == GAME;
        let waits = if is_game { self.saves.call(s, ("waits", "list"), ())? } else { Vec::new() };
        let (aliases, was_off) = (aliases.unwrap_or_default(), false);
        let saved =
            format::Owner { name, version, storage, random, free_hooks, waits, aliases, was_off };
        self.document.owners.push(saved);
        Ok(storage)
    }

    /// Passes on the data of the mods that are off.
    fn add_kept(&mut self, s: &mut Scope<'_>) -> Result<()> {
        let names: Vec<String> = self.saves.call(s, ("environments", "kept_names"), ())?;
        for name in names.into_iter().filter(|it| self.environments.named(Some(it)).is_none()) {
            let s = &mut *s.scope();
            let Some(kept) = Kept::find(self.saves, s, "kept", &name)? else { continue };
            let mut outside = Vec::new();
            for index in 1..=s.len(kept.outside)? {
                let s = &mut *s.scope();
                let (member, nowhere) = (s.raw_get(kept.outside, index)?, Value::Boolean(false));
                outside.push(match self.value(s, member, (nowhere, nowhere))? {
                    Found::Value(live @ (Value::Object(_) | Value::Foreign(_))) => Some(live),
                    _ => None,
                });
            }
            let allowance = &mut (&mut self.meter, s);
            let (part, owner) = kept.read(allowance)?;
            let owner = format::Owner { name: Some(name), was_off: true, ..owner };
            format::merge(&mut self.document, &part, &owner, &outside, allowance)?;
        }
        Ok(())
    }

    fn write(&mut self, s: &mut Scope<'_>, purpose: Purpose) -> Result<Vec<u8>> {
        let allowance = &mut (&mut self.meter, s);
        format::put_in_order(&mut self.document, allowance)?;
        format::write(purpose, &self.document, allowance)
    }
}
