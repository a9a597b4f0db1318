//! The contract, on generated games: a save loads, and gives the game that was never stopped.

use super::Game;
use lua_safe::{Owned, Table};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

struct Generated {
    game: Game,
    dice: Owned<Table>,
}

impl Generated {
    fn new(seed: u32) -> Generated {
        let code = |seed| format!("{} declare({seed})", include_str!("generated.lua"));
        let mut game = Game::new(&code(seed));
        let dice = game.add_mod("dice", &code(seed + 1));
        Generated { game, dice }
    }

    fn play(&mut self, moves: &[u32]) {
        for seed in moves {
            let code = format!("play({seed}, all)");
            match seed % 5 {
                0 => {
                    let seconds = f64::from(seed % 29) / 1000.0;
                    self.game.engine.step(&mut self.game.lua.scope(), seconds).unwrap();
                }
                1 => self.game.run_in(&self.dice, &code),
                _ => self.game.run(&code),
            }
        }
    }

    fn describe(&mut self) -> String {
        self.game.run("note(describe(all))");
        self.game.run_in(&self.dice, "note(describe(all))");
        self.game.log() + &self.game.failures.take().join("\n")
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 40, rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn a_restored_game_goes_on_as_the_one_that_saved(
        seed in 1..1_000_000_u32,
        rounds in prop::collection::vec(prop::collection::vec(1..1_000_000_000_u32, 0..40), 1..4),
    ) {
        let (mut straight, mut stopped) = (Generated::new(seed), Generated::new(seed));
        for (round, moves) in rounds.iter().enumerate() {
            straight.play(moves);
            stopped.play(moves);
            let (save, expected) = (stopped.game.save().unwrap(), straight.describe());
            prop_assert_eq!(&stopped.describe(), &expected);
            // Into a new state, or into one that has played on.
            if (seed as usize + round).is_multiple_of(2) {
                stopped = Generated::new(seed);
            } else {
                stopped.play(moves);
            }
            stopped.game.restore(&save).unwrap();
            prop_assert_eq!(&stopped.describe(), &expected);
            prop_assert_eq!(stopped.game.save().unwrap(), save);
        }
    }
}
