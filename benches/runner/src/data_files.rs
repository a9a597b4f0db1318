//! The peak memory of loading and running large data files, against `lua5.1`'s.

use crate::figures::Line;
use crate::report::Target;
use crate::{build, interpreters, process};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Command;

const TARGET: f64 = 1.3;
const ROUNDS: usize = 3;

type Writer = fn(&mut dyn Write) -> io::Result<()>;

const FILES: [(&str, Writer); 3] = [
    ("a grid of numbers", grid),
    ("calls", |out| calls(out, "count = count + it.id")),
    ("calls whose tables are kept", |out| calls(out, "count = count + 1 kept[count] = it")),
];

fn grid(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "local grid = {{")?;
    for y in 0..1500 {
        let row: Vec<_> = (0..1500).map(|x| ((x * 7 + y * 13) % 100).to_string()).collect();
        writeln!(out, "  {{ {} }},", row.join(", "))?;
    }
    writeln!(out, "}}\nprint(#grid, grid[1500][1500])")
}

fn calls(out: &mut dyn Write, body: &str) -> io::Result<()> {
    writeln!(out, "local count, kept = 0, {{}}\nfunction item(it) {body} end")?;
    (0..500_000).try_for_each(|i| writeln!(out, "item {{ id = {} }}", i % 1000))?;
    writeln!(out, "print(count)")
}

fn write_file(path: &Path, write: Writer) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    write(&mut out)?;
    out.flush()
}

/// The least peak of `lua5.1` and of lua-safe, in MiB.
fn peaks(ours: &Path, file: &Path) -> Result<[f64; 2], String> {
    let mut commands = [Command::new("lua5.1"), Command::new(ours)];
    commands[1].args(interpreters::LIMITS);
    let (mut least, mut expected) = ([f64::INFINITY; 2], None);
    for (command, least) in commands.iter_mut().zip(&mut least) {
        command.arg(file).env_remove("LUA_INIT");
        for _ in 0..ROUNDS {
            let finished = process::run(command)?;
            let expected = expected.get_or_insert_with(|| finished.output.clone());
            interpreters::same_output(expected, &finished.output)?;
            *least = least.min(finished.mebibytes);
        }
    }
    Ok(least)
}

pub fn measure(_: &Path) -> Result<Vec<Line>, String> {
    let (ours, file) = (build::command()?, build::benches().join("target/data.lua"));
    let peaks_with = |write: Writer| {
        write_file(&file, write).map_err(|error| format!("{}: {error}", file.display()))?;
        peaks(&ours, &file)
    };
    let idle = peaks_with(|out| writeln!(out, "print(1)"))?;
    let mut lines = Vec::new();
    for (name, write) in FILES {
        let [stock, own] = peaks_with(write)?;
        let own = own - (idle[1] - idle[0]);
        lines.extend([
            (format!("{name}, lua5.1, MiB"), stock, 1, None),
            (format!("{name}, lua-safe, MiB"), own, 1, None),
            (format!("{name}, × lua5.1"), own / stock, 2, Some(Target::AtMost(TARGET))),
        ]);
    }
    Ok(lines)
}
