//! Finds the classes that a `Document` names.

use super::build::{Builder, ClassState, Use, missing};
use super::classes;
use super::environments::Environment;
use super::format::{self, Class, Value};
use super::state::acting_for;
use crate::{ErrorKind, Local, Result, Scope, Table};
use std::collections::BTreeSet;

impl Builder<'_, '_> {
    /// Finds which classes are needed, and leaves out those that a mod's data may not name.
    pub(super) fn list_classes(&mut self, s: &mut Scope<'_>) -> Result<()> {
        let document = &self.document;
        self.class_states = vec![ClassState::Unused; document.classes.len()];
        if document.classes.is_empty() {
            return Ok(());
        }
        let is_metatable = document.metatables();
        let tables = self.reached.iter().map(|(_, at)| Value::Table(*at));
        for holder in self.roots.iter().map(|(_, root)| *root).chain(tables) {
            let is_metatable = matches!(holder, Value::Table(at) if is_metatable[at]);
            let held_as = if is_metatable { Use::Index } else { Use::Value };
            let contents = document.contents_of(holder).map(|value| (value, held_as));
            let metatable = document.metatable_of(holder).map(|value| (value, Use::Metatable));
            for (value, used) in contents.chain(metatable) {
                if let Value::Class(at) = value
                    && !matches!(self.class_states[at], ClassState::Wanted(other) if other > used)
                {
                    self.class_states[at] = ClassState::Wanted(used);
                }
            }
        }
        let party = |class: &Class| self.environment_of(class).map(|it| it.party);
        let parties: Vec<_> = document.classes.iter().map(party).collect();
        let found = format::trespasses(document, &self.roots, &parties, &mut (&mut self.meter, s))?;
        for class in BTreeSet::from_iter(found.into_iter().map(|(_, class)| class)) {
            let name = classes::shown(&document.classes[class].paths[0]);
            let reason = format!("a mod's data names the class {name}, which is not that mod's");
            *self.left_out.entry(("classes", reason)).or_default() += 1;
            self.class_states[class] = ClassState::LeftOut;
        }
        Ok(())
    }

    /// Looks up the classes that are still wanted, and gives whether there were any. Until the last
    /// time one may be missing, since a `Start` may declare it or load its module.
    pub(super) fn find_classes(&mut self, s: &mut Scope<'_>, is_last: bool) -> Result<bool> {
        let mut were_wanted = false;
        for at in 0..self.class_states.len() {
            let ClassState::Wanted(used) = self.class_states[at] else { continue };
            were_wanted = true;
            let (s, saved) = (&mut *s.scope(), &self.document.classes[at]);
            let name = classes::shown(&saved.paths[0]);
            let Some(environment) = self.environment_of(saved) else {
                let environment = saved.environment.as_deref().unwrap_or_default();
                let place = format!("the environment '{environment}', which is not here");
                self.lack("classes", format!("the class {name} is of {place}"))?;
                self.class_states[at] = ClassState::LeftOut;
                continue;
            };
            let mut class = self.follow(s, environment, saved)?;
            if class.is_none() && is_last && self.require(s, environment, saved)? {
                class = self.follow(s, environment, saved)?;
            }
            if let Some(class) = class {
                if saved.indexes_itself {
                    classes::index_itself(s, environment, class)?;
                }
                if (used >= Use::Index && !classes::may_be_held(s, environment, class)?)
                    || (used == Use::Value && !classes::is_saved_by_name(s, environment, class)?)
                {
                    return Err(missing(format!("it refers to {name}, which is no class")));
                }
                let private = classes::private_tables(s, class, environment.owner)?;
                s.raw_set(self.classes, at + 1, class)?;
                s.raw_set(self.private_tables, at + 1, private)?;
                self.saves.call::<()>(s, ("class_paths", "show"), (environment.record, class))?;
                self.class_states[at] = ClassState::Found;
            } else if is_last {
                let advice = "declare it or require its module first, or see `allow_files`";
                self.lack("classes", format!("no class {name}: {advice}"))?;
                self.class_states[at] = ClassState::LeftOut;
            }
        }
        Ok(were_wanted)
    }

    /// Where the paths lead: by the first whose table has the saved digest, or else by the first.
    fn follow<'n>(
        &self,
        s: &mut Scope<'n>,
        environment: &Environment<'_>,
        saved: &Class,
    ) -> Result<Option<Local<'n, Table>>> {
        let mut first = None;
        for path in saved.paths.iter().take(16) {
            let arguments = (environment.record, path.as_slice());
            let found: Option<_> = self.saves.call(s, ("class_paths", "follow"), arguments)?;
            if let Some(class) = found
                && (saved.paths.len() == 1 || classes::digest(s, class)? == saved.digest)
            {
                return Ok(found);
            }
            first = first.or(found);
        }
        Ok(first)
    }

    /// Loads the module that holds a class, if the host allows its file.
    fn require(
        &self,
        s: &mut Scope<'_>,
        environment: &Environment<'_>,
        saved: &Class,
    ) -> Result<bool> {
        let module = saved.paths.iter().find_map(|path| path.strip_prefix(b"module\0"));
        let name = module.and_then(|keys| str::from_utf8(keys.split(|it| *it == 0).next()?).ok());
        let is_allowed =
            |name: &&str| self.names.allows(&format!("{}.lua", name.replace('.', "/")));
        let Some(name) = name.filter(is_allowed) else { return Ok(false) };
        let require = |s: &mut Scope<'_>| {
            self.saves.call::<()>(s, ("class_paths", "require"), (environment.record, name))
        };
        match acting_for(s, environment.owner, require) {
            Err(error) if self.may_skip && error.kind() == ErrorKind::Runtime => Ok(false),
            result => result.map(|()| true),
        }
    }
}
