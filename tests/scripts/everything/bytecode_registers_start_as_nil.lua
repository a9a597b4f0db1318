-- A function loaded from bytecode finds nil in the locals that it never set.
local function litter() local a, b, c = 1, 2, 3 return a + b + c end
local loaded = assert(loadstring(string.dump(function() local a, b, c return a or b or c end)))
litter()
local result = loaded()
assert(result == nil)
print("ok")
