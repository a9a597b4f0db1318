//! Whose a function is, whom code acts for, and what each owner may use.

mod budgets;
mod closing;
mod generated;
mod rules;

use lua_safe::{Chunk, Local, Owner, Result, Scope, Table};

/// Gives the globals `who`, `plain`, `as_owner`, and a table `api` that every mod gets too.
fn prepare(s: &mut Scope<'_>) -> Result<()> {
    s.register("who", |s: &mut Scope| s.acting_owner())?;
    s.register("plain", |s: &mut Scope| {
        let found = s.plain_environment()?;
        s.reply(found)
    })?;
    let as_owner = s.create_pcall_as(drop)?;
    s.set_global("as_owner", as_owner)?;
    s.run("api = { who = who }")
}

#[derive(Clone, Copy)]
struct Mod<'s> {
    environment: Local<'s, Table>,
    owner: Owner,
}

impl<'s> Mod<'s> {
    fn new(s: &mut Scope<'s>, name: &str, source: &str) -> Result<Mod<'s>> {
        let environment = s.create_environment()?;
        let owner = s.owner_of_environment(environment)?.expect("an owner");
        s.set_owner_name(owner, name)?;
        let api: Local = s.global("api")?;
        s.set(environment, "api", api)?;
        s.run(Chunk::new(source).name(name).environment(environment))?;
        Ok(Mod { environment, owner })
    }
}
