//! The bookkeeping before and after a write to an object: memory counts, and copies of properties.

use super::copies;
use crate::raw::{Instance, Mark};
use crate::{Result, Scope};

/// Prepares a write to an object for which [`Instance::needs_write_hooks`] is true.
pub(crate) fn before_write(s: &mut Scope<'_>, object: Instance<'_>) -> Result<()> {
    let root = object.root();
    if root.is(Mark::Linked) {
        copies::refresh(s, root)?;
    }
    if root.is(Mark::Measured) {
        s.measure_stale()?;
        if s.frame.state().classes.registry.is_over_limit.get() {
            s.check_memory()?;
        }
    }
    Ok(())
}

/// Does what is left to do after a write to the object in slot `index`.
pub(crate) fn after_write(s: &mut Scope<'_>, index: u32) -> Result<()> {
    let mut s = s.scope();
    let Some(root) = s.frame.instance(index).map(Instance::root) else { return Ok(()) };
    if root.is(Mark::Measured) {
        let before = root.reserved_bytes();
        if !s.frame.measure(root)? {
            s.measure_later(root)?;
        }
        if root.reserved_bytes() > before {
            s.check_memory()?;
        }
    }
    if root.is(Mark::Linked) { copies::write_back(&mut s, root) } else { Ok(()) }
}
