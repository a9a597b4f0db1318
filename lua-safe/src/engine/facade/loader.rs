//! Connects [`Mods`] to the engine that it installs.

use super::engine::Engine;
use crate::engine::mods::{Installer, Mods};
use crate::engine::saves::Saves;
use crate::engine::sink::ErrorSink;
use crate::{Owned, Result, Scope, Table};
use std::sync::Arc;

impl Engine {
    /// The mods: loading a folder of them, their limits, and disabling and reloading them.
    pub fn mods(&self) -> Mods {
        Mods::new(Arc::new(self.clone()), self.0.mods.clone())
    }
}

impl Installer for Engine {
    fn install(&self, s: &mut Scope<'_>, environment: &Owned<Table>) -> Result<()> {
        Engine::install(self, s, environment)
    }

    fn uninstall(&self, s: &mut Scope<'_>, environment: &Owned<Table>) -> Result<()> {
        Engine::uninstall(self, s, environment)
    }

    fn sink(&self) -> &ErrorSink {
        Engine::sink(self)
    }

    fn saves(&self) -> &Saves {
        Engine::saves(self)
    }
}
