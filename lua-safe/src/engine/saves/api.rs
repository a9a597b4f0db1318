//! The public methods of [`Saves`].

use super::format::{self, Purpose};
use super::host_names::HostClass;
use super::state::Saves;
use super::{capture, restore};
use crate::{Error, FromLua, Handle, Local, Result, Scope, Table, ToLua};
use std::sync::Arc;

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

    /// Gives a mod's environment the name that saves know it by. The globals need none.
    pub fn add_environment(
        &self,
        s: &mut Scope<'_>,
        name: &str,
        environment: impl Handle<Kind = Table>,
    ) -> Result<()> {
        let environment = s.keep(environment)?;
        self.lock().environments.insert(name.to_owned(), environment);
        Ok(())
    }

    pub(in crate::engine) fn remove_environment(
        &self,
        s: &Scope<'_>,
        environment: Local<'_, Table>,
    ) {
        self.lock()
            .environments
            .retain(|_, it| !matches!(s.raw_equal(&*it, environment), Ok(true)));
    }

    /// Lets a [restore](Self::restore) leave out the objects whose mod or class this state lacks, as
    /// after a player has removed a mod, and the objects whose node they are. The sink is told,
    /// and references to them become `nil`. By default such a save is refused.
    pub fn set_skip_missing(&self, skips: bool) {
        self.lock().skips_missing = skips;
    }

    /// An object that was created from a file has that file's name in a save. If its class is not
    /// declared yet, the resource of that name is run, provided that `allows` says so. By default
    /// none is, since whoever wrote the data chose the name.
    pub fn allow_files(&self, allows: impl Fn(&str) -> bool + Send + Sync + 'static) {
        self.lock().files = Some(Arc::new(allows));
    }
}

/// # Saving
impl Saves {
    /// Runs `Save` on all script objects, and saves them. `host_data` is any bytes of the host's,
    /// such as its own scene, which the checksum then covers too.
    ///
    /// Fails if an attribute cannot be saved, and gives its path. A reference to an object that has
    /// been destroyed is saved as `nil`.
    pub fn save(&self, s: &mut Scope<'_>, host_data: &[u8]) -> Result<Vec<u8>> {
        self.write(s, Purpose::Save, None, host_data).map_err(|error| error.context("cannot save"))
    }

    /// Checks a save or an update, and gives the host's bytes in it. The host needs them first, to
    /// make the objects that the rest refers to.
    pub fn host_data(data: &[u8]) -> Result<&[u8]> {
        format::host_data(data)
    }

    /// Replaces all script objects by those of a save. It runs `Start` on each, then sets their
    /// attributes, then runs `Load` on each, and then `ApplyAttributes`. Last, the former objects
    /// are destroyed.
    ///
    /// If anything fails, the script objects, hooks and subscriptions are as they were. What the
    /// methods that did run have done to globals or to the host is not undone, so it is cleanest to
    /// restore into a new state.
    pub fn restore(&self, s: &mut Scope<'_>, save: &[u8]) -> Result<()> {
        restore::apply(self, &mut s.scope(), Purpose::Save, save)
            .map_err(|error| error.context("cannot restore"))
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
    /// that it does not have are destroyed.
    ///
    /// It is all or nothing as [`restore`](Self::restore) is, and puts back the objects' own fields too.
    pub fn read_update(&self, s: &mut Scope<'_>, update: &[u8]) -> Result<()> {
        restore::apply(self, &mut s.scope(), Purpose::Update, update)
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
        self.objects.0.enter(&mut s.scope(), work)
    }
}
