-- Native code, the debug library, bytecode and the locale stay out of reach, and
-- nothing can pass for a file.
assert(os.setlocale == nil and package.loadlib == nil and debug.getregistry == nil and debug.setfenv == nil)
assert(loadstring(string.dump(function() end)) == nil)
assert(getfenv(io.open) == _G and not pcall(setfenv, io.read, {}) and not pcall(newproxy, io.stdout))
local methods = getmetatable(io.stdout)
local proxy = newproxy(true)
for name, method in pairs(methods) do getmetatable(proxy)[name] = method end
getmetatable(proxy).__gc = nil
for _, fake in ipairs({ proxy, setmetatable({}, methods) }) do
  assert(io.type(fake) == nil and not pcall(io.input, fake))
  for name, method in pairs(methods) do assert(not pcall(method, fake, "set"), name) end
end
methods.__gc(io.stdout)
assert(io.type(io.stdout) == "file")
print("ok")
