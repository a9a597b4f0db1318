//! Steps, and tasks as threads.

use super::client::Client;
use serde_json::json;

#[test]
fn steps_go_in_over_and_out() {
    let text = "local function count(n)
          if n > 0 then
            count(n - 1)
          end
          return n
        end
        local function tail(n) return count(n) end
        count(2)
        local a = tail(1) + count(0)
        tail(1)
        local co = coroutine.wrap(function()
          coroutine.yield()
          a = 2
        end)
        co()
        co()
        pcall(function()
          error('x')
        end)
        print(a)";
    let (mut client, _) = Client::launch("steps", text, &[], json!([8]));
    assert_eq!(client.stop("breakpoint"), 8);
    assert_eq!(client.steps(&["stepIn", "next", "next", "next"]), [2, 3, 5, 9]);
    assert_eq!(client.steps(&["stepIn", "next", "stepIn", "stepIn", "stepOut"]), [7, 10, 7, 2, 11]);
    assert_eq!(client.steps(&["next", "next", "stepIn"]), [14, 15, 12]);
    assert_eq!((client.frames.len(), &client.frames[1]["line"]), (2, &json!(15)));
    assert_eq!(client.steps(&["next", "stepOut", "next", "stepIn", "next"]), [13, 17, 19, 18, 20]);
    assert_eq!(client.go("next").finish(), 0);
}

const TASKS: &str = "function walk(name, time)
      local steps = 0
      waitSeconds(time)
      steps = steps + 1
      coroutine.wrap(function()
        waitSignal('knock')
      end)()
      print(name, 'done')
    end
    Hooks:Add('Update', 1, function()
      frames = (frames or 0) + 1
      if frames == 60 then signal('knock') end
    end)
    runProcess(walk, 'slow', 0.5)
    runProcess(walk, 'fast', 0.1)
    local ready = true";

#[test]
fn a_step_over_a_wait_stops_when_that_task_goes_on() {
    for command in ["next", "stepIn"] {
        let point = json!([{ "line": 3, "hitCondition": "1" }]);
        let (mut client, _) = Client::launch(command, TASKS, &["--frames", "70"], point);
        client.stop("breakpoint");
        let task = client.thread.clone();
        assert_eq!(client.steps(&[command]), [4]);
        assert_eq!(client.evaluate("name, frames"), "\"slow\", 29");
        assert_eq!(client.steps(&["next", "next", "next"]), [5, 7, 8]);
        assert_eq!(
            (client.evaluate("name, frames"), &client.thread),
            ("\"slow\", 60".into(), &task)
        );
        assert_eq!(client.go("continue").finish(), 0);
    }
}

#[test]
fn each_task_is_a_thread_that_shows_its_wait_and_its_frames() {
    let point = json!([{ "line": 12, "condition": "frames == 12" }]);
    let (mut client, _) = Client::launch("threads", TASKS, &["--frames", "70"], point);
    assert_eq!(
        (client.stop("breakpoint"), &client.thread, client.frames.len()),
        (12, &json!(1), 1)
    );
    let threads = client.ask("threads", json!({}))["threads"].take();
    let name = |index: usize| threads[index]["name"].as_str().unwrap();
    assert!(
        name(1).ends_with("waits for 0.300 s") && name(2).ends_with("waits for the signal 'knock'"),
        "{threads}"
    );

    client.frames = client.stack(&threads[2]["id"]);
    let places: Vec<_> =
        client.frames.iter().map(|it| (it["name"].clone(), it["line"].clone())).collect();
    assert_eq!(json!(places), json!([["function <main.lua:5>", 6], ["walk", 7]]));
    client.ask("evaluate", client.in_frame(1, "name = name .. steps", "repl"));
    client.thread = threads[2]["id"].clone();
    assert_eq!(client.steps(&["stepOut"]), [8]);
    assert_eq!(client.go("continue").finish(), 0);
    assert_eq!(client.output["stdout"], "fast1\tdone\nslow\tdone\n");
}

#[test]
fn a_game_whose_scripts_all_wait_can_be_paused() {
    let text = "runProcess(function()\n  print('waiting') waitSignal('never')\nend)";
    let (mut client, _) = Client::launch("idle", text, &["--frames", "9999999999"], json!([3]));
    client.stop("breakpoint");
    client.go("continue");
    while client.ask("threads", json!({}))["threads"][1].is_null() {}
    client.go("pause").stop("pause");
    let task = client.ask("threads", json!({}))["threads"][1]["id"].take();
    assert_eq!(client.stack(&task)[0]["line"], 2);
    client.leave();
}

#[test]
fn a_step_whose_task_ends_with_no_further_line_stops_in_the_next_script() {
    let ends = ["return waitFrames(3)", "waitFrames(3) error('lost')", "waitSignal('never')"];
    // With many lines in a frame, the step has narrowed by then.
    for (lines, latest) in [(1, 3), (9000, 5)] {
        for (end, command) in ends.into_iter().zip(["next", "stepIn", "stepOut"]) {
            let text = format!(
                "frames = 0 task = runProcess(function()
                   {end}
                 end)
                 Hooks:Add('Update', 1, function()
                   for i = 1, {lines} do end
                   frames = frames + 1
                   if frames == 2 and {} then task:cancel() end
                 end)",
                command == "stepOut"
            );
            let (mut client, _) = Client::launch("lost", &text, &["--frames", "99"], json!([2]));
            client.stop("breakpoint");
            client.ask("setExceptionBreakpoints", json!({ "filters": [] }));
            assert!((5..=8).contains(&client.go(command).stop("step")));
            let frames: u32 = client.evaluate("frames").parse().unwrap();
            assert!((2..=latest).contains(&frames), "{end}: {frames}");
            client.leave();
        }
    }
}

#[test]
fn a_step_past_the_end_of_a_handler_stops_in_the_next_one() {
    let text = "local function think()
          for i = 1, 3 do end
        end
        Guard = ScriptObject()
        function Guard:Update()
          for i = 1, 2 do self.steps = i end
          return think()
        end
        for i = 1, 3 do CreateScriptObject('Guard').number = i end
        Hooks:Add('PostUpdate', 1, function()
          local done = true
        end)";
    let point = json!([{ "line": 7, "hitCondition": "1" }]);
    let (mut client, _) = Client::launch("handlers", text, &["--frames", "9"], point);
    client.stop("breakpoint");
    for (command, number) in [("next", "2"), ("stepOut", "3")] {
        assert_eq!(client.steps(&[command]), [6]);
        assert_eq!(client.evaluate("self.number, self.steps"), format!("{number}, nil"));
    }
    assert_eq!(client.steps(&["stepOut", "stepOut"]), [11, 6]);
    client.leave();
}

#[test]
fn a_step_over_a_long_call_or_wait_stops_at_the_next_line() {
    let text = "local function down(n) if n > 0 then down(n - 1) end end
        Hooks:Add('Update', 1, function() for i = 1, 9000 do end end)
        runProcess(function()
          down(5000)
          waitFrames(5)
          down(1)
        end)";
    let (mut client, _) = Client::launch("long", text, &["--frames", "9"], json!([4]));
    client.stop("breakpoint");
    assert_eq!(client.steps(&["next", "next", "next"]), [5, 6, 7]);
    client.leave();
}
