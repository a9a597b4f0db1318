//! The bookkeeping around a shared borrow of an object that can grow through one, by a `RefCell` or
//! a lock. Each function is for an object for which [`Instance::needs_read_hooks`] is true.

use crate::raw::{Instance, Mark};
use crate::{Result, Scope};

type Step = fn(&mut Scope<'_>, Instance<'_>) -> Result<()>;

/// Runs `step` for the object that the bytes of `object` count for, if that has cells.
fn for_holder(s: &mut Scope<'_>, object: Instance<'_>, step: Step) -> Result<()> {
    let root = object.root();
    if root.is_inside() {
        let mut s = s.scope();
        return s.frame.holder_of(root)?.map_or(Ok(()), |parent| for_holder(&mut s, parent, step));
    }
    if root.has_cells() && root.is(Mark::Measured) { step(s, root) } else { Ok(()) }
}

pub(crate) fn before_read(s: &mut Scope<'_>, object: Instance<'_>) -> Result<()> {
    for_holder(s, object, |s, _| s.before_growth())
}

/// Like `before_read`, for a borrow that the host holds, after which no `after_read` runs.
pub(crate) fn before_open_read(s: &mut Scope<'_>, object: Instance<'_>) -> Result<()> {
    for_holder(s, object, |s, root| {
        // The host itself can always look at an object.
        if s.frame.is_outermost() { s.measure_stale() } else { s.before_growth() }?;
        s.measure_later(root)
    })
}

/// Does what is left to do after a read of the object in slot `index`.
pub(crate) fn after_read(s: &mut Scope<'_>, index: u32) -> Result<()> {
    let mut s = s.scope();
    let object = s.frame.instance(index);
    object.map_or(Ok(()), |object| for_holder(&mut s, object, |s, root| s.after_growth(root)))
}
