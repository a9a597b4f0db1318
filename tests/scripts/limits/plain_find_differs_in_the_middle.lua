-- expect: time
-- A plain search whose needle fails only half way is stopped.
local half = ("a"):rep(2 ^ 20)
local subject, needle = half:rep(8), half .. "b" .. half
while true do subject:find(needle, 1, true) end
