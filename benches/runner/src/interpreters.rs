//! Runs whole programs under each interpreter, and holds lua-safe against the fastest of them.

use crate::peers::{self, Program};
use crate::process::{self, Finished};
use crate::report::{self, Target, Verdict, figure, geometric_mean, ratio};
use crate::{build, rounds};
use std::path::Path;
use std::time::Duration;

pub const LIMITS: &[&str] = &["--time-limit", "1000s", "--memory-limit", "4G"];

/// How many times as fast as `luajit -joff` lua-safe has to be, as a geometric mean.
const MEAN_TARGET: f64 = 1.35;

/// Places in [`Interpreters`]. Stock goes first, so that the others have to match its output.
pub const STOCK: usize = 0;
pub const OURS: usize = 1;
pub const LUAJIT: usize = 2;
pub const LUA54: usize = 3;

/// Their names, and those that are there.
pub struct Interpreters(Vec<(&'static str, Option<Program>)>);

/// For each program and interpreter, every run. `None` is one that has failed, and may.
pub type Runs = rounds::Samples<Option<Finished>>;

impl Interpreters {
    pub fn find(verdict: &mut Verdict) -> Self {
        let installed = |name: &str, flags| {
            let program = Program { path: name.into(), flags };
            process::run(program.command().args(["-e", "local _"])).map(|_| program)
        };
        let found = [
            ("lua5.1", installed("lua5.1", &[])),
            ("lua-safe", build::command().map(|path| Program { path, flags: LIMITS })),
            ("luajit -joff", installed("luajit", &["-joff"])),
            ("lua5.4", installed("lua5.4", &[])),
        ];
        let all = found.into_iter().chain(peers::build());
        Self(all.map(|(name, found)| (name, verdict.present(name, found))).collect())
    }

    /// The peak memory of one of them with nothing to run, in MiB.
    pub fn idle(&self, place: usize) -> Option<f64> {
        let program = self.0[place].1.as_ref()?;
        let runs = (0..10).flat_map(|_| run(program, Path::new("."), &["-e", "local _"]));
        rounds::least(runs.map(|run| run.mebibytes))
    }

    /// Runs each file of `names` in `folder`. Unless they `are_portable`, only lua-safe and
    /// `luajit -joff` have to get through them.
    pub fn measure(
        &self,
        folder: &Path,
        names: &[&str],
        are_portable: bool,
        time_per_row: Duration,
        verdict: &mut Verdict,
    ) -> Runs {
        let numbered = self.0.iter().enumerate();
        let numbered: Vec<_> =
            numbered.map(|(i, (name, found))| (*name, found.as_ref().map(|it| (i, it)))).collect();
        let mut outputs = vec![None; names.len()];
        let mut failed = Vec::new();
        rounds::interleave(names, &numbered, time_per_row, verdict, |row, &(place, program)| {
            if failed.contains(&(row, place)) {
                return Ok(None);
            }
            let checked = run(program, folder, &[names[row]]).and_then(|finished| {
                let expected = outputs[row].get_or_insert_with(|| finished.output.clone());
                same_output(expected, &finished.output).map(|()| Some(finished))
            });
            if checked.is_err() && !are_portable && place != OURS && place != LUAJIT {
                failed.push((row, place));
                return Ok(None);
            }
            checked
        })
    }

    /// Prints their speeds as multiples of that of `luajit -joff`. With a `title` it judges the mean.
    pub fn compare(&self, names: &[&str], runs: &Runs, title: Option<&str>, verdict: &mut Verdict) {
        let others = (0..self.0.len()).filter(|&place| place != OURS && place != LUAJIT);
        let places: Vec<usize> = [OURS].into_iter().chain(others).collect();
        let speed = |row: usize, place: usize| {
            ratio(milliseconds(&runs[row][LUAJIT]), milliseconds(&runs[row][place]))
        };

        let mut table = vec![report::cells(&["Program", "luajit -joff, ms"])];
        table[0].extend(places.iter().map(|&place| format!("{}, ×", self.0[place].0)));
        for (row, name) in names.iter().enumerate() {
            let first = [name.to_string(), figure(milliseconds(&runs[row][LUAJIT]), 0)];
            let speeds = places.iter().map(|&place| figure(speed(row, place), 2));
            table.push(first.into_iter().chain(speeds).collect());
        }
        if let Some(title) = title {
            let column = |place| (0..names.len()).map(move |row| speed(row, place));
            let ours = geometric_mean(&column(OURS).collect::<Vec<_>>());
            let mut means = report::cells(&["geometric mean", "", &figure(ours, 2)]);
            for &place in &places[1..] {
                let known: Vec<_> = column(place).filter(Option::is_some).collect();
                let mean = figure(geometric_mean(&known).filter(|_| !known.is_empty()), 2);
                let is_whole = known.len() == names.len();
                means.push(if is_whole { mean } else { format!("{mean} of {}", known.len()) });
            }
            let row = format!("the mean of the {title} against luajit -joff");
            let target = verdict.judge(&row, ours, Target::AtLeast(MEAN_TARGET));
            table.extend([means, report::cells(&["target", "", &target])]);
            verdict.headline(format!("{title} {}× luajit -joff", figure(ours, 2)));
        }
        report::print(&table);
    }
}

fn run(program: &Program, folder: &Path, arguments: &[&str]) -> Result<Finished, String> {
    let mut command = program.command();
    command.current_dir(folder).env_remove("LUA_INIT").env_remove("LUA_INIT_5_4");
    process::run(command.args(arguments))
}

pub fn milliseconds(runs: &[Option<Finished>]) -> Option<f64> {
    rounds::least(runs.iter().flatten().map(|run| run.seconds * 1e3))
}

/// The names of the Lua files in a folder, in order.
pub fn lua_files(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> =
        entries.flat_map(|entry| entry.file_name().into_string()).collect();
    names.retain(|name| name.ends_with(".lua"));
    names.sort();
    names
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
