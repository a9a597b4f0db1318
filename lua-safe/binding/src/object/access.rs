//! What the host does with an object.

use crate::borrow::{acquire, before_open_read, before_open_write};
use crate::raw::{Claim, ClassInfo, Form, Frame, Instance, Mark, Note, Place, Refusal};
use crate::{
    Error, ErrorKind, Handle, Local, Object, Owned, Ref, RefMut, Result, Scope, Table, Type,
};
use std::any::TypeId;

/// # Objects
impl<'s> Scope<'s> {
    /// The slot of a value, which is pinned there.
    #[inline(always)]
    fn slot_of(&mut self, value: impl Handle) -> Result<u32> {
        match self.frame.place(value)? {
            Place::Slot(index) => Ok(index),
            place => {
                self.frame.push_copy(place)?;
                Ok(self.pin_top::<crate::Any>().index)
            }
        }
    }

    pub(super) fn instance(&mut self, value: impl Handle) -> Result<Instance<'s>> {
        let index = self.slot_of(value)?;
        let object = self.frame.instance(index);
        object
            .filter(|object| !object.class().behaviour.is_class_value)
            .ok_or_else(|| self.frame.unexpected("an object", Place::Slot(index)))
    }

    #[inline(always)]
    pub(super) fn claim<T: 'static>(
        &mut self,
        value: impl Handle,
        write: bool,
    ) -> Result<Claim<'s>> {
        let index = self.slot_of(value)?;
        self.claim_slot::<T>(index, write)
    }

    #[inline(always)]
    pub(crate) fn claim_slot<T: 'static>(&mut self, index: u32, write: bool) -> Result<Claim<'s>> {
        match self.frame.claim_slot(index, TypeId::of::<T>(), write) {
            Some(claim) => Ok(claim),
            None => Err(self.frame.not_a::<T>(Place::Slot(index))),
        }
    }

    /// Borrows the value of an object for reading. Fails if it has ended or is being written.
    ///
    /// To get the handle from one of any kind, [`read`](Self::read) it. An [`Owned`] takes a slot
    /// until this scope ends.
    #[inline]
    pub fn borrow<T: 'static>(
        &mut self,
        object: impl Handle<Kind = Object<T>>,
    ) -> Result<Ref<'s, T>> {
        let mut claim = self.claim::<T>(object, false)?;
        if claim.object().needs_read_hooks() {
            before_open_read(self, claim.object())?;
        }
        acquire(self, &mut claim)?;
        Ok(claim.into_ref())
    }

    /// Borrows the value of an object exclusively. Drop the borrow before calling a script that may
    /// use the object.
    ///
    /// Fails if it has ended, is borrowed or is read-only, and for a copy that a property gave,
    /// since the write could not go back to its owner.
    ///
    /// ```
    /// # use lua_safe::{Class, Function, Local, Lua, Object, Scope};
    /// struct Npc { hp: i32 }
    ///
    /// # let mut lua = Lua::new()?;
    /// # let mut s = lua.scope();
    /// s.register_class_with("Npc", |class: &mut Class<Npc>| {
    ///     class.constructor(|| Object(Npc { hp: 9 })).read_only_field("hp", |npc| &npc.hp);
    ///     class.method("hurt", |s: &mut Scope, this: Local<Object<Npc>>, then: Local<Function>| {
    ///         s.borrow_mut(this)?.hp -= 1;
    ///         s.run_function(then, this)
    ///     });
    /// })?;
    /// s.run("Npc():hurt(function(npc) assert(npc.hp == 8) end)")?;
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[inline]
    pub fn borrow_mut<T: 'static>(
        &mut self,
        object: impl Handle<Kind = Object<T>>,
    ) -> Result<RefMut<'s, T>> {
        let mut claim = self.claim::<T>(object, true)?;
        if claim.object().needs_write_hooks() {
            before_open_write(self, claim.object())?;
        }
        acquire(self, &mut claim)?;
        Ok(claim.into_mut())
    }

    /// Moves the value out of an object that Lua owns, which then has ended for scripts. Fails if it
    /// is borrowed, has ended, or is of a class that only extends `T`.
    pub fn take_object<T: 'static>(&mut self, object: impl Handle<Kind = Object<T>>) -> Result<T> {
        let mut s = self.scope();
        let object = s.instance(object)?;
        s.take_instance(object)
    }

    pub(crate) fn take_instance<T: 'static>(&mut self, object: Instance<'_>) -> Result<T> {
        let value = self.frame.take(object)?;
        self.release_ended(object);
        Ok(value)
    }

    /// Ends an object, so that each later use of it is an error. A value that Lua owns is dropped
    /// now. One that is shared or keyed stays with the host, and is a new object the next time.
    ///
    /// Fails if the object is borrowed, has ended already, or is a field of another.
    pub fn delete_object(&mut self, object: impl Handle) -> Result<()> {
        let mut s = self.scope();
        let object = s.instance(object)?;
        s.end_instance(object)
    }

    pub(super) fn end_instance(&mut self, object: Instance<'_>) -> Result<()> {
        let gone = match object.form() {
            Form::View => return Err(object.refuse(Refusal::NotOwned).into()),
            Form::Part if object.is_inside() => {
                return Err(object.refuse(Refusal::NotOwned).into());
            }
            Form::Keyed => Form::Despawned,
            _ => Form::Deleted,
        };
        self.frame.end(object, gone)?;
        self.release_ended(object);
        self.frame.run_deferred();
        Ok(())
    }

    /// Releases the Lua values that an object held, once it has ended.
    fn release_ended(&mut self, object: Instance<'_>) {
        self.frame.clear_notes(object);
        object.mark(Mark::Linked, false);
        // If this fails, the next sweep releases the ended object.
        drop(self.anchor(object, false));
    }

    /// Whether a value is still there: not for `nil`, nor for an object that has been deleted, taken
    /// or despawned. For a keyed object this fails unless its world is lent and can be read.
    pub fn is_alive(&mut self, value: impl Handle) -> Result<bool> {
        let mut s = self.scope();
        let index = s.slot_of(value)?;
        match s.frame.instance(index) {
            Some(object) => s.is_instance_alive(object),
            None => Ok(s.frame.type_of(Place::Slot(index)) != Type::Nil),
        }
    }

    pub(super) fn is_instance_alive(&self, object: Instance<'s>) -> Result<bool> {
        let root = object.root();
        if root.form() != Form::Keyed && !root.is_inside() {
            return Ok(!root.has_ended());
        }
        match self.frame.claim_instance(root, root.class().rust_type(), false).borrow() {
            Err(refused) if matches!(refused.reason, Refusal::NotInWorld | Refusal::OwnerGone) => {
                Ok(false)
            }
            Err(refused)
                if !matches!(refused.reason, Refusal::InUse | Refusal::Lost | Refusal::Locked) =>
            {
                Err(refused.into())
            }
            _ => Ok(true),
        }
    }

    /// Fails for an object that is known to have ended.
    pub(super) fn check_alive(&self, object: Instance<'s>) -> Result<()> {
        let root = object.root();
        match self.is_instance_alive(root) {
            Ok(false) if root.has_ended() => Err(root.refuse(Refusal::Gone).into()),
            Ok(false) => Err(root.refuse(Refusal::NotInWorld).into()),
            _ => Ok(()),
        }
    }

    fn object_class(&self, value: impl Handle) -> Result<Option<&'s ClassInfo>> {
        let class = self.frame.class_of(self.frame.place(value)?);
        Ok(class.filter(|class| !class.behaviour.is_class_value))
    }

    /// The name of a value's class, if it is an object. One that has ended keeps its class.
    pub fn class_name(&self, value: impl Handle) -> Result<Option<&'s str>> {
        Ok(self.object_class(value)?.map(|class| class.behaviour.name.as_str()))
    }

    /// The same, or the name of the class that it [stands for](super::Class::stands_for).
    #[doc(hidden)]
    pub fn represented_class(&self, value: impl Handle) -> Result<Option<&'s str>> {
        let mut lineage = self.object_class(value)?.into_iter().flat_map(ClassInfo::lineage);
        Ok(lineage.find(|class| !class.stands_for_base()).map(|it| it.behaviour.name.as_str()))
    }

    /// The name of a value's class, and then of each class that it extends. Empty unless the value
    /// is an object.
    #[doc(hidden)]
    pub fn class_lineage(&self, value: impl Handle) -> Result<Vec<&'s str>> {
        let lineage = self.object_class(value)?.into_iter().flat_map(ClassInfo::lineage);
        Ok(lineage.map(|class| class.behaviour.name.as_str()).collect())
    }

    /// Whether a value is an object that is shared or keyed, as opposed to one that Lua owns.
    #[doc(hidden)]
    pub fn is_host_object(&self, value: impl Handle) -> Result<bool> {
        let form = self.frame.peek_instance(self.frame.place(value)?).map(Instance::form);
        Ok(matches!(form, Some(Form::Shared | Form::Keyed | Form::Despawned)))
    }

    /// Whether a value is an object of the class of `T`, or of one that extends it.
    #[inline]
    pub fn is_a<T: 'static>(&self, value: impl Handle) -> Result<bool> {
        Ok(is_class::<T>(&self.frame, self.frame.place(value)?))
    }

    /// A table that lasts as long as the object does, and that scripts cannot reach. This is where an
    /// object keeps Lua values: unlike an [`Owned`] in its struct, the collector sees them, so a
    /// cycle through them is collected.
    pub fn attachments(&mut self, object: impl Handle) -> Result<Local<'s, Table>> {
        self.noted_table(object, Note::Attachments, (0, 0))
    }

    /// [`attachments`](Self::attachments), which are made with this much room if they are new.
    #[doc(hidden)]
    pub fn attachments_with_capacity(
        &mut self,
        object: impl Handle,
        items: usize,
        fields: usize,
    ) -> Result<Local<'s, Table>> {
        self.noted_table(object, Note::Attachments, (items, fields))
    }

    /// The table of the fields that scripts have added to an object of an
    /// [extensible](super::Class::extensible) class.
    pub fn extra_fields(&mut self, object: impl Handle) -> Result<Local<'s, Table>> {
        self.noted_table(object, Note::Fields, (0, 0))
    }

    fn noted_table(
        &mut self,
        object: impl Handle,
        note: Note,
        room: (usize, usize),
    ) -> Result<Local<'s, Table>> {
        self.frame.push_built(|frame| {
            let object = frame.view().instance(object)?;
            frame.view().push_noted_table_with(object, note, room)?;
            Ok(Place::Slot(frame.top() - 1))
        })?;
        Ok(self.pin_top())
    }

    /// `[-0, +1, m]`
    pub(super) fn push_noted_table(&mut self, object: Instance<'_>, note: Note) -> Result<()> {
        self.push_noted_table_with(object, note, (0, 0))
    }

    #[inline]
    fn push_noted_table_with(
        &mut self,
        object: Instance<'_>,
        note: Note,
        (items, fields): (usize, usize),
    ) -> Result<()> {
        if self.frame.push_note(object, note)? {
            return Ok(());
        }
        if object.root().has_ended() {
            return Err(object.root().refuse(Refusal::Gone).into());
        }
        self.anchor_if_hosted(object.root())?;
        self.frame.push_table(items, fields)?;
        // A finalizer may have made it meanwhile.
        if self.frame.push_note(object, note)? {
            self.frame.remove(self.frame.top() - 2);
            return Ok(());
        }
        self.frame.set_note(object, note, Place::Slot(self.frame.top() - 1))
    }

    /// The objects that scripts have made with `new`, and that have been neither deleted nor taken.
    /// At the end of a level, these are its leaks.
    pub fn undeleted_objects(&mut self) -> Result<Vec<Owned>> {
        let mut found = Vec::new();
        let anchors = &self.frame.state().classes.registry.anchors;
        self.for_each_key(anchors, |s, object, place| {
            if object.is_script_owned() {
                found.push(s.frame.keep(place)?);
            }
            Ok(())
        })?;
        Ok(found)
    }
}

#[cold]
pub(super) fn script_error(message: String) -> Error {
    Error::new(ErrorKind::Runtime, message)
}

/// Whether the value is an object of the class of `T`, or of one that extends it.
#[inline(always)]
pub fn is_class<T: 'static>(frame: &Frame<'_>, place: Place) -> bool {
    frame.class_of(place).is_some_and(|class| class.is_a(TypeId::of::<T>()))
}

/// A clone of an object's value.
#[inline]
pub fn clone_of<'s, T: Clone + 'static>(value: Local<'s>, s: &mut Scope<'s>) -> Result<T> {
    let mut claim = s.claim::<T>(value, false)?;
    acquire(s, &mut claim)?;
    s.frame.count_copy(size_of::<T>().max(claim.object().reserved_bytes()))?;
    Ok(claim.get::<T>().clone())
}

#[cold]
pub(super) fn unknown_class(what: &str) -> Error {
    Error::misuse(format!("{what} has no class in this state; register one first"))
}
