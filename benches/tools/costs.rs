//! A program runs twice at once on one core, with the tool and without. So both runs meet the same noise.

use crate::{limited, padding};
use lua_safe::coverage::Coverage;
use lua_safe::engine::{Engine, ErrorSink};
use lua_safe::profiler::Profiler;
use lua_safe::{Chunk, Function, Local, Result};
use std::thread;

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

/// Keeps this thread, and those that it starts, on one core. Other systems cannot.
fn stay_on_one_core() {
    #[cfg(target_os = "linux")]
    // SAFETY: all zeros is an empty set, and the call gets its size.
    unsafe {
        let mut cores = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&cores), &cores), 0);
    }
}

fn processor_time() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

/// `program` is the path of a script, or one of three that the host takes part in.
fn time(tool: &str, program: &str, round: usize) -> Result<f64> {
    let mut lua = limited()?;
    let s = &mut *lua.scope();
    s.set_output(std::io::sink())?;
    let _profiler = (tool == "profiler").then(|| Profiler::start(s)).transpose()?;
    let _coverage = (tool == "coverage").then(|| Coverage::start(s));
    let _padding = padding(round);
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

/// The program's time with the tool over its time without, as the median of `rounds`.
pub fn measure(tool: &str, program: &str, rounds: usize) -> Result<f64> {
    stay_on_one_core();
    let ratio = |round| {
        thread::scope(|threads| {
            let runs = [tool, ""].map(|tool| threads.spawn(move || time(tool, program, round)));
            let [with, without] = runs.map(|run| run.join().expect("a run has panicked"));
            Ok(with? / without?)
        })
    };
    let mut ratios = (0..rounds).map(ratio).collect::<Result<Vec<_>>>()?;
    ratios.sort_by(f64::total_cmp);
    Ok(ratios[rounds / 2])
}
