-- What only a dead entry of a weak table holds is garbage, though it takes a second collection.
local block = ("x"):rep(2^20)
local by_object, by_name = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "v" })
collectgarbage("stop")
for i = 1, 100 do by_object[{}] = i .. block end
for i = 1, 100 do by_name[i .. block] = {} end
for i = 1, 100 do
  local link = {}
  by_object[{}], by_object[link] = link, i .. block
end
print("ok")
