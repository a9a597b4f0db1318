//! Keeps a write such as `npc.position.x = 1` from being lost when `position` gives a copy.
//!
//! Converting such a value may make a copy: a table, or a new object. While that goes on, the state
//! notes what is made. Afterwards a copy that can go back through a setter is *linked* to its
//! owner, and every other is made read-only.

use crate::raw::{Frame, Instance, Mark, Place, Registry};
use crate::{Result, Scope, Type};

/// The reading of one field, property or constant.
pub(crate) struct Copying<'s> {
    registry: &'s Registry,
    first: usize,
    was_copying: bool,
}

impl Drop for Copying<'_> {
    fn drop(&mut self) {
        self.registry.is_copying.set(self.was_copying);
        self.registry.copies.borrow_mut().truncate(self.first);
    }
}

impl<'s> Copying<'s> {
    pub(crate) fn new(frame: &Frame<'s>) -> Self {
        let registry = &frame.state().classes.registry;
        let first = registry.copies.borrow().len();
        Copying { registry, first, was_copying: registry.is_copying.replace(false) }
    }

    /// Deals with the copies in the value in slot `index`. `setter` is the owner and the index of its
    /// property, if the value can be written back.
    pub(crate) fn seal(
        self,
        s: &mut Scope<'_>,
        index: u32,
        setter: Option<(Instance<'_>, u16)>,
    ) -> Result<()> {
        self.registry.is_copying.set(false);
        match &mut self.registry.copies.borrow_mut()[self.first..] {
            [] => return Ok(()),
            copies => copies.sort_unstable(),
        }
        let mut s = s.scope();
        match (s.frame.instance(index), setter) {
            (Some(copy), Some((owner, property))) if self.has(copy.address()) => {
                s.frame.link(copy, owner, property)
            }
            _ => self.freeze(&mut s, index),
        }
    }

    fn has(&self, address: usize) -> bool {
        self.registry.copies.borrow()[self.first..].binary_search(&address).is_ok()
    }

    /// Goes no deeper than the conversion did.
    fn freeze(&self, s: &mut Scope<'_>, index: u32) -> Result<()> {
        let value = Place::Slot(index);
        if !self.has(s.frame.address(value)) {
            return Ok(());
        }
        if let Some(object) = s.frame.peek_instance(value) {
            object.mark(Mark::ReadOnly, true);
        } else if s.frame.type_of(value) == Type::Table && s.frame.freeze(value) {
            let (top, mut position) = (s.frame.top(), 0);
            while s.frame.push_entry(value, &mut position)? {
                self.freeze(s, top)?;
                self.freeze(s, top + 1)?;
                s.frame.pop(2);
            }
        }
        Ok(())
    }
}

/// `[-0, +2, m]` Pushes the owner of a linked copy, and the name of its property.
fn push_source(s: &mut Scope<'_>, copy: Instance<'_>) -> Result<()> {
    let owner = s.frame.parent(copy).expect("a linked copy has a parent");
    let mut properties = owner.class().lineage().flat_map(|class| class.properties());
    let member = properties.find(|member| member.property.index == copy.linked_property());
    s.frame.push_instance(owner)?;
    s.frame.push(member.expect("the owner has the property").property.name.as_str())
}

/// Gives a linked copy the property's present value, so that writing it back undoes nothing.
pub(crate) fn refresh(s: &mut Scope<'_>, copy: Instance<'_>) -> Result<()> {
    let mut s = s.scope();
    let index = s.frame.top();
    push_source(&mut s, copy)?;
    s.frame.index(false)?;
    if let Some(fresh) = s.frame.peek_instance(Place::Slot(index)).filter(|it| it.is(Mark::Linked))
    {
        copy.exchange(fresh);
    }
    Ok(())
}

pub(crate) fn write_back(s: &mut Scope<'_>, copy: Instance<'_>) -> Result<()> {
    let mut s = s.scope();
    push_source(&mut s, copy)?;
    s.frame.push_instance(copy)?;
    // A setter that writes to its argument must not set this off again.
    copy.mark(Mark::Linked, false);
    let outcome = s.frame.assign(false);
    copy.mark(Mark::Linked, !copy.has_ended());
    outcome
}
