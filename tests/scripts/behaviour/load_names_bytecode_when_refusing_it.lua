-- load and loadstring say that it is bytecode that they refuse.
local image = string.dump(function() end)
local chunk, message = loadstring(image)
assert(chunk == nil and message:find("bytecode"))
chunk, message = load(function() return image end)
assert(chunk == nil and message:find("bytecode"))
print("ok")
