-- expect: time
-- Reading huge strings as the fields of a date is stopped.
local numeral = ("0"):rep(2 ^ 24) .. "1"
while true do os.time({ year = numeral, month = numeral, day = numeral }) end
