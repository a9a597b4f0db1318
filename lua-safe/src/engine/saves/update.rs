//! Makes the reading of an update all or nothing, without a copy of the heap: see `update_undo.lua`.

use super::state::{Saves, without_limits};
use crate::engine::sink::Failure;
use crate::{Local, Result, Scope, Table};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Runs `read`, and takes back what it has done if it fails. Otherwise gives `end_gone` the list of
/// the objects that have to end, if there are any.
pub(super) fn all_or_nothing<R>(
    saves: &Saves,
    s: &mut Scope<'_>,
    read: impl FnOnce(&mut Scope<'_>) -> Result<R>,
    end_gone: impl FnOnce(&mut Scope<'_>, Local<'_, Table>) -> Result<()>,
) -> Result<R> {
    let s = &mut *s.scope();
    let update = s.create_table()?;
    // The fields have their room then, so that setting them cannot fail.
    s.raw_set(update, "is_over", false)?;
    s.raw_set(update, "has_succeeded", false)?;
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        saves.call::<()>(s, ("restoring", "begin_update"), update)?;
        read(&mut s.scope())
    }));
    let has_succeeded = matches!(outcome, Ok(Ok(_)));
    if matches!(outcome, Ok(Err(_))) {
        // If a limit cuts this short, the other new objects end without their `Stop`.
        saves.call::<()>(s, ("restoring", "stop_new"), ()).ok();
    }

    // While a time limit unwinds through a script, nothing runs. The dispatcher's recovery then does this.
    s.raw_set(update, "has_succeeded", has_succeeded)?;
    s.raw_set(update, "is_over", true)?;
    let settle = |s: &mut Scope<'_>| saves.call::<()>(s, ("restoring", "settle"), ());
    if !has_succeeded || settle(s).is_err() {
        without_limits(s, settle).ok();
    }

    let result = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
    let gone = s.raw_get::<Option<Local<Table>>>(update, "gone");
    if let Err(error) = gone.and_then(|gone| gone.map_or(Ok(()), |gone| end_gone(s, gone))) {
        saves.sink.report(Failure::new("the ending of replaced objects", error));
    }
    Ok(result)
}
