//! `GetFile`, with which scripts read a resource.

use super::Resources;
use crate::engine::VectorBuffer;
use crate::{Local, Result, Scope, Table};

pub(super) fn install(
    resources: &Resources,
    s: &mut Scope<'_>,
    environment: Local<'_, Table>,
) -> Result<()> {
    let resources = resources.clone();
    s.register_in(environment, "GetFile", move |s: &mut Scope, name: &str| {
        resources.read(s, name).map(|bytes| VectorBuffer::from(bytes).read_only())
    })?;
    let globals = s.globals()?;
    if s.raw_equal(environment, globals)? {
        s.document(
            "GetFile",
            "A resource's bytes, to read. A missing one is an error.",
            &["name"],
        )?;
    }
    Ok(())
}
