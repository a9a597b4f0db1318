//! What the tables of a storage held when the engine first saw them. One that play has changed since
//! is no constant.

use super::environments::{Environment, Environments};
use super::format::Change;
use super::state::{Saves, aside};
use super::table_map::{Id, Kind, TableMap};
use crate::{Local, Result, Scope, Table};
use std::collections::{BTreeMap, HashMap};

/// A frame notes at most this many tables of a storage, the nearest first.
const MOST_TABLES: usize = 4096;

/// By the nodes of one map: a digest of the contents, and what is said of the table while it has those.
pub(super) struct FirstSeen {
    tables: BTreeMap<Id, (u64, Change)>,
    /// Whether none has been looked at yet.
    is_first: bool,
    /// Whether a reload may have changed them.
    is_edited: bool,
}

impl FirstSeen {
    /// Leaves out those that are no longer in the storage.
    pub(super) fn of(s: &mut Scope<'_>, map: &TableMap, owner: &Environment<'_>) -> Result<Self> {
        let (s, mut tables) = (&mut *s.scope(), BTreeMap::new());
        let is_edited = s.raw_get::<Option<bool>>(owner.record, "is_edited")?.is_some();
        let Some(list) = s.raw_get::<Option<Local<Table>>>(owner.record, "seen")? else {
            return Ok(FirstSeen { tables, is_first: true, is_edited });
        };
        let bytes: &[u8] = s.raw_get(owner.record, "seen_contents")?;
        for (index, [digest @ .., change]) in (1..).zip(bytes.as_chunks::<9>().0) {
            let s = &mut *s.scope();
            let table = s.raw_get(list, index)?;
            let id = map.find(s, table)?.filter(|id| map.is_saved(*id));
            let seen = (u64::from_le_bytes(*digest), Change::from_byte(*change)?);
            tables.extend(id.map(|id| (id, seen)));
        }
        Ok(FirstSeen { tables, is_first: false, is_edited })
    }

    pub(super) fn change(&self, table: Id, contents: &HashMap<Id, u64>) -> Change {
        match self.tables.get(&table) {
            Some(&(first, change)) if change == Change::Changed || first == contents[&table] => {
                change
            }
            Some(_) if !self.is_edited => Change::Changed,
            _ => Change::Unknown,
        }
    }

    /// Looks at these tables and at those that it has, and gives what it knows of each.
    pub(super) fn look(
        &self,
        s: &mut Scope<'_>,
        (saves, map, owner): (&Saves, &TableMap, &Environment<'_>),
        tables: impl IntoIterator<Item = Id>,
        is_frame: bool,
    ) -> Result<BTreeMap<Id, Change>> {
        let all = Vec::from_iter(tables.into_iter().chain(self.tables.keys().copied()));
        let is_open = |id: &Id| self.tables.get(id).is_none_or(|it| it.1 != Change::Changed);
        let contents = map.contents(s, all.iter().copied().filter(is_open))?;
        let is_start = self.is_first && is_frame;
        let change = |id| if is_start { Change::Unchanged } else { self.change(id, &contents) };
        let changes = BTreeMap::from_iter(all.iter().map(|id| (*id, change(*id))));
        // Before the first frame the game is still being set up.
        if is_frame || !self.is_first {
            let digest = |id| contents.get(id).copied().unwrap_or(0);
            let seen = changes.iter().map(|(id, change)| (map, *id, (digest(id), *change)));
            store(saves, s, owner, seen)?;
        }
        Ok(changes)
    }
}

/// Replaces all that is known of an environment's tables.
pub(super) fn store<'m>(
    saves: &Saves,
    s: &mut Scope<'_>,
    owner: &Environment<'_>,
    tables: impl IntoIterator<Item = (&'m TableMap, Id, (u64, Change))>,
) -> Result<()> {
    let (s, mut bytes) = (&mut *s.scope(), Vec::new());
    let list = s.create_table()?;
    for (index, (map, id, (digest, change))) in (1..).zip(tables) {
        let s = &mut *s.scope();
        let table = map.value(s, id)?;
        s.raw_set(list, index, table)?;
        bytes.extend(digest.to_le_bytes().into_iter().chain([change as u8]));
    }
    saves.call(s, ("variables", "set_seen"), (owner.record, list, bytes.as_slice()))
}

/// For the first frame, and for one after a mod has started, a restore or a reload.
pub(super) fn look_at_all(saves: &Saves, s: &mut Scope<'_>) -> Result<()> {
    aside(s, |s| {
        let environments = Environments::list(saves, s)?;
        let map = TableMap::of_storages(saves, s, &environments, None)?;
        let mut by_party = HashMap::<_, Vec<Id>>::new();
        for (id, node) in map.nodes.iter().enumerate() {
            if let Kind::Stored(party) = node.kind {
                by_party.entry(party).or_default().push(id);
            }
        }
        environments.parties().try_for_each(|owner| {
            let own =
                by_party.remove(&owner.party).unwrap_or_default().into_iter().take(MOST_TABLES);
            FirstSeen::of(s, &map, owner)?.look(s, (saves, &map, owner), own, true).map(drop)
        })
    })
}
