//! The table of the engine layer: each operation against its twin in plain Lua, both on our core.

use crate::peers::Program;
use crate::report::{self, Target, Verdict, figure, ratio};
use crate::rows::{Row, row, sum_up_to};
use crate::{build, operations, rounds};
use std::time::Duration;

const TIME_PER_ROW: Duration = Duration::from_millis(1500);

/// Each target is the most that the engine may take, as a share of the twin's time.
pub const ROWS: [Row; 6] = [
    row("vector", 50_000, |n| 6.0 * f64::from(n) / 64.0, 0.33),
    row("hook", 50_000, sum_up_to, 1.25),
    row("event", 20_000, sum_up_to, 3.0),
    row("signal", 20_000, sum_up_to, 1.5),
    row("process", 10_000, sum_up_to, 2.5),
    row("object", 5_000, |n| 3.0 * f64::from(n), 9.5),
];

pub fn run(rows: &[&Row], verdict: &mut Verdict) {
    let program = verdict.present("bench-engine", build::contestant("bench-engine"));
    let program = program.map(|path| Program { path, flags: &[] });
    let contestants = [("the engine", ""), ("its twin", "_twin")]
        .map(|(name, suffix)| (name, program.as_ref().map(|program| (program, suffix))));
    let names: Vec<&str> = rows.iter().map(|row| row.name).collect();
    let samples = rounds::interleave(
        &names,
        &contestants,
        TIME_PER_ROW,
        verdict,
        |row, (program, suffix)| {
            operations::measure(rows[row], &format!("{}{suffix}", names[row]), program)
        },
    );

    let mut table = vec![report::cells(&["Engine", "ns", "Twin, ns", "× twin", "Target"])];
    for (row, cells) in rows.iter().zip(samples) {
        let [ours, twin] = [0, 1].map(|i| rounds::least(cells[i].iter().copied()));
        let share = ratio(ours, twin);
        table.push(vec![
            row.name.to_owned(),
            figure(ours, 1),
            figure(twin, 1),
            figure(share, 2),
            verdict.judge(row.name, share, Target::AtMost(row.target)),
        ]);
    }
    report::print(&table);
}
