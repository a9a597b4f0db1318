//! Components and resources through `Reflect`.

use crate::game::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_math::{IVec2, Quat, Vec2, Vec3};
use bevy_reflect::Reflect;
use bevy_transform::components::Transform;
use lua_safe_bevy::{LuaPlugin, Reflected, Scripts};
use std::time::Duration;

fn with_bag() -> (Game, Entity) {
    let mut game = Game::new(&[]);
    let items = vec![item("rope", 1), item("nail", 9)];
    let entity = game.spawn("e", (Bag { items, ..Bag::default() }, Transform::default()));
    game.run("bag = e.Bag");
    (game, entity)
}

#[test]
fn vectors_are_written_in_place_and_do_arithmetic() {
    let (mut game, e) = with_bag();
    game.run(
        "local t = e.Transform
         local start = t.translation
         t.translation.x = 3
         t.translation = Vector3.UP * 4 + t.translation
         assert(t.translation:Length() == 5 and start == Vector3.ZERO)
         start.z = 1
         assert(start == Vector3(3, 4, 1) and t.translation == start)
         t.scale = { x = 0, y = 2, z = 0 }
         t.scale:Normalize()
         t.rotation:FromAngleAxis(90, Vector3.UP)
         e.Velocity = Vector2(1, 2)
         e.Velocity.y = 7
         world:copy(t.translation).x = 99",
    );
    let transform = *game.get::<Transform>(e);
    assert_eq!((transform.translation, transform.scale), (Vec3::new(3.0, 4.0, 1.0), Vec3::Y));
    assert!(transform.rotation.abs_diff_eq(Quat::from_rotation_y(90_f32.to_radians()), 1e-6));
    assert_eq!(game.get::<Velocity>(e).0, Vec2::new(1.0, 7.0));
}

#[test]
fn lists_work_as_tables() {
    let (mut game, e) = with_bag();
    game.run(
        "bag.items[2].count = bag.items[2].count + 1
         table.insert(bag.items, { name = 'axe', count = 2 })
         table.insert(bag.items, 1, bag.items[3])
         local rope = table.remove(bag.items, 2)
         bag.items[#bag.items + 1] = rope
         assert(bag.items[9] == nil and table.remove(bag.items, 9) == nil)
         local names = ''
         for _, it in ipairs(bag.items) do names = names .. it.name .. ' ' end
         assert(names == 'axe nail axe rope ', names)
         bag.items[4] = nil
         local sorted = world:copy(bag.items)
         table.sort(sorted, function(a, b) return a.count > b.count end)
         bag.items = sorted
         bag.both = { { 1, 2, 3 }, true }
         bag.both = { { 4 }, true }
         bag.three[2] = 5",
    );
    let before = game.get::<Bag>(e).clone();
    assert_eq!(before.items, [item("nail", 10), item("axe", 2), item("axe", 2)]);
    assert_eq!((&before.both, before.three), (&(vec![4], true), [0.0, 5.0, 0.0]));
    game.refuses("table.sort(bag.items, function(a, b) return a.count < b.count end)", "a copy");
    game.refuses("bag.items[1] = nil", "no hole");
    game.refuses("bag.items[7] = bag.items[1]", "from 1 to 4");
    game.refuses("bag.three = { 1, 2 }", "3 items");
    assert_eq!(*game.get::<Bag>(e), before);
    game.refuses("local it = bag.items[3]; bag.items = {}; return it.name", "item 3 of the list");
}

#[test]
fn maps_sets_options_and_enums() {
    let (mut game, e) = with_bag();
    game.run(
        "bag.named.get = { name = 'a', count = 1 }
         bag.named.delete = bag.items[1]
         bag.named.gone = bag.items[1]
         bag.named.gone = nil
         for key, it in pairs(bag.named) do it.count = #key end
         bag.tiles[{ x = 1, y = 2 }] = 7
         bag.pairs[{ 3, 4 }] = true
         assert(bag.tiles[{ x = 1, y = 2 }] == 7 and bag.pairs[{ 3, 4 }] and not bag.pairs[{ 4, 3 }])
         bag.tags = { old = true, wet = true }
         bag.tags.old, bag.tags.new = nil, true
         assert(bag.tags.wet and not bag.tags.old and #bag.tags == 2)
         assert(bag.held == nil and bag.mood == 'Calm' and bag.is_alive == false)
         bag.held = { name = 'lamp', count = 1 }
         bag.held.count = 4
         bag.mood = { type = 'Lost', 1, 2 }
         assert(bag.mood.type == 'Lost' and bag.mood[2] == 2)
         bag.mood = { type = 'Angry', at = e, level = 1 }
         bag.mood.level = 2
         assert(bag.mood.at == e and bag.held == bag.held)
         bag.seed, bag.wait = '18446744073709551615', 1.5
         assert(bag.seed == '18446744073709551615' and bag.wait == 1.5)",
    );
    let bag = game.get::<Bag>(e).clone();
    assert_eq!(
        bag.named,
        [("get".into(), item("a", 3)), ("delete".into(), item("rope", 6))].into()
    );
    assert_eq!((bag.tiles[&IVec2::new(1, 2)], bag.pairs[&(3, 4)]), (7, true));
    assert_eq!(bag.tags, ["wet".into(), "new".into()].into());
    assert_eq!(
        (&bag.held, &bag.mood),
        (&Some(item("lamp", 4)), &Mood::Angry { at: e, level: 2.0 })
    );
    assert_eq!((bag.seed, bag.wait), (u64::MAX, Duration::from_millis(1500)));

    game.run("bag.icon = 'icons/a.png'");
    let bag = game.get::<Bag>(e).clone();
    assert_eq!(bag.icon.path().unwrap().to_string(), "icons/a.png");
    let other = game.spawn("other", ());
    game.run("other.Bag = world:copy(bag); assert(other.Bag.icon == bag.icon)");
    assert_eq!(*game.get::<Bag>(other), bag);
    game.refuses("local held = bag.held; bag.held = nil; held.count = 1", "no longer there");
}

#[test]
fn a_bad_value_names_its_fault_and_changes_nothing() {
    let (mut game, e) = with_bag();
    let before = game.get::<Bag>(e).clone();
    for (text, words) in [
        ("bag.items[1].count = 256", "256"),
        ("bag.items[1].count = 1.5", "1.5"),
        ("bag.itmes = {}", "Bag has no field 'itmes' (it has items, named,"),
        ("return bag.itmes", "no field 'itmes'"),
        ("bag.items = { { name = 'a', count = 1 }, { name = 'b' } }", "[2].count"),
        ("bag.held = { name = 'a', count = 1, colour = 2 }", "no field 'colour'"),
        ("bag.items = { a = 1 }", "expected a list"),
        ("bag.mood = 'Glad'", "no variant 'Glad' (it has Calm, Angry, Lost)"),
        ("bag.mood = 'Angry'", "Entity"),
        ("bag.held = e.Transform", "another type's"),
        ("bag.icon = '../secret.png'", "within the assets"),
        ("bag.icon = 'https://a/b.png'", "within the assets"),
        ("e:insert { Enemy = true, Health = { now = 'x' } }", "Health.now"),
        ("return e.transform", "did you mean"),
        ("return e.Score", "is a resource"),
        ("return world.Bag", "is a component"),
        ("world.Score = nil", "cannot remove a resource"),
    ] {
        game.refuses(text, words);
    }
    assert_eq!(*game.get::<Bag>(e), before);
    game.run("assert(not e:has 'Enemy')");
}

#[test]
fn change_detection_sees_writes_and_not_reads() {
    #[derive(Default, Resource)]
    struct Seen([bool; 3]);
    let (mut game, _) = with_bag();
    game.app.init_resource::<Seen>().add_systems(
        bevy_app::Last,
        |it: Single<(Ref<Bag>, Ref<Transform>)>, score: Res<Score>, mut seen: ResMut<Seen>| {
            seen.0 = [it.0.is_changed(), it.1.is_changed(), score.is_changed()];
        },
    );
    game.frames(1);
    for (text, expected) in [
        ("local _ = bag.items[1].count + e.Transform.translation.x + world.Score", [false; 3]),
        ("for _, b in world:query 'Bag' do tostring(b); world:copy(b); pairs(b) end", [false; 3]),
        ("pcall(function() bag.items[1].count = -1 end); bag.named.none = nil", [false; 3]),
        ("bag.items[1].count = 2", [true, false, false]),
        ("e.Transform.translation.x = 2", [false, true, false]),
        ("world.Score = world.Score + 1", [false, false, true]),
    ] {
        game.run(&format!("Hooks:Add('Update', 'test', function() {text} end)"));
        game.frames(1);
        assert_eq!(game.world().resource::<Seen>().0, expected, "{text}");
    }
}

#[test]
fn spawning_inserting_and_removing() {
    let mut game = Game::new(&[]);
    let parent = game.spawn("parent", Bare { level: 1 });
    game.run(
        "child = world:spawn { Name = 'Bo', ChildOf = parent, Team = { number = 1 }, Transform = {} }
         assert(parent.Children[1] == child and child.ChildOf == parent and child.Name == 'Bo')
         assert(child.GlobalTransform and child.Transform.scale == Vector3.ONE and not child.Health)
         child:insert { Health = { now = 3 }, Enemy = true }
         child.Team = { number = 2 }
         child:remove('Enemy', 'Velocity')
         child.Name = nil
         assert(child.Team.number == 2 and child:has 'Health' and not child.Enemy and not child.Name)
         parent.Bare.level = 5
         assert(world.Time.delta_secs >= 0 and world['Time<Fixed>'].context.timestep == 1 / 64)",
    );
    assert_eq!(game.get::<Bare>(parent).level, 5);
    game.refuses("child.Team.number = 3", "immutable");
    game.refuses("table.insert(parent.Children, parent)", "Bevy keeps this list itself");
    game.refuses("parent.Children = nil", "Bevy keeps Children itself");
    game.refuses("parent.ChildOf = child", "child of itself");
    game.refuses("child.Bare = { level = 1 }", "needs #[reflect(Component)]");
    game.refuses("local h = child.Health; child.Health = nil; h.now = 1", "no longer has a Health");
    game.run("parent:despawn(); assert(not child:is_alive())");
    game.world().remove_resource::<Score>();
    game.run("assert(world.Score == nil); world.Score = 4");
    assert_eq!(game.world().resource::<Score>().0, 4);
}

#[test]
fn a_loop_over_the_children_can_despawn_them() {
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    struct Targets(Vec<Entity>);

    let mut game = Game::new(&[]);
    game.app.register_type::<Targets>();
    game.run(
        "for _, count in ipairs { 1, 4 } do
           parent = world:spawn()
           for _ = 1, count do world:spawn { ChildOf = parent } end
           kept, parent.Targets = parent.Children, parent.Children
           assert(#parent.Targets == count and world:copy(kept)[count] == parent.Targets[count])
           for _, child in ipairs(parent.Children) do child:despawn() end
           assert(parent.Children == nil and #kept == count and kept[0] == nil)
         end",
    );
    game.refuses("kept[1] = parent", "Bevy keeps this list itself");
    let bytes = Scripts::write_snapshot(game.world(), b"").unwrap();
    Scripts::read_snapshot(game.world(), &bytes, None).unwrap();
    game.run("local count = 0 for _, it in pairs(kept) do count = count + 1; assert(not it:is_alive()) end assert(count == 4)");
}

#[test]
fn a_stale_entity_is_a_clear_error_even_if_its_index_is_in_use_again() {
    let (mut game, e) = with_bag();
    game.run("position = e.Transform.translation");
    game.world().despawn(e);
    let new: Vec<_> = (0..300).map(|_| game.world().spawn(Bag::default()).id()).collect();
    new.iter().for_each(|entity| _ = game.world().despawn(*entity));
    (0..600).for_each(|_| _ = game.world().spawn(Bag::default()));
    game.frames(1);
    for text in [
        "return e.Bag",
        "return bag.seed",
        "bag.seed = 1",
        "position.x = 1",
        "e.Enemy = true",
        "e:has 'Bag'",
        "e:insert {}",
        "e:remove 'Bag'",
        "e:despawn()",
        "e:script()",
        "world:spawn { ChildOf = e }",
    ] {
        game.refuses(text, &format!("the entity {e} has been despawned"));
    }
    game.run("assert(not e:is_alive() and tostring(e):find 'despawned')");
}

#[test]
fn queries_filter_and_survive_changes() {
    let mut game = Game::new(&[]);
    game.spawn("a", Health { now: 1 });
    game.spawn("b", (Health { now: 2 }, Enemy));
    game.spawn("c", (Health { now: 3 }, Enemy, Team { number: 1 }));
    game.spawn("d", (Health { now: 4 }, Disabled));
    game.run(
        "local function found(...)
           local text = ''
           for entity in world:query(...) do text = text .. entity.Health.now end
           return text
         end
         assert(found('Health') == '123' and found('Enemy', 'Team') == '3')
         assert(found('Health', { with = 'Enemy', without = { 'Team', 'Bag' } }) == '2')
         for entity, health in world:query 'Health' do
           health.now = health.now + 5
           if entity == a then b:despawn(); world:spawn { Health = { now = 0 } } end
         end
         assert(a.Health.now == 6 and c.Health.now == 8 and #found('Health') == 3)",
    );
    game.refuses("world:query('Health', { whith = 'Enemy' })", "`with` and `without`");
    game.refuses("world:query()", "needs a component");
}

#[test]
fn the_hosts_callbacks_take_and_give_reflected_values() {
    let plugin = LuaPlugin::default().setup(|s| {
        s.register("double", |it: Reflected<Item>| Reflected(item(&it.0.name, it.0.count * 2)))
    });
    let mut game = Game::with(plugin, false, &[]);
    game.spawn("e", Bag { items: vec![item("rope", 3)], ..Bag::default() });
    game.run("assert(double(double(e.Bag.items[1])).count == 12)");
}
