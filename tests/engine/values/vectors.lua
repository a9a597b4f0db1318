-- Generates programs of vector arithmetic, runs them, and gives all that they could see.
-- luacheck: read globals Vector2 Vector3 Point Color
local seed, programs = ...

local function random(count)
  seed = seed * 16807 % 2147483647
  return seed % count + 1
end

local function pick(list) return list[random(#list)] end

local NUMBERS = { "2", "0.1", "-3.7", "1e-40", "3e38", "0", "k", "k", "t.k", "(k + 1)", "(k * k)" }
local VECTORS = { "a", "a", "b", "b", "c", "t.v", "G", "up()" }
local ODD = {
  "1e39", "3.4028235e38", "(0/0)", "(1/0)", "'2'", "'x'", "nil", "t", "true", "k", "a", "gone", "other",
  "body.position", "body.copy", "Vector3.UP", "Quaternion(0, 90, 0)", "Tagged()", "Vector3", "newproxy()",
}

local function number() return random(40) == 1 and pick(ODD) or pick(NUMBERS) end

local function vector(depth, count)
  if random(60) == 1 then return pick(ODD) end
  local shape = depth > 0 and random(11) or 0
  if shape == 0 or shape == 11 then return pick(VECTORS) end
  if shape == 10 then
    local components = {}
    for i = 1, random(10) == 1 and random(5) or count do components[i] = number() end
    return "V(" .. table.concat(components, ", ") .. ")"
  end
  local left = vector(depth - 1, count)
  if shape <= 5 then return ("(%s %s %s)"):format(left, pick { "+", "+", "-", "*", "/" }, vector(depth - 1, count)) end
  if shape == 6 then return ("(%s %s %s)"):format(left, pick { "*", "*", "/" }, number()) end
  if shape == 7 then return ("(%s * %s)"):format(number(), left) end
  if shape == 8 then return "(-" .. left .. ")" end
  return ("(%s and %s or %s)"):format(pick { "k", "t.none" }, left, vector(depth - 1, count))
end

local STATEMENTS = {
  "a = @", "b = @", "t.v = @", "G = @", "c = @  a = b + c", "c = a * k  c = c + @", "a, b = @, @",
  "local d = @  a = a + d  see(d)", "local d, e = @, @  see(e - d, d, e)", "do local d = @ end  see(@)",
  "see(@ == @, @ ~= a, a == a * 1)", "for i = 1, 3 do a = a + b * i end", "b.x = 7  see(@)",
  "local d = @  d.y = 5  see(d)", "see((function(p) p = p * 2  return p + @, p end)(a))",
  "see((function() return @ end)())", "local d, e = V(1, 2, 3)  see(d, e)",
}

local START = [[
local V, other, a, b, c, gone, see = ...
local k, t, body = 1.5, { k = 0.25, v = b }, Body()
local function up() return c end
G = a
]]

local CLASSES = {
  { Vector3, 3, { "x", "y", "z" } },
  { Vector3, 3, { "x", "y", "z" } },
  { Vector2, 2, { "x", "y" } },
  { Point, 2, { "x", "y" } },
  { Color, 4, { "r", "g", "b", "a" } },
}

local seen, finished = {}, 0
for _ = 1, programs do
  local V, count, fields = unpack(pick(CLASSES))
  local function new() return V(unpack({ random(99) / 7, -random(9), random(999) / 13, 0.3 }, 1, count)) end
  local names, lines = {}, { START }
  local function show(value)
    if type(value) ~= "userdata" then return type(value) == "table" and "table" or tostring(value) end
    names[value] = names[value] or #seen
    local parts = { names[value] }
    for i, field in ipairs(fields) do
      parts[i + 1] = select(2, pcall(function() return ("%.17g"):format(value[field]) end))
    end
    return table.concat(parts, " ")
  end
  local function see(...)
    for i = 1, select("#", ...) do seen[#seen + 1] = show((select(i, ...))) end
  end
  -- The translation of a long function differs from that of a short one.
  lines[1] = START .. ("G = a\n"):rep(random(3) == 1 and random(200) or 0)
  for i = 2, 5 do
    lines[i] = pick(STATEMENTS):gsub("@", function() return vector(random(3), count) end) .. "  see(a, b, c, t.v, G)"
  end
  local source, gone = table.concat(lines, "\n"), new()
  gone:delete()
  seen[#seen + 1] = source
  local other = V == Vector2 and Vector3.ONE or Vector2.ONE
  local ok, problem = pcall(assert(loadstring(source, "=generated")), V, other, new(), new(), new(), gone, see)
  seen[#seen + 1] = tostring(problem)
  if ok then finished = finished + 1 end
end
return seen, finished
