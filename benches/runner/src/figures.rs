//! The table of single figures: pauses, memory, snapshots, threads, the cost of the budget, and a real program.

use crate::report::{self, Target, Verdict, figure, geometric_mean};
use crate::{build, data_files, interpreters, process, scripts};
use std::path::Path;
use std::process::Command;

pub type Line = (String, f64, usize, Option<Target>);
type Measure = fn(&Path) -> Result<Vec<Line>, String>;

pub const ROWS: &[(&str, Measure)] = &[
    ("pauses", pauses),
    ("crowds", crowds),
    ("peak", peak),
    ("data", data_files::measure),
    ("bytes", bytes),
    ("snapshots", snapshots),
    ("updates", updates),
    ("persist", persist),
    ("threads", threads),
    ("budget", budget),
    ("debugger", debugger),
    ("profiler", profiler),
    ("coverage", coverage),
    ("luacheck", luacheck),
];

const ROUNDS: usize = 3;
const SLICE_MICROSECONDS: &str = "1000";

pub fn run(rows: &[&(&str, Measure)], verdict: &mut Verdict) {
    let Some(ours) = verdict.present("bench-figures", build::contestant("bench-figures")) else {
        return;
    };
    let mut table = vec![report::cells(&["Figure", "Value", "Target"])];
    for (name, measure) in rows {
        let lines =
            measure(&ours).inspect_err(|problem| verdict.failed(&format!("{name}: {problem}")));
        for (text, value, decimals, target) in lines.unwrap_or_default() {
            let target = target.map(|target| verdict.judge(name, Some(value), target));
            let value = figure(Some(value), decimals);
            table.push(vec![format!("{name}: {text}"), value, target.unwrap_or_default()]);
        }
    }
    report::print(&table);
}

fn numbers(command: &mut Command) -> Result<Vec<f64>, String> {
    let output = process::run(command.current_dir(build::benches().join("figures")))?.output;
    let parse = |word: &str| word.parse().map_err(|_| format!("expected a number, got {word:?}"));
    output.split_whitespace().map(parse).collect()
}

fn pair(ours: &Path, name: &str) -> Result<[f64; 2], String> {
    let found = numbers(Command::new(ours).arg(name))?;
    found.try_into().map_err(|found| format!("expected two numbers, got {found:?}"))
}

/// The median, the 99th percentile and the worst frame in milliseconds, each the least of a few runs.
fn frame_times(command: &mut Command) -> Result<[f64; 3], String> {
    let mut best = [f64::INFINITY; 3];
    for _ in 0..ROUNDS {
        let mut times = numbers(command)?;
        times.sort_by(f64::total_cmp);
        let last = times.len().checked_sub(1).ok_or("no frame was timed")?;
        for (best, percent) in best.iter_mut().zip([50, 99, 100]) {
            *best = best.min(times[last * percent / 100] * 1e3);
        }
    }
    Ok(best)
}

fn pauses(ours: &Path) -> Result<Vec<Line>, String> {
    let mut lines = Vec::new();
    for (way, slice) in [("1 ms slice", SLICE_MICROSECONDS), ("no slice", "0")] {
        let own = frame_times(Command::new(ours).args(["pauses", slice]))?;
        let stock = frame_times(Command::new("lua5.1").args(["pauses.lua", slice]))?;
        for (who, times) in [("lua-safe", own), ("lua5.1", stock)] {
            for (frame, time) in ["median", "99th-percentile", "worst"].iter().zip(times) {
                lines.push((format!("{way}, {who}, {frame} frame, ms"), time, 2, None));
            }
        }
        let text = format!("{way}, worst frame, × lua5.1");
        lines.push((text, own[2] / stock[2], 2, Some(Target::AtMost(1.0))));
    }
    Ok(lines)
}

/// Frames with a slice, among things that the collector cannot leave to its last step.
fn crowds(ours: &Path) -> Result<Vec<Line>, String> {
    let mut worlds = vec![("coroutines that have not started".to_owned(), vec!["coroutines"])];
    for half in ["keys", "values"] {
        for (shape, tables) in [("one", "one table"), ("many", "many tables")] {
            for fate in ["alive", "dying"] {
                let name = format!("weak {half} in {tables}, {fate}");
                worlds.push((name, vec!["weak", half, shape, fate]));
            }
        }
    }
    let mut lines = Vec::new();
    for (name, world) in worlds {
        let [median, _, worst] =
            frame_times(Command::new(ours).args(["pauses", SLICE_MICROSECONDS]).args(world))?;
        lines.push((format!("{name}, median frame, ms"), median, 2, None));
        lines.push((format!("{name}, worst frame, ms"), worst, 2, Some(Target::AtMost(3.0))));
    }
    Ok(lines)
}

fn peak(ours: &Path) -> Result<Vec<Line>, String> {
    let [peak, after] = pair(ours, "peak")?;
    Ok(vec![
        ("resident at the peak, MB".into(), peak / 1e6, 1, None),
        ("resident after a collection, MB".into(), after / 1e6, 1, None),
        ("share that is kept, %".into(), after / peak * 100.0, 1, Some(Target::AtMost(10.0))),
    ])
}

fn bytes(ours: &Path) -> Result<Vec<Line>, String> {
    let mut lines = Vec::new();
    for (name, thing) in
        [("state", "state"), ("kept", "kept value"), ("object", "object of 16 bytes")]
    {
        for (way, bytes) in ["counted", "resident"].iter().zip(pair(ours, name)?) {
            lines.push((format!("per {thing}, {way}"), bytes, 0, None));
        }
    }
    Ok(lines)
}

fn snapshots(ours: &Path) -> Result<Vec<Line>, String> {
    let mut lines = Vec::new();
    for kind in ["tables", "game"] {
        for megabytes in ["1", "10", "100"] {
            let found = numbers(Command::new(ours).args(["snapshots", kind, megabytes]))?;
            let [copy, take, restore, size] = found
                .try_into()
                .map_err(|found| format!("expected four numbers, got {found:?}"))?;
            let text = |what| format!("{megabytes} MB of {kind}, {what}");
            lines.extend([
                (text("memcpy, ms"), copy * 1e3, 3, None),
                (text("take, × memcpy"), take / copy, 1, Some(Target::AtMost(10.0))),
                (text("restore, × memcpy"), restore / copy, 1, Some(Target::AtMost(10.0))),
                (text("size, × heap"), size, 2, Some(Target::AtMost(1.5))),
            ]);
        }
    }
    let [all, frames] = pair(ours, "rollbacks")?;
    lines.push(("eight rollbacks of 2 MB, ms".into(), all * 1e3, 2, Some(Target::AtMost(16.0))));
    lines.push(("their eight frames alone, ms".into(), frames * 1e3, 2, None));
    Ok(lines)
}

fn updates(ours: &Path) -> Result<Vec<Line>, String> {
    let mut lines = Vec::new();
    for megabytes in ["1", "10"] {
        for seconds in numbers(Command::new(ours).args(["update", megabytes]))? {
            lines.push((format!("ten objects into {megabytes} MB, ms"), seconds * 1e3, 2, None));
        }
    }
    Ok(lines)
}

fn persist(ours: &Path) -> Result<Vec<Line>, String> {
    let mut lines = Vec::new();
    for kind in ["tables", "game"] {
        let found = numbers(Command::new(ours).args(["persist", kind]))?;
        let labels = ["write, s", "read, s", "checksum, s", "size, × heap"];
        for (at, (label, figure)) in labels.into_iter().zip(found).enumerate() {
            let target = (at < 2).then_some(Target::AtMost(1.5));
            lines.push((format!("100 MB of {kind} as bytes, {label}"), figure, 2, target));
        }
    }
    Ok(lines)
}

fn threads(ours: &Path) -> Result<Vec<Line>, String> {
    let mut best = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        let times = pair(ours, "threads")?;
        best = [0, 1].map(|i| best[i].min(times[i]));
    }
    let text = "two states on two threads, × one".into();
    Ok(vec![(text, 2.0 * best[0] / best[1], 2, Some(Target::AtLeast(1.8)))])
}

/// The instructions that a script takes in one way of running it, and what it prints.
fn instructions(executable: &Path, way: &str, script: &Path) -> Result<(f64, String), String> {
    let file = executable.with_extension("cachegrind");
    let mut command = Command::new("valgrind");
    command.args(["--tool=cachegrind", "--cache-sim=no", "--log-file=/dev/null"]);
    command.arg(format!("--cachegrind-out-file={}", file.display()));
    let output = process::run(command.arg(executable).arg(way).arg(script))?.output;
    let counts = std::fs::read_to_string(&file).map_err(|error| error.to_string())?;
    let total = counts.lines().find_map(|line| line.strip_prefix("summary:")?.trim().parse().ok());
    Ok((total.ok_or("valgrind has left no summary")?, output))
}

/// The scripts under a budget, against a core that is compiled with no check and no charge at all.
fn budget(ours: &Path) -> Result<Vec<Line>, String> {
    let unmetered = build::unmetered("bench-figures")?;
    let mut ratios = Vec::new();
    for name in scripts::names() {
        let script = scripts::folder().join(&name);
        let (with, without) = std::thread::scope(|scope| {
            let without = scope.spawn(|| instructions(&unmetered, "script", &script));
            (
                instructions(ours, "script", &script),
                without.join().expect("counting does not panic"),
            )
        });
        let (with, without) = (with?, without?);
        interpreters::same_output(&without.1, &with.1)?;
        ratios.push((with.0 / without.0, name));
    }
    let mean = geometric_mean(&ratios.iter().map(|(ratio, _)| Some(*ratio)).collect::<Vec<_>>());
    let most = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0));
    let (mean, (most, name)) = mean.zip(most).ok_or("there is no script")?;
    let percent = |ratio: f64| (ratio - 1.0) * 100.0;
    Ok(vec![
        (
            "more instructions, mean of the scripts, %".into(),
            percent(mean),
            1,
            Some(Target::AtMost(3.0)),
        ),
        (format!("more instructions, at most ({name}), %"), percent(*most), 1, None),
    ])
}

/// Scripts with a client attached that has breakpoints in code that does not run, against no debugger.
fn debugger(ours: &Path) -> Result<Vec<Line>, String> {
    let mut lines = Vec::new();
    for path in ["scripts/calls.lua", "scripts/coroutines.lua", "figures/cold_branches.lua"] {
        let script = build::benches().join(path);
        let (with, without) =
            (instructions(ours, "attached", &script)?, instructions(ours, "detached", &script)?);
        interpreters::same_output(&without.1, &with.1)?;
        let more = (with.0 / without.0 - 1.0) * 100.0;
        lines.push((format!("more instructions, {path}, %"), more, 2, Some(Target::AtMost(3.0))));
    }
    Ok(lines)
}

/// What the profiler costs, and how far its shares are from the truth.
fn profiler(_: &Path) -> Result<Vec<Line>, String> {
    let (tools, mut lines) = (build::contestant("bench-tools")?, Vec::new());
    let programs = scripts::names().into_iter().map(|name| format!("../scripts/{name}"));
    for program in programs.chain(["callbacks", "host_calls", "frames"].map(str::to_owned)) {
        let found = numbers(Command::new(&tools).args(["profiler", &program]))?;
        let text = format!("more time, {}, %", program.trim_start_matches("../scripts/"));
        lines.push((text, (found[0] - 1.0) * 100.0, 1, Some(Target::AtMost(3.0))));
    }
    for line in process::run(Command::new(&tools).arg("shares"))?.output.lines() {
        let (error, name) = line.split_once(' ').ok_or("expected a number and a name")?;
        let error = error.parse().map_err(|_| format!("expected a number, got {error:?}"))?;
        lines.push((
            format!("error of a share, {name}, points"),
            error,
            1,
            Some(Target::AtMost(5.0)),
        ));
    }
    Ok(lines)
}

fn coverage(_: &Path) -> Result<Vec<Line>, String> {
    let (tools, mut ratios) = (build::contestant("bench-tools")?, Vec::new());
    for name in scripts::names() {
        let script = scripts::folder().join(name);
        ratios.push(numbers(Command::new(&tools).arg("coverage").arg(script))?.first().copied());
    }
    let mean = geometric_mean(&ratios).ok_or("there is no script")?;
    Ok(vec![("time, mean of the scripts, ×".into(), mean, 1, None)])
}

const FIND_PENLIGHT: &str = r#"
    for pattern in package.path:gmatch("[^;]+") do
      local path = pattern:gsub("%?", "pl/utils")
      if io.open(path) then return print((path:gsub("/utils%.lua$", ""))) end
    end
    error("Penlight is not installed")"#;

fn luacheck(_: &Path) -> Result<Vec<Line>, String> {
    let luacheck = process::run(Command::new("sh").args(["-c", "command -v luacheck"]))?.output;
    let penlight = process::run(Command::new("lua5.1").args(["-e", FIND_PENLIGHT]))?.output;
    let mut commands = [Command::new("lua5.1"), Command::new(build::command()?)];
    commands[1].arg("--unsafe").args(interpreters::LIMITS);
    for command in &mut commands {
        command.args([luacheck.trim(), "--no-cache", "--no-color", "--no-config", penlight.trim()]);
    }
    let (mut best, mut expected) = ([f64::INFINITY; 2], None);
    for _ in 0..2 * ROUNDS {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            // It exits with 1 when it has warnings.
            let finished = process::run_allowing(command, 1)?;
            let expected = expected.get_or_insert_with(|| finished.output.clone());
            interpreters::same_output(expected, &finished.output)?;
            *best = best.min(finished.seconds * 1e3);
        }
    }
    Ok(vec![
        ("over Penlight, lua5.1, ms".into(), best[0], 0, None),
        ("over Penlight, lua-safe, ×".into(), best[0] / best[1], 2, Some(Target::AtLeast(1.0))),
    ])
}
