//! What the code of `#[export]` calls.

use crate::callback::{Argument, Returns};
use crate::{Result, Scope};

/// Compiles only if a script can pass a `T`.
pub fn is_argument<T: Argument<Marker>, Marker>() {}

/// Compiles only if a callback can return a `T`.
pub fn is_result<T: Returns>() {}

/// Makes the table of a module, unless it is there.
pub fn register_module(s: &mut Scope<'_>, path: &str, doc: &str) -> Result<()> {
    let mut s = s.scope();
    let globals = s.globals()?;
    s.ensure_table(globals, path)?;
    s.describe(|api| api.add_module(path, doc));
    Ok(())
}
