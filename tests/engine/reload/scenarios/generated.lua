-- Generated games are edited and reloaded, and compared with a fresh start of the new text: once with nothing played,
-- and once with play, and now and then a snapshot as bytes, in between.

local ROUNDS, EDITS = ROUNDS or 8, 5
local FILES = { "main", "a", "b", "c" }

local PRELUDE = [[
  function class(base)
    local made = { methods = {}, children = {} }
    for name, method in pairs(base and base.methods or {}) do made.methods[name] = method end
    if base then base.children[made] = true end
    return setmetatable(made, { __newindex = function(_, name, method)
      made.methods[name] = method
      for child in pairs(made.children) do child.methods[name] = method end
    end })
  end
  function wrap(t, key, n) local old = t[key] t[key] = function() return (old and old() or 0) * 2 + n end end
  g1, g2, g3 = nil, nil, nil
  G = { data = { v1 = false, v2 = false, v3 = false },
    fns = {}, list = {}, set = {}, classes = {}, objects = {}, count = 0 }
  function count() G.count = G.count + 1 end
]]

--- In these, $1 and $2 are the numbers of slots, #1 and #2 are values, and @ is a number of the statement's own.
local STATEMENTS = {
  "G.data.v$1 = #1",
  "g$1 = #1",
  "g$1 = (g$2 or 0) + #1",
  "G.data.v$1 = (G.data.v$2 or 0) + #G.list",
  "G.data.t$1 = { x = #1, inner = { y = #2, #1, #2 } }",
  "if G.data.t$1 then G.data.t$1.x = #1 end",
  "G.data.t$1 = G.data.t$1 or { x = #1 }",
  "G.data.t$1 = G.data.t$2",
  "G.data.v$1 = nil",
  "local l@ = #1 function G.fns.f$1() return l@ + #2 end",
  "local l@ = { n = #1 } G.fns.f$1 = function() return l@.n end G.data.t$2 = l@",
  "wrap(G.fns, 'f$1', #1)",
  "do local old = G.fns.f$1 function G.fns.f$1() return (old and old() or 0) + #1 end end",
  "G.data.v$1 = G.fns.f$2 and G.fns.f$2()",
  "table.insert(G.list, { id = @, n = #1, f = function() return #2 end })",
  "G.list[#G.list + 1] = { id = @, n = #1 }",
  "table.insert(G.list, 1, { id = @, n = #1 })",
  "G.set[{ id = @ }] = { w = #1 }",
  "for i = 1, $1 do count() end",
  "do local sum = 0 for _, item in ipairs(G.list) do sum = sum + item.n end G.data.v$1 = sum end",
  "G.classes.c$1 = class(G.classes.c$2)",
  "if G.classes.c$1 then G.classes.c$1.m$2 = function() return #1 end end",
  "Hooks:Add('Ask', 'h$1', function() say(#1) end)",
  "Hooks:Remove('Ask', 'h$1')",
  "SubscribeToEvent('E$1', function() say(#1) end)",
  "K@ = ScriptObject() function K@:Start() self.hp = #1 count() end\nG.objects.o$1 = CreateScriptObject('K@')",
  "K@ = ScriptObject() function K@:Start() count() end for _, n in ipairs { #1, 0, #2 } do\n"
    .. "G.objects['l@_' .. n] = CreateScriptObject('K@') G.objects['l@_' .. n].n = n end",
  "G.data.e$1 = G.data.e$1 or {} G.data.e$1['k' .. @] = function() return #1 end",
  "if G.objects.o$1 then G.objects.o$1.speed = #1 end",
  "G.data.m$1 = VariantMap { a = #1, b = #2 }",
  "if G.data.m$1 then G.data.m$1.a = #1 end",
  "G.data.p$1 = Vector3(#1, #2, 0) * 2",
  "G.data.v$1 = math.random(1000)",
  "require '%'",
}

--- Gives each path of the game with its value, a line for each. Shared tables are shown by their first path.
local DUMP = [[
  local lines, paths = {}, {}
  local function show(path, value)
    local kind = type(value)
    if kind == 'function' then
      value = value()
    elseif kind == 'userdata' and path:find('%.m%d$') then
      value = tostring(value.a:Get()) .. ',' .. tostring(value.b:Get())
    elseif kind == 'table' and paths[value] then
      value = paths[value]
    elseif kind == 'table' then
      local keys, by_name = {}, {}
      paths[value] = path
      for key, item in pairs(value) do
        local name = type(key) ~= 'table' and tostring(key) or rawget(key, 'id') and 'id' .. key.id
        if value == G.list and BY_ID then name = 'id' .. item.id end
        if name and name ~= 'hooks' then keys[#keys + 1], by_name[name] = name, item end
      end
      table.sort(keys)
      for _, name in ipairs(keys) do show(path .. '.' .. name, by_name[name]) end
      value = 'table'
    end
    lines[#lines + 1] = path .. '=' .. tostring(value)
  end
  show('G', G)
  log = {}
  Hooks:Call('Ask')
  for i = 1, 3 do show('g' .. i, _G['g' .. i]) SendEvent('E' .. i) end
  show('said', table.concat(log, ','))
  return table.concat(lines, '\n')
]]

local serial = 0

local function new_statement(file)
  serial = serial + 1
  local text, slots = STATEMENTS[math.random(#STATEMENTS)], { math.random(3), math.random(3) }
  -- A file requires only later ones, so there is no circle.
  local later = FILES[math.random(file, #FILES) + 1]
  if text:find("'%'", 1, true) and not later then return new_statement(file) end
  text = text:gsub("%$(%d)", function(n) return slots[tonumber(n)] end):gsub("@", serial):gsub("%%", later or "")
  return { text = text, math.random(99), math.random(99) }
end

local function texts_of(program)
  local texts = {}
  for file, name in ipairs(FILES) do
    local lines = { file == 1 and PRELUDE or "-- " .. name }
    for at, statement in ipairs(program[file]) do
      lines[at + 1] = statement.text:gsub("#(%d)", function(n) return statement[tonumber(n)] end) .. ";"
    end
    texts[name] = table.concat(lines, "\n") .. (file == 1 and "\nrequire 'b'" or "")
  end
  return texts
end

local function new_program()
  local program = {}
  for file = 1, #FILES do
    program[file] = {}
    for at = 1, math.random(4, 12) do program[file][at] = new_statement(file) end
  end
  table.insert(program[1], math.random(4), { text = "require 'a'" })
  return program
end

local function edit(program)
  local file = math.random(#FILES)
  local list, kind = program[file], math.random(6)
  local at = math.random(#list + 1)
  if kind == 1 or at > #list then
    table.insert(list, at, new_statement(file))
  elseif kind == 2 then
    table.remove(list, at)
  elseif kind == 3 then
    local moved = table.remove(list, at)
    table.insert(list, math.random(#list + 1), moved)
  else
    list[at][math.random(2)] = math.random(100, 199)
  end
end

local function values_of(dump)
  local values = {}
  for path, value in dump:gmatch("([^=\n]+)=([^\n]*)") do values[path] = value end
  return values
end

local function fresh_dump(texts, before)
  local game = start(texts, before)
  local dump = game:run(DUMP)
  game:close()
  return dump
end

--- Edits the program, saves it and reloads. Gives the notes, and the texts for a failure's message.
local function edit_and_reload(game, program)
  local story = {}
  for _ = 1, math.random(2) do edit(program) end
  for name, text in pairs(texts_of(program)) do
    story[#story + 1] = "---- " .. name .. "\n" .. game.texts[name]:gsub("^.-function count[^\n]*", "")
    if text ~= game.texts[name] then story[#story + 1] = "---- becomes\n" .. text:gsub("^.-function count[^\n]*", "") end
    game:write(name, text)
  end
  local lists = command(game.id, "reload")
  assert(not lists[1][1], tostring(lists[1][1]) .. "\n" .. table.concat(story, "\n"))
  return lists[3], table.concat(story, "\n") .. "\nnotes: " .. table.concat(lists[3], "\n")
end

for seed = FIRST_SEED or 1, (FIRST_SEED or 1) + ROUNDS - 1 do
  test("with nothing played, seed " .. seed, function()
    math.randomseed(seed)
    local program = new_program()
    local game = start(texts_of(program))
    for round = 1, EDITS do
      local _, story = edit_and_reload(game, program)
      local got, wanted = values_of(game:run(DUMP)), values_of(fresh_dump(texts_of(program)))
      for _, side in ipairs({ got, wanted }) do
        for path in pairs(side) do
          assert(got[path] == wanted[path], ("edit %d: %s is %s, not %s\n%s"):format(round, path, tostring(got[path]), tostring(wanted[path]), story))
        end
      end
    end
  end)
end

-- With play ----------------------------------------------------------------------------------------------------------

local PLAYS = {
  "G.data.v$1 = #1", "g$1 = #1", "G.data.played$1 = #1", "table.insert(G.list, { id = @, n = #1 })",
  "G.set[{ id = @ }] = { w = #1 }", "for _, box in pairs(G.set) do box.played = #1 end",
  "for _, item in ipairs(G.list) do item.played = item.id end",
  "for name, object in pairs(G.objects) do if name:find('^l') then object.played = name end end",
}

local function is_noted(notes, path)
  for _, note in ipairs(notes) do
    if note:sub(1, #path + 1) == path .. ":" then return true end
  end
  return false
end

for seed = FIRST_SEED or 1, (FIRST_SEED or 1) + ROUNDS - 1 do
  test("with play, seed " .. seed, function()
    math.randomseed(-seed)
    local program = new_program()
    local game = start(texts_of(program), " BY_ID = true")
    local old = values_of(game:run(DUMP))
    for round = 1, EDITS do
      for _ = 1, 3 do
        serial = serial + 1
        game:run((PLAYS[math.random(#PLAYS)]:gsub("%$1", math.random(3)):gsub("#1", 1000 + serial):gsub("@", serial)))
      end
      if round % 3 == 0 then game:resume() end
      local before = values_of(game:run(DUMP))
      local notes, story = edit_and_reload(game, program)
      local after, new = values_of(game:run(DUMP)), values_of(fresh_dump(texts_of(program), " BY_ID = true"))
      for _, side in ipairs({ before, after, new }) do
        for path in pairs(side) do
          local wanted, item = before[path], path:match("^G%.%a+%.id%d+") or path:match("^G%.objects%.l[%d_]+")
          if old[path] ~= new[path] then wanted = new[path] end
          -- What was played on an item goes with that item, which may have been edited into another.
          local is_open = item and path:find("played$") and old[item] ~= new[item]
          assert(after[path] == wanted or is_open or (after[path] == before[path] and is_noted(notes, path)),
            ("edit %d: %s is %s; it was %s, and the text has gone from %s to %s\n%s"):format(round, path,
              tostring(after[path]), tostring(before[path]), tostring(old[path]), tostring(new[path]), story))
        end
      end
      old = new
    end
  end)
end
