-- Once a script has forgotten a module that failed to load, so has the state.
collectgarbage()
local before = collectgarbage("count")
for i = 1, 5000 do
  local name = "broken" .. i
  package.preload[name] = error
  assert(not pcall(require, name))
  assert(select(2, pcall(require, name)):find("loop or previous error"))
  package.preload[name], package.loaded[name] = nil, nil
end
collectgarbage()
assert(collectgarbage("count") < before + 200, "the failures are still held")
print("ok")
