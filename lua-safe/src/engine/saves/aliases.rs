//! An *alias* is a variable or a field outside the save that holds a table of a storage, as after
//! `local quests = storage.quests`. A constant that has been put into a storage looks the same. A save
//! lists them, with what `claims.rs` needs to tell the two apart.

use super::environments::{Environment, Environments};
use super::first_seen::FirstSeen;
use super::format::{Alias, Change, Party};
use super::state::{Saves, aside};
use super::table_map::{Edge, Kind, TableMap};
use crate::{Result, Scope};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// The aliases of all parties, or of one, in order.
pub(super) fn list(
    saves: &Saves,
    s: &mut Scope<'_>,
    environments: &Environments<'_>,
    only: Option<Party>,
) -> Result<BTreeMap<Party, Vec<Alias>>> {
    aside(s, |s| {
        let mut map = TableMap::of_storages(saves, s, environments, only)?;
        if map.has_stored() {
            map.add_scripts(saves, s, environments, only)?;
        }
        let mut places = BTreeMap::<Party, Vec<&Edge>>::new();
        for edge in map.places().filter(|edge| map.nodes[edge.from].kind != Kind::Weak) {
            if let Kind::Stored(party) = map.nodes[edge.to].kind {
                places.entry(party).or_default().push(edge);
            }
        }
        let mut lists = BTreeMap::new();
        for owner in environments.parties().filter(|it| only.is_none_or(|party| party == it.party))
        {
            let mut list = dormant(s, &map, owner)?;
            if let Some(places) = places.get(&owner.party) {
                list.extend(describe(saves, s, &map, owner, places)?);
            }
            lists.insert(owner.party, list.into_iter().collect());
        }
        Ok(lists)
    })
}

fn describe(
    saves: &Saves,
    s: &mut Scope<'_>,
    map: &TableMap,
    owner: &Environment<'_>,
    places: &[&Edge],
) -> Result<Vec<Alias>> {
    let tables = places.iter().map(|edge| edge.to);
    let changes = FirstSeen::of(s, map, owner)?.look(s, (saves, map, owner), tables, false)?;
    let is_doubtful = |edge: &&Edge| changes[&edge.to] == Change::Unknown;
    let texts = map.texts(s, places.iter().copied().filter(is_doubtful))?;
    let alias = |edge: &&Edge| {
        let (name, path) = (map.name_of(edge), map.nodes[edge.to].name);
        let text = texts.get(&name).copied().filter(|_| is_doubtful(edge)).unwrap_or(0);
        Alias { name, path, change: changes[&edge.to], text }
    };
    Ok(places.iter().map(alias).collect())
}

/// Those of the last restored save whose place has no table in this game. They are passed on for as
/// long as the storage has a table where theirs was.
fn dormant(s: &mut Scope<'_>, map: &TableMap, owner: &Environment<'_>) -> Result<BTreeSet<Alias>> {
    let s = &mut *s.scope();
    let bytes = s.raw_get::<Option<&[u8]>>(owner.record, "restored_aliases")?.unwrap_or_default();
    let mut all: BTreeSet<_> =
        bytes.as_chunks().0.iter().map(Alias::from_bytes).collect::<Result<_>>()?;
    let mut names = HashSet::<u64>::from_iter(all.iter().map(|it| it.name));
    if !names.is_empty() {
        map.places().for_each(|edge| _ = names.remove(&map.name_of(edge)));
    }
    all.retain(|it| names.contains(&it.name));
    if !all.is_empty() {
        let stored = map.nodes.iter().filter(|node| node.kind == Kind::Stored(owner.party));
        let paths = HashSet::<u64>::from_iter(stored.map(|node| node.name));
        all.retain(|it| paths.contains(&it.path));
    }
    Ok(all)
}

pub(super) fn note_restored(
    s: &mut Scope<'_>,
    owner: &Environment<'_>,
    all: &[Alias],
) -> Result<()> {
    let bytes = Vec::from_iter(all.iter().flat_map(|alias| alias.to_bytes()));
    s.raw_set(owner.record, "restored_aliases", bytes.as_slice())
}
