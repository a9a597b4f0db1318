//! The methods of [`Mods`] that load, list, disable and reload.

use super::discovery::{Package, mods_in, only};
use super::handle::{Mod, ModStatus};
use super::manifest::{self, Invalid};
use super::state::Mods;
use crate::engine::resources::Source;
use crate::{Error, ErrorKind, Local, Result, Scope, Table};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// # Loading
impl Mods {
    /// Sets what gives each mod the host's API. It gets the mod and its globals, which have the
    /// engine already, each time before the mod's `init.lua` runs. So it can also take things away.
    /// If it fails, the mod is left out.
    pub fn set_api(
        &self,
        api: impl for<'s> Fn(&mut Scope<'s>, &Mod, Local<'s, Table>) -> Result<()>
        + Send
        + Sync
        + 'static,
    ) {
        self.state().api = Some(Arc::new(api));
    }

    /// Finds the mods in `folder`, and starts all known mods that can run. Those that cannot are
    /// reported to the sink, and are no error here.
    ///
    /// Called again, it picks up the mods that are new, tries those again that were left out, and
    /// stops those that are gone. Fails if the folder cannot be listed, or on an interrupt.
    pub fn load(&self, s: &mut Scope<'_>, folder: impl AsRef<Path>) -> Result<()> {
        let _change = self.begin_change()?;
        let (folder, paths) = mods_in(folder.as_ref())?;
        self.list_paths(s, &paths);
        for it in self.all() {
            let is_listed = paths.binary_search_by(|path| path.as_path().cmp(it.path())).is_ok();
            if it.path().parent() == Some(&folder) && !is_listed {
                self.remove(s, &it)?;
            }
        }
        self.start_known(s)
    }

    /// Finds the mods in `folder` and runs none, so that the host can list them and
    /// [disable](Self::disable) some before it [loads](Self::load).
    pub fn scan(&self, s: &mut Scope<'_>, folder: impl AsRef<Path>) -> Result<()> {
        let _change = self.begin_change()?;
        self.list_paths(s, &mods_in(folder.as_ref())?.1);
        Ok(())
    }

    /// Like [`scan`](Self::scan), for one mod that is not on disk: `source` has its `mod.toml` and
    /// its other files. `label` stands for its path. Giving it again replaces the files, which a
    /// running mod gets when it is [reloaded](Self::reload).
    pub fn add(
        &self,
        s: &mut Scope<'_>,
        label: impl Into<PathBuf>,
        source: impl Source,
    ) -> Result<()> {
        let (_change, label) = (self.begin_change()?, label.into());
        // The host's source is dropped with no lock held.
        let _replaced = self.state().added.insert(label.clone(), only(source));
        self.list_paths(s, &[label]);
        Ok(())
    }

    /// Starts all known mods that can run, as [`load`](Self::load) does after it has found them.
    pub fn start_all(&self, s: &mut Scope<'_>) -> Result<()> {
        let _change = self.begin_change()?;
        self.start_known(s)
    }

    fn start_known(&self, s: &mut Scope<'_>) -> Result<()> {
        self.all().iter().for_each(|it| it.record().is_only_scanned = false);
        self.settle(s)
    }

    fn open(&self, s: &mut Scope<'_>, path: &Path) -> Result<Package, Invalid> {
        let added = self.state().added.get(path).cloned();
        match added {
            Some(files) => {
                Package::read(s, &files, &format!("{}/{}", path.display(), manifest::FILE))
            }
            None => Package::open(s, path),
        }
    }

    fn is_there(&self, it: &Mod) -> bool {
        self.state().added.contains_key(it.path()) || it.path().exists()
    }

    fn list_paths(&self, s: &mut Scope<'_>, paths: &[PathBuf]) {
        let known = self.all();
        let choices: BTreeMap<_, _> = known.iter().map(|it| (it.name(), it.choices())).collect();
        let (known, mut without_files): (Vec<_>, Vec<_>) =
            known.into_iter().partition(Mod::has_files);
        let mut all: BTreeMap<_, _> =
            known.into_iter().map(|it| (it.path().to_owned(), it)).collect();
        for path in paths {
            match all.get(path) {
                Some(known) if known.is_running() => {}
                Some(known) => known.set_package(self.open(s, path)),
                None => {
                    let new = Mod::new(path.clone(), self.open(s, path));
                    // A new version often has a new file name.
                    let earlier = choices.get(&new.name()).copied();
                    new.record().choices = earlier.unwrap_or_default();
                    let saved = without_files.iter().position(|it| it.name() == new.name());
                    let saved = saved.map(|at| without_files.remove(at)).filter(Mod::is_running);
                    saved.iter().for_each(|saved| saved.take_files_of(&new));
                    all.insert(path.clone(), saved.unwrap_or(new));
                }
            }
        }
        self.state().all = all.into_values().chain(without_files).collect();
    }

    fn remove(&self, s: &mut Scope<'_>, gone: &Mod) -> Result<()> {
        self.state().all.retain(|it| !it.is(gone));
        gone.record().reason = Some("its files are gone".to_owned());
        self.stop(s, gone)
    }
}

/// # While the game runs
///
/// A mod that stops loses its hooks, subscriptions, tasks, script objects and globals. The mods that
/// depend on it stop before it, and start again as soon as they can. These methods fail if there is
/// no such mod, on an interrupt, and when a mod that is starting or stopping calls them.
impl Mods {
    /// All known mods, by name.
    pub fn list(&self) -> Vec<Mod> {
        let mut all = self.all();
        all.sort_by_cached_key(Mod::name);
        all
    }

    /// The mod of this name. Of several, it is the one that runs, or else the first by its path.
    pub fn get(&self, name: &str) -> Option<Mod> {
        self.named(name).ok()?.into_iter().min_by_key(|it| !it.is_running())
    }

    /// Stops a mod, and keeps it from starting. Those that need it are left out, and those that have
    /// it as an optional dependency start again without it.
    pub fn disable(&self, s: &mut Scope<'_>, name: &str) -> Result<()> {
        let (_change, named) = (self.begin_change()?, self.named(name)?);
        named.iter().for_each(|it| it.record().choices.is_disabled = true);
        named.iter().try_for_each(|it| self.stop(s, it))?;
        self.settle(s)
    }

    /// Undoes [`disable`](Self::disable), and gives the mod's status. It starts if it can, and so do
    /// the mods that depend on it. One that is running is left alone.
    pub fn enable(&self, s: &mut Scope<'_>, name: &str) -> Result<ModStatus> {
        let (_change, named) = (self.begin_change()?, self.named(name)?);
        named.iter().for_each(|it| it.record().choices.is_disabled = false);
        self.read_again(s, named)
    }

    /// Stops a mod, reads its manifest and files again, starts it anew unless it is disabled, and
    /// gives its status. To keep its state while you edit it, use a
    /// [`Reloader`](crate::engine::Reloader) instead.
    pub fn reload(&self, s: &mut Scope<'_>, name: &str) -> Result<ModStatus> {
        let (_change, named) = (self.begin_change()?, self.named(name)?);
        named.iter().try_for_each(|it| self.stop(s, it))?;
        self.read_again(s, named)
    }

    fn read_again(&self, s: &mut Scope<'_>, named: Vec<Mod>) -> Result<ModStatus> {
        for it in named.iter().filter(|it| !it.is_running()) {
            match self.is_there(it) {
                true => it.set_package(self.open(s, it.path())),
                false => self.remove(s, it)?,
            }
        }
        self.settle(s)?;
        let best = named.iter().min_by_key(|it| (!it.is_running(), !self.is_there(it)));
        Ok(best.expect("`named` gives at least one").status())
    }

    fn named(&self, name: &str) -> Result<Vec<Mod>> {
        let mut named = self.all();
        named.retain(|it| it.record().name == name);
        if named.is_empty() {
            return Err(Error::new(ErrorKind::Misuse, format!("there is no mod '{name}'")));
        }
        Ok(named)
    }
}
