use crate::support::{FRAME, GameFolder, with_engine};
use lua_safe::coverage::Coverage;
use lua_safe::{Budget, Chunk, Lua, Result};

fn counts(coverage: &Coverage, name: &str) -> Vec<(u32, u64)> {
    let file = coverage.report().files.into_iter().find(|file| file.name.ends_with(name));
    file.unwrap().lines.into_iter().collect()
}

/// Each line that is to be listed ends in `--` and its count.
#[track_caller]
fn check(script: &str) {
    let count =
        |(line, number): (&str, u32)| Some((number, line.rsplit_once("-- ")?.1.parse().unwrap()));
    let expected: Vec<_> = script.lines().zip(1..).filter_map(count).collect();
    let mut lua = Lua::new().unwrap();
    let coverage = Coverage::start(&mut lua.scope());
    lua.scope().run(Chunk::new(script).name("a.lua")).unwrap();
    drop(lua);
    assert_eq!(counts(&coverage, "a.lua"), expected);
}

#[test]
fn a_long_data_file_is_counted_to_its_end() {
    let block = "x = { id = 1 }    -- 1
        for i = 1, 2 do           -- 3
          x.id = i                -- 2
        end
        if x.id > 2 then          -- 1
          x = nil                 -- 0
        end\n";
    check(&block.repeat(2_000));
}

#[test]
fn a_loops_test_runs_once_more_than_its_body() {
    check(
        "local sum = 0                          -- 1
         for i = 1, 10 do                       -- 11
           if i % 5 == 0 then                   -- 10
             sum = sum + i                      -- 2
           elseif i > 99 then                   -- 8
             sum = nil                          -- 0
           else
             sum = sum - 1                      -- 8
           end
         end
         for _, n in ipairs({ 1, 2, 3 }) do     -- 4
           sum = sum + n                        -- 3
         end
         while sum > 10 do                      -- 4
           sum = sum - 1                        -- 3
         end
         repeat
           sum = sum - 5                        -- 2
         until sum <= 0                         -- 2
         for i = 1, 0 do                        -- 1
           print(i)                             -- 0
         end
         for i = 1, 4 do sum = sum + 1 end      -- 5
         if sum > 99 then                       -- 1
           print(sum) end                       -- 0",
    );
}

#[test]
fn a_function_is_defined_on_its_first_line_and_ends_on_its_last() {
    check(
        "local function twice(n)                -- 1
           return n * 2                         -- 3
         end
         function unused(n)                     -- 1
           print(n)                             -- 0
           return function()                    -- 0
             print(twice)                       -- 0
           end                                  -- 0
         end
         local t = {                            -- 1
           note = function(n)                   -- 1
             last = n                           -- 2
           end,                                 -- 2
         }
         t.note(twice(twice(1)))                -- 1
         t.note(twice(3))                       -- 1",
    );
}

#[test]
fn a_statement_over_several_lines_counts_once_on_each() {
    check(
        "for i = 1, 3 do                        -- 4
           local text = string.format('%d %d',  -- 3
             i + 1,                             -- 3
             math.max(i,                        -- 3
               2))                              -- 3
           if i > 1 and                         -- 3
              text ~= '' then                   -- 2
             last = text                        -- 2
           end
         end",
    );
}

#[test]
fn a_break_counts_however_it_is_reached() {
    check(
        "for round = 1, 2 do                    -- 3
           while true do
             if round == 1 or round == 2 then   -- 2
               break                            -- 2
             end
           end
           for i = 1, 9 do                      -- 6
             if i < 3 then                      -- 6
               last = i                         -- 4
             else
               break                            -- 2
             end
           end
           goto next                            -- 2
           print(round)                         -- 0
           ::next::
         end",
    );
}

#[test]
fn errors_and_yields_leave_the_lines_after_them_out() {
    check(
        "local function risky(n)                -- 1
           assert(n > 1)                        -- 2
           coroutine.yield()                    -- 1
           print(n)                             -- 0
         end                                    -- 0
         pcall(risky, 1)                        -- 1
         coroutine.wrap(risky)(2)               -- 1",
    );
}

#[test]
fn counts_outlast_collection_and_restores_and_add_up_over_loads() -> Result<()> {
    let mut lua = Lua::new()?;
    lua.scope().run(Chunk::new("function old()\n return 1\n end").name("old.lua"))?;
    let before = lua.snapshot()?;
    let coverage = Coverage::start(&mut lua.scope());
    for _ in 0..3 {
        lua.scope().run(Chunk::new("old()").name("twice.lua"))?;
        lua.scope().run("collectgarbage()")?;
        lua.restore(&before)?;
    }
    assert_eq!(counts(&coverage, "twice.lua"), [(1, 3)]);
    assert_eq!(counts(&coverage, "old.lua").last(), Some(&(2, 3)));
    assert_eq!(Coverage::start(&mut lua.scope()).report().files.len(), 2);
    Ok(())
}

#[test]
fn a_reloaded_file_has_its_new_lines_and_keeps_the_counts_of_what_has_not_moved() {
    let text = "function same()\n return 1\nend\nfunction changed()\n return 2\nend\n";
    let (mut game, engine) = GameFolder::with_engine(&[("main.lua", text)]);
    let coverage = Coverage::start(&mut game.lua.scope());
    engine.resources().run(&mut game.lua.scope(), "main.lua").unwrap();
    game.check("same() changed()");
    game.edit("main.lua", " return 2", "\n return 3");
    game.check("same() changed()");
    assert_eq!(counts(&coverage, "main.lua"), [(1, 2), (2, 2), (4, 2), (6, 1)]);
}

#[test]
fn tasks_that_are_preempted_count_each_line_once_and_the_engine_is_left_out() {
    with_engine("", |s, engine, _| {
        let coverage = Coverage::start(s);
        engine.tasks().set_turn(Budget::Work(100));
        let script = "runProcess(function()\n for i = 1, 500 do\n n = i\n end\n end)";
        s.run(Chunk::new(script).name("task.lua"))?;
        (0..100).try_for_each(|_| engine.step(s, FRAME))?;
        assert_eq!(counts(&coverage, "task.lua"), [(1, 1), (2, 501), (3, 500), (5, 1)]);
        assert!(coverage.report().files.iter().all(|file| file.name.ends_with(".lua")));
        Ok(())
    });
}

#[test]
fn a_name_cannot_break_the_file() -> Result<()> {
    let mut lua = Lua::new()?;
    let coverage = Coverage::start(&mut lua.scope());
    lua.scope().run("loadstring('x = 1', '@a\\nDA:9,9')() loadstring('y = 1', '=label')()")?;
    assert_eq!(
        coverage.report().to_string(),
        "TN:\nSF:a?DA:9,9\nDA:1,1\nLF:1\nLH:1\nend_of_record\n"
    );
    Ok(())
}
