//! Storing a reference whose place has just been overwritten.

use crate::game::*;

fn game() -> Game {
    let mut game = Game::new(&[]);
    for (name, number) in [("a", 1), ("b", 2), ("c", 3)] {
        let bag = Bag {
            items: vec![item(name, number)],
            named: [("x".into(), item("x", number)), ("y".into(), item("y", 10 * number))].into(),
            held: Some(item(name, number)),
            ..Default::default()
        };
        game.spawn(name, (Health { now: number.into() }, Team { number }, bag));
    }
    game.run("function all() return a.Health.now .. b.Health.now .. c.Health.now end");
    game
}

#[test]
fn components_swap_as_tables_do() {
    for (text, expected) in [
        ("a.Health, b.Health = b.Health, a.Health", "213"),
        ("a.Health, b.Health, c.Health = b.Health, c.Health, a.Health", "231"),
        ("local t = a.Health; a.Health = b.Health; b.Health = c.Health; c.Health = t", "231"),
        ("a.Health, b.Health = b.Health, { now = 0 }", "203"),
        ("for _ = 1, 3 do a.Health, b.Health = b.Health, a.Health end", "213"),
        ("local t = a.Health; a:insert { Health = b.Health }; b:insert { Health = t }", "213"),
        ("local t = a.Health; for i = 5, 6 do t.now = i; a.Health = t end; b.Health = t", "663"),
        ("a.Health = b.Health; c.Health = a.Health", "222"),
    ] {
        game().run(&format!("{text}\nassert(all() == '{expected}', all())"));
    }
}

#[test]
fn parts_and_immutable_components_swap() {
    game().run(
        "a.Team, b.Team = b.Team, a.Team
         assert(a.Team.number == 2 and b.Team.number == 1)
         local bag, named = a.Bag, a.Bag.named
         named.x, named.y = named.y, named.x
         assert(named.x.count == 10 and named.y.count == 1)
         bag.items[1], b.Bag.held = b.Bag.held, bag.items[1]
         assert(bag.items[1].name == 'b' and b.Bag.held.name == 'a')
         local held = c.Bag.held
         c.Bag = bag
         bag.held = held
         assert(bag.held.name == 'c')",
    );
}

#[test]
fn a_kept_reference_shows_the_present_and_still_swaps() {
    let mut game = game();
    game.run("x, y = a.Health, b.Health");
    game.run("a.Health = { now = 7 }; c.Health = x; assert(all() == '727')");
    game.run("a.Health, b.Health = y, x; assert(all() == '277' and x.now == 2)");
}

#[test]
fn a_reference_that_could_mean_either_value_is_refused() {
    let text = "local t = a.Health; a.Health = b.Health; a.Health.now = 9; b.Health = t";
    game().refuses(text, "has been overwritten since it was read");
    let mut game = game();
    game.run("x = b.Health; b.Health = nil");
    game.refuses("a.Health = x", "no longer has a Health");
}

#[test]
fn a_component_swaps_with_an_entity_that_lacks_it() {
    for swap in [
        "a.Health, b.Health = b.Health, a.Health",
        "b.Health, a.Health = a.Health, b.Health",
        "local t = b.Health; b:remove('Health'); a:insert { Health = t }",
        "a.Health, b.Health = kept, nil",
    ] {
        let mut game = game();
        game.run("a.Health, kept = nil, b.Health");
        game.run(&format!("{swap}; assert(a.Health.now == 2 and b.Health == nil)"));
    }
    game().run(
        "local held = b.Bag.held; b.Bag = nil; a.Bag.held = held; assert(a.Bag.held.name == 'b')",
    );
}

#[test]
fn a_part_swaps_with_an_empty_one() {
    game().run(
        "a.Bag.held = nil
         a.Bag.held, b.Bag.held = b.Bag.held, a.Bag.held
         assert(a.Bag.held.name == 'b' and b.Bag.held == nil)
         local named = a.Bag.named
         named.z, named.y = named.y, named.z
         assert(named.z.count == 10 and named.y == nil)
         local items = a.Bag.items
         a.Bag.items = {}
         b.Bag.items = items
         assert(#a.Bag.items == 0 and b.Bag.items[1].name == 'a')",
    );
}

#[test]
fn a_kept_reference_is_not_taken_for_a_swap_by_a_third() {
    let mut game = game();
    game.run("x = a.Health");
    game.run("a.Health = b.Health; c.Health = x; assert(all() == '222', all())");
}
