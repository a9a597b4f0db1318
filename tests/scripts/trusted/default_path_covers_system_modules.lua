-- On Linux, the default package.path has the folder that distributions install modules to.
local linux = io.open("/proc/version")
assert(package.path:find("?.lua", 1, true))
if linux and not os.getenv("LUA_PATH") then assert(package.path:find(";/usr/share/lua/5.1/?.lua;", 1, true)) end
print("ok")
