-- A game whose classes and play follow a seed. The game and a mod each run a copy.
local state

local function pick(count)
  state = state * 16807 % 2147483647
  return state % count + 1
end

Point = {}
Point.__index = Point
function Point:show() return "point " .. self.x end
Tag = { show = function(self) return "tag " .. self.x end }

local LEVELS = 4

-- What the tasks and variables below have is not saved, and has to be right after a restore all the same.
local TOOLS = { { "axe" }, { "saw" }, { "awl" } }
local diary, page, alive
local function keep_watch()
  storage.diary, storage.tool = { { 0 }, { 0 } }, TOOLS[1]
  diary, page, alive = storage.diary, storage.diary[1], 0
  Keeper = ScriptObject()
  function Keeper:Start() self.level = 0 end
  function Keeper:Stop() signal(Keeper) end
  CreateScriptObject("Keeper")
  runProcess(function() while waitSignal(Keeper) do waitFrames(1) CreateScriptObject("Keeper") end end)
  local can_end = pick(2) == 1
  runProcess(can_end and function() while alive >= 0 do waitSignal(TOOLS) alive = alive - 1 end end
    or function() while true do waitSignal(TOOLS) alive = alive - 1 end end)
end

-- A class creates only those of the next level, so that this ends.
function declare(seed)
  state = seed
  storage.started, storage.stopped = 0, 0
  keep_watch()
  for level = 1, LEVELS do
    local class, child = ScriptObject(), level < LEVELS and "Level" .. level + 1
    local in_start, on_node, has_hud, has_loot = child and pick(3) - 1 or 0, pick(2) == 1, pick(2) == 1, pick(3) == 1
    _G["Level" .. level] = class
    function class:Make() return CreateScriptObject(on_node and self or nil, child) end
    function class:Spawn() return CreateScriptObject(on_node and self or nil, child) end
    function class:Start()
      self.level, self.luck, self.steps, self._parts = level, math.random(1000), 0, {}
      storage.started, alive = storage.started + 1, alive + 1
      for at = 1, in_start do self._parts[at] = self:Make() end
      Hooks:Add("Poke", self, function() self.luck = self.luck + 1 end)
    end
    function class:Stop()
      storage.stopped = storage.stopped + 1
      signal(TOOLS)
      if child and has_loot then CreateScriptObject(child) end
    end
    function class:Save(out) out:WriteInt(self._secret or 0) end
    function class:Load(from) self._secret = from:ReadInt() end
    function class:ApplyAttributes()
      if child and has_hud and self.is_shown and not self._hud then self._hud = self:Make() end
    end
    function class:FixedUpdate() self.steps, self._secret = self.steps + 1, math.random(1000) end
  end
end

local function own(objects)
  local found = {}
  for _, object in ipairs(objects) do
    if getmetatable(object) == _G["Level" .. object.level] then found[#found + 1] = object end
  end
  return found
end

local function value(objects, depth)
  local kind = pick(depth > 1 and 5 or 9)
  if kind == 1 then return pick(100) / 8 end
  if kind == 2 then return "text" .. pick(5) end
  if kind == 3 then return Vector2(pick(9), 1) end
  if kind <= 5 then return objects[pick(#objects + 1)] or Point end
  if kind == 6 then return setmetatable({ x = pick(9), inner = value(objects, depth + 1) }, Point) end
  if kind == 7 then return setmetatable({ x = pick(9) }, { __index = Tag }) end
  if kind == 8 then return storage.shared or false end
  local list = {}
  for at = 1, pick(4) do list[at] = value(objects, depth + 1) end
  return list
end

function play(seed, everyone)
  state = seed
  local objects = own(everyone)
  local object, move = objects[pick(#objects + 1)], pick(9)
  if not object or move == 1 then
    if #objects < 25 then CreateScriptObject("Level" .. pick(LEVELS)) end
  elseif move == 2 then
    object:Destroy()
  elseif move == 3 then
    object.is_shown = true
    object:ApplyAttributes()
  elseif move == 4 then
    if object.level < LEVELS then object.made = object:Spawn() end
  elseif move == 5 then
    storage.shared = { value(objects, 1), value(objects, 1) }
    storage["field" .. pick(2)] = value(objects, 0)
    Hooks:Call("Poke")
  elseif move == 6 then
    page[1], storage.tool = page[1] + 1, TOOLS[pick(3)]
    page = diary[pick(2)]
  else
    object["field" .. pick(3)] = value(objects, 0)
  end
end

-- All that the scripts can see, but for destroyed objects outside lists.
function describe(everyone)
  local names, count, lines = {}, 0, {}
  for at, object in ipairs(everyone) do names[object] = "object " .. at end
  names[Point] = "Point"
  local function is_destroyed(it) return type(it) == "table" and not names[it] and it.Destroy end
  local function show(it)
    if type(it) ~= "table" then return tostring(it) end
    if is_destroyed(it) then return "destroyed " .. it.level .. " " .. it.luck end
    if names[it] then return names[it] end
    count = count + 1
    names[it] = "table " .. count
    local parts = { it.show and it:show() or "" }
    for _, member in ipairs(it) do parts[#parts + 1] = show(member) end
    if it.inner and not is_destroyed(it.inner) then parts[#parts + 1] = "inner " .. show(it.inner) end
    return "{" .. table.concat(parts, ", ") .. "}"
  end
  local function fields(holder)
    local keys = {}
    for key, it in pairs(holder) do
      if key ~= "hooks" and key ~= "_parts" and key ~= "_secret" and not is_destroyed(it) then keys[#keys + 1] = key end
    end
    table.sort(keys)
    for _, key in ipairs(keys) do lines[#lines + 1] = key .. " = " .. show(holder[key]) end
  end
  for at, tool in ipairs(TOOLS) do lines[at] = tool[1] .. tostring(tool == storage.tool) end
  fields(storage)
  lines[#lines + 1] = show(diary) .. show(page) .. alive .. " of " .. #everyone
  for _, object in ipairs(own(everyone)) do
    lines[#lines + 1] = names[object] .. " " .. (object._secret or 0)
    fields(object)
    for at, part in ipairs(object._parts) do lines[#lines + 1] = at .. ": " .. (names[part] or "gone") end
  end
  return table.concat(lines, "\n")
end
