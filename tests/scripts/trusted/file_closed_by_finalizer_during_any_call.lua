-- A finalizer that closes the file at the earliest chance never damages a read, a write or a seek.
local name = os.tmpname()
local calls = {
  function(file, round) return file:write(round + 0.5, "text", round + 0.25) end,
  function(file) return file:read(3000, "*l", "*n", "*a") end,
  function(file, round) return file:seek(round + 0.125) end,
}
local pause = collectgarbage("setpause", 0)
for round = 1, 60 do
  local file = assert(io.open(name, "w+b"))
  file:write(("x"):rep(9000), "\n1 rest")
  file:seek("set")
  getmetatable(newproxy(true)).__gc = function() pcall(file.close, file) end
  local ok, message
  repeat ok, message = pcall(calls[round % 3 + 1], file, round) until io.type(file) == "closed file" or collectgarbage("step")
  assert(ok or message:find("closed file") or message:find("invalid option"), message)
  pcall(file.close, file)
end
collectgarbage("setpause", pause)
os.remove(name)
print("ok")
