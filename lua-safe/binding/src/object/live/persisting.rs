//! Where a part is, for a snapshot as bytes.

use super::link::link_of;
use super::proxy::declare;
use super::shape::Key;
use crate::raw::{Instance, Refusal};
use crate::{Local, Result, Scope};

/// The parent of a part, and its key there.
pub(crate) type Position<'s> = (Local<'s>, Local<'s>);

impl<'s> Scope<'s> {
    /// Makes the class of proxies, unless the state has it.
    pub(crate) fn declare_proxies(&mut self) -> Result<()> {
        declare(self)
    }

    fn position(&mut self, parent: Instance<'_>, key: &Key) -> Result<Position<'s>> {
        Ok((self.local_of(parent)?, self.create(key.peek())?))
    }

    /// The place that a part is read from, unless it has a value of its own.
    pub(crate) fn position_of_part(&mut self, part: Instance<'_>) -> Result<Option<Position<'s>>> {
        let Some((link, parent)) = link_of(part).zip(self.frame.holder_of(part)?) else {
            return Ok(None);
        };
        self.position(parent, &link.keys().0).map(Some)
    }

    /// Shows `visit` each further place of a part.
    pub(crate) fn for_other_positions(
        &mut self,
        part: Instance<'_>,
        mut visit: impl FnMut(&mut Scope<'_>, Position<'_>) -> Result<()>,
    ) -> Result<()> {
        for (address, key) in link_of(part).map(|link| link.keys().1).unwrap_or_default() {
            let s = &mut *self.scope();
            let Some(parent) = s.holder_at(address)? else { continue };
            if s.remembered(parent, &key)? == Some(part) {
                let position = s.position(parent, &key)?;
                visit(s, position)?;
            }
        }
        Ok(())
    }

    /// Whether a part's value is not in its place, since the host has changed the collection.
    pub(crate) fn is_part_lost(&self, part: Instance<'_>) -> bool {
        let borrowed = self.frame.with_value(part, None, |_| ());
        part.is_inside() && borrowed.is_err_and(|refused| refused.reason == Refusal::Lost)
    }
}
