//! The `lua-safe` command.

use crate::{command, program, run, run_with_input, script};

#[test]
fn a_script_gets_its_arguments_as_in_stock_lua() {
    let path =
        script("arguments.lua", "print(arg[-3], arg[-2], arg[-1], #arg, arg[0]:sub(-13), ...)");
    let ran = run(command()
        .args(["--trusted", "-e", "x = 1"])
        .arg(path)
        .args(["-e", "--help", "é b", ""]));
    assert_eq!(
        (ran.status, ran.out.as_str()),
        (0, "--trusted\t-e\tx = 1\t4\targuments.lua\t-e\t--help\té b\t\n")
    );
}

#[test]
fn code_and_modules_run_in_order_at_every_level() {
    let folder = script("modules/greeting/init.lua", "print('module', n) greeting = ...")
        .with_file_name("..");
    for level in [&[][..], &["--trusted"], &["--unsafe"]] {
        let path = format!("{}/?/init.lua;;", folder.display());
        let ran = run(command().env("LUA_PATH", path).args(level).args([
            "-en=1",
            "-l",
            "greeting",
            "-e",
            "print(greeting)",
        ]));
        assert_eq!(
            (ran.status, ran.out.as_str(), ran.err.as_str()),
            (0, "module\t1\ngreeting\n", "")
        );
    }
}

#[test]
fn the_environment_is_utf_8_at_every_level() {
    let folder =
        script("игра 🎲/遊戲.lua", "print(os.getenv and os.getenv('ИМЯ'))").with_file_name("");
    let name = "é🎲".repeat(1000);
    for (level, out) in [(&[][..], "nil"), (&["--trusted"], &name), (&["--unsafe"], &name)] {
        let variables = [("LUA_PATH", folder.join("?.lua")), ("ИМЯ", (&name).into())];
        let ran = run(command().envs(variables).args(level).args(["-l", "遊戲", "-e", ""]));
        assert_eq!((ran.status, ran.out.trim_end(), ran.err.as_str()), (0, out, ""));
    }
    let probe = "print(os.getenv('EMPTY') == '', os.getenv('NOT SET'))";
    assert_eq!(run(command().env("EMPTY", "").args(["--trusted", "-e", probe])).out, "true\tnil\n");
}

#[test]
fn a_date_has_the_offset_of_its_zone() {
    // The last hour of 1999 and the first of 2000, in UTC.
    let probe = "print(os.date('%F %R %z', 946681200), os.date('%F %R %z', 946684800))";
    let in_zone = |zone| run(command().env("TZ", zone).args(["-e", probe])).out;
    assert_eq!(in_zone("EEE-2"), "2000-01-01 01:00 +0200\t2000-01-01 02:00 +0200\n");
    assert_eq!(in_zone("WWW5"), "1999-12-31 18:00 -0500\t1999-12-31 19:00 -0500\n");
}

/// On Windows the default `package.path` has the program's folder in it.
#[test]
fn it_finds_modules_when_it_is_installed_in_a_folder_in_any_alphabet() {
    let module = script("für 遊戲/beside.lua", "print('found')");
    let installed = module.with_file_name(format!("game{}", std::env::consts::EXE_SUFFIX));
    // A link, since a program that was just written cannot start while a forked test has it open.
    std::fs::remove_file(&installed).ok();
    std::fs::hard_link(env!("CARGO_BIN_EXE_lua-safe"), &installed).unwrap();
    let folder = module.ancestors().nth(if cfg!(windows) { 2 } else { 1 }).unwrap();
    for level in ["--trusted", "--unsafe"] {
        let arguments = [level, "-e", "require 'beside'"];
        let ran =
            run(program(&installed).env_remove("LUA_PATH").current_dir(folder).args(arguments));
        assert_eq!((ran.status, ran.out.as_str(), ran.err.as_str()), (0, "found\n", ""));
    }
}

#[test]
fn standard_input_is_a_script() {
    assert_eq!(
        run_with_input(command().args(["-", "a"]), b"\xEF\xBB\xBF#!lua\nprint(arg[0], ...)").out,
        "-\ta\n"
    );
    assert!(
        run_with_input(&mut command(), b"\nerror('x')").err.starts_with("lua-safe: stdin:2: x\n")
    );
}

#[test]
fn each_level_has_its_libraries() {
    let probe = "print(type(io.open), type(io.read), type(dofile), type(debug.getinfo(1).func), \
                 type(debug.getlocal), type(package.loadlib), type(os.setlocale))";
    let seen = |level: &[&str]| run(command().args(level).args(["-e", probe])).out;
    assert_eq!(seen(&[]), "nil\tnil\tnil\tnil\tnil\tnil\tnil\n");
    assert_eq!(seen(&["--trusted"]), "function\tfunction\tfunction\tnil\tnil\tnil\tnil\n");
    assert_eq!(seen(&["--unsafe"]), ["function"; 7].join("\t") + "\n");
}

#[test]
fn print_and_io_write_keep_their_order() {
    assert_eq!(
        run(command().args([
            "--trusted",
            "-e",
            "io.write('a') print('b') io.write('c') os.exit(0)"
        ]))
        .out,
        "ab\nc"
    );
}

#[test]
fn a_script_error_is_status_1_with_a_traceback() {
    let ran = run(command()
        .arg(script("fails.lua", "print('before')\nlocal function f() error('boom') end\nf()")));
    assert_eq!((ran.status, ran.out.as_str()), (1, "before\n"));
    assert!(
        ran.err.contains("fails.lua:2: boom\n") && ran.err.contains("fails.lua:3: in main chunk"),
        "{}",
        ran.err
    );
    let missing = run(command().arg("no such script.lua"));
    assert!(missing.status == 1 && missing.err.contains("cannot open no such script.lua"));
}

#[test]
fn wrong_usage_is_status_2() {
    for arguments in [
        &["--trusted", "--unsafe"][..],
        &["--nonsense"],
        &["-e"],
        &["--memory-limit", "lots"],
        &["--time-limit", "5"],
    ] {
        let ran = run(command().args(arguments));
        assert!(ran.status == 2 && ran.err.starts_with("error:"), "{arguments:?}: {ran:?}");
    }
}

#[test]
fn limits_have_their_own_status_also_while_closing() {
    let status = |flag, value, code| run(command().args([flag, value, "-e", code])).status;
    assert_eq!(status("--time-limit", "10ms", "while true do end"), 3);
    assert_eq!(
        status(
            "--time-limit",
            "0.01s",
            "p = newproxy(true) getmetatable(p).__gc = function() repeat until false end"
        ),
        3
    );
    assert_eq!(status("--memory-limit", "1M", "x = ('x'):rep(2^20)"), 4);
    assert_eq!(status("--memory-limit", "1.5m", "x = ('x'):rep(2^20)"), 0);
    assert_eq!(
        status(
            "--memory-limit",
            "1M",
            "p = newproxy(true) getmetatable(p).__gc = function() x = ('x'):rep(2^20) end"
        ),
        4
    );
}

#[test]
fn a_finalizer_error_is_a_warning() {
    let ran = run(command()
        .args(["-e", "p = newproxy(true) getmetatable(p).__gc = function() error('late') end"]));
    assert!(
        ran.status == 0 && ran.err.contains("in a finalizer: (command line):1: late"),
        "{ran:?}"
    );
}

#[test]
fn an_error_shows_its_source_line() {
    let utf16: Vec<u8> =
        "\u{FEFF}\r\n  error('né') \r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = script("lines/module.lua", utf16).with_file_name("");
    let ran = run(command().current_dir(folder).args(["-l", "module"]));
    assert!(ran.err.contains("module.lua:2: né\n    2 | error('né')\n"), "{}", ran.err);
    assert!(run(command().args(["-e", "x = = 1"])).err.ends_with("    1 | x = = 1\n"));
}

#[test]
fn a_sandboxed_script_cannot_have_another_file_shown() {
    let secret = script("secret.txt", "password");
    let ran =
        run(command().arg(script("spoof.lua", "loadstring('error()', '@' .. ...)()")).arg(secret));
    assert!(
        ran.status == 1 && ran.err.contains("secret.txt:1") && !ran.err.contains("password"),
        "{}",
        ran.err
    );
}

#[test]
fn the_sandbox_writes_exact_bytes_to_a_pipe() {
    let ran = run(command().args(["-e", "io.write('a', 1) print('b') io.stderr:write('c')"]));
    assert_eq!((ran.status, ran.out.as_str(), ran.err.as_str()), (0, "a1b\nc", ""));
}

#[test]
fn a_hidden_library_names_its_flag() {
    let flag = |arguments: &[&str]| {
        let err = run(command().args(arguments)).err;
        err.split_once("run with ")
            .map(|(_, rest)| rest.split(' ').next().unwrap().to_owned())
            .unwrap_or_default()
    };
    for code in
        ["io.open('a')", "local io = io io.read()", "os.exit()", "io.stdin:read()", "dofile 'a'"]
    {
        assert_eq!(flag(&["-e", code]), "--trusted", "{code}");
    }
    assert_eq!(flag(&["--trusted", "-e", "debug.getlocal(1, 1)"]), "--unsafe");
    assert_eq!(flag(&["-e", "assert(loadstring(string.dump(function() end)))"]), "--unsafe");
    assert_eq!(flag(&["-e", "runProcess(print)"]), "--frames");
    assert_eq!(flag(&["-e", "local list = {} list.remove(1)"]), "");
}

#[test]
fn check_compiles_every_file_and_runs_none() {
    let (good, bad) = (script("good.lua", "print('ran')"), script("bad.lua", "\nif x"));
    let ran = run(command().arg("--check").arg(&good));
    assert_eq!((ran.status, ran.out.as_str(), ran.err.as_str()), (0, "", ""));
    let ran = run(command().arg("--check").args([&bad, &good, &bad]));
    assert_eq!((ran.status, ran.out.as_str(), ran.err.matches("bad.lua:2:").count()), (1, "", 2));
}

#[test]
fn the_prompt_prints_expressions_and_goes_on_after_errors() {
    let input = "x + 1, 'two'\nfunction f()\nreturn { 1, 'a', k = {}, [2.5] = true }\nend\n=f()\nerror('oops')\n\
                 t = { 0 } t.me = t\nt\n#t\n1 +\n2\n";
    let ran = run_with_input(command().args(["-e", "x = 1", "-i"]), input.as_bytes());
    assert_eq!(ran.out, "2\ttwo\n{ 1, \"a\", [2.5] = true, k = {} }\n{ 0, me = <cycle> }\n1\n3\n");
    assert!(ran.status == 0 && ran.err.starts_with("lua-safe: stdin:1: oops\n"), "{ran:?}");
}

#[test]
#[cfg(unix)]
fn ctrl_c_stops_the_script_and_not_the_prompt() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::{Command, Stdio};
    let mut child = command()
        .args(["--trusted", "-i"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(b"print('looping') while true do end\n'still here'\n")
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "looping");
    assert!(
        Command::new("sh")
            .args(["-c", "kill -INT $0", &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(lines.next().unwrap(), "still here");
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success()
            && String::from_utf8_lossy(&output.stderr).contains("stdin:1: interrupted")
    );
}

#[test]
#[cfg(unix)]
fn a_closed_pipe_ends_it_quietly() {
    use std::process::Stdio;
    let mut child = command()
        .args(["-e", "while true do print('y') end"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait_with_output().unwrap().stderr, b"");
}
