//! Makes the script objects of a `Document` without starting them, finds its storages, and sets
//! aside the data of the mods that are off.

use super::build::{Builder, missing};
use super::format::{self, Content, GAME, Object, Owner, Party, Purpose, Value};
use super::kept::Kept;
use crate::{Local, Result, Scope, Table};
use std::collections::BTreeMap;

/// The objects that are kept with each mod that is off.
pub(super) type KeptObjects = BTreeMap<String, Vec<usize>>;

/// What becomes of a saved object.
enum Fate {
    Built(Party),
    KeptWith(String),
    LeftOut,
}

impl<'s> Builder<'_, 's> {
    /// With `keeps`, the objects of a mod that is off are not built, and are given instead.
    pub(super) fn add_objects(
        &mut self,
        s: &mut Scope<'_>,
        purpose: Purpose,
        keeps: bool,
    ) -> Result<KeptObjects> {
        let (mut kept, mut kept_with) = (KeptObjects::new(), BTreeMap::<usize, String>::new());
        // One that is only mentioned may be the node of one that comes before it.
        for (at, saved) in self.document.objects.iter().enumerate() {
            if saved.is_only_mentioned {
                self.find_object(&mut s.scope(), at, saved)?;
            }
        }
        for at in 0..self.document.objects.len() {
            let (s, saved) = (&mut *s.scope(), self.document.objects[at].clone());
            s.charge(8)?;
            let fate = match saved.node {
                _ if saved.is_only_mentioned => continue,
                Some(Value::Object(node)) if kept_with.contains_key(&node) => {
                    Fate::KeptWith(kept_with[&node].clone())
                }
                _ => self.add_object(s, at, &saved, purpose, keeps)?,
            };
            match fate {
                Fate::Built(party) => self.roots.push((party, Value::Object(at))),
                Fate::KeptWith(name) => {
                    kept.entry(name.clone()).or_default().push(at);
                    kept_with.insert(at, name);
                }
                Fate::LeftOut => {}
            }
        }
        Ok(kept)
    }

    fn find_object(&self, s: &mut Scope<'_>, at: usize, saved: &Object<'_>) -> Result<()> {
        let (id, class) = (saved.id, self.document.name(saved.class.name));
        let object: Option<Local> = self.saves.call(s, ("restoring", "linked"), (id, class))?;
        let unknown =
            || missing(format!("it refers to {class} #{id}, which no update has brought"));
        s.raw_set(self.objects, at + 1, object.ok_or_else(unknown)?)
    }

    /// Whether a mod that does not run is only switched off, and not unknown to this game.
    fn is_off(&self, name: &str) -> bool {
        let was_off = |owner: &Owner| owner.was_off && owner.name.as_deref() == Some(name);
        self.names.known_mods.contains(name) || self.document.owners.iter().any(was_off)
    }

    fn leave_out(&mut self, reason: String) -> Result<Fate> {
        self.lack("objects", reason).map(|()| Fate::LeftOut)
    }

    fn add_object(
        &mut self,
        s: &mut Scope<'_>,
        at: usize,
        saved: &Object<'_>,
        purpose: Purpose,
        keeps: bool,
    ) -> Result<Fate> {
        let text = |string| self.document.name(string).to_owned();
        let (name, file) = (text(saved.class.name), saved.class.file.map(text));
        let mut places = Vec::new();
        for wanted in [saved.class.environment.map(text), saved.owner.map(text)] {
            match (self.environments.named(wanted.as_deref()), wanted.unwrap_or_default()) {
                (Some(found), _) => places.push((found.table, found.owner, found.party)),
                (None, wanted) if keeps && self.is_off(&wanted) => {
                    return Ok(Fate::KeptWith(wanted));
                }
                (None, wanted) => {
                    let place = format!("the environment '{wanted}', which is not here");
                    return self.leave_out(format!("an object of class {name} is of {place}"));
                }
            }
        }
        let ((environment, _, class_party), (_, owner, owner_party)) = (places[0], places[1]);

        let node = saved.node.map(|node| self.value(s, node)).transpose()?;
        match (saved.node, node) {
            (Some(Value::Object(_)), Some(None)) => {
                return self
                    .leave_out(format!("the node of an object of class {name} is left out"));
            }
            // It was destroyed while the mod was off, and its objects go with it.
            (_, Some(None)) => return Ok(Fate::LeftOut),
            _ => {}
        }
        let (saves, node, file) = (self.saves, node.flatten(), file.as_deref());
        let names = (environment, file, name.as_str());
        let mut class: Option<Local> = saves.call(s, ("saves", "class_named"), names)?;
        if let (None, Some(file)) = (class, file) {
            if !self.names.allows(file) {
                let advice = format!("run '{file}' first, or see `allow_files`");
                return self.leave_out(format!("no script object class '{name}': {advice}"));
            }
            saves.call::<()>(s, ("saves", "declare"), names)?;
            class = saves.call(s, ("saves", "class_named"), names)?;
        }
        let Some(class) = class else {
            return self.leave_out(format!("no script object class '{name}'"));
        };

        let mut object: Option<Local> = None;
        if purpose == Purpose::Update {
            object = saves.call(s, ("restoring", "counterpart"), (saved.id, class, node))?;
        }
        if object.is_none() {
            let creator = self.creator(s, saved)?;
            let place = (environment, saved.owner.map(|_| owner), node, file, name.as_str());
            object =
                saves.call(s, ("restoring", "add"), (place, saved.had_delayed_start, creator))?;
        }
        if purpose == Purpose::Update {
            saves.call::<()>(s, ("restoring", "link"), (saved.id, object))?;
        }
        s.raw_set(self.objects, at + 1, object)?;
        Ok(Fate::Built(if class_party == GAME { owner_party } else { class_party }))
    }

    /// The last four arguments of `restoring.add`.
    fn creator<'n>(&self, s: &mut Scope<'n>, saved: &Object<'_>) -> Result<CreatorArguments<'n>> {
        let Some(creator) = saved.creator else { return Ok((None, None, None, None)) };
        let is_numbered = creator.number > 0 && creator.number_on_node > 0;
        Ok((
            self.value(s, Value::Object(creator.object))?,
            self.value(s, Value::String(creator.method))?,
            is_numbered.then_some(creator.number),
            is_numbered.then_some(creator.number_on_node),
        ))
    }

    /// Makes the storages roots. Each is filled in the table that its scripts have now, so that a
    /// variable which holds that stays right. Gives their parties and positions.
    pub(super) fn add_storages(&mut self, s: &mut Scope<'_>) -> Result<Vec<(Party, usize)>> {
        let mut storages = Vec::new();
        for owner in &self.document.owners {
            let s = &mut *s.scope();
            let found = self.environments.named(owner.name.as_deref());
            let Some((at, environment)) = owner.storage.zip(found) else { continue };
            let table: Option<Local> =
                self.saves.call(s, ("environments", "storage"), (environment.table, true))?;
            if table.is_none() || (environment.party == GAME && owner.name.is_some()) {
                continue;
            }
            // Two that were one table become one again.
            if s.raw_get::<Option<Local>>(self.tables, at + 1)?.is_none() {
                s.raw_set(self.tables, at + 1, table)?;
            }
            storages.push((environment.party, at));
            self.roots.push((environment.party, Value::Table(at)));
        }
        Ok(storages)
    }

    /// What is to be kept for the mods that are not here, by their names.
    pub(super) fn set_aside(
        &mut self,
        s: &mut Scope<'s>,
        mut objects: KeptObjects,
    ) -> Result<Local<'s, Table>> {
        let all = s.create_table()?;
        let is_absent = |owner: &&Owner| self.environments.named(owner.name.as_deref()).is_none();
        let mut owners: Vec<Owner> =
            self.document.owners.iter().filter(is_absent).cloned().collect();
        for name in objects.keys() {
            if !owners.iter().any(|owner| owner.name.as_ref() == Some(name)) {
                owners.push(Owner { name: Some(name.clone()), ..Owner::default() });
            }
        }
        for owner in owners {
            let s = &mut *s.scope();
            let name = owner.name.as_deref().unwrap_or_default();
            let objects = objects.remove(name).unwrap_or_default();
            let is_empty = |at: usize| self.document.tables[at].entries.is_empty();
            // That a mod had no objects is worth keeping too, if it can return.
            let has_run = owner.random.is_some() && self.is_off(name);
            if objects.is_empty() && owner.storage.is_none_or(is_empty) && !has_run {
                continue;
            }
            let allowance = &mut (&mut self.meter, &mut *s);
            let (mut part, outside) = format::extract(&self.document, &objects, &owner, allowance)?;
            format::put_in_order(&mut part, allowance)?;
            let bytes = format::write(Purpose::Save, &part, allowance)?;
            let list = self.list_live(s, &outside)?;
            let kept = Kept::new(s, &bytes, list)?;
            s.raw_set(all, name, kept.table)?;
        }
        Ok(all)
    }

    /// A list of script objects and host objects, with a destroyed one for each that is not here.
    fn list_live<'n>(&self, s: &mut Scope<'n>, values: &[Value]) -> Result<Local<'n, Table>> {
        let list = s.create_table_with_capacity(values.len(), 0)?;
        for value in values {
            let s = &mut *s.scope();
            let is_lacking = match *value {
                Value::Foreign(at) => {
                    let saved = &self.document.foreign[at];
                    matches!(saved.content, Content::HostId(_)) && self.names.lacks(s, saved)?
                }
                _ => false,
            };
            match if is_lacking { None } else { self.value(s, *value)? } {
                Some(live) => s.append(list, live)?,
                None => self.destroyed(s, *value).and_then(|it| s.append(list, it))?,
            }
        }
        Ok(list)
    }
}

type CreatorArguments<'n> = (Option<Local<'n>>, Option<Local<'n>>, Option<u64>, Option<u64>);
