-- A module can yield while it loads. Until it ends others get the stock error,
-- as they do after it has failed; if its coroutine is dropped, it loads afresh.
local runs = 0
local function slow() runs = runs + 1 return { value = coroutine.yield("loading") } end
local function start(name)
  package.preload[name] = slow
  local thread = coroutine.wrap(function() return require(name) end)
  assert(thread() == "loading")
  return thread
end
local function is_refused(name)
  local ok, message = pcall(require, name)
  return not ok and message:find("loop or previous error loading module '" .. name .. "'", 1, true)
end

local finish = start("slow")
assert(is_refused("slow"))
assert(finish(7).value == 7 and require("slow").value == 7 and runs == 1)

start("dropped")
assert(start("dropped")(8).value == 8 and runs == 3)

package.preload.failing = function() coroutine.yield() error("broken") end
local failing = coroutine.wrap(function() return pcall(require, "failing") end)
failing()
assert(not failing())
failing = nil
collectgarbage()
assert(is_refused("failing"))

package.preload.looping = function() return require("looping") end
assert(is_refused("looping"))

-- The mark of an unfinished module means nothing more when a script copies it.
package.loaded.forged = package.loaded.failing
assert(is_refused("forged"))
package.loaded.forged = nil
assert(start("forged")(9).value == 9)
print("ok")
