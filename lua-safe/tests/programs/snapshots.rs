//! `--write-snapshot` and `--from-snapshot`.

use crate::{Ran, command, example, run, script};
use std::path::{Path, PathBuf};

const GAME: &str = "
    Clock = ScriptObject()
    function Clock:Start() print('start') self.frame = 0 end
    function Clock:Update() self.frame = self.frame + 1 end
    function Clock:Stop() print('stop', self.frame) end
    clock = CreateScriptObject('Clock')
    last = newproxy(true) getmetatable(last).__gc = function() print('closed') end
    runProcess(function()
      for scene = 1, 3 do pcall(waitSeconds, 0.05) print(scene, clock.frame, math.random(1000)) end
      print(require 'late', arg[1])
    end)";

/// A folder with `game/main.lua` and `mods`, and no snapshot.
fn folder(name: &str) -> PathBuf {
    let write = |file: &str, text| script(&format!("snapshots/{name}/{file}"), text);
    std::fs::remove_dir_all(write("new", "").parent().unwrap()).unwrap();
    write("game/late.lua", "return 'late'");
    write("game/main.lua", GAME);
    write("mods/rain/mod.toml", "name = 'rain'\nversion = '1.0.0'");
    write("mods/rain/drops.lua", "return 'drops'");
    let init = "runProcess(function() waitFrames(7) print(require 'drops', #('x'):rep(2e6)) end)";
    write("mods/rain/init.lua", init).ancestors().nth(3).unwrap().to_owned()
}

fn play(folder: &Path, arguments: &str) -> Ran {
    run(command().current_dir(folder).args(arguments.split(' ')))
}

#[track_caller]
fn printed(ran: Ran) -> String {
    assert_eq!((ran.status, ran.err.as_str()), (0, ""), "{ran:?}");
    ran.out
}

#[track_caller]
fn assert_refused(ran: &Ran, status: i32, cause: &str) {
    assert!(ran.status == status && ran.out.is_empty() && ran.err.contains(cause), "{ran:?}");
}

#[test]
fn runs_that_continue_each_other_print_what_one_run_does() {
    let at = folder("chain");
    let whole = printed(play(&at, "--frames 12 --mods mods game/main.lua word"));
    assert!(
        whole.contains("drops\t2000000\n") && whole.ends_with("late\tword\nstop\t12\nclosed\n")
    );
    let runs = [
        "--frames 0 --mods mods --write-snapshot save game/main.lua word",
        "--frames 4 --from-snapshot save --write-snapshot save",
        "--from-snapshot save --write-snapshot save --time-limit 5s --memory-limit 64M",
        "--frames 8 --from-snapshot save",
    ];
    assert_eq!(runs.map(|arguments| printed(play(&at, arguments))).concat(), whole);
    assert_eq!(std::fs::read_dir(&at).unwrap().count(), 3);
}

#[test]
fn a_snapshot_goes_on_when_the_files_have_changed_or_gone() {
    let at = folder("gone");
    let whole = printed(play(&at, "--frames 6 --mods mods game/main.lua"));
    let first = printed(play(&at, "--frames 2 --mods mods --write-snapshot save game/main.lua"));
    std::fs::write(at.join("game/main.lua"), "print('changed')").unwrap();
    assert_eq!(first.clone() + &printed(play(&at, "--frames 4 --from-snapshot save")), whole);
    std::fs::remove_dir_all(at.join("game")).unwrap();
    std::fs::rename(at.join("mods"), at.join("moved")).unwrap();
    assert_eq!(first + &printed(play(&at, "--frames 4 --from-snapshot save")), whole);

    let ran = play(&at, "--frames 8 --from-snapshot save --mods moved");
    assert!(ran.status == 1 && ran.out.contains("drops") && ran.err.contains("'late' not found"));
}

#[test]
fn late_files_are_found_from_another_folder_but_only_beside_the_snapshot() {
    let at = folder("elsewhere");
    printed(play(&at, "--frames 1 --write-snapshot save game/main.lua"));
    assert!(printed(play(&at.join("mods"), "--frames 9 --from-snapshot ../save")).contains("late"));
    std::fs::rename(at.join("save"), at.join("mods/save")).unwrap();
    assert_eq!(play(&at.join("mods"), "--frames 9 --from-snapshot save").status, 1);
    assert!(printed(play(&at, "--frames 9 --from-snapshot mods/save")).contains("late"));
}

#[test]
fn a_script_runs_in_the_continued_game() {
    let at = folder("script");
    printed(play(&at, "--frames 2 --write-snapshot save game/main.lua"));
    std::fs::write(at.join("probe.lua"), "clock.frame = clock.frame * 10").unwrap();
    let ran = play(&at, "--from-snapshot save -e print(clock.frame) probe.lua");
    assert_eq!(printed(ran), "2\nstop\t20\nclosed\n");
}

#[test]
fn bad_data_ends_with_status_1_before_any_script_prints() {
    let at = folder("bad");
    printed(play(&at, "--frames 2 --write-snapshot save game/main.lua"));
    let good = std::fs::read(at.join("save")).unwrap();
    let changed = |index: usize| {
        let mut bytes = good.clone();
        bytes[index] ^= 0x40;
        bytes
    };
    let files = [
        (Vec::new(), "truncated"),
        (GAME.into(), "expected a snapshot"),
        (good[..good.len() / 2].into(), "truncated"),
        (changed(good.len() / 2), "damaged"),
        (changed(VERSION_AT), "newer"),
    ];
    let arguments = "--frames 9 --from-snapshot bad --write-snapshot save game/main.lua";
    assert_refused(&play(&at, arguments), 1, "cannot continue bad");
    for (bytes, cause) in files {
        std::fs::write(at.join("bad"), bytes).unwrap();
        assert_refused(&play(&at, arguments), 1, cause);
    }
    assert_eq!(std::fs::read(at.join("save")).unwrap(), good);
}

/// Where the format has its version.
const VERSION_AT: usize = 4;

#[test]
fn a_write_that_fails_keeps_the_old_file() {
    let at = folder("kept");
    std::fs::write(at.join("save"), "old").unwrap();
    let open_file = "--trusted --frames 1 --write-snapshot save -e log={file=io.open('save')}";
    assert_refused(&play(&at, open_file), 1, "log.file");
    assert_refused(&play(&at, "--frames 1 --write-snapshot save -e error('no')"), 1, "no");
    assert_refused(&play(&at, "--frames 1 --write-snapshot game -e x=1"), 1, "not a plain file");
    assert_refused(&play(&at, "--frames 1 --write-snapshot none/save -e x=1"), 1, "cannot write");
    assert_eq!(std::fs::read(at.join("save")).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(&at).unwrap().count(), 3);
}

#[test]
fn libraries_and_limits_are_those_of_the_run_that_continues() {
    let at = folder("limits");
    printed(play(&at, "--trusted --frames 1 --write-snapshot trusted -e open=io.open"));
    let probe = "--from-snapshot trusted -e print(open==io.open)";
    assert_refused(&play(&at, probe), 1, "written with --trusted");
    assert_eq!(printed(play(&at, &format!("--trusted {probe}"))), "true\n");

    printed(play(&at, "--frames 1 --mods mods --write-snapshot save -e big=('x'):rep(4e6)"));
    assert_refused(&play(&at, "--from-snapshot save --memory-limit 2M"), 4, "memory");
    assert_refused(&play(&at, "--frames 9 --from-snapshot save --mod-memory-limit 1M"), 4, "rain");
    let spin = "--from-snapshot save --time-limit 300ms -e while(1)do(rawequal)(1,1)end";
    assert_refused(&play(&at, spin), 3, "time limit");
    assert_refused(&play(&at, "--write-snapshot save game/main.lua"), 2, "--frames");
}

#[test]
fn the_adventure_is_saved_in_the_middle_of_a_cutscene() {
    let (at, whole) = (folder("adventure"), printed(run(&mut example("adventure"))));
    let frame_of = |text| {
        let line = whole.lines().find(|line| line.contains(text)).unwrap();
        line["[frame ".len()..line.find(']').unwrap()].parse::<u32>().unwrap()
    };
    let runs = [
        format!("--save {} save", frame_of("So this is the study") + 3),
        format!("--save {} save --load save", frame_of("walks to lamp") + 5),
        format!("--save {} save --load save", frame_of("A light, at last") + 5),
        "--load save".to_owned(),
    ];
    let parts =
        runs.map(|it| printed(run(example("adventure").current_dir(&at).args(it.split(' ')))));
    assert!(parts[2].ends_with("butler: A light, at last.\n") && parts[3].contains("your key"));
    assert_eq!(parts.concat(), whole);
}
