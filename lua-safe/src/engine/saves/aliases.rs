//! An *alias* is a variable or a field outside the save that holds a table of a storage, as after
//! `local quests = storage.quests`. A save lists them, for `rejoin.rs`.
//!
//! A constant that has been put into a storage looks the same. What tells it apart is that play does
//! not change it, so the contents of the aliases are noted in the first frame.

use super::environments::{Environment, Environments};
use super::format::{Alias, Change, Party};
use super::references::{METATABLE, OTHER};
use super::state::{Saves, without_limits};
use super::table_map::{Edge, Id, Kind, TableMap};
use crate::{Function, Local, Result, Scope};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// Stands for contents that the aliases of a name are known to have left behind.
const PLAYED: u64 = 0;

/// A digest of what the aliases of each name held in the first frame.
#[derive(Default)]
pub(super) struct Opening(BTreeMap<u64, u64>);

impl Opening {
    pub(super) fn of(s: &mut Scope<'_>, environment: &Environment<'_>) -> Result<Option<Opening>> {
        let s = &mut *s.scope();
        let bytes: Option<&[u8]> = s.raw_get(environment.record, "opening")?;
        Ok(bytes.map(|bytes| {
            let words = bytes.as_chunks::<8>().0.as_chunks::<2>().0.iter();
            Opening(words.map(|pair| pair.map(u64::from_le_bytes).into()).collect())
        }))
    }

    pub(super) fn store(&self, s: &mut Scope<'_>, environment: &Environment<'_>) -> Result<()> {
        let words = self.0.iter().flat_map(|(name, digest)| [name, digest]);
        let bytes = Vec::from_iter(words.flat_map(|word| word.to_le_bytes()));
        s.raw_set(environment.record, "opening", bytes.as_slice())
    }

    /// `contents` is asked only if that decides it.
    pub(super) fn change(&self, name: u64, contents: impl FnOnce() -> u64) -> Change {
        match self.0.get(&name) {
            None => Change::Unknown,
            Some(&first) if first != PLAYED && first == contents() => Change::Unchanged,
            Some(_) => Change::Changed,
        }
    }

    /// Makes `change` give this for these contents.
    pub(super) fn set(&mut self, name: u64, change: Change, contents: u64) {
        match change {
            Change::Unknown => self.0.remove(&name),
            Change::Unchanged => self.0.insert(name, contents),
            Change::Changed => self.0.insert(name, PLAYED),
        };
    }
}

/// Runs `work` outside the cap and the budget. It looks through all that scripts can reach, which
/// is no part of what is saved.
pub(super) fn aside<R>(
    s: &mut Scope<'_>,
    work: impl FnOnce(&mut Scope<'_>) -> Result<R>,
) -> Result<R> {
    s.outside_budgets(None, |s| without_limits(s, work))
}

/// The places outside the storages that have a name and hold a table.
pub(super) fn places(map: &TableMap) -> impl Iterator<Item = &Edge> {
    map.edges.iter().filter(|edge| {
        !matches!(map.nodes[edge.from].kind, Kind::Storage(_) | Kind::Stored(_))
            && ![METATABLE, OTHER].contains(&edge.word)
    })
}

/// The tables that the aliases of each party and name hold.
pub(super) type Held = BTreeMap<(Party, u64), BTreeSet<Id>>;

pub(super) fn held(map: &TableMap) -> Held {
    let mut held = Held::new();
    for edge in places(map).filter(|edge| map.nodes[edge.from].kind != Kind::Weak) {
        if let Kind::Stored(party) = map.nodes[edge.to].kind {
            held.entry((party, map.name_of(edge))).or_default().insert(edge.to);
        }
    }
    held
}

/// The CRC-32 of the text that each local of these names is declared in.
pub(super) fn texts(
    s: &mut Scope<'_>,
    map: &TableMap,
    mut names: HashSet<u64>,
) -> Result<HashMap<u64, u32>> {
    let mut texts = HashMap::new();
    for edge in places(map).filter(|edge| map.nodes[edge.from].kind == Kind::Variables) {
        if names.is_empty() {
            break;
        } else if names.remove(&map.name_of(edge)) {
            let s = &mut *s.scope();
            let holder = map.value(s, edge.from)?;
            let function = s.read::<Local<Function>>(holder).ok();
            let text = function.map_or(Ok(None), |function| s.source_text(function))?;
            texts.extend(text.map(|text| (map.name_of(edge), crc32fast::hash(&text))));
        }
    }
    Ok(texts)
}

/// One digest for all the tables of a name.
pub(super) fn sum(digests: impl IntoIterator<Item = u64>) -> u64 {
    digests.into_iter().fold(0, u64::wrapping_add)
}

/// Has the scripts too if any storage has a table.
pub(super) fn survey(
    saves: &Saves,
    s: &mut Scope<'_>,
    environments: &Environments<'_>,
    only: Option<Party>,
) -> Result<TableMap> {
    let mut map = TableMap::of_storages(saves, s, environments, only)?;
    if map.has_stored() {
        map.add_scripts(saves, s, environments, only)?;
    }
    Ok(map)
}

/// The aliases of all parties, or of one, in order.
pub(super) fn list(
    saves: &Saves,
    s: &mut Scope<'_>,
    environments: &Environments<'_>,
    only: Option<Party>,
) -> Result<BTreeMap<Party, Vec<Alias>>> {
    aside(s, |s| {
        let (map, mut lists) = (survey(saves, s, environments, only)?, BTreeMap::new());
        let held = held(&map);
        for environment in environments.parties() {
            let (party, opening) = (environment.party, Opening::of(s, environment)?);
            let (own, opening) =
                (held.range((party, 0)..=(party, u64::MAX)), opening.unwrap_or_default());
            let is_open = |name| opening.0.get(name).is_some_and(|first| *first != PLAYED);
            let open = own.clone().filter(|((_, name), _)| is_open(name));
            let contents = map.contents(s, open.flat_map(|(_, tables)| tables).copied())?;
            let mut list = Vec::new();
            for (&(_, name), tables) in own {
                let change = opening.change(name, || sum(tables.iter().map(|it| contents[it])));
                let alias = |it: &Id| Alias { name, path: map.nodes[*it].name, change, text: 0 };
                list.extend(tables.iter().map(alias));
            }
            let unchanged = list.iter().filter(|it| it.change == Change::Unchanged);
            let texts = texts(s, &map, unchanged.map(|it| it.name).collect())?;
            list.iter_mut().for_each(|it| it.text = texts.get(&it.name).copied().unwrap_or(0));
            list.extend(dormant(s, &map, environment)?);
            list.sort_unstable();
            lists.insert(party, list);
        }
        Ok(lists)
    })
}

/// Those of the last restored save whose place has no table in this game. They are passed on for as
/// long as the storage has a table where theirs was.
fn dormant(s: &mut Scope<'_>, map: &TableMap, owner: &Environment<'_>) -> Result<Vec<Alias>> {
    let s = &mut *s.scope();
    let bytes = s.raw_get::<Option<&[u8]>>(owner.record, "restored_aliases")?.unwrap_or_default();
    let mut all = bytes.as_chunks().0.iter().map(Alias::from_bytes).collect::<Result<Vec<_>>>()?;
    let mut names = HashSet::<u64>::from_iter(all.iter().map(|it| it.name));
    if !names.is_empty() {
        places(map).for_each(|edge| _ = names.remove(&map.name_of(edge)));
    }
    all.retain(|it| names.contains(&it.name));
    if !all.is_empty() {
        let stored = map.nodes.iter().filter(|node| node.kind == Kind::Stored(owner.party));
        let paths = HashSet::<u64>::from_iter(stored.map(|node| node.name));
        all.retain(|it| paths.contains(&it.path));
    }
    Ok(all)
}

/// Comes before a restore fills an environment's storage.
pub(super) fn note_restore(
    s: &mut Scope<'_>,
    owner: &Environment<'_>,
    all: &[Alias],
) -> Result<()> {
    let bytes = Vec::from_iter(all.iter().flat_map(|alias| alias.to_bytes()));
    s.raw_set(owner.record, "restored_aliases", bytes.as_slice())?;
    // A first frame that is yet to come will not show what the game started with.
    Opening::of(s, owner)?.unwrap_or_default().store(s, owner)
}

/// Notes what the aliases hold now, for each party that has had no frame yet.
pub(super) fn note_opening(saves: &Saves, s: &mut Scope<'_>) -> Result<()> {
    aside(s, |s| {
        let environments = Environments::list(saves, s)?;
        let map = survey(saves, s, &environments, None)?;
        let held = held(&map);
        for environment in environments.parties() {
            if Opening::of(s, environment)?.is_none() {
                let own = held.range((environment.party, 0)..=(environment.party, u64::MAX));
                let contents = map.contents(s, own.clone().flat_map(|(_, it)| it).copied())?;
                let digest = |tables: &BTreeSet<Id>| sum(tables.iter().map(|it| contents[it]));
                let opening = Opening(own.map(|((_, name), it)| (*name, digest(it))).collect());
                opening.store(s, environment)?;
            }
        }
        Ok(())
    })
}
