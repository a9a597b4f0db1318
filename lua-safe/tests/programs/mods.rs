//! `lua-safe --mods`, and the `mods` example.

use crate::{command, example, run, script};
use std::path::PathBuf;

/// Writes mods, each as its name, its dependencies and its `init.lua`, and gives their folder.
fn folder(test: &str, mods: &[(&str, &str, &str)]) -> PathBuf {
    for (name, dependencies, init) in mods {
        let manifest =
            format!("name = '{name}'\nversion = '1.0.0'\n[dependencies]\n{dependencies}");
        script(&format!("{test}/{name}-1.0/mod.toml"), manifest);
        script(&format!("{test}/{name}-1.0/init.lua"), init);
    }
    script(&format!("{test}/README"), "").with_file_name("")
}

#[test]
fn mods_run_with_or_without_a_script() {
    let user =
        "Hooks:Add('Update', 1, function() print(mods.base, (pcall(GetFile, 'README'))) end)";
    let mods = folder("mods-run", &[("base", "", "return 7"), ("a", "base = '1'", user)]);
    let ran = run(command().args(["--frames", "2", "--mods", "."]).current_dir(&mods));
    assert_eq!((ran.status, ran.out.as_str(), ran.err.as_str()), (0, "7\tfalse\n7\tfalse\n", ""));
    let main = script("mods-script/main.lua", "print(mods.base, mods.a)");
    let ran = run(command().args(["--frames", "1", "--mods"]).arg(&mods).arg(main));
    assert_eq!((ran.status, ran.out.as_str(), ran.err.as_str()), (0, "7\ttrue\n7\tfalse\n", ""));

    assert_eq!(run(command().arg("--mods").arg(&mods)).status, 2);
    let ran = run(command().args(["--frames", "1", "--mods"]).arg(mods.join("none")));
    assert!(ran.status == 1 && ran.err.contains("cannot open the folder of mods"), "{ran:?}");
}

#[test]
fn a_mod_that_is_left_out_is_named_on_stderr_and_the_others_run() {
    let mods =
        [("bad", "", "error('no key')"), ("fine", "", "print 'ok'"), ("old", "fine = '2'", "")];
    let ran = run(command().args(["--frames", "1", "--mods"]).arg(folder("mods-out", &mods)));
    assert_eq!((ran.status, ran.out.as_str()), (1, "ok\n"));
    for part in
        ["mod 'bad'", "1 | error('no key')", "mod 'old'", "'fine' 2, but found version 1.0.0"]
    {
        assert!(ran.err.contains(part), "{}", ran.err);
    }
}

#[cfg(unix)]
#[test]
fn the_failing_line_is_shown_from_a_folder_with_a_question_mark() {
    let mods = folder("mods-why?", &[("bad", "", "error('no key')")]);
    let ran = run(command().args(["--frames", "1", "--mods"]).arg(mods));
    assert!(ran.err.contains("1 | error('no key')"), "{ran:?}");
}

#[test]
fn a_mod_that_passes_a_limit_costs_the_others_no_frame() {
    let counter = "Hooks:Add('Update', 1, function() print 'frame' end)";
    for (option, value, code, status) in [
        ("--time-limit", "1s", "while true do end", 3),
        ("--mod-time-limit", "300ms", "while true do end", 3),
        ("--mod-memory-limit", "1M", "x = ('x'):rep(2e6)", 4),
    ] {
        let bad = format!("Hooks:Add('Update', 1, function() {code} end)");
        let mods = folder("mods-limits", &[("bad", "", &bad), ("counter", "", counter)]);
        let ran = run(command().args(["--frames", "3", option, value, "--mods"]).arg(mods));
        assert_eq!((ran.status, ran.out.lines().count()), (status, 3), "{ran:?}");
        assert!(ran.err.contains("mod 'bad'") && !ran.err.contains("counter"), "{}", ran.err);
    }
}

#[test]
fn the_example_disables_its_gremlin_and_the_market_misses_no_day() {
    let ran = run(&mut example("mods"));
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
    let prices: Vec<_> = ran.out.lines().filter_map(|line| line.split("costs ").nth(1)).collect();
    assert_eq!(prices, ["10", "30", "10", "30", "10"]);
    let reports: Vec<_> = ran.out.lines().filter(|line| line.contains("report: ")).collect();
    assert!(
        reports.len() == 3 && reports.iter().all(|it| it.contains("mod 'gremlin'")),
        "{reports:?}"
    );
    assert!(ran.out.contains("gremlin 0.0.1: disabled\nmarket 1.0.0: running\n"), "{}", ran.out);
}
