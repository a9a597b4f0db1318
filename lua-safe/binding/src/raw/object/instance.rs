//! The layout of an object's userdata, and a reference to a live object.

use super::class::{ClassInfo, Member};
use super::form::{Boxed, Form, Ledger, Mark, Refusal};
use super::held::Held;
use super::storage::HostStorage;
use super::tie::Tie;
use crate::raw::error::Result;
use crate::raw::frame::Frame;
use crate::raw::layout::{Header, Payload, Slot, UserData};
use crate::raw::state::loans::Borrows;
use crate::raw::types::Place;
use crate::raw::{ffi, slots};
use lua_sys::LUA_TUSERDATA;
use std::any::Any;
use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Arc;

#[repr(C, align(8))]
pub(in crate::raw) struct Head {
    pub(super) class: NonNull<ClassInfo>,
    pub(super) borrows: Borrows,
    pub(super) form: Cell<Form>,
    pub(super) marks: Cell<u8>,
    /// A view's depth, the index of the property that a copy is linked to, or `ONLY_ATTACHMENTS`.
    pub(super) count: Cell<u16>,
}

#[repr(C)]
pub(super) struct Hosted {
    pub(super) ledger: Ledger,
    pub(super) storage: Rc<dyn HostStorage>,
}

/// The parent is kept alive through the view's environment.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub(super) parent: NonNull<Head>,
    pub(super) member: NonNull<Member>,
}

#[derive(Clone)]
pub(super) enum Home {
    Own(Arc<Held>),
    /// The part's notes keep the parent alive.
    In(NonNull<Head>),
}

/// See `part.rs`.
#[repr(C)]
pub(super) struct Part {
    pub(super) ledger: Ledger,
    pub(super) tie: Option<Arc<dyn Tie>>,
    pub(super) home: Home,
}

/// An object that stays alive for `'s`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Instance<'s> {
    pub(super) head: NonNull<Head>,
    pub(super) alive: PhantomData<&'s ()>,
}

impl<'s> Instance<'s> {
    /// `payload` must be that of an object which stays alive for `'s`.
    #[inline(always)]
    pub(in crate::raw) unsafe fn at(payload: *mut Head) -> Self {
        // SAFETY: a payload is not null.
        Instance { head: unsafe { NonNull::new_unchecked(payload) }, alive: PhantomData }
    }

    /// The value as an object, if it is one. It must stay alive for `'s`.
    #[inline(always)]
    pub(in crate::raw) unsafe fn of(value: Slot) -> Option<Self> {
        let userdata = value.object::<UserData>(LUA_TUSERDATA)?;
        // SAFETY: the userdata is alive, and starts with a header.
        unsafe {
            ((*userdata.cast::<Header>()).marked & ffi::WATCHED != 0)
                .then(|| Instance::at(userdata.add(1).cast()))
        }
    }

    #[inline(always)]
    pub(super) fn head(self) -> &'s Head {
        // SAFETY: the object is alive, and its head changes only through cells.
        unsafe { self.head.as_ref() }
    }

    #[inline(always)]
    pub(super) fn body<B>(self) -> NonNull<B> {
        // SAFETY: this is within the userdata, or just past it.
        unsafe { self.head.add(1).cast() }
    }

    #[inline(always)]
    pub(crate) fn class(self) -> &'s ClassInfo {
        // SAFETY: classes are freed after the core.
        unsafe { self.head().class.as_ref() }
    }

    #[inline(always)]
    pub(crate) fn form(self) -> Form {
        self.head().form.get()
    }

    #[inline]
    pub(crate) fn has_ended(self) -> bool {
        matches!(self.form(), Form::Deleted | Form::Taken | Form::Despawned)
    }

    /// The bytes that are counted for the object, beside its userdata.
    #[inline]
    pub(crate) fn reserved_bytes(self) -> usize {
        // SAFETY: the object is alive.
        self.ledger().map_or(0, |ledger| unsafe { ledger.read() }.reserved)
    }

    pub(crate) fn address(self) -> usize {
        self.slot_pointer().addr()
    }

    #[inline(always)]
    pub(crate) fn is(self, mark: Mark) -> bool {
        self.has_any(mark as u8)
    }

    #[inline(always)]
    pub(super) fn has_any(self, marks: u8) -> bool {
        self.head().marks.get() & marks != 0
    }

    #[inline]
    pub(crate) fn mark(self, mark: Mark, on: bool) {
        let others = self.head().marks.get() & !(mark as u8);
        self.head().marks.set(others | if on { mark as u8 } else { 0 });
    }

    /// Whether a write needs `before_write` and `after_write`.
    #[inline(always)]
    pub(crate) fn needs_write_hooks(self) -> bool {
        self.has_any(Mark::Linked as u8 | Mark::Measured as u8)
            || matches!(self.form(), Form::View | Form::Part)
    }

    /// Whether the value can grow while it is only read.
    #[inline(always)]
    pub(crate) fn has_cells(self) -> bool {
        self.class().has_cells.get()
    }

    /// Whether a shared borrow needs `before_read` and `after_read`.
    #[inline(always)]
    pub(crate) fn needs_read_hooks(self) -> bool {
        self.has_cells() || matches!(self.form(), Form::View | Form::Part)
    }

    /// Whether scripts own the object, as opposed to the host or to another object's field.
    #[inline]
    pub(crate) fn is_script_owned(self) -> bool {
        matches!(self.form(), Form::Inline | Form::Boxed | Form::Part)
    }

    /// The index of the property that a linked copy came from.
    pub(crate) fn linked_property(self) -> u16 {
        self.head().count.get()
    }

    /// The object that a view is a field of, and that field.
    #[inline]
    pub(crate) fn viewed(self) -> Option<(Instance<'s>, &'s Member)> {
        // SAFETY: the form says what follows. A view keeps its parent alive, and a class its members.
        (self.form() == Form::View).then(|| unsafe {
            let view = self.body::<View>().read();
            (Instance::at(view.parent.as_ptr()), view.member.as_ref())
        })
    }

    /// The object that has the value: this one, unless it is a view.
    #[inline]
    pub(crate) fn root(mut self) -> Instance<'s> {
        while let Some((parent, _)) = self.viewed() {
            self = parent;
        }
        self
    }

    /// The value, if the object owns it.
    #[inline(always)]
    pub(super) fn owned_value(self) -> Option<NonNull<()>> {
        match self.form() {
            Form::Inline => Some(self.body()),
            // SAFETY: the form says what follows.
            Form::Boxed => Some(unsafe { (*self.body::<Boxed>().as_ptr()).value }),
            _ => None,
        }
    }

    /// The count of the bytes that go with the object, if it has one.
    #[inline]
    pub(super) fn ledger(self) -> Option<NonNull<Ledger>> {
        match self.form() {
            Form::Boxed | Form::Shared | Form::Keyed => Some(self.body()),
            _ => NonNull::new(self.part()?.cast()),
        }
    }

    pub(super) fn slot_pointer(self) -> *mut UserData {
        self.head.as_ptr().cast::<UserData>().wrapping_sub(1)
    }

    /// Moves out what has to be dropped, with its reserved bytes. The object must not be borrowed,
    /// or its borrows must have been forgotten.
    #[inline]
    pub(super) unsafe fn vacate(self, gone: Form) -> Option<(Box<dyn Any>, usize)> {
        // SAFETY: the form says what follows, and from now on says that nothing does.
        unsafe {
            match self.head().form.replace(gone) {
                Form::Boxed => {
                    let Boxed { ledger, value } = self.body().read();
                    Some((self.class().unbox(value), ledger.reserved))
                }
                Form::Shared | Form::Keyed => {
                    let Hosted { ledger, storage } = self.body().read();
                    Some((Box::new(storage), ledger.reserved))
                }
                Form::Part => {
                    let part = Box::from_raw(self.body::<*mut Part>().read());
                    let reserved = part.ledger.reserved;
                    Some((part, reserved))
                }
                _ => None,
            }
        }
    }

    #[inline]
    pub(crate) fn refuse(self, reason: Refusal) -> Refused<'s> {
        Refused { object: self, reason }
    }

    /// Fails if the object is borrowed or has ended.
    pub(super) fn check_idle(self) -> Result<(), Refused<'s>> {
        match self.form() {
            _ if self.has_ended() => Err(self.refuse(Refusal::Gone)),
            _ if self.root().head().borrows.take().is_none() => Err(self.refuse(Refusal::InUse)),
            _ if self.root().is_leased() => Err(self.refuse(Refusal::InUse)),
            _ => Ok(()),
        }
    }

    /// Exchanges the values of two objects of one class that own theirs, unless either is in use.
    pub(crate) fn exchange(self, other: Instance<'_>) -> bool {
        let can = self.head().class == other.head().class
            && self.head != other.head
            && [self.form(), other.form()].map(|form| form == self.class().form) == [true; 2]
            && self.check_idle().is_ok()
            && other.check_idle().is_ok();
        if can {
            let (own, others) = (self.body::<u8>().as_ptr(), other.body().as_ptr());
            // SAFETY: two distinct bodies of one type, and nothing points into either.
            unsafe { std::ptr::swap_nonoverlapping(own, others, self.class().body_size()) }
        }
        can
    }
}

/// Where a part is.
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

    /// A lease that is being dropped on another thread still counts.
    pub(super) fn is_leased(self) -> bool {
        self.held().is_some_and(|held| !held.is_free(true) || Arc::strong_count(&held) > 2)
    }

    /// The parent, which stays alive only until this part changes place.
    pub(super) fn holder(self) -> Option<Instance<'s>> {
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

    /// How it has ended, or counts as having ended since what it lies in has.
    #[cfg(feature = "snapshot")]
    pub(crate) fn end(self) -> Option<Form> {
        let depth = self.chain().position(Instance::has_ended)?;
        Some(if depth == 0 { self.root().form() } else { Form::Despawned })
    }

    /// The root of this object, the root of its parent, and so on.
    pub(super) fn chain(self) -> impl Iterator<Item = Instance<'s>> {
        std::iter::successors(Some(self.root()), |part| Some(part.holder()?.root()))
    }
}

impl<'s> Frame<'s> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn payload(&self, place: Place) -> Option<*mut Head> {
        // SAFETY: nothing can collect meanwhile.
        unsafe { Instance::of(self.value(place)) }.map(|object| object.head.as_ptr())
    }

    /// The value at `place`, if it is an object.
    #[inline(always)]
    pub(crate) fn peek_instance(&self, place: Place) -> Option<Instance<'_>> {
        // SAFETY: nothing can collect while `self` is borrowed.
        self.payload(place).map(|payload| unsafe { Instance::at(payload) })
    }

    /// The class of the value at `place`, if it is an object.
    #[inline(always)]
    pub(crate) fn class_of(&self, place: Place) -> Option<&'s ClassInfo> {
        // SAFETY: classes are freed after the core.
        self.peek_instance(place).map(|object| unsafe { object.head().class.as_ref() })
    }

    /// The value in slot `index`, if it is an object. The slot is then pinned.
    #[inline(always)]
    pub(crate) fn instance(&mut self, index: u32) -> Option<Instance<'s>> {
        let payload = self.payload(Place::Slot(index))?;
        self.pin(index);
        // SAFETY: the slot keeps the object alive for as long as this frame or one nested in it
        // can run the collector, and no other frame can during `'s`.
        Some(unsafe { Instance::at(payload) })
    }

    #[inline(always)]
    pub(super) fn assert_own(&self, class: &ClassInfo) {
        assert!(std::ptr::eq(class.state(), self.state()), "the class is of another state");
    }

    /// `[-0, +1, m]`
    pub(crate) fn push_instance(&mut self, object: Instance<'_>) -> Result<()> {
        self.assert_own(object.class());
        self.ensure(1)?;
        let payload = Payload { object: object.slot_pointer().cast() };
        // SAFETY: there is room, and the object is alive in this state.
        unsafe { slots::push(self.l, Slot { payload, tag: LUA_TUSERDATA }) };
        Ok(())
    }
}

/// A failed borrow: the reason, and the object that caused it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Refused<'s> {
    pub(crate) object: Instance<'s>,
    pub(crate) reason: Refusal,
}
