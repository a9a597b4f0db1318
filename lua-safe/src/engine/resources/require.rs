//! `require` from the resources.

use super::list::{Installed, Resources};
use super::name;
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
    let alias: Local<Function> =
        s.eval(Chunk::new(include_str!("require.lua")).name("[engine require]").without_lines())?;
    let held = (resources.clone(), Arc::clone(installed));
    let searcher =
        s.create_function_with((environment, alias), move |s: &mut Scope, asked: &[u8]| {
            let (resources, _installed) = &held;
            search(resources, s, asked)
        })?;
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

/// Answers with a loader, or with where it has looked.
fn search(resources: &Resources, s: &mut Scope<'_>, asked: &[u8]) -> Result<Reply> {
    let module = match str::from_utf8(asked).map_or(Err("it is not UTF-8"), name::of_module) {
        Ok(module) => module,
        Err(reason) => return s.reply(format!("\n\tno resource can have this name: {reason}")),
    };
    let environment: Local<Table> = s.captured(0)?;
    let stem = module.replace('.', "/");
    let candidates = [format!("{stem}.lua"), format!("{stem}/init.lua")];
    for candidate in &candidates {
        let Some(found) = resources.search.find(s, candidate)? else { continue };
        if module.as_bytes() != asked {
            let alias: Local<Function> = s.captured(1)?;
            let loader: Local<Function> = s.call(alias, module)?;
            s.set_environment(loader, environment)?;
            return s.reply(loader);
        }
        let file = resources.search.resource(candidate)?.read(s, found)?;
        let loader = resources.compile(s, environment, file, Some(&module))?;
        return s.reply(loader);
    }
    let mut misses = String::new();
    for candidate in &candidates {
        misses += &resources.search.misses(s, candidate)?;
    }
    s.reply(misses)
}
