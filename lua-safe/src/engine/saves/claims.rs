//! Decides what each alias is to hold after a restore. `docs/save-format.md` has the rules.

use super::contents::EMPTY;
use super::environments::Environments;
use super::first_seen::FirstSeen;
use super::format::{Alias, Change, Party};
use super::table_map::{Edge, Id, Kind, TableMap};
use crate::{Result, Scope};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// A save's aliases by party and name, each in the order of their paths.
pub(super) type Listed = HashMap<(Party, u64), Vec<Alias>>;

/// What a place is to hold.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub(super) edge: Edge,
    /// Nothing if the save does not list the place, which was taken from `storage`.
    pub(super) saved: Option<Alias>,
    pub(super) party: Party,
    /// The restored table.
    pub(super) target: Id,
}

#[derive(Default)]
pub(super) struct Decision {
    /// The old table that is to stand for each of these restored ones.
    pub(super) same: BTreeMap<Id, Id>,
    pub(super) claims: Vec<Claim>,
    /// The places that stay, although their table may be no constant.
    pub(super) doubts: Vec<Edge>,
    /// Of the restored tables.
    pub(super) contents: HashMap<Id, u64>,
}

/// One old table, with all the places outside the save that hold it.
pub(super) struct Held {
    party: Party,
    table: Id,
    places: Vec<Edge>,
}

/// The tables that are in the storages of these parties, or that are held under a listed name.
pub(super) fn held(map: &TableMap, listed: &Listed, parties: &BTreeSet<Party>) -> Vec<Held> {
    let mut found = HashMap::new();
    for edge in map.places().filter(|edge| !map.nodes[edge.to].has_functions) {
        let (from, is_listed) =
            (&map.nodes[edge.from], |party| listed.contains_key(&(party, map.name_of(edge))));
        let party = match (map.nodes[edge.to].kind, from.party) {
            (Kind::Stored(party), _) => party,
            // A mod's data must not get hold of what only another has.
            (Kind::Outside, Some(party)) if from.is_lasting && is_listed(party) => party,
            _ => continue,
        };
        if parties.contains(&party) {
            found.entry(edge.to).or_insert(Held { party, table: edge.to, places: Vec::new() });
        }
    }
    for edge in map.places() {
        found.entry(edge.to).and_modify(|it| it.places.push(*edge));
    }
    let mut all = Vec::from_iter(found.into_values());
    all.sort_unstable_by_key(|it| (it.party, map.nodes[it.table].name, it.table));
    all
}

pub(super) struct Judge<'j> {
    before: &'j TableMap,
    after: &'j TableMap,
    listed: &'j Listed,
    by_path: HashMap<(Party, u64), Option<Id>>,
    /// The table of each listed name that is of one global or local of a top level, or leads on from one.
    only: HashMap<u64, Option<Id>>,
    /// Each old table with the key of a field that has it in a storage.
    keys: HashSet<(Id, u64)>,
    /// The tables and names of the locals that are taken from `storage`.
    taken: HashSet<(Id, u64)>,
    /// The restored tables that one of their aliases has here already.
    is_present: HashSet<Id>,
    seen: BTreeMap<Party, FirstSeen>,
    texts: HashMap<u64, u32>,
    old_contents: HashMap<Id, u64>,
    decision: Decision,
}

impl<'j> Judge<'j> {
    pub(super) fn decide(
        s: &mut Scope<'_>,
        environments: &Environments<'_>,
        (before, after): (&'j TableMap, &'j TableMap),
        listed: &'j Listed,
        held: &[Held],
    ) -> Result<Decision> {
        let mut by_path = HashMap::new();
        for (id, node) in after.nodes.iter().enumerate() {
            if let Kind::Stored(party) = node.kind {
                by_path.entry((party, node.name)).and_modify(|it| *it = None).or_insert(Some(id));
            }
        }
        let places = || held.iter().flat_map(|it| it.places.iter().map(|edge| (it.party, edge)));
        let lasting = places().filter(|(_, edge)| before.nodes[edge.from].is_lasting);
        let mut only = HashMap::from_iter(lasting.map(|(_, it)| (before.name_of(it), Some(it.to))));
        for edge in before.places() {
            only.entry(before.name_of(edge)).and_modify(|it| *it = it.filter(|it| *it == edge.to));
        }
        let with_text = places().filter(|(party, edge)| {
            listed
                .get(&(*party, before.name_of(edge)))
                .is_some_and(|all| all.len() > 1 || all[0].text != 0)
        });
        let keys = before.edges.iter().filter(|it| before.is_saved(it.from));
        let seen = environments.parties().map(|it| Ok((it.party, FirstSeen::of(s, before, it)?)));
        let seen = seen.collect::<Result<_>>()?;
        let contents = after.contents(s, by_path.values().flatten().copied())?;
        let mut judge = Judge {
            texts: before.texts(s, with_text.map(|(_, edge)| edge))?,
            old_contents: before.contents(s, held.iter().map(|it| it.table))?,
            keys: keys.map(|it| (it.to, it.word)).collect(),
            taken: before
                .places()
                .filter(|it| it.is_fetched)
                .map(|it| (it.to, before.name_of(it)))
                .collect(),
            is_present: HashSet::new(),
            decision: Decision { contents, ..Decision::default() },
            before,
            after,
            listed,
            by_path,
            only,
            seen,
        };
        let claims = places().filter_map(|(party, edge)| judge.claim(party, edge));
        let is_equal =
            |it: &Claim| judge.old_contents[&it.edge.to] == judge.decision.contents[&it.target];
        judge.is_present = claims.filter(is_equal).map(|it| it.target).collect();
        let mut refilled = HashMap::new();
        for it in held {
            refilled.extend(judge.judge(s, it)?.map(|successor| (it.table, successor)));
        }
        judge.pair_within(held);
        judge.refill(held, refilled);
        Ok(judge.decision)
    }

    fn at_path(&self, party: Party, path: u64) -> Option<Id> {
        *self.by_path.get(&(party, path))?
    }

    /// The restored table that is where this one was in its storage.
    fn successor(&self, party: Party, table: Id) -> Option<Id> {
        let node = &self.before.nodes[table];
        self.at_path(party, node.name).filter(|_| node.kind == Kind::Stored(party))
    }

    fn is_variable(&self, edge: &Edge) -> bool {
        self.before.nodes[edge.from].kind == Kind::Variables
    }

    fn is_taken_from_storage(&self, edge: &Edge) -> bool {
        self.taken.contains(&(edge.to, self.before.name_of(edge)))
    }

    fn claim(&self, party: Party, edge: &Edge) -> Option<Claim> {
        let (map, name) = (self.before, self.before.name_of(edge));
        let saved = match self.listed.get(&(party, name)).map_or(&[][..], Vec::as_slice) {
            _ if map.nodes[edge.from].kind == Kind::Weak => return None,
            _ if !map.is_saved(edge.to) && map.nodes[edge.from].party != Some(party) => {
                return None;
            }
            [alias] if self.only.get(&name) == Some(&Some(edge.to)) => Some(*alias),
            all => {
                let found = all.binary_search_by_key(&map.nodes[edge.to].name, |it| it.path);
                found.ok().filter(|_| map.is_saved(edge.to)).map(|at| all[at])
            }
        };
        let target = match saved {
            Some(saved) => self.at_path(party, saved.path),
            None if self.is_taken_from_storage(edge) => self.successor(party, edge.to),
            None => None,
        };
        Some(Claim { edge: *edge, saved, party, target: target? })
    }

    /// Whether a place holds state, and no constant that a newer version of the scripts has changed.
    fn holds_state(
        &self,
        Claim { edge, saved, party, target }: &Claim,
        has_other_home: bool,
    ) -> bool {
        let is_changed = saved.is_some_and(|it| it.change == Change::Changed);
        if !self.before.is_saved(edge.to) {
            return self.is_variable(edge) && (is_changed || self.old_contents[&edge.to] == EMPTY);
        }
        let text = self.texts.get(&self.before.name_of(edge)).filter(|text| **text != 0);
        // The save has the table that it holds now, and had it hold another.
        let successor = self.successor(*party, edge.to);
        let is_elsewhere =
            successor.is_some_and(|it| self.old_contents[&edge.to] == self.decision.contents[&it]);
        is_changed
            || self.seen[party].change(edge.to, &self.old_contents) == Change::Changed
            || self.is_taken_from_storage(edge)
            || (self.is_variable(edge)
                && (is_elsewhere || has_other_home || self.is_present.contains(target)))
            || saved.is_some_and(|it| text == Some(&it.text))
    }

    /// Gives the restored table with other contents that this one can be filled as, if any.
    fn judge(&mut self, s: &mut Scope<'_>, held: &Held) -> Result<Option<Id>> {
        let Held { party, table, ref places } = *held;
        let (successor, is_stored) = (self.successor(party, table), self.before.is_saved(table));
        let claims = Vec::from_iter(places.iter().filter_map(|edge| self.claim(party, edge)));
        // A field has the table here, and not in the save. So the variables only point at it for now.
        let is_home = |it: &&Edge| self.before.nodes[it.from].is_lasting && !self.is_variable(it);
        let homes = places.iter().filter(is_home).count();
        let has_other_home = homes > claims.iter().map(|it| &it.edge).filter(is_home).count();
        let (mut accepted, mut twin) = (Vec::new(), None);
        for claim in &claims {
            let Claim { edge, saved, target, .. } = claim;
            let is_equal = self.old_contents[&table] == self.decision.contents[target]
                && self.before.class_of(s, table)? == self.after.class_of(s, *target)?;
            // A variable may only point at a constant for now, where the saved game had a copy.
            let is_itself = saved.is_some()
                && (successor == Some(*target)
                    || !self.is_variable(edge)
                    || claims.len() == places.len());
            if is_equal && is_itself {
                twin = twin.filter(|it| Some(*it) == successor).or(Some(*target));
            }
            let is_right = if is_equal {
                is_itself || is_stored
            } else {
                self.holds_state(claim, has_other_home)
            };
            if is_right {
                accepted.push(*claim);
            } else if is_stored && self.is_doubtful(claim) {
                self.decision.doubts.push(*edge);
            }
        }
        let is_followed = accepted.len() == places.len()
            && accepted.iter().any(|it| Some(it.target) == successor);
        self.decision.claims.extend(accepted);
        let Some(twin) = twin else { return Ok(successor.filter(|_| is_followed)) };
        self.decision.same.entry(twin).or_insert(table);
        Ok(None)
    }

    fn is_doubtful(&self, Claim { edge, saved, .. }: &Claim) -> bool {
        let is_unknown = saved.is_some_and(|it| it.change == Change::Unknown);
        self.is_variable(edge)
            || (self.before.is_in_code(edge)
                && (is_unknown || self.keys.contains(&(edge.to, edge.word))))
    }

    /// Keeps the tables within one that has the saved contents too, so that a constant stays whole.
    fn pair_within(&mut self, held: &[Held]) {
        let (before, after, Decision { same, claims, contents, .. }) =
            (self.before, self.after, &mut self.decision);
        let claimed =
            HashSet::<(Id, Id)>::from_iter(claims.iter().map(|it| (it.edge.to, it.target)));
        let is_held = HashSet::<Id>::from_iter(
            held.iter().map(|it| it.table).filter(|it| before.is_saved(*it)),
        );
        let mut is_used = HashSet::<Id>::from_iter(same.values().copied());
        let mut waiting = Vec::from_iter(same.clone());
        while let Some((new, old)) = waiting.pop() {
            let mut olds = HashMap::new();
            for edge in before.inner(old) {
                let key = (edge.word, self.old_contents[&edge.to]);
                olds.entry(key).and_modify(|it| *it = None).or_insert(Some(edge.to));
            }
            for Edge { to: new, word, .. } in after.inner(new) {
                let Some(&Some(old)) = olds.get(&(*word, contents[new])) else { continue };
                let is_free = !is_held.contains(&old) || claimed.contains(&(old, *new));
                let is_plain = matches!(before.nodes[old].kind, Kind::Stored(_) | Kind::Outside)
                    && !before.nodes[old].has_functions
                    && matches!(after.nodes[*new].kind, Kind::Stored(_));
                if is_free && is_plain && !same.contains_key(new) && is_used.insert(old) {
                    same.insert(*new, old);
                    waiting.push((*new, old));
                }
            }
        }
    }

    /// Has these old tables filled in place, but for those within a table that someone keeps as it is.
    fn refill(&mut self, held: &[Held], mut refilled: HashMap<Id, Id>) {
        let same = &mut self.decision.same;
        let mut is_passed = HashSet::<Id>::from_iter(same.values().copied());
        refilled.retain(|old, new| !is_passed.contains(old) && !same.contains_key(new));
        let tables = held.iter().map(|it| it.table);
        let has_functions =
            self.before.places().map(|it| it.to).filter(|it| self.before.nodes[*it].has_functions);
        let mut kept =
            Vec::from_iter(tables.chain(has_functions).filter(|it| !refilled.contains_key(it)));
        while let Some(table) = kept.pop() {
            if matches!(self.before.nodes[table].kind, Kind::Stored(_)) && is_passed.insert(table) {
                refilled.remove(&table);
                kept.extend(self.before.inner(table).map(|edge| edge.to));
            }
        }
        for it in held {
            refilled
                .get(&it.table)
                .inspect(|successor| _ = same.entry(**successor).or_insert(it.table));
        }
    }
}
