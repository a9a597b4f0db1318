//! Keeps a mod's data when the mod stops, and gives it back when it returns.
//!
//! It comes back in two steps. The storage is there before the mod's scripts run, and its instances
//! get their classes once those have been declared.

use super::build::{Builder, Fill};
use super::capture::capture_storage;
use super::environments::{Environment, Environments};
use super::format::{GAME, Party};
use super::kept::{Kept, has_storage};
use super::meter::Meter;
use super::restore::{self, Source};
use super::state::{Saves, without_limits};
use crate::engine::sink::Failure;
use crate::{Local, Nil, Owned, Owner, Result, Scope, Table};
use std::sync::Arc;

/// The first name of a mod's environment, by its position in the list.
fn find(s: &Scope<'_>, environments: &Environments<'_>, table: Local<'_, Table>) -> Option<Party> {
    let party = environments.0[environments.position(s, table)?].party;
    (party != GAME).then_some(party)
}

fn name_of<'a>(environment: &'a Environment<'_>) -> &'a str {
    environment.name.as_deref().unwrap_or_default()
}

impl Saves {
    /// Names a mod whose `init.lua` is about to run.
    pub(in crate::engine) fn begin_mod(
        &self,
        s: &mut Scope<'_>,
        (name, version): (&str, &str),
        environment: Local<'_, Table>,
    ) -> Result<()> {
        let s = &mut *s.scope();
        let record: Local<Table> = self.call(s, ("environments", "record_of"), environment)?;
        s.raw_set(record, "is_starting", true)?;
        s.raw_set(record, "version", version)?;
        self.name_environment(s, name, environment)
    }

    /// Follows a mod's `init.lua`.
    pub(in crate::engine) fn finish_mod(
        &self,
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
        exports: &Owned,
    ) -> Result<()> {
        let s = &mut *s.scope();
        let record: Local<Table> = self.call(s, ("environments", "record_of"), environment)?;
        s.raw_set(record, "exports", exports)?;
        if s.raw_get::<Option<Local>>(record, "returning")?.is_some() {
            self.finish_return(s, environment)?;
        } else {
            without_limits(s, |s| {
                let environments = Environments::list(self, s)?;
                let Some(party) = find(s, &environments, environment) else { return Ok(()) };
                let (initial, _) = capture_storage(self, s, &environments, party)?;
                let arguments = ("initial", name_of(&environments.0[party]), initial.table);
                self.call(s, ("environments", "set"), arguments)
            })?;
        }
        s.raw_set(record, "is_starting", Nil)
    }

    /// Tells which mods there are, so that a restore keeps the objects of one that does not run.
    pub(in crate::engine) fn set_known_mods(&self, names: impl IntoIterator<Item = String>) {
        self.lock().known_mods = Arc::new(names.into_iter().collect());
    }

    pub(super) fn name_environment(
        &self,
        s: &mut Scope<'_>,
        name: &str,
        environment: Local<'_, Table>,
    ) -> Result<()> {
        let kept: Option<_> = self.call(s, ("environments", "name"), (name, environment))?;
        self.call::<()>(s, ("variables", "expect_frame"), ())?;
        let Some(kept) = kept.map(|table| Kept::of(s, table)).transpose()? else { return Ok(()) };
        self.enter(s, |s| {
            let (mut builder, storages) = self.builder_of(s, &kept)?;
            builder.create_tables(s)?;
            builder.list_classes(s)?;
            builder.fill(s, builder.reached.iter().copied(), Fill::Again)?;
            for (_, at) in storages {
                let storage: Local = s.raw_get(builder.tables, at + 1)?;
                s.raw_set(environment, "storage", storage)?;
            }
            let record: Local<Table> = self.call(s, ("environments", "record_of"), environment)?;
            s.raw_set(record, "returning", builder.tables)?;
            // Its first frame will not show what it started with.
            let none = s.create_table()?;
            self.call::<()>(s, ("variables", "set_seen"), (record, none, ""))?;
            s.raw_set(record, "kept_as", name)
        })
    }

    fn builder_of<'d, 's>(
        &'d self,
        s: &mut Scope<'s>,
        kept: &Kept<'d>,
    ) -> Result<(Builder<'d, 's>, Vec<(Party, usize)>)> {
        let mut meter = Meter::default();
        let (document, _) = kept.read(&mut (&mut meter, &mut *s))?;
        let mut builder = Builder::new(self, s, document, meter)?;
        builder.may_skip = builder.names.skips_missing;
        builder.outside = Some(s.read(kept.outside)?);
        let storages = builder.add_storages(s)?;
        Ok((builder, storages))
    }

    /// The second step. If it fails, the data stays kept.
    pub(super) fn finish_return(&self, s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<()> {
        let s = &mut *s.scope();
        let record: Local<Table> = self.call(s, ("environments", "record_of"), table)?;
        let Some(tables) = s.raw_get::<Option<Local<Table>>>(record, "returning")? else {
            return Ok(());
        };
        let name: String = s.raw_get(record, "kept_as")?;
        if let Some(kept) = Kept::find(self, s, "kept", &name)? {
            let given_back = self.give_back(s, &kept, table, tables);
            given_back.map_err(|error| error.context("cannot give the mod its saved data"))?;
        }
        s.raw_set(record, "returning", Nil)?;
        self.call(s, ("environments", "set"), ("kept", name, Nil))
    }

    fn give_back<'s>(
        &self,
        s: &mut Scope<'s>,
        kept: &Kept<'s>,
        environment: Local<'_, Table>,
        tables: Local<'s, Table>,
    ) -> Result<()> {
        let owner = s.owner_of_environment(environment)?.unwrap_or(Owner::GAME);
        let has_objects = self.enter(s, |s| {
            let (mut builder, _) = self.builder_of(s, kept)?;
            // Only what comes from a save has random numbers. It has all the mod's objects.
            if !builder.document.objects.is_empty() || builder.document.owners[0].random.is_some() {
                return Ok(true);
            }
            builder.tables = tables;
            builder.create_tables(s)?;
            builder.list_classes(s)?;
            builder.find_classes(s, true)?;
            builder.fill(s, builder.reached.iter().copied(), Fill::Classes)?;
            restore::reports(&builder).into_iter().for_each(|failure| self.sink.report(failure));
            let saved = &builder.document.owners[0];
            let arguments = (environment, saved.version.as_deref());
            self.call(s, ("environments", "announce"), arguments).map(|()| false)
        })?;
        if has_objects { restore::apply(self, s, Source::Kept(kept, owner)) } else { Ok(()) }
    }

    /// Finishes for the mods whose host has not said that their scripts have run.
    pub(super) fn finish_all_returns(&self, s: &mut Scope<'_>) -> Result<()> {
        let s = &mut *s.scope();
        for environment in Environments::list(self, s)?.parties() {
            if s.raw_get::<Option<bool>>(environment.record, "is_starting")?.is_none()
                && s.raw_get::<Option<Local>>(environment.record, "returning")?.is_some()
            {
                self.finish_return(s, environment.table)?;
            }
        }
        Ok(())
    }

    /// Forgets a mod that is being uninstalled, and keeps its storage. What a mod has made of that
    /// before it had finished starting does not count.
    pub(in crate::engine) fn remove_environment(
        &self,
        s: &mut Scope<'_>,
        table: Local<'_, Table>,
    ) -> Result<()> {
        without_limits(s, |s| {
            let environments = Environments::list(self, s)?;
            let party = find(s, &environments, table);
            let (mut name, mut kept) = (None, None);
            if let Some(party) = party {
                let environment = &environments.0[party];
                name = Some(name_of(environment));
                if s.raw_get::<Option<bool>>(environment.record, "is_starting")?.is_none()
                    && s.raw_get::<Option<Local>>(environment.record, "returning")?.is_none()
                    && has_storage(self, s, environment)?
                {
                    let (data, faults) = capture_storage(self, s, &environments, party)?;
                    kept = Some(data.table);
                    if let Err(error) = faults {
                        let failure =
                            Failure::new("the keeping of its storage", error.context("left out"));
                        self.sink.report(failure.of_mod(name_of(environment)));
                    }
                }
            }
            self.call(s, ("environments", "remove"), (table, name, kept))
        })
    }
}
