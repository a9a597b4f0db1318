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

--- Operations on the 32 bits of a number, as in LuaJIT. Results are signed.
---@class bitlib
bit = {}

--- Rounds a number, and wraps it to 32 signed bits.
---@param x number
---@return integer
function bit.tobit(x) end

--- The last `digits` hexadecimal digits, 8 by default. A negative count gives capitals.
---@param x number
---@param digits? integer
---@return string
function bit.tohex(x, digits) end

--- Flips every bit.
---@param x number
---@return integer
function bit.bnot(x) end

--- Reverses the order of the four bytes.
---@param x number
---@return integer
function bit.bswap(x) end

--- The bits that are set in every argument.
---@param x number
---@param ... number
---@return integer
function bit.band(x, ...) end

--- The bits that are set in any argument.
---@param x number
---@param ... number
---@return integer
function bit.bor(x, ...) end

--- The bits that are set in an odd number of arguments.
---@param x number
---@param ... number
---@return integer
function bit.bxor(x, ...) end

--- Shifts left by `count` modulo 32.
---@param x number
---@param count number
---@return integer
function bit.lshift(x, count) end

--- Shifts right, filling with zeros, by `count` modulo 32.
---@param x number
---@param count number
---@return integer
function bit.rshift(x, count) end

--- Shifts right, keeping the sign, by `count` modulo 32.
---@param x number
---@param count number
---@return integer
function bit.arshift(x, count) end

--- Rotates left by `count` modulo 32.
---@param x number
---@param count number
---@return integer
function bit.rol(x, count) end

--- Rotates right by `count` modulo 32.
---@param x number
---@param count number
---@return integer
function bit.ror(x, count) end

--- Text in UTF-8, as in Lua 5.3. Positions count bytes.
---@class utf8lib
---@field charpattern string A pattern that matches one character.
utf8 = {}

--- The text with these code points.
---@param ... integer
---@return string
function utf8.char(...) end

--- The code points of the characters that start from `first` to `last`, which is `first` by default.
---@param text string
---@param first? integer
---@param last? integer
---@return integer ...
function utf8.codepoint(text, first, last) end

--- Iterates over the position and the code point of each character.
---@param text string
---@return fun(text: string, position?: integer): integer, integer
---@return string
---@return integer
function utf8.codes(text) end

--- Counts the characters, or gives `nil` and the position of the first invalid one.
---@param text string
---@param first? integer
---@param last? integer
---@return integer? count
---@return integer? position
function utf8.len(text, first, last) end

--- The position of character number `n`, counted from the position `from`.
---@param text string
---@param n integer
---@param from? integer
---@return integer?
function utf8.offset(text, n, from) end
