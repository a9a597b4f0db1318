//! The classes that a `Walk` meets, and the names under which they go into its document.

use super::classes;
use super::environments::Environments;
use super::format::{Class, Party};
use super::state::Saves;
use crate::{Local, Result, Scope, Table};
use std::collections::HashMap;

/// Where the name of a class is looked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Search {
    /// Among those that the party's environment is known to have.
    Known,
    Own,
    /// In that environment, and then in the others.
    All,
}

pub(super) struct ClassNames<'a, 's> {
    saves: &'a Saves,
    environments: &'a Environments<'s>,
    /// What `class_paths.lua` has searched so far.
    searches: Local<'s, Table>,
    /// For each class from 1, its [private tables](classes::private_tables).
    pub(super) private_tables: Local<'s, Table>,
    /// For each class, the position of its environment, and whether [scripts may get
    /// it](classes::may_be_held).
    pub(super) found: Vec<(usize, bool)>,
    /// The position of each class, by that of its environment and its address.
    positions: HashMap<(usize, usize), usize>,
    answers: HashMap<(Party, Search, usize), Option<usize>>,
}

impl<'a, 's> ClassNames<'a, 's> {
    pub(super) fn new(
        saves: &'a Saves,
        s: &mut Scope<'s>,
        environments: &'a Environments<'s>,
    ) -> Result<Self> {
        Ok(ClassNames {
            saves,
            environments,
            searches: s.create_table()?,
            private_tables: s.create_table()?,
            found: Vec::new(),
            positions: HashMap::new(),
            answers: HashMap::new(),
        })
    }

    /// The position of a class in `list`, where it is added if it has a name.
    pub(super) fn position(
        &mut self,
        s: &mut Scope<'_>,
        (party, search): (Party, Search),
        class: Local<'_, Table>,
        list: &mut Vec<Class>,
    ) -> Result<Option<usize>> {
        let address = s.address(class)?;
        if let Some(answer) = self.answers.get(&(party, search, address)) {
            return Ok(*answer);
        }
        let s = &mut *s.scope();
        let answer = match self.find(s, party, search, class)? {
            None => None,
            Some((at, _)) if self.positions.contains_key(&(at, address)) => {
                Some(self.positions[&(at, address)])
            }
            Some((at, paths)) => {
                let environment = &self.environments.0[at];
                let private = classes::private_tables(s, class, environment.owner)?;
                s.append(self.private_tables, private)?;
                self.found.push((at, classes::may_be_held(s, environment, class)?));
                self.positions.insert((at, address), list.len());
                let digest = if paths.len() > 1 { classes::digest(s, class)? } else { 0 };
                let indexes_itself = classes::indexes_itself(s, class)?;
                let environment = environment.name.clone();
                list.push(Class { environment, paths, digest, indexes_itself });
                Some(list.len() - 1)
            }
        };
        self.answers.insert((party, search, address), answer);
        Ok(answer)
    }

    /// The position of the environment that holds a class, and the paths to it there.
    fn find(
        &self,
        s: &mut Scope<'_>,
        party: Party,
        search: Search,
        class: Local<'_, Table>,
    ) -> Result<Option<(usize, Vec<Vec<u8>>)>> {
        let all = &self.environments.0;
        if search != Search::All {
            let searches = (search == Search::Own).then_some(self.searches);
            let arguments = (searches, all[party].record, class);
            let paths: Option<_> = self.saves.call(s, ("class_paths", "find"), arguments)?;
            return Ok(paths.map(|paths| (party, paths)));
        }
        let others =
            (0..all.len()).filter(|at| *at != party && (*at == 0 || all[*at].name.is_some()));
        let order: Vec<usize> = [party].into_iter().chain(others).collect();
        let records: Vec<_> = order.iter().map(|at| all[*at].record).collect();
        let (index, paths): (Option<usize>, Option<_>) =
            self.saves.call(s, ("class_paths", "find_among"), (self.searches, records, class))?;
        Ok(index.map(|index| order[index - 1]).zip(paths))
    }
}
