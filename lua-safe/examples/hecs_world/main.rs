//! The entities of a `hecs` world as objects in scripts.
#![forbid(unsafe_code)]

use hecs::{Entity, World};
use lua_safe::object::Wanted;
use lua_safe::{Keyed, Lua, Resident, Result, Scope, UserData};
use std::ops::Deref;

/// A component. Scripts hold it by its entity.
#[derive(UserData)]
struct Fighter {
    hp: i32,
    scars: Vec<String>,
}

#[lua_safe::methods]
impl Fighter {
    fn hit(&self, other: &mut Fighter) {
        other.hp -= self.hp / 2;
    }

    fn is_stronger(&self, other: &Fighter) -> bool {
        self.hp > other.hp
    }
}

impl Resident for Fighter {
    type World = World;
    type Key = Entity;

    fn find_guarded(world: &World, entity: &Entity) -> Option<impl Deref<Target = Fighter>> {
        world.get::<&Fighter>(*entity).ok()
    }

    fn find_mut<'w>(world: &'w mut World, entity: &Entity) -> Option<&'w mut Fighter> {
        world.query_one_mut::<&mut Fighter>(*entity).ok()
    }

    /// For `hit`, which writes to one fighter while it reads another.
    fn find_together<'w>(world: &'w mut World, wanted: &mut Wanted<'w>) {
        let Ok(pair) = <[Entity; 2]>::try_from(wanted.keys::<Fighter>()) else { return };
        for (entity, found) in pair.iter().zip(world.query_disjoint_mut::<&mut Fighter, 2>(pair)) {
            found.into_iter().for_each(|fighter| wanted.give(entity, fighter));
        }
    }
}

fn main() -> Result<()> {
    let (mut lua, mut world) = (Lua::new()?, World::new());
    let mut s = lua.scope();
    s.register("spawn", |s: &mut Scope, hp: i32| {
        let entity = s.host_mut::<World>()?.spawn((Fighter { hp, scars: Vec::new() },));
        Ok(Keyed::<Fighter>(entity))
    })?;
    s.lend(&mut world, |s| {
        s.run(
            "knight, troll = spawn(10), spawn(12)
             knight:hit(troll)
             table.insert(troll.scars, 'sword')
             print('the knight is stronger:', knight:is_stronger(troll))",
        )
    })?;

    let Keyed::<Fighter>(troll) = s.global("troll")?;
    let fallen = world.remove_one::<Fighter>(troll).expect("the script has spawned it");
    println!("the troll falls with {} hp, scarred by {:?}", fallen.hp, fallen.scars);
    s.lend(&mut world, |s| s.run("print('alive:', knight:is_alive(), troll:is_alive())"))
}
