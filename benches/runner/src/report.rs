//! Tables, targets, and the last line.

use std::process::ExitCode;

pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

/// All that a run has found so far.
#[derive(Default)]
pub struct Verdict {
    met: usize,
    judged: usize,
    /// The rows that missed a target with a figure. Those without one have a cause in `problems`.
    short: Vec<String>,
    problems: Vec<String>,
    missing: usize,
    headlines: Vec<String>,
}

impl Verdict {
    /// Counts a target, and gives its cell. A figure that could not be measured misses it.
    pub fn judge(&mut self, row: &str, figure: Option<f64>, target: Target) -> String {
        let (bound, is_met) = match target {
            Target::AtLeast(least) => (format!("≥ {least}"), figure.is_some_and(|x| x >= least)),
            Target::AtMost(most) => (format!("≤ {most}"), figure.is_some_and(|x| x <= most)),
        };
        self.judged += 1;
        self.met += usize::from(is_met);
        if !is_met && figure.is_some() && !self.short.iter().any(|name| name == row) {
            self.short.push(row.to_owned());
        }
        format!("{bound} {}", if is_met { "  ok" } else { "MISS" })
    }

    /// A contestant, or `None` after noting why it is missing.
    pub fn present<T>(&mut self, name: &str, found: Result<T, String>) -> Option<T> {
        found.inspect_err(|reason| self.missing(name, reason)).ok()
    }

    pub fn missing(&mut self, name: &str, reason: &str) {
        self.problems.push(format!("{name} is missing: {reason}"));
        self.missing += 1;
    }

    /// Notes a crash or a wrong result.
    pub fn failed(&mut self, problem: &str) {
        self.problems.push(problem.to_owned());
    }

    pub fn headline(&mut self, text: String) {
        self.headlines.push(text);
    }

    /// Prints the problems and the last line. A miss is an error only under `check`.
    pub fn conclude(self, check: bool) -> ExitCode {
        for problem in &self.problems {
            println!("{problem}");
        }
        let failed = self.problems.len() - self.missing;
        let mut parts = vec![format!("{} of {} targets met", self.met, self.judged)];
        parts.extend(self.headlines);
        parts.extend((self.missing > 0).then(|| format!("{} missing", self.missing)));
        parts.extend((failed > 0).then(|| format!("{failed} failed")));
        parts.extend((!self.short.is_empty()).then(|| format!("short: {}", self.short.join(", "))));

        let passes = self.met == self.judged && self.problems.is_empty();
        println!("{}: {}", if passes { "PASS" } else { "MISS" }, parts.join("; "));
        if failed > 0 || (check && !passes) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

pub fn ratio(above: Option<f64>, below: Option<f64>) -> Option<f64> {
    Some(above? / below?)
}

/// `None` unless every ratio is there.
pub fn geometric_mean(ratios: &[Option<f64>]) -> Option<f64> {
    let logarithms: Option<f64> = ratios.iter().map(|ratio| ratio.map(f64::ln)).sum();
    Some((logarithms? / ratios.len() as f64).exp())
}

pub fn figure(value: Option<f64>, decimals: usize) -> String {
    value.map_or("?".to_owned(), |value| format!("{value:.decimals$}"))
}

pub fn cells(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

/// Prints an aligned Markdown table, whose first row is its head. Later rows may be shorter.
pub fn print(table: &[Vec<String>]) {
    let width = |column| {
        table.iter().flat_map(move |row| row.get(column)).map(|cell: &String| cell.chars().count())
    };
    let widths: Vec<usize> = (0..table[0].len()).flat_map(|column| width(column).max()).collect();
    let line = |cell: &dyn Fn(usize, usize) -> String| {
        let cells: Vec<_> = widths.iter().enumerate().map(|(i, &width)| cell(i, width)).collect();
        println!("| {} |", cells.join(" | "));
    };
    for (number, row) in table.iter().enumerate() {
        line(&|column, width| {
            let text = row.get(column).map_or("", String::as_str);
            if column == 0 { format!("{text:width$}") } else { format!("{text:>width$}") }
        });
        if number == 0 {
            line(&|column, width| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" });
        }
    }
    println!();
}
