//! Has each alias hold its table of the storage again after a restore, as `claims.rs` decides.
//!
//! If a table is the same one as in the game that saved, the restore fills it in place, so that all
//! who hold it are right. Otherwise it is left as it is, and only its aliases are set.

use super::aliases;
use super::build::missing;
use super::claims::{self, Decision, Judge, Listed};
use super::environments::Environments;
use super::first_seen;
use super::format::{self, Change, Party};
use super::references::{Place, for_each_reference};
use super::state::{Saves, aside};
use super::table_map::{Edge, TableMap};
use crate::engine::sink::Failure;
use crate::{Local, Nil, Result, Scope, Table};
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub(super) struct Rejoin {
    /// From before the storages were filled.
    before: TableMap,
    listed: Listed,
    doubts: Vec<Edge>,
}

impl Rejoin {
    /// Comes before the storages are filled.
    pub(super) fn begin(
        saves: &Saves,
        s: &mut Scope<'_>,
        environments: &Environments<'_>,
        owners: &[format::Owner],
    ) -> Result<Rejoin> {
        aside(s, |s| {
            let mut listed = Listed::new();
            for owner in owners {
                let Some(environment) = environments.named(owner.name.as_deref()) else { continue };
                aliases::note_restored(s, environment, &owner.aliases)?;
                for alias in &owner.aliases {
                    listed.entry((environment.party, alias.name)).or_default().push(*alias);
                }
            }
            let mut before = TableMap::of_storages(saves, s, environments, None)?;
            if !listed.is_empty() || before.has_stored() {
                before.add_scripts(saves, s, environments, None)?;
            }
            Ok(Rejoin { before, listed, doubts: Vec::new() })
        })
    }

    /// Comes after the storages of these parties have been filled. Sets the aliases, and gives the
    /// list of the tables that are to stand for restored ones, with their positions by the addresses of those.
    pub(super) fn carry_out<'s>(
        &mut self,
        saves: &Saves,
        s: &mut Scope<'s>,
        environments: &Environments<'_>,
        parties: &BTreeSet<Party>,
    ) -> Result<(HashMap<usize, usize>, Local<'s, Table>)> {
        let (mut positions, tables) = (HashMap::new(), s.create_table()?);
        self.doubts = aside(s, |s| {
            saves.call::<()>(s, ("variables", "expect_frame"), ())?;
            let held = claims::held(&self.before, &self.listed, parties);
            if held.is_empty() {
                let forget =
                    |party: &Party| first_seen::store(saves, s, &environments.0[*party], []);
                return parties.iter().try_for_each(forget).map(|()| Vec::new());
            }
            let after = TableMap::of_storages(saves, s, environments, None)?;
            let maps = (&self.before, &after);
            let decision = Judge::decide(s, environments, maps, &self.listed, &held)?;
            self.set(s, &after, &decision)?;
            self.note_changes(saves, s, (environments, parties), &after, &decision)?;
            for (index, (new, old)) in (1..).zip(&decision.same) {
                let s = &mut *s.scope();
                let (new, old) = (after.value(s, *new)?, self.before.value(s, *old)?);
                let old: Local<Table> = s.read(old)?;
                positions.insert(s.address(new)?, index);
                s.set_metatable(old, Nil)?;
                s.raw_set(tables, index, old)?;
            }
            Ok(decision.doubts)
        })?;
        Ok((positions, tables))
    }

    fn set(&self, s: &mut Scope<'_>, after: &TableMap, decision: &Decision) -> Result<()> {
        let Decision { same, claims, .. } = decision;
        let moved = claims.iter().filter(|it| same.get(&it.target) != Some(&it.edge.to));
        let moved = moved.map(|it| (it.edge, it.target));
        for_each_place(s, &self.before, moved, |s, place, _, target| {
            let table = match same.get(&target) {
                Some(old) => self.before.value(s, *old)?,
                None => after.value(s, target)?,
            };
            let table = s.read(table)?;
            place.set(s, table)
        })
    }

    /// Has the next save say of each alias what this one did.
    fn note_changes(
        &self,
        saves: &Saves,
        s: &mut Scope<'_>,
        (environments, parties): (&Environments<'_>, &BTreeSet<Party>),
        after: &TableMap,
        Decision { same, claims, contents, .. }: &Decision,
    ) -> Result<()> {
        let mut changes = BTreeMap::new();
        for claim in claims {
            let known = changes.entry((claim.party, claim.target)).or_insert(Change::Unknown);
            *known = claim.saved.map_or(*known, |saved| saved.change.max(*known));
        }
        parties.iter().try_for_each(|party| {
            let own = changes.range((*party, 0)..(*party + 1, 0)).map(|((_, target), change)| {
                let (map, id) =
                    same.get(target).map_or((after, *target), |old| (&self.before, *old));
                (map, id, (contents[target], *change))
            });
            first_seen::store(saves, s, &environments.0[*party], own)
        })
    }

    /// Comes after the scripts have had their chance to set the places. Gives what to report.
    pub(super) fn finish(
        &self,
        saves: &Saves,
        s: &mut Scope<'_>,
        environments: &Environments<'_>,
    ) -> Result<Vec<Failure>> {
        if self.doubts.is_empty() {
            return Ok(Vec::new());
        }
        aside(s, |s| {
            let (now, mut names) =
                (TableMap::of_storages(saves, s, environments, None)?, BTreeSet::new());
            let doubts = self.doubts.iter().map(|edge| (*edge, ()));
            for_each_place(s, &self.before, doubts, |s, place, value, ()| {
                if now.find(s, value)?.is_none() {
                    names.insert(place.name(s)?);
                }
                Ok(())
            })?;
            Ok(names.into_iter().map(report).collect())
        })
    }
}

/// Shows `visit` each of these places that still holds its table, with that and what it came with.
fn for_each_place<T: Copy>(
    s: &mut Scope<'_>,
    map: &TableMap,
    edges: impl IntoIterator<Item = (Edge, T)>,
    mut visit: impl FnMut(&mut Scope<'_>, Place<'_>, Local<'_>, T) -> Result<()>,
) -> Result<()> {
    let mut by_holder = BTreeMap::<_, HashMap<_, _>>::new();
    for (edge, with) in edges {
        by_holder.entry(edge.from).or_default().insert((Some(edge.to), edge.word), with);
    }
    for (holder, wanted) in by_holder {
        let s = &mut *s.scope();
        let holder = map.value(s, holder)?;
        for_each_reference(s, holder, |s, place, value| {
            let with = wanted.get(&(map.find(s, value)?, place.word(s)?));
            with.map_or(Ok(()), |with| visit(s, place, value, *with))
        })?;
    }
    Ok(())
}

fn report(name: String) -> Failure {
    let message = format!(
        "'{name}' held a table of storage in the game that saved, and here it has other contents. \
         It keeps them, since it may be a constant that has been edited. Set it, or the field of \
         storage, in OnStorageLoaded"
    );
    Failure::new("the restore", missing(message))
}
