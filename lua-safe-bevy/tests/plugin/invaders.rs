//! The example, played without a terminal.

#[path = "../../examples/invaders/game.rs"]
mod game;

use bevy_ecs::message::Messages;
use bevy_time::TimeUpdateStrategy;
use game::{Game, Keys, Outcome};
use lua_safe_bevy::{ScriptError, Scripts};

/// Gives the outcome, the score, and each different line below the field.
fn play(choose: impl Fn(&[String]) -> Keys) -> (Outcome, u32, Vec<String>) {
    let (mut app, mut banners) = (game::app(), Vec::new());
    app.insert_resource(TimeUpdateStrategy::FixedTimesteps(3));
    Scripts::scope(app.world_mut(), |s| s.run("math.randomseed(1)")).unwrap();
    for _ in 0..2000 {
        app.update();
        let errors: Vec<_> =
            app.world_mut().resource_mut::<Messages<ScriptError>>().drain().collect();
        assert!(errors.is_empty(), "{errors:#?}");
        let picture = game::picture(app.world_mut());
        banners.extend(picture.last().filter(|it| !banners.contains(*it)).cloned());
        if app.insert_resource(choose(&picture)).world().resource::<Game>().outcome
            != Outcome::Playing
        {
            break;
        }
    }
    let game = app.world_mut().remove_resource::<Game>().unwrap();
    (game.outcome, game.score, banners)
}

#[test]
fn a_player_who_does_nothing_loses() {
    let (outcome, score, _) = play(|_| Keys::default());
    assert_eq!((outcome, score), (Outcome::Lost, 0));
}

#[test]
fn a_player_who_dodges_and_aims_wins_and_the_mod_counts_along() {
    let (outcome, score, banners) = play(|picture| {
        let columns = |rows: &[String], glyph| -> Vec<usize> {
            rows.iter().flat_map(|row| row.match_indices(glyph).map(|it| it.0)).collect()
        };
        let ship = columns(&picture[15..16], 'A').first().copied().unwrap_or(20);
        let bombs = columns(&picture[11..16], '*');
        let aliens = columns(&picture[..16], 'W');
        let target = aliens.into_iter().min_by_key(|it| it.abs_diff(ship)).unwrap_or(ship);
        let safe = [ship - 1, ship, ship + 1].into_iter().filter(|it| !bombs.contains(it));
        let next = safe.min_by_key(|it| it.abs_diff(target)).unwrap_or(ship);
        Keys { left: next < ship, right: next > ship, fire: true }
    });
    assert_eq!((outcome, score), (Outcome::Won, 210));
    assert!(banners.contains(&"3 in a row!".to_owned()), "{banners:?}");
}
