//! Gives an environment `require` and `GetFile`.

use super::list::{Installed, Resources};
use super::{get_file, require};
use crate::engine::values::add_codecs;
use crate::{Handle, Result, Scope, Table};

impl Resources {
    /// Gives `environment`, which is the globals or a mod's, `GetFile` and a `require` that looks
    /// in these sources, before `package.path`. A mod's `require` also sees what is installed in the globals.
    ///
    /// If the environment has resources already, as a mod has those of its engine, these come before
    /// them: for `require`, `GetFile` and `CreateScriptObject`. They also share their reloader.
    /// Installing the same list again leaves it where it is.
    pub fn install(&self, s: &mut Scope<'_>, environment: impl Handle<Kind = Table>) -> Result<()> {
        let s = &mut *s.scope();
        let environment = s.read(environment)?;
        add_codecs(s)?;
        let installed = Installed::find(s, environment)?;
        let installed = installed.map_or_else(|| Installed::add(s, environment), Ok)?;
        if !installed.lists().all.iter().any(|it| it.is_same_list(self)) {
            require::install(self, s, environment, &installed)?;
            installed.lists().all.push(self.clone());
        }
        get_file::install(s, environment, installed)
    }
}
