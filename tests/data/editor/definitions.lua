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

---@class Page_Team
---@field items Team[]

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
