-- Stands between the scripts and the saved objects while a restore runs their methods again. A call that would
-- create an object gets the saved one that the same call made in play: see `objects/creators.lua`.

---@type Host, Modules
local host, modules = ...
local registry, creators = modules.registry, modules.creators

local setmetatable = setmetatable
local UNSTARTED, LIVE = registry.UNSTARTED, registry.LIVE

--- Saved objects that only their order or their numbers tell apart, oldest first.
---@class Queue
---@field first integer all before it have been claimed
---@field by_number table<integer, Record>|false unless one has no number, or two have the same
---@field [integer] Record

--- The saved objects that agree in creator, method, class and owner.
---@class Siblings
---@field all Queue
---@field on_node table<any, Queue>

---@class Matcher
---@field groups table<string, table<table, Siblings>> by `key_of`, and then by class
---@field is_saved table<integer, true> by serial, as is the next
---@field claimed table<integer, Siblings>
---@field lacks_creators boolean whether only class and node are known, as in version 1 of the format
---@field is_starting boolean whether the objects have yet to get their attributes
---@field is_paused boolean
---@field claimed_attributes table[] objects that the running method has claimed, each followed by its attributes
local Matcher = {}
local METATABLE = { __index = Matcher }

local matching = {}

---@param lacks_creators boolean
---@return Matcher
function matching.new(lacks_creators)
  return setmetatable({
    groups = {}, is_saved = {}, claimed = {}, claimed_attributes = {},
    lacks_creators = lacks_creators, is_starting = true, is_paused = false,
  }, METATABLE)
end

---@param creator integer a serial
---@param owner integer
---@param method string?
---@return string
local function key_of(creator, owner, method) return creator .. " " .. owner .. " " .. method end

---@param record Record
---@return any
local function node_of(record) return record.node and record.node.value end

---@param queue Queue?
---@param record Record
---@param number integer?
---@return Queue
local function enqueue(queue, record, number)
  queue = queue or { first = 1, by_number = {} }
  local by_number = queue.by_number
  if number and by_number and not by_number[number] then by_number[number] = record else queue.by_number = false end
  queue[#queue + 1] = record
  return queue
end

--- Adds a saved object, whose record has its creator.
---@param record Record
function Matcher:add(record)
  self.is_saved[record.serial] = true
  local key = self.lacks_creators and "" or record.creator and key_of(record.creator, record.id, record.method)
  if not key then return end
  local by_class, class, node = self.groups[key] or {}, record.class.value, node_of(record)
  local siblings = by_class[class] or { on_node = {} }
  self.groups[key], by_class[class] = by_class, siblings
  siblings.all = enqueue(siblings.all, record, record.number)
  siblings.on_node[node] = enqueue(siblings.on_node[node], record, record.number_on_node)
end

---@param record Record
---@return boolean
function Matcher:is_free(record)
  return not self.claimed[record.serial] and record.state <= (self.lacks_creators and UNSTARTED or LIVE)
end

---@param queue Queue?
---@param number integer?
---@return Record?
function Matcher:pick(queue, number)
  if not queue then return nil end
  if number and queue.by_number then
    local record = queue.by_number[number]
    return record and self:is_free(record) and record or nil
  end
  while queue[queue.first] and not self:is_free(queue[queue.first]) do queue.first = queue.first + 1 end
  return queue[queue.first]
end

--- The saved object for a call that would create one. The arguments after the node are from `creators.find`.
---@param owner integer
---@param class table
---@param node any
---@param creator Record?
---@param method string?
---@param number integer?
---@param number_on_node integer?
---@param helper string?
---@return Record?
function Matcher:claim(owner, class, node, creator, method, number, number_on_node, helper)
  local key = self.lacks_creators and "" or creator and key_of(creator.serial, owner, method)
  if self.is_paused or not key then return nil end
  local siblings = self.groups[key] and self.groups[key][class]
  if not siblings and helper and creator and not self.is_starting then
    -- In play it may have been another method that called the helper.
    key = key_of(creator.serial, owner, helper)
    siblings = self.groups[key] and self.groups[key][class]
  end
  if not siblings then return nil end
  local on_node = siblings.on_node[node or false]
  local record = self:pick(on_node, number_on_node)
  -- The method may make the node too, and that is then a new one.
  if not on_node and not self.lacks_creators then record = self:pick(siblings.all, number) end
  if not record then return nil end

  self.claimed[record.serial] = siblings
  if creator and self.lacks_creators then creators.set(record, creator, method, number, number_on_node) end
  if not self.is_starting then
    local list = self.claimed_attributes
    list[#list + 1], list[#list + 2] = record.value, host.copy_attributes(record.value)
  end
  return record
end

--- Takes back what a method has set in the objects that it took for new.
function Matcher:put_back_attributes()
  local list = self.claimed_attributes
  if not list[1] then return end
  self.claimed_attributes = {}
  for at = 1, #list, 2 do host.replace_attributes(list[at], list[at + 1]) end
end

--- Whether `Destroy` is to leave an object alone. The data says that it is alive, and a `Start` or a `Stop` has run in
--- play already. The object can then be claimed again.
---@param record Record
---@return boolean
function Matcher:spares(record)
  if self.lacks_creators or not (self.is_starting and self.is_saved[record.serial]) then return false end
  local siblings = self.claimed[record.serial]
  if siblings then siblings.all.first, siblings.on_node[node_of(record)].first = 1, 1 end
  self.claimed[record.serial] = nil
  return true
end

return matching
