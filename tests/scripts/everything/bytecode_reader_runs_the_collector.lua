-- Bytecode loads correctly while its reader steps the collector at every byte.
local function make_bytecode()
  local lines = { "local all = {}" }
  for i = 1, 20 do
    lines[#lines + 1] = ("local name%d = 'text%d' all[%d] = function() return name%d .. 'tail%d' end"):format(i, i, i, i, i)
  end
  return string.dump(assert(loadstring(table.concat(lines, "\n") .. " return all", "=made")))
end
local bytecode, at = make_bytecode(), 0
collectgarbage()
local chunk = assert(load(function()
  at = at + 1
  collectgarbage("step")
  return bytecode:sub(at, at)
end))
collectgarbage()
for i, f in ipairs(chunk()) do
  assert(f() == "text" .. i .. "tail" .. i)
  assert(debug.getupvalue(f, 1) == "name" .. i)
end
print("ok")
