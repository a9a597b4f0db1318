-- Shows a file that runs again the state of its own time, without what has been played since.
--
-- Nothing is changed ahead. The core reports each place that the file is about to use, and only then is the value
-- from `history.lua` put there. What the game had in it is set aside, and comes back when all files have run.

---@type Core, Modules
local core, modules = ...
local records, history = modules.records, modules.history

local next, pcall, type = core.next, core.pcall, core.type
local NIL, get, set, same, open = records.NIL, records.get, records.set, records.same, records.open

local EMPTY = {}
local view = {}

--- What the game has in each place that has been changed for a run.
---@type Places
local aside = {}
--- For each place that the running file read in its former run, the first stretch that did.
---@type Places
local observed = EMPTY
--- The tables whose lists are as they should be.
local is_in_step = {}
--- What has been stored into the fields of the host's objects.
---@type Places
local stored = {}

function view.reset() aside, observed, is_in_step, stored = {}, EMPTY, {}, {} end

--- Sets which former stretches the running file has. Gives what `view.go_back` takes.
---@param stretches Stretch[]
---@return Places
function view.follow(stretches)
  local outer = observed
  observed = {}
  for at = #stretches, 1, -1 do
    for holder, reads in next, stretches[at].reads or EMPTY do
      local firsts = open(observed, holder)
      for key in next, reads do firsts[key] = stretches[at] end
    end
  end
  return outer
end

---@param outer Places
function view.go_back(outer) observed = outer end

--- The version of a value that running code works with.
---@param value any
---@return any
local function in_use(value)
  local fresh = history.alias[value]
  if fresh == nil then return value end
  return fresh
end
view.in_use = in_use

--- What the game has in a place.
---@param holder any
---@param key any
---@return any
function view.live(holder, key)
  local value = (aside[holder] or EMPTY)[key]
  if value == nil then return get(holder, key) end
  return value
end

---@param holder any
---@param key any
local function set_aside(holder, key)
  if history.fresh[holder] then return end
  local values = open(aside, holder)
  if values[key] == nil then values[key] = get(holder, key) end
end

---@param holder any
---@param key any
---@param value any
local function show(holder, key, value)
  if same(get(holder, key), value) then return end
  set_aside(holder, key)
  set(holder, key, value)
end

--- What the former run found in a place, if it was the game that had put it there, and no edit has changed it since.
---@param kept any
---@param key any
---@return any
local function left_by_game(kept, key)
  local stretch = (observed[kept] or EMPTY)[key]
  if not (stretch and history.number[stretch]) then return nil end
  local seen = stretch.reads[kept][key]
  if history.differs(stretch, kept, key, seen, same) then return nil end
  return seen
end

--- Gives a place its value, and says whether it has one.
---@param holder any
---@param kept any the kept version of the holder
---@param key any the kept version too
---@param written table the keys that the running stretch has written to
---@return boolean
local function refresh(holder, kept, key, written)
  local value, used_key = history.new_value(kept, key), in_use(key)
  if written[used_key] ~= nil then return true end
  local seen = left_by_game(kept, key)
  if seen ~= nil then value = seen end
  if value == nil then return false end
  if history.alias[key] then show(holder, key, NIL) end
  show(holder, used_key, in_use(value))
  return true
end

--- Also hides the items that the game has added to a list.
---@param holder table
---@param kept table
---@param written table
local function refresh_list(holder, kept, written)
  local stretch = (observed[kept] or EMPTY)[records.LENGTH]
  if is_in_step[holder] or not (stretch or history.old_birth(kept) or next(history.old_writes(kept))) then return end
  local length, at = stretch and stretch.reads[kept][records.LENGTH] or 0, 1
  if not (stretch or history.old_birth(kept)) then length = #holder end
  while refresh(holder, kept, at, written) or get(holder, at) ~= NIL do
    if at > length and written[at] == nil and history.new_value(kept, at) == nil then show(holder, at, NIL) end
    at = at + 1
  end
  is_in_step[holder] = true
end

--- Also hides what the game has added to a table that a top level has made.
---@param holder table
---@param kept table
---@param written table
local function refresh_all(holder, kept, written)
  local keys = records.add_all(history.keys(kept), observed[kept])
  local is_shown, added = {}, {}
  for key in next, keys do
    if not records.is_mark[key] then is_shown[in_use(key)] = refresh(holder, kept, key, written) end
  end
  if not history.old_birth(kept) then return end
  for key in next, holder do
    if not is_shown[key] and written[key] == nil then added[#added + 1] = key end
  end
  for at = 1, #added do show(holder, added[at], NIL) end
end

-- The host's objects ------------------------------------------------------------------------------------------------

---@param object userdata
---@param key any
---@param value any
local function assign(object, key, value) object[key] = value end

--- Sets a field of one of the host's objects, unless this reload has done so. Gives what goes wrong, if anything.
---@param object userdata
---@param key any
---@param value any
---@return any
function view.store(object, key, value)
  local values = open(stored, object)
  if values[key] ~= nil and same(values[key], value) then return nil end
  values[key] = value
  if value == NIL then value = nil end
  local ok, problem = pcall(assign, object, key, value)
  return not ok and (problem or "") or nil
end

--- What a top level has stored into a field before is not stored again, as that would undo what was played. If the
--- value is another, it is stored when it is read, or else by the merge.
---@param object userdata
---@param key any
---@param value any
---@return boolean whether to leave the store out
function view.leaves_out(object, key, value)
  if history.fresh[object] then return false end
  if history.old_writes(object)[key] ~= nil then return true end
  open(stored, object)[key] = history.or_nil(value)
  return false
end

---@param object userdata
---@param kept userdata
---@param key any
local function refresh_field(object, kept, key)
  local value = history.new_writes(kept)[key]
  if value == nil or (history.fresh[object] and stored[object] == nil and not history.kept[object]) then return end
  if history.fresh[object] or not same(value, history.old_writes(kept)[key]) then view.store(object, key, value) end
end

-- What the replay calls ---------------------------------------------------------------------------------------------

--- Comes before a stretch first reads a place, and before it first writes it.
---@param holder any
---@param key any
---@param is_written boolean
---@param is_first boolean
---@param written table?
function view.touch(holder, key, is_written, is_first, written)
  local kept = history.kept[holder] or holder
  if history.fresh[kept] then return end
  written = written or EMPTY
  if type(holder) == "userdata" then
    for field in next, key == records.WHOLE and history.new_writes(kept) or { [key] = true } do
      refresh_field(holder, kept, field)
    end
  elseif key == records.LENGTH then
    refresh_list(holder, kept, written)
  elseif key == records.WHOLE then
    refresh_all(holder, kept, written)
  elseif is_first then
    local kept_key = history.kept[key]
    if kept_key == nil then kept_key = key end
    refresh(holder, kept, kept_key, written)
  end
  if is_written then set_aside(holder, key) end
end

--- Comes after a stretch has been passed without running, or taken back. The engine and the host read tables, and
--- call hooks, without telling, so what is in use gets those writes at once.
---@param stretch Stretch
function view.catch_up(stretch)
  for kept, values in next, stretch.after or EMPTY do
    local holder = in_use(kept)
    is_in_step[holder], is_in_step[kept] = nil, nil
    if history.alias[kept] or (aside[kept] and records.virtual[kept]) then
      for key in next, values do view.touch(holder, key, false, true) end
    end
  end
end

--- Takes out the hooks and subscriptions of a former run, as far as the new order does not have them yet.
---@param stretch Stretch
function view.rewind_entries(stretch)
  for holder, values in next, stretch.after or EMPTY do
    if records.virtual[holder] and records.virtual[holder] ~= "generator" then
      for key in next, values do view.touch(holder, key, false, true) end
    end
  end
end

--- Gives the game back all that it had.
function view.restore()
  for holder, values in next, aside do
    for key, value in next, values do set(holder, key, value) end
  end
  aside = {}
end

return view
