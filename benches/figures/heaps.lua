-- The worlds that snapshots are measured on. Each function adds one entity to its own.

local entities = {}

local function tables()
  local number = #entities + 1
  entities[number] = { name = "entity " .. number, hp = 100, position = { x = number, y = 0 } }
end

Unit = ScriptObject()

function Unit:Start()
  self.hp, self.position, self.velocity = 100, Vector3(#entities, 0, 0), Vector3(0, 0, 1)
  self:runProcess(function()
    while true do
      waitSeconds(0.2 + math.random())
      self.velocity = -self.velocity
    end
  end)
end

---@param dt number
function Unit:Update(dt)
  self.position = self.position + self.velocity * dt
end

local function game()
  entities[#entities + 1] = CreateScriptObject("Unit")
end

return { tables = tables, game = game }
