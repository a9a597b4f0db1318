//! The command line of a contestant that is written in Rust: `EXECUTABLE [FLAG...] ROW COUNT RUNS`.

use std::fmt::Display;
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// The script's side of the operations.
pub const SCRIPT: &str = include_str!("../operations.lua");

/// Makes a state, does one operation `count` times inside [`Clock::time`], and gives the result.
pub type Row<E> = fn(count: u32, clock: &mut Clock) -> Result<f64, E>;

/// Measures the part of a run that counts.
pub struct Clock(Option<Duration>);

impl Clock {
    /// Runs `work`, and notes how long it took.
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.0 = Some(start.elapsed());
        result
    }
}

/// The list that `vec_to_table` converts: the same as the script's `numbers`.
pub fn numbers() -> Vec<f64> {
    (0..1000).map(|i| f64::from(i) + 0.5).collect()
}

/// A contestant's whole `main`.
pub fn main<E: Display>(rows: &[(&str, Row<E>)]) -> ExitCode {
    match serve(rows) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn serve<E: Display>(rows: &[(&str, Row<E>)]) -> Result<(), String> {
    let arguments: Vec<String> =
        std::env::args().skip(1).skip_while(|word| word.starts_with('-')).collect();
    let [name, count, runs] = arguments.as_slice() else {
        return Err("expected the arguments ROW COUNT RUNS".into());
    };
    let (_, row) =
        rows.iter().find(|row| row.0 == name).ok_or(format!("no row is named {name}"))?;
    let count = positive(count)?;
    for _ in 0..positive(runs)? {
        let mut clock = Clock(None);
        let result = row(count, &mut clock).map_err(|error| error.to_string())?;
        let time = clock.0.ok_or(format!("{name} timed nothing"))?;
        println!("{} {result}", time.as_nanos());
    }
    Ok(())
}

fn positive(text: &str) -> Result<u32, String> {
    let number = text.parse().ok().filter(|&number| number > 0);
    number.ok_or(format!("expected a positive integer, got {text}"))
}
