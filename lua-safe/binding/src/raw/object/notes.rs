//! The Lua values that an object holds.
//!
//! They are in its *notes*: a table that is its environment, is made on first need, and never
//! leaves this module. Entry 1 is the object itself. A view or a linked copy starts out with its
//! parent's notes as its environment, and moves those to entry 2 when it gets its own.
//! An object that holds nothing but attachments has no notes: those are its environment.

use super::form::{Form, HAS_NOTES, HAS_PARENT, Mark, ONLY_ATTACHMENTS};
use super::instance::Instance;
use crate::raw::error::Result;
use crate::raw::frame::Frame;
use crate::raw::layout::{Payload, Slot, Table, UserData};
use crate::raw::types::{Peek, Place, Scalar};
use crate::raw::{ffi, slots};
use lua_sys::{LUA_TTABLE, LUA_TUSERDATA};

const OWNER: u32 = 1;
const PARENT_NOTES: u32 = 2;
const HOME: u32 = 3;

/// A value that an object can hold.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Note {
    /// The table of the fields that scripts have added.
    Fields,
    /// The host's own table.
    Attachments,
    /// The object that a part lies in. Only `part.rs` can set it.
    Home,
    /// The table of the parts that scripts have read from it, by their keys.
    Parts,
    /// The order in which `next` gives the keys of a collection.
    Order,
    /// What counts the heap bytes that a walk cannot see.
    Charge,
    /// The view of the property with this index.
    View(u16),
}

impl Note {
    #[inline]
    fn index(self) -> u32 {
        match self {
            Note::Home => HOME,
            Note::Fields => 4,
            Note::Parts => 5,
            Note::Attachments => 6,
            Note::Order => 7,
            Note::Charge => 8,
            Note::View(index) => 9 + u32::from(index),
        }
    }

    #[inline]
    fn key(self) -> Scalar {
        Scalar::Number(self.index().into())
    }
}

fn table_slot(table: *mut Table) -> Slot {
    Slot { payload: Payload { object: table.cast() }, tag: LUA_TTABLE }
}

impl Instance<'_> {
    #[inline]
    fn environment(self) -> *mut Table {
        // SAFETY: the userdata is alive.
        unsafe { (*self.slot_pointer()).environment }
    }

    #[inline]
    fn own_notes(self) -> Option<*mut Table> {
        self.has_any(HAS_NOTES).then(|| self.environment())
    }

    /// Its attachments, if they are its environment.
    #[inline]
    fn only_attachments(self) -> Option<*mut Table> {
        let has_them = self.head().count.get() == ONLY_ATTACHMENTS;
        (has_them && !self.has_any(HAS_NOTES | HAS_PARENT)).then(|| self.environment())
    }
}

impl<'s> Frame<'s> {
    /// `notes` must be alive.
    #[inline]
    unsafe fn noted(&self, notes: *mut Table, key: Scalar) -> Slot {
        // SAFETY: the table is alive, and nothing allocates here.
        unsafe {
            let slot = slots::find(self.l, notes, Peek::Scalar(key)).filter(|slot| !slot.is_null());
            slot.map_or(Slot::NIL, |slot| slots::load(slot))
        }
    }

    #[inline]
    fn note(&self, object: Instance<'_>, note: Note) -> Slot {
        match (object.own_notes(), note) {
            // SAFETY: the object keeps its notes alive.
            (Some(notes), _) => unsafe { self.noted(notes, note.key()) },
            (None, Note::Attachments) => object.only_attachments().map_or(Slot::NIL, table_slot),
            (None, _) => Slot::NIL,
        }
    }

    /// Gives other attachments, or none, to an object that has neither notes nor a parent.
    #[inline]
    fn set_only_attachments(&mut self, object: Instance<'_>, value: Slot) {
        assert!(!object.has_any(HAS_NOTES | HAS_PARENT));
        let table = value.object::<Table>(LUA_TTABLE);
        // Without any, the environment is never read, and has only to be alive.
        let environment = table.unwrap_or(object.class().metatable());
        // SAFETY: both are alive, and this never raises.
        unsafe { ffi::lsafe_set_environment(self.l, object.slot_pointer(), environment) };
        object.head().count.set(table.map_or(0, |_| ONLY_ATTACHMENTS));
    }

    /// The notes of `object`, which it keeps alive. They are made if it has none.
    pub(super) fn notes(&mut self, object: Instance<'_>) -> Result<*mut Table> {
        self.notes_up_to(object, Note::Fields)
    }

    /// The same, and new ones have room for the notes up to `last`.
    fn notes_up_to(&mut self, object: Instance<'_>, last: Note) -> Result<*mut Table> {
        self.assert_own(object.class());
        if let Some(notes) = object.own_notes() {
            return Ok(notes);
        }
        let room_for_attachments =
            object.only_attachments().map_or(0, |_| Note::Attachments.index());
        let mut guard = self.open();
        let frame = &mut guard.view().frame;
        let notes = Place::Slot(frame.top());
        frame.ensure(2)?;
        frame.push_table(last.index().max(room_for_attachments) as usize, 0)?;
        // A finalizer may have made them meanwhile, or attachments.
        if !object.has_any(HAS_NOTES) {
            let notes = frame.value(notes).object::<Table>(LUA_TTABLE).expect("it is a table");
            let own = Slot {
                payload: Payload { object: object.slot_pointer().cast() },
                tag: LUA_TUSERDATA,
            };
            let attachments = object.only_attachments();
            if attachments.is_some() && room_for_attachments == 0 {
                drop(guard);
                return self.notes_up_to(object, last);
            }
            // SAFETY: the array has these slots, and all these values are alive.
            unsafe {
                let entry = |key: u32| (*notes).array.add(key as usize - 1);
                assert!((*notes).array_size as u32 >= HOME);
                slots::assign(frame.l, notes, entry(OWNER), own);
                if object.has_any(HAS_PARENT) {
                    slots::assign(
                        frame.l,
                        notes,
                        entry(PARENT_NOTES),
                        table_slot(object.environment()),
                    );
                }
                if let Some(attachments) = attachments {
                    let slot = entry(Note::Attachments.index());
                    slots::assign(frame.l, notes, slot, table_slot(attachments));
                    object.head().count.set(0);
                }
                ffi::lsafe_set_environment(frame.l, object.slot_pointer(), notes);
            }
            object.head().marks.update(|marks| marks | HAS_NOTES);
        }
        Ok(object.environment())
    }

    /// `child` must have no notes, attachments or parent, and `notes` must be those of a live object.
    pub(super) unsafe fn adopt(&mut self, child: Instance<'_>, notes: *mut Table) {
        // SAFETY: both are alive, and this never raises.
        unsafe { ffi::lsafe_set_environment(self.l, child.slot_pointer(), notes) };
        child.head().marks.update(|marks| marks | HAS_PARENT);
    }

    /// Makes `copy` remember that it came from the property `index` of `parent`. An object that
    /// is tied to anything else already stays as it is.
    pub(crate) fn link(
        &mut self,
        copy: Instance<'_>,
        parent: Instance<'_>,
        index: u16,
    ) -> Result<()> {
        self.assert_own(copy.class());
        let notes = self.notes(parent)?;
        if matches!(copy.form(), Form::Inline | Form::Boxed)
            && !copy.has_any(HAS_NOTES | HAS_PARENT)
            && copy.only_attachments().is_none()
        {
            // SAFETY: it has none of them.
            unsafe { self.adopt(copy, notes) };
            copy.head().count.set(index);
            copy.mark(Mark::Linked, true);
        }
        Ok(())
    }

    /// The object that a view or a linked copy came from.
    pub(crate) fn parent<'o>(&self, child: Instance<'o>) -> Option<Instance<'o>> {
        self.assert_own(child.class());
        if !child.has_any(HAS_PARENT) {
            return None;
        }
        // SAFETY: the child keeps its parent's notes alive for good, and those their owner.
        unsafe {
            let notes = match child.own_notes() {
                Some(own) => {
                    self.noted(own, Scalar::Number(PARENT_NOTES.into())).object(LUA_TTABLE)?
                }
                None => child.environment(),
            };
            let owner = self.noted(notes, Scalar::Number(OWNER.into()));
            Some(Instance::at(owner.object::<UserData>(LUA_TUSERDATA)?.add(1).cast()))
        }
    }

    /// `[-0, +(0|1), m]` Pushes a note, if the object has it.
    #[inline]
    pub(crate) fn push_note(&mut self, object: Instance<'_>, note: Note) -> Result<bool> {
        self.assert_own(object.class());
        self.ensure(1)?;
        let value = self.note(object, note);
        let is_there = value.scalar().is_none();
        if is_there {
            // SAFETY: there is room, and the object keeps the value alive.
            unsafe { slots::push(self.l, value) };
        }
        Ok(is_there)
    }

    pub(crate) fn set_note(
        &mut self,
        object: Instance<'_>,
        note: Note,
        value: Place,
    ) -> Result<()> {
        assert!(!matches!(note, Note::Home));
        if matches!(note, Note::Attachments) && !object.has_any(HAS_NOTES | HAS_PARENT) {
            self.assert_own(object.class());
            self.set_only_attachments(object, self.value(value));
            return Ok(());
        }
        let last = if matches!(note, Note::Attachments) { note } else { Note::Fields };
        let notes = self.notes_up_to(object, last)?;
        // SAFETY: the object keeps its notes alive, and the index is checked.
        unsafe {
            if note.index() <= (*notes).array_size as u32 {
                let slot = (*notes).array.add(note.index() as usize - 1);
                slots::assign(self.l, notes, slot, self.value(value));
                return Ok(());
            }
        }
        let mut guard = self.open();
        let frame = &mut guard.view().frame;
        frame.ensure(3)?;
        let value = frame.value(value);
        // SAFETY: there is room, and the object keeps its notes alive.
        unsafe {
            for operand in [table_slot(notes), Slot::of(note.key()), value] {
                slots::push(frame.l, operand);
            }
        }
        frame.assign(true)
    }

    /// After this, `set_home_note` cannot fail.
    pub(super) fn reserve_home_note(&mut self, object: Instance<'_>) -> Result<()> {
        if !self.open().view().frame.push_note(object, Note::Home)? {
            let notes = self.notes(object)?;
            let mut guard = self.open();
            let frame = &mut guard.view().frame;
            frame.ensure(3)?;
            // SAFETY: there is room, and the object keeps its notes alive.
            unsafe {
                if !matches!(frame.noted(notes, Note::Home.key()).scalar(), Some(Scalar::Nil)) {
                    return Ok(());
                }
                for operand in [
                    table_slot(notes),
                    Slot::of(Note::Home.key()),
                    Slot::of(Scalar::Boolean(false)),
                ] {
                    slots::push(frame.l, operand);
                }
            }
            frame.assign(true)?;
        }
        Ok(())
    }

    /// The note is never `nil` again, so it keeps its slot.
    pub(super) fn set_home_note(&mut self, object: Instance<'_>, parent: Option<Place>) {
        let notes = object.own_notes().expect("the note has been reserved");
        let value = parent.map_or(Slot::of(Scalar::Boolean(false)), |parent| self.value(parent));
        // SAFETY: the object keeps its notes alive, and the slot is theirs.
        unsafe {
            let slot = slots::find(self.l, notes, Peek::Scalar(Note::Home.key()));
            let slot = slot.filter(|slot| !slot.is_null()).expect("the note has been reserved");
            slots::assign(self.l, notes, slot, value);
        }
    }

    /// The Lua values of an object, in the order of `LSAFE_HELD_`.
    #[cfg(feature = "snapshot")]
    pub(in crate::raw) fn held_by(&self, object: Instance<'_>) -> [Slot; ffi::HELD_COUNT as usize] {
        if object.end().is_some() {
            return [Slot::NIL; ffi::HELD_COUNT as usize];
        }
        let notes = object.own_notes();
        let note = |note| self.note(object, note);
        let parent = object.holder().or(self.parent(object)).map_or(Slot::NIL, |parent| Slot {
            payload: Payload { object: parent.slot_pointer().cast() },
            tag: LUA_TUSERDATA,
        });
        let [fields, attachments, order, parts] =
            [Note::Fields, Note::Attachments, Note::Order, Note::Parts].map(note);
        [fields, attachments, order, parent, parts, notes.map_or(Slot::NIL, table_slot)]
    }

    /// Releases an object's extra fields and attachments. Never fails.
    pub(crate) fn clear_notes(&mut self, object: Instance<'_>) {
        self.assert_own(object.class());
        if object.only_attachments().is_some() {
            self.set_only_attachments(object, Slot::NIL);
        }
        let Some(notes) = object.own_notes() else { return };
        for note in [Note::Fields, Note::Attachments, Note::Parts, Note::Charge] {
            // SAFETY: the object keeps its notes alive, and `nil` needs no barrier.
            unsafe {
                let slot = slots::find(self.l, notes, Peek::Scalar(note.key()));
                slot.filter(|slot| !slot.is_null()).inspect(|slot| slots::store(*slot, Slot::NIL));
            }
        }
    }
}
