-- The sandbox's libraries have just the listed fields, however they are reached.
local expected = {
  os = "clock date difftime time", debug = "getinfo traceback", package = "config cpath loaded loaders path preload seeall",
  io = "close flush output stderr stdout type write",
}
for name, fields in pairs(expected) do
  local found = {}
  for field in pairs(require(name)) do found[#found + 1] = field end
  table.sort(found)
  assert(table.concat(found, " ") == fields and _G[name] == package.loaded[name], name)
end
assert(getfenv(require) == _G and getfenv(package.loaders[1]) == _G)
assert(dofile == nil and loadfile == nil and next(package.preload) == nil)
print("ok")
