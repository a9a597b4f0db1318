//! Where `require` finds modules.

use crate::{
    Callback, Chunk, Error, ErrorKind, Function, Handle, Local, Reply, Result, Scope, Table,
};
use std::path::{Component, MAIN_SEPARATOR_STR, Path};

/// A source of modules that the host provides, in which `require` looks.
///
/// ```
/// use lua_safe::{Chunk, Lua, ModuleSource, Result};
///
/// struct BuiltIn;
///
/// impl ModuleSource for BuiltIn {
///     fn find(&self, name: &str, tried: &mut Vec<String>) -> Result<Option<Chunk<'static>>> {
///         tried.push(format!("no built-in module '{name}'"));
///         Ok((name == "units").then(|| Chunk::new("return { km = 1000 }").name("units.lua")))
///     }
/// }
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// s.add_module_source(BuiltIn)?;
/// assert_eq!(s.eval::<u32>("return require('units').km")?, 1000);
/// # Ok::<(), lua_safe::Error>(())
/// ```
pub trait ModuleSource: Send + 'static {
    /// Gives the module `name`, as the script spelled it. If it is not here, adds to `tried` a line
    /// for each place that was looked at, and gives `None`.
    fn find(&self, name: &str, tried: &mut Vec<String>) -> Result<Option<Chunk<'static>>>;
}

/// Modules in files, by a list of templates in the form of `package.path`: `"mods/?.lua;lib/?/init.lua"`.
///
/// Scripts cannot change the list, and no module name leads out of the folders that it names.
#[derive(Clone, Debug)]
pub struct SearchPath(String);

impl SearchPath {
    /// `templates` are separated by `;`. In each, `?` stands for the module's name, with dots as
    /// separators.
    pub fn new(templates: impl Into<String>) -> SearchPath {
        SearchPath(templates.into())
    }
}

/// No file system takes a longer path.
const LONGEST_NAME: usize = 4096;
const SEPARATORS: [char; 3] = ['.', '/', '\\'];

impl ModuleSource for SearchPath {
    fn find(&self, name: &str, tried: &mut Vec<String>) -> Result<Option<Chunk<'static>>> {
        let is_plain = |part: &str| {
            !part.contains([':', '\0'])
                && matches!(Path::new(part).components().next(), Some(Component::Normal(_)))
        };
        // As in stock Lua, separators at the start or in a row count for nothing. One at the end stays.
        let mut parts: Vec<&str> = name.split(SEPARATORS).filter(|part| !part.is_empty()).collect();
        if parts.is_empty() || !parts.iter().all(|part| is_plain(part)) {
            tried.push("the name is not a relative path".to_owned());
            return Ok(None);
        }
        parts.extend(name.ends_with(SEPARATORS).then_some(""));
        Ok(search(&self.0, &parts.join(MAIN_SEPARATOR_STR), tried))
    }
}

fn search(templates: &str, relative: &str, tried: &mut Vec<String>) -> Option<Chunk<'static>> {
    for template in templates.split(';').filter(|template| !template.is_empty()) {
        let path = template.replace('?', relative);
        if std::fs::metadata(&path).is_ok_and(|found| !found.is_dir()) {
            return Some(Chunk::file(path));
        }
        tried.push(format!("no file '{path}'"));
    }
    None
}

/// Answers as an entry of `package.loaders` does: with a function, or with where it has looked.
fn load(
    s: &mut Scope<'_>,
    name: &[u8],
    environment: Option<Local<'_, Table>>,
    find: impl FnOnce(&str, &mut Vec<String>) -> Result<Option<Chunk<'static>>>,
) -> Result<Reply> {
    let Some(name) = str::from_utf8(name).ok().filter(|name| name.len() <= LONGEST_NAME) else {
        return s.reply(format!("\n\tthe name is not UTF-8 of at most {LONGEST_NAME} bytes"));
    };
    let mut tried = Vec::new();
    let found = find(name, &mut tried)?;
    s.charge(500 * (tried.len() + 1))?;
    let Some(chunk) = found else {
        return s.reply(tried.iter().flat_map(|place| ["\n\t", place]).collect::<String>());
    };
    let function = s.compile(chunk).map_err(|error| match error.kind() {
        ErrorKind::Syntax | ErrorKind::Io => {
            error.introduced(format_args!("error loading module '{name}':\n\t"))
        }
        _ => error,
    })?;
    if let Some(environment) = environment {
        s.set_environment(function, environment)?;
    }
    s.reply(function)
}

/// Lets `require` look in `package.path`, which a trusted script may change.
pub(crate) fn install_package_path(s: &mut Scope<'_>) -> Result<()> {
    let package = s.package()?;
    let searcher = s.create_function_with(package, |s: &mut Scope, name: &[u8]| {
        let package: Local<Table> = s.captured(0)?;
        let templates: &str = s.get(package, "path").map_err(|error| error.at(".package"))?;
        load(s, name, None, |name, tried| {
            Ok(search(templates, &name.replace('.', MAIN_SEPARATOR_STR), tried))
        })
    })?;
    #[cfg(feature = "snapshot")]
    s.name_value("package.path", searcher)?;
    s.add_searcher(searcher)
}

/// # Modules
impl<'s> Scope<'s> {
    /// The `package` table, also if a script has replaced the global.
    pub(crate) fn package(&mut self) -> Result<Local<'s, Table>> {
        self.escape(|s| {
            let registry = s.registry()?;
            s.get_path(registry, "_LOADED.package")
                .map_err(|error: Error| error.about("a script has removed the package library"))
        })
    }

    fn add_searcher(&mut self, searcher: Local<'_, Function>) -> Result<()> {
        let mut s = self.scope();
        let package = s.package()?;
        let loaders: Local<Table> = s.raw_get(package, "loaders")?;
        s.append(loaders, searcher)
    }

    /// Lets `require` look in `source`, after `package.preload` and the places added before.
    pub fn add_module_source(&mut self, source: impl ModuleSource) -> Result<()> {
        let mut s = self.scope();
        let searcher = s.create_function(move |s: &mut Scope, name: &[u8]| {
            load(s, name, None, |name, tried| source.find(name, tried))
        })?;
        #[cfg(feature = "snapshot")]
        s.name_source(None, searcher)?;
        s.add_searcher(searcher)
    }

    /// Lets the `require` of one [mod's environment](Self::create_environment) look in `source`.
    pub fn add_module_source_in(
        &mut self,
        environment: impl Handle<Kind = Table>,
        source: impl ModuleSource,
    ) -> Result<()> {
        let mut s = self.scope();
        let environment: Local<Table> = s.read(environment)?;
        let searcher = s.create_function_with(environment, move |s: &mut Scope, name: &[u8]| {
            let environment = s.captured(0)?;
            load(s, name, Some(environment), |name, tried| source.find(name, tried))
        })?;
        #[cfg(feature = "snapshot")]
        s.name_source(Some(environment), searcher)?;
        let loaders: Local<Table> = s.get_path(environment, "package.loaders")?;
        s.append(loaders, searcher)
    }

    /// Makes a module of what `open` returns. It is called the first time that a script requires
    /// `name`.
    pub fn preload<Sig>(&mut self, name: &str, open: impl Callback<Sig>) -> Result<()> {
        let mut s = self.scope();
        #[cfg(feature = "snapshot")]
        let open = s.create_opener(name, open)?;
        #[cfg(not(feature = "snapshot"))]
        let open = s.create_function(open)?;
        let package = s.package()?;
        let preload: Local<Table> = s.raw_get(package, "preload")?;
        s.set(preload, name, open)
    }
}
