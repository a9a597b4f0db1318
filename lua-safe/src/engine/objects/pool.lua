-- A pool of empty tables, from which script objects are made.
--
-- With many objects, a frame's time goes to cache misses on the objects' tables. So the tables are allocated
-- in batches, which puts them next to each other in memory, away from their records. Each is presized for its
-- fields, since a table that grows moves its fields to wherever there is space.

---@type Host
local host = ...

local next, pcall, type = next, pcall, type
local ceil, min = math.ceil, math.min
local empty_table = host.accelerate("receiver", host.empty_table)

--- A batch has one table for every `OBJECTS_PER_SPARE` live objects, up to enough to fill several pages.
local LARGEST_BATCH, OBJECTS_PER_SPARE = 256, 8
--- The least and the most fields that a table is presized for. The size is a power of two.
local LEAST_ROOM, MOST_ROOM = 2, 32

--- The unused tables of the last batch, for each size.
---@type table<integer, table[]>
local spares_by_room = {}

local pool = {
  --- The highest number of live objects at the time that a batch was made.
  peak = 0,
}

---@param model table
---@return integer
local function room_for_fields_of(model)
  local room, fields, keys = LEAST_ROOM, 0, 0
  for key in next, model do
    keys = keys + 1
    if type(key) ~= "number" then fields = fields + 1 end
    if fields > room then room = room * 2 end
    if room == MOST_ROOM or keys > 2 * MOST_ROOM then break end
  end
  return room
end

---@param model table|false an object whose fields the new one is likely to get
---@param alive integer how many objects there are
---@return table
function pool.take(model, alive)
  local room = LEAST_ROOM
  if model then
    -- Another task can change the model in the middle of the count.
    local is_counted, counted = pcall(room_for_fields_of, model)
    if is_counted then room = counted end
  end
  local spares = spares_by_room[room]
  if not (spares and spares[1]) then
    if alive < OBJECTS_PER_SPARE then return (empty_table(room)) end
    spares = host.empty_tables(min(LARGEST_BATCH, ceil((alive + 1) / OBJECTS_PER_SPARE)), room)
    spares_by_room[room] = spares
    if alive > pool.peak then pool.peak = alive end
  end
  local last = #spares
  local spare = spares[last]
  spares[last] = nil
  return spare
end

--- Frees the unused tables, for when most objects have been destroyed.
function pool.trim()
  pool.peak = 0
  for room = LEAST_ROOM, MOST_ROOM do spares_by_room[room] = nil end
end

return pool
