//! All that a game has to do for `ggrs`: save, load and advance.

use ggrs::{Config, Frame, GgrsRequest, PredictRepeatLast};
use lua_safe::engine::{Engine, ErrorSink};
use lua_safe::snapshot::Snapshot;
use lua_safe::{Chunk, Lua, Result};
use std::collections::BTreeMap;

#[derive(Debug)]
pub struct Duel;

impl Config for Duel {
    /// A bit for each button.
    type Input = u8;
    type InputPredictor = PredictRepeatLast;
    type State = Snapshot;
    type Address = usize;
}

pub struct Game {
    pub lua: Lua,
    engine: Engine,
    pub rollbacks: usize,
    /// The checksum and the score before each frame, as it was last played.
    pub history: BTreeMap<Frame, (u64, String)>,
}

impl Game {
    pub fn new() -> Result<Game> {
        let mut lua = Lua::new()?;
        let mut s = lua.scope();
        let engine = Engine::new(&mut s, ErrorSink::new(|failure| panic!("{failure:#}")))?;
        s.seed_random(7);
        s.run(Chunk::new(include_str!("duel.lua")).name("duel.lua"))?;
        drop(s);
        Ok(Game { lua, engine, rollbacks: 0, history: BTreeMap::new() })
    }

    pub fn handle(&mut self, request: GgrsRequest<Duel>) -> Result<()> {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let checksum = self.lua.scope().checksum()?;
                cell.save(frame, Some(self.lua.snapshot()?), Some(checksum.into()));
                self.history.insert(frame, (checksum, self.lua.scope().call_global("score", ())?));
            }
            GgrsRequest::LoadGameState { cell, .. } => {
                self.lua.restore(&cell.load().expect("ggrs loads only what it has saved"))?;
                self.rollbacks += 1;
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                let mut s = self.lua.scope();
                let buttons: Vec<u32> = inputs.iter().map(|input| input.0.into()).collect();
                s.set_global("buttons", buttons)?;
                self.engine.step(&mut s, 1.0 / 60.0)?;
            }
        }
        Ok(())
    }
}
