-- Numbers that functions count up and down by one. If an edit makes one more call that counts, the game's number
-- goes up by one, and does not start again from the text's. One that is the length of a list stays that.

---@type Core, Modules
local core, modules = ...
local records, history, members = modules.records, modules.history, modules.members

local next, type = core.next, core.type
local NIL, get, open = records.NIL, records.get, records.open

local EMPTY = {}
local counts = {}

--- For each place, how many more steps the new order has; and how many of the dropped ones the game has taken back.
---@type Places, Places
local gained, taken_back = {}, {}
--- The places that hold the size of a table, each as a holder, a key and that table.
local sizes = {}
--- The same for the lengths of lists; and for each holder, the names of its fields by the number that they have.
local lengths, numbers = {}, {}

function counts.reset() gained, taken_back, sizes, lengths, numbers = {}, {}, {}, {}, {} end

---@param sums Places
---@param stretch Stretch
---@param sign integer
local function add_steps(sums, stretch, sign)
  for holder, steps in next, stretch.steps or EMPTY do
    local sum = open(sums, holder)
    for key, count in next, steps do sum[key] = (sum[key] or 0) + sign * count end
  end
end

--- Says that the game has destroyed the object whose `Start` this is, and so has counted it out already.
---@param stretch Stretch
function counts.note_taken_back(stretch) add_steps(taken_back, stretch, 1) end

---@param map table
---@return integer
local function live_size(map)
  local size = 0
  for _ in next, map do size = size + 1 end
  return size
end

---@param holder table
---@param value_of fun(holder: any, key: any): any
---@return integer
local function recorded_size(holder, value_of)
  local size = 0
  for key in next, history.keys(holder) do
    local value = value_of(holder, key)
    if key ~= records.METATABLE and value ~= nil and value ~= NIL then size = size + 1 end
  end
  return size
end

--- The table in `holder` whose size is in this place: in both orders, and in the game.
---@param holder table
---@param key any
---@return table?
local function counted_table(holder, key)
  local old, new, live = history.old_value(holder, key), history.new_value(holder, key), get(holder, key)
  for field in next, history.old_image(holder) and history.keys(holder) or history.new_image(holder) or EMPTY do
    local inner = get(holder, field)
    if type(inner) == "table" and inner ~= NIL and field ~= records.METATABLE
      and (type(old) ~= "number" or recorded_size(inner, history.old_value) == old)
      and recorded_size(inner, history.new_value) == new and live_size(inner) == live then
      return inner
    end
  end
end

--- Comes before anything is changed.
---@param gone Stretch[]
---@param made Stretch[]
function counts.judge(gone, made)
  for at = 1, #gone do add_steps(gained, gone[at], -1) end
  for at = 1, #made do add_steps(gained, made[at], 1) end
  for holder, steps in next, gained do
    for key, count in next, type(holder) == "table" and steps or EMPTY do
      local inner = (count ~= 0 or next(members.held)) and counted_table(holder, key)
      if inner then sizes[#sizes + 1] = { holder, key, inner } end
    end
  end
end

--- The value for an edited place that the game has changed, if the edit is only one of counting.
---@param holder any
---@param key any
---@param old any
---@param new any
---@param live any
---@return number?
function counts.merged(holder, key, old, new, live)
  local steps = (gained[holder] or EMPTY)[key]
  if old == NIL then old = 0 end
  if new == NIL then new = 0 end
  if not steps or type(old) ~= "number" or type(new) ~= "number" or type(live) ~= "number" then return nil end
  -- What the game had counted before a file ran is in that file's values too.
  if steps == 0 or (new - old ~= steps and history.alias[holder]) then return nil end
  return live + steps + ((taken_back[holder] or EMPTY)[key] or 0)
end

--- Has those fields of a holder follow the length of a list that are its length in both orders, and in the game.
---@param holder any
---@param target any what the game has for the holder
---@param list table the game's
---@param old_length integer
---@param new_length integer
function counts.follow_length(holder, target, list, old_length, new_length)
  if type(holder) ~= "table" then return end
  if not numbers[holder] then
    numbers[holder] = {}
    for key in next, history.keys(holder) do
      local value = type(key) == "string" and history.new_value(holder, key)
      if type(value) == "number" and value >= 0 then records.append(numbers[holder], value, key) end
    end
  end
  for _, key in next, numbers[holder][new_length] or EMPTY do
    if history.old_value(holder, key) == old_length and get(target, key) == #list then
      lengths[#lengths + 1] = { target, key, list }
    end
  end
end

--- Comes last.
function counts.apply()
  for at = 1, #lengths do records.set(lengths[at][1], lengths[at][2], #lengths[at][3]) end
  for at = 1, #sizes do
    local holder, size = sizes[at][1], live_size(sizes[at][3])
    records.set(holder, sizes[at][2], size)
    -- It was made for a held object alone, so it is in no set of those that are in use.
    for set in next, size == 0 and history.fresh[holder] and members.new[holder] or EMPTY do
      records.set(set, holder, NIL)
    end
  end
end

return counts
