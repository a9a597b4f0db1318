-- A turning box, and a ball that bounces between it and a wall.
-- luacheck: globals Ball, read globals Scene ScriptObject Vector3

---@class Ball
---@field node Node
---@field velocity Vector3
---@field hits Node[] saved and replicated with no code, as the nodes' ids
---@field private _bounces integer no attribute, so the methods below carry it
Ball = ScriptObject()

function Ball:Start()
  self.velocity = Vector3(9, 0, 0)
  self.hits = {}
  self._bounces = 0
  self:SubscribeToEvent(self.node, "NodeCollision", "Ball:HandleNodeCollision")
end

---@param timeStep number
function Ball:FixedUpdate(timeStep)
  self.node:Translate(self.velocity * timeStep)
end

---@param eventData VariantMap
function Ball:HandleNodeCollision(_, eventData)
  local other = eventData["OtherNode"]:GetPtr("Node")
  local contacts = eventData["Contacts"]:GetBuffer()
  while not contacts.eof do
    local position, normal = contacts:ReadVector3(), contacts:ReadVector3()
    local distance, _ = contacts:ReadFloat(), contacts:ReadFloat()
    if self.velocity:DotProduct(normal) < 0 then
      self.velocity = -self.velocity
      self.hits[#self.hits + 1] = other
      self._bounces = self._bounces + 1
      local report = "NodeCollision %d: with %s at x = %.1f, %.2f deep"
      print(report:format(self._bounces, other.name, position.x, -distance))
    end
  end
end

---@param serializer VectorBuffer
function Ball:Save(serializer)
  serializer:WriteInt(self._bounces)
end

---@param deserializer VectorBuffer
function Ball:Load(deserializer)
  self._bounces = deserializer:ReadInt()
end

Ball.WriteNetworkUpdate, Ball.ReadNetworkUpdate = Ball.Save, Ball.Load

function Ball:ApplyAttributes()
  assert(self._bounces == #self.hits)
end

local scene = Scene()

---@param name string
---@param x number
---@return Node
local function body(name, x)
  local node = scene:CreateChild(name)
  node.position, node.radius = Vector3(x, 0, 0), 0.5
  return node
end

body("Box", 2.5):CreateScriptObject("Rotator.lua", "Rotator").speed = Vector3(0, 90, 0)
body("Wall", -2.5)
body("Ball", 0):CreateScriptObject("Ball")
