-- Runs in the game and in each mod of ownership.rs. Gives `api` the steps that a generated program is made of,
-- as functions of this owner. Each step but the last passes control on to `continue`.
local me = ...
local steps = {}
api[me] = steps

local function helper(continue) continue() end
function steps.call(continue) helper(continue) end
function steps.tail_call(continue) return continue() end
function steps.protected(continue) assert(pcall(continue)) end
function steps.coroutine(continue) return coroutine.wrap(function() return continue() end)() end
function steps.callback(continue) string.gsub("x", "x", function() continue() end) end
function steps.metamethod(continue) return setmetatable({}, { __index = function() return continue() end }).field end
function steps.loadstring(continue) return loadstring("return (...)()")(continue) end
steps.module = loadstring("module('inner', package.seeall) return function(continue) return continue() end")()
steps.setfenv = me == 0 and steps.call or setfenv(function(continue) return continue() end, {})

--- A handler that is this owner's function.
function steps.handler(label) return function() say(label) end end

if me ~= 0 then return end

-- The rest is the game's code, so that it changes nothing about who is acting.
local function repeating(handler) while true do waitSignal("ping"); handler() end end
local last_steps = {
  hook = function(key, handler) return Hooks:Add("Ping", key, handler) end,
  object_hook = function(key, handler) return player.hooks:Add("Ping", key, handler) end,
  event = function(key, handler) return SubscribeToEvent("Ping" .. key, handler) end,
  object_event = function(key, handler) return player:SubscribeToEvent("Ping" .. key, handler) end,
  task = function(_, handler) return runProcess(repeating, handler) end,
  remove = function(key)
    Hooks:Remove("Ping", key); player.hooks:Remove("Ping", key)
    UnsubscribeFromEvent("Ping" .. key)
    return player:UnsubscribeFromEvent("Ping" .. key)
  end,
}

function play(path, last_step, key, author)
  local function continue() return last_steps[last_step](key, api[author].handler(key)) end
  for at = #path, 1, -1 do
    local step, inner = api[path[at].owner][path[at].step], continue
    continue = function() return step(inner) end
  end
  return continue()
end

function ping(keys)
  Hooks:Call("Ping"); player.hooks:Call("Ping"); signal("ping")
  for key = 0, keys - 1 do SendEvent("Ping" .. key) end
end
