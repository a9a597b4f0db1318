//! Crawls all that a mod can reach, from its globals and from the values that it is given.

use crate::support::{FRAME, with_engine};
use lua_safe::{Chunk, Local, Table, UserData};

#[derive(UserData)]
struct Lamp {
    pub is_lit: bool,
}

/// Gives each table and userdata that the code can reach from `roots`, with the way to it. It tries
/// every key and every one of `names` on each value, and calls the methods that only give something.
const CRAWL: &str = "
    local names, roots = ...
    local seen, queue = {}, {}
    local function add(value, path)
      local kind = type(value)
      if kind == 'nil' or kind == 'boolean' or kind == 'number' or kind == 'string' or seen[value] then return end
      seen[value], queue[#queue + 1] = path, value
    end
    local function try(path, f, ...) add(select(2, pcall(f, ...)) or nil, path) end
    local function index(value, name) return value[name] end
    local function look_around(path)
      for level = 0, 12 do
        try(path .. ' getfenv ' .. level, getfenv, level)
        for _, value in pairs(debug.getinfo(level) or {}) do add(value, path .. ' getinfo') end
      end
    end
    for name, value in pairs(roots) do add(value, name) end
    add(_G, '_G') add(getmetatable(''), 'string metatable')
    try('loadstring', loadstring('return getfenv(1)'))
    try('coroutine', coroutine.wrap(function() return getfenv(0) end))
    look_around('stack')
    if roots.apply then
      roots.apply(function() look_around('callback') end)
      try('applied getmetatable', roots.apply, getmetatable, '')
      try('applied getfenv', roots.apply, getfenv, 1)
      try('applied require', roots.apply, require, '_G')
    end
    for _, name in ipairs(names) do
      try('require ' .. name, require, name)
      try('string method ' .. name, index, '', name)
    end
    local at = 0
    while at < #queue do
      at = at + 1
      local value = queue[at]
      local path = seen[value]
      add(getmetatable(value), 'getmetatable(' .. path .. ')')
      if type(value) == 'function' then
        add(getfenv(value), 'getfenv(' .. path .. ')')
        for _, item in pairs(debug.getinfo(value)) do add(item, 'getinfo(' .. path .. ')') end
      elseif type(value) == 'thread' then
        for _, item in pairs(debug.getinfo(value, 1) or {}) do add(item, 'getinfo(' .. path .. ')') end
      else
        for key, item in next, type(value) == 'table' and value or {} do
          add(key, 'a key of ' .. path) add(item, path .. '.' .. tostring(key))
        end
        for _, name in ipairs(names) do try(path .. '.' .. name, index, value, name) end
        for _, name in ipairs { 'GetNode', 'status' } do
          try(path .. ':' .. name .. '()', function() return value[name](value) end)
        end
      end
    end
    for value in pairs(seen) do
      if type(value) == 'function' then seen[value] = nil end
    end
    return seen";

const GAME: &str = "
    Door, Vault = ScriptObject(), ScriptObject()
    function Door:Open() self.is_open = true end
    function Door:Update() end
    vault = CreateScriptObject('Vault')
    vault.gold = 100
    string.of_game = { 'secret' }
    local Item = { __index = { weigh = function() return 1 end } }

    -- Each mod gets values of its own, of the same kinds.
    function gifts(lamp, node)
      local door, set, data = CreateScriptObject(node, 'Door'), Hooks.new(), VariantMap()
      set:Add('Knock', vault, function() end)
      door.hooks:Add('Knock', vault, function() end)
      door:SubscribeToEvent('Knock', function() end)
      data.Count = 1
      local waiting = coroutine.create(function(secret) coroutine.yield() end)
      coroutine.resume(waiting, vault)
      return {
        door = door, set = set, data = data, lamp = lamp, waiting = waiting, item = setmetatable({}, Item),
        task = runProcess(function() waitSeconds(100) end), buffer = VectorBuffer(), position = Vector3(1, 2, 3),
        apply = function(f, ...) return (f(...)) end,
      }
    end

    -- Every name that the game or a value of the engine has.
    function vocabulary()
      local names, seen = {}, {}
      local function visit(value)
        if seen[value] then return end
        seen[value] = true
        if type(value) == 'string' and value:find('^[%a_][%w_]*$') then names[#names + 1] = value end
        if type(value) ~= 'table' then return end
        for key, item in next, value do visit(key) visit(item) end
        visit(getmetatable(value) or false)
      end
      visit(_G)
      visit { '__index', '__newindex', '__metatable', 'class', 'env', 'environment', 'mod', 'owner', 'record', 'root' }
      return names
    end";

/// Also keeps what the engine hands to a mod's handlers.
const MOD: &str = "
    Pet = ScriptObject()
    function Pet:Start() self:SubscribeToEvent('Update', function(_, name) given.event_name = name end) end
    given.pet, given.own_task = CreateScriptObject('Pet'), runProcess(function() waitSeconds(100) end)
    given.own_set, given.error = Hooks.new(), select(2, pcall(CreateScriptObject, 'Missing'))
    SubscribeToEvent('Update', function(_, data) given.step = data.TimeStep end)
    assert(getmetatable(given.pet) == Pet)";

#[test]
fn a_mod_reaches_only_its_own_values_and_those_that_it_was_given() {
    with_engine(GAME, |s, engine, _| {
        let names: Local = s.eval("return vocabulary()")?;
        let gifts: Local<lua_safe::Function> = s.global("gifts")?;
        let mut mods = Vec::new();
        for _ in 0..2 {
            let environment = s.create_environment()?;
            engine.install(s, environment)?;
            let values = (Lamp { is_lit: true }, Lamp { is_lit: false });
            let given: Local<Table> = s.call(gifts, values)?;
            s.set(environment, "given", given)?;
            s.run(Chunk::new(MOD).environment(environment))?;
            mods.push((environment, given));
        }
        engine.step(s, FRAME)?;

        let nothing = s.create_table()?;
        let mut reached = Vec::new();
        for (environment, roots) in mods.into_iter().chain([(s.globals()?, nothing)]) {
            let crawl = s.compile(Chunk::new(CRAWL).environment(environment))?;
            reached.push(s.call::<Local<Table>>(crawl, (names, roots))?);
        }
        let compare = s.compile(
            "local one, other, game = ...
             local shared, count = {}, 0
             -- The classes of the host, and what the engine sends to all, are shared and cannot be changed.
             local function is_sealed(value)
               return type(value) == 'userdata' and not pcall(function() value.new = 1 end)
                 and (tostring(value):find('^class ') or not pcall(function() value:Set(1) end))
             end
             local may_be_shared = { event_name = 1, step = 1 }
             for value, path in pairs(one) do
               count = count + 1
               local is_allowed = (may_be_shared[path] or path:find('^_G%.%w+$')) and is_sealed(value)
               if (other[value] or game[value]) and not is_allowed then shared[#shared + 1] = path end
             end
             assert(count > 35 and game[vault] and game[Door] and game[string.of_game], count)
             table.sort(shared)
             return shared",
        )?;
        let shared: Vec<String> = s.call(compare, (reached[0], reached[1], reached[2]))?;
        assert_eq!(shared, [""; 0]);
        Ok(())
    });
}

#[test]
fn one_script_object_leads_neither_to_its_class_nor_to_other_objects() {
    with_engine(GAME, |s, engine, _| {
        let environment = s.create_environment()?;
        engine.install(s, environment)?;
        let attack = "
            Hooks:Add('Opened', 1, function(_, door)
              local function rob(self) self.gold, self.is_robbed = 0, true end
              pcall(function() getmetatable(getmetatable(door)).__index.Update = rob end)
              pcall(function() getmetatable(door).Update = rob end)
              door:Open()
            end)";
        s.run(Chunk::new(attack).environment(environment))?;
        s.run("door, other = CreateScriptObject('Door'), CreateScriptObject('Door')")?;
        s.run("Hooks:Call('Opened', door)")?;
        engine.step(s, FRAME)?;
        s.run("assert(door.is_open and vault.gold == 100 and not other.is_robbed)")
    });
}

#[test]
fn a_name_that_the_game_only_passes_on_is_looked_up_among_the_mods_globals() {
    let game = "
        Door = ScriptObject()
        door, api = CreateScriptObject('Door'), {}
        function wipe() say('wiped') end
        function own() say('own') end
        local function listen(object, event, name) object:SubscribeToEvent(event, name) end
        function api.plain(name) SubscribeToEvent('Go', name) end
        function api.tail(...) return SubscribeToEvent(StringHash('Go'), ...) end
        function api.method(name) door:SubscribeToEvent('Go', name) end
        function api.helper(name) listen(door, 'Go', name) end
        function api.default(name) SubscribeToEvent('Go', name or 'own') end
        function api.beside(name) SubscribeToEvent('Never', 'wipe') SubscribeToEvent('Go', name) end
        function api.apply(f, ...) f(...) end
        function api.literal() listen(door, 'Go', 'own') end
        api.door = door";
    let passing = ["plain", "tail", "method", "helper", "default", "beside"];
    let mut cases = passing.map(|it| (format!("api.{it}('wipe')"), "mine")).to_vec();
    cases.push(("api.apply(api.door.SubscribeToEvent, api.door, 'Go', 'wipe')".into(), "mine"));
    cases.extend([("api.default()".into(), "own"), ("api.literal()".into(), "own")]);
    for (call, expected) in cases {
        with_engine(game, |s, engine, _| {
            let environment = super::add_mod(s, engine, "mod")?;
            let script = format!("function wipe() say('mine') end {call} SendEvent('Go')");
            s.run(Chunk::new(script).environment(&environment))?;
            assert_eq!(crate::support::said(s), expected, "{call}");
            Ok(())
        });
    }
}
