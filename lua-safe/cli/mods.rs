//! `--mods`: loads a folder of mods into the engine.

use crate::options::Options;
use crate::report::Report;
use lua_safe::engine::Engine;
use lua_safe::{Budget, Result, Scope};
use std::path::Path;
use std::time::Duration;

/// The library's default, which a short `--time-limit` lowers.
const TIME_LIMIT: Duration = Duration::from_secs(1);

/// Sets what each mod gets, and may use.
pub fn set_up(
    s: &mut Scope<'_>,
    engine: &Engine,
    options: &Options,
    report: &Report,
) -> Result<()> {
    let (mods, sources) = (engine.mods(), report.clone());
    mods.set_api(move |_, it, _| {
        sources.sources().allow_folder(it.path());
        Ok(())
    });
    // One mod must not be able to use up the frame of all.
    let share = options.time_limit.map_or(TIME_LIMIT, |frame| TIME_LIMIT.min(frame / 2));
    mods.set_budget(s, Budget::Time(options.mod_time_limit.unwrap_or(share)))?;
    options.mod_memory_limit.map_or(Ok(()), |bytes| mods.set_memory_limit(s, bytes))
}

/// Gives the script what each mod's `init.lua` has returned, as `mods.NAME`.
pub fn load(s: &mut Scope<'_>, engine: &Engine, folder: &Path) -> Result<()> {
    let mods = engine.mods();
    mods.load(s, folder)?;

    let exports = s.create_table()?;
    for it in mods.list().iter().filter(|it| it.is_running()) {
        s.set(exports, it.name(), it.exports())?;
    }
    s.set_global("mods", exports)
}
