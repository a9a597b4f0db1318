-- The data files that top levels have read with `GetFile`. A stretch that has read one which has changed is stale.

---@type Core, Modules
local core, modules = ...
local records, timeline = modules.records, modules.timeline

local next, open = core.next, records.open

--- In the place of a checksum: the file was not there, or stretches have read it in several versions.
local NO_CHECKSUM = -1
local EMPTY = {}

---@class Input
---@field environment table whose `GetFile` has read it
---@field name string
---@field checksum number

local inputs = {}

--- During a reload, the new checksums by environment and name.
---@type Places
local changed = EMPTY

---@return boolean
function inputs.are_wanted() return core.current() ~= nil end

--- Call it within `GetFile`.
---@param environment table
---@param name string
---@param checksum number?
function inputs.note(environment, name, checksum)
  local activity = core.current() --[[@as Activity]]
  timeline.note(activity, "inputs", environment, name, checksum or NO_CHECKSUM)
  activity.is_harmless = true
  -- So the buffer counts as made from the bytes.
  core.add_to_call(checksum)
end

--- Each file once.
---@param all Files[]
---@return Input[]
function inputs.list(all)
  local found, known = {}, {}
  ---@param part Stretch|Run
  local function add(part)
    for environment, checksums in next, part.inputs or EMPTY do
      for name, checksum in next, checksums do
        local input = open(known, environment)[name]
        if not input then
          found[#found + 1] = { environment = environment, name = name, checksum = checksum }
          known[environment][name] = found[#found]
        elseif input.checksum ~= checksum then
          input.checksum = NO_CHECKSUM
        end
      end
    end
  end
  for at = 1, #all do
    for _, run in next, all[at].runs do records.each_part(run, add) end
  end
  return found
end

---@param edits Input[]
function inputs.begin(edits)
  changed = {}
  for at = 1, #edits do open(changed, edits[at].environment)[edits[at].name] = edits[at].checksum end
end

---@param stretch Stretch
---@return boolean
function inputs.have_changed(stretch)
  for environment, checksums in next, stretch.inputs or EMPTY do
    for name, checksum in next, changed[environment] or EMPTY do
      if (checksums[name] or checksum) ~= checksum then return true end
    end
  end
  return false
end

--- A stretch that could not run again has been reported, and is not to be so at every later reload.
---@param stretches Stretch[] the old ones
function inputs.finish(stretches)
  for at = 1, next(changed) and #stretches or 0 do
    for environment, checksums in next, stretches[at].inputs or EMPTY do
      for name, checksum in next, changed[environment] or EMPTY do checksums[name] = checksums[name] and checksum end
    end
  end
  changed = EMPTY
end

return inputs
