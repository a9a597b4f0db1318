//! `require` from the resources.

use super::list::{Installed, Resources};
use super::name;
use crate::engine::util::weak_table;
use crate::{Chunk, Error, ErrorKind, Function, Local, Reply, Result, Scope, Table};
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
    let script = Chunk::new(include_str!("require.lua")).name("[engine require]").without_lines();
    let (script, runs) = (s.compile(script)?, weak_table(s, "k")?);
    let alias: Local<Function> = s.call(script, &runs)?;
    let held = (resources.clone(), Arc::clone(installed));
    let searcher = s.create_function_with(
        (environment, alias),
        move |s: &mut Scope, asked: &[u8], requirer: Option<Local<Table>>| {
            let (resources, _installed) = &held;
            search(resources, s, asked, requirer)
        },
    )?;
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

/// Answers with a loader, or with where it has looked. `requirer` is the environment of a mod whose
/// `require` is asking the host's searcher.
fn search(
    resources: &Resources,
    s: &mut Scope<'_>,
    asked: &[u8],
    requirer: Option<Local<'_, Table>>,
) -> Result<Reply> {
    let module = str::from_utf8(asked).map_err(|_| "it is not UTF-8");
    let (module, stem) = match module.and_then(|it| Ok((it, name::of_module(it)?))) {
        Ok(names) => names,
        Err(reason) => return s.reply(format!("\n\tno resource can have this name: {reason}")),
    };
    let (environment, alias): (Local<Table>, Local<Function>) = (s.captured(0)?, s.captured(1)?);
    let candidates = [format!("{stem}.lua"), format!("{}/init.lua", stem.trim_end_matches('/'))];
    for candidate in &candidates {
        let Some(found) = resources.search.find(s, candidate)? else { continue };
        let arguments = (requirer.unwrap_or(environment), stem.as_str(), module);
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
