//! Limits what each mod adds to the world, which is outside Lua's memory.
//!
//! A ledger adds up what a mod has written into each component. It is not told of what is
//! overwritten or despawned, so when it is full it is compared with the world.

use super::kinds::{KindId, Kinds};
use super::shapes::size;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use lua_safe::{Error, Result, Scope};

/// What an entity, or an entry of a ledger, is taken to need.
const BYTES_PER_ENTRY: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Holding {
    Entity(Entity),
    /// A component, or with no entity a resource.
    Value(Option<Entity>, KindId),
    /// Those of this frame.
    Messages,
}

#[derive(Default)]
struct Ledger {
    bytes: HashMap<Holding, usize>,
    total: usize,
}

pub(crate) struct Growth {
    limit: Option<usize>,
    by_mod: HashMap<String, Ledger>,
}

impl Growth {
    pub(crate) fn new(limit: Option<usize>) -> Growth {
        Growth { limit, by_mod: HashMap::new() }
    }

    /// Fails unless the mod has room for `bytes` more.
    pub(crate) fn check(
        &mut self,
        s: &mut Scope<'_>,
        (world, kinds): (&World, &Kinds),
        name: &str,
        bytes: usize,
    ) -> Result<()> {
        let Some(limit) = self.limit else { return Ok(()) };
        let ledger = self.by_mod.entry_ref(name).or_default();
        if ledger.total + bytes > limit {
            let work = ledger.measure(world, kinds);
            s.charge(work)?;
        }
        if ledger.total + bytes <= limit {
            return Ok(());
        }
        let message = format!("the mod '{name}' may add no more than {limit} bytes to the world");
        Err(Error::host(message))
    }

    pub(crate) fn add(&mut self, name: &str, used: Holding, bytes: usize) {
        let Some(ledger) = self.by_mod.get_mut(name) else { return };
        let before = ledger.bytes.get(&used).copied();
        let after = before.unwrap_or(BYTES_PER_ENTRY) + bytes;
        ledger.bytes.insert(used, after);
        ledger.total += after - before.unwrap_or(0);
    }

    pub(crate) fn begin_frame(&mut self) {
        for ledger in self.by_mod.values_mut() {
            ledger.total -= ledger.bytes.remove(&Holding::Messages).unwrap_or(0);
        }
    }
}

impl Ledger {
    /// Gives the work that this has been.
    fn measure(&mut self, world: &World, kinds: &Kinds) -> usize {
        let mut work = 4 * self.bytes.len();
        self.bytes.retain(|used, bytes| match *used {
            Holding::Entity(entity) => world.entities().contains_spawned(entity),
            Holding::Messages => true,
            Holding::Value(entity, kind) => {
                let Ok(Some(value)) = kinds[kind].get(world, entity) else { return false };
                let size = size(value.as_partial_reflect());
                work += size / 16;
                *bytes = (*bytes).min(BYTES_PER_ENTRY + size);
                true
            }
        });
        self.total = self.bytes.values().sum();
        work
    }
}
