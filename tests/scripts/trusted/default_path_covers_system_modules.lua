-- The default package.path has the folders that modules are installed to: a distribution's on
-- Linux, and the program's own on Windows.
assert(package.path:find("?.lua", 1, true))
if not os.getenv("LUA_PATH") then
  if package.config:sub(1, 1) == "\\" then
    assert(package.path:find(";[^;!]+\\lua\\%?%.lua;"))
  elseif io.open("/proc/version") then
    assert(package.path:find(";/usr/share/lua/5.1/?.lua;", 1, true))
  end
end
print("ok")
