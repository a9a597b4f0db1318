-- Every kind of message, and a traceback, has the whole name of the file.
for _, folders in ipairs { 1, 8, 12, 100, 10000 } do
  for _, mark in ipairs { "@", "=" } do
    local name = "mods/" .. ("folder/"):rep(folders) .. "a.lua"
    local function starts(text, line) assert(text:sub(1, #name + 3) == name .. ":" .. line .. ":", text) end
    starts(select(2, loadstring("\nx = = 1", mark .. name)), 2)
    starts(select(2, loadstring("goto nowhere", mark .. name)), 1)
    for _, code in ipairs { "error('x')", "local x = nil + 1", "assert(false)", "math.floor()", "coroutine.wrap(function() error('x', 0) end)()" } do
      starts(select(2, pcall(loadstring(code, mark .. name))), 1)
    end
    local traceback = loadstring("return ((function()\nreturn (debug.traceback()) end)())", mark .. name)()
    assert(traceback:find("\t" .. name .. ":2: in function <" .. name .. ":1>", 1, true), traceback)
  end
end
print("ok")
