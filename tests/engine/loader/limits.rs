//! Each mod's limits, and a long run with mods that misbehave.

use super::Game;
use lua_safe::engine::ModStatus;
use lua_safe::{Budget, ErrorKind, Result};
use std::collections::BTreeSet;
use std::time::Duration;

#[test]
fn a_mod_has_256_mib_and_a_second_by_default() {
    let mut game = Game::new();
    game.add("greedy", "", "local text = ('x'):rep(257 * 2^20)");
    game.add("slow", "", "while true do end");
    game.add_all(&[("well", "")]);
    game.load();
    let kinds: Vec<_> = game.failures.try_iter().map(|it| it.error().kind()).collect();
    assert_eq!(kinds, [ErrorKind::Memory, ErrorKind::TimeLimit]);
    let (owner, s) = (game.mods.get("well").unwrap().owner().unwrap(), game.lua.scope());
    assert_eq!(s.memory_limit_of(owner), Some(256 << 20));
    assert_eq!(s.budget_of(owner), Some(Budget::Time(Duration::from_secs(1))));
}

#[test]
fn the_host_changes_the_limits_of_all_mods_or_of_one() -> Result<()> {
    let mut game = Game::new();
    let init = "Hooks:Add('Grow', 1, function() big = ('x'):rep(2e6) .. math.random() end)
                Hooks:Add('Count', 1, function() for _ = 1, 1e6 do end end)";
    game.add("large", "", init);
    game.add("small", "", init.replace("'x'", "'y'").as_str());
    game.load();
    let (large, mut s) = (game.mods.get("large").unwrap(), game.lua.scope());
    large.set_memory_limit(&mut s, None)?;
    large.set_budget(&mut s, Budget::Work(50_000_000))?;
    game.mods.set_memory_limit(&mut s, 1 << 20)?;
    game.mods.set_budget(&mut s, Budget::Work(500_000))?;
    game.mods.reload(&mut s, "large")?;
    game.engine.hooks().call(&mut s, "Grow", ())?;
    game.engine.hooks().call(&mut s, "Count", ())?;
    assert!(large.memory_used(&s) > 2_000_000 && large.time_used(&s) > Duration::ZERO);
    assert!(game.mods.get("small").unwrap().memory_used(&s) < 1 << 20);
    drop(s);
    assert_eq!(game.blamed(), "small small");
    Ok(())
}

#[test]
fn of_fifty_mods_the_47_that_behave_never_miss_one_of_10_000_frames() -> Result<()> {
    const FRAMES: u32 = 10_000;
    let mut game = Game::new();
    let behaving = [
        "Hooks:Add('Update', 1, count)",
        "SubscribeToEvent('Update', count)",
        "Thing = ScriptObject() Thing.Update = count CreateScriptObject('Thing')",
        "runProcess(function() while true do waitSeconds(0.001) count() end end)",
    ];
    let misbehaving = [
        (7, "keep = { keep, ('x'):rep(500) .. math.random() }", ErrorKind::Memory),
        (20, "while true do mods.m00.nothing() end", ErrorKind::TimeLimit),
        (33, "mods.m00.nothing(missing.field)", ErrorKind::Runtime),
    ];
    for index in 0..50 {
        let init = match misbehaving.iter().find(|it| it.0 == index) {
            // The task adds the hook again, so that one that is switched off comes back.
            Some((_, code, _)) => format!(
                "local function bad() {code} end
                 runProcess(function() while true do Hooks:Add('Update', 1, bad) waitSeconds(1) end end)"
            ),
            None => format!(
                "frames = 0 local function count() frames, last = frames + 1, {{ frames }} end
                 {} return {{ nothing = function() end }}",
                behaving[index % 4]
            ),
        };
        game.add(&format!("m{index:02}"), if index == 0 { "" } else { "m00 = '1'" }, &init);
    }
    game.lua.scope().set_memory_limit(64 << 20);
    game.lua.scope().set_budget(Budget::Work(50_000_000));
    game.mods.set_memory_limit(&mut game.lua.scope(), 1 << 20)?;
    game.mods.set_budget(&mut game.lua.scope(), Budget::Work(200_000))?;
    game.load();
    (0..FRAMES).for_each(|_| game.step());

    let mut reported = BTreeSet::new();
    for failure in game.failures.try_iter() {
        let culprit = misbehaving.iter().find(|it| it.2 == failure.error().kind()).unwrap().0;
        assert_eq!(failure.mod_name(), Some(&*format!("m{culprit:02}")), "{failure:#}");
        reported.insert((culprit, failure.count()));
    }
    assert!(
        [(7, 1), (20, 1), (20, 100), (33, FRAMES.into())].iter().all(|it| reported.contains(it)),
        "{reported:?}"
    );
    let mut counted = 0;
    for it in game.mods.list() {
        assert_eq!(it.status(), ModStatus::Running);
        if let Some(frames) =
            game.lua.scope().get::<Option<u32>>(&it.environment().unwrap(), "frames")?
        {
            assert_eq!(frames, FRAMES, "{}", it.name());
            counted += 1;
        }
    }
    assert_eq!(counted, 47);
    Ok(())
}
