-- The host's objects.
local steps = ...

local function add(step) steps[#steps + 1] = step end

do -- values, fields of their own, methods and identity
  local point, doubled = Point(1), Point(0).doubled
  local names = { [point] = "first", [Point] = "class" }
  point.self, point.list = point, {}
  add(function(round)
    point.x = point.x + round
    table.insert(point.self.list, doubled(point))
    return names[point] .. names[Point] .. tostring(point) .. table.concat(point.list, " ")
  end)
end

do -- fields of objects, and items of collections
  local one, other = bag(), bag()
  local at, points, item = one.at, one.points, one.points[2]
  other.points[1], item.note = item, "noted"
  local key
  add(function(round)
    at.x, item.x = at.x + 1, item.x + 10
    table.insert(points, 1, Point(round))
    key = next(one.counts, key)
    return table.concat({ one.at.x, #one.points, one.points[round + 2].x, other.points[1].x, item.note, tostring(key),
      tostring(one.at == at and one.points[round + 2] == item) }, " ")
  end)
end

do -- objects that only `delete` ends, and those that have ended
  local weak, gone = setmetatable({}, { __mode = "v" }), bag()
  local field, item = gone.at, gone.points[1]
  gone:delete()
  add(function(round)
    weak[round] = Point:new(round)
    if round > 2 then weak[round - 2]:delete() end
    collectgarbage()
    return (round > 1 and weak[round - 1].x or 0) .. tostring(gone) .. tostring(field) .. tostring(item)
  end)
end

do -- the host's own
  local first = unit(1)
  add(function(round) return tostring(first == unit(1)) .. tostring(unit(round) == first) end)
end
