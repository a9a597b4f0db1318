-- Each row sets itself up, and returns the loop that is timed. That gives the row's result.
-- luacheck: globals prepare measured Crate
-- luacheck: read globals Vector3 Hooks VariantMap SendEvent SubscribeToEvent
-- luacheck: read globals signal waitSignal runProcess ScriptObject CreateScriptObject

---@alias Loop fun(n: integer): number
---@type table<string, fun(): Loop>
local rows = {}

---@param name string
function prepare(name) measured = rows[name]() end

---@param new fun(x: number, y: number, z: number): any
---@return Loop
local function moving(new)
  return function(n)
    local p, v, dt = new(0, 0, 0), new(1, 2, 3), 1 / 64
    for _ = 1, n do p = p + v * dt end
    return p.x + p.y + p.z
  end
end

function rows.vector() return moving(Vector3) end

function rows.vector_twin()
  local meta = {}
  function meta.__add(a, b) return setmetatable({ x = a.x + b.x, y = a.y + b.y, z = a.z + b.z }, meta) end
  function meta.__mul(a, k) return setmetatable({ x = a.x * k, y = a.y * k, z = a.z * k }, meta) end
  return moving(function(x, y, z) return setmetatable({ x = x, y = y, z = z }, meta) end)
end

function rows.hook()
  local sum = 0
  Hooks:Add("Hit", "counter", function(_, amount) sum = sum + amount end)
  return function(n)
    for i = 1, n do Hooks:Call("Hit", i) end
    return sum
  end
end

--- Hooks in plain Lua, with one handler of "Hit".
---@param handler function
---@return table
local function plain_hooks(handler)
  local hooks = { lists = { Hit = { { context = "counter", handler = handler } } } }
  function hooks:Call(event, ...)
    local list = self.lists[event]
    if not list then return end
    for i = 1, #list do
      local entry = list[i]
      local ok, problem = pcall(entry.handler, entry.context, ...)
      if not ok then print(problem) end
    end
  end
  return hooks
end

function rows.hook_twin()
  local sum = 0
  local hooks = plain_hooks(function(_, amount) sum = sum + amount end)
  return function(n)
    for i = 1, n do hooks:Call("Hit", i) end
    return sum
  end
end

function rows.event()
  local sum = 0
  SubscribeToEvent("Hit", function(_, data) sum = sum + data["Amount"]:GetInt() end)
  return function(n)
    for i = 1, n do
      local data = VariantMap()
      data["Amount"] = i
      SendEvent("Hit", data)
    end
    return sum
  end
end

function rows.event_twin()
  local sum = 0
  local events = plain_hooks(function(_, data) sum = sum + data["Amount"] end)
  return function(n)
    for i = 1, n do
      local data = {}
      data["Amount"] = i
      events:Call("Hit", data)
    end
    return sum
  end
end

---@param start fun(body: function)
---@param wait fun(name: string): boolean, number
---@param wake fun(name: string, value: number)
---@return Loop
local function signalling(start, wait, wake)
  local sum = 0
  start(function()
    while true do
      local _, amount = wait("hit")
      sum = sum + amount
    end
  end)
  return function(n)
    for i = 1, n do wake("hit", i) end
    return sum
  end
end

---@param body function
---@param ... any
local function start_coroutine(body, ...)
  local ok, problem = coroutine.resume(coroutine.create(body), ...)
  if not ok then print(problem) end
end

function rows.signal() return signalling(runProcess, waitSignal, signal) end

function rows.signal_twin()
  local waiting = {}
  local function wait(name)
    local list = waiting[name]
    if not list then
      list = {}
      waiting[name] = list
    end
    list[#list + 1] = coroutine.running()
    return coroutine.yield()
  end
  local function wake(name, ...)
    local list = waiting[name]
    if not list then return end
    waiting[name] = nil
    for i = 1, #list do
      local ok, problem = coroutine.resume(list[i], true, ...)
      if not ok then print(problem) end
    end
  end
  return signalling(start_coroutine, wait, wake)
end

---@param start fun(body: function, ...)
---@return Loop
local function starting(start)
  local sum = 0
  local function body(amount) sum = sum + amount end
  return function(n)
    for i = 1, n do start(body, i) end
    return sum
  end
end

function rows.process() return starting(runProcess) end

function rows.process_twin() return starting(start_coroutine) end

---@param class table
---@param create fun(class: string): table
---@return Loop
local function creating(class, create)
  local sum = 0
  function class:Start() self.weight = 3 end
  function class:Update(dt) self.weight = self.weight + dt end
  function class:Stop() sum = sum + self.weight end
  Crate = class
  return function(n)
    for _ = 1, n do create("Crate"):Destroy() end
    return sum
  end
end

function rows.object() return creating(ScriptObject(), CreateScriptObject) end

function rows.object_twin()
  local class, living = {}, {}
  class.__index = class
  function class:Destroy()
    if not living[self] then return end
    living[self] = nil
    local ok, problem = pcall(self.Stop, self)
    if not ok then print(problem) end
  end
  return creating(class, function(name)
    local object = setmetatable({}, _G[name])
    living[object] = true
    local ok, problem = pcall(object.Start, object)
    if not ok then print(problem) end
    return object
  end)
end
