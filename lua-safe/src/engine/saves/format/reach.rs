//! Whose data reaches which table of a document. That decides whose memory a table is, and which
//! classes it may name: a mod's data only those that the mod holds itself.

use super::document::{Allowance, Document, Value};
use crate::Result;
use std::collections::BTreeMap;

/// A number for the game or one mod.
pub(in super::super) type Party = usize;
pub(in super::super) const GAME: Party = 0;

/// An object or a storage, and whose it is.
pub(in super::super) type Root = (Party, Value);

const NOBODY: Party = Party::MAX;

/// Shows `visit` each root and table once for each party that reaches it, with whether that party
/// is the first. The game comes first, and what it reaches is shown for no other. A reference to a
/// script object leads nowhere, since that is a root of its own.
fn walk(
    document: &Document<'_>,
    roots: &[Root],
    allowance: &mut impl Allowance,
    mut visit: impl FnMut(Party, Value, bool),
) -> Result<()> {
    let mut roots = roots.to_vec();
    roots.sort_by_key(|(party, _)| *party);
    let (mut last_party, mut waiting) = (vec![NOBODY; document.tables.len()], Vec::new());
    for (party, root) in roots {
        let mut enter = |value, waiting: &mut Vec<(Value, bool)>| {
            if let Value::Table(at) = value
                && ![GAME, party].contains(&last_party[at])
            {
                waiting.push((value, last_party[at] == NOBODY));
                last_party[at] = party;
            }
        };
        match root {
            Value::Table(_) => enter(root, &mut waiting),
            _ => waiting.push((root, true)),
        }
        while let Some((holder, is_first)) = waiting.pop() {
            visit(party, holder, is_first);
            let count = document.held_by(holder).map(|value| enter(value, &mut waiting)).count();
            allowance.take(0, 1 + count / 2)?;
        }
    }
    Ok(())
}

/// The tables that the roots reach, each with the first party that does.
pub(in super::super) fn reachable(
    document: &Document<'_>,
    roots: &[Root],
    allowance: &mut impl Allowance,
) -> Result<Vec<(Party, usize)>> {
    allowance.take(document.tables.len() * 3 * size_of::<usize>(), 0)?;
    let mut tables = Vec::new();
    walk(document, roots, allowance, |party, holder, is_first| {
        if let (Value::Table(at), true) = (holder, is_first) {
            tables.push((party, at));
        }
    })?;
    Ok(tables)
}

/// Each holder of a class, and that class, if neither the game nor the class's own party reaches
/// the holder. `parties` has the party of each class, if it is there.
pub(in super::super) fn trespasses(
    document: &Document<'_>,
    roots: &[Root],
    parties: &[Option<Party>],
    allowance: &mut impl Allowance,
) -> Result<Vec<(Value, usize)>> {
    if parties.is_empty() || roots.iter().all(|(party, _)| *party == GAME) {
        return Ok(Vec::new());
    }
    // The first pass finds the uses by other mods, and the second clears those that are shared.
    let mut found = BTreeMap::new();
    for is_first_pass in [true, false] {
        walk(document, roots, allowance, |party, holder, _| {
            let place = match holder {
                Value::Table(at) => document.objects.len() + at,
                Value::Object(at) => at,
                _ => return,
            };
            for value in document.held_by(holder).filter(|_| party != GAME) {
                let Value::Class(class) = value else { continue };
                match (is_first_pass, parties[class] == Some(party)) {
                    (true, false) => _ = found.insert((place, class), holder),
                    (false, true) => _ = found.remove(&(place, class)),
                    _ => {}
                }
            }
        })?;
        if found.is_empty() {
            break;
        }
    }
    Ok(found.into_iter().map(|((_, class), holder)| (holder, class)).collect())
}
