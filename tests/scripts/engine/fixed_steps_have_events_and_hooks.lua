-- frames: 1
-- Each half of a fixed step runs on objects, then as an event, then as a hook.
local log = {}
Body = ScriptObject()
for _, phase in ipairs { "FixedUpdate", "FixedPostUpdate" } do
  local function note(form, dt) log[#log + 1] = phase .. ":" .. form .. ":" .. math.floor(1 / dt + 0.5) end
  Hooks:Add(phase, log, function(_, dt) note("hook", dt) end)
  SubscribeToEvent(phase, function(_, data) note("event", data["TimeStep"]:GetFloat()) end)
  Body[phase] = function(_, dt) note("method", dt) end
end
CreateScriptObject("Body")
Hooks:Add("PostUpdate", log, function()
  local expected = "FixedUpdate:method:60 FixedUpdate:event:60 FixedUpdate:hook:60 "
    .. "FixedPostUpdate:method:60 FixedPostUpdate:event:60 FixedPostUpdate:hook:60"
  assert(table.concat(log, " ") == expected, table.concat(log, " "))
  print("ok")
end)
