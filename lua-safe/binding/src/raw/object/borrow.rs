//! The general case of a borrow: from an object of any form to its value.

use super::form::{Form, Mark, Refusal};
use super::guard::{BorrowGuard, Outer};
use super::instance::{Instance, Refused};
use super::storage::WorldBorrow;
use super::tie::MAX_PART_DEPTH;
use crate::raw::state::loans::{Borrow, Loan};
use std::any::{Any, TypeId};
use std::ptr::NonNull;

pub(super) type Borrowed<'s> = (NonNull<dyn Any>, BorrowGuard<'s>);

impl Instance<'_> {
    /// Follows fields and base classes from the root object's `value` to this object's part of the
    /// type `target`. `value` must be borrowed, exclusively if `write`.
    pub(super) unsafe fn reach(
        self,
        value: NonNull<()>,
        target: TypeId,
        write: bool,
    ) -> Option<NonNull<()>> {
        // SAFETY: `push_view` has checked that the field leads from a class of the parent to this one.
        unsafe {
            let own = match self.viewed() {
                None => value,
                Some((parent, member)) => {
                    let field = member.projection()?;
                    field.apply(parent.reach(value, field.from, write)?, write)?
                }
            };
            self.class().upcast(own, target, write)
        }
    }
}

#[inline(always)]
pub(super) fn borrow_head(root: Instance<'_>, write: bool) -> Option<Borrow<'_>> {
    if write { root.head().borrows.take() } else { root.head().borrows.share() }
}

/// Takes no `Claim`, so that the callers' claims can stay in registers.
#[inline(never)]
pub(super) fn borrow_slowly<'s>(
    object: Instance<'s>,
    loans: Option<&'s Loan>,
    target: TypeId,
    write: bool,
) -> Result<(NonNull<()>, BorrowGuard<'s>), Refused<'s>> {
    let root = object.root();
    let mut guard = borrow_root(object, write)?;
    let value = match (root.owned_value(), root.storage()) {
        (Some(value), _) => value,
        (_, Some(storage)) => {
            guard.locked = (root.form() == Form::Shared).then_some(root);
            let mut world = WorldBorrow::default();
            // SAFETY: the guard has the object's borrow, and takes that of the world.
            let value = unsafe { storage.enter(loans, write, &mut world) };
            guard.world = world.borrow;
            if let Some(world_guard) = world.guard {
                guard.set_outer(Outer::World { _guard: world_guard });
            }
            value.map_err(|why| root.refuse(why))?
        }
        _ if root.form() == Form::Part => {
            // SAFETY: the guard has the object's borrow.
            let value = unsafe { enter(root, loans, write, &mut guard) };
            value.and_then(|value| of_class(root, value)).map_err(|why| root.refuse(why))?
        }
        _ => return Err(root.refuse(Refusal::Gone)),
    };
    // SAFETY: this is the root's value, and the guard borrows it.
    let value = unsafe { object.reach(value, target, write) };
    Ok((value.ok_or(object.refuse(Refusal::ReadOnly))?, guard))
}

/// Checks that a part's value is of its class. `value` is borrowed.
pub(super) fn of_class(
    part: Instance<'_>,
    value: NonNull<dyn Any>,
) -> Result<NonNull<()>, Refusal> {
    // SAFETY: both callers hold the guard of the value.
    let found = unsafe { value.as_ref() }.type_id();
    (found == part.class().type_id).then_some(value.cast()).ok_or(Refusal::Lost)
}

pub(super) fn borrow_root(
    object: Instance<'_>,
    write: bool,
) -> Result<BorrowGuard<'_>, Refused<'_>> {
    let root = object.root();
    if write && object.is(Mark::ReadOnly) {
        return Err(object.refuse(Refusal::ReadOnly));
    }
    Ok(borrow_head(root, write).ok_or(root.refuse(Refusal::InUse))?.into())
}

/// Borrows an object as the class `target`, or else as whatever its value is.
pub(super) fn borrow_any<'s>(
    object: Instance<'s>,
    loans: Option<&'s Loan>,
    target: Option<TypeId>,
    write: bool,
) -> Result<Borrowed<'s>, Refusal> {
    if target.is_none() && object.form() == Form::Part {
        if write && object.is(Mark::ReadOnly) {
            return Err(Refusal::ReadOnly);
        }
        let mut guard = BorrowGuard::from(borrow_head(object, write).ok_or(Refusal::InUse)?);
        // SAFETY: the guard has the object's borrow.
        return Ok((unsafe { enter(object, loans, write, &mut guard) }?, guard));
    }
    let target = target.unwrap_or(object.class().type_id);
    let class = object.class().lineage().find(|class| class.type_id == target);
    let class = class.ok_or(Refusal::Lost)?;
    let (value, guard) = borrow_slowly(object, loans, target, write).map_err(|it| it.reason)?;
    Ok(((class.as_any)(value), guard))
}

/// The value of a part. `guard` must have its head borrowed as `write` says.
unsafe fn enter<'s>(
    part: Instance<'s>,
    loans: Option<&'s Loan>,
    write: bool,
    guard: &mut BorrowGuard<'s>,
) -> Result<NonNull<dyn Any>, Refusal> {
    if let Some(held) = part.held() {
        return held.is_free(write).then_some(held.value).ok_or(Refusal::InUse);
    }
    let (parent, tie) = part.holder().zip(part.tie()).ok_or(Refusal::Gone)?;
    if part.chain().nth(2 * MAX_PART_DEPTH).is_some() {
        return Err(Refusal::Lost);
    }
    let (mut whole, outer) = borrow_any(parent, loans, tie.parent_type(), write)
        .map_err(|why| if why == Refusal::Gone { Refusal::OwnerGone } else { why })?;
    // SAFETY: `outer` borrows it as `write` says, and lasts as long as `guard`.
    let value = unsafe {
        match write {
            true => tie.find_mut(whole.as_mut()).map(NonNull::from),
            false => tie.find(whole.as_ref()).map(NonNull::from),
        }
    };
    let value = value.ok_or(Refusal::Lost)?;
    guard.set_outer(Outer::Parent { _guard: outer, written: write.then_some((tie, value)) });
    Ok(value)
}

/// Borrows a clone in place of a part's value, which leaves its parent free.
pub(super) fn borrow_copy<'s>(
    part: Instance<'s>,
    loans: Option<&'s Loan>,
    write: bool,
) -> Result<Borrowed<'s>, Refusal> {
    let tie = part.tie().ok_or(Refusal::Gone)?;
    let (value, guard) = borrow_any(part, loans, None, write)?;
    // SAFETY: the guard borrows it.
    let copy = NonNull::from(Box::leak(tie.copy(unsafe { value.as_ref() })));
    drop(guard);
    let outer = Outer::Copy { copy, written: write.then_some(tie) };
    let mut guard = BorrowGuard::from(borrow_head(part, write).ok_or(Refusal::InUse)?);
    guard.set_outer(outer);
    Ok((copy, guard))
}
