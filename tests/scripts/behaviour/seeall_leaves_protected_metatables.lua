-- package.seeall cannot be used to write into a protected metatable.
local guarded = setmetatable({}, { __index = { secret = 1 }, __metatable = false })
assert(not pcall(package.seeall, guarded))
assert(guarded.secret == 1 and guarded.print == nil)
local open = {}
package.seeall(open)
assert(open.print == print)
print("ok")
