//! Starting and stopping mods.
//!
//! Every change edits the list and then calls `settle`, which makes the running mods those that a
//! fresh start with that list would give. It restarts only a mod whose dependencies have changed.

use super::discovery::Package;
use super::handle::{Mod, Run};
use super::manifest::Manifest;
use super::order::load_order;
use super::state::Mods;
use crate::engine::resources::shown;
use crate::engine::sink::Failure;
use crate::engine::util::for_each_entry;
use crate::{Error, ErrorKind, Local, Owned, Owner, Result, Scope, Table, Type};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const ENTRY_POINT: &str = "init.lua";
/// How often a mod's `Stop` methods may use up the state's budget in one change of the list.
const UNINSTALL_ATTEMPTS: usize = 8;

/// A dependency that is running.
struct Link {
    name: String,
    owner: Owner,
    exports: Owned,
}

impl Mods {
    pub(super) fn settle(&self, s: &mut Scope<'_>) -> Result<()> {
        self.clean_up(s)?;
        let mut by_name: BTreeMap<String, Vec<Mod>> = BTreeMap::new();
        for it in self.all().into_iter().filter(|it| !it.record().is_only_scanned) {
            by_name.entry(it.name()).or_default().push(it);
        }
        self.engine.saves().set_known_mods(by_name.keys().cloned());
        let mut chosen = BTreeMap::new();
        for (name, namesakes) in &by_name {
            chosen.extend(self.choose(namesakes).map(|it| (name.as_str(), it)));
        }

        let manifests: Vec<&Manifest> = chosen.values().map(|(_, it)| &*it.manifest).collect();
        let mut earlier = BTreeSet::new();
        for step in load_order(&manifests) {
            let (it, package) = &chosen[step.name];
            let links = match step.cycle {
                Some(cycle) => Err(format!("its dependencies form a cycle: {cycle}")),
                None => links_of(&package.manifest, &by_name, &earlier),
            };
            earlier.insert(step.name);
            match links {
                Ok(links) => self.keep_running(s, it, package, &links)?,
                Err(reason) => {
                    self.stop(s, it)?;
                    self.leave_out(it, Error::host(reason));
                }
            }
        }
        Ok(())
    }

    /// Of the mods with one name, gives the one that may run, and leaves out the others. Nothing
    /// says which of two is meant, unless one runs already.
    fn choose(&self, namesakes: &[Mod]) -> Option<(Mod, Package)> {
        let mut valid = Vec::new();
        for it in namesakes.iter().filter(|it| !it.choices().is_disabled) {
            let package = it.record().package.clone();
            match package {
                Ok(package) => valid.push((it.clone(), package)),
                Err(reason) => self.leave_out(it, Error::host(reason)),
            }
        }
        if valid.len() < 2 {
            return valid.pop();
        }
        let place = |(it, package): &(Mod, Package)| {
            format!("{} ({})", shown(it.path()), package.manifest.version)
        };
        let places = valid.iter().map(place).collect::<Vec<_>>().join(" and ");
        let (mut running, others): (Vec<_>, _) =
            valid.into_iter().partition(|it| it.0.is_running());
        for (it, _) in others {
            self.leave_out(
                &it,
                Error::host(format!("its name is used more than once: by {places}")),
            );
        }
        running.pop()
    }

    /// Reports it, unless it has been left out for this reason already.
    fn leave_out(&self, it: &Mod, error: Error) {
        let reason = Some(error.to_string());
        if std::mem::replace(&mut it.record().reason, reason.clone()) != reason {
            self.report(&it.name(), "loading", error.context("left out"));
        }
    }

    fn report(&self, name: &str, event: &str, error: Error) {
        self.engine.sink().report(Failure::new(event, error).of_mod(name));
    }

    /// Starts the mod, unless it has been started with these links already.
    fn keep_running(
        &self,
        s: &mut Scope<'_>,
        it: &Mod,
        package: &Package,
        links: &[Link],
    ) -> Result<()> {
        let owners: Vec<Owner> = links.iter().map(|link| link.owner).collect();
        let record = it.record();
        if record.run.as_ref().map(|run| &run.links).or(record.failed_with.as_ref())
            == Some(&owners)
        {
            return Ok(());
        }
        drop(record);
        self.stop(s, it)?;
        let mut record = it.record();
        (record.reason, record.failed_with) = (None, None);
        drop(record);

        let start = |s: &mut Scope<'_>| self.start(&mut s.scope(), it, package, links);
        // A mod that has asked the host for this does not pay for it.
        let is_game = s.acting_owner() == Owner::GAME;
        let started = if is_game { start(s) } else { s.acting_for(Owner::GAME, start) };
        let Err(error) = started else { return Ok(()) };
        if error.kind() == ErrorKind::Interrupted {
            return self.stop(s, it).and(Err(error));
        }
        let stopped = self.stop(s, it);
        self.leave_out(it, error);
        it.record().failed_with = Some(owners);
        stopped
    }

    fn start(&self, s: &mut Scope<'_>, it: &Mod, package: &Package, links: &[Link]) -> Result<()> {
        let (Manifest { name, version, .. }, saves) = (&*package.manifest, self.engine.saves());
        let owners = links.iter().map(|link| link.owner).collect();
        let (owner, globals) = self.open_run(s, it, package, owners, |s, globals, exports| {
            saves.begin_mod(s, (name, &version.to_string()), globals)?;
            links.iter().try_for_each(|link| s.raw_set(exports, link.name.as_str(), &link.exports))
        })?;

        let result: Option<Owned> =
            s.acting_for(owner, |s| package.files.eval_in(s, globals, ENTRY_POINT))?;
        let exports = match result {
            Some(exports) => exports,
            None => s.create(true).and_then(|nothing| s.keep(nothing))?,
        };
        saves.finish_mod(s, globals, &exports)?;
        if let Some(run) = &mut it.record().run {
            run.set_exports(exports);
        }
        Ok(())
    }

    /// Makes a mod's globals, with all that it is granted, and runs none of its code. `fill` gets
    /// those and their table `mods`, before the host's API does.
    pub(super) fn open_run<'s>(
        &self,
        s: &mut Scope<'s>,
        it: &Mod,
        package: &Package,
        links: Vec<Owner>,
        fill: impl FnOnce(&mut Scope<'s>, Local<'s, Table>, Local<'s, Table>) -> Result<()>,
    ) -> Result<(Owner, Local<'s, Table>)> {
        let globals = s.create_environment()?;
        let (environment, owner) = (s.keep(globals)?, s.create_owner(globals)?);
        let mut run = Run { owner, environment, exports: None, links, granted: Arc::default() };
        it.record().run = Some(run.clone());
        self.state().started.push(it.clone());

        s.set_owner_name(owner, &package.manifest.name)?;
        self.engine.install(s, &run.environment)?;
        package.files.install(s, globals)?;
        let exports = s.create_table()?;
        fill(s, globals, exports)?;
        s.raw_set(globals, "mods", exports)?;
        let api = self.state().api.clone();
        api.map_or(Ok(()), |api| api(s, it, globals))?;
        run.granted = names_in(s, globals)?;
        it.record().run = Some(run);
        self.apply_limits(s, it).map(|()| (owner, globals))
    }

    pub(super) fn stop_all(&self, s: &mut Scope<'_>) -> Result<()> {
        self.end_runs(|_| true);
        self.clean_up(s)
    }

    /// Ends the mod's run, after the runs that were given its exports, directly or not: they hold
    /// functions that will not run again.
    pub(super) fn stop(&self, s: &mut Scope<'_>, it: &Mod) -> Result<()> {
        let Some(owner) = it.owner() else { return Ok(()) };
        self.end_runs(|run| run.owner == owner);
        self.clean_up(s)
    }

    fn end_runs(&self, is_chosen: impl Fn(&Run) -> bool) {
        let (mut ended, mut ending) = (BTreeSet::new(), Vec::new());
        let mut state = self.state();
        state.started.retain(|it| {
            let mut record = it.record();
            let ends =
                |run: &mut Run| is_chosen(run) || run.links.iter().any(|it| ended.contains(it));
            let Some(run) = record.run.take_if(ends) else { return true };
            ended.insert(run.owner);
            ending.push((record.name.clone(), run.environment));
            false
        });
        state.ending.extend(ending.into_iter().rev());
    }

    /// Uninstalls the runs that have ended, also those that an error or a panic has left behind.
    fn clean_up(&self, s: &mut Scope<'_>) -> Result<()> {
        self.end_runs(|run| run.exports.is_none());
        let mut attempts = 1;
        loop {
            let Some((name, environment)) = self.state().ending.first().cloned() else {
                return Ok(());
            };
            match self.engine.uninstall(s, &environment) {
                Ok(()) => {
                    self.state().ending.remove(0);
                    attempts = 1;
                }
                Err(error)
                    if error.kind() == ErrorKind::TimeLimit && attempts < UNINSTALL_ATTEMPTS =>
                {
                    self.report(&name, "stopping", error);
                    attempts += 1;
                }
                Err(error) => return Err(error.context(format_args!("cannot stop mod '{name}'"))),
            }
        }
    }
}

/// The names in a mod's globals, in order.
fn names_in(s: &mut Scope<'_>, globals: Local<'_, Table>) -> Result<Arc<[String]>> {
    let mut names = BTreeSet::new();
    for_each_entry(s, globals, |s, name, _| {
        if s.type_of(name)? == Type::String {
            names.extend(s.read::<String>(name));
        }
        Ok(())
    })?;
    Ok(names.into_iter().collect())
}

/// The running dependencies of a mod, or why it cannot run. `earlier` has the mods that come before
/// it in the order.
fn links_of(
    manifest: &Manifest,
    by_name: &BTreeMap<String, Vec<Mod>>,
    earlier: &BTreeSet<&str>,
) -> Result<Vec<Link>, String> {
    let (mut links, mut faults) = (Vec::new(), Vec::new());
    for dependency in &manifest.dependencies {
        let (name, written) = (&dependency.name, &dependency.written);
        let namesakes = by_name.get(name).map_or(&[][..], Vec::as_slice);
        let found = namesakes.iter().find(|it| it.is_running()).or(namesakes.first());
        let link = found.filter(|_| earlier.contains(name.as_str())).and_then(|it| {
            Some(Link { name: name.clone(), owner: it.owner()?, exports: it.exports()? })
        });
        if dependency.is_optional && link.is_none() {
            continue;
        }
        let theirs =
            found.and_then(Mod::manifest).filter(|_| link.is_some() || namesakes.len() == 1);
        let fault = match (found, theirs, link) {
            (None, ..) => "which is missing".to_owned(),
            (_, Some(theirs), _) if !dependency.wanted.matches(&theirs.version) => {
                format!("but found version {}", theirs.version)
            }
            (.., Some(link)) => {
                links.push(link);
                continue;
            }
            (Some(it), ..) if it.choices().is_disabled => "which is disabled".to_owned(),
            _ => "which is left out".to_owned(),
        };
        let verb = if dependency.is_optional { "works only with" } else { "needs" };
        faults.push(format!("it {verb} '{}' {written}, {fault}", name.escape_debug()));
    }
    if faults.is_empty() { Ok(links) } else { Err(faults.join("; ")) }
}
