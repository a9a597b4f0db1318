-- Which former object each call stands for, when one line makes many or several lines change at once.

local PRELUDE = [[
  Unit = ScriptObject()  units = {}
  --- Marks each unit and its parts with its name, so that a mix-up shows.
  function play()
    for name, unit in pairs(units) do
      for _, part in pairs({ unit, unit.node, unit.body }) do part.mark = name end
    end
  end
  function show()
    local shown = {}
    for name, unit in pairs(units) do
      for _, part in pairs({ unit.node, unit.body }) do assert(part.mark == unit.mark, "has a part of another") end
      shown[#shown + 1] = name .. (unit.x or "") .. (unit.mark == name and "" or unit.mark and "!" or "+")
    end
    table.sort(shown)
    return unpack(shown)
  end
]]

local A, B, C, Z = "{ 'a', 1 },\n", "{ 'b', 2 },\n", "{ 'c', 3 },\n", "{ 'z', 0 },\n"
local LEVEL, FILL = "{\n" .. A .. B .. C .. "}", "\n unit.x, units[d[1]] = d[2], unit\nend"
local MAKE = " do\n local unit = CreateScriptObject('Unit')"

local FORMS = {
  { "a named list", "local level = " .. LEVEL .. " for _, d in ipairs(level)" .. MAKE .. FILL },
  { "a list written in the loop", "for _, d in ipairs" .. LEVEL .. MAKE .. FILL },
  { "a list in another file", "for _, d in ipairs(require 'level')" .. MAKE .. FILL, "level" },
  { "a loop in a function", "function build(level) for _, d in ipairs(level)" .. MAKE .. FILL .. " end\nbuild" .. LEVEL },
  { "a counting loop", "level = " .. LEVEL .. " for i = 1, #level do local d = level[i]" .. MAKE:sub(4) .. FILL },
  { "with nodes", "for _, d in ipairs" .. LEVEL .. " do local node = {}\n local unit = CreateScriptObject(node, 'Unit')" .. FILL },
  { "with parts", "for _, d in ipairs" .. LEVEL .. MAKE .. " local body = {} unit.body = body" .. FILL },
}

local EDITS = {
  { A, Z .. A, "a1 b2 c3 z0+" }, { B, Z .. B, "a1 b2 c3 z0+" }, { A, "", "b2 c3" }, { B, "", "a1 c3" },
  { "'b', 2", "'b', 7", "a1 b7 c3" }, { A .. B, B .. A, "a1 b2 c3" },
}

for _, form in ipairs(FORMS) do
  for number, edit in ipairs(EDITS) do
    test("objects follow their items: " .. form[1] .. ", edit " .. number, function()
      local game = start({ main = PRELUDE .. form[2], level = "return " .. LEVEL })
      game:run("play()")
      if number == 1 then game:resume() end
      game:edit(form[3] or "main", edit[1], edit[2])
      game:expect("show()", edit[3])
    end)
  end
end

--- Plays, and makes each edit in turn.
local function check(name, text, ...)
  local edits = { ... }
  test(name, function()
    local game = start(PRELUDE .. text)
    game:run("play()")
    for _, edit in ipairs(edits) do
      game:edit("main", edit[1], edit[2])
      game:expect("show()", edit[3])
    end
  end)
end

check("objects follow names in a list",
  "for _, name in ipairs { 'a', 'b', 'c' } do\n units[name] = CreateScriptObject('Unit')\nend",
  { "'a',", "'z', 'a',", "a b c z+" }, { "'z', 'a',", "", "b c" })

check("objects follow the keys of a table",
  "for name, x in pairs { a = 1, b = 2 } do\n units[name] = CreateScriptObject('Unit') units[name].x = x\nend",
  { "a = 1", "y = 0, z = 0, a = 2", "a2 b2 y0+ z0+" })

check("objects follow the squares of a map",
  "for y, row in ipairs { '..o.o', 'o....' } do for x = 1, #row do if row:sub(x, x) == 'o' then\n"
    .. " units[x .. y] = CreateScriptObject('Unit')\nend end end",
  { "..o.o", "o.o.o", "11+ 12 31 51" }, { "o.o.o", "....o", "12 51" })

check("objects stay when their loop counts from elsewhere",
  "for x = 0, 20, 10 do\n local unit = CreateScriptObject('Unit') unit.x, units['u' .. math.floor(x / 10)] = x, unit\nend",
  { "0, 20, 10", "5, 25, 10", "u05 u115 u225" })

check("a reworded line keeps its object, also if a new one comes before it",
  "local function spawn(name, x) units[name] = CreateScriptObject('Unit') units[name].x = x end\n"
    .. "spawn('a', 1)\nspawn('b', 2)",
  { "spawn('b', 2)", "spawn('z', 0)\nspawn('b', 3)", "a1 b3 z0+" })
