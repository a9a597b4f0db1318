//! `GetFile`, with which scripts read a resource.

use super::list::Installed;
use crate::api::Function;
use crate::engine::values::VectorBuffer;
use crate::{Local, Result, Scope, Table};
use std::sync::Arc;

pub(super) fn install(
    s: &mut Scope<'_>,
    environment: Local<'_, Table>,
    installed: Arc<Installed>,
) -> Result<()> {
    s.register_in(environment, "GetFile", move |s: &mut Scope, name: &str| {
        let bytes = installed.list_for(s, name)?.read(s, name)?;
        Ok(VectorBuffer::from(bytes).read_only())
    })?;
    s.describe(|api| {
        let mut signature = api.signature(&|_: &str| VectorBuffer::new());
        signature.name_parameters(&["name"]);
        let doc = "A resource's bytes, to read. A missing one is an error.";
        api.add_function(Function::new("GetFile", signature).doc(doc));
    });
    Ok(())
}
