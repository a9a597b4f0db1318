-- A yield under a sort, a gsub, a reader or a message handler raises the stock
-- error, and the coroutine can still yield afterwards.
local function refused(ok, message)
  assert(not ok and message:find("attempt to yield across", 1, true), message)
end
local thread = coroutine.wrap(function()
  refused(pcall(table.sort, { 2, 1 }, coroutine.yield))
  refused(pcall(string.gsub, "x", "x", function() refused(pcall(coroutine.yield)) coroutine.yield() end))
  refused(load(coroutine.yield))
  assert(not xpcall(error, coroutine.yield))
  coroutine.yield("waiting")
  return "done"
end)
assert(thread() == "waiting" and thread() == "done")
refused(pcall(coroutine.yield))
print("ok")
