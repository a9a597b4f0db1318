//! What the code of `#[export]` calls.

use crate::callback::{Argument, Returns};
use crate::recording::Item;
use crate::{Handle, Result, Scope, Table};

/// Compiles only if a script can pass a `T`.
pub fn is_argument<T: Argument<Marker>, Marker>() {}

/// Compiles only if a callback can return a `T`.
pub fn is_result<T: Returns>() {}

/// Makes the table of a module, unless it is there.
pub fn register_module(
    s: &mut Scope<'_>,
    table: impl Handle<Kind = Table>,
    path: &str,
    doc: &str,
) -> Result<()> {
    s.scope().ensure_table(table, path)?;
    s.record(table, Item::Module { name: path.to_owned(), doc: doc.to_owned() })
}

/// Documents what has just been registered in `table`.
pub fn document(
    s: &mut Scope<'_>,
    table: impl Handle<Kind = Table>,
    name: &str,
    doc: &str,
    parameters: &[&str],
) -> Result<()> {
    s.document_last(table, name, doc, parameters)
}
