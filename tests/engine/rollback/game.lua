-- A game whose every action is picked by its own random numbers, and says what it has seen.

local tasks, objects, weak, bag = {}, {}, setmetatable({}, { __mode = "k" }), VariantMap()
local buffer, made = VectorBuffer(), 0

local waits = {
  function() waitFrames(math.random(3)) end,
  function() waitSeconds(math.random() / 10) end,
  function() say(tostring(select(2, waitSignal("bell", 0.1)))) end,
  function() pcall(function() waitFrames(2) error("caught") end) end,
  function() for _ in function(_, i) waitFrames(1) return i < 2 and i + 1 or nil end, nil, 0 do say("turn") end end,
  function() say(setmetatable({}, { __index = function(_, key) waitFrames(2) return key end }).late) end,
  function() say(coroutine.wrap(function() waitFrames(1) coroutine.yield("inner") end)()) end,
  function() package.loaded.slow = nil say(require("slow")) end,
}
package.preload.slow = function() waitFrames(2) return "module " .. math.random(99) end

local function chore(name)
  for step = 1, math.random(3) do
    waits[math.random(#waits)]()
    say(name .. " step " .. step)
  end
  if math.random(5) == 1 then error(name .. " fails") end
end

Walker = ScriptObject()

function Walker:Start()
  made = made + 1
  self.name, self.at = "walker " .. made, Vector3(made, 0, 0)
  self:SubscribeToEvent("Ping", function(_, _, data) say(self.name .. " hears " .. data["n"]:GetInt()) end)
  self:runProcess(chore, self.name)
  weak[self] = made
end

function Walker:FixedUpdate(dt) self.at.y = self.at.y + dt end
function Walker:Stop() say(self.name .. " stops at " .. tostring(self.at)) end

local function any(list) return list[math.random(#list + 1)] end

local actions = {
  function() tasks[#tasks + 1] = runProcess(chore, "task " .. #tasks) end,
  function() objects[#objects + 1] = CreateScriptObject("Walker") end,
  function() local task = any(tasks) return task and task:cancel() end,
  function() local object = table.remove(objects, 1) return object and object:Destroy() end,
  function() signal("bell", math.random(99)) end,
  function() ring_later(math.random(99)) end,
  function() bag["n"] = math.random(99) SendEvent("Ping", bag) end,
  function() buffer:WriteInt(math.random(99)) say("size " .. buffer.size) end,
  function() local key = math.random(3) Hooks:Add("Update", key, function() say("hook " .. key) end) end,
  function() Hooks:Remove("Update", math.random(3)) end,
  function() for _, task in ipairs(tasks) do say(task:status()) end end,
  function() collectgarbage() for _, number in pairs(weak) do say("weak " .. number) end end,
  function() say("KiB " .. collectgarbage("count")) end,
}

function act()
  for _ = 1, 3 do actions[math.random(#actions)]() end
end
