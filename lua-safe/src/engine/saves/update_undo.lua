-- Takes back what a failed update has done to script objects, their fields, hooks, subscriptions and tasks.
--
-- Updates come in every frame, so they cannot copy the heap as a restore does. Instead every script object is
-- watched, and what would be hard to bring back is only put aside until the update has succeeded.

---@type Host, Modules
local host, modules = ...
local registry, phases, objects, stores = modules.registry, modules.phases, modules.objects, modules.stores

local next, rawget, rawset = next, rawget, rawset
local all, LIVE, STOPPED = phases.all, registry.LIVE, registry.STOPPED

--- The reading of one update.
---@class Update
---@field newest integer the serial of the last object from before it
---@field last_task integer likewise for tasks
---@field handlers table<Entry, function|false> what the entries that it has changed had before
---@field stopped Record[] the older objects that it has destroyed; they have had their `Stop`
---@field is_watching boolean? whether `stores` has its changes
---@field is_over boolean with the next, set by `update.rs`
---@field has_succeeded boolean
---@field gone Record[]? the objects that have yet to be ended, if it has succeeded

local update_undo = {
  --- The objects up to this serial are watched, or are in the log.
  watched_up_to = 0,
}

---@param update Update
---@param entry Entry
local function note_handler(update, entry)
  host.make_private(entry)
  if update.handlers[entry] == nil then update.handlers[entry] = entry.handler end
end

--- Does what `Destroy` does, but keeps the records.
---@param update Update
---@param root Record
local function stop(update, root)
  local waiting = { root }
  while waiting[1] do
    local record = waiting[#waiting]
    waiting[#waiting] = nil
    if record.serial > update.newest then
      if record.state <= LIVE then objects.finish(record) end
    elseif record.state == LIVE then
      update.stopped[#update.stopped + 1] = record
      record.state = STOPPED
      objects.notify(record, "Stop")
      -- In a task it may have waited.
      if update.is_over then return end
      local entry = record.owned and record.owned.later ---@type any
      while entry ~= record.owned do
        note_handler(update, entry)
        entry.handler, entry = false, entry.later
      end
      local children = objects.list(record.value)
      for at = #children, 1, -1 do waiting[#waiting + 1] = children[at] end
    end
  end
end

--- Begins to note what scripts do.
---@param update Update
---@param copies table<any, table> the objects whose attributes the host is going to set
function update_undo.watch(update, copies)
  local record = all.previous
  while record ~= all and record.serial > update_undo.watched_up_to do
    if record.serial <= update.newest then stores.watch(record.value, true) end
    record = record.previous
  end
  stores.begin()
  update_undo.watched_up_to, update.is_watching = update.newest, true
  -- The host's own stores are not logged.
  for _, object in next, copies do rawset(object, "hooks", rawget(object, "hooks")) end

  registry.watcher = {
    on_add = function(entry) note_handler(update, entry) end,
    keeps = function(entry)
      note_handler(update, entry)
      entry.handler = false
      return true
    end,
    spares = function(destroyed)
      if destroyed.serial > update.newest then return false end
      stop(update, destroyed)
      return true
    end,
  }
end

---@param update Update
local function take_back(update)
  while all.previous ~= all and all.previous.serial > update.newest do
    local record = all.previous
    objects.mark_ending(record)
    record.state = STOPPED
    objects.finish(record)
  end
  host.cancel_tasks_between(update.last_task, host.last_task())
  local changes = update.is_watching and stores.changes() or {}
  for at = 1, #changes do stores.revert(changes[at]) end
  for entry, handler in next, update.handlers do
    if entry.previous then entry.handler = handler end
  end
  for at = 1, #update.stopped do
    if update.stopped[at].state == STOPPED then update.stopped[at].state = LIVE end
  end
end

--- Puts the objects that have had their `Stop` among those that are being destroyed.
---@param update Update
local function give_up_stopped(update)
  local stopped = update.stopped
  for at = #stopped, 1, -1 do
    local record = stopped[at]
    if record.state ~= registry.GONE then
      update.gone = update.gone or {}
      update.gone[#update.gone + 1] = record
      record.state = LIVE
      objects.mark_ending(record)
      record.state = STOPPED
    end
    stopped[at] = nil
  end
end

--- Keeps what an update has done, or takes it back. It runs no script, and can be called again.
---@param update Update
function update_undo.settle(update)
  registry.watcher = false
  if update.is_watching then stores.pause() end
  if update.has_succeeded then give_up_stopped(update) else take_back(update) end
  for entry in next, update.handlers do
    if not entry.handler then registry.discard(entry) end
  end
  if update.is_watching then stores.clear() end
end

return update_undo
