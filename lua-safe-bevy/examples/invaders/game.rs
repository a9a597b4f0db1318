//! The game's data, and the two systems that are not scripts.

use bevy_app::prelude::*;
use bevy_asset::AssetPlugin;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_transform::components::Transform;
use lua_safe_bevy::prelude::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/invaders");
const WIDTH: usize = 40;
const HEIGHT: usize = 16;

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Glyph(char);

#[derive(Component, Clone, Copy, PartialEq, Reflect)]
#[reflect(Component)]
enum Side {
    Earth,
    Space,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Alien;

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Shot {
    speed: f32,
}

/// The keys that have been pressed since the last frame.
#[derive(Default, Reflect, Resource)]
#[reflect(Resource)]
pub struct Keys {
    pub left: bool,
    pub right: bool,
    pub fire: bool,
}

#[derive(Debug, Default, PartialEq, Reflect)]
pub enum Outcome {
    #[default]
    Playing,
    Won,
    Lost,
}

#[derive(Default, Reflect, Resource)]
#[reflect(Resource)]
pub struct Game {
    pub score: u32,
    pub lives: u32,
    pub outcome: Outcome,
}

/// A line below the field, which mods may write.
#[derive(Default, Reflect, Resource)]
#[reflect(Resource)]
struct Banner(String);

#[derive(Message, Reflect)]
struct Hit {
    shot: Entity,
    target: Entity,
    side: Side,
}

pub fn app() -> App {
    let scripts = LuaPlugin::default()
        .mods(format!("{FOLDER}/mods"))
        .mod_access(|_| Access::new().read::<Hit>().read::<Game>().write::<Banner>());
    let mut app = App::new();
    app.add_plugins(TaskPoolPlugin::default())
        .add_plugins(AssetPlugin { file_path: format!("{FOLDER}/assets"), ..Default::default() })
        .add_plugins(scripts)
        .register_type::<(Glyph, Side, Alien, Shot, Keys, Game, Banner)>()
        .init_resource::<Keys>()
        .init_resource::<Game>()
        .init_resource::<Banner>()
        .add_script_message::<Hit>()
        .add_systems(Startup, |mut commands: Commands| _ = commands.spawn(Script::new("rules.lua")))
        .add_systems(FixedUpdate, find_hits.after(ScriptSystems));
    app
}

fn find_hits(
    shots: Query<(Entity, &Transform, &Side), With<Shot>>,
    targets: Query<(Entity, &Transform, &Side), Without<Shot>>,
    mut hits: MessageWriter<Hit>,
) {
    for (shot, here, own_side) in &shots {
        for (target, there, side) in &targets {
            if side != own_side && here.translation.distance(there.translation) < 0.9 {
                hits.write(Hit { shot, target, side: *side });
            }
        }
    }
}

/// The screen, line by line.
pub fn picture(world: &mut World) -> Vec<String> {
    let mut rows = [[' '; WIDTH]; HEIGHT];
    for (transform, glyph) in world.query::<(&Transform, &Glyph)>().iter(world) {
        let [x, y, _] = transform.translation.round().to_array().map(|it| it as usize);
        if let Some(cell) = rows.get_mut(y).and_then(|row| row.get_mut(x)) {
            *cell = glyph.0;
        }
    }
    let Game { score, lives, outcome } = world.resource();
    let mut lines: Vec<_> =
        rows.iter().rev().map(|row| format!("|{}|", String::from_iter(row))).collect();
    lines.push(format!("score {score}   lives {lives}   {outcome:?}"));
    lines.push(world.resource::<Banner>().0.replace(char::is_control, " "));
    lines
}
