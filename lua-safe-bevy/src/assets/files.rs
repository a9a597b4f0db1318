//! The assets as a source of the engine's resources.
//!
//! `require` cannot wait, and assets load in the background. So where a thread may block, a file
//! that is not there yet is read at once through Bevy's reader, and is then loaded as an asset too,
//! for the watcher's sake. Elsewhere a script waits until the files that it names have loaded.

use super::{LuaScript, path_of};
use crate::lock;
use bevy_asset::io::{AssetReaderError, AssetSourceId};
use bevy_asset::{AssetId, AssetServer, AssetServerMode, Assets, AsyncReadExt, Handle};
use bevy_platform::collections::{HashMap, HashSet};
use lua_safe::engine::{Resource, Source};
use lua_safe::{Error, ErrorKind, Result};
use std::fmt;
use std::sync::{Arc, Mutex};

/// The engine's own limit for a resource.
const LARGEST_FILE: u64 = 64 << 20;
/// Scripts can ask for any number of names, so only this many are looked for again.
const MOST_MISSING: usize = 256;

#[derive(Clone)]
pub(crate) struct Files {
    server: AssetServer,
    is_in_background: bool,
    known: Arc<Mutex<Known>>,
}

#[derive(Default)]
struct Known {
    scripts: HashMap<String, LuaScript>,
    /// The text that each asset had when it was last looked at.
    copied: HashMap<AssetId<LuaScript>, Arc<[u8]>>,
    /// These keep the files that are in use loaded, and so watched.
    handles: HashMap<String, Handle<LuaScript>>,
    missing: HashSet<String>,
    has_news: bool,
}

impl Files {
    pub(crate) fn new(server: AssetServer, is_in_background: bool) -> Files {
        Files { server, is_in_background, known: Arc::default() }
    }

    /// Takes the texts of the assets that are new or have changed.
    pub(crate) fn update(&self, assets: &Assets<LuaScript>) {
        let known = &mut *lock(&self.known);
        for (id, script) in assets.iter() {
            if known.copied.get(&id).is_some_and(|text| Arc::ptr_eq(text, &script.text)) {
                continue;
            }
            known.copied.insert(id, script.text.clone());
            known.missing.remove(&script.name);
            let old = known.scripts.insert(script.name.clone(), script.clone());
            known.has_news |= old.is_none_or(|old| old.text != script.text);
            if self.is_in_background {
                for name in &script.requires {
                    self.hold(known, name);
                }
            }
        }
        if known.copied.len() > assets.len() {
            known.copied.retain(|id, _| assets.contains(*id));
        }
    }

    /// Whether a file has changed or appeared since the last call. While a file that one of them
    /// requires is on its way, the news waits.
    pub(crate) fn take_news(&self) -> bool {
        let known = &mut *lock(&self.known);
        let is_waiting = |known: &Known| known.handles.keys().any(|it| self.is_loading(known, it));
        known.has_news && !is_waiting(known) && std::mem::take(&mut known.has_news)
    }

    /// Has the files compared with the running code again.
    pub(crate) fn set_news(&self) {
        lock(&self.known).has_news = true;
    }

    /// Bevy's watcher tells only of the files that have a handle, and a missing one can have none
    /// without an error in the log.
    pub(crate) fn look_for_missing(&self) {
        let missing: Vec<String> = lock(&self.known).missing.iter().cloned().collect();
        if missing.iter().filter(|name| matches!(self.find(name), Ok(Some(_)))).count() > 0 {
            self.set_news();
        }
    }

    /// Whether the file can run: it and all that it requires have loaded, or have failed to.
    pub(crate) fn is_ready(&self, name: &str) -> bool {
        if !self.is_in_background {
            return true;
        }
        let known = &mut *lock(&self.known);
        let (mut open, mut met) = (vec![name.to_owned()], HashSet::new());
        while let Some(name) = open.pop() {
            self.hold(known, &name);
            if self.is_loading(known, &name) {
                return false;
            }
            let requires = known.scripts.get(&name).into_iter().flat_map(|it| &it.requires);
            open.extend(requires.filter(|name| met.insert((*name).clone())).cloned());
        }
        true
    }

    fn is_loading(&self, known: &Known, name: &str) -> bool {
        let has_not_failed = |it: &Handle<LuaScript>| {
            self.server.get_load_state(it).is_some_and(|state| !state.is_failed())
        };
        !known.scripts.contains_key(name) && known.handles.get(name).is_some_and(has_not_failed)
    }

    /// Has Bevy load the file, unless it is a script that is in none.
    fn hold(&self, known: &mut Known, name: &str) {
        if !known.handles.contains_key(name) {
            let path = known.scripts.get(name).map_or(Some(path_of(name)), |it| it.path.clone());
            known.handles.extend(path.map(|path| (name.to_owned(), self.server.load(path))));
        }
    }

    fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let fail = |cause: &dyn fmt::Display| {
            Error::new(ErrorKind::Io, format!("cannot read the asset '{name}': {cause}"))
        };
        let source = self.server.get_source(AssetSourceId::Default).map_err(|it| fail(&it))?;
        let reader = match self.server.mode() {
            AssetServerMode::Unprocessed => source.reader(),
            AssetServerMode::Processed => source.processed_reader().map_err(|it| fail(&it))?,
        };
        let mut bytes = Vec::new();
        let outcome = bevy_platform::future::block_on(async {
            let file = reader.read(name.as_ref()).await?;
            file.take(LARGEST_FILE + 1).read_to_end(&mut bytes).await?;
            Ok::<(), AssetReaderError>(())
        });
        match outcome {
            Err(AssetReaderError::NotFound(_)) => Ok(None),
            Err(cause) => Err(fail(&cause)),
            Ok(()) if bytes.len() as u64 > LARGEST_FILE => Err(fail(&"it is larger than 64 MiB")),
            Ok(()) => Ok(Some(bytes)),
        }
    }
}

impl Source for Files {
    fn find(&self, name: &str) -> Result<Option<Resource>> {
        let known = &mut *lock(&self.known);
        if !known.scripts.contains_key(name) {
            if self.is_in_background {
                return Ok(None);
            }
            match (self.read(name)?, name.ends_with(".lua")) {
                (bytes, false) => return Ok(bytes.map(Resource::bytes)),
                (None, true) => {
                    if known.missing.len() < MOST_MISSING {
                        known.missing.insert(name.to_owned());
                    }
                    return Ok(None);
                }
                (Some(text), true) => {
                    let script =
                        LuaScript { path: Some(path_of(name)), ..LuaScript::new(name, text) };
                    known.scripts.insert(name.to_owned(), script);
                    known.missing.remove(name);
                }
            }
        }
        self.hold(known, name);
        Ok(Some(Resource::bytes(known.scripts[name].text.clone())))
    }
}

impl fmt::Display for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_in_background {
            "the assets that have loaded"
        } else {
            "the assets"
        })
    }
}
