//! `for entity, transform in world:query("Transform") do`.

use super::components::{self, usable};
use crate::access::Use;
use crate::bridge::{Bridge, TopLevel, is_there};
use crate::ecs::fingerprint::hash_of;
use crate::ecs::kinds::KindId;
use crate::journal::Subject;
use crate::values::entity::LuaEntity;
use bevy_ecs::archetype::Archetype;
use bevy_ecs::component::IS_RESOURCE;
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::prelude::*;
use lua_safe::object::Operator;
use lua_safe::{Class, Error, Local, Nil, Reply, Result, Scope, Table, Type, UserData, Variadic};

const MOST_TERMS: usize = 64;

/// The iterator of a loop. It is an object and no function, so that a snapshot can hold it.
#[derive(Clone, Default)]
pub(crate) struct Query {
    /// Those that the loop gets.
    pub(crate) given: Vec<KindId>,
    pub(crate) with: Vec<KindId>,
    pub(crate) without: Vec<KindId>,
    /// Those that matched at the start and are yet to come, the next one last.
    pub(crate) entities: Vec<Entity>,
}

impl UserData for Query {
    const NAME: &str = "Query";

    fn declare(class: &mut Class<Self>) {
        class.in_snapshots().without_standard_methods().operator(Operator::Call, next);
        class.heap_size(|query| query.entities.len() * size_of::<Entity>());
    }
}

impl Query {
    /// `terms` are names of components, and may end in a table of filters.
    pub(super) fn new<'s>(s: &mut Scope<'s>, mut terms: &[Local<'s>]) -> Result<Query> {
        let mut query = Query::default();
        if let [names @ .., last] = terms
            && s.type_of(*last)? == Type::Table
        {
            let filters = s.read(*last)?;
            query.read_filters(s, filters)?;
            terms = names;
        }
        let names: Result<Vec<String>> = terms.iter().map(|name| s.read(*name)).collect();
        query.given = kinds(s, &names.map_err(|error| error.context("bad name of a component"))?)?;
        if query.given.is_empty() && query.with.is_empty() {
            return Err(Error::host("a query needs a component to give, or one in `with`"));
        }
        let (world, bridge) = (s.host::<World>()?, s.host::<Bridge>()?);
        let matching = world.archetypes().iter().filter(|it| query.matches(&world, &bridge, it));
        let mut found: Vec<_> = matching.flat_map(Archetype::entities).map(|it| it.id()).collect();
        s.charge(world.archetypes().len() + 2 * found.len())?;
        if let Some(top) = TopLevel::of(s)? {
            let terms = [&query.given[..], &query.with, &query.without];
            let names =
                terms.map(|it| Vec::from_iter(it.iter().map(|it| bridge.kinds[*it].name())));
            let about = (Subject::Listing(None, hash_of(names)), &terms.concat()[..]);
            found = top.listing(s, about, found, |s, entity| query.fits(s, &top, entity))?;
        }
        // The order of storage depends on history, which a restored game does not share.
        found.sort_unstable_by_key(|entity| std::cmp::Reverse(entity.index_u32()));
        Ok(Query { entities: found, ..query })
    }

    fn read_filters<'s>(&mut self, s: &mut Scope<'s>, filters: Local<'s, Table>) -> Result<()> {
        let mut entries = s.entries(filters);
        while let Some((key, value)) = s.next::<Local, Local>(&mut entries)? {
            let list = match s.read::<&str>(key) {
                Ok("with") => &mut self.with,
                Ok("without") => &mut self.without,
                _ => return Err(Error::host("the filters of a query are `with` and `without`")),
            };
            let is_one = s.type_of(value)? == Type::String;
            let names = if is_one { vec![s.read(value)?] } else { s.read(value)? };
            *list = kinds(s, &names)?;
        }
        Ok(())
    }

    /// Whether an entity has the components, as a top level sees it.
    fn fits(&self, s: &mut Scope<'_>, top: &TopLevel, entity: Entity) -> Result<bool> {
        let needed = self.given.iter().chain(&self.with).map(|kind| (kind, true));
        let mut fits = top.is_alive(s, entity)?;
        for (kind, is_wanted) in needed.chain(self.without.iter().map(|kind| (kind, false))) {
            fits = fits && is_there(s, Some(entity), *kind)? == is_wanted;
        }
        Ok(fits)
    }

    /// As in Bevy, a disabled entity matches only a query that names what disables it.
    fn matches(&self, world: &World, bridge: &Bridge, archetype: &Archetype) -> bool {
        let needed = || self.given.iter().chain(&self.with).map(|kind| bridge.kinds[*kind].id);
        let hides = |id| archetype.contains(id) && !needed().any(|needed| needed == id);
        needed().all(|id| archetype.contains(id))
            && !self.without.iter().any(|kind| archetype.contains(bridge.kinds[*kind].id))
            && !archetype.contains(IS_RESOURCE)
            && !(world.get_resource::<DefaultQueryFilters>())
                .is_some_and(|filters| filters.disabling_ids().any(hides))
    }
}

fn kinds(s: &mut Scope<'_>, names: &[String]) -> Result<Vec<KindId>> {
    if names.len() > MOST_TERMS {
        return Err(Error::host(format!("a query names at most {MOST_TERMS} components")));
    }
    names.iter().map(|name| Ok(usable(s, name, false, Use::Read)?.0)).collect()
}

/// Passes over the entities that the loop has meanwhile despawned, or made unfit.
fn next(s: &mut Scope<'_>, query: &mut Query) -> Result<Reply> {
    let (world, bridge) = (s.host::<World>()?, s.host::<Bridge>()?);
    for kind in query.given.iter().chain(&query.with).chain(&query.without) {
        bridge.grants.check(s.acting_owner(), Use::Read, bridge.kinds[*kind].info)?;
    }
    let top = TopLevel::of(s)?;
    while let Some(entity) = query.entities.pop() {
        s.charge(4)?;
        let fits = match &top {
            Some(top) => query.fits(s, top, entity)?,
            None => (world.get_entity(entity))
                .is_ok_and(|it| query.matches(&world, &bridge, it.archetype())),
        };
        if fits {
            let mut results = vec![s.create(LuaEntity(entity))?];
            for kind in &query.given {
                results.push(components::get_known(s, Some(entity), *kind)?);
            }
            return s.reply(Variadic(results));
        }
    }
    s.reply(Nil)
}
