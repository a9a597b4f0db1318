---@meta

---@class net
net = {}

--- The level and all in it.
---@class world
world = {}

---@alias Cell [integer, integer]

--- Something to pick up.
---@class Loot
---@field name string # What the player sees.
---@field count? integer
---@field contents? Loot[] # What is inside | if anything.
---@field public private? boolean
---@field ["end"]? Cell

do

---@class Node
---@field position Point
local class = {}

--- Puts it elsewhere.
---@param to Point
function class:move(to) end

--- Puts it elsewhere.
---@param x number
function class:move(x) end

--- Whether it has been neither deleted, taken nor despawned.
---@return boolean
function class:is_alive() end

--- Ends an object that scripts own. Any later use is an error.
function class:delete() end

end

---@class Npc: Node
---@field team Team # (read-only)
---@field [string] any
---@overload fun(arg1: Point): Npc
Npc = {}

---@param arg1 Node
function Npc:follow(arg1) end

--- Makes an object that lives until `delete` is called, or the host takes it.
---@param arg1 Point
---@return Npc
function Npc:new(arg1) end

--- Makes an object that the collector owns.
---@param arg1 Point
---@return Npc
function Npc:new_local(arg1) end

---@class Page_Team
---@field items Team[]

--- A place on a line.
---@class Point
---@field x number
---@operator add(Point): Point
---@operator mul(number): Point
---@overload fun(): Point
---@overload fun(x: number): Point
Point = {}

---@type integer
Point.DIMENSIONS = 1

---@param arg1 string
---@return Point?
function Point.parse(arg1) end

--- Whether it has been neither deleted, taken nor despawned.
---@return boolean
function Point:is_alive() end

--- Ends an object that scripts own. Any later use is an error.
function Point:delete() end

--- Makes an object that lives until `delete` is called, or the host takes it.
---@return Point
function Point:new() end

--- Makes an object that lives until `delete` is called, or the host takes it.
---@param x number
---@return Point
function Point:new(x) end

--- Makes an object that the collector owns.
---@return Point
function Point:new_local() end

--- Makes an object that the collector owns.
---@param x number
---@return Point
function Point:new_local(x) end

---@alias Shape
---| { type: "Circle", radius: number }
---| { type: "Size", [1]: number, [2]: number }
---| { type: "Dot" }
---| "Dot"

--- A side in a fight.
---@alias Team
---| "red" # The player's.
---| "blue"

--- Metres per second squared.
---@type number
world.GRAVITY = -9.5

---@type string
world.TITLE = "say \"hi\"\010"

--- Keeps a number within bounds.
---@param x number
---@param low number
---@param high number
---@return number
function math.clamp(x, low, high) end

---@param arg1 string|integer[]
---@return string
net["send-raw"] = function(arg1) end

---@param ... Shape
---@return boolean ...
function world.draw(...) end

--- Puts loot down.
---
--- # Cost
--- \@return is no annotation here.
---@param loot Loot[]
---@param at Cell
---@param team? Team
---@return integer
function world.drop_loot(loot, at, team) end

---@param until_ number
---@return table<string, (integer|nil)[]>
---@return Page_Team
function world.scores(until_) end

--- Waits for a while.
---@param seconds number How long.
---@param done? fun(late: number): boolean
---@return boolean # Whether it ran out.
function wait(seconds, done) end
