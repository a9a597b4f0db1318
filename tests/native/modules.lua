-- Uses the C modules that Debian builds for Lua 5.1, beside a busy collector.
-- .ci/installs runs it, in a program that exports the C API.
local checks = {}

function checks.bit32(bit32) assert(bit32.bxor(5, 3) == 6) end

function checks.cjson(cjson)
  local value = cjson.decode(cjson.encode({ list = { 1, 2, ("x"):rep(5000) } }))
  assert(#value.list[3] == 5000 and not pcall(cjson.decode, "{"))
end

function checks.lfs(lfs)
  local count = 0
  for _ in lfs.dir(".") do count = count + 1 end
  assert(count >= 2 and lfs.attributes(".", "mode") == "directory")
end

-- It keeps compiled patterns in blocks from `lua_getallocf`.
function checks.lpeg(lpeg)
  local words = lpeg.P(false)
  for i = 199, 100, -1 do words = words + lpeg.P("w" .. i) end
  local found = lpeg.Ct((words / string.upper * lpeg.P(" ") ^ 0) ^ 0):match("w100 w150 w199")
  assert(table.concat(found) == "W100W150W199")
end

checks["luasql.sqlite3"] = function(driver)
  local environment = driver.sqlite3()
  local database = environment:connect(":memory:")
  assert(database:execute("create table t (n)") and database:execute("insert into t values (40), (2)"))
  local cursor = database:execute("select sum(n) from t")
  assert(tonumber((cursor:fetch())) == 42)
  assert(cursor:close() and database:close() and environment:close())
end

function checks.lxp(lxp)
  local names = {}
  local parser = lxp.new({ StartElement = function(_, name) names[#names + 1] = name end })
  assert(parser:parse("<a><b/><c/></a>") and parser:parse())
  parser:close()
  assert(table.concat(names) == "abc")
end

-- It makes more states.
function checks.rings(rings)
  local state = rings.new()
  assert(select(2, state:dostring("return #('x'):rep(...)", 1000)) == 1000)
  state:close()
end

function checks.socket(socket)
  local server = assert(socket.bind("127.0.0.1", 0))
  local client = assert(socket.connect("127.0.0.1", (select(2, server:getsockname()))))
  local peer = assert(server:accept())
  assert(client:send("hello\n") and peer:receive() == "hello")
  assert(client:close() and peer:close() and server:close())
end

function checks.zlib(zlib)
  local text = ("squeeze "):rep(10000)
  assert(zlib.inflate()((zlib.deflate()(text, "finish"))) == text)
end

for _ = 1, 20 do
  for name, check in pairs(checks) do
    check(require(name))
    collectgarbage("step", 20)
  end
end
print("ok")
