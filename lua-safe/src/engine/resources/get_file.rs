//! `GetFile`, with which scripts read a resource.

use super::list::Installed;
use crate::api::Function;
use crate::engine::values::VectorBuffer;
use crate::{ErrorKind, Local, Result, Scope, Table};
use std::sync::Arc;

pub(super) fn install(
    s: &mut Scope<'_>,
    environment: Local<'_, Table>,
    installed: Arc<Installed>,
) -> Result<()> {
    s.register_in(environment, "GetFile", move |s: &mut Scope, name: &str| {
        Ok(VectorBuffer::from(read(s, &installed, name)?).read_only())
    })?;
    s.describe(|api| {
        let mut signature = api.signature(&|_: &str| VectorBuffer::new());
        signature.name_parameters(&["name"]);
        let doc = "A resource's bytes, to read. A missing one is an error.";
        api.add_function(Function::new("GetFile", signature).doc(doc));
    });
    Ok(())
}

/// What a top level reads, or fails to find, is one of its inputs, so the tracker is told.
fn read(s: &mut Scope<'_>, installed: &Installed, name: &str) -> Result<Vec<u8>> {
    let (s, lists) = (&mut *s.scope(), installed.lists().all.clone());
    let list = installed.list_for(s, name)?;
    let origin = list.search.resource(name)?;
    let file = origin.load(s);
    if file.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Io)
        && let Some(tracker) = list.tracker().or_else(|| lists.first()?.tracker())
        && tracker.is_recording(s)?
        && let Some(environment) = installed.environment(s)?
    {
        for other in lists.iter().rev().take_while(|it| file.is_err() || !it.is_same_list(&list)) {
            tracker.miss(other.search.resource(name)?);
        }
        tracker.track_data(s, environment, &origin, file.as_ref().ok())?;
    }
    Ok(file?.contents.bytes)
}
