-- Brings the edits into the game. An *edit* is a place whose last value differs between the old order of stretches
-- and the new one. Every other place keeps what the game has.

---@type Core, Modules
local core, modules = ...
local records, history, view = modules.records, modules.history, modules.view
local homes, members, counts, sequences = modules.homes, modules.members, modules.counts, modules.sequences
local queues, filing, code = modules.queues, modules.filing, modules.code

local next, pcall, rawequal, select, type = core.next, core.pcall, core.rawequal, core.select, core.type
local NIL, get, set, same, open = records.NIL, records.get, records.set, records.same, records.open

local EMPTY = {}
local merge = {}

--- The places that the last reload has dropped, and those that this one drops, with their former values.
---@type Places, Places
local ghosts, dropped
--- What is done once all has been judged by what the game has now, and then what is done after that.
---@type function[], function[]
local changes, last_changes
--- The edited keys of each table and cell.
---@type Places
local edited

--- The keys of each holder that the new order may have another value for.
---@param gone Stretch[]
---@param made Stretch[]
---@return Places
local function candidates(gone, made)
  local found = {}
  for at = 1, #made do
    for holder, image in next, made[at].images or EMPTY do
      local former = history.alias[holder] and history.old_image(holder)
      for key, value in next, former and image or EMPTY do
        if not rawequal(value, former[key]) then open(found, holder)[key] = true end
      end
      for key in next, former or EMPTY do
        if image[key] == nil then open(found, holder)[key] = true end
      end
    end
    for holder, values in next, made[at].after or EMPTY do records.add_all(open(found, holder), values) end
  end
  for at = 1, #gone do
    for holder, values in next, gone[at].after or EMPTY do
      if found[holder] or not history.is_dropped(holder) then records.add_all(open(found, holder), values) end
    end
  end
  return found
end

---@param holder any
---@return fun(key: any): any gives the last value of a place in the old order
local function old_values(holder)
  local before
  return function(key)
    local value = history.old_value(holder, key)
    if value ~= nil then return value elseif history.old_image(holder) then return NIL end
    before = before or history.before_new_writes(holder)
    return history.or_nil(before[key])
  end
end

---@param holder any
---@param key any
---@param value any
local function change(holder, key, value) changes[#changes + 1] = function() set(holder, key, value) end end

--- What the game has in a place that has come back into the text is not what the place started from.
---@param holder any
---@param key any
local function forget_before(holder, key)
  local _, writers = history.writers(holder)
  for at = 1, #writers do
    local before = writers[at].before and writers[at].before[holder]
    if before and before[key] ~= nil then
      before[key] = NIL
      return
    end
  end
end

---@param holder any
---@param target any what the game has for the holder
---@param key any
---@param old any
local function merge_place(holder, target, key, old)
  local new, is_written = history.new_value(holder, key)
  local live = get(target, key)
  new = history.or_nil(new)
  if not is_written and new == NIL and not members.shared[old] then open(dropped, holder)[key] = old end
  if members.keeps(holder, key, old, new) then return end
  local was = (ghosts[holder] or EMPTY)[key]
  if was ~= nil and history.old_value(holder, key) == nil then
    forget_before(holder, key)
    if same(was, new) and live ~= NIL then return end
  end
  local counted = not same(live, old) and counts.merged(holder, key, old, new, live)
  if counted then
    change(target, key, counted)
  elseif members.stays_with_box(holder, old, new) then
    homes.note(holder, key, "the game has moved this object in a library that was given this number, so it stays")
  elseif is_written and not (same(live, old) or same(live, new)) and history.is_default(holder, key) then
    homes.note(holder, key, "the text only gives this a default, and the game has changed it, so it stays")
  elseif is_written or same(live, old) then
    local is_own = type(live) == "function" or (type(live) == "table" and live ~= NIL and old == NIL)
    if is_own and not records.births[live] and not same(live, old) and not same(live, new) then
      homes.note(holder, key, "the game had put a " .. type(live) .. " of its own here, which the edit replaces")
    end
    change(target, key, new)
  elseif not same(live, new) and live ~= NIL then
    homes.note(holder, key, "the text no longer sets this, but the game has changed it, so it stays")
  end
end

---@param holder any
---@param target any
---@param keys any[] the edited ones
---@param old_value fun(key: any): any
local function merge_into(holder, target, keys, old_value)
  local has_items = false
  for _, key in next, keys do
    has_items = has_items
      or type(key) == "number" and not members.stays_with_box(holder, old_value(key), (history.new_value(holder, key)))
  end
  local edit = has_items and type(holder) == "table" and sequences.edit_of(holder, old_value)
  local store, complete
  if edit then store, complete = sequences.merge(holder, target, edit) end
  changes[#changes + 1], last_changes[#last_changes + 1] = store, complete
  for at = 1, #keys do
    local key = keys[at]
    if not (store and type(key) == "number") then merge_place(holder, target, key, old_value(key)) end
  end
end

--- Those that the new order sets.
---@param holder any
---@param keys any[]
---@return any[]
local function written_keys(holder, keys)
  local written = {}
  for at = 1, #keys do
    if select(2, history.new_value(holder, keys[at])) then written[#written + 1] = keys[at] end
  end
  return written
end

---@param holder any
---@param candidate_keys table
local function merge_holder(holder, candidate_keys)
  local keys, old_value = {}, old_values(holder)
  for key in next, candidate_keys do
    local new, old = history.or_nil((history.new_value(holder, key))), old_value(key)
    if not same(old, new) then
      keys[#keys + 1], open(edited, holder)[key] = key, true
    elseif history.old_value(holder, key) == nil and (ghosts[holder] or EMPTY)[key] ~= nil then
      forget_before(holder, key)
    end
  end
  if #keys == 0 then return end
  local target = homes.locate(holder, change)
  local has_ended, is_replaced = sequences.has_ended(holder), target and not rawequal(target, holder)
  local problem = has_ended and not is_replaced and "this object has been destroyed, so the edit has no effect"
    or not target and "the game has taken what this is part of from here; that is edited, if the game still has it"
  for at = 1, problem and not members.frozen[holder] and #keys or 0 do
    if select(2, history.new_value(holder, keys[at])) then homes.note(holder, keys[at], problem) end
  end
  queues.note_changed_fields(holder, keys, old_value)
  local other_buffer = homes.swapped_with(holder)
  if other_buffer and #holder == 0 and (history.new_value(holder, 1) or history.old_value(holder, 1)) then
    return merge_into(holder, other_buffer, keys, old_value)
  end
  merge_into(holder, holder, keys, old_value)
  -- An object that has taken the place of a destroyed one has had a `Start` of its own, and loses nothing.
  if is_replaced then merge_into(holder, target, has_ended and written_keys(holder, keys) or keys, old_value) end
end

-- What is no table --------------------------------------------------------------------------------------------------

---@param object userdata
---@param key any
---@return any
local function index(object, key) return object[key] end

--- What a field has that the text no longer sets, or nothing if that is not known.
---@param object userdata
---@param key any
---@return any
local function default_of(object, key)
  if not history.alias[object] then return nil end
  local ok, value = pcall(index, history.alias[object], key)
  if ok then return history.or_nil(value) end
end

--- The fields of one of the host's objects.
---@param object userdata
---@param keys table
local function merge_fields(object, keys)
  for key in next, keys do
    local old, new, is_written = history.old_writes(object)[key], history.new_value(object, key)
    if not is_written then
      local ok, live = pcall(index, object, key)
      if new == nil then new = default_of(object, key) end
      if ok and not records.is_object(live) and not same(history.or_nil(live), old) then
        if not same(history.or_nil(live), new) then
          homes.note(object, key, "the text no longer sets this, but the game has changed it, so it stays")
        end
        new = old
      elseif not ok then
        new = old
      end
    end
    if new == nil then
      homes.note(object, key, "the text no longer sets this, but what it had before is not known, so it stays")
    elseif not same(old, new) then
      local problem = view.store(object, key, new)
      local cause = type(problem) == "string" and ": " .. problem or ""
      if problem then homes.note(object, key, "this cannot be set" .. cause) end
    end
  end
end

--- Hooks and subscriptions. One that the game has removed or replaced comes back only if the text has another there.
---@param channel table
---@param keys table
local function merge_entries(channel, keys)
  local old_value = old_values(channel)
  for key in next, keys do
    local old, live, new = old_value(key), get(channel, key), history.or_nil((history.new_value(channel, key)))
    if not same(old, new) then records.kinds[records.virtual[channel]].forget(old) end
    if live == false or (not same(old, new) and (new ~= NIL or same(live, old))) then
      change(channel, key, new)
    elseif history.recoded[new] and core.code_of(live) ~= core.code_of(new) then
      code.note_unhooked(new)
    end
  end
end

--- Random numbers go on where they are, unless none has been drawn since the top levels ran.
---@param generator table
local function merge_generator(generator)
  local new = history.new_value(generator, 1)
  if new ~= nil and get(generator, 1) == old_values(generator)(1) then set(generator, 1, new) end
end

--- A new object of the host's may have been given tables that are not the kept ones.
---@param object userdata
---@param keys table
local function complete_fresh(object, keys)
  for key in next, keys do
    local value = history.new_writes(object)[key]
    if history.alias[value] and type(value) ~= "userdata" then view.store(object, key, value) end
  end
end

--- Gives the places that have been dropped.
---@param gone Stretch[] the old stretches that have not been passed
---@param made Stretch[] the new ones
---@return Places
function merge.run(gone, made)
  ghosts, dropped, changes, last_changes, edited = {}, {}, {}, {}, {}
  for ghost in next, history.ghosts do
    for holder, values in next, history.replaced[ghost] and ghost.after or EMPTY do
      records.add_all(open(ghosts, holder), values)
    end
  end
  members.judge(gone, made)
  queues.reset()
  counts.judge(gone, made)
  for holder, keys in next, candidates(gone, made) do
    local kind = records.virtual[holder]
    if history.fresh[holder] then
      if type(holder) == "userdata" then complete_fresh(holder, keys) end
    elseif kind == "generator" then
      merge_generator(holder)
    elseif kind then
      merge_entries(holder, keys)
    elseif type(holder) == "userdata" then
      merge_fields(holder, keys)
    else
      merge_holder(holder, keys)
    end
  end
  filing.note(gone, edited)
  for at = 1, #changes do changes[at]() end
  members.apply()
  for at = 1, #last_changes do last_changes[at]() end
  counts.apply()
  queues.reset()
  local result = dropped
  ghosts, dropped, changes, last_changes, edited = EMPTY, EMPTY, EMPTY, EMPTY, EMPTY
  return result
end

return merge
