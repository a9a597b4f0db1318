-- expect: time
-- Code without loops or calls is stopped when memory is so full that each of its
-- allocations costs a full collection.
local burst = assert(loadstring("local t\n" .. ("t = {} t[1] = 1 t[2] = 2 t[3] = 3\n"):rep(20000)))
local live, block, reserve = {}, ("x"):rep(2^16), { ("y"):rep(2000) }
for i = 1, 100000 do live[i] = {} end
local function fill(make) while true do live = { live, make() } end end
local count = 0
local function large() count = count + 1; return block .. count end
local function small() end
pcall(fill, large)
pcall(fill, small)
reserve[1] = nil
while true do pcall(burst) end
