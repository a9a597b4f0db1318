-- Numbers are written and read with a point, lines of any length come back whole,
-- and offsets have 64 bits.
local name = os.tmpname()
local file = assert(io.open(name, "w+b"))
file:write(1.5, " -0x10\n.5e1 ", ("0"):rep(1000), "7,x\n")
for size = 510, 514 do file:write(("y"):rep(size), "\n") end
file:write(("z"):rep(512))
file:seek("set")
assert(table.concat({ file:read("*n", "*n", "*n", "*n", 1) }, " ") == "1.5 -16 5 7 ,")
assert(file:read("*n") == nil and file:read() == "x" and file:read(0) == "")
local sizes = {}
for line in file:lines() do sizes[#sizes + 1] = #line end
assert(table.concat(sizes, " ") == "510 511 512 513 514 512")
assert(file:read(0) == nil and file:read(1) == nil and file:read("*a") == "")
assert(file:seek("set", 2 ^ 32 + 1) == 2 ^ 32 + 1)
file:close()
os.remove(name)
print("ok")
