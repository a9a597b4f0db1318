//! The operations: how often each is done in a run, its right result, and its target.

pub struct Row {
    pub name: &'static str,
    /// Operations in one run, which takes a few milliseconds.
    pub count: u32,
    /// The result of a run of that many.
    pub result: fn(u32) -> f64,
    /// The bound of the ratio that its table judges.
    pub target: f64,
}

/// The one row in which lua-safe may be slower than the C.
pub const ERROR_ROW: &str = "host_error";

/// How many times as fast as the C lua-safe has to be, as a geometric mean.
pub const MEAN_TARGET: f64 = 2.0;

/// Each target is how many times as fast as mlua lua-safe has to be.
pub const ROWS: [Row; 15] = [
    row("call_host", 50_000, sum_up_to, 3.0),
    row("call_closure", 50_000, |n| 13.0 * f64::from(n), 4.0),
    row("call_script", 50_000, sum_up_to, 2.7),
    row("global", 50_000, f64::from, 10.0),
    row("field", 50_000, f64::from, 10.0),
    row("vec_to_table", 250, sum_of_elements, 6.0),
    row("table_to_vec", 250, sum_of_elements, 15.0),
    row("new_table", 20_000, |n| f64::from(n) + 5.0, 2.0),
    row("method", 50_000, |n| -f64::from(n), 3.0),
    row("property", 20_000, f64::from, 8.0),
    row("construct", 20_000, |_| 3.0, 5.0),
    row("resume", 50_000, sum_up_to, 2.0),
    row(ERROR_ROW, 1_000, f64::from, 20.0),
    row("new_state", 50, |n| 7.0 * f64::from(n), 2.0),
    row("frame", 20_000, sum_of_positions, 3.5),
];

pub const fn row(name: &'static str, count: u32, result: fn(u32) -> f64, target: f64) -> Row {
    Row { name, count, result, target }
}

pub fn sum_up_to(count: u32) -> f64 {
    (1..=count).map(f64::from).sum()
}

fn sum_of_elements(count: u32) -> f64 {
    (0..count).map(|i| f64::from(i % 1000) + 0.5).sum()
}

/// Follows the script's `update`. All values are multiples of 1/64, so every sum is exact.
fn sum_of_positions(count: u32) -> f64 {
    let along_axis = |mut velocity: f64, limit: f64| {
        let (mut position, mut sum) = (0.0_f64, 0.0);
        for _ in 0..count {
            position += velocity / 64.0;
            sum += position;
            if position.abs() > limit {
                velocity = -velocity;
            }
        }
        sum
    };
    along_axis(3.0, 1.0) + along_axis(5.0, 1.5)
}
