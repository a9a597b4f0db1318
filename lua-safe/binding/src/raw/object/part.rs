//! Objects whose values can change place: the items and collections in other objects.
//!
//! Such a *part* has either a value of its own, or a parent, in whose value its [`Tie`] finds it
//! anew at each borrow. The borrow of a part includes one of its parent, and a part that is borrowed
//! cannot change place. So the chain from a pinned part to the top stays alive and as it is.

use super::claim::{Claim, borrow_head, borrow_slowly};
use super::form::{Form, Ledger, Mark, Refusal};
use super::guard::{BorrowGuard, Outer};
use super::instance::{Head, Instance, Refused};
use super::notes::Note;
use super::walk::Walk;
use crate::raw::error::Result;
use crate::raw::ffi;
use crate::raw::frame::Frame;
use crate::raw::layout::Header;
use crate::raw::object::class::ClassInfo;
use crate::raw::state::loans::Loan;
use crate::raw::types::Place;
use crate::raw::view::Scope;
use std::any::{Any, TypeId};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

/// How many parts can lie within each other.
pub(crate) const MAX_PART_DEPTH: usize = 128;

/// The bytes charged for a part's own records.
pub(super) const PART_SIZE: usize = 384;

/// A value that is in no collection.
pub(crate) type Loose = Box<dyn Any + Send>;

/// What ties a part to its place. Memory safety depends on none of its answers.
pub(crate) trait Tie: Any + Send + Sync {
    /// The class that the parent is borrowed as, unless the parent is a collection.
    fn parent_type(&self) -> Option<TypeId>;
    fn find<'a>(&self, parent: &'a dyn Any) -> Option<&'a dyn Any>;
    fn find_mut<'a>(&self, parent: &'a mut dyn Any) -> Option<&'a mut dyn Any>;
    /// An exclusive borrow of the value in its parent is ending.
    fn saw_write(&self, value: &dyn Any);
    fn copy(&self, value: &dyn Any) -> Loose;
    /// An exclusive borrow of a copy has ended.
    fn saw_copy_written(&self, copy: Loose);
    fn walk(&self, value: &dyn Any, walk: &mut Walk);

    /// Looks for a value that is no longer in its place, and says whether anything has changed.
    fn recover(&self, s: &mut Scope<'_>, part: Instance<'_>) -> Result<bool>;
    /// Brings the other places of the value up to date. Without `is_done` the write is still to
    /// come, and nothing will be called after it.
    fn spread(&self, s: &mut Scope<'_>, part: Instance<'_>, is_done: bool) -> Result<()>;
}

/// A part's own value, which async calls share.
pub(super) struct Held {
    value: NonNull<dyn Any>,
    /// A count of shared leases, or -1 for an exclusive one.
    pub(super) leases: AtomicIsize,
}

// SAFETY: a `Held` leaves its state only in a `Lease`, which checks that the value is `Send`, and
// that it is `Sync` as far as it is shared. The count keeps readers and writers apart.
unsafe impl Send for Held {}
// SAFETY: as above.
unsafe impl Sync for Held {}

impl Held {
    fn new(value: Box<dyn Any>) -> Arc<Held> {
        Arc::new(Held { value: NonNull::from(Box::leak(value)), leases: AtomicIsize::new(0) })
    }

    fn is_free(&self, write: bool) -> bool {
        let leases = self.leases.load(Ordering::Acquire);
        leases == 0 || (leases > 0 && !write)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: it came from a box.
        drop(unsafe { Box::from_raw(self.value.as_ptr()) });
    }
}

#[derive(Clone)]
enum Home {
    Own(Arc<Held>),
    /// The part's notes keep the parent alive.
    In(NonNull<Head>),
}

#[repr(C)]
pub(super) struct Part {
    pub(super) ledger: Ledger,
    tie: Option<Arc<dyn Tie>>,
    home: Home,
}

pub(super) type Borrowed<'s> = (NonNull<dyn Any>, BorrowGuard<'s>);

impl<'s> Instance<'s> {
    /// The result is valid until the object ends.
    #[inline]
    pub(super) fn part(self) -> Option<*mut Part> {
        // SAFETY: the form says what follows.
        (self.form() == Form::Part).then(|| unsafe { self.body::<*mut Part>().read() })
    }

    pub(crate) fn tie(self) -> Option<Arc<dyn Tie>> {
        // SAFETY: the part is there.
        self.part().and_then(|part| unsafe { (*part).tie.clone() })
    }

    fn home(self) -> Option<Home> {
        // SAFETY: the part is there.
        self.part().map(|part| unsafe { (*part).home.clone() })
    }

    pub(super) fn held(self) -> Option<Arc<Held>> {
        if let Home::Own(held) = self.home()? { Some(held) } else { None }
    }

    pub(super) fn is_leased(self) -> bool {
        self.held().is_some_and(|held| !held.is_free(true))
    }

    /// The parent, which stays alive only until this part changes place.
    fn holder(self) -> Option<Instance<'s>> {
        let Home::In(parent) = self.home()? else { return None };
        // SAFETY: the part keeps it alive.
        Some(unsafe { Instance::at(parent.as_ptr()) })
    }

    /// Whether this is a part whose value lies in another object.
    #[inline]
    pub(crate) fn is_inside(self) -> bool {
        self.form() == Form::Part && self.holder().is_some()
    }

    pub(crate) fn is_part_of(self, parent: Instance<'_>) -> bool {
        self.holder().is_some_and(|holder| holder.head == parent.head)
    }

    /// The root of this object, the root of its parent, and so on.
    fn chain(self) -> impl Iterator<Item = Instance<'s>> {
        std::iter::successors(Some(self.root()), |part| Some(part.holder()?.root()))
    }

    /// Whether a borrow of one may keep the other from being borrowed.
    pub(crate) fn shares_value_with(self, other: Instance<'s>) -> bool {
        let top = |object: Instance<'s>| object.chain().last().unwrap_or(object);
        let (own, others) = (top(self), top(other));
        own == others || (own.form() == Form::Keyed && others.form() == Form::Keyed)
    }

    /// Whether `self` can become a part of `parent`.
    pub(crate) fn fits_into(self, parent: Instance<'s>) -> bool {
        self.is_script_owned()
            && self.check_idle().is_ok()
            && parent
                .chain()
                .enumerate()
                .all(|(depth, outer)| outer != self && depth < MAX_PART_DEPTH)
    }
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
pub(super) unsafe fn enter<'s>(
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

impl<'s> Frame<'s> {
    /// Runs `read` on the value of `object`: see [`Tie::parent_type`] for `target`.
    pub(crate) fn with_value<'o, R>(
        &self,
        object: Instance<'o>,
        target: Option<TypeId>,
        read: impl FnOnce(&dyn Any) -> R,
    ) -> Result<R, Refused<'o>> {
        self.assert_own(object.class());
        let (value, _guard) =
            borrow_any(object, self.loans(), target, false).map_err(|why| object.refuse(why))?;
        // SAFETY: the guard borrows it.
        Ok(read(unsafe { value.as_ref() }))
    }

    pub(crate) fn with_value_mut<'o, R>(
        &self,
        object: Instance<'o>,
        target: Option<TypeId>,
        write: impl FnOnce(&mut dyn Any) -> R,
    ) -> Result<R, Refused<'o>> {
        self.assert_own(object.class());
        let (mut value, _guard) =
            borrow_any(object, self.loans(), target, true).map_err(|why| object.refuse(why))?;
        // SAFETY: the guard borrows it exclusively.
        Ok(write(unsafe { value.as_mut() }))
    }

    /// `[-0, +1, m]` Makes an object that has no value until it is moved into a parent.
    pub(crate) fn push_blank_part(&mut self, class: &ClassInfo) -> Result<()> {
        self.run_deferred();
        let part = || {
            let home = Home::Own(Held::new(Box::new(())));
            Box::into_raw(Box::new(Part { ledger: Ledger::new(PART_SIZE), tie: None, home }))
        };
        // SAFETY: the body is what the form says.
        unsafe { self.push_new(class, Form::Part, PART_SIZE, part) }.map(drop)
    }

    /// Makes a part of an object that owns its value. It keeps that value.
    pub(super) fn make_part(&mut self, object: Instance<'_>) -> Result<*mut Part> {
        self.assert_own(object.class());
        if let Some(part) = object.part() {
            return Ok(part);
        }
        if object.check_idle().is_err() || !object.is_script_owned() {
            return Err("an object that is in use, or is the host's, cannot be moved".into());
        }
        // SAFETY: it owns a value and is not borrowed. Every body has room for a pointer.
        unsafe {
            self.count_in(object.slot_pointer().cast(), PART_SIZE, true)?;
            let (value, reserved) = match object.vacate(Form::Deleted) {
                Some(boxed) => boxed,
                None => ((object.class().rebox)(object.body()), 0),
            };
            let (ledger, home) = (Ledger::new(reserved + PART_SIZE), Home::Own(Held::new(value)));
            let part = Box::into_raw(Box::new(Part { ledger, tie: None, home }));
            object.body().write(part);
            object.head().form.set(Form::Part);
            (*object.slot_pointer().cast::<Header>()).marked &= !ffi::INERT;
            Ok(part)
        }
    }

    /// From now on `tie` finds the value of `object` in `parent`. A value of its own is dropped.
    /// Says whether it [fitted](Instance::fits_into).
    pub(crate) fn move_into<'o>(
        &mut self,
        object: Instance<'o>,
        parent: Instance<'o>,
        tie: Arc<dyn Tie>,
    ) -> Result<bool> {
        let mut guard = self.open();
        let frame = &mut guard.view().frame;
        // Only this can run a finalizer.
        frame.reserve_home_note(object)?;
        if !object.fits_into(parent) {
            return Ok(false);
        }
        frame.push_instance(parent)?;
        let part = frame.make_part(object)?;
        frame.set_home_note(object, Some(Place::Slot(frame.top() - 1)));
        // SAFETY: the part is there and is not borrowed, and its notes now hold the parent.
        let (old, reserved) = unsafe {
            let part = &mut *part;
            let old =
                (part.tie.replace(tie), std::mem::replace(&mut part.home, Home::In(parent.head)));
            (old, std::mem::replace(&mut part.ledger, Ledger::new(PART_SIZE)).reserved)
        };
        object.mark(Mark::Measured, false);
        // SAFETY: the userdata is alive.
        unsafe {
            frame.release_in(object.slot_pointer().cast(), reserved.saturating_sub(PART_SIZE))
        };
        frame.state().drop_later(Box::new(old));
        Ok(true)
    }

    /// Gives a part a value of its own, unless it is borrowed. It has to be measured next.
    pub(crate) fn move_out(&mut self, object: Instance<'_>, value: Loose) -> bool {
        self.assert_own(object.class());
        let Some(part) =
            object.part().filter(|_| object.is_inside() && object.check_idle().is_ok())
        else {
            return false;
        };
        // SAFETY: the part is there and is not borrowed.
        unsafe { (*part).home = Home::Own(Held::new(value)) };
        self.set_home_note(object, None);
        object.mark(Mark::Measured, true);
        true
    }

    /// The parent of a part, which is pinned in a new slot.
    pub(crate) fn holder_of(&mut self, part: Instance<'_>) -> Result<Option<Instance<'s>>> {
        if !self.has_native_stack() {
            return Err("collections are nested too deep for the native stack".into());
        }
        let is_there = part.is_inside() && self.push_note(part, Note::Home)?;
        Ok(if is_there { self.instance(self.top() - 1) } else { None })
    }
}

impl Part {
    /// The value, if the part has its own and no async call shares it.
    pub(super) fn into_value(self) -> Option<Box<dyn Any>> {
        let Home::Own(held) = self.home else { return None };
        let held = std::mem::ManuallyDrop::new(Arc::into_inner(held)?);
        // SAFETY: it came from a box, and is not dropped there.
        Some(unsafe { Box::from_raw(held.value.as_ptr()) })
    }
}

impl Claim<'_> {
    /// Whether the value lies in another object's collection.
    #[inline]
    pub(crate) fn is_in_collection(&self) -> bool {
        self.object().owned_value().is_none() && self.object().root().is_inside()
    }
}
