//! The `lua-safe` command.

use crate::{command, run, run_with_input, script};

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
    let probe = "print(type(io), type(dofile), type(debug.getinfo), type(package.loadlib), type(os.setlocale))";
    let seen = |level: &[&str]| run(command().args(level).args(["-e", probe])).out;
    assert_eq!(seen(&[]), "nil\tnil\tnil\tnil\tnil\n");
    assert_eq!(seen(&["--trusted"]), "table\tfunction\tnil\tnil\tnil\n");
    assert_eq!(seen(&["--unsafe"]), "table\tfunction\tfunction\tfunction\tfunction\n");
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
