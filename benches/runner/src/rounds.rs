//! Interleaves measurements, so that a noisy spell hits all contestants and few samples of each.

use crate::report::Verdict;
use std::time::{Duration, Instant};

const MIN_ROUNDS: u32 = 3;

/// For each row and contestant, every sample; none if the contestant is missing or failed.
pub type Samples<T> = Vec<Vec<Vec<T>>>;

/// Measures each row with each contestant that is there, over and over, for about `time_per_row`.
/// `measure` takes the index of a row, and a contestant.
pub fn interleave<C, T>(
    rows: &[&str],
    contestants: &[(&str, Option<C>)],
    time_per_row: Duration,
    verdict: &mut Verdict,
    mut measure: impl FnMut(usize, &C) -> Result<T, String>,
) -> Samples<T> {
    let empty_row = |_| contestants.iter().map(|_| Vec::new()).collect();
    let mut samples: Samples<T> = rows.iter().map(empty_row).collect();
    let start = Instant::now();
    for round in 1.. {
        for (row, cells) in samples.iter_mut().enumerate() {
            for ((name, contestant), cell) in contestants.iter().zip(cells) {
                let has_failed = round > 1 && cell.is_empty();
                let Some(contestant) = contestant.as_ref().filter(|_| !has_failed) else {
                    continue;
                };
                match measure(row, contestant) {
                    Ok(sample) => cell.push(sample),
                    Err(problem) => {
                        verdict.failed(&format!("{} under {name}: {problem}", rows[row]));
                        cell.clear();
                    }
                }
            }
        }
        let after_next_round = start.elapsed() / round * (round + 1);
        let is_over = after_next_round > time_per_row * rows.len() as u32;
        if (round >= MIN_ROUNDS && is_over) || samples.iter().flatten().all(Vec::is_empty) {
            break;
        }
    }
    samples
}

/// Noise only ever adds, so the least sample is the truest.
pub fn least(samples: impl IntoIterator<Item = f64>) -> Option<f64> {
    samples.into_iter().reduce(f64::min)
}
