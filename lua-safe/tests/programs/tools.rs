//! `--profile`, `--coverage` and `--heap-report`, and entries that wait at the prompt.

use crate::{command, run, run_with_input, script};
use std::fs::read_to_string;
use std::io::Write;

#[test]
fn the_files_are_written_however_the_script_ends() {
    let endings: [(&[&str], &str, i32); 5] = [
        (&[], "", 0),
        (&[], "error('no')", 1),
        (&["--time-limit", "2s"], "while true do end", 3),
        (&["--memory-limit", "2M"], "local t = {} while true do t[#t + 1] = {} end", 4),
        (&["--trusted"], "os.exit(7)", 7),
    ];
    for (options, ending, status) in endings {
        let text = format!("local function spin()\nfor i = 1, 1e5 do end\nend\nspin() {ending}");
        let main = script("tools/endings.lua", text);
        let (profile, lcov) =
            (script("tools/endings.folded", "old"), script("tools/endings.info", "old"));
        let heap = script("tools/endings.txt", "old");
        let ran = run(command()
            .args(options)
            .arg("--heap-report")
            .arg(&heap)
            .arg("--profile")
            .arg(&profile)
            .arg("--coverage")
            .arg(&lcov)
            .arg(&main));
        assert_eq!(ran.status, status, "{}", ran.err);
        assert!(read_to_string(profile).unwrap().contains(";spin ("), "{ending}");
        assert!(read_to_string(heap).unwrap().contains("  (game)\nBy holder:\n"), "{ending}");
        let start = format!("TN:\nSF:{}\nDA:1,1\nDA:2,100001\nDA:3,1\nDA:4,", main.display());
        assert!(read_to_string(lcov).unwrap().starts_with(&start), "{ending}");
    }
}

#[cfg(unix)]
#[test]
fn the_files_are_written_after_ctrl_c() {
    use std::io::Read;
    let profile = script("tools/stopped.svg", "");
    let code = "Hooks:Add('Update', 1, function() for i = 1, 1e6 do end print() io.flush() end)";
    let mut child =
        (command().args(["--frames", "99999999", "-e", code, "--profile"]).arg(&profile))
            .stdout(std::process::Stdio::piped())
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    std::process::Command::new("sh")
        .arg("-c")
        .arg(format!("kill -INT {}", child.id()))
        .status()
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(read_to_string(profile).unwrap().contains("<title>function ((command line):1) ("));
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_the_script_runs() {
    let (main, plain) =
        (script("tools/refused.lua", "print('ran')"), script("tools/refused", "print('ran')"));
    let missing = main.with_file_name("missing").join("out.svg");
    for (option, file, script, problem) in [
        ("--profile", &main.with_extension("txt"), &main, ".folded or .svg"),
        ("--profile", &missing, &main, "cannot write"),
        ("--coverage", &main.with_file_name(""), &main, "cannot write"),
        ("--coverage", &main, &main, "would overwrite a script"),
        ("--coverage", &plain, &plain, "named twice"),
    ] {
        let ran = run(command().arg(option).args([file, script]));
        assert_eq!((ran.status, ran.out.as_str()), (2, ""));
        assert!(ran.err.contains(problem), "{}", ran.err);
        assert_eq!(read_to_string(script).unwrap(), "print('ran')");
    }
}

#[test]
fn zipped_mods_are_measured_in_their_frames() {
    let path = script("tools/mods/weather.zip", "");
    let mut zip = zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
    let init = "cache = {}\nHooks:Add('Update', 1, function()\nfor i = 1, 1e5 do end\ncache[#cache + 1] = ('x'):rep(1e5) .. #cache\nend)";
    for (name, text) in [("mod.toml", "name = 'weather'\nversion = '1.0.0'"), ("init.lua", init)] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    let (profile, lcov) = (script("tools/mods.folded", ""), script("tools/mods.info", ""));
    let (mut command, heap) = (command(), script("tools/mods.txt", ""));
    command
        .args(["--frames", "5", "--mods"])
        .arg(path.parent().unwrap())
        .arg("--heap-report")
        .arg(&heap);
    let ran = run(command.arg("--profile").arg(&profile).arg("--coverage").arg(&lcov));
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
    let (profile, lcov) = (read_to_string(profile).unwrap(), read_to_string(lcov).unwrap());
    assert!(
        profile.contains("[mod weather];function (") && profile.contains("init.lua:3 "),
        "{profile}"
    );
    let heap = read_to_string(heap).unwrap();
    assert_eq!(heap.matches("  mods.weather.cache\n").count(), 2, "{heap}");
    assert!(lcov.contains("init.lua\nDA:1,1\nDA:2,1\nDA:3,500005\nDA:4,5\nDA:5,5\n"), "{lcov}");
}

#[test]
fn the_prompt_steps_frames_for_an_entry_that_waits() {
    let entries = "frames = 0 Hooks:Add('Update', 1, function() frames = frames + 1 end)\n\
                   waitFrames(3) return frames\n\
                   waitSignal('go')\n\
                   signal('go', 'late')\n\
                   waitFrames(1) error('no')\n";
    let ran = run_with_input(command().args(["--frames", "0", "-i"]), entries.as_bytes());
    assert_eq!((ran.status, ran.out.as_str()), (0, "2\ntrue\tlate\n"), "{}", ran.err);
    assert!(
        ran.err.contains("still waits after 3600 frames") && ran.err.contains("stdin:1: no"),
        "{}",
        ran.err
    );
}
