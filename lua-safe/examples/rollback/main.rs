//! Two peers play a duel with rollback netcode from `ggrs`, each in a state of its own.
//!
//! `cargo run --manifest-path lua-safe/examples/rollback/Cargo.toml`

mod game;
mod wire;

use game::{Duel, Game};
use ggrs::{DesyncDetection, Frame, GgrsEvent, PlayerType, SessionBuilder, SessionState};
use std::time::Duration;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const FRAMES: Frame = 180;
/// How many frames a peer plays ahead of what it knows.
const WINDOW: usize = 8;

fn main() -> Result<()> {
    sync_test(Game::new()?)?;
    println!("the sync test has passed");
    for (number, game) in play_two_peers()?.iter().enumerate() {
        let ((checksum, score), rollbacks) = (&game.history[&FRAMES], game.rollbacks);
        println!("peer {number}: {score} after {rollbacks} rollbacks, checksum {checksum:016x}");
    }
    Ok(())
}

/// What a player holds down. It changes often, so that the other peer often guesses wrong.
fn buttons(player: usize, frame: Frame) -> u8 {
    let moment = frame as u32 / (5 + 2 * player as u32) + 100 * player as u32;
    (moment.wrapping_mul(0x9E37_79B9) >> 29) as u8
}

/// Rolls back in every frame, and fails if a frame that is played again has another checksum.
fn sync_test(mut game: Game) -> Result<()> {
    let builder = SessionBuilder::<Duel>::new().with_check_distance(WINDOW - 1);
    let mut session = builder.start_synctest_session()?;
    for frame in 0..FRAMES {
        for player in 0..2 {
            session.add_local_input(player, buttons(player, frame))?;
        }
        session.advance_frame()?.into_iter().try_for_each(|request| game.handle(request))?;
    }
    Ok(())
}

fn play_two_peers() -> Result<Vec<Game>> {
    let mut peers = Vec::new();
    for (player, socket) in wire::pair().into_iter().enumerate() {
        let session = SessionBuilder::<Duel>::new()
            .with_max_prediction_window(WINDOW)
            .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
            .with_disconnect_timeout(Duration::from_secs(600))
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(1 - player), 1 - player)?
            .start_p2p_session(socket)?;
        peers.push((session, Game::new()?));
    }
    // A window later, no guess is left in the frames that count.
    while peers.iter().any(|(session, _)| session.current_frame() <= FRAMES + WINDOW as Frame) {
        for (player, (session, game)) in peers.iter_mut().enumerate() {
            if session.current_state() == SessionState::Synchronizing {
                session.poll_remote_clients();
                continue;
            }
            session.add_local_input(player, buttons(player, session.current_frame()))?;
            session.advance_frame()?.into_iter().try_for_each(|request| game.handle(request))?;
            for event in session.events() {
                if let GgrsEvent::DesyncDetected { frame, .. } = event {
                    return Err(format!("the peers differ in frame {frame}").into());
                }
            }
        }
    }
    Ok(peers.into_iter().map(|(_, game)| game).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicU32, Ordering};

    #[test]
    fn the_sync_test_passes() -> Result<()> {
        sync_test(Game::new()?)
    }

    #[test]
    fn the_sync_test_finds_state_that_is_in_no_snapshot() -> Result<()> {
        let (mut game, calls) = (Game::new()?, AtomicU32::new(0));
        game.lua.scope().register("count", move || calls.fetch_add(1, Ordering::Relaxed))?;
        game.lua.scope().run("Hooks:Add('Update', 1, function() calls = count() end)")?;
        let error = sync_test(game).unwrap_err();
        assert!(matches!(error.downcast_ref(), Some(ggrs::GgrsError::MismatchedChecksum { .. })));
        Ok(())
    }

    #[test]
    fn two_peers_that_roll_back_agree_on_every_frame() -> Result<()> {
        let games = play_two_peers()?;
        assert!(games.iter().all(|game| game.rollbacks > 10));
        assert!(games[0].history.range(..=FRAMES).eq(games[1].history.range(..=FRAMES)));
        assert_ne!(games[0].history[&FRAMES].1, "0 to 0");
        Ok(())
    }
}
