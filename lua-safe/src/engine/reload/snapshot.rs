//! The reloader in a snapshot as bytes. `records_snapshot.lua` does the work.

use super::files::KnownFiles;
use super::program::{self, EngineParts, Program, records};
use crate::engine::util::lock;
use crate::persist::{Export, Import, Part};
use crate::{Error, ErrorKind, Local, Result, Scope};
use std::sync::Mutex;

/// A snapshot is read also where only one of the two states can reload.
pub(super) const PART: &str = "reload?";

/// Goes up when the records change their form. Older ones are then left out, as if there were none.
const VERSION: u8 = 1;

pub(super) struct Records(pub(super) Option<EngineParts>);

impl Part for Records {
    fn export(&self, s: &mut Scope<'_>, out: &mut Export) -> Result<Vec<u8>> {
        // Scripts see nothing of the records, and peers need not agree in them.
        let Some(program) = Program::find(s).filter(|_| !out.is_for_checksum()) else {
            return Ok(Vec::new());
        };
        let s = &mut *s.scope();
        let root: Local = program.call(s, ("records_snapshot", "export"), (records(s),))?;
        let number = out.value(s, "(what a file's top level has made)", root)?;
        Ok([&[VERSION][..], &number.to_le_bytes()].concat())
    }

    fn import(&self, s: &mut Scope<'_>, data: &[u8], saved: &mut Import) -> Result<()> {
        let (program, s) = (Program::of(s, self.0.as_ref())?, &mut *s.scope());
        let root = match *data {
            [VERSION, a, b, c, d] => Some(saved.value(s, u32::from_le_bytes([a, b, c, d]))?),
            _ => None,
        };
        if root.is_none() {
            log::warn!(
                "the snapshot has no records for reloading, so its files cannot be reloaded"
            );
        }
        lock(&s.rollback_singleton::<program::Loaded>()).environments.clear();
        let files = s.singleton::<Mutex<KnownFiles>>();
        lock(&files).upcoming = None;
        lock(&files).snapshots_read += 1;
        let imported = program.call(s, ("records_snapshot", "import"), root);
        imported.map_err(|error: Error| match error.kind() {
            ErrorKind::Runtime => Error::new(ErrorKind::Conversion, error.message_bytes()),
            _ => error,
        })
    }
}
