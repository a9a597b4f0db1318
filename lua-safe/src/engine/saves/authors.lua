-- Records who sets and who removes each free hook or subscription, for a save to list and a restore to go by.

---@type Host, Modules
local host, modules = ...
local lists, calls, registry, phases = modules.lists, modules.calls, modules.registry, modules.phases
local environments, free_hooks, displaced = modules.environments, modules.free_hooks, modules.displaced

local next, running, setmetatable, sub, type = next, host.running, setmetatable, string.sub, type
local records, OPENING = registry.records, free_hooks.OPENING
local environment_of, root_of = free_hooks.environment_of, free_hooks.root_of

--- How many removed opening entries are remembered for one environment, and how many if no object removes them.
local MOST_MISSING, MOST_MISSING_OTHERWISE = 1024, 64
--- Only so much of a string goes into a hash.
local HASHED_BYTES = 64
local IS_OBJECT = { table = true, ["function"] = true, userdata = true, thread = true }
local NO_CALLS, WEAK_KEYS = { top = 0 }, { __mode = "k" }

--- The latest sets, senders and contexts that scripts have taken a free entry away from. There is a limit, since a
--- weak table never shrinks.
local parted, MOST_PARTED = { recent = setmetatable({}, WEAK_KEYS), older = {}, count = 0 }, 64

local authors = { parted = parted }

--- Tells apart the closures of one function, such as those of a `show(text)`. It is taken when the handler is set,
--- since a variable that changes later is no part of a save.
---@param handler function
---@return integer
local function hash_of_upvalues(handler)
  local sum = 0
  for name, value in next, host.upvalues_of(handler) do
    local text = type(value) == "string" and sub(value, 1, HASHED_BYTES) or value == true and "(true"
      or type(value) == "function" and "(" .. host.hashes_of(value)
    if text then sum = (sum + host.hash_of_text(name .. "=" .. text)) % 2 ^ 32 end
  end
  return sum
end

---@param stack Stack
---@return Record?
local function stopping_on(stack)
  for at = stack.top - 2, 1, -3 do
    if stack[at].method == "Stop" then return stack[at + 1] end
  end
end

---@return Stack
local function running_stack() return calls.stacks[running()] or (running() and NO_CALLS or calls.main) end

--- The script object whose `Stop` has led to the running code.
---@return Record?
local function stopping() return stopping_on(running_stack()) or stopping_on(calls.main) end
authors.stopping = stopping

--- The innermost script object whose method, handler or task is running.
---@return Record?
local function acting()
  if phases.count == 0 then return nil end
  local _, object = host.running_methods()
  local is_in_task, of_task = host.running_task()
  local record = records.items[object] or calls.owner(is_in_task) or records.items[of_task]
  return record and record.class and record or nil
end
authors.acting = acting

--- An opening entry that a newer version of the scripts has added is in no older save. A save tells that case from
--- one that was removed by listing the latter.
---@param entry Entry
local function note_missing(entry)
  local record = environments.by_table[environment_of(entry)]
  if not record then return end
  local missing = record.missing or lists.bucket(false, false)
  record.missing = record.missing or missing
  if missing.count >= (acting() and MOST_MISSING or MOST_MISSING_OTHERWISE) then return end
  lists.put(record.missing, free_hooks.missing_text_of(entry), true)
end

function registry.note_change(entry)
  local record = environments.by_table[environment_of(entry)]
  if record then record.restored_hooks = nil end
end

---@return boolean
local function is_opening() return host.frame_count() == 0 or host.top_levels() > 0 end

function registry.is_opening() return is_opening() and not acting() end

---@param entry Entry
local function note_starting(entry)
  local record = environments.by_table[environment_of(entry)]
  if record and (record.is_starting or host.frame_count() == 0) then record.last_starting = lists.serial end
end

function registry.note_author(entry, handler)
  local is_left, record = stopping() ~= nil, acting()
  if is_left and entry.handler and (entry.is_left or entry.author == OPENING) then displaced.note(entry) end
  local author = record and record.serial or (not is_left and is_opening() and OPENING)
  if entry.author == OPENING and author ~= OPENING and entry.handler then note_missing(entry) end
  if author == OPENING then note_starting(entry) end
  if is_left or author == OPENING then root_of(entry).is_listed = true end
  local held = handler and hash_of_upvalues(handler) or 0
  entry.author, entry.is_left, entry.held = author, is_left or nil, held ~= 0 and held or nil
  registry.note_change(entry)
end

---@param object any
local function note_parted(object)
  if parted.recent[object] then return end
  if parted.count >= MOST_PARTED then
    parted.recent, parted.older, parted.count = setmetatable({}, WEAK_KEYS), parted.recent, 0
  end
  parted.recent[object] = true
  parted.count = parted.count + 1
end

function registry.note_removal(entry)
  local stack, root, record = running_stack(), root_of(entry), stopping()
  -- One that removes itself has run out, and a `Stop` may tidy up after its object. Nobody gives those back.
  if (stack.top > 0 and stack[stack.top - 1] == entry) or (record and record.serial == entry.author) then return end
  if record and (entry.is_left or entry.author == OPENING) then displaced.note(entry) end
  if entry.author == OPENING then note_missing(entry) end
  if root.set or root.key then note_parted(root.set or root.key.value) end
  if entry.bucket.next == entry.bucket and IS_OBJECT[type(entry.key)] then note_parted(entry.key) end
end

return authors
