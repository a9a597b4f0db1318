-- Finds out which items of an edited list are which of the old one, when they have no names to go by.

---@type Core
local core = ...

local next, sort = core.next, core.sort

local align = {}

--- Sums of digests are kept below this, where they are exact.
local MODULUS = 2 ^ 50

---@class Alignment
---@field to table<integer, integer> for an old position, the new one
---@field from table<integer, integer> the reverse

---@param alignment Alignment
---@param old integer
---@param new integer
local function link(alignment, old, new) alignment.to[old], alignment.from[new] = new, old end

--- For each key that only one item has, among those that are not yet linked, its position.
---@param count integer
---@param linked table<integer, integer>
---@param keys_of fun(at: integer): any[]
---@return table<any, integer|false>
local function unique_keys(count, linked, keys_of)
  local positions = {}
  for at = 1, count do
    for _, key in next, linked[at] and {} or keys_of(at) do
      positions[key] = (positions[key] == nil or positions[key] == at) and at
    end
  end
  return positions
end

--- Calls `visit` with the bounds of each run of old items that are not linked, and of the new ones at the same place.
---@param alignment Alignment
---@param old_count integer
---@param new_count integer
---@param visit fun(old_first: integer, old_last: integer, new_first: integer, new_last: integer)
local function each_gap(alignment, old_count, new_count, visit)
  local to, from, first = alignment.to, alignment.from, 1
  while first <= old_count do
    local last = first - 1
    while last < old_count and not to[last + 1] do last = last + 1 end
    if last >= first then
      local new_first = (to[first - 1] or 0) + 1
      local new_last = new_first - 1
      while new_last < new_count and not from[new_last + 1] do new_last = new_last + 1 end
      visit(first, last, new_first, new_last)
    end
    first = last + 2
  end
end

--- Links the items with equal keys: those at the ends, then those whose key is unique, then their neighbours.
---@param olds any[] a key for each item, which is neither `nil` nor NaN
---@param news any[]
---@return Alignment
function align.equal(olds, news)
  local alignment, same = { to = {}, from = {} }, core.rawequal
  local function link_ends(old_first, old_last, new_first, new_last)
    while old_first <= old_last and new_first <= new_last and same(olds[old_first], news[new_first]) do
      link(alignment, old_first, new_first)
      old_first, new_first = old_first + 1, new_first + 1
    end
    while old_first <= old_last and new_first <= new_last and same(olds[old_last], news[new_last]) do
      link(alignment, old_last, new_last)
      old_last, new_last = old_last - 1, new_last - 1
    end
  end
  link_ends(1, #olds, 1, #news)
  local old_positions = unique_keys(#olds, alignment.to, function(at) return { olds[at] } end)
  for key, new in next, unique_keys(#news, alignment.from, function(at) return { news[at] } end) do
    if new and old_positions[key] then link(alignment, old_positions[key], new) end
  end
  each_gap(alignment, #olds, #news, link_ends)
  return alignment
end

--- Links what is left by its position among its linked neighbours, if `accept` agrees. That is also told whether
--- as many old items are left there as new ones.
---@param alignment Alignment
---@param old_count integer
---@param new_count integer
---@param accept fun(old: integer, new: integer, is_even: boolean): boolean
function align.by_position(alignment, old_count, new_count, accept)
  each_gap(alignment, old_count, new_count, function(old_first, old_last, new_first, new_last)
    local is_even = old_last - old_first == new_last - new_first
    for old = old_first, old_last do
      local new = new_first + old - old_first
      if new <= new_last and accept(old, new, is_even) then link(alignment, old, new) end
    end
  end)
end

---@param features number[]
---@return number
function align.sum(features)
  local sum = 0
  for at = 1, #features do sum = (sum + features[at]) % MODULUS end
  return sum
end

---@param a number[]
---@param b number[]
---@return boolean
function align.share_a_feature(a, b)
  local has = {}
  for at = 1, #a do has[a[at]] = true end
  for at = 1, #b do
    if has[b[at]] then return true end
  end
  return false
end

--- Each candidate is `{ votes, old, new }`. The most votes come first, and then the smallest move.
---@return boolean
local function is_better(a, b)
  local a_move, b_move = (a[2] - a[3]) * (a[2] - a[3]), (b[2] - b[3]) * (b[2] - b[3])
  if a[1] ~= b[1] then return a[1] > b[1] elseif a_move ~= b_move then return a_move < b_move end
  return a[2] < b[2] or (a[2] == b[2] and a[3] < b[3])
end

--- Links items by their *features*, which are digests of what they hold: first those that are the same, and then
--- those that share the most features which no others have. A feature that is listed twice counts twice.
---@param olds number[][]
---@param news number[][]
---@return Alignment
function align.by_features(olds, news)
  local old_sums, new_sums = {}, {}
  for at = 1, #olds do old_sums[at] = align.sum(olds[at]) end
  for at = 1, #news do new_sums[at] = align.sum(news[at]) end
  local alignment, candidates = align.equal(old_sums, new_sums), {}
  local old_positions = unique_keys(#olds, alignment.to, function(at) return olds[at] end)
  local new_positions = unique_keys(#news, alignment.from, function(at) return news[at] end)
  for new = 1, #news do
    local votes, features = {}, news[new]
    for at = 1, alignment.from[new] and 0 or #features do
      local old = new_positions[features[at]] and old_positions[features[at]]
      if old then votes[old] = (votes[old] or 0) + 1 end
    end
    for old, count in next, votes do candidates[#candidates + 1] = { count, old, new } end
  end
  sort(candidates, is_better)
  for at = 1, #candidates do
    local old, new = candidates[at][2], candidates[at][3]
    if not alignment.to[old] and not alignment.from[new] then link(alignment, old, new) end
  end
  return alignment
end

return align
