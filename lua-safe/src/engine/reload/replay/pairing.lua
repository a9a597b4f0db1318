-- Finds out which object of a former run each fresh object of the new run stands for.
--
-- Two objects are versions of each other if the two runs have put them in the same place. Where that would pair one
-- object with several, the surer ways go first: the name under which each was first stored, the code of a function,
-- and what the items of a list hold.

---@type Core, Modules
local core, modules = ...
local records, history, view, align = modules.records, modules.history, modules.view, modules.align

local find, next, rawequal, sort, type = core.find, core.next, core.rawequal, core.sort, core.type
local births, names, made_by, is_object = records.births, records.names, records.made_by, records.is_object
local NIL, add_all, digest = records.NIL, records.add_all, core.digest

local EMPTY = {}
--- The order in which the kinds of work are done.
local SURE, RECODED, LISTS, SAME_NAME, RENAMED, KEYS = 1, 2, 3, 4, 5, 6

local pairing = {
  --- Is told of each pair of tables.
  ---@type fun(old: table, new: table)|false
  on_pair = false,
}

--- What some stretches in a row have done together.
---@class Summary
---@field stretches Stretch[]
---@field writes Places
---@field locals table<string, any>
---@field is_reused table<string, true> the names of locals that have had several objects, as in a loop
---@field cells table<string, function|false>
---@field is_measured table<any, any> the holders whose length has been read before a write
---@field squares table<any, true>?

--- The state of one call of `settle`.
---@type Summary, Summary, table[], integer[], integer, function[][], table<any, number>
local olds, news, queues, heads, earliest, closures, sums
local code_digests = {}

function pairing.reset() olds, news, queues, closures, sums, code_digests = EMPTY, EMPTY, EMPTY, EMPTY, EMPTY, {} end

---@param stretches Stretch[]
---@param left_out table<string, true>? the locals whose names say nothing
---@return Summary
function pairing.summary(stretches, left_out)
  local writes, locals, cells, is_measured, is_reused = {}, {}, {}, {}, {}
  for at = 1, #stretches do
    local stretch = stretches[at]
    for holder, values in next, stretch.after or EMPTY do
      add_all(records.open(writes, holder), values)
      is_measured[holder] = is_measured[holder] or ((stretch.reads or EMPTY)[holder] or EMPTY)[records.LENGTH]
    end
    for name, value in next, stretch.locals or EMPTY do
      if locals[name] ~= nil and not rawequal(locals[name], value) then is_reused[name] = true end
      locals[name] = value
    end
    add_all(cells, stretch.cells)
  end
  for name in next, left_out or EMPTY do locals[name], cells[name] = nil, nil end
  return {
    stretches = stretches, writes = writes, locals = locals, is_reused = is_reused, cells = cells,
    is_measured = is_measured,
  }
end

---@param body function
---@return number
local function code_digest(body)
  local code = core.code_of(body)
  if not code then return 0 end
  code_digests[code] = code_digests[code] or core.digest_code(body)
  return code_digests[code]
end

---@param value any
---@return boolean
local function is_unpaired(value)
  return history.fresh[value] and not history.kept[value] and not history.replaced[births[value]] or false
end

--- Whether an object is one of a former run that no fresh one stands for yet.
---@param value any
---@return boolean
local function is_free(value)
  if history.replaced[births[value]] then return not history.kept[value] end
  return made_by[value] ~= nil and not history.alias[value] and not history.fresh[value] and not births[value]
end

---@param summary Summary
---@param holder any
---@param birth Stretch?
---@return table
local function content(summary, holder, birth)
  local image, writes = birth and birth.images and birth.images[holder], summary.writes[holder]
  if image and writes then return add_all(add_all({}, image), writes) end
  return image or writes or EMPTY
end

---@param rank integer
---@param work fun(a: any, b: any, c: any)
local function later(rank, work, a, b, c)
  local queue = queues[rank]
  queue[#queue + 1] = { work, a, b, c }
end

local scan, offer

---@param old any
---@param new any
---@param birth Stretch where `old` counts as born
local function link(old, new, birth)
  local new_birth = births[new]
  history.kept[new], history.alias[old], history.fresh[old] = old, new, nil
  history.first_births[old] = history.first_births[old] or birth
  births[old], names[old], records.sparse[old] = new_birth, names[new], records.sparse[new]
  made_by[old], records.contents[old], records.lazy[old] = made_by[new], records.contents[new], records.lazy[new]
  local position = history.passed[new_birth]
  if position and position < earliest then earliest = position end
  if pairing.on_pair and type(old) == "table" then pairing.on_pair(old, new) end
end

---@param old function
---@param new function
---@param name any
local function pair_cells(old, new, name)
  old = history.kept[old] or old
  if not (is_unpaired(new) and is_free(old)) then return end
  local old_content, new_content = content(olds, old, births[old]), content(news, new, births[new])
  link(old, new, births[old])
  offer(old_content[1], new_content[1], name)
end

---@param body function
---@return table<string, function>
local function cells_of(body)
  local cells, upvalues = {}, core.upvalue_names(body)
  for index = 1, #upvalues do cells[upvalues[index]] = core.cell(body, index) end
  return cells
end

---@param old function
---@param new function
local function pair_closures(old, new)
  local former, old_birth, new_birth = view.in_use(old), births[old], births[new]
  link(old, new, old_birth)
  closures[#closures + 1] = { old, former, new }
  local old_cells, upvalues = cells_of(former), core.upvalue_names(new)
  for index = 1, #upvalues do
    local name = upvalues[index]
    if old_cells[name] then pair_cells(old_cells[name], core.cell(new, index), name) end
  end
  offer((old_birth.functions or EMPTY)[old], (new_birth.functions or EMPTY)[new], true)
end

---@param old any
---@param new any
local function pair(old, new)
  if not (is_unpaired(new) and is_free(old)) or type(old) ~= type(new) then return end
  if made_by[new] or made_by[old] then
    if made_by[old] ~= made_by[new] then return end
  elseif type(new) == "function" then
    return core.can_take_code(old, new) and pair_closures(old, new)
  end
  local old_content, new_content = content(olds, old, births[old]), content(news, new, births[new])
  link(old, new, births[old] or EMPTY)
  later(SURE, scan, old, old_content, new_content)
  if type(new) == "userdata" then offer(core.get(old, records.METATABLE), core.get(new, records.METATABLE), true) end
end

--- Says that two runs have put these into the same place.
---@param old any
---@param new any
---@param key any
function offer(old, new, key)
  if not (is_unpaired(new) and is_free(old)) then return end
  local name = names[new]
  if name ~= names[old] then
    later(RENAMED, pair, old, new)
  elseif type(key) == "string" and key ~= name and not find(key, "^__") then
    later(SAME_NAME, pair, old, new)
  elseif type(new) == "function" and code_digest(old) ~= code_digest(new) then
    later(RECODED, pair, old, new)
  else
    later(SURE, pair, old, new)
  end
end

-- Items without names -----------------------------------------------------------------------------------------------

--- A digest of a value: for a table, of the plain values in it.
---@param summary Summary
---@param value any
---@return any
local function outline(summary, value)
  if type(value) == "function" and not made_by[value] then return code_digest(value) end
  if type(value) ~= "table" or value == NIL then return value end
  if not (is_unpaired(value) or is_free(value)) then return core.address(history.kept[value] or value) end
  if not sums[value] then
    local features = {}
    for key, item in next, content(summary, value, births[value]) do features[#features + 1] = digest(key, item) end
    sums[value] = align.sum(features)
  end
  return sums[value]
end

---@param summary Summary
---@param value any
---@param features number[]
---@return number[]
local function add_features(summary, value, features)
  local is_open = is_unpaired(value) or is_free(value)
  if type(value) == "table" and is_open then
    for key, item in next, content(summary, value, births[value]) do
      features[#features + 1] = digest(key, outline(summary, item))
      -- A text is more often a name than a number is.
      if type(item) == "string" then features[#features + 1] = features[#features] end
    end
  elseif is_object(value) and not is_open then
    features[#features + 1] = digest(core.address(history.kept[value] or value))
  else
    features[#features + 1] = digest(true, outline(summary, value))
    for name, cell in next, core.code_of(value) and cells_of(view.in_use(value)) or EMPTY do
      features[#features + 1] = digest(name, content(summary, cell, births[cell])[1])
    end
  end
  return features
end

--- Pairs the items of two lists. With the two maps, the items are their keys, and the values count too.
---@param old_items any[]
---@param new_items any[]
---@param old_map table?
---@param new_map table?
local function pair_items(old_items, new_items, old_map, new_map)
  local function features_of(summary, items, map)
    local all = {}
    for at = 1, #items do
      all[at] = add_features(summary, items[at], {})
      if map then add_features(summary, map[items[at]], all[at]) end
    end
    return all
  end
  local old_features, new_features = features_of(olds, old_items, old_map), features_of(news, new_items, new_map)
  local alignment = align.by_features(old_features, new_features)
  align.by_position(alignment, #old_items, #new_items, function(old, new, is_even)
    return is_even or align.share_a_feature(old_features[old], new_features[new])
  end)
  for new = 1, #new_items do
    if alignment.from[new] then pair(old_items[alignment.from[new]], new_items[new]) end
  end
end

--- The values under number keys, in order; or nothing if those have gaps, and may not.
---@param map table
---@param may_have_gaps boolean
---@return any[]?
local function items_of(map, may_have_gaps)
  local items = {}
  for key, value in next, map do
    if type(key) == "number" and value ~= NIL then items[#items + 1] = key end
  end
  sort(items)
  if not may_have_gaps and items[1] and items[#items] - items[1] ~= #items - 1 then return nil end
  for at = 1, #items do items[at] = map[items[at]] end
  return items
end

---@param holder any
---@param old table
---@param new table
local function pair_lists(holder, old, new)
  -- Other runs have appended the items in between.
  local is_shared = news.is_measured[holder]
  local old_items, new_items = items_of(old, is_shared), items_of(new, is_shared)
  if old_items and new_items then return pair_items(old_items, new_items) end
  for key, value in next, new do
    if type(key) == "number" then offer(old[key], value, key) end
  end
end

---@param map table
---@param is_wanted fun(key: any): boolean
---@return any[] in the order of their births
local function object_keys(map, is_wanted)
  local keys, serials = {}, {}
  for key, value in next, map do
    if value ~= NIL and is_wanted(key) then
      local born = (births[key] or EMPTY).born or EMPTY
      local serial = born[key] or 0
      keys[#keys + 1], serials[key] = key, serial < 0 and -serial or serial
    end
  end
  sort(keys, function(a, b) return serials[a] < serials[b] end)
  return keys
end

---@param old table
---@param new table
local function offer_under_keys(_, old, new)
  for key, value in next, new do
    if history.kept[key] then offer(old[history.kept[key]], value, key) end
  end
end

--- The squares of grids. Such a table is known by where it is, however like one elsewhere it may be.
---@param summary Summary
---@return table<any, true>
local function squares_of(summary)
  if summary.squares then return summary.squares end
  local squares = {}
  local function add(places)
    for holder, values in next, places or EMPTY do
      for key, value in next, records.sparse[holder] and values or EMPTY do
        if type(key) == "number" and is_object(value) then squares[value] = true end
      end
    end
  end
  add(summary.writes)
  for at = 1, #summary.stretches do add(summary.stretches[at].images) end
  summary.squares = squares
  return squares
end

---@param holder any
---@param old table
---@param new table
local function pair_keys(holder, old, new)
  local squares = squares_of(news)
  local function is_movable(key) return is_unpaired(key) and not squares[key] end
  pair_items(object_keys(old, is_free), object_keys(new, is_movable), old, new)
  offer_under_keys(holder, old, new)
end

-- Places ------------------------------------------------------------------------------------------------------------

--- Where text and game have each made a table as it was needed, such as for one square of a grid or for the
--- listeners to one event, the game's stands for both.
---@param holder any
---@param key any
---@param new any
local function share_with_game(holder, key, new)
  local live = view.live(holder, key)
  if type(live) ~= "table" or live == NIL or type(new) ~= "table" or births[live] or history.fresh[live] then return end
  local new_content = content(news, new, births[new])
  link(live, new, { images = { [live] = EMPTY }, is_games = true })
  later(SURE, scan, live, EMPTY, new_content)
end

--- Offers what two runs have left in one holder.
---@param holder any the kept version
---@param old table
---@param new table
function scan(holder, old, new)
  local is_sparse, has_items, key_count = records.sparse[holder], false, 0
  local is_games = (history.first_births[holder] or EMPTY).is_games
  for key, value in next, new do
    if history.fresh[key] then
      key_count = key_count + 1
    elseif is_unpaired(value) then
      local former = old[key]
      if type(key) == "number" and not is_sparse then
        has_items = true
      elseif former ~= nil then
        offer(former, value, key)
      elseif is_free(history.old_value(holder, key)) then
        -- It has moved here from another file, or from another stretch.
        later(RENAMED, pair, history.old_value(holder, key), value)
      elseif (type(key) == "number" or is_games or records.lazy[value]) and not history.fresh[holder] then
        share_with_game(holder, key, value)
      end
    end
  end
  if has_items then later(LISTS, pair_lists, holder, old, new) end
  if key_count == 0 then return end
  later(LISTS, offer_under_keys, holder, old, new)
  later(KEYS, pair_keys, holder, old, new)
  queues[KEYS][#queues[KEYS]].size, queues[KEYS].is_sorted = key_count, false
end

--- The largest table goes first, since it is the one most likely to tell its keys apart.
---@param queue table
---@param head integer
local function sort_by_size(queue, head)
  local rest = {}
  for at = head, #queue do rest[#rest + 1], queue[at].order = queue[at], at end
  sort(rest, function(a, b) return a.size > b.size or (a.size == b.size and a.order < b.order) end)
  for at = 1, #rest do queue[head + at - 1] = rest[at] end
  queue.is_sorted = true
end

---@param last_rank integer
local function work(last_rank)
  local rank = SURE
  while rank <= last_rank do
    local queue, head = queues[rank], heads[rank]
    if rank == KEYS and not queue.is_sorted then sort_by_size(queue, head) end
    local job = queue[head]
    if job then
      queue[head], heads[rank], rank = false, head + 1, SURE
      job[1](job[2], job[3], job[4])
    else
      rank = rank + 1
    end
  end
end

--- A function counts as changed also if it now uses another variable of the same name.
local function note_recoded()
  for at = 1, #closures do
    local old, former, new = closures[at][1], closures[at][2], closures[at][3]
    local has_changed, old_cells = code_digest(former) ~= code_digest(new), cells_of(former)
    for name, cell in next, has_changed and EMPTY or cells_of(new) do
      local was = old_cells[name]
      has_changed = has_changed or not rawequal(history.kept[cell] or cell, history.kept[was] or was)
    end
    history.recoded[old] = history.recoded[old] or has_changed or nil
  end
end

--- Pairs what some new stretches have made with what the corresponding old ones did.
---@param old Summary
---@param new Summary
---@param old_values any[]? what the old ones ended with: results, or the arguments of a call
---@param new_values any[]?
---@param is_rough boolean? whether the stretches correspond only roughly, so that only names can be trusted
---@return integer the position of the first passed stretch that has had objects paired, or else a higher one
function pairing.settle(old, new, old_values, new_values, is_rough)
  olds, news, closures, sums, earliest = old, new, {}, {}, #history.line + 1
  queues, heads = { {}, {}, {}, {}, {}, {} }, { 1, 1, 1, 1, 1, 1 }
  for name, value in next, new.locals do
    local is_unsure = old.is_reused[name] or new.is_reused[name]
    if is_unsure then later(RENAMED, pair, old.locals[name], value) else offer(old.locals[name], value, name) end
  end
  for holder, writes in next, new.writes do
    if not history.fresh[holder] then later(SURE, scan, holder, old.writes[holder] or EMPTY, writes) end
  end
  -- An earlier stretch may have left objects unpaired within others.
  for at = 1, #new.stretches - 1 do
    for holder in next, new.stretches[at].images or EMPTY do
      local birth = history.first_births[holder]
      if birth then later(SURE, scan, holder, content(old, holder, birth), content(new, holder, new.stretches[at])) end
    end
  end
  for at, value in next, new_values or EMPTY do offer((old_values or EMPTY)[at], value, true) end
  work(is_rough and RECODED or RENAMED)
  for name, cell in next, new.cells do
    if cell and old.cells[name] then pair_cells(old.cells[name], cell, name) end
  end
  work(is_rough and RECODED or KEYS)
  note_recoded()
  olds, news, queues, closures, sums = EMPTY, EMPTY, EMPTY, EMPTY, EMPTY
  return earliest
end

return pairing
