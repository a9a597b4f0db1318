//! What the sweep runs. Each workload checks its own results, and holds `token` in its closures.

use lua_safe::convert::{Coerced, Serde};
use lua_safe::engine::{Embedded, Engine, ErrorSink};
use lua_safe::limits::Reservation;
use lua_safe::{
    Chunk, Error, FromLua, Function, Local, Owned, Result, Resumed, Scope, Suspend, Table, ToLua,
    UserData, Value, Variadic, Yield,
};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

const SCRIPT: &str = "
    local words = {}
    for word in ('the quick brown fox'):gmatch('%a+') do words[#words + 1] = word:upper() .. #words end
    table.sort(words)
    local function rethrow(ok, ...) if not ok then error(..., 0) end return ... end
    local co = coroutine.wrap(function(...) return rethrow(pcall(pause, ...)) end)
    co(unpack(words))
    local proxy = newproxy(true)
    getmetatable(proxy).__gc = function() local _ = { words } end
    local _, message = pcall(fail, 'typed')
    if not message:find('typed') then error(message, 0) end
    return (table.concat(words, ' '):gsub('%d', echo)), co('back'), ('%5.1f'):format(require('numbers')[2])";

pub fn binding(s: &mut Scope, token: &Arc<()>) -> Result<()> {
    let held = Arc::clone(token);
    s.register("echo", move |text: &str| text.repeat(Arc::strong_count(&held).min(1)))?;
    s.register("fail", |text: String| Err::<(), _>(Error::host(text)))?;
    let held = Arc::clone(token);
    s.register("pause", move |words: Variadic<String>| {
        let held = Arc::clone(&held);
        Yield(words).then(move |text: String| text.repeat(Arc::strong_count(&held).min(1)))
    })?;
    s.register("game.wait", || Suspend("waiting"))?;
    s.preload("numbers", || [1.0, 2.0])?;
    let results: (String, &str, &str) = s.eval(Chunk::new(SCRIPT).name("sweep.lua"))?;
    assert_eq!(results, ("BROWN2 FOX3 QUICK1 THE0".to_owned(), "back", "  2.0"));

    let data = BTreeMap::from([("a".to_owned(), vec!["x".to_owned()]), ("b".to_owned(), vec![])]);
    let globals = s.globals()?;
    s.set_path(globals, "deep.er.data", &data)?;
    assert_eq!(s.get_path::<BTreeMap<String, Vec<String>>>(globals, "deep.er.data")?, data);
    let kept: Vec<Owned<Table>> = s.eval("local t = {} for i = 1, 20 do t[i] = {} end return t")?;
    s.set_metatable(&kept[0], &kept[1])?;
    s.append(&kept[0], 1.5)?;
    assert_eq!(s.get::<Coerced<String>>(&kept[0], 1)?.0, "1.5");
    assert_eq!(
        s.call_global::<Variadic<u32>>("select", (1, (0..100).collect::<Variadic<_>>()))?.len(),
        100
    );

    let thrown = s
        .run("error(setmetatable({}, { __tostring = function() return 'thrown' .. 1 end }))")
        .unwrap_err();
    if !matches!(thrown.thrown(), Some(Value::Table(_))) {
        return Err(thrown);
    }

    let body: Local<Function> =
        s.eval("return function() return coroutine.wrap(function() return game.wait() end)() end")?;
    let thread = s.create_thread(body)?;
    assert_eq!(s.resume(thread, ())?, Resumed::Suspended("waiting"));
    assert_eq!(s.resume(thread, "woken")?, Resumed::Returned("woken"));

    let captured =
        s.create_function_with((thread, "text"), |s: &mut Scope| s.captured::<String>(1))?;
    assert_eq!(s.call::<String>(captured, ())?, "text");
    Reservation::default().resize(s, 1000)?;
    s.lend(&mut 1, |s| s.escape(|s| s.create_table()).map(drop))?;

    let mut stack = s.stack();
    stack.push_table()?;
    stack.push("left")?;
    stack.push(1)?;
    stack.concat(2)?;
    stack.set_field(1, "key")?;
    stack.set_len(60)?;
    drop(stack);
    s.collect_garbage()
}

#[derive(Clone, Copy, UserData)]
struct Point {
    x: f64,
}

#[derive(UserData)]
#[lua(extensible)]
struct Npc {
    name: String,
    at: Point,
    #[lua(skip)]
    _token: Option<Arc<()>>,
}

#[lua_safe::methods]
impl Npc {
    fn new(name: String) -> Npc {
        Npc { name, at: Point { x: 0.0 }, _token: None }
    }

    fn greet(&self, other: &mut Npc) -> String {
        other.name.push('!');
        format!("{} greets {}", self.name, other.name)
    }
}

#[derive(Clone, Debug, PartialEq, ToLua, FromLua)]
struct Loot {
    name: String,
    counts: Vec<u32>,
}

pub fn objects(s: &mut Scope, token: &Arc<()>) -> Result<()> {
    let npc = |name: &str| Npc { _token: Some(Arc::clone(token)), ..Npc::new(name.to_owned()) };
    s.register_class::<Npc>()?;
    s.set_global("owned", npc("Ann"))?;
    s.set_global("shared", Arc::new(Mutex::new(npc("Bo"))))?;
    let script = "local made, kept = Npc('Cy'), Npc:new('Di')
        owned.at.x, shared.friend, made.name = 2, { made }, 'Cyril'
        kept:delete()
        return owned:greet(shared) .. shared.friend[1].name .. owned.at:clone().x";
    assert_eq!(s.eval::<&str>(script)?, "Ann greets Bo!Cyril2");

    let loot = Loot { name: "rope".to_owned(), counts: vec![1, 2] };
    let table = s.create(loot.clone())?;
    assert_eq!(s.read::<Loot>(table)?, loot);
    let level = BTreeMap::from([("cave".to_owned(), (1, vec!["bat".to_owned()]))]);
    let table = s.create(Serde(level.clone()))?;
    assert_eq!(s.read::<Serde<BTreeMap<String, (i32, Vec<String>)>>>(table)?.0, level);

    let env = s.create_environment()?;
    let script = "package.preload.m = function() return 7 end return require('m') + getfenv(1).math.floor(1.5)";
    assert_eq!(s.eval::<i32>(Chunk::new(script).environment(env))?, 8);
    s.collect_garbage()
}

const GAME: &str = "
    log = {}
    local function note(text) log[#log + 1] = text end
    Door = ScriptObject()
    function Door:Start() self:SubscribeToEvent('Knock', 'Door:Knocked') end
    function Door:Update() signal('frame', require 'words') end
    function Door:Knocked(_, data) note(data['At']:GetVector2().x .. data['Bytes']:GetBuffer():ReadByte()) end
    CreateScriptObject('Door')
    Hooks:Add('PostUpdate', log, function() note('hook') end)
    runProcess(function()
      note(select(2, waitSignal('frame', 5)))
      waitFrames(1)
      local data = VariantMap()
      data['At'], data['Bytes'] = Vector2(1, 2) * 3, { 4 }
      SendEvent('Knock', data)
    end)";

pub fn engine(s: &mut Scope, token: &Arc<()>) -> Result<()> {
    let (reported, held) = (Arc::new(Mutex::new(None)), Arc::clone(token));
    let first = Arc::clone(&reported);
    let engine = Engine::new(
        s,
        ErrorSink::new(move |failure| {
            let _held = &held;
            first.lock().unwrap().get_or_insert(failure.error().clone());
        }),
    )?;
    engine.resources().add(Embedded::new().file("words.lua", b"return 'word'")?);
    s.run(GAME)?;
    (0..2).try_for_each(|_| engine.step(s, 1.0 / 60.0))?;
    engine.shut_down(s)?;
    // A handler's failure goes to the sink, and the frame goes on.
    reported.lock().unwrap().take().map_or(Ok(()), Err)?;
    assert_eq!(s.global::<Vec<String>>("log")?, ["word", "hook", "34", "hook"]);
    Ok(())
}
