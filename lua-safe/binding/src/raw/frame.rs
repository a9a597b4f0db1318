//! A call frame's slots: reading, pushing and popping.

use super::error::{Error, ErrorKind, Result};
use super::layout::{Payload, Slot, Text, Thread};
use super::state::State;
use super::state::meter::Entry;
use super::types::{Exit, Peek, Place, Scalar, Type};
use super::{ffi, slots};
use lua_sys::{LUA_ERRMEM, LUA_REGISTRYINDEX, LUA_TLIGHTUSERDATA, LUA_TSTRING, lua_State};
use std::ffi::c_int;
use std::ptr;

/// The exclusive right to use the running call frame for `'s`.
#[derive(Debug)]
pub struct Frame<'s> {
    pub(super) l: *mut lua_State,
    state: &'s State,
    /// An address that no other live frame, of any state, has.
    identity: *const (),
    floor: u32,
    arguments: u32,
    /// The slots that a callback has set aside as its answer, and how it is to be given.
    pub(crate) reply: Option<(u32, Exit)>,
    /// Whether the callback's answer is the value of an object's property.
    pub(crate) is_getter: bool,
}

impl<'s> Frame<'s> {
    /// The state of `l` must have a host, `l` must be running, and nothing else may use the
    /// state during `'s`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn new(l: *mut lua_State, identity: *const ()) -> Self {
        // SAFETY: the host's data is the `State`, which outlives the core.
        let (state, top) = unsafe { (state_of(l), slots::top(l)) };
        Frame { l, state, identity, floor: top, arguments: top, reply: None, is_getter: false }
    }

    /// As [`new`](Self::new), for the host's own frame. `state` must be that of `l`.
    #[inline(always)]
    pub(super) unsafe fn outermost(l: *mut lua_State, state: &'s State) -> Self {
        // SAFETY: as the caller says.
        Frame { state, ..unsafe { Frame::new(l, ptr::from_ref(state).cast()) } }
    }

    /// A frame whose floor is the present top.
    #[inline(always)]
    pub(crate) fn nested(&mut self) -> Frame<'_> {
        Frame { floor: self.top(), reply: None, ..*self }
    }

    /// Runs a slow path on a copy of this frame. The frame's own address is then never taken, so
    /// the fast path around it can keep the frame in registers. What `work` pins is forgotten.
    #[inline(always)]
    pub(crate) fn on_copy<R>(&mut self, work: impl for<'a> FnOnce(&mut Frame<'a>) -> R) -> R {
        work(&mut Frame { reply: None, ..*self })
    }

    /// The same as [`on_copy`](Self::on_copy), but what `work` pins stays pinned.
    #[inline(always)]
    pub(crate) fn on_copy_keeping_pins<R>(&mut self, work: impl FnOnce(&mut Frame<'s>) -> R) -> R {
        struct Floor<'a, 's>(&'a mut u32, &'a mut Frame<'s>);
        impl Drop for Floor<'_, '_> {
            #[inline(always)]
            fn drop(&mut self) {
                *self.0 = self.1.floor;
            }
        }
        let mut copy = Frame { reply: None, ..*self };
        let floor = Floor(&mut self.floor, &mut copy);
        work(floor.1)
    }

    /// The same as [`on_copy`](Self::on_copy), for a slow path that only reads.
    #[inline(always)]
    pub(crate) fn inspect<R>(&self, work: impl FnOnce(&Frame<'s>) -> R) -> R {
        work(&Frame { reply: None, ..*self })
    }

    #[inline(always)]
    pub(crate) fn state(&self) -> &'s State {
        self.state
    }

    #[inline(always)]
    pub(crate) fn identity(&self) -> *const () {
        self.identity
    }

    /// Whether this is the host's own frame, with no script beneath it.
    #[inline(always)]
    pub(crate) fn is_outermost(&self) -> bool {
        ptr::addr_eq(self.identity, self.state)
    }

    /// How many arguments the running callback was given.
    #[inline(always)]
    pub(crate) fn arguments(&self) -> u32 {
        self.arguments
    }

    /// Whether the caller of the running callback wants none of its results.
    #[inline(always)]
    pub(crate) fn are_results_dropped(&self) -> bool {
        // SAFETY: a frame's thread is alive, and has a running call.
        !self.is_outermost() && unsafe { (*(*self.l.cast::<Thread>()).call).wanted_results == 0 }
    }

    #[inline(always)]
    pub(crate) fn floor(&self) -> u32 {
        self.floor
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn top(&self) -> u32 {
        // SAFETY: a frame's thread is alive.
        unsafe { slots::top(self.l) }
    }

    /// The floor is never above the top, and is quicker to compare with.
    #[inline(always)]
    pub(crate) fn has_slot(&self, index: u32) -> bool {
        index < self.floor || {
            slots::rarely();
            index < self.top()
        }
    }

    /// Keeps slot `index`, and all below it, as they are for the rest of `'s`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn pin(&mut self, index: u32) {
        assert!(self.has_slot(index), "slot is past the top");
        self.floor = self.floor.max(index + 1);
    }

    /// Pops down to `count` values, but not below the floor.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn truncate(&mut self, count: u32) {
        self.shrink(count.max(self.floor));
    }

    /// Pops down to `count` values, pinned ones included, and leaves the frame with no access.
    /// What borrows from them stays valid: the state cannot be used again before `'s` ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn shrink(&mut self, count: u32) {
        if count < self.top() {
            // SAFETY: the new top is below the old.
            unsafe { slots::truncate(self.l, count) }
        }
    }

    /// The index of the first of the top `count` values, which must not be pinned.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn operands(&self, count: u32) -> u32 {
        let top = self.top();
        assert!(u64::from(self.floor) + u64::from(count) <= u64::from(top), "operand is pinned");
        top - count
    }

    #[inline(always)]
    pub(crate) fn pop(&mut self, count: u32) {
        let first = self.operands(count);
        // SAFETY: the new top is not above the old.
        unsafe { slots::truncate(self.l, first) }
    }

    /// Makes room for `count` pushes. Runs no script.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn ensure(&mut self, count: u32) -> Result<()> {
        // SAFETY: a frame's thread is alive.
        if unsafe { slots::has_room(self.l, count) } {
            Ok(())
        } else {
            self.on_copy(|frame| frame.grow(count))
        }
    }

    #[cold]
    fn grow(&mut self, count: u32) -> Result<()> {
        self.enter(Entry::HostOperation);
        // SAFETY: never raises, and no pointer into the stack is held.
        match unsafe { ffi::lsafe_grow(self.l, count.min(ffi::MAX_SLOTS + 1) as c_int) } {
            0 => Ok(()),
            LUA_ERRMEM => Err(self.allocation_failure()),
            _ => Err(Error::new(
                ErrorKind::Misuse,
                format!(
                    "a call frame holds at most {} values; in a loop, open a nested scope with \
                     `s.scope()` so that each round frees its handles",
                    ffi::MAX_SLOTS
                ),
            )),
        }
    }

    /// The value at `place`. It is alive until the state next allocates.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn value(&self, place: Place) -> Slot {
        // SAFETY: a frame's thread is alive, and the index is checked.
        unsafe {
            match place {
                Place::Slot(index) if self.has_slot(index) => {
                    slots::load(slots::slot(self.l, index))
                }
                Place::Slot(_) => Slot::NIL,
                Place::Kept(id) => self.kept(id),
                Place::Globals => slots::globals(self.l),
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn type_of(&self, place: Place) -> Type {
        Type::from_tag(self.value(place).tag)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn scalar(&self, place: Place) -> Option<Scalar> {
        self.value(place).scalar()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn bytes(&self, place: Place) -> Option<&[u8]> {
        let text = self.value(place).object::<Text>(LUA_TSTRING)?;
        // SAFETY: nothing can collect or overwrite a value while `self` is borrowed.
        Some(unsafe { slots::bytes(text) })
    }

    #[inline]
    pub(crate) fn peek(&self, place: Place) -> Peek<'_> {
        let scalar = self.scalar(place).map(Peek::Scalar);
        scalar.or_else(|| self.bytes(place).map(Peek::Bytes)).unwrap_or(Peek::Other)
    }

    /// The bytes of the string in slot `index`, which is pinned.
    #[inline(always)]
    pub(crate) fn pinned_bytes(&mut self, index: u32) -> Option<&'s [u8]> {
        let text = self.value(Place::Slot(index)).object::<Text>(LUA_TSTRING)?;
        self.pin(index);
        // SAFETY: the slot keeps the string alive for as long as this frame or one nested in it
        // can run the collector, and no other frame can during `'s`.
        Some(unsafe { slots::bytes(text) })
    }

    /// The address of an object, or 0. No two live objects have the same.
    #[inline]
    pub(crate) fn address(&self, place: Place) -> usize {
        let value = self.value(place);
        let is_pointer = value.tag >= LUA_TSTRING || value.tag == LUA_TLIGHTUSERDATA;
        // SAFETY: the payload of these types is a pointer.
        if is_pointer { unsafe { value.payload.pointer.addr() } } else { 0 }
    }

    /// What `tostring` shows in the place of an address. It is the same on every run.
    pub(crate) fn number_of(&mut self, place: Place) -> u32 {
        let value = self.value(place);
        if value.tag > LUA_TSTRING {
            // SAFETY: the payload of these types is a live object.
            unsafe { ffi::lsafe_number_of(self.l, value.payload.object) }
        } else {
            0
        }
    }

    #[inline]
    pub(crate) fn raw_equal(&self, left: Place, right: Place) -> bool {
        self.type_of(left) == self.type_of(right)
            && self.scalar(left) == self.scalar(right)
            && self.address(left) == self.address(right)
    }

    /// `[-0, +1, m]`
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn push_scalar(&mut self, scalar: Scalar) -> Result<()> {
        self.ensure(1)?;
        // SAFETY: there is room.
        unsafe { slots::push(self.l, Slot::of(scalar)) };
        Ok(())
    }

    /// `[-0, +1, m]`
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn push_copy(&mut self, place: Place) -> Result<()> {
        self.ensure(1)?;
        // SAFETY: there is room, and the value is read after it was made.
        unsafe { slots::push(self.l, self.value(place)) };
        Ok(())
    }

    /// `[-0, +1, m]`
    pub(super) fn push_pointer(&mut self, pointer: *mut ()) -> Result<()> {
        self.ensure(1)?;
        let value = Slot { payload: Payload { pointer: pointer.cast() }, tag: LUA_TLIGHTUSERDATA };
        // SAFETY: there is room.
        unsafe { slots::push(self.l, value) };
        Ok(())
    }

    /// `[-0, +1, m]` Pushes the registry.
    pub(crate) fn push_registry(&mut self) -> Result<()> {
        self.ensure(1)?;
        // SAFETY: there is room, and this never raises.
        unsafe { lua_sys::lua_pushvalue(self.l, LUA_REGISTRYINDEX) };
        Ok(())
    }

    /// Overwrites slot `index`, which must not be pinned.
    #[inline(always)]
    pub(crate) fn overwrite(&mut self, index: u32, from: Place) {
        assert!(self.floor <= index && index < self.top(), "slot is pinned or past the top");
        // SAFETY: the slot is within the frame.
        unsafe { slots::store(slots::slot(self.l, index), self.value(from)) }
    }

    /// `[-0, +1, m]` Runs `build` in a nested frame, then keeps only the value that it names.
    #[inline(always)]
    pub(crate) fn push_built(
        &mut self,
        build: impl for<'n> FnOnce(&mut Frame<'n>) -> Result<Place>,
    ) -> Result<()> {
        self.ensure(1)?;
        let start = self.top();
        let mut guard = self.open();
        let place = build(&mut guard.view().frame)?;
        let value = guard.view().frame.value(place);
        drop(guard);
        assert!(self.top() == start, "a nested frame popped below its floor");
        // SAFETY: the room was made first, so nothing has allocated since the value was popped.
        unsafe { slots::push(self.l, value) };
        Ok(())
    }

    /// Moves the top value down to slot `index`, and those from there on up by one.
    pub(crate) fn insert(&mut self, index: u32) {
        self.unpinned_from(index).rotate_right(1);
    }

    /// Removes slot `index`, and moves those above it down by one.
    pub(crate) fn remove(&mut self, index: u32) {
        self.unpinned_from(index).rotate_left(1);
        self.pop(1);
    }

    /// Removes the first argument, before anything else is pushed. Its value must be anchored
    /// elsewhere. The others stay in the frame, so what borrows from them stays valid.
    #[inline(always)]
    pub(super) unsafe fn drop_first_argument(&mut self) {
        let count = self.top();
        assert!(count > 0 && count == self.arguments && count == self.floor);
        // SAFETY: these slots are within the frame.
        unsafe {
            for index in 1..count {
                slots::store(
                    slots::slot(self.l, index - 1),
                    slots::load(slots::slot(self.l, index)),
                );
            }
            slots::truncate(self.l, count - 1);
        }
        (self.arguments, self.floor) = (count - 1, count - 1);
    }

    fn unpinned_from(&mut self, index: u32) -> &mut [Slot] {
        let top = self.top();
        assert!(self.floor <= index && index < top, "slot is pinned or past the top");
        // SAFETY: these slots are within the frame, and nothing else reaches them meanwhile.
        unsafe {
            std::slice::from_raw_parts_mut(slots::slot(self.l, index), (top - index) as usize)
        }
    }
}

/// The state of `l` must have been made by [`Vm`](super::Vm), and be alive for `'a`.
#[inline(always)]
pub(super) unsafe fn state_of<'a>(l: *mut lua_State) -> &'a State {
    // SAFETY: `Vm` stores its `State` there, and frees it after the core.
    unsafe { &*(*(*l.cast::<Thread>()).shared).host_data.cast() }
}
