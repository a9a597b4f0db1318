//! The mods of a snapshot, and finding them again in another state.

use super::document::{Document, Mod, OwnerNumber, Standing};
use super::wire::{damaged, refusal, shown};
use crate::raw::Place;
use crate::{Local, Owner, Result, Scope, Table};
use std::collections::{HashMap, HashSet};

/// About what an owner takes outside the state's heap.
const OWNER_SIZE: usize = 1024;

/// A mod whose globals are in a snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SavedMod {
    /// What [`set_owner_name`](Scope::set_owner_name) had called it.
    pub name: Option<String>,
}

/// The mods that a state needs before it can read a snapshot. Each is found by its name, and among
/// those of one name, or of none, by the order in which they were made.
pub fn saved_mods(snapshot: &[u8]) -> Result<Vec<SavedMod>> {
    Document::read(snapshot).map(|(document, _)| running(&document))
}

pub(super) fn running(document: &Document<'_>) -> Vec<SavedMod> {
    let mut mods: Vec<_> =
        document.mods.iter().filter(|it| it.standing == Standing::Running).collect();
    mods.sort_by_key(|it| (it.name, it.rank));
    mods.iter().map(|it| SavedMod { name: it.name.map(str::to_owned) }).collect()
}

/// The owners that a snapshot refers to, while it is written.
pub(super) struct Numbering {
    pub(super) mods: Vec<Owner>,
    numbers: HashMap<Owner, OwnerNumber>,
}

impl Numbering {
    pub(super) fn new(mods: Vec<Owner>) -> Numbering {
        let numbers = [Owner::GAME].iter().chain(&mods).copied().zip(0..).collect();
        Numbering { mods, numbers }
    }

    pub(super) fn number(&mut self, owner: Owner) -> OwnerNumber {
        *self.numbers.entry(owner).or_insert_with(|| {
            self.mods.push(owner);
            self.mods.len() as OwnerNumber
        })
    }

    /// `names` has the name of each, and `running` those whose globals are in the snapshot.
    pub(super) fn describe<'a>(
        &self,
        s: &Scope<'_>,
        names: &'a [Option<String>],
        running: &HashSet<Owner>,
    ) -> Vec<Mod<'a>> {
        let describe = |(owner, name): (&Owner, &'a Option<String>)| {
            let open = if running.contains(owner) { Standing::Running } else { Standing::Bare };
            let standing = if s.is_owner_closed(*owner) { Standing::Closed } else { open };
            Mod { name: name.as_deref(), standing, rank: 0 }
        };
        let mut mods: Vec<_> = self.mods.iter().zip(names).map(describe).collect();
        let mut open: Vec<_> =
            (0..mods.len()).filter(|at| mods[*at].standing != Standing::Closed).collect();
        open.sort_by_key(|at| (mods[*at].standing == Standing::Bare, self.mods[*at].index()));
        let mut counts = HashMap::new();
        for at in open {
            mods[at].rank =
                *counts.entry(mods[at].name).and_modify(|count| *count += 1).or_insert(0);
        }
        mods
    }
}

/// This state's owner for each of a snapshot's mods.
pub(super) struct Owners(pub(super) Vec<Owner>);

impl Owners {
    /// The state has no garbage. Owners that have no globals in the snapshot are made if need be,
    /// and `s` keeps their environments: scripts may hold that of a closed one.
    pub(super) fn find(s: &mut Scope<'_>, mods: &[Mod<'_>]) -> Result<Owners> {
        let (ledger, mut open) = (&s.frame.state().meter.ledger, HashMap::<_, Vec<_>>::new());
        for owner in (1..).map(|index| ledger.owner(index)).take_while(|it| ledger.knows(*it)) {
            if !s.is_owner_closed(owner) && s.scope().environment_of(owner)?.is_some() {
                open.entry(s.owner_name(owner)).or_default().push(Some(owner));
            }
        }
        let room = mods.len().saturating_mul(OWNER_SIZE);
        s.frame.reserve(room)?;
        s.frame.release(room);
        let made = s.create_table()?;
        let find = |it: &Mod<'_>| {
            let namesakes = open.get_mut(&it.name.map(str::to_owned));
            let known = || namesakes?.get_mut(it.rank as usize)?.take();
            match (it.standing, it.name) {
                (Standing::Running, name) => known().ok_or_else(|| missing(name, it.rank)),
                (Standing::Bare, Some(_)) => known().map_or_else(|| make(s, it, made), Ok),
                _ => make(s, it, made),
            }
        };
        mods.iter().map(find).collect::<Result<_>>().map(Owners)
    }

    pub(super) fn get(&self, number: OwnerNumber) -> Result<Owner> {
        let owner = number.checked_sub(1).map_or(Some(&Owner::GAME), |at| self.0.get(at as usize));
        owner.copied().ok_or_else(|| damaged("it refers to a mod that it does not have"))
    }
}

fn missing(name: Option<&str>, rank: u32) -> crate::Error {
    let count = u64::from(rank) + 1;
    refusal(match name.map(shown) {
        Some(name) if rank == 0 => format!("it has the mod '{name}', and this state has not"),
        Some(name) => format!("it has {count} mods called '{name}', and this state has fewer"),
        None => format!("it has {count} or more mods with no name, and this state has fewer"),
    })
}

fn make(s: &mut Scope<'_>, saved: &Mod<'_>, made: Local<'_, Table>) -> Result<Owner> {
    let s = &mut *s.scope();
    let environment = s.create_table()?;
    s.append(made, environment)?;
    let owner = s.frame.create_owner(Place::Slot(environment.index))?;
    if let Some(name) = saved.name {
        s.set_owner_name(owner, name).map_err(|_| damaged("a mod's name has a zero byte"))?;
    }
    if saved.standing == Standing::Closed {
        s.frame.close_owner(owner)?;
    }
    Ok(owner)
}
