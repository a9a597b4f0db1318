-- An invalid mode or a zero byte never reaches the C library.
local name = os.tmpname()
for _, mode in ipairs({ "w", "r", "a+", "rb", "r+b", "wb+", "rt" }) do assert(io.open(name, mode)):close() end
for _, mode in ipairs({ "", "z", "rw", "r++", "rbb", "r,ccs=UTF-8" }) do
  local file, message = io.open(name, mode)
  assert(file == nil and message == name .. ": invalid mode '" .. mode .. "'")
end
assert(io.popen("exit", "r+") == nil)
for _, call in ipairs({ io.open, io.lines, io.input, os.remove, os.getenv }) do
  assert(select(2, pcall(call, name .. "\0.png")):find("zero byte"))
end
local file = assert(io.open(name))
assert(file:setvbuf("full", 2 ^ 62) and not pcall(file.read, file, -1))
file:close()
assert(os.remove(name))
print("ok")
