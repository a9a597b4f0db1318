-- In `short_src` a long path keeps its file name, and no name is cut inside a UTF-8 character.
local function shown(name) return debug.getinfo(loadstring("", name), "S").short_src end
local file = ("f"):rep(52) .. ".lua"
assert(shown("@" .. ("folder/"):rep(20) .. file) == "..." .. file)
assert(shown("@" .. ("folder/"):rep(20) .. "a.lua"):find("^%.%.%..*/folder/a%.lua$"))
assert(shown("@abc" .. file) == "abc" .. file and shown("@a.lua") == "a.lua")
local euro = "\226\130\172"
for shift = 0, 2 do
  for _, kind in ipairs({ "@", "=", "" }) do
    local padding = ("x"):rep(shift)
    local name = shown(kind .. padding .. euro:rep(40) .. padding)
    assert(name:find(euro) and not name:gsub(euro, ""):find("[\128-\255]"), name)
  end
end
print("ok")
