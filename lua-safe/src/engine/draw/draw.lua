-- Calls the three hooks in which scripts draw.

---@type Host, Modules
local _, modules = ...
local call_hooks = modules.hooks.call

local getmetatable, newproxy = getmetatable, newproxy

local draw = {}

--- Calls the three hooks, and tells the host where each one's commands end.
---@param buffer userdata
---@param end_layer function
function draw.run(buffer, end_layer)
  call_hooks("Draw", buffer)
  end_layer()
  call_hooks("PostDraw", buffer)
  end_layer()
  call_hooks("GUIDraw", buffer)
end

--- Makes the buffer that the hooks get. It is a userdata, so that no script can change it for the others.
---@param add function
---@return userdata
function draw.new_buffer(add)
  local buffer = newproxy(true)
  local metatable = getmetatable(buffer)
  metatable.__index, metatable.__metatable = { Add = add }, false
  return buffer
end

return draw
