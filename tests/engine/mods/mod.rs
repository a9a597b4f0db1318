//! Mods: environments of their own, their files, and uninstalling them.

mod added;
mod blame;
mod files;
mod isolation;
mod ownership;
mod reach;
mod uninstall;

use lua_safe::engine::Engine;
use lua_safe::{Local, Owned, Result, Scope, Table};

fn add_mod(s: &mut Scope<'_>, engine: &Engine, name: &str) -> Result<Owned<Table>> {
    let s = &mut *s.scope();
    let environment = s.create_environment()?;
    engine.install(s, environment)?;
    let owner = s.owner_of_environment(environment)?.expect("an environment has an owner");
    s.set_owner_name(owner, name)?;
    for shared in ["say", "player", "api"] {
        let value: Local = s.global(shared)?;
        s.set(environment, shared, value)?;
    }
    s.set(environment, "name", name)?;
    s.keep(environment)
}
