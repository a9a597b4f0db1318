//! The bookkeeping before and after a write to an object: memory counts, and copies of properties.

use super::copies;
use crate::raw::{Instance, Mark, Refusal};
use crate::{Result, Scope};

/// Prepares a write to an object for which [`Instance::needs_write_hooks`] is true.
pub(crate) fn before_write(s: &mut Scope<'_>, object: Instance<'_>) -> Result<()> {
    let root = object.root();
    if root.is_inside() {
        let mut s = s.scope();
        return s.frame.holder_of(root)?.map_or(Ok(()), |parent| before_write(&mut s, parent));
    }
    if root.is(Mark::Linked) {
        copies::refresh(s, root)?;
    }
    if root.is(Mark::Measured) {
        s.before_growth()?;
    }
    Ok(())
}

/// Like `before_write`, for a borrow that the host holds, after which no `after_write` runs.
pub(crate) fn before_open_write(s: &mut Scope<'_>, object: Instance<'_>) -> Result<()> {
    let root = object.root();
    if root.is(Mark::Linked) {
        return Err(root.refuse(Refusal::ReadOnly).into());
    }
    if root.is_inside() {
        let mut s = s.scope();
        s.spread_part(root, false)?;
        return s.frame.holder_of(root)?.map_or(Ok(()), |parent| before_open_write(&mut s, parent));
    }
    before_write(s, root)?;
    if root.is(Mark::Measured) { s.measure_later(root) } else { Ok(()) }
}

/// Does what is left to do after a write to the object in slot `index`.
pub(crate) fn after_write(s: &mut Scope<'_>, index: u32) -> Result<()> {
    let mut s = s.scope();
    s.frame.instance(index).map_or(Ok(()), |object| after_write_to(&mut s, object))
}

pub(crate) fn after_write_to(s: &mut Scope<'_>, object: Instance<'_>) -> Result<()> {
    let root = object.root();
    if root.is_inside() {
        let mut s = s.scope();
        let spread = s.spread_part(root, true);
        let parent = s.frame.holder_of(root)?;
        return parent.map_or(Ok(()), |parent| after_write_to(&mut s, parent)).and(spread);
    }
    if root.is(Mark::Measured) {
        s.after_growth(root)?;
    }
    if root.is(Mark::Linked) { copies::write_back(s, root) } else { Ok(()) }
}
