-- Long assignments inside each other's targets compile or are refused, within the native stack.
local source = "a = 1"
for depth = 97, 1, -1 do
  source = ("a,"):rep(math.max(195 - 2 * depth, 1)) .. "a[function() " .. source .. " end] = 1"
end
local chunk, message = loadstring(source, "=nested")
assert(chunk or message:find("C stack overflow"), message)
print("ok")
