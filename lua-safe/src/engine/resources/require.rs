//! `require` from the resources.

use super::list::{Installed, Resources};
use super::name;
use crate::engine::util::{lock, numbered, weak_table};
use crate::{Chunk, Error, ErrorKind, Function, Local, Owned, Reply, Result, Scope, Table};
use std::sync::Arc;

/// Adds an entry to `package.loaders` of `environment`.
pub(super) fn install(
    resources: &Resources,
    s: &mut Scope<'_>,
    environment: Local<'_, Table>,
    installed: &Arc<Installed>,
) -> Result<()> {
    let loaders: Option<Local<Table>> = s.get_path(environment, "package.loaders")?;
    let loaders = loaders.ok_or_else(|| {
        Error::new(
            ErrorKind::Misuse,
            "the environment has no 'package.loaders' to add resources to",
        )
    })?;
    let (alias, runs) = (alias(s)?, weak_table(s, "k")?);
    let held = (resources.clone(), alias, Arc::clone(installed));
    let searcher = s.create_function_with(
        (environment, &runs),
        move |s: &mut Scope, asked: &[u8], requirer: Option<Local<Table>>| {
            let (resources, alias, _installed) = &held;
            search(resources, alias, s, asked, requirer)
        },
    )?;
    let name = format!("resources {}", installed.lists().all.len() + 1);
    match s.owner_of_environment(environment)? {
        Some(owner) => s.naming_for(owner, |s| s.name_value(&name, searcher))?,
        None => s.name_value_in(environment, &numbered(s, "resources of a table"), searcher)?,
    }
    // Among the globals it comes right after `package.preload`. If `package.path` found the file
    // first, that would have no real path and could not be reloaded.
    let (globals, count) = (s.globals()?, s.len(loaders)?);
    let position = if s.raw_equal(environment, globals)? { count.min(1) + 1 } else { count + 1 };
    let position = (*installed.lists().first_searcher.get_or_insert(position)).min(count + 1);
    for index in (position..=count).rev() {
        let later: Local = s.raw_get(loaders, index)?;
        s.raw_set(loaders, index + 1, later)?;
    }
    s.raw_set(loaders, position, searcher)
}

/// The function of `require.lua`, which all searchers of a state share.
fn alias(s: &mut Scope<'_>) -> Result<Owned<Function>> {
    #[derive(Clone, Default)]
    struct Alias(Option<Owned<Function>>);
    let shared = s.rollback_singleton::<Alias>();
    if let Some(alias) = lock(&shared).0.clone() {
        return Ok(alias);
    }
    let script = Chunk::new(include_str!("require.lua")).name("[engine require]").without_lines();
    let alias: Owned<Function> = s.eval(script)?;
    alias.set_outside_game();
    Ok(lock(&shared).0.insert(alias).clone())
}

/// Answers with a loader, or with where it has looked. `requirer` is the environment of a mod whose
/// `require` is asking the host's searcher.
fn search(
    resources: &Resources,
    alias: &Owned<Function>,
    s: &mut Scope<'_>,
    asked: &[u8],
    requirer: Option<Local<'_, Table>>,
) -> Result<Reply> {
    let module = str::from_utf8(asked).map_err(|_| "it is not UTF-8");
    let (module, stem) = match module.and_then(|it| Ok((it, name::of_module(it)?))) {
        Ok(names) => names,
        Err(reason) => return s.reply(format!("\n\tno resource can have this name: {reason}")),
    };
    let (environment, runs): (Local<Table>, Local) = (s.captured(0)?, s.captured(1)?);
    let candidates = name::module_files(&stem);
    for candidate in &candidates {
        let Some(found) = resources.search.find(s, candidate)? else {
            if let Some(tracker) = resources.tracker_in(s, environment)? {
                tracker.miss(resources.search.resource(candidate)?);
            }
            continue;
        };
        let arguments = (runs, requirer.unwrap_or(environment), stem.as_str(), module);
        if let Some(loader) = s.call::<Option<Local<Function>>>(alias, arguments)? {
            s.set_environment(loader, environment)?;
            return s.reply(loader);
        }
        let file = resources.search.resource(candidate)?.read(s, found)?;
        let loader = resources.compile(s, environment, file, Some(module))?;
        return s.reply(loader);
    }
    let mut misses = String::new();
    for candidate in &candidates {
        misses += &resources.search.misses(s, candidate)?;
    }
    s.reply(misses)
}
