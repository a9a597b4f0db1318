//! The mods in a snapshot as bytes.
//!
//! A running mod's code and data are in the snapshot, so it goes on whatever has become of its
//! files. Its environment is first made anew, as for any start: so what it is granted, its limits
//! and its files come from the loading host. A snapshot has no path, since a loader would open it.

use super::discovery::Package;
use super::handle::{Mod, Record};
use super::manifest::{self, Manifest};
use super::state::Mods;
use crate::engine::util::{for_each_entry, keep_unnamed};
use crate::engine::values::{VectorBuffer, damaged};
use crate::persist::{Export, Import};
use crate::{Error, ErrorKind, Local, Owned, Owner, Result, Scope, Table};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

/// A mod that was running.
struct Running {
    manifest: String,
    /// The mods whose exports it was given.
    links: Vec<String>,
    /// The names in its globals before its `init.lua` ran.
    granted: Vec<String>,
    exports: u32,
}

/// Any other mod.
struct Idle {
    name: String,
    is_disabled: bool,
    is_only_scanned: bool,
    reason: Option<String>,
    failed_with: Option<Vec<String>>,
}

/// The list of mods, as a snapshot has it.
pub(in crate::engine) struct SavedMods {
    running: Vec<Running>,
    idle: Vec<Idle>,
}

fn write_names<'a>(
    data: &mut VectorBuffer,
    names: impl IntoIterator<Item = &'a String>,
) -> Result<()> {
    data.write_list(names, VectorBuffer::write_string)
}

fn read_names(data: &mut VectorBuffer) -> Result<Vec<String>> {
    data.read_list(VectorBuffer::read_text)
}

impl SavedMods {
    pub(in crate::engine) fn read(data: &mut VectorBuffer) -> Result<SavedMods> {
        let running = data.read_list(|data| {
            let (manifest, links) = (data.read_text()?, read_names(data)?);
            Ok(Running { manifest, links, granted: read_names(data)?, exports: data.read()? })
        })?;
        let idle = data.read_list(|data| {
            Ok(Idle {
                name: data.read_text()?,
                is_disabled: data.read()?,
                is_only_scanned: data.read()?,
                reason: data.read_option(VectorBuffer::read_text)?,
                failed_with: data.read_option(read_names)?,
            })
        })?;
        Ok(SavedMods { running, idle })
    }
}

/// For each running mod, a copy of its globals as the loading host has filled them.
pub(in crate::engine) type Grants = Vec<Owned<Table>>;

impl Mods {
    pub(in crate::engine) fn export(
        &self,
        s: &mut Scope<'_>,
        out: &mut Export,
        data: &mut VectorBuffer,
    ) -> Result<()> {
        let _change = self.begin_change()?;
        let started = self.state().started.clone();
        if !self.state().ending.is_empty() || !started.iter().all(Mod::is_running) {
            let message = "a mod has been stopped only in part; call `disable` or `load` again";
            return Err(Error::new(ErrorKind::Misuse, message));
        }
        let names: BTreeMap<_, _> =
            started.iter().filter_map(|it| Some((it.owner()?, it.name()))).collect();
        let names_of = |owners: &[Owner]| -> Option<Vec<&String>> {
            owners.iter().map(|owner| names.get(owner)).collect()
        };
        let runs = started.iter().filter_map(|it| Some((it.manifest()?, it.record().run.clone()?)));
        data.write_list(runs, |data, (manifest, run)| {
            data.write_string(&manifest.text)?;
            write_names(data, names_of(&run.links).unwrap_or_default())?;
            write_names(data, &*run.granted)?;
            let (s, place) = (&mut *s.scope(), format!("the exports of mod '{}'", manifest.name));
            let exports = s.create(run.exports.as_ref())?;
            data.write(&out.value(s, &place, exports)?)
        })?;
        data.write_list(self.list().iter().filter(|it| !it.is_running()), |data, it| {
            let record: Record = it.record().clone();
            data.write_string(&record.name)?;
            data.write(&[record.choices.is_disabled, record.is_only_scanned])?;
            data.write_option(record.reason.as_ref(), VectorBuffer::write_string)?;
            data.write_option(record.failed_with.as_deref().and_then(names_of), write_names)
        })
    }

    /// Ends the present runs, and makes an empty one for each mod that is running in the snapshot.
    pub(in crate::engine) fn prepare(&self, s: &mut Scope<'_>, saved: SavedMods) -> Result<Grants> {
        let _change = self.begin_change()?;
        self.stop_all(s)?;
        self.state().all.retain(Mod::has_files);
        let mut known: BTreeMap<String, VecDeque<Mod>> = BTreeMap::new();
        for it in self.all() {
            let mut record = it.record();
            (record.is_only_scanned, record.reason, record.failed_with) = (true, None, None);
            known.entry(record.name.clone()).or_default().push_back(it.clone());
        }
        let mut find = |name: &str| {
            known.get_mut(name).and_then(VecDeque::pop_front).unwrap_or_else(|| {
                let it = Mod::without_files(name);
                self.state().all.push(it.clone());
                it
            })
        };

        let (mut owners, mut grants) = (BTreeMap::<String, Owner>::new(), Vec::new());
        for run in saved.running {
            let manifest = Manifest::parse(manifest::FILE, run.manifest.as_bytes());
            let manifest = Arc::new(manifest.map_err(|invalid| damaged(&invalid.reason))?);
            let links: Option<_> = run.links.iter().map(|it| owners.get(it).copied()).collect();
            let links = links.filter(|_| !owners.contains_key(&manifest.name));
            let links = links.ok_or_else(|| damaged("the mods are out of order"))?;
            let (it, name) = (find(&manifest.name), manifest.name.clone());
            let package = Package { manifest, files: it.files().unwrap_or_default() };
            let mut record = it.record();
            (record.is_only_scanned, record.choices.is_disabled) = (false, false);
            record.package = Ok(package.clone());
            drop(record);
            let (owner, granted) = (self.open_empty_run(&mut s.scope(), &it, &package, links))
                .map_err(|error| error.context(format_args!("in mod '{name}'")))?;
            owners.insert(name, owner);
            grants.push(granted);
        }
        for idle in saved.idle {
            let it = find(&idle.name);
            let mut record = it.record();
            let owners_of =
                |names: Vec<String>| names.iter().map(|it| owners.get(it).copied()).collect();
            (record.choices.is_disabled, record.is_only_scanned) =
                (idle.is_disabled, idle.is_only_scanned);
            (record.reason, record.failed_with) =
                (idle.reason, idle.failed_with.and_then(owners_of));
        }
        let loaded = self.all().into_iter().filter(|it| !it.record().is_only_scanned);
        self.engine.saves().set_known_mods(loaded.map(|it| it.name()).collect::<Vec<_>>());
        Ok(grants)
    }

    fn open_empty_run(
        &self,
        s: &mut Scope<'_>,
        it: &Mod,
        package: &Package,
        links: Vec<Owner>,
    ) -> Result<(Owner, Owned<Table>)> {
        let (owner, globals) = self.open_run(s, it, package, links, |_, _, _| Ok(()))?;
        let copy = s.create_table()?;
        for_each_entry(s, globals, |s, name, value| s.raw_set(copy, name, value))?;
        Ok((owner, keep_unnamed(s, copy)?))
    }

    /// Completes the runs that [`prepare`](Self::prepare) has made.
    pub(in crate::engine) fn import(
        &self,
        s: &mut Scope<'_>,
        mods: SavedMods,
        grants: Grants,
        saved: &Import,
    ) -> Result<()> {
        let started = self.state().started.clone();
        for ((it, from), grants) in started.iter().zip(mods.running).zip(grants) {
            let s = &mut *s.scope();
            let mut run = it.record().run.clone().ok_or_else(|| damaged("a mod has stopped"))?;
            let earlier: BTreeSet<&String> = from.granted.iter().collect();
            for name in earlier.iter().filter(|name| run.granted.binary_search(name).is_err()) {
                if holds(s, &run.environment, name)? {
                    let (name, of) = (name.escape_debug(), it.name());
                    let message =
                        format!("mod '{of}' has '{name}', which this host does not give it");
                    return Err(Error::new(ErrorKind::Conversion, message));
                }
            }
            for name in run.granted.iter().filter(|name| !earlier.contains(name)) {
                if !holds(s, &run.environment, name)? {
                    let s = &mut *s.scope();
                    let value: Local = s.raw_get(&grants, name.as_str())?;
                    s.raw_set(&run.environment, name.as_str(), value)?;
                }
            }
            let exports = saved.value(s, from.exports)?;
            run.set_exports(s.keep(exports)?);
            it.record().run = Some(run);
        }
        Ok(())
    }
}

fn holds(s: &mut Scope<'_>, globals: &Owned<Table>, name: &str) -> Result<bool> {
    Ok(s.scope().raw_get::<Option<Local>>(globals, name)?.is_some())
}
