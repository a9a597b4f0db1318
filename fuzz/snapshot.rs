//! Any snapshot is refused without a change, or gives a game that runs within the limits.
#![no_main]

mod envelope;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/core/persist/host.rs"]
mod host;

use envelope::{input_of, snapshot_of};
use host::{GAMES, Host};
use lua_safe::{Budget, Chunk, Lua, Result};
use std::cell::Cell;
use std::path::Path;

const CAP: usize = 1_000_000;

/// Bodies of coroutines. A seed has one of them and nothing else, so that each mutation counts.
const WAITS: &[&str] = &[
    "local t={} for i=1,9,2 do t[i]=y(i) end",
    "for k,v in next,{1,a=2,[{}]=3} do y(k,v) end",
    "for a,b in y,1,2 do local f=function() return a end y(f) end",
    "local t={1,y(),y()} return {y(),y(t)}",
    "return (function(a,...) return y(...),... end)(1,2,3)",
    "p(function() p(y) error(y()) end) y()",
    "x(function() y() y{}.z() end,y) y()",
    "local m=s({},{__index=y,__newindex=y,__concat=y}) m.a=m.b m[1]='a'..m..m..1",
    "local m={__lt=y,__eq=y,__call=y} local a,b=s({},m),s({},m) if a<=b and a==b then a() end",
    "local n=0 y(function() n=n+1 end)() y(n) y(n)",
    "local f=w(function() w(function() z'a' z'b' end)() y() end) f() f()",
    "local f=g('a b c','%a') y(f()) y(f()) y(f())",
    "y(r'slow') y(r'slow')",
    "local n=0 while true do n=n+#{n,p(type,n)} end",
    "local b=o() local i,a=b.points[1],b.at y() y() i.x=a.x",
    "local u=e(true) local t=s({[u]=u},{__mode='k'}) y() y() t={} t=t.a.b",
];

const SMALL: &str = "local steps, threads, body = ...
    local G, pairs, type = _G, pairs, type
    local f = loadstring('local y,p,x,s,w,z,g,r,o,e,next,type,error=... return function() ' .. body .. ' end')
    threads[1] = coroutine.create(f(coroutine.yield, pcall, xpcall, setmetatable, coroutine.wrap, wait,
      string.gmatch, require, bag, newproxy, next, type, error))
    for name, module in pairs(package.loaded) do
      if module ~= G and name ~= 'package' then for key in pairs(module) do module[key] = nil end end
    end
    local package = package
    for key in pairs(package.loaded) do package.loaded[key] = nil end
    for key in pairs(G) do G[key] = nil end";

fn write_seeds(folder: &Path) -> Result<()> {
    let mut hosts = Vec::new();
    for game in GAMES {
        let mut host = Host::new(Lua::builder())?;
        host.start(game)?;
        hosts.push(host);
    }
    for body in WAITS {
        let mut host = Host::new(Lua::builder())?;
        let mut s = host.lua.scope();
        let owner = s.create_owner(&host.weather)?;
        s.close_owner(owner)?;
        let set_up = s.compile(Chunk::new(SMALL))?;
        s.run_function(set_up, (&host.steps, &host.threads, *body))?;
        drop(s);
        hosts.push(host);
    }
    for (number, mut host) in hosts.into_iter().enumerate() {
        for round in 1..=3 {
            host.step(round);
            let input = input_of(&host.lua.scope().write_snapshot(b"")?);
            std::fs::write(folder.join(format!("seed-{number}-{round}")), input).unwrap();
        }
    }
    Ok(())
}

thread_local! {
    /// A host that has only refused, and so is as good as new.
    static UNCHANGED: Cell<Option<Host>> = const { Cell::new(None) };
}

fn new_host() -> Result<Host> {
    let mut host = Host::new(Lua::builder().memory_limit(CAP).budget(Budget::Work(30_000)))?;
    host.lua.scope().set_global("before", true)?;
    Ok(host)
}

fn run(snapshot: &[u8]) -> Result<()> {
    let mut host = UNCHANGED.take().map_or_else(new_host, Ok)?;
    if host.lua.scope().read_snapshot(snapshot).is_err() {
        host.lua.scope().run("assert(before and ('a'):rep(2) == 'aa')")?;
        UNCHANGED.set(Some(host));
        return Ok(());
    }
    (4..=6).for_each(|round| drop(host.step(round)));
    let mut s = host.lua.scope();
    drop((s.collect_garbage(), s.checksum(), s.write_snapshot(b"")));
    Ok(())
}

libfuzzer_sys::fuzz_target!(
    init: if let Some(folder) = std::env::var_os("SNAPSHOT_SEEDS") {
        write_seeds(folder.as_ref()).unwrap();
    },
    |input: &[u8]| snapshot_of(input).iter().for_each(|snapshot| run(snapshot).unwrap())
);
