//! [`Mod`], and what is known of one mod.

use super::discovery::Package;
use super::manifest::{Invalid, Manifest};
use crate::engine::resources::Resources;
use crate::engine::util::lock;
use crate::{Budget, Owned, Owner, Table};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// Whether a mod runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModStatus {
    /// It is known, and its `init.lua` has yet to run to its end.
    Found,
    /// Its `init.lua` has run.
    Running,
    /// The host has disabled it.
    Disabled,
    /// It cannot run, for this reason.
    LeftOut(String),
}

impl fmt::Display for ModStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ModStatus::Found => f.write_str("found"),
            ModStatus::Running => f.write_str("running"),
            ModStatus::Disabled => f.write_str("disabled"),
            ModStatus::LeftOut(reason) => write!(f, "left out: {reason}"),
        }
    }
}

/// One folder or zip file of [`Mods`](crate::engine::Mods), whether it runs or not. The handle
/// follows the mod through reloads, and keeps none of its memory once it has stopped.
#[derive(Clone)]
pub struct Mod(Arc<Shared>);

struct Shared {
    /// One that has come from a snapshot has none until its files are found.
    path: OnceLock<PathBuf>,
    record: Mutex<Record>,
}

#[derive(Clone)]
pub(super) struct Record {
    pub(super) name: String,
    pub(super) package: Result<Package, String>,
    /// Whether no `load` has come since it was found.
    pub(super) is_only_scanned: bool,
    pub(super) choices: Choices,
    pub(super) run: Option<Run>,
    /// Why it is left out.
    pub(super) reason: Option<String>,
    /// The `links` with which its `init.lua` has failed. It is not tried with the same ones again.
    pub(super) failed_with: Option<Vec<Owner>>,
}

/// What the host has set for one mod.
#[derive(Clone, Copy, Default)]
pub(super) struct Choices {
    pub(super) is_disabled: bool,
    /// These override the limits for all mods.
    pub(super) memory_limit: Option<Option<usize>>,
    pub(super) budget: Option<Option<Budget>>,
}

/// One run of a mod, from its `init.lua` until it is stopped.
#[derive(Clone)]
pub(super) struct Run {
    /// Each run has a new one.
    pub(super) owner: Owner,
    pub(super) environment: Owned<Table>,
    /// `None` until `init.lua` has returned.
    pub(super) exports: Option<Owned>,
    /// The runs whose exports it was given.
    pub(super) links: Vec<Owner>,
    /// The names in its globals before its `init.lua` ran, in order.
    pub(super) granted: Arc<[String]>,
}

impl Run {
    pub(super) fn set_exports(&mut self, exports: Owned) {
        exports.set_outside_game();
        self.exports = Some(exports);
    }
}

impl Mod {
    pub(super) fn new(path: PathBuf, package: Result<Package, Invalid>) -> Mod {
        let name = if path.is_dir() { path.file_name() } else { path.file_stem() };
        let new = Mod::without_files(&name.unwrap_or_default().to_string_lossy());
        new.0.path.get_or_init(|| path);
        new.set_package(package);
        new
    }

    pub(super) fn without_files(name: &str) -> Mod {
        let record = Record {
            name: name.to_owned(),
            package: Err("its files are gone".to_owned()),
            is_only_scanned: true,
            choices: Choices::default(),
            run: None,
            reason: None,
            failed_with: None,
        };
        Mod(Arc::new(Shared { path: OnceLock::new(), record: Mutex::new(record) }))
    }

    pub(super) fn has_files(&self) -> bool {
        self.0.path.get().is_some()
    }

    /// Gives a mod that has come from a snapshot the files of one that has been found since.
    pub(super) fn take_files_of(&self, found: &Mod) {
        self.0.path.get_or_init(|| found.path().to_owned());
        if let Some((own, found)) = self.files().zip(found.files()) {
            own.add_sources_of(&found);
        }
    }

    pub(super) fn is(&self, other: &Mod) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Takes what has been read from disk, and forgets what went wrong before.
    pub(super) fn set_package(&self, package: Result<Package, Invalid>) {
        let mut record = self.record();
        let name =
            package.as_ref().map_or_else(|it| it.name.as_ref(), |it| Some(&it.manifest.name));
        if let Some(name) = name {
            record.name.clone_from(name);
        }
        record.package = package.map_err(|invalid| invalid.reason);
        (record.reason, record.failed_with) = (None, None);
    }

    pub(super) fn record(&self) -> MutexGuard<'_, Record> {
        lock(&self.0.record)
    }

    pub(super) fn choices(&self) -> Choices {
        self.record().choices
    }

    pub(super) fn manifest(&self) -> Option<Arc<Manifest>> {
        Some(Arc::clone(&self.record().package.as_ref().ok()?.manifest))
    }

    /// The name in its manifest. If that has never been read, it is the name of its folder, or of
    /// its zip file without `.zip`.
    pub fn name(&self) -> String {
        self.record().name.clone()
    }

    /// The version in its manifest, unless that is bad.
    pub fn version(&self) -> Option<String> {
        Some(self.manifest()?.version.to_string())
    }

    /// The names of the mods that it depends on, the optional ones included.
    pub fn dependencies(&self) -> Vec<String> {
        let manifest = self.manifest();
        manifest.iter().flat_map(|it| &it.dependencies).map(|it| it.name.clone()).collect()
    }

    /// Its folder or zip file. It is empty for a mod of a snapshot whose files have not been found.
    pub fn path(&self) -> &Path {
        self.0.path.get().map_or(Path::new(""), PathBuf::as_path)
    }

    /// Whether it runs, and if not, why.
    pub fn status(&self) -> ModStatus {
        let record = self.record();
        match (&record.run, &record.reason) {
            (Some(Run { exports: Some(_), .. }), _) => ModStatus::Running,
            _ if record.choices.is_disabled => ModStatus::Disabled,
            (None, Some(reason)) => ModStatus::LeftOut(reason.clone()),
            _ => ModStatus::Found,
        }
    }

    /// Whether its status is [`ModStatus::Running`].
    pub fn is_running(&self) -> bool {
        self.record().run.as_ref().is_some_and(|run| run.exports.is_some())
    }

    /// Its files, such as its pictures and sounds, unless its manifest is bad.
    pub fn files(&self) -> Option<Resources> {
        Some(self.record().package.as_ref().ok()?.files.clone())
    }

    /// Its globals while it runs, for the methods whose names end in `_in`. Each run has new ones.
    pub fn environment(&self) -> Option<Owned<Table>> {
        Some(self.record().run.as_ref()?.environment.clone())
    }

    /// What its `init.lua` returned, or `true` if that was nothing, while it runs.
    pub fn exports(&self) -> Option<Owned> {
        self.record().run.as_ref()?.exports.clone()
    }

    /// The owner of its code while it runs. Each run has a new one.
    pub fn owner(&self) -> Option<Owner> {
        Some(self.record().run.as_ref()?.owner)
    }
}

impl fmt::Debug for Mod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Mod").field("name", &self.name()).field("version", &self.version()))
            .field("status", &self.status())
            .finish_non_exhaustive()
    }
}
