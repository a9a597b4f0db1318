//! Making objects, counting their memory, and ending them.

use super::borrow::borrow_any;
use super::class::{ClassInfo, Member, can_be_inline};
use super::form::{Boxed, Form, Ledger, Mark, Refusal};
use super::instance::{Head, Instance, Part, Refused, View};
use super::part::PART_SIZE;
use super::walk::{BYTES_PER_ITEM, FEW_ITEMS, Reach, Walk};
use crate::raw::error::{Error, ErrorKind, Result};
use crate::raw::ffi;
use crate::raw::frame::{Frame, state_of};
use crate::raw::layout::{Header, Payload, Slot, UserData};
use crate::raw::state::State;
use crate::raw::state::loans::Borrows;
use crate::raw::state::meter::Entry;
use lua_sys::{LUA_TUSERDATA, lua_State};
use std::any::TypeId;
use std::cell::Cell;
use std::ptr::NonNull;

/// The maximum nesting of views, as in `a.b.c`.
const MAX_VIEW_DEPTH: u16 = 64;

/// Each write to a value with many items pays for a visit to this many.
const ITEMS_PER_WRITE: usize = 4;

/// Any object may become a part, whose body is a pointer. It has as much room on every target.
const fn payload_size<B>() -> usize {
    let least = size_of::<u64>();
    size_of::<Head>() + if size_of::<B>() < least { least } else { size_of::<B>() }
}

/// The collector is freeing the watched userdata `object`. Gives its reserved bytes.
#[inline]
pub(in crate::raw) unsafe fn free(state: &State, object: *mut Header) -> usize {
    // SAFETY: only this module watches userdata. A borrow keeps its object anchored for as long as
    // it can be used.
    unsafe { dispose(state, Instance::at(object.cast::<UserData>().add(1).cast()), Form::Deleted) }
}

/// Ends an object that is not borrowed, and gives its reserved bytes. Its value is dropped later,
/// unless a snapshot keeps it by reference.
#[inline]
unsafe fn dispose(state: &State, object: Instance<'_>, gone: Form) -> usize {
    state.pointees.borrow_mut().forget(object.address());
    // SAFETY: as the caller says. An inline value is moved out as its object ends.
    unsafe {
        #[cfg(feature = "snapshot")]
        if let Some(locker) = state.snapshots.take_locker(object.address()) {
            let is_inline = object.form() == Form::Inline;
            let inline = is_inline.then(|| ((object.class().rebox)(object.body()), 0));
            let (value, reserved) = object.vacate(gone).or(inline).unzip();
            locker.set(value);
            return reserved.unwrap_or(0);
        }
        object.vacate(gone).map_or(0, |(value, reserved)| {
            state.drop_later(value);
            reserved
        })
    }
}

/// Makes a new userdata an object. `body` must be what `form` says, and the payload have room for it.
#[inline(always)]
unsafe fn fill<'s, B>(payload: *mut Head, class: &ClassInfo, form: Form, body: B) -> Instance<'s> {
    // SAFETY: as the caller says. The body's alignment is at most the head's.
    unsafe {
        payload.write(Head {
            class: NonNull::from(class),
            borrows: Borrows::default(),
            form: Cell::new(form),
            marks: Cell::new(0),
            count: Cell::new(0),
        });
        let object = Instance::at(payload);
        object.body().write(body);
        if form == Form::Inline {
            (*object.slot_pointer().cast::<Header>()).marked |= ffi::INERT;
        }
        object
    }
}

/// Makes an object without running the collector, if `T` has a class, is stored inside the
/// userdata, and memory is available. Otherwise it gives the value back. The object must be
/// anchored before the next allocation.
#[inline(always)]
pub(in crate::raw) unsafe fn try_new<T: Send + 'static>(
    l: *mut lua_State,
    value: T,
) -> Result<Slot, T> {
    if !can_be_inline::<T>() {
        return Err(value);
    }
    // SAFETY: the class is of this state and of this type, and anchors its metatable.
    unsafe {
        let classes = &state_of(l).classes;
        let Some(class) = classes.find(TypeId::of::<T>()) else { return Err(value) };
        if class.form != Form::Inline || classes.registry.is_copying() {
            return Err(value);
        }
        let payload = ffi::lsafe_try_object(l, payload_size::<T>(), class.metatable());
        if payload.is_null() {
            return Err(value);
        }
        let object = fill(payload.cast(), class, Form::Inline, value).slot_pointer().cast();
        Ok(Slot { payload: Payload { object }, tag: LUA_TUSERDATA })
    }
}

impl Frame<'_> {
    /// `[-0, +1, m]` `body` must be what `form` says. It goes on to own `reserved` bytes.
    #[inline(always)]
    pub(super) unsafe fn push_new<B>(
        &mut self,
        class: &ClassInfo,
        form: Form,
        reserved: usize,
        body: impl FnOnce() -> B,
    ) -> Result<Instance<'_>> {
        self.assert_own(class);
        self.ensure(1)?;
        if reserved > 0 {
            self.reserve(reserved)?;
        }
        self.enter(Entry::HostOperation);
        // SAFETY: there is room, and the metatable is anchored. The head and the body are written
        // before the collector can run again.
        unsafe {
            let size = payload_size::<B>();
            let payload = ffi::lsafe_new_object(self.l, size, class.metatable()).cast::<Head>();
            if payload.is_null() {
                self.release(reserved);
                return Err(self.allocation_failure());
            }
            Ok(fill(payload, class, form, body()))
        }
    }

    /// `[-0, +1, m]` Makes an object that the collector owns.
    #[inline(always)]
    pub(crate) fn push_owned<T: Send + 'static>(
        &mut self,
        class: &ClassInfo,
        value: T,
    ) -> Result<()> {
        // SAFETY: the value is `Send`.
        unsafe { self.push_value(class, value) }
    }

    /// `[-0, +1, m]` Fails in a state that can move to another thread.
    pub(crate) fn push_bound<T: 'static>(&mut self, class: &ClassInfo, value: T) -> Result<()> {
        self.state().affinity.check()?;
        // SAFETY: the state stays on this thread.
        unsafe { self.push_value(class, value) }
    }

    /// The value must be usable on every thread that the state can move to.
    #[inline(always)]
    unsafe fn push_value<T: 'static>(&mut self, class: &ClassInfo, value: T) -> Result<()> {
        assert!(class.type_id == TypeId::of::<T>(), "the class is of another type");
        // The collector only queues what it frees, and a loop that makes objects must not pile that up.
        self.run_deferred();
        // SAFETY: each body is what its form says.
        unsafe {
            if can_be_inline::<T>() && class.form == Form::Inline {
                return self.push_new(class, Form::Inline, 0, || value).map(drop);
            }
            let mut heap = Walk::new(Reach::Deep);
            class.measure(NonNull::from(&value).cast(), &mut heap);
            let reserved = size_of::<T>().saturating_add(heap.bytes);
            let ledger = Ledger::new(reserved);
            let boxed =
                || Boxed { ledger, value: NonNull::from(Box::leak(Box::new(value))).cast() };
            let object =
                Instance::at(self.push_new(class, Form::Boxed, reserved, boxed)?.head.as_ptr());
            object.mark(Mark::Measured, class.is_measured());
            self.follow_new_pointers(object, &heap);
        }
        Ok(())
    }

    /// `[-0, +1, m]` Makes a view of the field `member` of `parent`.
    pub(crate) fn push_view(
        &mut self,
        class: &ClassInfo,
        parent: Instance<'_>,
        member: &Member,
    ) -> Result<()> {
        let field = member.projection().expect("the member is no view");
        assert!(class.type_id == field.to && parent.class().is_a(field.from));
        self.assert_own(member.class());
        let depth = if parent.form() == Form::View { parent.head().count.get() + 1 } else { 1 };
        if depth > MAX_VIEW_DEPTH {
            let message = format!("fields of fields go at most {MAX_VIEW_DEPTH} deep");
            return Err(Error::new(ErrorKind::Runtime, message));
        }
        let notes = self.notes(parent)?;
        let view = View { parent: parent.head, member: NonNull::from(member) };
        // SAFETY: the body is what the form says. The notes hold the parent, and the view holds
        // them before the collector can run again.
        unsafe {
            let object = Instance::at(self.push_new(class, Form::View, 0, || view)?.head.as_ptr());
            object.head().count.set(depth);
            object.mark(Mark::ReadOnly, !field.is_writable() || parent.is(Mark::ReadOnly));
            self.adopt(object, notes);
        }
        Ok(())
    }

    /// `[-0, +1, m]` Makes an object that has ended as `gone` says.
    #[cfg(feature = "snapshot")]
    pub(crate) fn push_ended(&mut self, class: &ClassInfo, gone: Form) -> Result<()> {
        assert!(matches!(gone, Form::Deleted | Form::Taken | Form::Despawned));
        // SAFETY: nothing follows these forms.
        unsafe { self.push_new(class, gone, 0, || ()) }.map(drop)
    }

    /// Ends an object, and drops its value. `gone` is `Deleted` or `Despawned`.
    pub(crate) fn end<'o>(&mut self, object: Instance<'o>, gone: Form) -> Result<(), Refused<'o>> {
        assert!(matches!(gone, Form::Deleted | Form::Despawned) && object.form() != Form::View);
        self.assert_own(object.class());
        object.check_idle()?;
        self.forget_pointers(object);
        // SAFETY: it is not borrowed, and the userdata is alive.
        unsafe {
            let reserved = dispose(self.state(), object, gone);
            self.release_in(object.slot_pointer().cast(), reserved);
        }
        Ok(())
    }

    /// Ends an object that owns a `T`, and gives that.
    pub(crate) fn take<'o, T: 'static>(&mut self, object: Instance<'o>) -> Result<T, Refused<'o>> {
        self.assert_own(object.class());
        object.check_takeable(TypeId::of::<T>())?;
        self.forget_pointers(object);
        // SAFETY: it owns a `T` and is not borrowed. Once vacated, it never touches that again.
        unsafe {
            Ok(match object.vacate(Form::Taken) {
                None => object.body::<T>().read(),
                Some((value, reserved)) => {
                    self.release_in(object.slot_pointer().cast(), reserved);
                    let value = match value.downcast::<Part>() {
                        Ok(part) => part.into_value().expect("it has its own, with no lease"),
                        Err(value) => value,
                    };
                    *value.downcast().expect("a class unboxes its own type")
                }
            })
        }
    }

    /// Counts the heap bytes of an object anew, even past the cap, since they exist already.
    /// Gives false if that has to be done again, since a borrow that can change the value goes on.
    ///
    /// A value with many items is visited only once the writes to it have paid for that, so filling
    /// one takes linear time. `passed` is how many bytes the script has handed to Rust for this
    /// write. What goes uncounted meanwhile is a few bytes for each item.
    pub(crate) fn measure(&mut self, object: Instance<'_>, passed: usize) -> Result<bool> {
        self.assert_own(object.class());
        let Some(place) = object.ledger().filter(|_| !object.is_inside()) else { return Ok(true) };
        let (class, tie) = (object.class(), object.tie());
        let is_final = !object.has_cells() || object.head().borrows.take().is_some();
        let Ok((value, _guard)) = borrow_any(object, None, None, false) else { return Ok(false) };
        // SAFETY: the guard borrows the value, so the object cannot end and its ledger stays where
        // it is.
        unsafe {
            let visit = |reach| {
                let mut walk = Walk::new(reach);
                class.visit(value.as_ref(), tie.as_deref(), &mut walk);
                walk
            };
            let digest = |shallow: &Walk| (shallow.bytes / 16) as u32;
            let Ledger { reserved, slack, shallow: before } = place.read();
            if slack > 0 {
                let glance = visit(Reach::Shallow);
                let shallow = digest(&glance);
                let bytes =
                    (shallow.abs_diff(before) as usize).saturating_mul(16).saturating_add(passed);
                let paid = ITEMS_PER_WRITE + bytes / BYTES_PER_ITEM;
                if paid < slack as usize {
                    place.write(Ledger { reserved, slack: slack - paid as u32, shallow });
                    self.follow_pointers(object, &glance, passed);
                    return Ok(is_final);
                }
            }
            let heap = visit(Reach::Deep);
            self.spend(heap.items);
            let own = size_of_val(value.as_ref()) + object.part().map_or(0, |_| PART_SIZE);
            // What a cell that is in use holds cannot be seen, so no bytes are given back.
            let size =
                own.saturating_add(heap.bytes).max(if heap.is_blocked { reserved } else { 0 });
            let header = object.slot_pointer().cast();
            match size.checked_sub(reserved) {
                Some(0) => {}
                None => self.release_in(header, reserved - size),
                Some(more) => self.count_in(header, more, !object.is(Mark::Stale))?,
            }
            let slack =
                if heap.items > FEW_ITEMS { heap.items.try_into().unwrap_or(u32::MAX) } else { 0 };
            place.write(Ledger {
                reserved: size,
                slack,
                shallow: if slack > 0 { digest(&visit(Reach::Shallow)) } else { 0 },
            });
            self.follow_pointers(object, &heap, passed);
        }
        Ok(is_final)
    }
}

impl<'s> Instance<'s> {
    /// Fails unless the object owns a value of just the type `target`, which is free to go.
    pub(crate) fn check_takeable(self, target: TypeId) -> Result<(), Refused<'s>> {
        self.check_idle()?;
        if !self.is_script_owned() || self.is_inside() || self.class().type_id != target {
            return Err(self.refuse(Refusal::NotOwned));
        }
        if self.is(Mark::ReadOnly) { Err(self.refuse(Refusal::ReadOnly)) } else { Ok(()) }
    }
}
