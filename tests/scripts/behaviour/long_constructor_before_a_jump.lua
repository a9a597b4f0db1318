-- The last items of a very long constructor land in place when a jump follows it.
for blocks = 512 + 24, 512 + 28 do
  local size = blocks * 50
  local source = "for _, item in next, {" .. ("1,"):rep(size - 1) .. "2} do end"
  local branch = "local a = ... return (a and {" .. ("1,"):rep(size - 1) .. "2} or a)"
  local compared = "local a = ... return a == 1 and {" .. ("1,"):rep(size - 1) .. "2}"
  assert(loadstring(source))()
  assert(loadstring(branch)(1)[size] == 2 and loadstring(compared)(1)[size] == 2)
end
print("ok")
