//! Each operation as the manual teaches it, in the sandbox, with a memory cap and a time budget.

use bench_protocol::{Clock, SCRIPT};
use lua_safe::{
    Budget, Chunk, Error, Function, Local, Lua, Owned, Result, Resumed, Scope, Table, UserData,
};
use std::hint::black_box;
use std::process::ExitCode;
use std::time::Duration;

fn main() -> ExitCode {
    bench_protocol::main(&[
        ("call_host", call_host),
        ("call_closure", call_closure),
        ("call_script", call_script),
        ("global", global),
        ("field", field),
        ("vec_to_table", vec_to_table),
        ("table_to_vec", table_to_vec),
        ("new_table", new_table),
        ("method", method),
        ("property", property),
        ("construct", construct),
        ("resume", resume),
        ("host_error", host_error),
        ("new_state", new_state),
        ("frame", frame),
    ])
}

fn limited() -> Result<Lua> {
    Lua::builder().memory_limit(256 << 20).budget(Budget::Time(Duration::from_secs(600))).build()
}

fn open() -> Result<Lua> {
    let mut lua = limited()?;
    lua.scope().run(Chunk::new(SCRIPT).name("operations.lua"))?;
    Ok(lua)
}

fn call_host(count: u32, clock: &mut Clock) -> Result<f64> {
    let mut lua = open()?;
    let mut s = lua.scope();
    s.register("add", |a: f64, b: f64| a + b)?;
    clock.time(|| s.call_global("call_host", count))
}

fn call_closure(count: u32, clock: &mut Clock) -> Result<f64> {
    let mut lua = open()?;
    let mut s = lua.scope();
    let padding = black_box(1.0);
    s.register("measure", move |text: &str| text.len() as f64 + padding)?;
    clock.time(|| s.call_global("call_closure", count))
}

fn call_script(count: u32, clock: &mut Clock) -> Result<f64> {
    let mut lua = open()?;
    let mut s = lua.scope();
    let add: Owned<Function> = s.global("script_add")?;
    clock.time(|| {
        let mut sum = 0.0;
        for i in 0..count {
            sum = s.call(&add, (sum, i + 1))?;
        }
        Ok(sum)
    })
}

// In the next two, `black_box` makes each round look its key up, as it would in a game's frame.

fn global(count: u32, clock: &mut Clock) -> Result<f64> {
    fn count_up(s: &mut Scope, count: u32) -> Result<()> {
        for _ in 0..count {
            black_box(());
            let counter: f64 = s.global("counter")?;
            s.set_global("counter", counter + 1.0)?;
        }
        Ok(())
    }
    let mut lua = open()?;
    let mut s = lua.scope();
    clock.time(|| count_up(&mut s, count))?;
    s.global("counter")
}

fn field(count: u32, clock: &mut Clock) -> Result<f64> {
    fn count_up(s: &mut Scope, player: Local<Table>, count: u32) -> Result<()> {
        for _ in 0..count {
            black_box(());
            let score: f64 = s.get(player, "score")?;
            s.set(player, "score", score + 1.0)?;
        }
        Ok(())
    }
    let mut lua = open()?;
    let mut s = lua.scope();
    let player: Local<Table> = s.global("player")?;
    clock.time(|| count_up(&mut s, player, count))?;
    s.get(player, "score")
}

fn vec_to_table(count: u32, clock: &mut Clock) -> Result<f64> {
    let mut lua = open()?;
    let numbers = bench_protocol::numbers();
    clock.time(|| {
        (0..count).try_fold(0.0, |sum, i| {
            let mut s = lua.scope();
            let table = s.create(&numbers)?;
            Ok(sum + s.get::<f64>(table, i % 1000 + 1)?)
        })
    })
}

fn table_to_vec(count: u32, clock: &mut Clock) -> Result<f64> {
    let mut lua = open()?;
    let mut s = lua.scope();
    let table: Local<Table> = s.global("numbers")?;
    clock.time(|| {
        (0..count as usize).try_fold(0.0, |sum, i| {
            let numbers: Vec<f64> = s.read(table)?;
            Ok(sum + black_box(numbers)[i % 1000])
        })
    })
}

fn new_table(count: u32, clock: &mut Clock) -> Result<f64> {
    let mut lua = open()?;
    let mut s = lua.scope();
    clock.time(|| {
        let mut sum = 0.0;
        for i in 1..=count {
            let mut s = s.scope();
            let table = s.create_table_with_capacity(0, 3)?;
            s.set(table, "x", i)?;
            s.set(table, "y", 2.0)?;
            s.set(table, "z", 3.0)?;
            if i == count {
                sum = s.get::<f64>(table, "x")?
                    + s.get::<f64>(table, "y")?
                    + s.get::<f64>(table, "z")?;
            }
        }
        Ok(sum)
    })
}

#[derive(UserData)]
struct Npc {
    hp: f64,
}

#[lua_safe::methods]
impl Npc {
    fn damage(&mut self, amount: f64) {
        self.hp -= amount;
    }
}

/// Has the script's function `row` work on an object, and gives the `hp` that this leaves.
fn on_npc(row: &str, count: u32, clock: &mut Clock) -> Result<f64> {
    let mut lua = open()?;
    let mut s = lua.scope();
    let npc = s.create(Npc { hp: 0.0 })?;
    clock.time(|| s.run_global(row, (count, npc)))?;
    s.get(npc, "hp")
}

fn method(count: u32, clock: &mut Clock) -> Result<f64> {
    on_npc("method", count, clock)
}

fn property(count: u32, clock: &mut Clock) -> Result<f64> {
    on_npc("property", count, clock)
}

#[derive(Clone, UserData)]
struct Vec2 {
    x: f64,
    y: f64,
}

#[lua_safe::methods]
impl Vec2 {
    fn new(x: f64, y: f64) -> Vec2 {
        Vec2 { x, y }
    }
}

fn construct(count: u32, clock: &mut Clock) -> Result<f64> {
    let mut lua = open()?;
    let mut s = lua.scope();
    s.register_class::<Vec2>()?;
    let last: Vec2 = clock.time(|| s.call_global("construct", count))?;
    Ok(last.x + last.y)
}

fn resume(count: u32, clock: &mut Clock) -> Result<f64> {
    let mut lua = open()?;
    let mut s = lua.scope();
    let body: Local<Function> = s.global("echo")?;
    let echo = s.create_thread(body)?;
    clock.time(|| {
        let mut sum = 0.0;
        for i in 0..count {
            match s.resume::<f64>(echo, i + 1)? {
                Resumed::Yielded(value) => sum += value,
                _ => return Err("echo has ended".into()),
            }
        }
        Ok(sum)
    })
}

fn host_error(count: u32, clock: &mut Clock) -> Result<f64> {
    let mut lua = open()?;
    let mut s = lua.scope();
    s.register("fail", || Err::<(), _>(Error::host("no such item")))?;
    clock.time(|| s.call_global("host_error", count))
}

fn new_state(count: u32, clock: &mut Clock) -> Result<f64> {
    clock.time(|| {
        (0..count).try_fold(0.0, |sum, _| {
            Ok(sum + limited()?.scope().global::<&str>("_VERSION")?.len() as f64)
        })
    })
}

fn frame(count: u32, clock: &mut Clock) -> Result<f64> {
    let mut lua = open()?;
    let update: Owned<Function> = lua.scope().global("update")?;
    clock.time(|| {
        (0..count).try_fold(0.0, |sum, _| {
            let mut s = lua.scope();
            s.run_function(&update, 1.0 / 64.0)?;
            Ok(sum + s.global::<f64>("BoxX")? + s.global::<f64>("BoxY")?)
        })
    })
}
