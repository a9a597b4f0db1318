//! The client's breakpoints: on which lines they lie, and which chunks they are for.

use super::sources::{Origin, is_embedded_copy, real_path};
use super::wire::Client;
use crate::debug::observe::{Code, Lines};
use crate::{Chunk, Error, Lua, Result, Scope};
use dapts::{Breakpoint, BreakpointEvent, BreakpointEventReason, BreakpointReason};
use dapts::{SetBreakpointsArguments, Source, SourceBreakpoint};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

/// The memory of the state in which a file is compiled to find its lines.
const COMPILER_MEMORY: usize = 512 << 20;
/// Scripts can make any number of names of chunks, of any length.
const MOST_KNOWN_NAMES: usize = 10_000;
const LONGEST_PATH: usize = 4096;

/// Which hits of a breakpoint count, such as `>= 3`.
#[derive(Clone, Copy, Debug)]
struct HitRule(fn(u64, u64) -> bool, u64);

impl HitRule {
    fn parse(text: &str) -> Result<HitRule> {
        let bad = || Error::host("expected a hit count such as 5, >= 5 or % 5");
        let (operator, number) =
            text.split_at(text.find(|c: char| c.is_ascii_digit()).ok_or_else(bad)?);
        let number = number.trim().parse().map_err(|_| bad())?;
        let holds: fn(u64, u64) -> bool = match operator.trim() {
            "" | "=" | "==" => |hits, number| hits == number,
            ">" => |hits, number| hits > number,
            ">=" => |hits, number| hits >= number,
            "<" => |hits, number| hits < number,
            "<=" => |hits, number| hits <= number,
            "%" if number > 0 => u64::is_multiple_of,
            _ => return Err(bad()),
        };
        Ok(HitRule(holds, number))
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Status {
    /// Its file has not been compiled yet.
    Pending,
    /// With the first line that has code, from the one that was asked for on.
    At(u32),
    PastTheEnd,
    Invalid(String),
}

#[derive(Clone, Debug)]
pub(super) struct Point {
    pub(super) id: u64,
    /// Its line counts from 1, and its texts are not empty.
    pub(super) asked: SourceBreakpoint,
    status: Status,
    rule: Option<HitRule>,
    hits: u64,
}

impl Point {
    fn new(mut asked: SourceBreakpoint, compiler: &mut Scope<'_>, client: &Client) -> Point {
        asked.line = asked.line.saturating_add(1 - client.dialect().first_line);
        for text in [&mut asked.condition, &mut asked.hit_condition, &mut asked.log_message] {
            text.take_if(|text| text.trim().is_empty());
        }
        let condition = asked.condition.as_ref().map_or(Ok(()), |text| {
            let chunk = Chunk::new(format!("return {text}")).name("the condition");
            compiler.scope().compile(chunk).map(drop)
        });
        let (status, rule) =
            match condition.and(asked.hit_condition.as_deref().map(HitRule::parse).transpose()) {
                Ok(rule) => (Status::Pending, rule),
                Err(error) => (Status::Invalid(error.to_string()), None),
            };
        Point { id: 0, asked, status, rule, hits: 0 }
    }

    fn line(&self) -> Option<u32> {
        match self.status {
            Status::At(line) => Some(line),
            Status::Pending => Some(self.asked.line),
            Status::PastTheEnd | Status::Invalid(_) => None,
        }
    }

    /// Finds its place among the lines of its file. Says whether that is a change.
    fn place(&mut self, lines: &BTreeSet<u32>) -> bool {
        let status = lines
            .range(self.asked.line..)
            .next()
            .map_or(Status::PastTheEnd, |line| Status::At(*line));
        !matches!(self.status, Status::Invalid(_))
            && std::mem::replace(&mut self.status, status) != self.status
    }

    fn describe(&self, source: &Source, client: &Client) -> Breakpoint {
        let problem = match &self.status {
            Status::At(_) => None,
            Status::Pending => Some((BreakpointReason::Pending, "this file has not been loaded")),
            Status::PastTheEnd => {
                Some((BreakpointReason::Failed, "there is no code from this line on"))
            }
            Status::Invalid(why) => Some((BreakpointReason::Failed, &**why)),
        };
        Breakpoint {
            id: Some(self.id),
            verified: problem.is_none(),
            reason: problem.map(|it| it.0),
            message: problem.map(|it| it.1.to_owned()),
            line: Some(client.line(self.line().unwrap_or(self.asked.line))),
            source: Some(source.clone()),
            ..Breakpoint::default()
        }
    }

    fn announce(&self, source: &Source, client: &Client) {
        let (breakpoint, reason) = (self.describe(source, client), BreakpointEventReason::Changed);
        client.event("breakpoint", BreakpointEvent { breakpoint, reason });
    }
}

/// The breakpoints of one source.
pub(super) struct File {
    pub(super) origin: Origin,
    source: Source,
    real_path: Option<PathBuf>,
    points: Vec<Point>,
}

impl File {
    /// Compiles the source, so that its breakpoints have their places before the game loads it.
    pub(super) fn new(
        origin: Origin,
        text: Option<&[u8]>,
        arguments: SetBreakpointsArguments,
        client: &Client,
    ) -> Result<File> {
        let mut lua = Lua::builder().memory_limit(COMPILER_MEMORY).build()?;
        let compiler = &mut *lua.scope();
        // Reading a pipe would block.
        let on_disk = origin.path().filter(|path| path.is_file()).map(Chunk::file);
        let is_compiled =
            text.map(Chunk::new).or(on_disk).is_some_and(|it| compiler.compile(it).is_ok());
        let mut lines = BTreeSet::new();
        compiler.visit_code(|code| lines.extend(code.lines()));

        let plain = |line: u64| SourceBreakpoint {
            line: line.try_into().unwrap_or(u32::MAX),
            column: None,
            condition: None,
            hit_condition: None,
            log_message: None,
            mode: None,
        };
        let asked = arguments
            .breakpoints
            .unwrap_or_else(|| arguments.lines.into_iter().flatten().map(plain).collect());
        let mut points: Vec<_> =
            asked.into_iter().map(|it| Point::new(it, compiler, client)).collect();
        points.iter_mut().filter(|_| is_compiled).for_each(|point| _ = point.place(&lines));
        Ok(File {
            real_path: origin.path().map(real_path),
            origin,
            source: arguments.source,
            points,
        })
    }
}

#[derive(Default)]
pub(super) struct Breakpoints {
    files: Vec<File>,
    /// For the name of a chunk, the indices of its files.
    known: HashMap<Vec<u8>, Vec<usize>>,
    last_id: u64,
}

impl Breakpoints {
    /// A breakpoint that stays as it was keeps its number and its count of hits.
    pub(super) fn replace(&mut self, mut file: File, client: &Client) -> Vec<Breakpoint> {
        let index = self.files.iter().position(|former| former.origin == file.origin);
        let mut former = index.map(|index| self.files.remove(index).points).unwrap_or_default();
        for point in &mut file.points {
            let same = former
                .iter()
                .position(|it| it.asked == point.asked)
                .map(|at| former.swap_remove(at));
            self.last_id += u64::from(same.is_none());
            (point.id, point.hits) = same.map_or((self.last_id, 0), |same| (same.id, same.hits));
        }
        let described =
            file.points.iter().map(|point| point.describe(&file.source, client)).collect();
        self.files.extend((!file.points.is_empty()).then_some(file));
        self.known.clear();
        described
    }

    /// Follows a change of the current folder.
    pub(super) fn locate_anew(&mut self) {
        self.files.iter_mut().for_each(|file| file.real_path = file.origin.path().map(real_path));
        self.known.clear();
    }

    fn files_of(&mut self, name: &[u8]) -> Vec<usize> {
        let files = &self.files;
        let all = |fits: &dyn Fn(&File) -> bool| {
            (0..files.len()).filter(|at| fits(&files[*at])).collect()
        };
        if files.is_empty() || !name.starts_with(b"@") || name.len() > LONGEST_PATH {
            return all(&|file| matches!(&file.origin, Origin::Name(own) if own == name));
        }
        if self.known.len() >= MOST_KNOWN_NAMES {
            self.known.clear();
        }
        let look = || {
            let chunk = PathBuf::from(&*String::from_utf8_lossy(&name[1..]));
            let real = real_path(&chunk);
            all(&|file| {
                file.real_path.as_ref() == Some(&real)
                    || file.origin.path().is_some_and(|own| is_embedded_copy(&chunk, own))
            })
        };
        self.known.entry(name.to_vec()).or_insert_with(look).clone()
    }

    /// A file in which the client has breakpoints for this chunk.
    pub(super) fn path_of(&mut self, name: &[u8]) -> Option<&Path> {
        let index = *self.files_of(name).first()?;
        self.files[index].origin.path()
    }

    /// Places the breakpoints of a chunk that has just been compiled, and reports those that move.
    pub(super) fn loaded(&mut self, functions: &[Code<'_>], client: &Client) {
        for index in self.files_of(functions[0].chunk_name()) {
            let lines = functions.iter().flat_map(|code| code.lines()).collect();
            let File { points, source, .. } = &mut self.files[index];
            for point in points {
                if point.place(&lines) {
                    point.announce(source, client);
                }
            }
        }
    }

    /// The lines that a function needs patched. A breakpoint whose chunk was loaded before it was
    /// set, and is on no disk, is confirmed here.
    pub(super) fn lines(&mut self, code: Code<'_>, client: &Client) -> Lines {
        let mut lines = Vec::new();
        for index in self.files_of(code.chunk_name()) {
            let File { points, source, .. } = &mut self.files[index];
            for point in points {
                if point.status == Status::Pending && code.lines().contains(&point.asked.line) {
                    point.status = Status::At(point.asked.line);
                    point.announce(source, client);
                }
                lines.extend(point.line());
            }
        }
        Lines::Only(lines)
    }

    pub(super) fn at(&mut self, name: &[u8], line: u32) -> Vec<Point> {
        let files = self.files_of(name);
        let points = files.iter().flat_map(|index| &self.files[*index].points);
        points.filter(|point| point.line() == Some(line)).cloned().collect()
    }

    /// Counts a hit whose condition holds, and says whether the breakpoint acts on it.
    pub(super) fn count_hit(&mut self, id: u64) -> bool {
        let point = self.files.iter_mut().flat_map(|file| &mut file.points).find(|it| it.id == id);
        point.is_some_and(|point| {
            point.hits += 1;
            point.rule.is_none_or(|HitRule(holds, number)| holds(point.hits, number))
        })
    }
}
