//! Mods: environments of their own, their files, and uninstalling them.

mod files;
mod isolation;
mod uninstall;

use lua_safe::engine::Engine;
use lua_safe::{Local, Owned, Result, Scope, Table};

fn add_mod(s: &mut Scope<'_>, engine: &Engine, name: &str) -> Result<Owned<Table>> {
    let s = &mut *s.scope();
    let environment = s.create_environment()?;
    engine.install(s, environment)?;
    for shared in ["say", "player"] {
        let value: Local = s.global(shared)?;
        s.set(environment, shared, value)?;
    }
    s.set(environment, "name", name)?;
    s.keep(environment)
}
