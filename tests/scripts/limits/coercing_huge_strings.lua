-- expect: time
-- Turning a huge string into a number is charged for its length.
local text = (" "):rep(2^22) .. "1"
while true do
  for _ = text, text do assert(text + text == 2 * tonumber(text)) end
end
