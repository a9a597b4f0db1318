//! The table of whole scripts: the `lua-safe` command, and the interpreters that it is held against.

use crate::process::{self, Finished};
use crate::report::{self, Target, Verdict, figure, geometric_mean, ratio};
use crate::{build, rounds};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

pub const LIMITS: &[&str] = &["--time-limit", "1000s", "--memory-limit", "4G"];
const MEAN_TARGET: f64 = 1.8;
const MEMORY_TARGET: f64 = 1.15;
/// For all the scripts together, unless the least number of rounds takes longer.
const TIME: Duration = Duration::from_secs(80);

struct Interpreter {
    program: PathBuf,
    flags: &'static [&'static str],
    /// Its peak memory with nothing to run, in MiB.
    idle: f64,
}

impl Interpreter {
    fn find(program: PathBuf, flags: &'static [&'static str]) -> Result<Self, String> {
        let mut found = Self { program, flags, idle: f64::INFINITY };
        for _ in 0..10 {
            found.idle = found.idle.min(found.run(&["-e", "local _"])?.mebibytes);
        }
        Ok(found)
    }

    fn run(&self, arguments: &[&str]) -> Result<Finished, String> {
        let mut command = Command::new(&self.program);
        command.current_dir(folder()).env_remove("LUA_INIT").env_remove("LUA_INIT_5_4");
        process::run(command.args(self.flags).args(arguments))
    }
}

pub fn folder() -> PathBuf {
    build::benches().join("scripts")
}

/// The file names of the scripts, in order.
pub fn names() -> Vec<String> {
    let entries = std::fs::read_dir(folder()).into_iter().flatten().flatten();
    let mut names: Vec<String> =
        entries.flat_map(|entry| entry.file_name().into_string()).collect();
    names.retain(|name| name.ends_with(".lua"));
    names.sort();
    names
}

pub fn run(scripts: &[&String], verdict: &mut Verdict) {
    // Stock goes first, so that its output is the one that the others have to match.
    let interpreters = [
        ("lua5.1", Interpreter::find("lua5.1".into(), &[])),
        ("the lua-safe command", build::command().and_then(|path| Interpreter::find(path, LIMITS))),
        ("lua5.4", Interpreter::find("lua5.4".into(), &[])),
        ("luajit", Interpreter::find("luajit".into(), &["-joff"])),
    ]
    .map(|(name, found)| (name, verdict.present(name, found)));

    let all = names().len();
    let names: Vec<&str> = scripts.iter().map(|name| name.as_str()).collect();
    let mut outputs = vec![None; names.len()];
    let samples =
        rounds::interleave(&names, &interpreters, TIME / all as u32, verdict, |row, lua| {
            let finished = lua.run(&[names[row]])?;
            let expected = outputs[row].get_or_insert_with(|| finished.output.clone());
            same_output(expected, &finished.output)?;
            Ok(finished)
        });

    let idle = |i: usize| Some(interpreters[i].1.as_ref()?.idle);
    let extra_idle = idle(1).zip(idle(0)).map(|(ours, stock)| ours - stock);
    let mut table = vec![report::cells(&[
        "Script",
        "lua5.1, ms",
        "lua-safe, ×",
        "Target",
        "lua5.4, ×",
        "luajit -joff, ×",
        "lua5.1, MiB",
        "lua-safe, MiB",
        "Memory, ×",
        "Target",
    ])];
    let mut speeds = Vec::new();
    for (name, cells) in names.iter().zip(samples) {
        let time = |i: usize| rounds::least(cells[i].iter().map(|run| run.seconds * 1e3));
        let peak = |i: usize| rounds::least(cells[i].iter().map(|run| run.mebibytes));
        let speed = [1, 2, 3].map(|i| ratio(time(0), time(i)));
        let memory = ratio(peak(1).zip(extra_idle).map(|(peak, extra)| peak - extra), peak(0));
        table.push(vec![
            name.to_string(),
            figure(time(0), 0),
            figure(speed[0], 2),
            verdict.judge(name, speed[0], Target::AtLeast(1.0)),
            figure(speed[1], 2),
            figure(speed[2], 2),
            figure(peak(0), 1),
            figure(peak(1), 1),
            figure(memory, 2),
            verdict.judge(name, memory, Target::AtMost(MEMORY_TARGET)),
        ]);
        speeds.push(speed);
    }
    if names.len() == all {
        let means =
            [0, 1, 2].map(|i| geometric_mean(&speeds.iter().map(|row| row[i]).collect::<Vec<_>>()));
        let target = verdict.judge("the scripts' mean", means[0], Target::AtLeast(MEAN_TARGET));
        let [ours, lua54, luajit] = means.map(|mean| figure(mean, 2));
        table.push(report::cells(&["geometric mean", "", &ours, &target, &lua54, &luajit]));
        verdict.headline(format!("scripts {ours}× lua5.1"));
    }
    let idle_cells = [figure(idle(0), 1), figure(idle(1), 1)];
    table.push(report::cells(&["no script", "", "", "", "", "", &idle_cells[0], &idle_cells[1]]));
    report::print(&table);
}

pub fn same_output(expected: &str, output: &str) -> Result<(), String> {
    if output.is_empty() {
        return Err("it printed nothing to compare".into());
    }
    if output != expected {
        return Err(format!("expected the output {expected:?}, got {output:?}"));
    }
    Ok(())
}
