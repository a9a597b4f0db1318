//! The tables of operations across the boundary: lua-safe, mlua and C, and the peers through mlua.

use crate::peers::{self, PEERS, Program};
use crate::report::{self, Target, Verdict, figure, geometric_mean, ratio};
use crate::rows::{ERROR_ROW, MEAN_TARGET, ROWS, Row};
use crate::{build, process, rounds};
use std::time::Duration;

const CONTESTANTS: [(&str, &str); 3] =
    [("lua-safe", "bench-ours"), ("mlua", "bench-mlua"), ("C", "bench-c")];
const RUNS_PER_PROCESS: usize = 4;
const TIME_PER_ROW: Duration = Duration::from_millis(4000);

pub fn run(rows: &[&Row], verdict: &mut Verdict) {
    let built = CONTESTANTS.map(|(name, package)| {
        (name, build::contestant(package).map(|path| Program { path, flags: &[] }))
    });
    let all = built.into_iter().chain(peers::build());
    let contestants: Vec<_> =
        all.map(|(name, built)| (name, verdict.present(name, built))).collect();
    let names: Vec<&str> = rows.iter().map(|row| row.name).collect();
    let samples =
        rounds::interleave(&names, &contestants, TIME_PER_ROW, verdict, |row, program| {
            measure(rows[row], rows[row].name, program)
        });

    let mut table = vec![report::cells(&[
        "Operation",
        "lua-safe, ns",
        "mlua, ns",
        "C, ns",
        "× mlua",
        "Target",
        "× C",
        "Target",
    ])];
    let (mut over_mlua, mut over_c) = (Vec::new(), Vec::new());
    for (row, cells) in rows.iter().zip(&samples) {
        let [ours, mlua, c] = [0, 1, 2].map(|i| rounds::least(cells[i].iter().copied()));
        let (x_mlua, x_c) = (ratio(mlua, ours), ratio(c, ours));
        let c_target = match row.name {
            ERROR_ROW => String::new(),
            name => verdict.judge(name, x_c, Target::AtLeast(1.0)),
        };
        table.push(vec![
            row.name.to_owned(),
            figure(ours, 1),
            figure(mlua, 1),
            figure(c, 1),
            figure(x_mlua, 2),
            verdict.judge(row.name, x_mlua, Target::AtLeast(row.target)),
            figure(x_c, 2),
            c_target,
        ]);
        over_mlua.push(x_mlua);
        over_c.push(x_c);
    }
    if rows.len() == ROWS.len() {
        let (x_mlua, x_c) = (figure(geometric_mean(&over_mlua), 2), geometric_mean(&over_c));
        let target = verdict.judge("the operations' mean", x_c, Target::AtLeast(MEAN_TARGET));
        let x_c = figure(x_c, 2);
        table.push(report::cells(&["geometric mean", "", "", "", &x_mlua, "", &x_c, &target]));
        verdict.headline(format!("operations {x_c}× C"));
    }
    report::print(&table);
    compare_peers(rows, &samples, verdict);
}

/// Prints how many times as fast as each of the others lua-safe is.
fn compare_peers(rows: &[&Row], samples: &rounds::Samples<f64>, verdict: &mut Verdict) {
    let names = CONTESTANTS.iter().map(|it| it.0).chain(PEERS.iter().map(|it| it.0)).skip(1);
    let mut table = vec![report::cells(&["Operation"])];
    table[0].extend(names.map(|name| format!("× {name}")));
    let places = 1..table[0].len();
    let lead = |row: usize, place: usize| {
        let best = |place: usize| rounds::least(samples[row][place].iter().copied());
        ratio(best(place), best(0))
    };
    let mut push = |title: &str, chosen: &[usize]| {
        let mean =
            |place| geometric_mean(&chosen.iter().map(|&row| lead(row, place)).collect::<Vec<_>>());
        let means = places.clone().map(|place| figure(mean(place), 2));
        table.push([title.to_owned()].into_iter().chain(means).collect());
        mean(1)
    };
    for (number, row) in rows.iter().enumerate() {
        push(row.name, &[number]);
    }
    if rows.len() == ROWS.len() {
        let mut chosen: Vec<usize> = (0..rows.len()).collect();
        push("geometric mean", &chosen);
        chosen.retain(|&row| rows[row].name != ERROR_ROW);
        let mean = push(&format!("without {ERROR_ROW}"), &chosen);
        verdict.headline(format!("{}× mlua without errors", figure(mean, 2)));
    }
    report::print(&table);
}

/// Nanoseconds for one operation, in the best run of one process, which knows the row as `name`.
pub fn measure(row: &Row, name: &str, program: &Program) -> Result<f64, String> {
    let arguments = [name, &row.count.to_string(), &RUNS_PER_PROCESS.to_string()];
    let output = process::run(program.command().args(arguments))?.output;
    let expected = (row.result)(row.count);
    let times: Result<Vec<f64>, _> =
        output.lines().map(|line| checked_time(line, expected)).collect();
    let best = rounds::least(times?).filter(|_| output.lines().count() == RUNS_PER_PROCESS);
    let best = best.ok_or(format!("expected {RUNS_PER_PROCESS} lines, got {output:?}"))?;
    Ok(best / f64::from(row.count))
}

fn checked_time(line: &str, expected: f64) -> Result<f64, String> {
    let fields =
        line.split_once(' ').map(|(time, result)| (time.parse::<u64>(), result.parse::<f64>()));
    match fields {
        Some((Ok(time @ 1..), Ok(result))) if result == expected => Ok(time as f64),
        Some((Ok(1..), Ok(result))) => Err(format!("expected the result {expected}, got {result}")),
        _ => Err(format!("expected `NANOSECONDS RESULT`, got {line:?}")),
    }
}
