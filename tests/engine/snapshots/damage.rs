//! A snapshot that has been edited is refused or runs, under the host's limits either way.

use super::{Game, fixture};
use lua_safe::{Budget, ErrorKind};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

const MEMORY_LIMIT: usize = 8 << 20;
const WITNESS: &str = "Witness = ScriptObject() function Witness:Update() print('object') end
    CreateScriptObject('Witness')
    Hooks:Add('Update', 1, function() print('hook') end)
    runProcess(function() while true do waitFrames() print('task') end end)";

fn mend_checksum(bytes: &mut [u8]) {
    let (checked, checksum) = bytes.split_last_chunk_mut::<4>().unwrap();
    *checksum = crc32fast::hash(checked).to_le_bytes();
}

fn position_of(bytes: &[u8], text: &str) -> usize {
    bytes.windows(text.len()).rposition(|it| it == text.as_bytes()).unwrap()
}

#[test]
fn an_edited_snapshot_changes_nothing_or_runs_within_the_limits() {
    let rounds = std::env::var("PROPTEST_CASES").map_or(300, |cases| cases.parse().unwrap());
    let whole = fixture::played().write();
    let mut runner = TestRunner::deterministic();
    let mut below = |end: usize| (0..end).new_tree(&mut runner).unwrap().current();
    let mut game = Game::started(WITNESS);
    game.lua.scope().set_memory_limit(MEMORY_LIMIT);
    game.lua.scope().set_budget(Budget::Work(1_000_000));
    let start = game.lua.snapshot().unwrap();
    let (mut accepted, mut refused_by_engine) = (0, 0);
    for round in 0..rounds {
        let mut bytes = whole.clone();
        for _ in 0..=round % 2 {
            let at = 14 + below(bytes.len() - 18);
            bytes[at] = match round % 3 {
                0 => below(256) as u8,
                1 => bytes[at].wrapping_add(1),
                _ => bytes[below(bytes.len())],
            };
        }
        mend_checksum(&mut bytes);
        match game.read(&bytes) {
            Ok(()) => {
                accepted += 1;
                let s = &mut *game.lua.scope();
                let mut outcomes: Vec<_> =
                    (0..6).map(|_| game.engine.step(s, 1.0 / 60.0)).collect();
                outcomes.push(game.engine.shut_down(s));
                for error in outcomes.into_iter().filter_map(Result::err) {
                    let is_limit = matches!(error.kind(), ErrorKind::TimeLimit | ErrorKind::Memory);
                    assert!(is_limit, "round {round}: {error:#}");
                }
                assert!(s.memory_used() <= MEMORY_LIMIT, "round {round}");
            }
            Err(error) => {
                refused_by_engine += usize::from(error.to_string().contains("the engine's data"));
                assert_eq!(game.play(1), "task | object | hook", "round {round}: {error}");
            }
        }
        game.lua.restore(&start).unwrap();
        game.output();
    }
    assert!(
        accepted > rounds / 20 && refused_by_engine > rounds / 100,
        "{accepted} {refused_by_engine}"
    );
}

#[test]
fn a_newer_description_of_the_engine_is_refused_with_the_cause() {
    let mut bytes = Game::new().write();
    // The part's name, the length of its bytes, and then their version.
    let version = position_of(&bytes, "\x05tasks") + 7;
    assert_eq!(bytes[version], 1);
    bytes[version] = 2;
    mend_checksum(&mut bytes);
    let error = Game::new().read(&bytes).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Conversion && error.to_string().contains("newer"),
        "{error}"
    );
}

#[test]
fn a_load_that_runs_out_of_memory_at_any_point_changes_nothing() {
    let bytes = fixture::played().write();
    let mut game = Game::started(WITNESS);
    game.lua.scope().collect_garbage().unwrap();
    let used = game.lua.scope().memory_used();
    let enough = (0..).map(|step| step * 3_001).find(|room| {
        game.lua.scope().set_memory_limit(used + room);
        let outcome = game.read(&bytes);
        game.lua.scope().set_memory_limit(None);
        if let Err(error) = &outcome {
            assert_eq!(error.kind(), ErrorKind::Memory, "{error}");
            assert_eq!(game.play(1), "task | object | hook", "{error}");
        }
        outcome.is_ok()
    });
    assert!(enough > Some(30_000));
    assert!(game.play(6).ends_with("poked | bo 3"));
}
