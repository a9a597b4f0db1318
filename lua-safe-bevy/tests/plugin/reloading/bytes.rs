//! Reloads after a snapshot.

use super::*;

#[test]
fn a_snapshot_takes_along_what_top_levels_have_done() {
    let text = "table.insert(hero.Bag.items, { name = 'axe', count = 1 })
                hero.Health.now = 10
                world:send('Damage', { target = hero, amount = 1 })";
    let mut level = Level::new(text);
    level.game.frames(1);
    level.listen().play("hero.Health.now = 4");
    let snapshot = Scripts::snapshot(level.game.world()).unwrap();
    let bytes = Scripts::write_snapshot(level.game.world(), &[]).unwrap();
    level.touch();
    Scripts::restore(level.game.world(), &snapshot).unwrap();
    level.game.frames(1);
    level.has("hero.Health.now, names(), heard", "4 axe1 ");

    let mut later = Level::empty();
    later.add("main.lua", text);
    let bag = level.game.get::<Bag>(level.hero).clone();
    let hero = later.game.world().spawn((Health { now: 4 }, bag)).id();
    let entities = EntityHashMap::from_iter([(level.hero, hero)]);
    Scripts::read_snapshot(later.game.world(), &bytes, Some(&entities)).unwrap();
    let found = Scripts::scope(later.game.world(), |s| s.global::<LuaEntity>("hero")).unwrap();
    assert_eq!(found.0, hero);
    later.touch().has("hero.Health.now, names(), heard", "4 axe1 ");
    later.edit("now = 10", "now = 20").has("hero.Health.now, names(), heard", "20 axe1 ");
}

#[test]
fn bytes_keep_what_a_top_level_has_first_found() {
    Level::new("hero.Health.now = hero.Health.now + 5\nhero.Bag.seed = 3\nname = hero.Name")
        .play("hero.Health.now = 100")
        .through_bytes()
        .touch()
        .has("hero.Health.now", "100")
        .through_bytes()
        .edit("+ 5", "+ 7")
        .has("hero.Health.now", "8")
        .through_bytes()
        .edit("hero.Bag.seed = 3", "")
        .has("hero.Bag.seed", "0");
}

#[test]
fn after_bytes_an_edit_of_a_spawns_table_keeps_the_other_fields() {
    Level::new(
        "orc = world:spawn { Name = 'orc', Transform = {}, Bag = { seed = 1, wait = 1, icon = 'a.png' } }
         table.insert(orc.Bag.items, { name = 'axe', count = 1 })
         orc.Bag.tags.x, orc.Bag.pairs[{ 1, 2 }], orc.Bag.named.a = true, true, { name = 'a', count = 1 }
         orc.Bag.named.a.count, orc.Bag.both = 2, { { 1 }, true }",
    )
    .play("orc.Bag.wait, orc.Bag.tags.x, orc.Transform.translation.x = 9, nil, 4")
    .play("table.insert(orc.Bag.items, { name = 'gem', count = 1 })")
    .through_bytes()
    .edit("seed = 1", "seed = 2")
    .has("orc.Bag.seed, orc.Bag.wait, orc.Bag.tags.x, names(orc.Bag.items)", "2 9 nil axe1 gem1")
    .through_bytes()
    .edit("'orc', Transform = {}", "'elf', Transform = { scale = Vector3(2, 2, 2) }")
    .edit("wait = 1", "wait = 2")
    .has("orc.Name, orc.Transform.translation.x, orc.Transform.scale.x, orc.Bag.wait", "elf 4 2 2");
}

#[test]
fn the_entities_within_old_values_get_their_new_ids() {
    let text = "at = hero.Bag.mood.at\nhero.Bag.mood.level = hero.Bag.mood.level + 1";
    let mut level = Level::empty();
    level.play("hero.Bag.mood = { type = 'Angry', at = hero, level = 1 }").start("main.lua", text);
    let bytes = Scripts::write_snapshot(level.game.world(), &[]).unwrap();
    let mut later = Level::empty();
    later.add("main.lua", text);
    let hero = later.game.world().spawn_empty().id();
    let bag = Bag { mood: Mood::Angry { at: hero, level: 9.0 }, ..Bag::default() };
    later.game.world().entity_mut(hero).insert(bag);
    let entities = EntityHashMap::from_iter([(level.hero, hero)]);
    Scripts::read_snapshot(later.game.world(), &bytes, Some(&entities)).unwrap();
    later.touch().has("at == hero, hero.Bag.mood.level", "true 9");
    later.edit("+ 1", "+ 2").has("hero.Bag.mood.at == hero, hero.Bag.mood.level", "true 3");
}

#[test]
fn a_component_that_cannot_be_written_stays_as_it_is_with_a_warning() {
    let mut level = Level::empty();
    let icon = level.game.world().resource_mut::<Assets<Picture>>().add(Picture);
    level.game.world().entity_mut(level.hero).insert(Bag { icon, ..Bag::default() });
    level.start("main.lua", "hero.Bag.seed = hero.Bag.seed + 5");
    level.play("hero.Bag.seed = 50").through_bytes();
    for (old, new) in [("", "--\n"), ("+ 5", "+ 7")] {
        let log = level.logged_edit(old, new);
        assert!(log.contains("Bag of") && log.contains(".seed: "), "{log}");
        level.has("hero.Bag.seed", "50");
    }
}
