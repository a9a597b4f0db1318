//! Walks nested vectors and maps, for converting, comparing, encoding and decoding. A visitor
//! returns before the walk descends into its item, which keeps each level's stack frame small
//! enough that the deepest nesting fits the native stack in a debug build too.

use crate::convert::MAX_DEPTH;
use crate::{Error, ErrorKind, Local, Result, Scope, Table};

/// A container whose items are being visited.
#[derive(Clone, Copy)]
pub(super) struct Level<'s> {
    pub(super) from: Local<'s, Table>,
    /// The table that is made of `from`, or is compared with it. Otherwise `from` again.
    pub(super) to: Local<'s, Table>,
    pub(super) count: usize,
}

pub(super) trait Walk {
    /// Deals with item `index`, counted from 1, and gives its level if it is to be walked too.
    fn visit<'s>(
        &mut self,
        s: &mut Scope<'s>,
        level: Level<'_>,
        index: usize,
    ) -> Result<Option<Level<'s>>>;

    /// Follows the last item of a level.
    fn leave(&mut self, _s: &mut Scope<'_>, _level: Level<'_>) -> Result<()> {
        Ok(())
    }

    /// Adds to an error that arose within item `index`.
    fn blame(error: Error, _index: usize) -> Error {
        error
    }
}

/// Visits all that is in `level`, depth first.
pub(super) fn walk(
    s: &mut Scope<'_>,
    walker: &mut impl Walk,
    level: Option<Level<'_>>,
) -> Result<()> {
    level.map_or(Ok(()), |level| walk_level(s, walker, level, 0))
}

fn walk_level<W: Walk>(
    s: &mut Scope<'_>,
    walker: &mut W,
    level: Level<'_>,
    depth: usize,
) -> Result<()> {
    if depth == MAX_DEPTH {
        return Err(too_deep());
    }
    s.descend(level.from, |s, _| {
        for index in 1..=level.count {
            let s = &mut *s.scope();
            let outcome = match walker.visit(s, level, index) {
                Ok(Some(inner)) => walk_level(s, walker, inner, depth + 1),
                other => other.map(drop),
            };
            outcome.map_err(|error| W::blame(error, index))?;
        }
        walker.leave(s, level)
    })
}

#[cold]
pub(super) fn too_deep() -> Error {
    let message = format!("maps and arrays are nested more than {MAX_DEPTH} deep");
    Error::new(ErrorKind::Conversion, message)
}
