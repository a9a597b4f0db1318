//! The engine in a snapshot as bytes.
//!
//! A snapshot has to open in a later release, and an edited one may do no more than scripts can. So
//! it holds none of the engine's private code or tables. Each part *exports* a plain description of
//! its state, and *imports* one by its ordinary means, in a file with `snapshot` in its name. The
//! functions that scripts can reach are found by name. `docs/snapshot-format.md` lists both.

use crate::engine::frame::Frames;
use crate::engine::handlers::Dispatcher;
use crate::engine::mods::{Grants, Mods, SavedMods};
use crate::engine::saves::Saves;
use crate::engine::sink::ErrorSink;
use crate::engine::util::lock;
use crate::engine::values::{VectorBuffer, damaged};
use crate::persist::{Export, Import, Part, SavedMod};
use crate::{Error, ErrorKind, Local, Result, Scope, Table};
use std::sync::{Arc, Mutex};

pub(super) fn load(s: &mut Scope<'_>, dispatcher: &Dispatcher) -> Result<()> {
    dispatcher.load(s, "snapshots", include_str!("snapshots.lua"))
}

/// The parts of the engine that a snapshot describes, but for the scheduler, which does so itself.
pub(super) struct Parts {
    pub(super) dispatcher: Dispatcher,
    pub(super) sink: ErrorSink,
    pub(super) frames: Arc<Frames>,
    pub(super) saves: Saves,
    pub(super) mods: Mods,
    /// While a snapshot is read.
    pub(super) grants: Mutex<Grants>,
}

/// The engine's bytes.
struct Description {
    /// The number of the value that describes the Lua modules.
    modules: u32,
    built_up: f64,
    mods: SavedMods,
}

impl Description {
    fn read(data: &[u8]) -> Result<Description> {
        VectorBuffer::read_description(data, |data| {
            let (modules, built_up) = (data.read()?, data.read()?);
            Ok(Description { modules, built_up, mods: SavedMods::read(data)? })
        })
    }
}

impl Part for Parts {
    fn export(&self, s: &mut Scope<'_>, out: &mut Export) -> Result<Vec<u8>> {
        let s = &mut *s.scope();
        let (modules, metatables): (Local<Table>, Local<Table>) =
            self.dispatcher.call(s, ("snapshots", "export"), ())?;
        for index in (1..s.len(metatables)?).step_by(2) {
            let s = &mut *s.scope();
            let metatable: Local<Table> = s.raw_get(metatables, index)?;
            let description: Local = s.raw_get(metatables, index + 1)?;
            out.describe_metatable(s, metatable, description)?;
        }
        let mut data = VectorBuffer::for_description();
        data.write(&out.value(s, "engine", modules)?)?;
        data.write(&self.frames.built_up())?;
        self.mods.export(s, out, &mut data)?;
        Ok(data.into_bytes())
    }

    fn write_object(&self, s: &mut Scope<'_>, object: Local<'_>) -> Result<Option<Vec<u8>>> {
        self.saves.write_id(s, object)
    }

    fn prepare(&self, s: &mut Scope<'_>, data: &[u8], _: &[SavedMod]) -> Result<()> {
        let Description { mods, .. } = Description::read(data)?;
        self.dispatcher.call::<()>(&mut s.scope(), ("snapshots", "abandon"), ())?;
        let grants = self.mods.prepare(s, mods)?;
        *lock(&self.grants) = grants;
        Ok(())
    }

    fn read_object<'s>(&self, s: &mut Scope<'s>, _: &str, data: &[u8]) -> Result<Local<'s>> {
        self.saves.read_id(s, data)
    }

    fn import(&self, s: &mut Scope<'_>, data: &[u8], saved: &mut Import) -> Result<()> {
        let (s, Description { modules, built_up, mods }) =
            (&mut *s.scope(), Description::read(data)?);
        let grants = std::mem::take(&mut *lock(&self.grants));
        self.mods.import(s, mods, grants, saved)?;
        let arguments = (saved.value(s, modules)?, saved.described(s)?);
        let imported = self.dispatcher.call::<()>(s, ("snapshots", "import"), arguments);
        imported.map_err(|error| match error.kind() {
            ErrorKind::Runtime => Error::new(ErrorKind::Conversion, error.message_bytes()),
            _ => error,
        })?;
        if !(0.0..f64::INFINITY).contains(&built_up) {
            return Err(damaged("the rest of a fixed step is no time"));
        }
        self.frames.set_built_up(built_up);
        self.sink.reset();
        Ok(())
    }
}
