-- A jump out of a local's scope gives its closures a variable of their own.
local made = {}
local function results()
  local all = {}
  for i, get in ipairs(made) do all[i] = get() end
  made = {}
  return table.concat(all, " ")
end

do
  local n = 0
  ::again::
  local x = n
  made[#made + 1] = function() return x .. n end
  n = n + 1
  if n < 3 then goto again end
end
assert(results() == "03 13 23")

for i = 1, 3 do
  do
    local x = i
    made[i] = function() return x end
    goto continue
  end
  ::continue::
  local _ = "overwritten"
end
assert(results() == "1 2 3")

-- The closure is written after the jump, but made before it.
do
  local x = "goto"
  ::again::
  if made[1] then goto out end
  made[1] = function() return x end
  goto again
end
::out::
do local _ = "overwritten" end
assert(results() == "goto")

while true do
  local x = "break"
  ::again::
  if made[1] then break end
  made[1] = function() return x end
  goto again
end
do local _ = "overwritten" end
assert(results() == "break")

-- A local that stays in scope stays shared.
do
  local x = 1
  made[1] = function() return x end
  do local _ goto on end
  ::on::
  x = 2
end
assert(results() == "2")
print("ok")
