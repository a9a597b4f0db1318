//! `benches/run [--check] [--programs FOLDER] [ROW...]`: builds the contestants, measures them, and judges lua-safe.

mod build;
mod data_files;
mod engine;
mod figures;
mod interpreters;
mod operations;
mod peers;
mod process;
mod report;
mod rounds;
mod rows;
mod scripts;

use report::Verdict;
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut wanted: Vec<String> = std::env::args().skip(1).collect();
    let check = wanted.iter().any(|argument| argument == "--check");
    wanted.retain(|argument| argument != "--check");
    let place = wanted.windows(2).position(|pair| pair[0] == "--programs");
    let outside = place.and_then(|place| wanted.drain(place..place + 2).next_back());

    let all_scripts = scripts::names();
    let row_names = rows::ROWS.iter().map(|row| row.name);
    let known: Vec<&str> = (["operations", "engine", "scripts", "figures"].into_iter())
        .chain(row_names)
        .chain(engine::ROWS.iter().map(|row| row.name))
        .chain(outside.is_some().then_some("programs"))
        .chain(figures::ROWS.iter().map(|row| row.0))
        .chain(all_scripts.iter().map(String::as_str))
        .collect();
    if let Some(unknown) = wanted.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("usage: benches/run [--check] [--programs FOLDER] [ROW...]");
        eprintln!("no row is named {unknown}; there are: {}", known.join(" "));
        return ExitCode::from(2);
    }

    let wants = |name: &str| wanted.is_empty() || wanted.iter().any(|other| other == name);
    let rows: Vec<_> =
        rows::ROWS.iter().filter(|row| wants("operations") || wants(row.name)).collect();
    let scripts: Vec<_> =
        all_scripts.iter().filter(|name| wants("scripts") || wants(name)).collect();

    let mut verdict = Verdict::default();
    if !rows.is_empty() {
        operations::run(&rows, &mut verdict);
    }
    let twins: Vec<_> =
        engine::ROWS.iter().filter(|row| wants("engine") || wants(row.name)).collect();
    if !twins.is_empty() {
        engine::run(&twins, &mut verdict);
    }
    if !scripts.is_empty() {
        scripts::run(&scripts, &mut verdict);
    } else if wants("scripts") {
        verdict.missing("benches/scripts", "it holds no .lua file");
    }
    if let Some(folder) = outside.filter(|_| wants("programs")) {
        scripts::run_outside(folder.as_ref(), &mut verdict);
    }
    let figures: Vec<_> =
        figures::ROWS.iter().filter(|row| wants("figures") || wants(row.0)).collect();
    if !figures.is_empty() {
        figures::run(&figures, &mut verdict);
    }
    verdict.conclude(check)
}
