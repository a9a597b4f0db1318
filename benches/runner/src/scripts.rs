//! The tables of whole scripts: our own, and a folder of programs that others wrote.

use crate::build;
use crate::interpreters::{self, Interpreters, LUA54, LUAJIT, OURS, STOCK, milliseconds};
use crate::report::{self, Target, Verdict, figure, geometric_mean, ratio};
use crate::rounds;
use std::path::{Path, PathBuf};
use std::time::Duration;

const MEAN_TARGET: f64 = 1.8;
const MEMORY_TARGET: f64 = 1.15;
/// For all the scripts of a table together, unless the least number of rounds takes longer.
const TIME: Duration = Duration::from_secs(100);

pub fn folder() -> PathBuf {
    build::benches().join("scripts")
}

/// The file names of our scripts, in order.
pub fn names() -> Vec<String> {
    interpreters::lua_files(&folder())
}

/// Measures every Lua file in a folder of the user's.
pub fn run_outside(folder: &Path, verdict: &mut Verdict) {
    let names = interpreters::lua_files(folder);
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    if names.is_empty() {
        return verdict.missing(&folder.display().to_string(), "it holds no .lua file");
    }
    let interpreters = Interpreters::find(verdict);
    let runs = interpreters.measure(folder, &names, false, TIME / names.len() as u32, verdict);
    interpreters.compare(&names, &runs, Some("programs"), verdict);
}

pub fn run(scripts: &[&String], verdict: &mut Verdict) {
    let interpreters = Interpreters::find(verdict);
    let all = names().len();
    let names: Vec<&str> = scripts.iter().map(|name| name.as_str()).collect();
    let runs = interpreters.measure(&folder(), &names, true, TIME / all as u32, verdict);

    let idle = [STOCK, OURS].map(|place| interpreters.idle(place));
    let extra_idle = idle[1].zip(idle[0]).map(|(ours, stock)| ours - stock);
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
    for (name, cells) in names.iter().zip(&runs) {
        let time = |place: usize| milliseconds(&cells[place]);
        let peak =
            |place: usize| rounds::least(cells[place].iter().flatten().map(|run| run.mebibytes));
        let speed = [OURS, LUA54, LUAJIT].map(|place| ratio(time(STOCK), time(place)));
        let memory =
            ratio(peak(OURS).zip(extra_idle).map(|(peak, extra)| peak - extra), peak(STOCK));
        table.push(vec![
            name.to_string(),
            figure(time(STOCK), 0),
            figure(speed[0], 2),
            verdict.judge(name, speed[0], Target::AtLeast(1.0)),
            figure(speed[1], 2),
            figure(speed[2], 2),
            figure(peak(STOCK), 1),
            figure(peak(OURS), 1),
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
    let idle_cells = idle.map(|idle| figure(idle, 1));
    table.push(report::cells(&["no script", "", "", "", "", "", &idle_cells[0], &idle_cells[1]]));
    report::print(&table);
    interpreters.compare(&names, &runs, (names.len() == all).then_some("scripts"), verdict);
}
