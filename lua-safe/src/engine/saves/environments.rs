//! The globals and the mods' environments, as one save or restore finds them.

use super::format::{GAME, Party};
use super::state::Saves;
use crate::{Local, Owner, Result, Scope, Table};

pub(super) struct Environment<'s> {
    pub(super) name: Option<String>,
    pub(super) table: Local<'s, Table>,
    /// What `environments.lua` has of it.
    pub(super) record: Local<'s, Table>,
    /// The game, if it is a plain table of `setfenv`.
    pub(super) owner: Owner,
    /// The first position in the list that has this owner, or the game's if that has no name.
    pub(super) party: Party,
}

/// The globals come first. One with several names is there once for each.
pub(super) struct Environments<'s>(pub(super) Vec<Environment<'s>>);

impl<'s> Environments<'s> {
    pub(super) fn list(saves: &Saves, s: &mut Scope<'s>) -> Result<Environments<'s>> {
        let list: Local<Table> = saves.call(s, ("environments", "list"), ())?;
        let mut all = Vec::<Environment>::new();
        for index in 1..=s.len(list)? {
            let entry: Local<Table> = s.raw_get(list, index)?;
            let name: Option<String> = s.raw_get(entry, "name")?;
            let record: Local<Table> = s.raw_get(entry, "record")?;
            let table: Local<Table> = s.raw_get(record, "table")?;
            let owner = s.owner_of_environment(table)?.unwrap_or(Owner::GAME);
            let first = all.iter().position(|it| it.owner == owner).unwrap_or(all.len());
            let party = if name.is_some() { first } else { GAME };
            all.push(Environment { name, table, record, owner, party });
        }
        Ok(Environments(all))
    }

    /// The environment of that name, or the globals for none.
    pub(super) fn named(&self, name: Option<&str>) -> Option<&Environment<'s>> {
        self.0.iter().find(|it| it.name.as_deref() == name)
    }

    /// The position of a table, with a name if it has one.
    pub(super) fn position(&self, s: &Scope<'_>, table: Local<'_, Table>) -> Option<usize> {
        (1..self.0.len())
            .chain([0])
            .find(|at| matches!(s.raw_equal(self.0[*at].table, table), Ok(true)))
    }

    /// The party of the game or of a mod. One that has no name counts as the game.
    pub(super) fn party_of(&self, owner: Owner) -> Party {
        self.0.iter().find(|it| it.owner == owner).map_or(GAME, |it| it.party)
    }

    /// The game, and each mod that has a name.
    pub(super) fn parties(&self) -> impl Iterator<Item = &Environment<'s>> {
        self.0.iter().enumerate().filter(|(at, it)| it.party == *at).map(|(_, it)| it)
    }
}

impl Environment<'_> {
    pub(super) fn version(&self, s: &mut Scope<'_>) -> Result<Option<String>> {
        s.raw_get(self.record, "version")
    }

    /// Such as `the game` or `mod 'market'`.
    pub(super) fn label(&self) -> String {
        match &self.name {
            _ if self.owner == Owner::GAME => "the game".to_owned(),
            Some(name) => format!("mod '{name}'"),
            None => "a mod".to_owned(),
        }
    }
}
