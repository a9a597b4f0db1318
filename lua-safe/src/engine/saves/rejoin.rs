//! Has each alias hold its table of the storage again after a restore: see `aliases.rs`.
//!
//! If a table is the same one as in the game that saved, the restore fills it in place, so that all
//! who hold it are right. Otherwise it is left as it is, and only its aliases are set.

use super::aliases::{self, Opening};
use super::environments::Environments;
use super::format::{self, Alias, Change, Party};
use super::references::{Place, for_each_reference};
use super::state::Saves;
use super::table_map::{Edge, Id, Kind, TableMap};
use crate::{Local, Nil, Result, Scope, Table};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// What a place is to hold.
#[derive(Clone, Copy)]
struct Claim {
    edge: Edge,
    /// Nothing if the save does not list the place, which is named as the table's field is.
    saved: Option<Alias>,
    party: Party,
    /// The restored table.
    target: Id,
}

/// How a restore is to treat the tables that places outside the save hold.
pub(super) struct Rejoin {
    /// From before the storages were filled.
    before: TableMap,
    saved: HashMap<(Party, u64), Vec<Alias>>,
    /// The places that are not set, and whose table may not be a constant.
    doubts: Vec<Edge>,
}

/// What is known once the storages have the restored tables.
struct Plan<'p> {
    rejoin: &'p Rejoin,
    after: TableMap,
    by_path: HashMap<(Party, u64), Option<Id>>,
    held: aliases::Held,
    /// Each table of `before` with the key of a field that has it in a storage.
    keys: HashSet<(Id, u64)>,
    openings: BTreeMap<Party, Opening>,
    texts: HashMap<u64, u32>,
    old_contents: HashMap<Id, u64>,
    new_contents: HashMap<Id, u64>,
}

impl Rejoin {
    /// Comes before the storages are filled. Gives nothing if no place can be concerned.
    pub(super) fn begin(
        saves: &Saves,
        s: &mut Scope<'_>,
        environments: &Environments<'_>,
        owners: &[format::Owner],
    ) -> Result<Option<Rejoin>> {
        let mut saved = HashMap::<_, Vec<_>>::new();
        aliases::aside(s, |s| {
            for owner in owners {
                let Some(environment) = environments.named(owner.name.as_deref()) else { continue };
                aliases::note_restore(s, environment, &owner.aliases)?;
                for alias in &owner.aliases {
                    saved.entry((environment.party, alias.name)).or_default().push(*alias);
                }
            }
            let mut before = TableMap::of_storages(saves, s, environments, None)?;
            if saved.is_empty() && !before.has_stored() {
                return Ok(None);
            }
            before.add_scripts(saves, s, environments, None)?;
            Ok(Some(Rejoin { before, saved, doubts: Vec::new() }))
        })
    }

    /// Comes after the storages of these parties have been filled. Sets the aliases, and gives the
    /// tables that are to stand for restored ones, by the addresses of those.
    pub(super) fn carry_out<'s>(
        &mut self,
        saves: &Saves,
        s: &mut Scope<'s>,
        environments: &Environments<'_>,
        parties: &BTreeSet<Party>,
    ) -> Result<HashMap<usize, Local<'s, Table>>> {
        let mut reused = Vec::new();
        self.doubts = aliases::aside(s, |s| {
            let holders = self.holders(parties);
            if holders.is_empty() {
                return Ok(Vec::new());
            }
            let mut plan = Plan::new(self, saves, s, environments, &holders)?;
            let (same, claims, doubts) = plan.decide(s, &holders)?;
            plan.set(s, &same, &claims)?;
            plan.note_changes(s, environments, parties, &claims)?;
            for (new, old) in same {
                let s = &mut *s.scope();
                let new = plan.after.value(s, new)?;
                reused.push((s.address(new)?, old));
            }
            Ok(doubts)
        })?;
        let mut tables = HashMap::new();
        for (address, old) in reused {
            let old = self.before.value(s, old)?;
            let old: Local<Table> = s.read(old)?;
            s.set_metatable(old, Nil)?;
            tables.insert(address, old);
        }
        Ok(tables)
    }

    /// The places of each table that is in one of these storages, or that the save names.
    fn holders(&self, parties: &BTreeSet<Party>) -> Vec<(Party, Id, Vec<Edge>)> {
        let (map, mut found) = (&self.before, BTreeMap::<_, Vec<_>>::new());
        for edge in aliases::places(map).filter(|edge| !map.nodes[edge.to].has_functions) {
            let is_listed = |party| self.saved.contains_key(&(party, map.name_of(edge)));
            let party = match (map.nodes[edge.to].kind, map.nodes[edge.from].party) {
                (Kind::Stored(party), _) => party,
                // A mod's data must not get hold of what only another has.
                (Kind::Outside, Some(party)) if is_listed(party) => party,
                _ => continue,
            };
            if parties.contains(&party) {
                found.entry((party, map.nodes[edge.to].name, edge.to)).or_default().push(*edge);
            }
        }
        found.into_iter().map(|((party, _, table), edges)| (party, table, edges)).collect()
    }

    /// Comes after the scripts have had their chance to set the places. Gives what to report.
    pub(super) fn finish(
        &self,
        saves: &Saves,
        s: &mut Scope<'_>,
        environments: &Environments<'_>,
    ) -> Result<BTreeSet<String>> {
        if self.doubts.is_empty() {
            return Ok(BTreeSet::new());
        }
        aliases::aside(s, |s| {
            let (now, mut names) =
                (TableMap::of_storages(saves, s, environments, None)?, BTreeSet::new());
            let doubts = self.doubts.iter().map(|edge| (*edge, ()));
            for_each_place(s, &self.before, doubts, |s, place, value, ()| {
                if now.find(s, value)?.is_none() {
                    names.insert(place.name(s)?);
                }
                Ok(())
            })?;
            Ok(names)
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

/// The old table for each restored one that it is the same as, the claims that hold, and the doubts.
type Decision = (BTreeMap<Id, Id>, Vec<Claim>, Vec<Edge>);

impl<'p> Plan<'p> {
    fn new(
        rejoin: &'p Rejoin,
        saves: &Saves,
        s: &mut Scope<'_>,
        environments: &Environments<'_>,
        holders: &[(Party, Id, Vec<Edge>)],
    ) -> Result<Plan<'p>> {
        let (before, after) =
            (&rejoin.before, TableMap::of_storages(saves, s, environments, None)?);
        let mut by_path = HashMap::new();
        for (id, node) in after.nodes.iter().enumerate() {
            if let Kind::Stored(party) = node.kind {
                by_path.entry((party, node.name)).and_modify(|it| *it = None).or_insert(Some(id));
            }
        }
        let is_stored =
            |id: Id| matches!(before.nodes[id].kind, Kind::Storage(_) | Kind::Stored(_));
        let keys = before.edges.iter().filter(|it| is_stored(it.from)).map(|it| (it.to, it.word));
        let mut openings = BTreeMap::new();
        for environment in environments.parties() {
            openings.insert(environment.party, Opening::of(s, environment)?.unwrap_or_default());
        }
        let held = aliases::held(before);
        let old = holders.iter().map(|it| it.1).chain(held.values().flatten().copied());
        let with_text = rejoin.saved.values().flatten().filter(|it| it.text != 0);
        Ok(Plan {
            texts: aliases::texts(s, before, with_text.map(|it| it.name).collect())?,
            old_contents: before.contents(s, old)?,
            new_contents: after.contents(s, by_path.values().flatten().copied())?,
            keys: keys.collect(),
            rejoin,
            after,
            by_path,
            held,
            openings,
        })
    }

    fn at_path(&self, party: Party, path: u64) -> Option<Id> {
        *self.by_path.get(&(party, path))?
    }

    /// The restored table that is where this one was in its storage.
    fn successor(&self, party: Party, table: Id) -> Option<Id> {
        let node = &self.rejoin.before.nodes[table];
        self.at_path(party, node.name).filter(|_| node.kind == Kind::Stored(party))
    }

    fn is_equal(&self, s: &mut Scope<'_>, old: Id, new: Id) -> Result<bool> {
        Ok(self.old_contents[&old] == self.new_contents[&new]
            && self.rejoin.before.class_of(s, old)? == self.after.class_of(s, new)?)
    }

    fn is_variable(&self, edge: &Edge) -> bool {
        self.rejoin.before.nodes[edge.from].kind == Kind::Variables
    }

    /// Whether a place is a variable or a module's field, and so is in no table of constants.
    fn is_in_code(&self, edge: &Edge) -> bool {
        self.is_variable(edge) || self.rejoin.before.nodes[edge.from].has_functions
    }

    fn has_name_of_field(&self, edge: &Edge) -> bool {
        self.keys.contains(&(edge.to, edge.word))
    }

    fn claim(&self, party: Party, edge: &Edge) -> Option<Claim> {
        let (map, key) = (&self.rejoin.before, (party, self.rejoin.before.name_of(edge)));
        let is_only = self.held.get(&key).is_none_or(|tables| tables.len() == 1);
        let saved = match self.rejoin.saved.get(&key).map_or(&[][..], Vec::as_slice) {
            _ if map.nodes[edge.from].kind == Kind::Weak => return None,
            [only] if is_only => Some(*only),
            all => {
                let found = all.binary_search_by_key(&map.nodes[edge.to].name, |it| it.path);
                found.ok().map(|at| all[at])
            }
        };
        let target = match saved {
            Some(saved) => self.at_path(party, saved.path),
            None if self.is_variable(edge) && self.has_name_of_field(edge) => {
                self.successor(party, edge.to)
            }
            None => None,
        };
        Some(Claim { edge: *edge, saved, party, target: target? })
    }

    /// Whether a place holds state, and no constant that a newer version of the scripts has changed.
    fn holds_state(&self, Claim { edge, saved, party, .. }: &Claim) -> bool {
        let name = self.rejoin.before.name_of(edge);
        let Some(tables) = self.held.get(&(*party, name)).filter(|it| it.contains(&edge.to)) else {
            return false;
        };
        let contents = || aliases::sum(tables.iter().map(|it| self.old_contents[it]));
        let here = self.openings[party].change(name, contents);
        match saved.map_or(Change::Unknown, |saved| saved.change) {
            _ if here == Change::Changed => true,
            Change::Changed => true,
            Change::Unknown => self.is_in_code(edge),
            _ if saved.is_some_and(|it| self.texts.get(&name) == Some(&it.text)) => true,
            Change::Unchanged => self.is_variable(edge) && self.has_name_of_field(edge),
        }
    }

    fn decide(&self, s: &mut Scope<'_>, holders: &[(Party, Id, Vec<Edge>)]) -> Result<Decision> {
        let (mut same, mut claims, mut doubts) = Decision::default();
        let saved = self.rejoin.saved.iter();
        let listed: HashSet<_> = saved
            .flat_map(|((party, _), all)| all.iter().filter_map(|it| self.at_path(*party, it.path)))
            .collect();
        for (party, table, edges) in holders {
            let (successor, first) = (self.successor(*party, *table), claims.len());
            let mut twin = None;
            for claim in edges.iter().filter_map(|edge| self.claim(*party, edge)) {
                let is_equal = self.is_equal(s, *table, claim.target)?;
                if is_equal && claim.saved.is_some() {
                    twin = twin.filter(|it| Some(*it) == successor).or(Some(claim.target));
                }
                let is_stored = self.rejoin.before.nodes[*table].kind == Kind::Stored(*party);
                if is_equal || self.holds_state(&claim) {
                    claims.push(claim);
                } else if is_stored
                    && (self.is_in_code(&claim.edge) || self.has_name_of_field(&claim.edge))
                {
                    doubts.push(claim.edge);
                }
            }
            let own = &claims[first..];
            if let Some(successor) = successor {
                let is_claimed =
                    own.len() == edges.len() && own.iter().any(|it| it.target == successor);
                if is_claimed
                    || (!listed.contains(&successor) && self.is_equal(s, *table, successor)?)
                {
                    twin = Some(successor);
                }
            }
            twin.into_iter().for_each(|twin| _ = same.entry(twin).or_insert(*table));
        }
        Ok((same, claims, doubts))
    }

    fn set(&self, s: &mut Scope<'_>, same: &BTreeMap<Id, Id>, claims: &[Claim]) -> Result<()> {
        let moved = claims.iter().filter(|it| same.get(&it.target) != Some(&it.edge.to));
        let moved = moved.map(|it| (it.edge, it.target));
        for_each_place(s, &self.rejoin.before, moved, |s, place, _, target| {
            let table = match same.get(&target) {
                Some(old) => self.rejoin.before.value(s, *old)?,
                None => self.after.value(s, target)?,
            };
            let table = s.read(table)?;
            place.set(s, table)
        })
    }

    /// Has the next save say of each alias what this one did.
    fn note_changes(
        &mut self,
        s: &mut Scope<'_>,
        environments: &Environments<'_>,
        parties: &BTreeSet<Party>,
        claims: &[Claim],
    ) -> Result<()> {
        let mut names = BTreeMap::<_, (Change, BTreeSet<Id>)>::new();
        for claim in claims {
            let change = claim.saved.map_or(Change::Unknown, |saved| saved.change);
            let key = (claim.party, self.rejoin.before.name_of(&claim.edge));
            names.entry(key).or_insert((change, BTreeSet::new())).1.insert(claim.target);
        }
        for (party, opening) in self.openings.iter_mut().filter(|it| parties.contains(it.0)) {
            for ((_, name), (change, tables)) in names.range((*party, 0)..=(*party, u64::MAX)) {
                let contents = aliases::sum(tables.iter().map(|it| self.new_contents[it]));
                opening.set(*name, *change, contents);
            }
            opening.store(s, &environments.0[*party])?;
        }
        Ok(())
    }
}
