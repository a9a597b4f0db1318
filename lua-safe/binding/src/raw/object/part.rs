//! Objects whose values can change place: the items and collections in other objects.
//!
//! Such a *part* has either a value of its own, or a parent, in whose value its [`Tie`] finds it
//! anew at each borrow. The borrow of a part includes one of its parent, and a part that is borrowed
//! cannot change place. So the chain from a pinned part to the top stays alive and as it is.

use super::borrow::borrow_any;
use super::class::ClassInfo;
use super::form::{Form, Ledger, Mark};
use super::held::Held;
use super::instance::{Home, Instance, Part, Refused};
use super::notes::Note;
use super::tie::{Loose, MAX_PART_DEPTH, Tie};
use crate::raw::error::Result;
use crate::raw::ffi;
use crate::raw::frame::Frame;
use crate::raw::layout::Header;
use crate::raw::types::Place;
use crate::raw::view::Scope;
use std::any::{Any, TypeId};
use std::sync::Arc;

/// The bytes charged for a part's own records.
pub(super) const PART_SIZE: usize = 384;

impl<'s> Instance<'s> {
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
        frame.hand_over_pointers(object, parent);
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

impl Scope<'_> {
    /// [`Tie::recover`], if `object` is a part.
    pub(crate) fn recover_part(&mut self, object: Instance<'_>) -> Result<bool> {
        let Some(tie) = object.tie() else { return Ok(false) };
        let mut guard = self.frame.open();
        let s = guard.view();
        s.frame.push_instance(object)?;
        tie.recover(s, s.frame.top() - 1)
    }

    /// [`Tie::spread`], if `object` is a part.
    pub(crate) fn spread_part(&mut self, object: Instance<'_>, is_done: bool) -> Result<()> {
        let Some(tie) = object.tie() else { return Ok(()) };
        let mut guard = self.frame.open();
        let s = guard.view();
        s.frame.push_instance(object)?;
        tie.spread(s, s.frame.top() - 1, is_done)
    }
}

impl Part {
    /// The value, if the part has its own and no async call shares it.
    pub(super) fn into_value(self) -> Option<Box<dyn Any>> {
        if let Home::Own(held) = self.home { held.into_value() } else { None }
    }
}
