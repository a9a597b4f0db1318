-- frames: 3
-- Objects run in the order of creation; a new one waits, a destroyed one does not run, a new method does.
local log, named = {}, {}
Actor = ScriptObject()
local function spawn(name) named[name] = CreateScriptObject("Actor"); named[name].name = name end
function Actor:DelayedStart()
  log[#log + 1] = "+" .. self.name
  if self.name == "a" then spawn("d") end
end
function Actor:Update()
  log[#log + 1] = self.name
  if self.name == "a" and not named.e then
    spawn("e")
    named.b:Destroy()
    named.c.Update = function(c) log[#log + 1] = "C"; c:Destroy() end
  end
end
spawn("a"); spawn("b"); spawn("c")
Hooks:Add("PostUpdate", log, function()
  log[#log + 1] = "|"
  if #log < 16 then return end
  assert(table.concat(log, " ") == "+a +b +c a C | +d +e a d e | a d e |", table.concat(log, " "))
  print("ok")
end)
