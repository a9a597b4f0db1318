//! `bench-tools profiler|coverage PROGRAM` prints a program's time with the tool over its time without.
//! `bench-tools shares` prints by how many points the profiler is off, and for which program.

mod shares;

use lua_safe::coverage::Coverage;
use lua_safe::engine::{Engine, ErrorSink};
use lua_safe::profiler::Profiler;
use lua_safe::{Budget, Chunk, Function, Local, Lua, Result};
use std::time::Duration;

const CALLBACKS: &str = "local add, sum = add, 0 for i = 1, 1e7 do sum = add(sum, i) end";
const UPDATE: &str = "local x = 0 return function(dt) for i = 1, 20 do x = x + dt * i end end";
const FRAMES: &str = "
    Mover = ScriptObject()
    function Mover:Start() self.at, self.speed = Vector3(0, 0, 0), Vector3(1, 2, 3) end
    function Mover:Update(dt) self.at = self.at + self.speed * dt end
    for i = 1, 1000 do CreateScriptObject('Mover') end
    for i = 1, 100 do
      Hooks:Add('Update', i, function(_, dt) clock = math.sin(dt) end)
      runProcess(function() while true do waitFrames(1) end end)
    end";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["shares"] => shares::measure(),
        [tool @ ("profiler" | "coverage"), program] => {
            let mut best = [f64::INFINITY; 2];
            for _ in 0..if tool == "profiler" { 7 } else { 1 } {
                best = [best[0].min(time(tool, program)?), best[1].min(time("", program)?)];
            }
            println!("{}", best[0] / best[1]);
            Ok(())
        }
        _ => Err(format!("no measurement is named {arguments:?}").into()),
    }
}

fn limited() -> Result<Lua> {
    Lua::builder().memory_limit(1 << 30).budget(Budget::Time(Duration::from_secs(3600))).build()
}

fn processor_time() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

/// `program` is the path of a script, or one of three that the host takes part in.
fn time(tool: &str, program: &str) -> Result<f64> {
    let mut lua = limited()?;
    let s = &mut *lua.scope();
    s.set_output(std::io::sink())?;
    let _profiler = (tool == "profiler").then(|| Profiler::start(s)).transpose()?;
    let _coverage = (tool == "coverage").then(|| Coverage::start(s));
    let start = processor_time();
    match program {
        "callbacks" => {
            s.register("add", |a: f64, b: f64| a + b)?;
            s.run(CALLBACKS)?;
        }
        "host_calls" => {
            let update: Local<Function> = s.eval(UPDATE)?;
            (0..1_000_000).try_for_each(|_| s.call(update, 0.5))?;
        }
        "frames" => {
            let engine = Engine::new(s, ErrorSink::default())?;
            s.run(FRAMES)?;
            (0..600).try_for_each(|_| engine.step(s, 1.0 / 60.0))?;
        }
        path => s.run(Chunk::file(path))?,
    }
    Ok(processor_time() - start)
}
