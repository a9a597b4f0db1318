//! Opaque values that show nothing of themselves.

use super::*;

macro_rules! opaque {
    ($($Type:ident $(, $Trait:ident)?;)*) => {$(
        #[derive(Clone, Default, Hash, PartialEq, Reflect)]
        #[reflect(opaque, Clone $(, $Trait)?)]
        struct $Type(u8);
    )*};
}
opaque! { Compared, PartialEq; Hashed, Hash; Mute; }

#[derive(Component, Default, Reflect)]
#[reflect(Component, Default)]
struct Look {
    compared: Compared,
    hashed: Hashed,
    mute: Mute,
    size: u8,
}

fn look(it: u8) -> Look {
    Look { compared: Compared(it), hashed: Hashed(it), mute: Mute(it), size: 0 }
}

fn level() -> Level {
    let mut level = Level::empty();
    level.game.app.register_type::<Look>();
    for (name, it) in [("red", 1), ("blue", 2), ("green", 3)] {
        level.game.spawn(name, look(it));
    }
    level.game.world().entity_mut(level.hero).insert(look(0));
    level
}

impl Level {
    fn look(&mut self) -> [u8; 3] {
        let look = self.game.world().get::<Look>(self.hero).unwrap();
        [look.compared.0, look.hashed.0, look.mute.0]
    }
}

#[test]
fn an_edit_that_picks_another_takes_effect_and_an_unchanged_line_keeps_what_was_played() {
    for (at, field) in ["compared", "hashed"].into_iter().enumerate() {
        let mut level = level();
        level.start("main.lua", &format!("hero.Look.{field} = red.Look.{field}"));
        assert_eq!(level.edit("= red", "= blue").look()[at], 2, "{field}");
        level.play(&format!("hero.Look.{field} = green.Look.{field}"));
        assert!(!level.logged_edit("", "--\n").contains("WARN"));
        assert_eq!(level.look()[at], 3, "{field}");
    }
}

#[test]
fn one_that_cannot_be_compared_is_set_by_a_new_line_and_else_reported() {
    let mut level = level();
    level.start(
        "main.lua",
        "lamp = world:spawn { Look = { size = 1 } } --hero.Look.mute = red.Look.mute",
    );
    assert!(!level.logged_edit("size = 1", "size = 2").contains("WARN"));
    assert_eq!(level.edit("--hero", "hero").look()[2], 1);
    let log = level.logged_edit("= red", "= blue");
    assert!(log.contains(".mute: ") && log.contains("#[reflect(PartialEq)]"), "{log}");
}

#[test]
fn components_that_differ_only_in_such_a_value_swap() {
    let mut level = level();
    level.play("hero.Look.compared, hero.Look.hashed = red.Look.compared, red.Look.hashed");
    level.play("red.Look, hero.Look = hero.Look, red.Look");
    assert_eq!(level.look(), [1, 1, 1]);
    level.play("hero.Look, red.Look = red.Look, hero.Look");
    assert_eq!(level.look(), [1, 1, 0]);
}
