//! The public methods of [`Saves`].

use super::capture;
use super::first_seen;
use super::format::{self, Purpose};
use super::host_functions;
use super::host_names::HostClass;
use super::restore::{self, Source};
use super::state::Saves;
use crate::engine::handlers::Dispatcher;
use crate::engine::tasks::{TaskInfo, Tasks};
use crate::engine::util::mod_environment;
use crate::{Error, FromLua, Handle, Local, Result, Scope, Table, ToLua};
use std::sync::Arc;

impl Saves {
    /// Gives this folder's Lua modules the Rust functions that they call.
    pub(in crate::engine) fn add_host_functions(
        s: &mut Scope<'_>,
        dispatcher: &Dispatcher,
        tasks: &Tasks,
    ) -> Result<()> {
        host_functions::add(s, dispatcher, tasks)
    }

    /// The same for the one that needs this part itself.
    pub(in crate::engine) fn add_own_host_function(&self, s: &mut Scope<'_>) -> Result<()> {
        let saves = self.clone();
        let note = move |s: &mut Scope| first_seen::look_at_all(&saves, s);
        self.objects.0.add_host_function(s, "look_at_storages", note)
    }

    /// Gives `storage` and `NameClass` to `environment`, which is the globals or a mod's.
    pub fn install(&self, s: &mut Scope<'_>, environment: impl Handle<Kind = Table>) -> Result<()> {
        let s = &mut *s.scope();
        let environment = mod_environment(s, environment)?;
        s.describe(|api| api.add_definitions("Saves", include_str!("saves.d.lua")));
        self.call(s, ("environments", "install"), environment)
    }
}

/// # What a save only names
impl Saves {
    /// Lets nodes and attributes refer to the host's objects of the class that scripts know as `class`,
    /// and of classes that extend it. A save has only the id that `id_of` gives. `find` gives the object with that id, and a
    /// restore fails if there is none.
    pub fn add_host_class<T: FromLua + ToLua>(
        &self,
        class: &str,
        id_of: impl Fn(&mut Scope<'_>, T) -> Result<u64> + Send + Sync + 'static,
        find: impl Fn(&mut Scope<'_>, u64) -> Result<Option<T>> + Send + Sync + 'static,
    ) {
        self.lock().host_classes.insert(class.to_owned(), HostClass::new(id_of, find));
    }

    /// Gives a mod's environment the name that saves know it by. The globals need none, and
    /// [`Mods`](crate::engine::Mods) does this for the mods that it loads.
    ///
    /// If data has been kept for a mod of that name, its `storage` has it now. Call
    /// [`finish_environment`](Self::finish_environment) once the mod's scripts have run.
    pub fn add_environment(
        &self,
        s: &mut Scope<'_>,
        name: &str,
        environment: impl Handle<Kind = Table>,
    ) -> Result<()> {
        let s = &mut *s.scope();
        let environment = s.read(environment)?;
        self.name_environment(s, name, environment)
    }

    /// Gives a mod that has declared its classes the rest of the data that was kept for it: the
    /// metatables of its instances, and any script objects. Then its `OnStorageLoaded` runs. Does
    /// nothing if none was kept. The next save does this if you have not.
    pub fn finish_environment(
        &self,
        s: &mut Scope<'_>,
        environment: impl Handle<Kind = Table>,
    ) -> Result<()> {
        let s = &mut *s.scope();
        let environment = s.read(environment)?;
        self.finish_return(s, environment)
    }

    /// Sets the version that is saved with the storage of `environment`, which is the globals or a
    /// mod's. Its `OnStorageLoaded` gets that text. A mod of [`Mods`](crate::engine::Mods) has the
    /// version of its manifest.
    pub fn set_version(
        &self,
        s: &mut Scope<'_>,
        environment: impl Handle<Kind = Table>,
        version: &str,
    ) -> Result<()> {
        let s = &mut *s.scope();
        let environment: Local<Table> = s.read(environment)?;
        let record: Local<Table> = self.call(s, ("environments", "record_of"), environment)?;
        s.raw_set(record, "version", version)
    }

    /// Lets a [restore](Self::restore) leave out the objects and instances whose mod or class this
    /// state lacks, as after a player has removed a mod, and the objects whose node they are. The
    /// sink is told, and they count as destroyed. By default such a save is refused.
    pub fn set_skip_missing(&self, skips: bool) {
        self.lock().skips_missing = skips;
    }

    /// An object that was created from a file has that file's name in a save. If its class is not
    /// declared yet, the resource of that name is run, provided that `allows` says so. So is the
    /// module `a.b` that holds a missing metatable, as `a/b.lua`. By default none is, since whoever wrote the data chose the name.
    pub fn allow_files(&self, allows: impl Fn(&str) -> bool + Send + Sync + 'static) {
        self.lock().files = Some(Arc::new(allows));
    }
}

/// # Saving
impl Saves {
    /// Runs `Save` on all script objects, and saves them with the storages. `host_data` is any
    /// bytes of the host's, such as its own scene, which the checksum then covers too.
    ///
    /// Fails for what a restore could not load, and gives its path. Waiting tasks are left out,
    /// and `log::warn!` names each with the place where it waits.
    pub fn save(&self, s: &mut Scope<'_>, host_data: &[u8]) -> Result<Vec<u8>> {
        let (save, tasks) = self.save_and_list_tasks(s, host_data)?;
        for task in tasks {
            log::warn!(target: "lua_safe::engine", "left out of the save: {task}");
        }
        Ok(save)
    }

    /// Does what [`save`](Self::save) does, but gives the tasks that are left out in place of
    /// logging them.
    pub fn save_and_list_tasks(
        &self,
        s: &mut Scope<'_>,
        host_data: &[u8],
    ) -> Result<(Vec<u8>, Vec<TaskInfo>)> {
        let mut save = || {
            self.finish_all_returns(s)?;
            Ok((self.write(s, Purpose::Save, None, host_data)?, self.tasks.list(s)?))
        };
        save().map_err(|error: Error| error.context("cannot save"))
    }

    /// Checks a save or an update, and gives the host's bytes in it. The host needs them first, to
    /// make the objects that the rest refers to.
    pub fn host_data(data: &[u8]) -> Result<&[u8]> {
        format::host_data(data)
    }

    /// Replaces all script objects and storages by those of a save. Once the save is checked, the
    /// former objects get `Stop`. Then it runs `Start` on each new object, sets their attributes, and
    /// runs `Load` on each and then `ApplyAttributes`.
    /// The random numbers and the clocks go on as in the game that saved.
    ///
    /// An error in `Stop` or `Start` goes to the sink. If anything else fails, scripts can see no
    /// change. What their methods have done to the host's own data, `Stop` included, is undone only
    /// if that [takes part in snapshots](Scope::add_to_snapshots). Reading the save, building its
    /// values, ending the former objects and starting the new ones each have the whole budget.
    pub fn restore(&self, s: &mut Scope<'_>, save: &[u8]) -> Result<()> {
        restore::apply(self, s, Source::Save(save)).map_err(|error| error.context("cannot restore"))
    }
}

/// # Replication
///
/// An update holds the whole state of its objects, so any may be lost. The host sees to it that
/// they come in order, and from one sender.
impl Saves {
    /// Runs `WriteNetworkUpdate` on all script objects, and gives their attributes and what they wrote.
    pub fn write_update(&self, s: &mut Scope<'_>, host_data: &[u8]) -> Result<Vec<u8>> {
        self.write(s, Purpose::Update, None, host_data).map_err(cannot_write_update)
    }

    /// The same for some objects only. Those that they refer to must have been in an earlier update.
    pub fn write_partial_update(
        &self,
        s: &mut Scope<'_>,
        objects: impl IntoIterator<Item = impl Handle<Kind = Table>>,
        host_data: &[u8],
    ) -> Result<Vec<u8>> {
        let s = &mut *s.scope();
        let chosen = s.create_table()?;
        for object in objects {
            let s = &mut *s.scope();
            let object: Local = s.read(object)?;
            s.append(chosen, object)?;
        }
        self.write(s, Purpose::Update, Some(chosen), host_data).map_err(cannot_write_update)
    }

    /// Sets the attributes of an update's objects, then runs `ReadNetworkUpdate` on each, and then
    /// `ApplyAttributes`.
    ///
    /// An object that comes for the first time is matched with the oldest unmatched one of its class
    /// on its node, or else is created and started. Unless the update is partial, matched objects
    /// that it does not have are destroyed before all that, with the objects that their `Stop` creates.
    ///
    /// If it fails, scripts can see no change. For that it takes a snapshot, as
    /// [`Scope::atomically`] does, and the state keeps the memory of that for the next update.
    pub fn read_update(&self, s: &mut Scope<'_>, update: &[u8]) -> Result<()> {
        restore::apply(self, s, Source::Update(update))
            .map_err(|error| error.context("cannot read the update"))
    }
}

fn cannot_write_update(error: Error) -> Error {
    error.context("cannot write the update")
}

impl Saves {
    fn write(
        &self,
        s: &mut Scope<'_>,
        purpose: Purpose,
        chosen: Option<Local<'_, Table>>,
        host_data: &[u8],
    ) -> Result<Vec<u8>> {
        let work = |s: &mut Scope<'_>| capture::capture(self, s, purpose, chosen, host_data);
        self.enter(&mut s.scope(), work)
    }
}
