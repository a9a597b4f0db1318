//! `lua-safe --frames`, and the `arena` example.

use crate::{command, example, run, script};

#[test]
fn frames_are_stepped_with_the_scripts_folder_as_a_source_and_then_objects_stop() {
    script(
        "frames/clock.lua",
        "Clock = ScriptObject() function Clock:Update(dt) time = time + dt end",
    );
    let main = script(
        "frames/main.lua",
        "time = 0 require 'clock' CreateScriptObject('Clock').Stop = function() print(time) end",
    );
    let ran = run(command().args(["--frames", "30"]).arg(&main));
    assert_eq!((ran.status, ran.out.as_str(), ran.err.as_str()), (0, "0.5\n", ""));
    assert_eq!(run(command().args(["-e", "assert(not Hooks)"])).status, 0);
    assert_eq!(run(command().args(["--frames", "-1"]).arg(main)).status, 2);
}

#[test]
fn a_reported_error_goes_to_stderr_once_and_makes_the_status_1() {
    let code =
        "Hooks:Add('Update', 1, function() error('broken') end) Hooks:Add('Update', 2, print)";
    let ran = run(command().args(["--frames", "50", "-e", code]));
    assert_eq!((ran.status, ran.out.lines().count()), (1, 50));
    assert_eq!(
        ran.err.matches("lua-safe: in hook 'Update' of '1': (command line):1: broken").count(),
        1
    );
}

#[test]
fn the_frame_after_a_runaway_gets_the_time_limit_anew() {
    let code = "Hooks:Add('Update', 'mod', function() while true do end end) Hooks:Add('Update', 2, print)";
    let ran = run(command().args(["--frames", "3", "--time-limit", "300ms", "-e", code]));
    assert_eq!((ran.status, ran.out.lines().count()), (3, 2));
    assert!(ran.err.contains("hook 'Update' of 'mod' ran away"), "{}", ran.err);
}

#[test]
fn the_arena_renders_its_level() {
    let picture = script("arena/arena.png", "");
    let ran = run(example("arena").arg("--out").arg(&picture));
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
    let pixmap = tiny_skia::Pixmap::load_png(picture).unwrap();
    for team in [(255, 107, 92), (84, 178, 255)] {
        let pixels = pixmap.pixels().iter().map(|pixel| (pixel.red(), pixel.green(), pixel.blue()));
        assert!(pixels.filter(|pixel| *pixel == team).count() > 1000);
    }
}
