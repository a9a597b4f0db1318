//! Each operation in the fastest way that mlua's safe API has: kept handles and keys, raw access,
//! and no memory limit or hook, since a limit makes mlua protect every allocating call.

mod runtime;

use bench_protocol::{Clock, SCRIPT};
use mlua::{BorrowedStr, Error, Function, Lua, Result, Table};
use mlua::{UserData, UserDataFields, UserDataMethods, UserDataRef};
use std::hint::black_box;
use std::process::ExitCode;

fn main() -> ExitCode {
    if let Some(path) = std::env::args().next_back().filter(|path| path.ends_with(".lua")) {
        return run_script(&path).map_or_else(failure, |()| ExitCode::SUCCESS);
    }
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

fn run_script(path: &str) -> Result<()> {
    runtime::new_state()?.load(std::fs::read(path)?).set_name(format!("@{path}")).exec()
}

fn failure(error: Error) -> ExitCode {
    eprintln!("{error}");
    ExitCode::FAILURE
}

fn open() -> Result<Lua> {
    let lua = runtime::new_state()?;
    lua.load(SCRIPT).set_name("@operations.lua").exec()?;
    Ok(lua)
}

fn call_host(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    lua.globals().set("add", Function::wrap_raw(|a: f64, b: f64| a + b))?;
    let run: Function = lua.globals().get("call_host")?;
    clock.time(|| run.call(count))
}

fn call_closure(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    let padding = black_box(1.0);
    // Copying a short string is quicker than mlua's `BorrowedStr`, which takes a reference slot.
    let measure = Function::wrap_raw(move |text: String| text.len() as f64 + padding);
    lua.globals().set("measure", measure)?;
    let run: Function = lua.globals().get("call_closure")?;
    clock.time(|| run.call(count))
}

fn call_script(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    let add: Function = lua.globals().get("script_add")?;
    clock.time(|| (1..=count).try_fold(0.0, |sum, i| add.call((sum, f64::from(i)))))
}

fn count_up(lua: &Lua, table: &Table, key: &str, count: u32, clock: &mut Clock) -> Result<f64> {
    let key = lua.create_string(key)?;
    clock.time(|| {
        (0..count).try_for_each(|_| table.raw_set(&key, table.raw_get::<f64>(&key)? + 1.0))
    })?;
    table.get(key)
}

fn global(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    count_up(&lua, &lua.globals(), "counter", count, clock)
}

fn field(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    count_up(&lua, &lua.globals().get("player")?, "score", count, clock)
}

fn vec_to_table(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    let numbers = bench_protocol::numbers();
    clock.time(|| {
        (0..count).try_fold(0.0, |sum, i| {
            let table = lua.create_sequence_from(numbers.iter().copied())?;
            Ok(sum + table.raw_get::<f64>(i % 1000 + 1)?)
        })
    })
}

fn table_to_vec(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    let table: Table = lua.globals().get("numbers")?;
    clock.time(|| {
        (0..count as usize).try_fold(0.0, |sum, i| {
            let mut numbers = Vec::with_capacity(table.raw_len());
            table.for_each_value(|number: f64| {
                numbers.push(number);
                Ok(())
            })?;
            Ok(sum + black_box(numbers)[i % 1000])
        })
    })
}

fn new_table(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    let (x, y, z) = (lua.create_string("x")?, lua.create_string("y")?, lua.create_string("z")?);
    let make = |i: u32| lua.create_table_from([(&x, f64::from(i)), (&y, 2.0), (&z, 3.0)]);
    let last = clock.time(|| {
        for i in 1..count {
            make(i)?;
        }
        make(count)
    })?;
    Ok(last.get::<f64>("x")? + last.get::<f64>("y")? + last.get::<f64>("z")?)
}

/// It has no fields, so that mlua's `__index` is a plain table.
struct Target {
    hp: f64,
}

impl UserData for Target {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("damage", |_, target, amount: f64| {
            target.hp -= amount;
            Ok(())
        });
    }
}

fn method(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    let target = lua.create_userdata(Target { hp: 0.0 })?;
    let run: Function = lua.globals().get("method")?;
    clock.time(|| run.call::<()>((count, &target)))?;
    Ok(target.borrow::<Target>()?.hp)
}

struct Npc {
    hp: f64,
}

impl UserData for Npc {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("hp", |_, npc| Ok(npc.hp));
        fields.add_field_method_set("hp", |_, npc, hp| {
            npc.hp = hp;
            Ok(())
        });
    }
}

fn property(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    let npc = lua.create_userdata(Npc { hp: 0.0 })?;
    let run: Function = lua.globals().get("property")?;
    clock.time(|| run.call::<()>((count, &npc)))?;
    Ok(npc.borrow::<Npc>()?.hp)
}

struct Vec2 {
    x: f64,
    y: f64,
}

fn construct(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    lua.globals()
        .set("Vec2", lua.create_function(|lua, (x, y)| lua.create_any_userdata(Vec2 { x, y }))?)?;
    let run: Function = lua.globals().get("construct")?;
    let last: UserDataRef<Vec2> = clock.time(|| run.call(count))?;
    Ok(last.x + last.y)
}

fn resume(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    let echo = lua.create_thread(lua.globals().get("echo")?)?;
    clock.time(|| (1..=count).try_fold(0.0, |sum, i| Ok(sum + echo.resume::<f64>(f64::from(i))?)))
}

fn host_error(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    let fail = lua.create_function(|_, ()| Err::<(), _>(Error::runtime("no such item")))?;
    lua.globals().set("fail", fail)?;
    let run: Function = lua.globals().get("host_error")?;
    clock.time(|| run.call(count))
}

fn new_state(count: u32, clock: &mut Clock) -> Result<f64> {
    clock.time(|| {
        (0..count).try_fold(0.0, |sum, _| {
            let lua = Lua::new();
            let version: BorrowedStr = lua.globals().raw_get("_VERSION")?;
            // Luau's is longer than the others'.
            Ok(sum + version.len().min("Lua 5.1".len()) as f64)
        })
    })
}

fn frame(count: u32, clock: &mut Clock) -> Result<f64> {
    let lua = open()?;
    let globals = lua.globals();
    let update: Function = globals.get("update")?;
    let (x, y) = (lua.create_string("BoxX")?, lua.create_string("BoxY")?);
    clock.time(|| {
        (0..count).try_fold(0.0, |sum, _| {
            update.call::<()>(1.0 / 64.0)?;
            Ok(sum + globals.raw_get::<f64>(&x)? + globals.raw_get::<f64>(&y)?)
        })
    })
}
