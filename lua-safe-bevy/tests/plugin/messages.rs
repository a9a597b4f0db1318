//! Messages, both ways.

use crate::game::*;
use bevy_ecs::prelude::*;
use lua_safe_bevy::prelude::*;

#[test]
fn a_listener_gets_each_message_once_until_its_object_ends() {
    let text = "Ear, heard = ScriptObject(), ''
                function Ear:Start() world:listen('Damage', self, self.OnDamage) end
                function Ear:OnDamage(damage)
                  if damage.target == self.node then heard = heard .. damage.amount end
                end";
    let mut game = Game::new(&[("assets/ear.lua", text)]);
    let target = game.spawn("e", Script::new("ear.lua"));
    game.world().write_message_batch([1, 2].map(|amount| Damage { target, amount }));
    game.frames(3);
    game.run("assert(heard == '12'); world:send('Damage', { target = e, amount = 3 })");
    game.frames(3);
    game.world().entity_mut(target).remove::<Script>();
    game.world().write_message(Damage { target, amount: 4 });
    game.frames(1);
    game.run("assert(heard == '123', heard)");
}

#[test]
fn systems_read_what_scripts_send_and_an_echo_waits_for_the_next_frame() {
    let mut game = Game::new(&[]);
    game.app.add_systems(
        bevy_app::Last,
        |mut all: MessageReader<Damage>, mut score: ResMut<Score>| {
            score.0 += all.read().map(|damage| damage.amount).sum::<u32>();
        },
    );
    game.spawn("e", ());
    game.run(
        "world:listen('Damage', 'echo', function(_, damage) world:send('Damage', damage) end)
         world:send('Damage', { target = e, amount = 5 })",
    );
    game.frames(2);
    game.run("assert(world.Score == 15); world:unlisten('Damage', 'echo')");
    game.frames(2);
    game.run("assert(world.Score == 15)");
    game.refuses("world:send('Damage', { amount = 1 })", "target");
    game.refuses("world:send('Health', { now = 1 })", "add_script_message");
    game.refuses("world:listen('Health', 1, print)", "add_script_message");
}
