//! No step of the collector is long, by the work that it is charged.

use lua_safe::{Budget, Lua, Result};

/// Going through any of these worlds in one piece takes several times as much.
const STEP: Budget = Budget::Work(50_000);

/// Two cycles, with `each` before every step.
fn collect_in_steps(lua: &mut Lua, each: &str) -> Result<()> {
    let mut s = lua.scope();
    s.run(format!("function step() {each} return collectgarbage('step') end").as_str())?;
    s.set_budget(STEP);
    for _ in 0..2 {
        while !s.call_global::<bool>("step", ())? {}
    }
    s.set_budget(None);
    Ok(())
}

#[test]
fn weak_tables_are_marked_and_cleared_in_steps() -> Result<()> {
    let shapes = [("k", "t[object] = i"), ("v", "t[i] = object"), ("v", "t[-i] = object")];
    for (mode, store) in shapes.into_iter().chain([("kv", "t[object] = object")]) {
        for (count, size) in [(1, 50_000), (10_000, 5)] {
            let mut lua = Lua::new()?;
            let world = format!(
                "tables, kept, dying, turn = {{}}, {{}}, {{}}, 0
                for n = 1, {count} do
                  local t = setmetatable({{}}, {{ __mode = '{mode}' }})
                  for i = 1, {size} do
                    local object = {{}}
                    table.insert(i % 5 == 0 and kept or dying, object)
                    {store}
                  end
                  tables[n] = t
                end
                collectgarbage()
                dying = nil"
            );
            lua.scope().run(world.as_str())?;
            let touch = format!(
                "turn = turn + 1
                local t, i, object = tables[1], 5, kept[1]
                {store}
                t = tables[turn % #tables + 1]
                assert(next(t) and #t >= 0 and t.missing == nil)"
            );
            collect_in_steps(&mut lua, &touch)?;
            let left = "local n = 0 for _, t in ipairs(tables) do for _ in pairs(t) do n = n + 1 end end return n";
            assert_eq!(lua.scope().eval::<i32>(left)?, 10_000, "{store} in {count}");
        }
    }
    Ok(())
}

#[test]
fn coroutines_that_do_not_run_are_marked_in_steps() -> Result<()> {
    for (body, resumes) in [("", 0), ("", 1), ("error('failed')", 1), ("coroutine.yield()", 1)] {
        let mut lua = Lua::new()?;
        let world = format!(
            "threads = {{}}
            for i = 1, 3000 do
              threads[i] = coroutine.create(function() {body} end)
              for _ = 1, {resumes} do coroutine.resume(threads[i]) end
            end
            collectgarbage()"
        );
        lua.scope().run(world.as_str())?;
        collect_in_steps(&mut lua, "")?;
    }
    Ok(())
}
