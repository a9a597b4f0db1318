//! What a snapshot as bytes has to know of objects beside their values, and how it puts that back.

use super::class::UserData;
use crate::raw::{Form, Instance, Mark, MemberKind, Note, Place};
use crate::{Local, Nil, Owner, Result, Scope, Type};

/// The notes that travel with an object, in the order of the core's links.
pub(crate) const NOTES: [Note; 3] = [Note::Fields, Note::Attachments, Note::Order];

impl<'s> Scope<'s> {
    /// The object that a view or a linked copy came from, and the name of the field.
    pub(crate) fn origin_of(
        &mut self,
        object: Instance<'s>,
    ) -> Result<Option<(Local<'s>, &'s str)>> {
        let linked = || {
            let parent = self.frame.parent(object).filter(|_| object.is(Mark::Linked))?;
            let mut members = parent.class().lineage().flat_map(|class| class.properties());
            Some((parent, members.find(|it| it.property.index == object.linked_property())?))
        };
        let Some((parent, member)) = object.viewed().or_else(linked) else { return Ok(None) };
        self.frame.push_instance(parent)?;
        Ok(Some((self.pin_top(), &member.property.name)))
    }

    /// Makes writes to `copy` go back to a property of `parent`, if it has one that can be set.
    /// Nothing may have been read from the copy yet.
    pub(crate) fn link_to(&mut self, copy: Local<'_>, parent: Local<'_>, name: &str) -> Result<()> {
        let s = &mut *self.scope();
        let (copy, parent, name) = (s.instance(copy)?, s.instance(parent)?, s.create(name)?);
        match s.frame.member_kind(parent.class(), Place::Slot(name.index))? {
            MemberKind::Property(member) if member.property.setter.is_some() => {
                s.frame.link(copy, parent, member.property.index)
            }
            _ => Ok(()),
        }
    }

    /// Gives an object a table of [`NOTES`], or with `nil` takes it away.
    pub(crate) fn put_note(
        &mut self,
        object: Instance<'_>,
        note: Note,
        value: Local<'_>,
    ) -> Result<()> {
        let s = &mut *self.scope();
        if s.type_of(value)? != Type::Nil || s.frame.push_note(object, note)? {
            s.frame.set_note(object, note, Place::Slot(value.index))?;
        }
        Ok(())
    }

    /// Shows `visit` each object that is kept from the collector for the scripts' sake, and whose it is.
    pub(crate) fn for_each_anchored(
        &mut self,
        mut visit: impl FnMut(&mut Scope<'_>, Local<'_>, Owner) -> Result<()>,
    ) -> Result<()> {
        self.for_each_key(&self.frame.state().classes.registry.anchors, |s, object, _| {
            let owner: Local = s.pin_top();
            let (owner, value) = (s.read(owner)?, Local::at(&s.frame, owner.index - 1));
            match object.is_script_owned() {
                true if !s.is_owner_closed(owner) => visit(s, value, owner),
                false if object.is_held_by_host(&s.frame) => visit(s, value, Owner::GAME),
                _ => Ok(()),
            }
        })
    }

    /// Lets go of the anchored objects, and of what scripts have added to those of the host.
    pub(crate) fn drop_anchors(&mut self) -> Result<()> {
        self.for_each_key(&self.frame.state().classes.registry.anchors, |s, object, _| {
            if !object.is_script_owned() {
                let nil = s.create(Nil)?;
                NOTES.into_iter().try_for_each(|note| s.put_note(object, note, nil))?;
                object.mark(Mark::HasLuaValues, false);
            }
            s.anchor(object, false)
        })
    }

    /// Anchors an object for the acting owner.
    pub(crate) fn restore_anchor(&mut self, object: Local<'_>) -> Result<()> {
        let s = &mut *self.scope();
        let object = s.instance(object)?;
        match object.form() {
            Form::Inline | Form::Boxed | Form::Part => s.anchor(object, true),
            _ => s.anchor_if_hosted(object),
        }
    }

    /// Declares the class of `T`, and gives scripts nothing.
    pub(crate) fn declare_class<T: UserData>(&mut self) -> Result<()> {
        self.frame.declared::<T>().map(drop)
    }

    /// Whether an object is there, as far as that can be told now.
    pub(crate) fn may_be_alive(&self, object: Instance<'s>) -> bool {
        self.is_instance_alive(object).unwrap_or(true)
    }
}
