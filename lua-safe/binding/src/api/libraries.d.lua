---@meta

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
