-- Records which hooks and subscriptions scripts have removed. A restore ends what the old objects' `Stop` adds,
-- unless that gives one of these back.
--
-- A removal is kept with the object whose code has made it, and so goes when that does, or else with the game.

---@type Host, Modules
local host, modules = ...
local calls, registry, creators = modules.calls, modules.registry, modules.creators

local next, running, setmetatable, type = next, host.running, setmetatable, type
local event_of = registry.event_of

local NONE, WEAK_KEYS = {}, { __mode = "k" }
--- So many removals by name are kept for one object, or for the game. After that every name counts as removed.
local MOST_KEPT = 1024
local IS_OBJECT = { table = true, ["function"] = true, userdata = true, thread = true }

--- A record, or the game.
---@class Remover
---@field removed table<any, table<any, boolean>>? by event and then by context, if that is a name or a number.
--- `false` stands for an entry that only a `Stop` has added
---@field removals integer? how many of those there have been
---@field removed_contexts table<any, true>? weakly, the other contexts

local removals = {
  ---@type Remover
  game = {},
}
local game = removals.game

---@param remover Remover|Record
---@param event any
---@param context any
---@return boolean?
local function look_up(remover, event, context)
  if IS_OBJECT[type(context)] then return (remover.removed_contexts or NONE)[context] end
  return (remover.removals or 0) > MOST_KEPT or ((remover.removed or NONE)[event] or NONE)[context]
end

---@param remover Remover|Record
---@param event any
---@param context any
---@param is_removed boolean
local function note(remover, event, context, is_removed)
  if IS_OBJECT[type(context)] then
    local contexts = remover.removed_contexts or setmetatable({}, WEAK_KEYS)
    remover.removed_contexts, contexts[context] = contexts, true
  elseif look_up(remover, event, context) == nil then
    local removed, count = remover.removed or {}, (remover.removals or 0) + 1
    local contexts = removed[event] or {}
    removed[event], contexts[context] = contexts, is_removed
    remover.removed, remover.removals = count <= MOST_KEPT and removed or nil, count
  end
end

function registry.note_removal(entry)
  local event, context = event_of(entry)
  local owner = context == true and entry.key.value or context
  -- What ends with a script object cannot be given back.
  if not entry.handler or (registry.records.items[owner] or NONE).class then return end
  note(creators.running_object() or game, event, context, true)
end

function registry.note_loose(entry)
  registry.set_loose(entry, registry.watcher ~= false or creators.repeating() ~= nil)
  local stack = running() and calls.stack() or calls.main
  local top = stack.top
  if top == 0 or stack[top - 2].method ~= "Stop" then return end
  -- A hook that a `Stop` leaves for a while has not been taken from the game when it ends.
  local event, context = event_of(entry)
  if IS_OBJECT[type(context)] or look_up(stack[top - 1], event, context) then return end
  note(game, event, context, false)
end

--- Gives a function that tells whether the game or one of these objects has so far removed an entry.
---@param alive Record[]
---@return fun(entry: Entry): boolean?
function removals.list(alive)
  local all = { removed = {}, removals = 0, removed_contexts = {} }
  for at = 0, #alive do
    local remover = alive[at] or game
    if (remover.removals or 0) > MOST_KEPT then all.removals = remover.removals end
    for context in next, remover.removed_contexts or NONE do all.removed_contexts[context] = true end
    for event, contexts in next, remover.removed or NONE do
      local known = all.removed[event] or {}
      for context, is_removed in next, contexts do known[context] = known[context] or is_removed end
      all.removed[event] = known
    end
  end
  return function(entry) return look_up(all, event_of(entry)) end
end

return removals
